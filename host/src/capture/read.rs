use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use byteorder_slice::{BigEndian, LittleEndian};
use pcap_file::DataLink;
use pcap_file::pcap::PcapParser;
use pcap_file::pcapng::blocks as block;

use super::decode::{Decoded, Decoder, Found, Packet, Reason};
use super::fcip::Streams;
use super::{CaptureError, CaptureProblem};
use crate::text::counted;

/// The largest capture that is read.
pub const MAX_CAPTURE_BYTES: u64 = 256 << 20;
const MAX_PADDED_BYTES: usize = 1 << 30;
const OTHER_PROTOCOL: Reason = "of another protocol";
/// How other files start, and what to do with them.
const OTHER_FORMATS: [(&[u8], &str); 7] = [
    (b"snoop\0", "a capture of snoop's; convert it with editcap"),
    (b"GMBU", "a capture of Network Monitor's; convert it with editcap"),
    (b"PK\x03\x04", "a zip archive; unpack it first"),
    (b"\xFD7zXZ", "compressed with xz; unpack it first"),
    (b"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"),
    (b"\x04\x22\x4D\x18", "compressed with lz4; unpack it first"),
    (b"BZh", "compressed with bzip2; unpack it first"),
];
const BROKEN_OFF: Reason = "where the file is damaged or cut off, and whatever follows";

/// The Fibre Channel frames of a capture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// Each frame, SOF through EOF, in wire order.
    pub frames: Vec<Vec<u8>>,
    /// How many packets were left out, for each reason.
    pub left_out: BTreeMap<&'static str, usize>,
    /// Frames of which only the start was captured.
    pub padded: usize,
    /// Frames whose captured CRC is wrong.
    pub wrong_crcs: usize,
    /// Of the packets of another protocol, how many have each name.
    others: BTreeMap<String, usize>,
}

