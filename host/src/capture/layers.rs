//! Through a packet's tags and tunnels, to what it carries.

use std::net::SocketAddr;

use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, TransportSlice};

const FCOE: u16 = 0x8906;
const MDS: u16 = 0xFCFC;
/// An EtherType, and the bytes between it and the next: VLANs, VN-Tag, 802.1BR, Cisco's metadata and congestion tags.
const TAGS: [(u16, usize); 7] =
    [(0x8100, 2), (0x88A8, 2), (0x9100, 2), (0x8926, 4), (0x893F, 6), (0x8909, 6), (0x22E9, 2)];
const NAMES: [(u16, &str); 5] =
    [(0x8914, "FIP"), (0x88CC, "LLDP"), (0x8808, "pause"), (0x0806, "ARP"), (0x8888, "Boardwalk")];
const ERSPAN_TRUNCATED: u8 = 0x04;
const MAX_LAYERS: usize = 16;

/// A piece of a TCP stream, which may be FCIP.
pub(super) struct Segment {
    pub ends: [SocketAddr; 2],
    pub sequence: u32,
    pub opens: bool,
    pub data: Vec<u8>,
    pub missing: usize,
}

pub(super) enum Cargo<'a> {
    Fcoe(&'a [u8]),
    /// Behind the header that Cisco's `fcanalyzer` writes.
    Mds(&'a [u8]),
    Tcp(Segment),
    /// Its name.
    Other(String),
    /// Why only a part of it is here.
    Part(&'static str),
}

fn number(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The EtherType at `type_at`, and all from `start` on.
pub(super) fn typed(bytes: &[u8], type_at: usize, start: usize) -> Option<(u16, &[u8])> {
    number(bytes, type_at).zip(bytes.get(start..))
}

/// Nothing, if the packet ends inside its headers.
pub(super) fn cargo((mut kind, mut rest): (u16, &[u8]), missing: usize) -> Option<Cargo<'_>> {
    for _ in 0..MAX_LAYERS {
        (kind, rest) = match (kind, TAGS.iter().find(|tag| tag.0 == kind)) {
            (_, Some(&(_, bytes))) => typed(rest, bytes, bytes + 2)?,
            (FCOE, _) => return Some(Cargo::Fcoe(rest)),
            (MDS, _) => return Some(Cargo::Mds(rest)),
            _ if [EtherType::IPV4, EtherType::IPV6].contains(&kind.into()) => {
                let layers = LaxSlicedPacket::from_ip(rest).ok()?;
                match (layers.ip_payload()?.ip_number, layers.net.as_ref()?.ip_payload_ref()?.payload) {
                    _ if layers.ip_payload()?.fragmented => {
                        return Some(Cargo::Part("that IP has split into fragments"));
                    }
                    (
                        IpNumber::GRE,
                        &[0x10, _, 0x88, 0xBE, _, _, _, _, _, _, flags, ..]
                        | &[0x10, _, 0x22, 0xEB, _, _, _, _, _, _, flags, ..],
                    ) if flags & ERSPAN_TRUNCATED != 0 => {
                        return Some(Cargo::Part("that the switch truncated for ERSPAN"));
                    }
                    (IpNumber::GRE, tunnel) => tunnelled(tunnel)?,
                    (IpNumber::TCP, _) => return segment(&layers, missing).map(Cargo::Tcp),
                    (other, _) => return Some(Cargo::Other(other.keyword_str().unwrap_or("IP").into())),
                }
            }
            _ => break,
        };
    }
    let name = NAMES.iter().find(|name| name.0 == kind).map(|name| name.1).or((kind < 0x600).then_some("802.3"));
    Some(Cargo::Other(name.map_or_else(|| format!("EtherType {kind:#06x}"), String::from)))
}

/// What GRE carries, such as an Ethernet frame that ERSPAN has copied.
fn tunnelled(gre: &[u8]) -> Option<(u16, &[u8])> {
    let (flags, kind) = (number(gre, 0)?, number(gre, 2)?);
    // A checksum, a key and a sequence number each add a word.
    let rest = gre.get(4 + 4 * (flags & 0xB000).count_ones() as usize..)?;
    let header = match kind {
        // ERSPAN's type I has no sequence number and no header, and type II has both.
        0x88BE => 8 * usize::from(flags & 0x1000 != 0),
        // Type III may end in words of the platform's own.
        0x22EB => 12 + 8 * usize::from(rest.get(11)? & 1),
        // Plain bridging.
        0x6558 => 0,
        _ => return Some((kind, rest)),
    };
    typed(rest, header + 12, header + 14)
}

fn segment(layers: &LaxSlicedPacket, missing: usize) -> Option<Segment> {
    let Some(TransportSlice::Tcp(tcp)) = &layers.transport else { return None };
    // The bytes that were not kept may be an Ethernet trailer, so the length comes from IP.
    let (from, to, length, captured) = match layers.net.as_ref()? {
        LaxNetSlice::Ipv4(ip) => {
            let header = ip.header();
            let length = usize::from(header.total_len()).saturating_sub(header.slice().len());
            (header.source_addr().into(), header.destination_addr().into(), length, ip.payload().payload.len())
        }
        LaxNetSlice::Ipv6(ip) => {
            let header = ip.header();
            let length = usize::from(header.payload_length()).saturating_sub(ip.extensions().slice().len());
            (header.source_addr().into(), header.destination_addr().into(), length, ip.payload().payload.len())
        }
        _ => return None,
    };
    Some(Segment {
        ends: [SocketAddr::new(from, tcp.source_port()), SocketAddr::new(to, tcp.destination_port())],
        sequence: tcp.sequence_number(),
        opens: tcp.syn(),
        data: tcp.payload().into(),
        missing: length.saturating_sub(captured).min(missing),
    })
}
