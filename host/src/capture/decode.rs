//! From one captured packet to a frame, SOF through EOF.

use bbcredit_hdl::pause::ethernet::{EOFS, SOFS};
use bbcredit_hdl::protocol::{self as words, EOF_POSITIVE_FORM, MAX_DATA_FIELD_BYTES};
use pcap_file::DataLink;

use super::layers::{Cargo, Segment, cargo, typed};

const HEADER_BYTES: usize = 24;
/// The header, the data field and the CRC.
const MAX_BODY_BYTES: usize = HEADER_BYTES + MAX_DATA_FIELD_BYTES + 4;
const FCOE_HEADER_BYTES: usize = 14;
/// Each delimiter with its code in the header of Cisco's MDS switches.
const MDS_SOFS: &[(u32, u32)] =
    &[(words::SOF_I2, 4), (words::SOF_N2, 5), (words::SOF_I3, 6), (words::SOF_N3, 7), (words::SOF_F, 8)];
const MDS_EOFS: &[(u32, u32)] = &[(words::EOF_T, 1), (words::EOF_N, 3), (words::EOF_A, 4), (words::EOF_NI, 7)];

/// Why packets are left out. It follows their number.
pub(super) type Reason = &'static str;
const WRONG_SIZE: Reason = "of a size that no frame has";
const WRONG_SOF: Reason = "with no SOF of class 2, 3 or F";
const WRONG_EOF: Reason = "with no EOFn, EOFt, EOFa or EOFni";

#[derive(Clone, Copy)]
pub(super) struct Packet<'a> {
    link: DataLink,
    data: &'a [u8],
    /// The bytes that the capture did not keep.
    missing: usize,
}

impl<'a> Packet<'a> {
    pub fn new(link: DataLink, data: &'a [u8], length: u32) -> Self {
        Self { link, data, missing: (length as usize).saturating_sub(data.len()) }
    }
}

pub(super) struct Decoded {
    pub frame: Vec<u8>,
    pub crc_was_wrong: bool,
    pub is_padded: bool,
}

pub(super) enum Found {
    Frame(Result<Decoded, Reason>),
    Tcp(Segment),
    /// The name of another protocol or link type.
    Other(String),
}

#[derive(Default)]
pub(super) struct Decoder {
    /// Whether the last whole packet ended in a checksum that may be absent. One cut short is taken to be alike.
    has_checksum: bool,
}

impl Decoder {
    pub fn decode(&mut self, Packet { link, data, missing }: Packet) -> Found {
        let start = match link {
            DataLink::FC_2 => return Found::Frame(self.bare(data, missing)),
            DataLink::FC_2_WITH_FRAME_DELIMS => return Found::Frame(delimited(data, missing)),
            DataLink::ETHERNET => typed(data, 12, 14),
            DataLink::LINUX_SLL => typed(data, 14, 16),
            DataLink::LINUX_SLL2 => typed(data, 0, 20),
            DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => Some((etherparse::EtherType::IPV4.0, data)),
            _ => return Found::Other(format!("link type {}, {link:?}", u32::from(link))),
        };
        match start.and_then(|start| cargo(start, missing)) {
            Some(Cargo::Fcoe(payload)) => Found::Frame(self.fcoe(payload, missing)),
            Some(Cargo::Mds(payload)) => Found::Frame(mds(payload, missing)),
            Some(Cargo::Tcp(segment)) => Found::Tcp(segment),
            Some(Cargo::Other(name)) => Found::Other(name),
            Some(Cargo::Part(why)) => Found::Frame(Err(why)),
            None => Found::Frame(Err("whose headers are cut short or damaged")),
        }
    }

    /// The delimiters, and often the CRC, were not captured.
    fn bare(&mut self, data: &[u8], missing: usize) -> Result<Decoded, Reason> {
        const SWITCH_SERVICE: u8 = 0x22;
        let header = data.first_chunk::<HEADER_BYTES>().ok_or(WRONG_SIZE)?;
        let sof = match (header[8], header[14..16] == [0, 0]) {
            (SWITCH_SERVICE, _) => words::SOF_F,
            (_, true) => words::SOF_I3,
            (_, false) => words::SOF_N3,
        };
        if missing == 0 {
            self.has_checksum = data.len() >= HEADER_BYTES + 4 && ends_with_its_crc(data);
        }
        let length = (data.len() + missing).next_multiple_of(4);
        let length = if self.has_checksum || length == MAX_BODY_BYTES { length } else { length + 4 };
        let decoded = assemble(sof, data, length, None)?;
        Ok(Decoded { is_padded: missing > 0, ..decoded })
    }