impl Capture {
    /// Reads a pcap or pcapng file of FC frames (link type 224 or 225), FCoE, FCIP, or from Cisco's `fcanalyzer`.
    ///
    /// # Errors
    /// If the file is too large, or holds no frame.
    pub fn read(path: &Path) -> Result<Self, CaptureError> {
        let read = || {
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            let is_small = file.metadata()?.len() <= MAX_CAPTURE_BYTES;
            if !is_small || file.take(MAX_CAPTURE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_CAPTURE_BYTES {
                return Err(CaptureProblem::TooLarge);
            }
            Self::parse(&bytes)
        };
        read().map_err(|problem| CaptureError { path: path.into(), problem })
    }

    /// As [`read`](Self::read), from memory.
    ///
    /// # Errors
    /// If the content holds no frame.
    pub fn parse(bytes: &[u8]) -> Result<Self, CaptureProblem> {
        let (mut decoder, mut streams, mut found) = (Decoder::default(), Streams::default(), Vec::new());
        let (mut capture, mut number, mut size) = (Self::default(), 0, 0);
        let mut take = |packet: Option<Packet>| {
            number += 1;
            match packet.map_or(Found::Frame(Err("with no interface")), |packet| decoder.decode(packet)) {
                _ if size > MAX_PADDED_BYTES => {}
                Found::Frame(frame) => {
                    size += frame.as_ref().map_or(0, |decoded| decoded.frame.len());
                    found.push((number, frame));
                }
                Found::Tcp(segment) => size += streams.add(number, segment),
                Found::Other(name) => {
                    *capture.others.entry(name).or_default() += 1;
                    capture.add(Err(OTHER_PROTOCOL));
                }
            }
        };
        let reached_the_end = match bytes {
            [0x0A, 0x0D, 0x0D, 0x0A, ..] => pcapng(bytes, &mut take),
            [0xA1, 0xB2, ..] | [_, _, 0xB2, 0xA1, ..] => pcap(bytes, &mut take),
            [0x1F, 0x8B, ..] => return Err(CaptureProblem::Compressed),
            _ => {
                let is_text =
                    bytes.utf8_chunks().next().is_some_and(|it| it.valid().len() >= 64 && !it.valid().contains('\0'));
                let known = OTHER_FORMATS.iter().find(|format| bytes.starts_with(format.0)).map(|format| format.1);
                let format = known.or(is_text.then_some("text; have the analyser write the packets to a file"));
                return Err(format.map_or(CaptureProblem::NotACapture, CaptureProblem::OtherFormat));
            }
        };
        if size > MAX_PADDED_BYTES {
            return Err(CaptureProblem::TooLarge);
        }
        streams.finish(&mut found);
        found.extend(reached_the_end.is_none().then_some((number, Err(BROKEN_OFF))));
        found.sort_by_key(|&(number, _)| number);

        found.into_iter().for_each(|(_, frame)| capture.add(frame));
        if capture.frames.is_empty() { Err(CaptureProblem::NoFrames(capture.omissions())) } else { Ok(capture) }
    }

    fn add(&mut self, frame: Result<Decoded, Reason>) {
        match frame {
            Ok(decoded) => {
                self.wrong_crcs += usize::from(decoded.crc_was_wrong);
                self.padded += usize::from(decoded.is_padded);
                self.frames.push(decoded.frame);
            }
            Err(reason) => *self.left_out.entry(reason).or_default() += 1,
        }
    }

    /// Leaves out the login requests that a port would answer itself: ELP on an E port, and otherwise FLOGI.
    pub fn leave_out_logins(&mut self, is_e_port: bool) {
        // R_CTL and D_ID, and the command.
        let (start, command) =
            if is_e_port { ([0x02, 0xFF, 0xFF, 0xFD], 0x10) } else { ([0x22, 0xFF, 0xFF, 0xFE], 0x04) };
        for _ in self.frames.extract_if(.., |frame| frame[4..8] == start && frame[28] == command) {
            *self.left_out.entry("with a login request, which the port would answer itself").or_default() += 1;
        }
    }

    fn omissions(&self) -> String {
        let mut others: Vec<_> = self.others.iter().collect();
        others.sort_by_key(|it| std::cmp::Reverse(it.1));
        let others: Vec<_> = others.iter().take(6).map(|(name, count)| format!("{count} {name}")).collect();
        let named = |reason| if reason == OTHER_PROTOCOL { format!(" ({})", others.join(", ")) } else { String::new() };
        let reasons: Vec<_> =
            self.left_out.iter().map(|(&reason, count)| format!("{count} {reason}{}", named(reason))).collect();
        match self.left_out.values().sum::<usize>() as u64 {
            0 => "No packet is left out.".into(),
            all => format!("Left out {}: {}.", counted(all, "packet"), reasons.join("; ")),
        }
    }

    /// What a replay by `port` sends, and how that differs from the capture.
    pub fn notes(&self, port: impl std::fmt::Display) -> Vec<String> {
        let Self { padded, wrong_crcs, .. } = *self;
        let notes = [
            Some(format!("Port {port} replays {}. {}", counted(self.frames.len() as u64, "frame"), self.omissions())),
            (padded > 0).then(|| {
                format!("The capture cut {padded} of those frames short, so they are padded to their true length.")
            }),
            (wrong_crcs > 0).then(|| format!("The port mends the wrong CRC of {wrong_crcs} of those frames.")),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// `None` if the file breaks off. Raw packets, since odd timestamps and snapshot lengths do not matter here.
fn pcap(bytes: &[u8], take: &mut impl FnMut(Option<Packet>)) -> Option<()> {
    let (mut rest, parser) = PcapParser::new(bytes).ok()?;
    // The upper bits may give the length of a captured checksum.
    let link = DataLink::from(u32::from(parser.header().datalink) & 0xFFFF);
    while !rest.is_empty() {
        let (after, packet) = parser.next_raw_packet(rest).ok()?;
        take(Some(Packet::new(link, &packet.data, packet.orig_len)));
        rest = after;
    }
    Some(())
}

/// Raw blocks, since the library's own reading refuses valid options, none of which matters here.
fn pcapng(mut rest: &[u8], take: &mut impl FnMut(Option<Packet>)) -> Option<()> {
    // The link type and the snapshot length of each interface.
    let (mut interfaces, mut is_big) = (Vec::<(DataLink, u32)>::new(), false);
    while !rest.is_empty() {
        let parse =
            if is_big { block::RawBlock::from_slice::<BigEndian> } else { block::RawBlock::from_slice::<LittleEndian> };
        let (after, raw) = parse(rest).ok()?;
        let number = |at: usize, bytes: usize| {
            let (field, shift) = (raw.body.get(at..at + bytes)?.iter(), |sum, &byte| sum << 8 | u32::from(byte));
            Some(if is_big { field.fold(0, shift) } else { field.rev().fold(0, shift) })
        };
        // The interface, where the data starts, its length, and the packet's.
        let packet = match raw.type_ {
            block::ENHANCED_PACKET_BLOCK => Some((number(0, 4)?, 20, number(12, 4)?, number(16, 4)?)),
            block::PACKET_BLOCK => Some((number(0, 2)?, 20, number(12, 4)?, number(16, 4)?)),
            block::SIMPLE_PACKET_BLOCK => {
                let most = interfaces.first().map(|&(_, most)| most).filter(|&most| most > 0).unwrap_or(u32::MAX);
                Some((0, 4, number(0, 4)?.min(most), number(0, 4)?))
            }
            block::INTERFACE_DESCRIPTION_BLOCK => {
                interfaces.push((number(0, 2)?.into(), number(4, 4)?));
                None
            }
            block::SECTION_HEADER_BLOCK => {
                (interfaces, is_big) = (Vec::new(), raw.body.first() == Some(&0x1A));
                None
            }
            _ => None,
        };
        if let Some((interface, start, captured, length)) = packet {
            let data = raw.body.get(start..)?.get(..captured as usize)?;
            take(interfaces.get(interface as usize).map(|&(link, _)| Packet::new(link, data, length)));
        }
        rest = after;
    }
    Some(())
}
