//! Counters over time: rates, TxWait windows, logs, graphs and Prometheus text.

mod graph;
pub mod log;
mod prometheus;
mod reading;
mod sample;
mod trend;

pub use graph::SoakGraph;
pub(crate) use graph::time_unit;
pub use prometheus::prometheus_text;
pub use reading::{Reading, Restarts, port_keys};
pub use sample::{Interval, RESTARTED, Record, Sample};
pub use trend::{Rates, Trend, TxWaitWindow};
