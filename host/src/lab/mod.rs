//! A board's lab instruments: its fibre and optics, its buffer pool, its cue list and its trace buffer.

mod change;
mod cues;
mod fibre;
mod flight;
mod optics;
mod ordered_set;
mod peer;
mod pool;
mod returns;
mod saved;
mod trace;

pub use bbcredit_hdl::registers::lab::TraceState;
pub use change::Change;
pub(crate) use cues::CueList;
pub use fibre::Fibre;
pub use flight::RoundTrip;
pub(crate) use optics::SfpIdentity;
pub use optics::{Alarms, Levels, Sfp};
pub use ordered_set::OrderedSet;
pub use peer::PeerLogin;
pub use pool::BufferPool;
pub(crate) use returns::spread;
pub use saved::Saved;
pub use trace::{Trace, TraceEntry, TraceEvent, TraceTrigger, TriggerError};
