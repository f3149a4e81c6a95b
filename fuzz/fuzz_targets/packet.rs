//! The host's side of the packet protocol, against a board that says anything.
#![no_main]

// These modules are private to the library, so they are compiled again here.
#[allow(dead_code)]
#[path = "../../host/src/transport/connection.rs"]
mod connection;
#[path = "../../host/src/transport/framing.rs"]
mod framing;
#[allow(dead_code)]
#[path = "../../host/src/transport/link.rs"]
mod link;

use std::time::{Duration, Instant};

use bbcredit::transport::TransportError;
use bbcredit_hdl::bridge::packet::{MAX_BURST, READ_DONE};
use bbcredit_hdl::registers::board::{IDENTITY_VALUE, VERSION_VALUE};
use framing::{Deframer, Packet, frame};

/// Answers each request from the next piece of the input.
struct Stranger {
    script: std::vec::IntoIter<u8>,
    pending: Vec<u8>,
}

impl link::Link for Stranger {
    fn name(&self) -> &str {
        "fuzz"
    }

    fn patience(&self) -> Duration {
        Duration::ZERO
    }

    fn acquire(&mut self) -> Result<(), TransportError> {
        Ok(())
    }

    fn release(&mut self) {}

    fn send(&mut self, bytes: &[u8], _: Instant) -> Result<(), TransportError> {
        let mut deframer = Deframer::default();
        let Some(Packet::Sound(request)) = bytes.iter().find_map(|&byte| deframer.push(byte)) else {
            panic!("the host sent a damaged request");
        };
        let [kind, status, length] = [(); 3].map(|()| self.script.next().unwrap_or(0));
        let piece: Vec<_> = self.script.by_ref().take(length.into()).collect();
        let identity = [IDENTITY_VALUE, VERSION_VALUE].map(u32::to_le_bytes).concat();
        // Chance would never find a CRC, the request's number or the identity.
        self.pending = match kind % 4 {
            0 => piece,
            1 => frame(&piece),
            2 => frame(&[&[status], &request[1..3], &piece[..]].concat()),
            _ => frame(&[&[READ_DONE], &request[1..3], &identity[..]].concat()),
        };
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, _: Instant) -> Result<u64, TransportError> {
        bytes.append(&mut self.pending);
        Ok(0)
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [count, script @ ..] = bytes else { return };

    let (garbage, body) = script.split_at(script.len().saturating_sub(usize::from(count % 200) + 1));
    let mut deframer = Deframer::default();
    let last = garbage.iter().copied().chain(frame(body)).filter_map(|byte| deframer.push(byte)).last();
    assert_eq!(last, Some(Packet::Sound(body.into())), "a packet is found after any garbage");

    let stranger = Stranger { script: Vec::from(script).into_iter(), pending: Vec::new() };
    let mut connection = connection::Connection::new(Box::new(stranger));
    let mut values = vec![0; usize::from(*count) % (2 * MAX_BURST)];
    for result in [connection.read(0xFFF0, &mut values), connection.write(1, 2)] {
        assert!(result.is_ok() || result.is_err_and(|error| !error.to_string().is_empty()));
    }
});
