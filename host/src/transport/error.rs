use std::error::Error;
use std::io;

use super::BoardHealth;
use crate::driver::{BusError, DriverError};

/// Why a board could not be reached. Each cause has its own cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TransportError {
    /// libusb did not start, or could not list devices.
    #[error("USB is not available on this computer")]
    NoUsb(#[source] UsbError),
    /// No chip of the kinds that the boards carry is plugged in.
    #[error("no board found on USB")]
    NoBoard,
    /// There are such chips, but none with this serial number.
    #[error("no board is usb:{wanted}; found {}", found.join(", "))]
    NoSuchSerial {
        /// What was asked for.
        wanted: String,
        /// The addresses that there are.
        found: Vec<String>,
    },
    /// More than one chip could be the board. These are their addresses.
    #[error("several USB devices could be the board: {}", .0.join(", "))]
    SeveralBoards(Vec<String>),
    /// The system would not let this user open the device.
    #[error("no permission to open {0}")]
    NoPermission(String),
    /// The device is bound to a driver that libusb cannot use.
    #[error("{0} has no driver that libusb can use")]
    NoDriver(String),
    /// Another program holds the device.
    #[error("{0} is in use by another program")]
    Busy(String),
    /// A program has the chip's serial port open, as a console.
    #[error("{0} is in use by another program, as {1}")]
    InUse(String, String),
    /// The serial port could not be opened.
    #[error("cannot open {0}")]
    Serial(String, #[source] io::Error),
    /// The cable was pulled, or the connection closed.
    #[error("{0} was disconnected")]
    Disconnected(String),
    /// Any other USB failure.
    #[error("a USB request to {0} failed")]
    Usb(String, #[source] UsbError),
    /// The TCP connection could not be made.
    #[error("cannot connect to {0}")]
    Connect(String, #[source] io::Error),
    /// Nothing came back, however often the request was sent.
    #[error("{0} does not answer")]
    Silent(String),
    /// Bytes came back, but never a sound reply.
    #[error("{device} sent {bytes} bytes, but no valid reply ({line_errors} UART errors)")]
    Garbled {
        /// Its address.
        device: String,
        /// Bytes received while waiting.
        bytes: u64,
        /// USB packets that reported an overrun, a framing or parity error, or a break.
        line_errors: u64,
    },
    /// The second of two boards waited in vain for the first to start it.
    #[error("{0} did not hear the other board's signal to start, so their link was down")]
    NoSignal(String),
    /// The program was asked to end, during a wait.
    #[error("interrupted")]
    Interrupted,
    /// The bridge did not know the request.
    #[error("{0} refused a request")]
    Refused(String),
    /// A bridge answers, but the design behind it is another.
    #[error("{0} runs other gateware: its identity register reads {1:#010x}")]
    WrongGateware(String, u32),
    /// The register map is of another version.
    #[error("{device} has version {found} of the register map, and this tool knows version {known}")]
    WrongVersion {
        /// Its address.
        device: String,
        /// The board's version.
        found: u32,
        /// Ours.
        known: u32,
    },
    /// The bridge answers, but the ports behind the clock crossing do not.
    #[error("the ports of {0} do not answer, because their word clock is not running\n{health}", health = .1.to_string().trim_end())]
    NoWordClock(String, BoardHealth),
}

impl TransportError {
    /// The transport's error in `error`, if that is one or a driver's or a bus's wrapping of one.
    pub fn inside<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        match (error.downcast_ref(), error.downcast_ref()) {
            (Some(DriverError::Bus(BusError::Transport(cause))), _) | (_, Some(BusError::Transport(cause))) => {
                cause.downcast_ref()
            }
            _ => error.downcast_ref(),
        }
    }
}

impl From<TransportError> for BusError {
    fn from(error: TransportError) -> Self {
        Self::transport(error)
    }
}

impl From<TransportError> for DriverError {
    fn from(error: TransportError) -> Self {
        Self::Bus(error.into())
    }
}

/// What libusb reported.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct UsbError(pub(super) rusb::Error);
