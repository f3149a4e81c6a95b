//! The UART of an FTDI chip. No request here reads or writes its EEPROM, or moves its modem lines.

use std::time::{Duration, Instant};

use rusb::{Context, DeviceHandle, Direction, TransferType};

use super::chip::{Chip, strip_status};
use super::{UsbDevice, explain};
use crate::transport::TransportError;
use crate::transport::link::{Link, time_until};

const VENDOR_OUT: u8 = 0x40;
const RESET: u8 = 0x00;
const SET_FLOW_CONTROL: u8 = 0x02;
const SET_BAUD_RATE: u8 = 0x03;
const SET_FRAMING: u8 = 0x04;
const SET_EVENT_CHARACTER: u8 = 0x06;
const SET_ERROR_CHARACTER: u8 = 0x07;
const SET_LATENCY: u8 = 0x09;
const SET_BIT_MODE: u8 = 0x0B;

const RESET_PORT: u16 = 0;
const PURGE_TO_CHIP: u16 = 1;
const PURGE_TO_HOST: u16 = 2;
const OFF: u16 = 0;
const EIGHT_N_ONE: u16 = 0x0008;
const LATENCY_MILLISECONDS: u16 = 2;

const CONTROL_TIMEOUT: Duration = Duration::from_secs(2);
/// A chip that talks for longer than this after a purge is not going to stop.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);
/// A multiple of every packet size. Any other length can overflow and lose data.
const READ_BYTES: usize = 4096;

pub(in crate::transport) struct FtdiUart {
    name: String,
    socket: String,
    chip: Chip,
    handle: DeviceHandle<Context>,
    endpoints: Endpoints,
    took_from_kernel: bool,
}

struct Endpoints {
    to_host: u8,
    to_chip: u8,
    packet_size: usize,
}

impl Endpoints {
    /// From the descriptors, since an FT2232H on a full-speed port has 64-byte packets.
    fn of(device: &UsbDevice) -> rusb::Result<Self> {
        let configuration = device.device.config_descriptor(0)?;
        let uart = (configuration.interfaces().flat_map(|interface| interface.descriptors()))
            .find(|interface| interface.interface_number() == device.chip.uart_interface())
            .ok_or(rusb::Error::BadDescriptor)?;
        let bulk = |direction| {
            uart.endpoint_descriptors()
                .filter(|endpoint| endpoint.transfer_type() == TransferType::Bulk && endpoint.max_packet_size() > 0)
                .find(|endpoint| endpoint.direction() == direction)
                .ok_or(rusb::Error::BadDescriptor)
        };
        let (to_host, to_chip) = (bulk(Direction::In)?, bulk(Direction::Out)?);
        Ok(Self {
            to_host: to_host.address(),
            to_chip: to_chip.address(),
            packet_size: to_host.max_packet_size().into(),
        })
    }
}

impl FtdiUart {
    pub(super) fn open(device: &UsbDevice) -> Result<Self, TransportError> {
        let name = device.address.to_string();
        let handle = device.device.open().map_err(|error| explain(&name, error))?;
        let endpoints = Endpoints::of(device).map_err(|error| explain(&name, error))?;
        Ok(Self { name, socket: device.socket.clone(), chip: device.chip, handle, endpoints, took_from_kernel: false })
    }

    /// A plain claim comes first, because detaching needs root on macOS and does not exist on
    /// Windows. libusb's own auto-detach would give the tty back at every release, once a sample.
    fn claim(&mut self) -> rusb::Result<()> {
        let interface = self.chip.uart_interface();
        match self.handle.claim_interface(interface) {
            Err(rusb::Error::Busy) if self.detach_tty(interface) => {
                self.took_from_kernel = true;
                self.handle.claim_interface(interface)
            }
            outcome => outcome,
        }
    }

    /// Looks first, because Linux detaches whatever holds the interface, even a program that has just claimed it.
    fn detach_tty(&self, interface: u8) -> bool {
        self.handle.kernel_driver_active(interface) == Ok(true) && self.handle.detach_kernel_driver(interface).is_ok()
    }

    /// Assumes nothing about the last user: a loader leaves the FT231X in bit-bang mode.
    fn configure(&self) -> rusb::Result<()> {
        let (port, (divisor, baud_index)) = (self.chip.port(), self.chip.baud_request());
        let requests = [
            (RESET, RESET_PORT, port),
            (SET_BIT_MODE, OFF, port),
            (SET_BAUD_RATE, divisor, baud_index),
            (SET_FRAMING, EIGHT_N_ONE, port),
            (SET_FLOW_CONTROL, OFF, port),
            (SET_EVENT_CHARACTER, OFF, port),
            (SET_ERROR_CHARACTER, OFF, port),
            (SET_LATENCY, LATENCY_MILLISECONDS, port),
            (RESET, PURGE_TO_CHIP, port),
            (RESET, PURGE_TO_HOST, port),
        ];
        requests.into_iter().try_for_each(|(request, value, index)| {
            self.handle.write_control(VENDOR_OUT, request, value, index, &[], CONTROL_TIMEOUT).map(drop)
        })
    }
}

impl Link for FtdiUart {
    fn name(&self) -> &str {
        &self.name
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(250)
    }

    fn acquire(&mut self) -> Result<(), TransportError> {
        if let Some(tty) = super::holder::tty_in_use("/".as_ref(), &self.socket, self.chip.uart_interface()) {
            return Err(TransportError::InUse(self.name.clone(), tty));
        }
        self.claim().and_then(|()| self.configure()).map_err(|error| explain(&self.name, error))?;
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        loop {
            let mut stale = Vec::new();
            self.receive(&mut stale, deadline)?;
            if stale.is_empty() || Instant::now() >= deadline {
                return Ok(());
            }
        }
    }

    fn release(&mut self) {
        // It fails if the interface was never claimed or the cable is out, and then nothing is held.
        let _ = self.handle.release_interface(self.chip.uart_interface());
    }

    fn send(&mut self, mut bytes: &[u8], deadline: Instant) -> Result<(), TransportError> {
        while !bytes.is_empty() {
            match self.handle.write_bulk(self.endpoints.to_chip, bytes, time_until(deadline)) {
                Ok(written) => bytes = &bytes[written..],
                Err(rusb::Error::Timeout | rusb::Error::Interrupted) => {}
                Err(error) => return Err(explain(&self.name, error)),
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, deadline: Instant) -> Result<u64, TransportError> {
        let mut transfer = [0; READ_BYTES];
        match self.handle.read_bulk(self.endpoints.to_host, &mut transfer, time_until(deadline)) {
            Ok(length) => Ok(strip_status(&transfer[..length], self.endpoints.packet_size, bytes)),
            Err(rusb::Error::Timeout | rusb::Error::Interrupted) => Ok(0),
            Err(error) => Err(explain(&self.name, error)),
        }
    }
}

impl Drop for FtdiUart {
    fn drop(&mut self) {
        self.release();
        if self.took_from_kernel {
            // If this fails the tty returns at the next replug.
            let _ = self.handle.attach_kernel_driver(self.chip.uart_interface());
        }
    }
}
