//! Throughput measured on the gateware, and the credits that it needs for line rate.
//!
//! ```
//! # #[cfg(feature = "sim")] {
//! use bbcredit::measure::Trial;
//!
//! let mut trial = Trial::default();
//! trial.distance = "1km".parse()?;
//! assert_eq!(trial.fewest_credits_simulated(None, &|_| {})?.credits, Some(4));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "sim")]
mod axis;
mod board;
#[cfg(feature = "sim")]
mod pause;
mod search;
#[cfg(feature = "sim")]
mod simulated;
#[cfg(feature = "sim")]
mod sweep;
mod trial;

pub use search::Search;
pub use trial::{MeasureError, PauseFigures, PauseTrial, Point, Trial};
#[cfg(feature = "sim")]
pub use {
    axis::{Axis, Values},
    pause::Headroom,
    sweep::{Sweep, SweepError},
};

pub use crate::scenario::SIMULATED_BUFFERS;
