//! The whole node, in the model that the simulator links.

mod bring_up;
mod rig;
