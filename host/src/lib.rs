//! Host side of bbcredit: one driver for the simulator and for boards, and the tools round it.

pub mod capture;
pub mod check;
pub mod diagnose;
pub mod driver;
pub mod files;
pub mod fpga;
pub mod generate;
pub mod lab;
pub mod measure;
pub mod plot;
pub mod pool;
pub mod scenario;
#[cfg(feature = "sim")]
pub mod serve;
pub mod sizing;
pub mod transport;
pub mod units;
pub mod watch;
