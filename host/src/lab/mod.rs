//! A board's lab instruments: its emulated fibre, its buffer pool and its trace buffer.

mod change;
mod fibre;
mod ordered_set;
mod pool;
mod trace;

pub use bbcredit_hdl::registers::lab::TraceState;
pub use change::Change;
pub use fibre::Fibre;
pub use ordered_set::OrderedSet;
pub use pool::BufferPool;
pub use trace::{Trace, TraceEntry, TraceEvent, TraceTrigger, TriggerError};
