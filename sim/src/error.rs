use crate::Channel;

/// Why a network could not be built or reached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A port has no link, or several.
    #[error("port {0} must be on exactly one link")]
    Cabling(usize),
    /// A link's delay is above [`Link::MAX_DELAY`](crate::Link::MAX_DELAY).
    #[error("a fibre of {0} cycles is too long to simulate")]
    TooLong(u64),
    /// A route leads out of a port or a lane that its switch does not have.
    #[error("the switch has no lane {} on port {}", .0.lane, .0.port)]
    NoSuchOutput(Channel),
    /// Extenders were put on a link that is not a plain one between two ports.
    #[error("extenders cannot carry lanes, the line code or a loopback")]
    Extenders,
    /// There can be no such node.
    #[error(transparent)]
    Refused(#[from] bbcredit_hdl::Refusal),
    /// There is no such port, or its bus hung.
    #[error("register {offset:#05x} of port {port} did not answer")]
    NoAnswer {
        /// The port's number.
        port: usize,
        /// The register's place in the port's window.
        offset: u16,
    },
    /// This port's node can go no further, for the reason given.
    #[error("{1}")]
    NodeFailed(usize, String),
    /// There is no model of this name.
    #[error("this build has no model named {0}")]
    MissingModel(&'static str),
    /// A model is built when it is first used, and that has failed.
    #[error("cannot build the simulator's model")]
    Build(#[from] verilator_sys::BuildError),
    /// A model lacks a pin.
    #[error(transparent)]
    Pin(#[from] verilator_sys::PinError),
}
