//! Counters over time: rates, TxWait windows, logs, graphs and Prometheus text.

mod graph;
pub mod log;
mod prometheus;
mod sample;
mod trend;

pub use graph::SoakGraph;
pub use prometheus::prometheus_text;
pub use sample::{Interval, Record, Sample};
pub use trend::{Rates, Trend, TxWaitWindow};
