//! Clock crossings. No signal passes between clocks except through one of these blocks, or through a
//! memory whose addresses they guard. Each register or memory at the border says its role, from which come the
//! timing constraints.

mod bus;
mod counter;
mod deadline;
mod fifo;
mod phase_buffer;
mod synchronizer;

pub use bus::{BusCrossing, NO_ANSWER};
pub use counter::CounterCrossing;
pub(crate) use deadline::Deadline;
pub use fifo::AsyncFifo;
pub use phase_buffer::PhaseBuffer;
pub use synchronizer::Synchronizer;
