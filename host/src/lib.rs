//! Host side of bbcredit: one driver for the simulator and for boards, and the tools round it.
//!
//! Start at [`scenario`] to run regressions from your own tests, and at [`transport`] to drive a board.
//! Modules hidden from these docs are public only for the command line. They may change in any
//! release: use the commands' `--json` output.
#![cfg_attr(not(feature = "sim"), allow(dead_code, reason = "parts that serve only the simulator"))]

pub mod driver;
pub mod lab;
pub mod scenario;
pub mod sizing;
pub mod transport;
pub mod units;

mod causes;
#[cfg(feature = "sim")]
mod parallel;

#[doc(hidden)]
pub mod capture;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod diagnose;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod fpga;
#[doc(hidden)]
pub mod generate;
#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod judge;
#[doc(hidden)]
pub mod junit;
#[doc(hidden)]
pub mod measure;
#[doc(hidden)]
pub mod plot;
#[doc(hidden)]
pub mod pool;
#[doc(hidden)]
pub mod qualify;
#[doc(hidden)]
pub mod rtl;
#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod serve;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod watch;
