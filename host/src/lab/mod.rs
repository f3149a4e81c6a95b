//! A board's lab instruments: its emulated fibre and its trace buffer.

mod fibre;
mod ordered_set;
mod trace;

pub use bbcredit_hdl::registers::lab::TraceState;
pub use fibre::Fibre;
pub use ordered_set::OrderedSet;
pub use trace::{Trace, TraceEntry, TraceEvent, TraceTrigger, TriggerError};
