//! FCIP: frames in a TCP stream, whose segments may hold several frames or part of one, and may come twice or late.

use std::collections::HashMap;
use std::net::SocketAddr;

use super::decode::{Decoded, Reason, assemble, eof_of, sof_of};
use super::layers::Segment;

const PORT: u16 = 3225;
/// Protocol, version and their complements, twice.
const SIGNATURE: [u8; 8] = [1, 1, 0xFE, 0xFE, 1, 1, 0xFE, 0xFE];
/// The encapsulation header and the SOF word.
const HEADER_BYTES: usize = 32;
const SPECIAL_FRAME: u8 = 1;

/// Each frame, or reason to leave a packet out, with the packet's number.
type Numbered = Vec<(usize, Result<Decoded, Reason>)>;

/// One direction of a connection: each segment with its place in the stream and its packet's number.
type Stream = Vec<(i64, usize, Segment)>;

#[derive(Default)]
pub(super) struct Streams {
    open: HashMap<[SocketAddr; 2], Stream>,
    closed: Vec<Stream>,
}

impl Streams {
    /// Gives the segment's true length.
    pub fn add(&mut self, number: usize, segment: Segment) -> usize {
        self.closed.extend(segment.opens.then(|| self.open.remove(&segment.ends)).flatten());
        let (stream, length) = (self.open.entry(segment.ends).or_default(), segment.data.len() + segment.missing);
        // Sequence numbers wrap.
        let after = |(place, _, last): &(i64, usize, Segment)| {
            place + i64::from(segment.sequence.wrapping_sub(last.sequence) as i32)
        };
        stream.push((stream.last().map_or(0, after), number, segment));
        length
    }

    pub fn finish(self, found: &mut Numbered) {
        for mut stream in self.closed.into_iter().chain(self.open.into_values()) {
            let is_fcip =
                |it: &Segment| it.ends.iter().any(|end| end.port() == PORT) || it.data.starts_with(&SIGNATURE);
            if !stream.iter().any(|(.., segment)| is_fcip(segment)) {
                found.extend(stream.iter().map(|&(_, number, _)| (number, Err("of TCP that is not FCIP"))));
                continue;
            }
            stream.sort_by_key(|&(place, ..)| place);
            let mut run = Run::default();
            for (place, number, segment) in stream {
                let length = segment.data.len() + segment.missing;
                if length > 0 && (run.pieces.is_empty() || place > run.end()) {
                    std::mem::replace(&mut run, Run { start: place, ..Run::default() }).frames(found);
                }
                match run.end() - place {
                    _ if length == 0 => found.push((number, Err("of TCP with no data"))),
                    seen if seen >= length as i64 => found.push((number, Err("that TCP sent again"))),
                    seen => run.add(number, &segment, seen as usize),
                }
            }
            run.frames(found);
        }
    }
}

/// A stretch of a stream from which no segment is absent. Bytes that were cut off are zeros.
#[derive(Default)]
struct Run {
    start: i64,
    bytes: Vec<u8>,
    pieces: Vec<Piece>,
}

/// What one packet added to a run.
struct Piece {
    number: usize,
    captured_end: usize,
    end: usize,
    is_used: bool,
}

impl Run {
    fn end(&self) -> i64 {
        self.start + self.bytes.len() as i64
    }

    fn add(&mut self, number: usize, segment: &Segment, seen: usize) {
        let end = self.bytes.len() + segment.data.len() + segment.missing - seen;
        self.bytes.extend(segment.data.iter().skip(seen));
        self.pieces.push(Piece { number, captured_end: self.bytes.len(), end, is_used: false });
        self.bytes.resize(end, 0);
    }

    /// The length of what starts at `at`, if that is a header and the rest is here.
    fn length_at(&self, at: usize) -> Option<usize> {
        let header = self.bytes[at..].first_chunk::<16>().filter(|header| header.starts_with(&SIGNATURE))?;
        let [words, complement] = [12, 14].map(|at| u16::from_be_bytes([header[at], header[at + 1]]));
        let length = 4 * usize::from(words & 0x3FF);
        (words == !complement && length > HEADER_BYTES && at + length <= self.bytes.len()).then_some(length)
    }

    fn frames(mut self, found: &mut Numbered) {
        let (mut at, mut number) = (0, 0);
        while at < self.bytes.len() {
            let Some(length) = self.length_at(at) else {
                at += 1;
                continue;
            };
            let [first, last] = [at, at + length - 1].map(|at| self.pieces.partition_point(|piece| piece.end <= at));
            let pieces = &mut self.pieces[first..=last];
            pieces.iter_mut().for_each(|piece| piece.is_used = true);
            number = number.max(pieces[0].number);
            let cut = pieces.iter().find(|piece| piece.captured_end < piece.end).map(|piece| piece.captured_end);
            let captured = &self.bytes[at..cut.unwrap_or(usize::MAX).clamp(at, at + length)];
            found.push((number, frame(captured, length)));
            at += length;
        }
        let unused = self.pieces.iter().filter(|piece| !piece.is_used);
        found.extend(unused.map(|piece| (piece.number, Err("of FCIP with no whole frame, as after a lost segment"))));
    }
}

fn frame(captured: &[u8], length: usize) -> Result<Decoded, Reason> {
    let (header, body) = captured.split_first_chunk::<HEADER_BYTES>().ok_or("cut short before its frame began")?;
    if header[8] & SPECIAL_FRAME != 0 {
        return Err("with FCIP's own special frame");
    }
    let length = length - HEADER_BYTES - 4;
    assemble(sof_of(header[HEADER_BYTES - 4])?, body, length, body.get(length).map(|&code| eof_of(code)).transpose()?)
}
