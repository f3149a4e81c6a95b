//! Cycle-accurate simulation of the gateware: Verilated nodes joined by fibres, each watched by an
//! independent wire monitor.
//!
//! This crate counts in cycles, each the time of one word, and register addresses. The `bbcredit` crate adds real units,
//! the driver and scenarios.
//!
//! ```
//! use bbcredit_hdl::registers::node;
//! use bbcredit_sim::{Link, Network};
//!
//! let mut network = Network::new(&[Link::new(0, 1, 100)])?;
//! network.write(1, node::NODE_NAME_LOW.offset, 2)?;
//! network.write(0, node::OLS_TIME.offset, 4)?;
//! network.write(1, node::OLS_TIME.offset, 4)?;
//! network.run(20_000);
//! for port in network.ports() {
//!     assert!(port.status().link_up);
//!     assert!(port.monitor().violations().is_empty());
//! }
//! # Ok::<(), bbcredit_sim::SimError>(())
//! ```

mod channel;
mod credit_count;
mod error;
mod extender;
mod fibre;
mod gateware;
mod gear;
mod hosted;
mod inner_signals;
mod leap;
mod line;
mod link;
mod mac;
mod mac_pins;
mod monitor;
mod network;
mod node;
mod node_kind;
mod onlooker;
mod pace;
#[doc(hidden)]
pub mod peer;
mod recorded;
mod sample;
mod schedule;
mod serial_board;
mod station;
mod stream;
mod survey;
mod switch;
mod tally;
#[cfg(test)]
mod tests;
mod timeline;
mod trace;
mod two_words;
mod wave;
mod word;

pub use channel::Channel;
pub use error::SimError;
pub use gateware::Gateware;
pub use gear::Gear;
pub use hosted::{Guard, Hosted};
pub use line::LineCounts;
pub use link::{LineCode, Link};
pub use monitor::{Account, Moment, Monitor, MonitorSettings, PauseStatus, PortStatus, Rule, Usage, Violation};
pub use network::Network;
pub use node::{Beat, Node};
pub use node_kind::NodeKind;
#[doc(hidden)]
pub use onlooker::{WIRE_COUNTERS, WireCounts};
#[doc(hidden)]
pub use recorded::{LinePin, Recorded, RecordedLink, RecordingTerms};
pub use serial_board::{FarEnd, Loop, SerialBoard};
pub use station::Station;
pub use stream::{Frame, UserStreams};
pub use survey::{Deadlock, LostCredit, Survey};
pub use switch::{Blocked, Route};
pub use tally::{Delivered, Tally};
pub use timeline::{Event, Level, Signal, Slice, Timeline};
pub use trace::{Mark, Trace};
pub use verilator_sys::{Form, Recipe, on_build};
pub use wave::{WaveFormat, Waveform};
pub use word::Word;
