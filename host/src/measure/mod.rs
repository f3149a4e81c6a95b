//! Throughput measured on the gateware, and the credits that it needs for line rate.
//!
//! ```
//! # #[cfg(feature = "sim")] {
//! use bbcredit::measure::LinkFigures;
//!
//! let mut link = LinkFigures::default();
//! link.distance = "1km".parse()?;
//! assert_eq!(link.fewest_credits_simulated(None, None, &|_| {})?.credits, Some(4));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod board;
#[cfg(feature = "sim")]
mod headroom;
mod point;
mod search;
#[cfg(feature = "sim")]
mod steady;
#[cfg(feature = "sim")]
mod sweep;
#[cfg(feature = "sim")]
mod values;

pub(crate) use board::SEARCH_CYCLES;
pub use point::{LinkFigures, MeasureError, PauseFigures, Point};
pub use search::Search;
#[cfg(feature = "sim")]
pub use {
    headroom::Headroom,
    steady::steady_rate,
    sweep::{Measured, Sweep, SweepError, assignment, changed, measure_all},
    values::Values,
};

pub use crate::scenario::SIMULATED_BUFFERS;
