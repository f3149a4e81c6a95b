use std::io::{self, Write};
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapTsResolution, PcapWriter};
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionOption::{IfName, IfTsResol};
use pcap_file::pcapng::blocks::interface_description::{InterfaceDescriptionBlock, InterfaceTsResolution};
use pcap_file::pcapng::blocks::unknown::UnknownBlock;

const LINK: DataLink = DataLink::FC_2_WITH_FRAME_DELIMS;
const SNAPSHOT_BYTES: u32 = 65_535;
/// Our marks stand where readers do not look and editors do not copy: in pcap's unused accuracy field, and in a
/// pcapng block of a type for local use. So a capture that the user filtered from ours has none.
const PCAP_MARK: u32 = u32::from_le_bytes(*b"bbcr");
const MARK_BLOCK: u32 = u32::from_le_bytes(*b"bbc\xf2");

/// Writes frames, SOF through EOF, as link type 225, or Ethernet frames without their FCS.
pub(crate) enum CaptureWriter<W: Write> {
    Pcap(PcapWriter<W>),
    PcapNg(PcapNgWriter<W>),
}

impl<W: Write> CaptureWriter<W> {
    pub fn pcap(out: W) -> io::Result<Self> {
        let ts_resolution = PcapTsResolution::NanoSecond;
        let header = PcapHeader { datalink: LINK, snaplen: SNAPSHOT_BYTES, ts_resolution, ..PcapHeader::default() };
        let header = PcapHeader { endianness: pcap_file::Endianness::Little, ts_accuracy: PCAP_MARK, ..header };
        PcapWriter::with_header(out, header).map(Self::Pcap).map_err(io::Error::other)
    }

    /// The link type has no direction flag, so each direction is an interface.
    pub fn pcapng(out: W, interfaces: &[String], is_ethernet: bool) -> io::Result<Self> {
        let mut writer = PcapNgWriter::with_endianness(out, pcap_file::Endianness::Little).map_err(io::Error::other)?;
        for name in interfaces {
            let mut interface =
                InterfaceDescriptionBlock::new(if is_ethernet { DataLink::ETHERNET } else { LINK }, SNAPSHOT_BYTES);
            interface.options = vec![IfName(name.into()), IfTsResol(InterfaceTsResolution::NANO)];
            writer.write_pcapng_block(interface).map_err(io::Error::other)?;
        }
        writer.write_pcapng_block(UnknownBlock::new(MARK_BLOCK, 0, b"bbcredit")).map_err(io::Error::other)?;
        Ok(Self::PcapNg(writer))
    }

    pub fn add(&mut self, interface: usize, timestamp: Duration, frame: &[u8]) -> io::Result<()> {
        let original_len = frame.len() as u32;
        match self {
            Self::Pcap(writer) => {
                let packet = PcapPacket::new(timestamp, original_len, frame).map_err(io::Error::other)?;
                writer.write_packet(&packet).map(drop).map_err(io::Error::other)
            }
            Self::PcapNg(writer) => {
                let (interface_id, data, options) = (interface as u32, frame.into(), Vec::new());
                let packet = EnhancedPacketBlock { interface_id, timestamp, original_len, data, options };
                writer.write_pcapng_block(packet).map(drop).map_err(io::Error::other)
            }
        }
    }

    pub fn into_inner(self) -> W {
        match self {
            Self::Pcap(writer) => writer.into_inner(),
            Self::PcapNg(writer) => writer.into_inner(),
        }
    }
}
