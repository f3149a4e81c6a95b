//! Scenarios: a link, its traffic and faults, and what its counters must show afterwards.
//!
//! One runner serves the simulator and a board. `bbcredit sim` builds a scenario from its flags,
//! and `bbcredit run` reads them from files. From a test of your own:
//!
//! ```
//! # #[cfg(feature = "sim")] {
//! use bbcredit::scenario::{Scenario, SimOptions};
//!
//! let scenario: Scenario = r#"
//!     version = 1
//!     link.distance = "1km"
//!     traffic.a = { frames = 32, faults = ["rrdy-lost@5,6"] }
//!     expect.a = { bb_scr_credits_restored = 2, tx_credit_remaining = 32 }
//! "#.parse()?;
//! let outcome = scenario.simulate(&SimOptions::default())?;
//! assert!(outcome.passed(), "{}", outcome.failures());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod board;
mod error;
mod expect;
mod fabric;
mod file;
mod golden;
mod limit;
mod model;
mod outcome;
#[cfg(feature = "sim")]
mod pictures;
#[cfg(feature = "sim")]
mod recording;
mod rig;
mod runner;
mod settle;
mod setup;
#[cfg(feature = "sim")]
mod simulated;
#[cfg(test)]
mod tests;
mod validate;
mod verdict;

pub use error::{RunError, ScenarioError};
pub use expect::{Expectations, Expected, Key, Miss};
pub use fabric::{
    Fabric, FabricOutcome, FabricPortReport, FabricVerdict, FabricViolation, Finding, FlowReport, VariantOutcome,
};
pub use file::{ScenarioFile, find_files};
pub use golden::bless;
pub use limit::{FIXED_LATENCY_CYCLES, Limit};
pub use model::{Action, Event, Flow, FrameSizes, Link, Login, PortChoice, Scenario};
pub use outcome::{LineReport, Moment, Outcome, PortReport, Violation};
#[cfg(feature = "sim")]
pub use recording::Wave;
pub use runner::Progress;
pub use settle::{Stall, Timer};
#[cfg(feature = "sim")]
pub use simulated::{SimOptions, assert_passes};

#[doc(inline)]
pub use crate::{
    capture::CaptureError,
    files::{ReadError, WriteError},
};
