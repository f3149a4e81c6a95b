//! Packets to bytes on the line, and back.

use bbcredit_hdl::bridge::packet::{DELIMITER, ESCAPE, ESCAPED_DELIMITER, ESCAPED_ESCAPE, MAX_REPLY_LINE_BYTES};

/// `body` with its CRC, escaped, between two delimiters.
pub fn frame(body: &[u8]) -> Vec<u8> {
    let mut line = vec![DELIMITER];
    for byte in body.iter().copied().chain(crc32fast::hash(body).to_le_bytes()) {
        match byte {
            DELIMITER => line.extend([ESCAPE, ESCAPED_DELIMITER]),
            ESCAPE => line.extend([ESCAPE, ESCAPED_ESCAPE]),
            _ => line.push(byte),
        }
    }
    line.push(DELIMITER);
    line
}

/// What stood between two delimiters.
#[derive(Debug, PartialEq)]
pub(super) enum Packet {
    /// Its body, without the CRC.
    Sound(Vec<u8>),
    Damaged,
}

/// Finds packets in any stream of bytes, in bounded memory.
#[derive(Default)]
pub(super) struct Deframer {
    bytes: Vec<u8>,
    escaped: bool,
}

impl Deframer {
    pub fn push(&mut self, byte: u8) -> Option<Packet> {
        let plain = match (std::mem::take(&mut self.escaped), byte) {
            (_, DELIMITER) => return self.finish(),
            (true, ESCAPED_DELIMITER) => DELIMITER,
            (true, _) => ESCAPE,
            (false, ESCAPE) => {
                self.escaped = true;
                return None;
            }
            (false, _) => byte,
        };
        if self.bytes.len() < MAX_REPLY_LINE_BYTES {
            self.bytes.push(plain);
        }
        None
    }

    fn finish(&mut self) -> Option<Packet> {
        let bytes = std::mem::take(&mut self.bytes);
        match bytes.split_last_chunk() {
            Some((body, crc)) if crc32fast::hash(body) == u32::from_le_bytes(*crc) => Some(Packet::Sound(body.into())),
            _ => (!bytes.is_empty()).then_some(Packet::Damaged),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packet_is_found_after_any_garbage() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut deframer = Deframer::default();
        for _ in 0..500 {
            let mut any = |most| (0..random.usize(1..most)).map(|_| random.u8(0xB8..0xE0)).collect::<Vec<_>>();
            let (garbage, body) = (any(2000), any(240));
            let last = garbage.into_iter().chain(frame(&body)).filter_map(|byte| deframer.push(byte)).last();
            assert_eq!(last, Some(Packet::Sound(body)));
        }
    }
}
