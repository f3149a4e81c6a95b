//! The whole node, in the model that the simulator links.

mod checkpoints;
mod congestion;
mod counters;
mod end_to_end;
mod equivalence;
mod framing;
mod instruments;
mod lanes;
mod link_reset;
mod link_states;
mod login;
mod real_peers;
mod rig;
mod widths;
