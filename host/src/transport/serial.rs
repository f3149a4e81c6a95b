use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use bbcredit_hdl::bridge::packet::BAUD;
use serialport::{ClearBuffer, SerialPort};

use super::TransportError;
use super::link::{Link, time_until};

/// A serial port of the operating system's, which is locked while it is held.
pub(super) struct SerialLink {
    name: String,
    path: String,
    port: Option<Box<dyn SerialPort>>,
}

impl SerialLink {
    pub fn new(path: &str) -> Self {
        Self { name: format!("serial:{path}"), path: path.into(), port: None }
    }

    /// Runs one transfer. A time-out is no error here: the caller keeps the deadline.
    fn transfer(
        &mut self,
        deadline: Instant,
        action: impl FnOnce(&mut dyn SerialPort) -> io::Result<()>,
    ) -> Result<(), TransportError> {
        let port = self.port.as_deref_mut().ok_or(ErrorKind::NotConnected.into());
        match port.and_then(|port| {
            port.set_timeout(time_until(deadline)).map_err(io::Error::from).and_then(|()| action(port))
        }) {
            Err(error)
                if !matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                Err(TransportError::Disconnected(self.name.clone()))
            }
            _ => Ok(()),
        }
    }
}

impl Link for SerialLink {
    fn name(&self) -> &str {
        &self.name
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(600)
    }

    fn acquire(&mut self) -> Result<(), TransportError> {
        let port = serialport::new(&self.path, BAUD).open().map_err(|error| match error.kind() {
            // The library's word for a port that is locked.
            serialport::ErrorKind::NoDevice if cfg!(unix) => TransportError::Busy(self.name.clone()),
            _ => TransportError::Serial(self.name.clone(), error.into()),
        })?;
        // Stale bytes would only cost a retry.
        let _ = port.clear(ClearBuffer::Input);
        self.port = Some(port);
        Ok(())
    }

    fn release(&mut self) {
        self.port = None;
    }

    fn send(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), TransportError> {
        self.transfer(deadline, |port| Write::write_all(port, bytes))
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, deadline: Instant) -> Result<u64, TransportError> {
        let mut buffer = [0; 1024];
        self.transfer(deadline, |port| Read::read(port, &mut buffer).map(|length| bytes.extend(&buffer[..length])))?;
        Ok(0)
    }
}
