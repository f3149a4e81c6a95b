//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod bitstream;
#[cfg(feature = "sim")]
mod board;
mod check;
#[cfg(feature = "sim")]
mod closed_loop;
mod constraints;
mod diagnose;
mod driver;
#[cfg(feature = "sim")]
mod fabric;
#[cfg(feature = "sim")]
mod far_end;
mod fleets;
mod generate;
#[cfg(feature = "sim")]
mod guest;
mod integration;
#[cfg(feature = "sim")]
mod judge;
#[cfg(feature = "sim")]
mod manual;
#[cfg(feature = "sim")]
mod measure;
#[cfg(feature = "sim")]
mod model;
mod options;
mod outputs;
#[cfg(feature = "sim")]
mod pause;
mod pool;
#[cfg(feature = "sim")]
mod reference;
#[cfg(feature = "sim")]
mod results;
mod run;
#[cfg(feature = "sim")]
mod sim;
mod size;
mod support;
#[cfg(feature = "sim")]
mod upsets;
mod usage;
mod verdicts;
