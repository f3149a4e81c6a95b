//! Requests and replies, with retries and deadlines.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use bbcredit_hdl::bridge::packet::{MAX_BURST, READ, READ_DONE, REFUSED, WRITE, WRITE_DONE};
use bbcredit_hdl::registers::board;

use super::TransportError;
use super::framing::{Deframer, Packet, frame};
use super::link::Link;

const ATTEMPTS: u32 = 8;
/// After a damaged packet, the wait for the rest of the longest reply to pass.
const AFTER_DAMAGE: Duration = Duration::from_millis(20);
/// How long to wait for another program to let go of the device.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const BUSY_POLL: Duration = Duration::from_millis(15);

/// What has crossed the UART since the board was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct UartStatistics {
    /// Bytes to the board.
    pub bytes_sent: u64,
    /// Bytes from the board.
    pub bytes_received: u64,
    /// Requests, without their retries.
    pub requests: u64,
    /// Requests sent again for want of a sound reply.
    pub retries: u64,
    /// USB packets that reported an overrun, a framing or parity error, or a break.
    pub line_errors: u64,
}

/// The packet protocol on a link.
///
/// Whenever it takes hold of the link it first reads the board's identity. So nothing is written
/// to a stranger, and the bridge cannot take the first write for a retry of another program's last.
pub(super) struct Connection {
    link: Box<dyn Link>,
    held: bool,
    number: u16,
    statistics: UartStatistics,
}

impl Connection {
    pub fn new(link: Box<dyn Link>) -> Self {
        // Starting anywhere keeps a late reply to another program from passing for ours.
        let number = RandomState::new().hash_one(0) as u16;
        Self { link, held: false, number, statistics: UartStatistics::default() }
    }

    pub fn name(&self) -> &str {
        self.link.name()
    }

    pub fn statistics(&self) -> UartStatistics {
        self.statistics
    }

    pub fn release(&mut self) {
        self.link.release();
        self.held = false;
    }

