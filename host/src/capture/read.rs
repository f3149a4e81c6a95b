use std::fs::File;
use std::io::Read;
use std::path::Path;

use pcap_file::DataLink;
use pcap_file::pcap::PcapReader;
use pcap_file::pcapng::{Block, PcapNgReader};

use super::decode::decode;
use super::{CaptureError, CaptureProblem};

/// The largest capture that is read.
pub const MAX_CAPTURE_BYTES: u64 = 256 << 20;

/// The Fibre Channel frames of a capture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// Each frame, SOF through EOF, in wire order.
    pub frames: Vec<Vec<u8>>,
    /// Packets that are not Fibre Channel frames.
    pub skipped: usize,
    /// Frames whose captured CRC is wrong.
    pub wrong_crcs: usize,
}

impl Capture {
    /// Reads a pcap or pcapng file of FC frames (link type 224 or 225) or of FCoE.
    ///
    /// # Errors
    /// If the file is damaged, too large, or holds no frame.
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
    /// If the content is damaged or holds no frame.
    pub fn parse(bytes: &[u8]) -> Result<Self, CaptureProblem> {
        let mut capture = Self::default();
        match bytes {
            [0x0A, 0x0D, 0x0D, 0x0A, ..] => capture.add_pcapng(bytes)?,
            [0xA1, 0xB2, ..] | [_, _, 0xB2, 0xA1, ..] => capture.add_pcap(bytes)?,
            [0x1F, 0x8B, ..] => return Err(CaptureProblem::Compressed),
            _ => return Err(CaptureProblem::NotACapture),
        }
        if capture.frames.is_empty() { Err(CaptureProblem::NoFrames(capture.skipped)) } else { Ok(capture) }
    }

    fn packets(&self) -> usize {
        self.frames.len() + self.skipped
    }

    fn damaged(&self, cause: impl ToString) -> CaptureProblem {
        CaptureProblem::Damaged { packets: self.packets(), cause: cause.to_string() }
    }

    fn add(&mut self, link: DataLink, packet: &[u8], original_len: u32) -> Result<(), CaptureProblem> {
        match decode(link, packet, packet.len() >= original_len as usize) {
            None => self.skipped += 1,
            Some(Err(problem)) => return Err(CaptureProblem::BadPacket { number: self.packets() + 1, problem }),
            Some(Ok(decoded)) => {
                self.wrong_crcs += usize::from(decoded.crc_was_wrong);
                self.frames.push(decoded.frame);
            }
        }
        Ok(())
    }

    fn add_pcap(&mut self, bytes: &[u8]) -> Result<(), CaptureProblem> {
        let mut reader = PcapReader::new(bytes).map_err(|error| self.damaged(error))?;
        // The upper bits may give the length of a captured checksum.
        let link = DataLink::from(u32::from(reader.header().datalink) & 0xFFFF);
        // Raw packets, since odd timestamps and snapshot lengths are common and do not matter here.
        while let Some(packet) = reader.next_raw_packet() {
            let packet = packet.map_err(|error| self.damaged(error))?;
            self.add(link, &packet.data, packet.orig_len)?;
        }
        Ok(())
    }

    fn add_pcapng(&mut self, bytes: &[u8]) -> Result<(), CaptureProblem> {
        let mut reader = PcapNgReader::new(bytes).map_err(|error| self.damaged(error))?;
        let mut links = Vec::new();
        while let Some(block) = reader.next_block() {
            let (interface, data, original_len) = match block.map_err(|error| self.damaged(error))?.0 {
                Block::EnhancedPacket(packet) => (packet.interface_id, packet.data, packet.original_len),
                Block::Packet(packet) => (packet.interface_id.into(), packet.data, packet.original_len),
                Block::SimplePacket(packet) => (0, packet.data, packet.original_len),
                other => {
                    match other {
                        Block::SectionHeader(_) => links.clear(),
                        Block::InterfaceDescription(interface) => links.push(interface.linktype),
                        _ => {}
                    }
                    continue;
                }
            };
            let link = *links.get(interface as usize).ok_or_else(|| self.damaged("a packet has no interface"))?;
            self.add(link, data.get(..original_len as usize).unwrap_or(&data), original_len)?;
        }
        Ok(())
    }
}
