use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::TransportError;
use super::link::{Link, time_until};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// The UART's bytes, as they are, on a TCP connection.
pub(super) struct TcpLink {
    name: String,
    address: String,
    stream: Option<TcpStream>,
    heard: bool,
}

impl TcpLink {
    pub fn new(address: &str) -> Self {
        Self { name: format!("tcp:{address}"), address: address.into(), stream: None, heard: false }
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
        for address in self.address.to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT));
        }
        outcome.and_then(|stream| stream.set_nodelay(true).map(|()| stream))
    }

    /// Runs one transfer. A time-out is no error here: the caller keeps the deadline.
    fn transfer(&mut self, action: impl FnOnce(&mut TcpStream) -> io::Result<()>) -> Result<(), TransportError> {
        match self.stream.as_mut().map_or(Err(ErrorKind::NotConnected), |stream| action(stream).map_err(|e| e.kind())) {
            Ok(()) | Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => Ok(()),
            Err(_) if self.heard => Err(TransportError::Disconnected(self.name.clone())),
            // A server that has a client already closes on the next one at once.
            Err(_) => Err(TransportError::Busy(self.name.clone())),
        }
    }
}

impl Link for TcpLink {
    fn name(&self) -> &str {
        &self.name
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(600)
    }

    fn acquire(&mut self) -> Result<(), TransportError> {
        self.stream = Some(self.connect().map_err(|error| TransportError::Connect(self.name.clone(), error))?);
        self.heard = false;
        Ok(())
    }

    fn release(&mut self) {
        self.stream = None;
    }

    fn send(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), TransportError> {
        self.transfer(|stream| {
            stream.set_write_timeout(Some(time_until(deadline)))?;
            stream.write_all(bytes)
        })
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, deadline: Instant) -> Result<u64, TransportError> {
        let (mut buffer, mut length) = ([0; 1024], 0);
        self.transfer(|stream| {
            stream.set_read_timeout(Some(time_until(deadline)))?;
            length = stream.read(&mut buffer)?;
            if length == 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
        })?;
        self.heard |= length > 0;
        bytes.extend_from_slice(&buffer[..length]);
        Ok(0)
    }
}
