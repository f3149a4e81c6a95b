//! Why a link is slow, from its counters.
//!
//! [`judge`] is a function of one port's [`PortFigures`], wherever they came from. [`TextReader`]
//! finds those figures in what an operator pastes from a switch or a Linux host, and in our own
//! output. `reproduce` turns them into a scenario.
//!
//! ```
//! use bbcredit::diagnose::{TextReader, PortVerdict, judge};
//!
//! let mut reader = TextReader::default();
//! reader.read("fc1/5\n  7 BB_SCs credit resend actions\n".as_bytes())?;
//! let port = &reader.finish(None).ports[0];
//! assert_eq!(judge(&port.figures).verdict, PortVerdict::LostCredits);
//! # Ok::<(), bbcredit::diagnose::TextError>(())
//! ```

mod advice;
mod credit_loop;
mod damage;
mod diagnosis;
mod evidence;
mod figures;
mod reproduce;
mod snapshots;
mod text;

pub use diagnosis::{Diagnosis, PortVerdict, judge, judge_with_peer};
pub use figures::{Derived, PortFigures, PortKind};
pub use reproduce::{ReproduceError, Reproduction, reproduce};
pub use snapshots::{Port, changes};
pub(crate) use text::clean;
pub use text::{Reading, Skipped, TextError, TextReader};

/// A time to three digits or so, in a unit that suits it.
fn rough_time(seconds: f64) -> String {
    let units = [("d", 86_400.0), ("h", 3_600.0), ("s", 1.0), ("ms", 1e-3)];
    let (name, size) = units.into_iter().find(|&(_, size)| seconds >= size).unwrap_or(("us", 1e-6));
    let value = seconds / size;
    format!("{value:.*}{name}", usize::from(value < 100.0))
}
