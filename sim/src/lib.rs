//! Cycle-accurate simulation of the gateware: Verilated nodes joined by fibres, each watched by an
//! independent wire monitor.
//!
//! This crate counts in clock cycles and register addresses. The `bbcredit` crate adds real units,
//! the driver and scenarios.
//!
//! ```
//! use bbcredit_hdl::registers::node;
//! use bbcredit_sim::{Link, Network};
//!
//! let mut network = Network::new(&[Link::new(0, 1, 100)])?;
//! network.write(1, node::NODE_NAME_LOW.offset, 2)?;
//! network.run(20_000);
//! for port in network.ports() {
//!     assert!(port.status().link_up);
//!     assert!(port.monitor().violations().is_empty());
//! }
//! # Ok::<(), bbcredit_sim::SimError>(())
//! ```

mod fabric;
mod fibre;
mod line;
mod monitor;
mod network;
mod node;
mod serial_board;
mod station;
mod stream;
#[cfg(test)]
mod tests;
mod timeline;
mod trace;
mod wave;
mod word;

pub use fabric::{Blocked, Channel, Route};
pub use line::LineCounts;
pub use monitor::{Account, Moment, Monitor, MonitorSettings, PortStatus, Rule, Usage, Violation};
pub use network::{LineCode, Link, Network};
pub use node::NodeKind;
pub use serial_board::SerialBoard;
pub use station::Station;
pub use stream::{Frame, UserStreams};
pub use timeline::{Event, Level, Signal, Slice, Timeline};
pub use trace::{Mark, Trace};
pub use wave::{WaveFormat, Waveform};
pub use word::Word;

/// Why a network could not be built or reached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A port has no link, or several.
    #[error("port {0} must be on exactly one link")]
    Cabling(usize),
    /// A link's delay is above [`Link::MAX_DELAY`].
    #[error("a fibre of {0} cycles is too long to simulate")]
    TooLong(u64),
    /// A route leads out of a port or a lane that its switch does not have.
    #[error("the switch has no lane {} on port {}", .0.lane, .0.port)]
    NoSuchOutput(Channel),
    /// Extenders were put on a link that is not a plain one between two ports.
    #[error("extenders cannot carry lanes, the line code or a loopback")]
    Extenders,
    /// There is no such port, or its bus hung.
    #[error("register {offset:#05x} of port {port} did not answer")]
    NoAnswer {
        /// The port's number.
        port: usize,
        /// The register's place in the port's window.
        offset: u16,
    },
    /// The build linked no model of this name.
    #[error("this build has no model named {0}")]
    MissingModel(&'static str),
    /// A model lacks a pin.
    #[error(transparent)]
    Pin(#[from] verilator_sys::PinError),
}
