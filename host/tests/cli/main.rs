//! End-to-end tests of the `bbcredit` binary, one module per subcommand.

mod bitstream;
#[cfg(feature = "sim")]
mod board;
mod check;
mod diagnose;
mod generate;
mod pool;
mod size;
mod support;
mod usage;
mod verdicts;
