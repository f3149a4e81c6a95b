use std::time::{Duration, Instant};

use super::TransportError;

/// A way to move bytes to and from a board's UART, which one program holds at a time.
pub(super) trait Link: Send {
    /// The device's address, for messages.
    fn name(&self) -> &str;

    /// How long a reply may take before the request is sent again.
    fn patience(&self) -> Duration;

    /// Takes hold of the device, or fails with [`TransportError::Busy`].
    fn acquire(&mut self) -> Result<(), TransportError>;

    /// Lets other programs use the device.
    fn release(&mut self);

    /// Sends as much of `bytes` as the device takes by `deadline`.
    fn send(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), TransportError>;

    /// Appends what has arrived, which may be nothing. Returns by `deadline`, with the number of
    /// UART errors seen.
    fn receive(&mut self, bytes: &mut Vec<u8>, deadline: Instant) -> Result<u64, TransportError>;
}

/// The time left, but never under a millisecond: to libusb less means "wait for ever", and sockets refuse zero.
pub(super) fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1))
}