    fn fcoe(&mut self, payload: &[u8], missing: usize) -> Result<Decoded, Reason> {
        // Before the standard, two bytes held the length in words and the SOF code's low half.
        if let [high, low @ 1..=255, body @ ..] = payload {
            let length = 4 * usize::from(u16::from_be_bytes([*high, *low]) >> 4 & 0x3FF);
            let sof = sof_of(low & 0xF | if low & 8 == 0 { 0x30 } else { 0x20 })?;
            let eof = body.get(length).map(|&code| eof_of(code)).transpose()?;
            return if body.len() + missing > length { assemble(sof, body, length, eof) } else { Err(WRONG_SIZE) };
        }
        let (header, rest) = payload.split_first_chunk::<FCOE_HEADER_BYTES>().ok_or(WRONG_SIZE)?;
        let sof = sof_of(header[FCOE_HEADER_BYTES - 1])?;
        // The trailer is four bytes, or eight where the Ethernet checksum was captured too.
        let lengths = [4, 8].map(|trailer| (rest.len() + missing).saturating_sub(trailer));
        let is_sound = |length: usize| rest.get(..length).is_some_and(ends_with_its_crc);
        if let Some(reading) = lengths.iter().position(|&length| is_sound(length)) {
            self.has_checksum = reading == 1;
        }
        let length = lengths[usize::from(self.has_checksum || lengths[0] > MAX_BODY_BYTES)];
        assemble(sof, rest, length, rest.get(length).map(|&code| eof_of(code)).transpose()?)
    }
}

/// The header's length covers the frame, two bytes for its EOF, and then its CRC.
fn mds(payload: &[u8], missing: usize) -> Result<Decoded, Reason> {
    let (header, rest) = payload.split_first_chunk::<16>().ok_or(WRONG_SIZE)?;
    let length = usize::from(u16::from_be_bytes([header[2], header[3]]) & 0x1FFF);
    let covered = length.checked_sub(6).filter(|_| length <= rest.len() + missing).ok_or(WRONG_SIZE)?;
    let body = [&rest[..covered.min(rest.len())], rest.get(covered + 2..length).unwrap_or_default()].concat();
    // The supervisor's own frames may not say how they end.
    let eof = rest.get(covered).and_then(|&code| delimiter(MDS_EOFS, code));
    assemble(delimiter(MDS_SOFS, header[1] & 0xF).ok_or(WRONG_SOF)?, &body, covered + 4, eof)
}

fn delimiter(codes: &[(u32, u32)], code: u8) -> Option<u32> {
    codes.iter().find(|row| row.1 == u32::from(code)).map(|row| row.0)
}

pub(super) fn sof_of(code: u8) -> Result<u32, Reason> {
    delimiter(SOFS, code).ok_or(WRONG_SOF)
}

pub(super) fn eof_of(code: u8) -> Result<u32, Reason> {
    delimiter(EOFS, code).ok_or(WRONG_EOF)
}

fn ends_with_its_crc(bytes: &[u8]) -> bool {
    bytes.split_last_chunk().is_some_and(|(covered, crc)| crc32fast::hash(covered) == u32::from_le_bytes(*crc))
}

/// A frame whose header, data field and CRC take `length` bytes, of which `captured` holds the first or more.
/// Missing bytes are zeros under a new CRC, and a missing EOF is made up from the header.
pub(super) fn assemble(sof: u32, captured: &[u8], length: usize, eof: Option<u32>) -> Result<Decoded, Reason> {
    const ENDS_SEQUENCE: u8 = 0x08;
    if !(HEADER_BYTES + 4..=MAX_BODY_BYTES).contains(&length) || !length.is_multiple_of(4) {
        return Err(WRONG_SIZE);
    }
    let (mut body, is_padded) = (captured[..length.min(captured.len())].to_vec(), captured.len() < length);
    if is_padded {
        body.resize(length - 4, 0);
        body.extend(crc32fast::hash(&body).to_le_bytes());
    }
    let eof = eof.unwrap_or(if body[9] & ENDS_SEQUENCE != 0 { words::EOF_T } else { words::EOF_N });
    let frame = [&sof.to_le_bytes()[..], &body, &eof.to_le_bytes()].concat();
    Ok(Decoded { frame, crc_was_wrong: !ends_with_its_crc(&body), is_padded })
}

fn delimited(data: &[u8], missing: usize) -> Result<Decoded, Reason> {
    let (sof, rest) = data.split_first_chunk().ok_or(WRONG_SIZE)?;
    let length = (rest.len() + missing).checked_sub(4).ok_or("with only an ordered set, such as R_RDY")?;
    let sof = Some(u32::from_le_bytes(*sof)).filter(|sof| words::SOFS.contains(sof)).ok_or(WRONG_SOF)?;
    let eof = rest.last_chunk().filter(|_| missing == 0).map(|eof| u32::from_le_bytes(*eof) & !EOF_POSITIVE_FORM);
    if eof.is_some_and(|eof| !words::EOFS.contains(&eof)) {
        return Err(WRONG_EOF);
    }
    assemble(sof, rest, length, eof)
}
