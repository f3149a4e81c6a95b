//! Quantities with units, as the command line and stored files spell them.
//!
//! Every type holds a whole number of some small unit, so arithmetic is exact and there is no
//! NaN. Units may be in any letter case, with or without a space. What a type displays, it parses
//! back to the same value.
//!
//! ```
//! use bbcredit::units::{Distance, Speed};
//!
//! let speed: Speed = "4GFC".parse()?;
//! let fibre: Distance = "10 km".parse()?;
//! assert_eq!(fibre.one_way().to_string(), "50us");
//! assert_eq!(speed.cycles(fibre.round_trip()), 10_625);
//! # Ok::<(), bbcredit::units::UnitError>(())
//! ```

mod distance;
mod frame;
mod parse;
mod percent;
mod rate;
mod speed;
#[cfg(test)]
mod tests;
mod time;
pub(crate) mod width;

pub use distance::Distance;
pub use frame::{FrameSize, MeanFrameSize};
pub use parse::{UnitError, UnitProblem};
pub use percent::Percent;
pub use rate::BitRate;
pub use speed::{LinkSpeed, Speed};
pub use time::TimeSpan;
pub use width::{Width, parse_width};
