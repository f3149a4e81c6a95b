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

// Without the simulator, much is only read, so that it can be checked and skipped.
#![cfg_attr(not(feature = "sim"), allow(dead_code, unused_imports))]

mod document;
mod error;
mod evidence;
mod expect;
mod explain;
mod fabric;
mod failures;
mod file;
mod golden;
mod judge;
mod link;
mod model;
mod plan;
mod record;
mod report;
mod rig;
mod runner;
#[cfg(feature = "sim")]
mod simulator;
mod steps;
#[doc(hidden)]
pub mod suite;
#[cfg(test)]
mod tests;
mod validate;

pub use error::{RunError, ScenarioError};
pub use expect::{Expectations, Expected, Key, Miss};
pub use fabric::{
    Fabric, FabricOutcome, FabricPortReport, FabricVerdict, FabricViolation, Finding, FlowReport, VariantOutcome,
};
pub use file::{ScenarioFile, find_files};
pub(crate) use link::restart_as;
pub use link::{Outcome, bless};
pub(crate) use model::design;
pub use model::{Action, Event, Flow, FrameSizes, Link, Login, PortChoice, Scenario};
pub use plan::SIMULATED_BUFFERS;
#[cfg(feature = "sim")]
pub(crate) use report::roughly;
pub use report::{Limit, LineReport, Moment, PortReport, Progress, Stall, Timer, Violation, Window};
#[cfg(feature = "sim")]
pub(crate) use simulator::plot_of_recording;
#[cfg(feature = "sim")]
pub use simulator::{SimOptions, Wave};
#[cfg(feature = "sim")]
pub use suite::assert_passes;

#[doc(inline)]
pub use crate::{
    capture::CaptureError,
    files::{ReadError, WriteError},
    rtl::{RtlError, Source as RtlSource},
    sizing::FIXED_LATENCY_CYCLES,
};
