//! A board's lab instruments: its fibre and optics, its buffer pool, its cue list and its trace buffer.

mod change;
mod cues;
mod fibre;
mod flight;
mod optics;
mod ordered_set;
mod pool;
mod saved;
mod trace;

pub use bbcredit_hdl::registers::lab::TraceState;
pub use change::Change;
pub(crate) use cues::CueList;
pub use fibre::Fibre;
pub use flight::RoundTrip;
pub use optics::{Levels, Sfp};
pub use ordered_set::OrderedSet;
pub use pool::BufferPool;
pub use saved::Saved;
pub use trace::{Trace, TraceEntry, TraceEvent, TraceTrigger, TriggerError};
