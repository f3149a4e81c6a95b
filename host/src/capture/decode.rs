//! From one captured packet to a frame, SOF through EOF.

use bbcredit_hdl::protocol::{self as words, EOF_POSITIVE_FORM, MAX_DATA_FIELD_BYTES};
use pcap_file::DataLink;

const HEADER_BYTES: usize = 24;
const FCOE: u16 = 0x8906;
const VLAN_TAGS: [u16; 3] = [0x8100, 0x88A8, 0x9100];
const FCOE_HEADER_BYTES: usize = 14;
/// The one-byte delimiter codes of FCoE.
const SOF_CODES: [(u8, u32); 5] =
    [(0x28, words::SOF_F), (0x2D, words::SOF_I2), (0x35, words::SOF_N2), (0x2E, words::SOF_I3), (0x36, words::SOF_N3)];
const EOF_CODES: [(u8, u32); 4] =
    [(0x41, words::EOF_N), (0x42, words::EOF_T), (0x49, words::EOF_NI), (0x50, words::EOF_A)];

pub(super) struct Decoded {
    pub frame: Vec<u8>,
    pub crc_was_wrong: bool,
}

/// `None` for a packet that is not a Fibre Channel frame. `whole` is false if the capture kept only its start.
pub(super) fn decode(link: DataLink, packet: &[u8], whole: bool) -> Option<Result<Decoded, String>> {
    let (read, payload): (fn(&[u8]) -> _, _) = match link {
        DataLink::FC_2 => (bare, packet),
        // A lone ordered set, such as R_RDY.
        DataLink::FC_2_WITH_FRAME_DELIMS if whole && packet.len() == 4 => return None,
        DataLink::FC_2_WITH_FRAME_DELIMS => (delimited, packet),
        DataLink::ETHERNET => (fcoe, fcoe_payload(packet, 12, 14)?),
        DataLink::LINUX_SLL => (fcoe, fcoe_payload(packet, 14, 16)?),
        DataLink::LINUX_SLL2 => (fcoe, fcoe_payload(packet, 0, 20)?),
        _ => return None,
    };
    Some(if whole { read(payload) } else { Err("was cut short by the capture's snapshot length".into()) })
}

fn fcoe_payload(packet: &[u8], mut type_at: usize, mut payload_at: usize) -> Option<&[u8]> {
    loop {
        match u16::from_be_bytes(*packet.get(type_at..)?.first_chunk()?) {
            FCOE => return packet.get(payload_at..),
            tag if VLAN_TAGS.contains(&tag) => (type_at, payload_at) = (payload_at + 2, payload_at + 4),
            _ => return None,
        }
    }
}

fn ends_with_its_crc(bytes: &[u8]) -> bool {
    bytes.split_last_chunk().is_some_and(|(covered, crc)| crc32fast::hash(covered) == u32::from_le_bytes(*crc))
}

/// `body` is the header, the data field and the CRC.
fn assemble(sof: u32, body: &[u8], eof: u32) -> Result<Decoded, String> {
    let sizes = HEADER_BYTES + 4..=HEADER_BYTES + MAX_DATA_FIELD_BYTES + 4;
    if !sizes.contains(&body.len()) || !body.len().is_multiple_of(4) {
        return Err(format!("makes a frame of {} bytes, and a frame has 36 to 2148, in whole words", body.len() + 8));
    }
    let frame = [&sof.to_le_bytes(), body, &eof.to_le_bytes()].concat();
    Ok(Decoded { frame, crc_was_wrong: !ends_with_its_crc(body) })
}

fn delimited(packet: &[u8]) -> Result<Decoded, String> {
    let parts = packet.split_first_chunk().and_then(|(sof, rest)| Some((sof, rest.split_last_chunk()?)));
    let (sof, (body, eof)) = parts.ok_or("is too short for a frame")?;
    let (sof, eof) = (u32::from_le_bytes(*sof), u32::from_le_bytes(*eof) & !EOF_POSITIVE_FORM);
    if !words::SOFS.contains(&sof) {
        return Err("does not start with an SOF of class 2, 3 or F".into());
    }
    if !words::EOFS.contains(&eof) {
        return Err("does not end with EOFn, EOFt, EOFa or EOFni".into());
    }
    assemble(sof, body, eof)
}

/// The delimiters, and often the CRC, were not captured, so they are made up from the header.
fn bare(packet: &[u8]) -> Result<Decoded, String> {
    const SWITCH_SERVICE: u8 = 0x22;
    const ENDS_SEQUENCE: u8 = 0x08;
    let header = packet.first_chunk::<HEADER_BYTES>().ok_or("is too short for a frame header")?;
    let sof = match (header[8], header[14..16] == [0, 0]) {
        (SWITCH_SERVICE, _) => words::SOF_F,
        (_, true) => words::SOF_I3,
        (_, false) => words::SOF_N3,
    };
    let eof = if header[9] & ENDS_SEQUENCE != 0 { words::EOF_T } else { words::EOF_N };
    let mut body = packet.to_vec();
    if body.len() < HEADER_BYTES + 4 || !ends_with_its_crc(&body) {
        body.resize(body.len().next_multiple_of(4), 0);
        body.extend(crc32fast::hash(&body).to_le_bytes());
    }
    assemble(sof, &body, eof)
}

fn fcoe(payload: &[u8]) -> Result<Decoded, String> {
    let word = |codes: &[(u8, u32)], code: u8| codes.iter().find(|row| row.0 == code).map(|row| row.1);
    let (header, rest) = payload.split_first_chunk::<FCOE_HEADER_BYTES>().ok_or("is too short for FCoE")?;
    let sof = word(&SOF_CODES, header[FCOE_HEADER_BYTES - 1]).ok_or("is not standard FCoE of class 2, 3 or F")?;
    // The trailer is four bytes, or eight where the Ethernet checksum was captured too.
    let readings = [4, 8].map(|trailer| {
        let (body, trailer) = rest.split_at_checked(rest.len().checked_sub(trailer)?)?;
        Some((body, word(&EOF_CODES, trailer[0])?))
    });
    let best = readings.into_iter().flatten().min_by_key(|(body, _)| !ends_with_its_crc(body));
    let (body, eof) = best.ok_or("has no FCoE end-of-frame code")?;
    assemble(sof, body, eof)
}
