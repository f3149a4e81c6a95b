//! The way to a board: the packet protocol, over an FTDI chip on USB, any serial port, or TCP.
//!
//! ```no_run
//! use bbcredit::driver::PortId;
//!
//! let mut board = bbcredit::transport::open(&"usb".parse()?)?;
//! println!("{}", board.port(PortId::A)?.snapshot()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod board;
mod connection;
mod error;
mod framing;
mod health;
mod link;
mod pair;
mod serial;
mod tcp;
mod usb;

pub use address::{AddressError, DeviceAddress};
pub use board::{Board, BoardBus, open};
pub use connection::UartStatistics;
pub use error::{TransportError, UsbError};
#[doc(hidden)]
pub use framing::frame;
pub use health::{BoardHealth, BoardInfo};
pub use pair::open_link;
pub use usb::{UsbDevice, usb_devices};
