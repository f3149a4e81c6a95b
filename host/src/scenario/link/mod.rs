//! Scenarios of one link: their model, their view of the outcome, and running them on a board.

mod board;
mod cued;
mod fold;
mod model;
mod outcome;
pub(super) mod pause;

pub(crate) use board::restart_as;
pub use outcome::{Outcome, bless};
