//! Scenarios of one link: their plan, and the judging of its record.

mod board;
mod cued;
mod judge;
mod limit;
mod outcome;
mod pause;
mod plan;

pub(crate) use board::restart_as;
pub use outcome::{Outcome, Violation, bless};
