//! Finding FTDI chips on USB. Their IDs belong to many products, so this sends them nothing but
//! the standard requests for their names.

mod chip;
mod holder;
mod uart;

use rusb::{Context, Device, UsbContext};

use super::error::UsbError;
use super::{DeviceAddress, TransportError};
use chip::Chip;
pub(super) use uart::FtdiUart;

/// A chip of a kind that the boards carry. Only opening it tells whether it is a board.
#[derive(Debug)]
#[non_exhaustive]
pub struct UsbDevice {
    /// The address that picks it: by serial number if that is unique, and otherwise by socket.
    pub address: DeviceAddress,
    /// Bus and hub ports, such as `1-2.3`.
    pub socket: String,
    /// Its serial number, if it has one and could be opened.
    pub serial: Option<String>,
    /// Its product name, likewise.
    pub product: Option<String>,
    /// Why it could not be opened.
    pub problem: Option<TransportError>,
    chip: Chip,
    device: Device<Context>,
}

impl UsbDevice {
    /// The chip's part number.
    pub fn chip_name(&self) -> &'static str {
        self.chip.name()
    }

    fn examine(device: Device<Context>) -> Option<Self> {
        let descriptor = device.device_descriptor().ok()?;
        let chip =
            Chip::identify(descriptor.vendor_id(), descriptor.product_id(), descriptor.device_version().major())?;
        let ports: Vec<_> = device.port_numbers().unwrap_or_default().iter().map(u8::to_string).collect();
        let socket = if ports.is_empty() {
            format!("{}@{}", device.bus_number(), device.address())
        } else {
            format!("{}-{}", device.bus_number(), ports.join("."))
        };
        let address = DeviceAddress::Usb(Some(socket.clone()));
        let (serial, product, problem) = match device.open() {
            Ok(handle) => (
                printable(handle.read_serial_number_string_ascii(&descriptor)),
                printable(handle.read_product_string_ascii(&descriptor)),
                None,
            ),
            Err(error) => (None, None, Some(explain(&address.to_string(), error))),
        };
        Some(Self { address, socket, serial, product, problem, chip, device })
    }
}

fn printable(name: rusb::Result<String>) -> Option<String> {
    Some(name.ok()?.replace(char::is_control, "").trim().to_owned()).filter(|name| !name.is_empty())
}

/// Lists the FT2232H and FT231X chips that are plugged in, without disturbing any.
///
/// # Errors
/// If libusb cannot start.
pub fn usb_devices() -> Result<Vec<UsbDevice>, TransportError> {
    // The global context would panic where there is no USB.
    let all = Context::new().and_then(|context| context.devices()).map_err(|e| TransportError::NoUsb(UsbError(e)))?;
    let mut devices: Vec<_> = all.iter().filter_map(UsbDevice::examine).collect();
    devices.sort_by(|a, b| a.socket.cmp(&b.socket));
    let serials: Vec<_> = devices.iter().map(|device| device.serial.clone()).collect();
    for device in devices.iter_mut().filter(|device| device.serial.is_some()) {
        if serials.iter().filter(|&serial| *serial == device.serial).count() == 1 {
            device.address = DeviceAddress::Usb(device.serial.clone());
        }
    }
    Ok(devices)
}

/// Opens the one chip that `wanted` picks. It never tries several in turn.
pub(super) fn open(wanted: Option<&str>) -> Result<FtdiUart, TransportError> {
    let picks = |device: &UsbDevice| wanted.is_none_or(|w| device.serial.as_deref() == Some(w) || device.socket == w);
    let addresses = |devices: &[UsbDevice]| devices.iter().map(|device| device.address.to_string()).collect();
    let (picked, others): (Vec<_>, Vec<_>) = usb_devices()?.into_iter().partition(picks);
    match (&picked[..], wanted) {
        ([device], _) => FtdiUart::open(device),
        ([], Some(wanted)) if !others.is_empty() => {
            let missing = TransportError::NoSuchSerial { wanted: wanted.into(), found: addresses(&others) };
            // A chip that cannot be opened hides its serial number, so it may well be the one.
            Err(others.into_iter().find_map(|device| device.problem).unwrap_or(missing))
        }
        ([], _) => Err(TransportError::NoBoard),
        _ => Err(TransportError::SeveralBoards(addresses(&picked))),
    }
}

fn explain(device: &str, error: rusb::Error) -> TransportError {
    let device = device.to_owned();
    match error {
        rusb::Error::Access => TransportError::NoPermission(device),
        rusb::Error::Busy => TransportError::Busy(device),
        rusb::Error::NotSupported => TransportError::NoDriver(device),
        // Not every system reports a pulled cable as `NoDevice`.
        rusb::Error::NoDevice | rusb::Error::Io | rusb::Error::Pipe => TransportError::Disconnected(device),
        _ => TransportError::Usb(device, UsbError(error)),
    }
}
