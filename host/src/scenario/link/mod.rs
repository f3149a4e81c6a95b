//! Scenarios of one link: their plan, and the judging of its record.

mod board;
mod judge;
mod limit;
mod outcome;
mod plan;

pub use outcome::{Outcome, Violation, bless};