    pub fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), TransportError> {
        self.hold()?;
        for (start, burst) in (0..).step_by(MAX_BURST).zip(values.chunks_mut(MAX_BURST)) {
            self.exchange(READ, address.wrapping_add(start as u16), burst.len() as u32, burst)?;
        }
        Ok(())
    }

    pub fn write(&mut self, address: u16, value: u32) -> Result<(), TransportError> {
        self.hold()?;
        self.exchange(WRITE, address, value, &mut [])
    }

    pub fn hold(&mut self) -> Result<(), TransportError> {
        let deadline = Instant::now() + BUSY_TIMEOUT;
        while !self.held {
            match self.link.acquire().and_then(|()| self.identify()) {
                Ok(()) => self.held = true,
                Err(error) => {
                    self.release();
                    if !matches!(error, TransportError::Busy(_)) || Instant::now() > deadline {
                        return Err(error);
                    }
                    std::thread::sleep(BUSY_POLL);
                }
            }
        }
        Ok(())
    }

    fn identify(&mut self) -> Result<(), TransportError> {
        let mut values = [0; 2];
        self.exchange(READ, board::IDENTITY.offset, 2, &mut values)?;
        let device = self.name().to_owned();
        match values {
            [board::IDENTITY_VALUE, board::VERSION_VALUE] => Ok(()),
            [board::IDENTITY_VALUE, found] => {
                Err(TransportError::WrongVersion { device, found, known: board::VERSION_VALUE })
            }
            [other, _] => Err(TransportError::WrongGateware(device, other)),
        }
    }

    fn exchange(&mut self, operation: u8, address: u16, value: u32, values: &mut [u32]) -> Result<(), TransportError> {
        self.number = self.number.wrapping_add(1);
        let fields = [&[operation][..], &self.number.to_le_bytes(), &address.to_le_bytes(), &value.to_le_bytes()];
        let request = frame(&fields.concat());
        let done = if operation == READ { READ_DONE } else { WRITE_DONE };
        let (before, mut deframer) = (self.statistics, Deframer::default());
        self.statistics.requests += 1;
        for attempt in 0..ATTEMPTS {
            self.statistics.retries += u64::from(attempt > 0);
            self.statistics.bytes_sent += request.len() as u64;
            // A stranger is given up soon. A board that has answered is probably only on a slow way.
            let deadline = Instant::now() + self.link.patience() * if self.held { attempt + 1 } else { 1 };
            self.link.send(&request, deadline)?;
            match self.await_reply(&mut deframer, deadline)? {
                Some((status, data)) if status == done && data.len() == size_of_val(values) => {
                    values.iter_mut().zip(data.as_chunks().0).for_each(|(v, bytes)| *v = u32::from_le_bytes(*bytes));
                    return Ok(());
                }
                Some((REFUSED, _)) => return Err(TransportError::Refused(self.name().into())),
                _ => {}
            }
        }
        let device = self.name().to_owned();
        let line_errors = self.statistics.line_errors - before.line_errors;
        Err(match self.statistics.bytes_received - before.bytes_received {
            0 => TransportError::Silent(device),
            bytes => TransportError::Garbled { device, bytes, line_errors },
        })
    }

    /// The status and data of the packet with the current number, unless `deadline` comes first.
    fn await_reply(
        &mut self,
        deframer: &mut Deframer,
        mut deadline: Instant,
    ) -> Result<Option<(u8, Vec<u8>)>, TransportError> {
        let number = self.number.to_le_bytes();
        loop {
            let mut bytes = Vec::new();
            self.statistics.line_errors += self.link.receive(&mut bytes, deadline)?;
            self.statistics.bytes_received += bytes.len() as u64;
            for packet in bytes.into_iter().filter_map(|byte| deframer.push(byte)) {
                match packet {
                    Packet::Sound(body) if body.get(1..3) == Some(&number) => {
                        return Ok(Some((body[0], body[3..].into())));
                    }
                    // The second answer to an earlier request that was sent twice.
                    Packet::Sound(_) => {}
                    Packet::Damaged => deadline = deadline.min(Instant::now() + AFTER_DAMAGE),
                }
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, Sender, channel};

    use super::*;

    /// Answers each request with whatever a script makes of its body.
    struct Scripted<F> {
        script: F,
        requests: Sender<Vec<u8>>,
        pending: Vec<u8>,
    }

    impl<F: FnMut(&[u8]) -> Vec<u8> + Send> Link for Scripted<F> {
        fn name(&self) -> &str {
            "script"
        }

        fn patience(&self) -> Duration {
            Duration::from_millis(1)
        }

        fn acquire(&mut self) -> Result<(), TransportError> {
            Ok(())
        }

        fn release(&mut self) {}

        fn send(&mut self, bytes: &[u8], _: Instant) -> Result<(), TransportError> {
            let mut deframer = Deframer::default();
            let Some(Packet::Sound(body)) = bytes.iter().find_map(|&byte| deframer.push(byte)) else { panic!() };
            self.pending.extend((self.script)(&body));
            self.requests.send(body).unwrap();
            Ok(())
        }

        fn receive(&mut self, bytes: &mut Vec<u8>, _: Instant) -> Result<u64, TransportError> {
            bytes.append(&mut self.pending);
            Ok(0)
        }
    }

    fn scripted(script: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) -> (Connection, Receiver<Vec<u8>>) {
        let (requests, seen) = channel();
        (Connection::new(Box::new(Scripted { script, requests, pending: Vec::new() })), seen)
    }

    fn answer(request: &[u8], identity: [u32; 2]) -> Vec<u8> {
        let data = if request[0] == READ { identity.map(u32::to_le_bytes).concat() } else { Vec::new() };
        frame(&[&[request[0] | 0x80], &request[1..3], &data[..]].concat())
    }

    const OURS: [u32; 2] = [board::IDENTITY_VALUE, board::VERSION_VALUE];

    #[test]
    fn nothing_is_written_to_other_gateware_an_echo_or_silence() {
        type Script = fn(&[u8]) -> Vec<u8>;
        let strangers: [(Script, &str); 4] = [
            (|request| answer(request, [7, 1]), "other gateware"),
            (|request| answer(request, [board::IDENTITY_VALUE, 99]), "version 99"),
            (frame, "no valid reply"),
            (|_| Vec::new(), "does not answer"),
        ];
        for (script, complaint) in strangers {
            let (mut connection, seen) = scripted(script);
            assert!(connection.write(1, 2).unwrap_err().to_string().contains(complaint));
            assert!(seen.try_iter().all(|request| request[0] == READ));
        }
    }

    #[test]
    fn a_retry_keeps_its_number_and_a_late_reply_is_not_taken_for_the_next() {
        let mut previous = Vec::new();
        let (mut connection, seen) = scripted(move |request| std::mem::replace(&mut previous, answer(request, OURS)));
        connection.write(1, 2).unwrap();
        connection.write(1, 2).unwrap();
        let seen: Vec<_> = seen.try_iter().collect();
        assert_eq!((seen.len(), connection.statistics().retries), (6, 3));
        assert!(seen[2] == seen[3] && seen[3] != seen[4] && seen[4] == seen[5]);
    }

    #[test]
    fn the_identity_is_read_again_after_another_program_had_its_turn() {
        let (mut connection, seen) = scripted(|request| answer(request, OURS));
        connection.write(1, 2).unwrap();
        connection.release();
        connection.write(1, 2).unwrap();
        assert_eq!(seen.try_iter().map(|request| request[0]).collect::<Vec<_>>(), [READ, WRITE, READ, WRITE]);
    }
}
