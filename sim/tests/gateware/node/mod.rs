//! The whole node, in the model that the simulator links.

mod congestion;
mod counters;
mod equivalence;
mod framing;
mod instruments;
mod link_reset;
mod link_states;
mod login;
mod rig;
