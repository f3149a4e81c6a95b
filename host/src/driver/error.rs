use bbcredit_hdl::Refusal::{CreditUnderPause, PauseUnderCredit};

use super::{BusError, FlowControl, PortId};

/// Why the driver could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DriverError {
    /// A register access failed.
    #[error(transparent)]
    Bus(#[from] BusError),
    /// The identity register holds something else.
    #[error("port {port} is not a bbcredit port: its identity register reads {found:#010x}")]
    NotAPort {
        /// The port.
        port: PortId,
        /// What the register held.
        found: u32,
    },
    /// The gateware's register map is not this driver's.
    #[error("port {port} has version {found} of the register map, and this tool knows version {known}")]
    Version {
        /// The port.
        port: PortId,
        /// The gateware's version.
        found: u32,
        /// The driver's.
        known: u32,
    },
    /// The gateware gave an answer that it never should.
    #[error("port {port} is faulty: {what}")]
    Faulty {
        /// The port.
        port: PortId,
        /// What it did.
        what: String,
    },
    /// The device has fewer ports.
    #[error("there is no port {port}: the device has {count}")]
    NoSuchPort {
        /// The port asked for.
        port: PortId,
        /// How many there are.
        count: usize,
    },
    /// More credits than buffers.
    #[error("port {port} has {buffers} receive buffers, so it cannot advertise {credits} credits")]
    TooManyCredits {
        /// The port.
        port: PortId,
        /// The credits asked for.
        credits: u32,
        /// The buffers that it has.
        buffers: u32,
    },
    /// More credits than the ports' shared buffers leave.
    #[error("the ports share {buffers} receive buffers, which leaves room for {most} credits and not {credits}")]
    PoolTooSmall {
        /// The credits asked for.
        credits: u32,
        /// The most that each of the chosen ports can have.
        most: u32,
        /// The buffers in the pool.
        buffers: u32,
    },
    /// A setting that no port takes.
    #[error("{setting} cannot be {value}: it must be {allowed}")]
    OutOfRange {
        /// The setting's name.
        setting: &'static str,
        /// The refused value.
        value: String,
        /// The values that it takes.
        allowed: String,
    },
    /// A setting, a fault or a key of the other kind of flow control.
    #[error("{}", if *flow == FlowControl::Pause { CreditUnderPause(name) } else { PauseUnderCredit(name) })]
    Meaningless {
        /// Its name.
        name: &'static str,
        /// The kind in use.
        flow: FlowControl,
    },
    /// More listed occurrences than the injector holds.
    #[error("{count} occurrences of {kind} are listed, and the injector holds {depth}")]
    TooManyFaults {
        /// The kind of fault.
        kind: &'static str,
        /// The occurrences listed.
        count: usize,
        /// The most that fit.
        depth: u32,
    },
}

impl DriverError {
    /// Whether the request is at fault, and not the device.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Bus(_) | Self::NotAPort { .. } | Self::Version { .. } | Self::Faulty { .. })
    }

    /// The next step for the user, where there is a plain one.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::TooManyCredits { buffers, .. } => Some(format!("use {buffers} credits or fewer")),
            Self::PoolTooSmall { most, .. } => {
                Some(format!("use {most} credits or fewer, or first lower the other port's"))
            }
            Self::TooManyFaults { kind, .. } => Some(format!("list fewer, or use {kind}@rate=1e-3")),
            Self::NotAPort { .. } | Self::Version { .. } => {
                Some("load a bitstream built by this version of `bbcredit bitstream`".into())
            }
            _ => None,
        }
    }

    pub(super) fn out_of_range(setting: &'static str, value: impl ToString, allowed: impl ToString) -> Self {
        Self::OutOfRange { setting, value: value.to_string(), allowed: allowed.to_string() }
    }
}
