use std::time::Duration;

use bbcredit_hdl::protocol::{EOF_POSITIVE_FORM, EOF_T, R_RDY, SOF_I3};

use super::*;

/// Header, data field and CRC of a sequence of one frame.
fn body() -> Vec<u8> {
    let mut body: Vec<u8> = (0..64).collect();
    (body[9], body[14], body[15]) = (0x08, 0, 0);
    body.extend(crc32fast::hash(&body).to_le_bytes());
    body
}

fn frame(eof: u32) -> Vec<u8> {
    [&SOF_I3.to_le_bytes()[..], &body(), &eof.to_le_bytes()].concat()
}

fn fcoe(prefix: &[u8], checksum: &[u8]) -> Vec<u8> {
    [prefix, &[0; 13], &[0x2E], &body(), &[0x42, 0, 0, 0], checksum].concat()
}

fn pcap(link: u32, packets: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = CaptureWriter::pcap(Vec::new()).unwrap();
    packets.iter().for_each(|packet| writer.add(0, Duration::ZERO, packet).unwrap());
    let mut bytes = writer.into_inner();
    bytes[20..24].copy_from_slice(&link.to_le_bytes());
    bytes
}

fn pcapng() -> Vec<u8> {
    let mut writer = CaptureWriter::pcapng(Vec::new(), &["a".into(), "b".into()], false).unwrap();
    writer.add(1, Duration::ZERO, &frame(EOF_T)).unwrap();
    writer.into_inner()
}

#[test]
fn every_encapsulation_yields_the_same_frame() {
    let ethernet = |tags: &[u8]| [&[0; 12], tags, &[0x89, 0x06]].concat();
    let files = [
        pcapng(),
        pcap(1, &[old_fcoe()]),
        pcap(1, &[tcp(7, &fcip())]),
        pcap(225, &[R_RDY.to_le_bytes().into(), frame(EOF_T | EOF_POSITIVE_FORM)]),
        pcap(224, &[body()]),
        pcap(224, &[body()[..64].into()]),
        pcap(1, &[vec![0; 60], fcoe(&ethernet(&[]), &[])]),
        pcap(1, &[fcoe(&ethernet(&[0x88, 0xA8, 0, 1, 0x81, 0, 0, 2]), &[])]),
        pcap(1, &[fcoe(&ethernet(&[]), &[0x41, 2, 3, 4])]),
        pcap(1, &[fcoe(&ethernet(&[0x89, 0x26, 0x80, 5, 0, 0, 0x81, 0, 0x60, 0x64]), &[])]),
        pcap(1, &[fcoe(&ethernet(&[0x81, 0, 0, 1, 0x89, 0x3F, 0, 0, 0, 0, 0, 0]), &[])]),
        pcap(1, &[gre(&[0, 0, 0x88, 0xBE], &fcoe(&ethernet(&[]), &[]))]),
        pcap(
            1,
            &[gre(
                &[&[0x10, 0, 0x88, 0xBE][..], &[0x10; 12]].concat(),
                &fcoe(&ethernet(&[0x89, 0x26, 0, 0, 0, 0]), &[]),
            )],
        ),
        pcap(1, &[gre(&[&[0x10, 0, 0x22, 0xEB][..], &[0x20; 16]].concat(), &fcoe(&ethernet(&[]), &[1, 2, 3, 4]))]),
        pcap(1, &[gre(&[&[0x10, 0, 0x22, 0xEB][..], &[0x21; 24]].concat(), &fcoe(&ethernet(&[]), &[]))]),
        pcap(1, &[mds()]),
        pcap(1, &[[mds(), vec![0; 4]].concat()]),
        pcap(113, &[fcoe(&ethernet(&[0, 0]), &[])]),
        pcap(276, &[fcoe(&[&[0x89, 0x06][..], &[0; 18]].concat(), &[])]),
    ];
    for (index, file) in files.iter().enumerate() {
        let capture = Capture::parse(file).unwrap();
        assert_eq!((capture.frames, capture.wrong_crcs), (vec![frame(EOF_T)], 0), "file {index}");
    }
}

fn gre(header: &[u8], packet: &[u8]) -> Vec<u8> {
    let builder = etherparse::PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([192, 0, 2, 1], [192, 0, 2, 2], 64);
    let mut tunnelled = Vec::new();
    builder.write(&mut tunnelled, etherparse::IpNumber::GRE, &[header, packet].concat()).unwrap();
    tunnelled
}

fn mds() -> Vec<u8> {
    [&[0; 12][..], &[0xFC, 0xFC, 0, 6, 0, 70], &[0; 12], &body()[..64], &[1, 0], &body()[64..]].concat()
}

#[test]
fn what_cannot_be_read_is_named() {
    let typed = |kind: u16| [&[0; 12][..], &kind.to_be_bytes(), &[0; 46]].concat();
    let mut fragment = gre(&[0, 0, 0x88, 0xBE], &typed(0x8906));
    fragment[20] = 0x20;
    let files = [
        (pcap(1, &[typed(0x8914), typed(0x1234), typed(0x8914)]), "3 of another protocol (2 FIP, 1 EtherType 0x1234)"),
        (pcap(1, &[gre(&[0, 0, 0x65, 0x58], &typed(0x88CC))]), "1 LLDP"),
        (pcap(1, &[gre(&[&[0x10, 0, 0x88, 0xBE][..], &[0x14; 12]].concat(), &typed(0x8906))]), "switch truncated"),
        (pcap(1, &[fragment]), "IP has split"),
        (pcap(105, &[typed(0)]), "link type 105, IEEE802_11"),
        (pcap(1, &[mds()[..40].into()]), "of a size that no frame has"),
        (b"snoop\0\0\0".into(), "snoop"),
        ("Capturing on eth2\n".repeat(9).into(), "but text"),
    ];
    for (file, words) in files {
        let problem = Capture::parse(&file).unwrap_err().to_string();
        assert!(problem.contains(words), "{problem}");
    }
}

/// An Ethernet packet with a piece of a TCP stream to FCIP's port.
fn tcp(sequence: u32, data: &[u8]) -> Vec<u8> {
    let builder = etherparse::PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([192, 0, 2, 1], [192, 0, 2, 2], 64);
    let mut packet = Vec::new();
    builder.tcp(50_000, 3225, sequence, 1000).write(&mut packet, data).unwrap();
    packet
}

/// 104 bytes.
fn fcip() -> Vec<u8> {
    let start = [1, 1, 0xFE, 0xFE, 1, 1, 0xFE, 0xFE, 0, 0, 0xFF, 0xFF, 0, 26, 0xFF, !26];
    [&start[..], &[0; 12], &[0x2E, 0x2E, 0xD1, 0xD1], &body(), &[0x42, 0x42, 0xBD, 0xBD]].concat()
}

fn old_fcoe() -> Vec<u8> {
    [&[0; 12][..], &[0x89, 0x06, 0x01, 0x1E], &body(), &[0x42]].concat()
}

#[test]
fn fcip_is_put_together_from_segments_that_are_split_late_repeated_or_lost() {
    let stream = fcip().repeat(6);
    let pieces = [0..50, 250..312, 50..250, 0..50, 312..312, 312..330, 400..624];
    let packets = pieces.map(|piece| tcp((piece.start as u32).wrapping_sub(100), &stream[piece]));
    let capture = Capture::parse(&pcap(1, &packets)).unwrap();
    assert_eq!(capture.frames, vec![frame(EOF_T); 5]);
    let note = &capture.notes("a")[0];
    assert!(
        ["3 packets", "1 that TCP sent again", "1 of FCIP with no whole"].iter().all(|it| note.contains(it)),
        "{note}"
    );
}

#[test]
fn a_packet_cut_short_is_padded_to_its_true_length() {
    let new_fcoe = fcoe(&[&[0; 12][..], &[0x89, 0x06]].concat(), &[]);
    for (link, packet) in
        [(225, frame(EOF_T)), (224, body()[..64].into()), (1, new_fcoe), (1, old_fcoe()), (1, tcp(7, &fcip()))]
    {
        let mut file = pcap(link, &[packet[..packet.len() - 30].into()]);
        file[36] += 30;
        let capture = Capture::parse(&file).unwrap();
        assert_eq!((capture.frames[0].len(), capture.padded, capture.wrong_crcs), (76, 1, 0));
        assert_eq!(capture.frames[0][..32], frame(EOF_T)[..32]);
    }
}

#[test]
fn pcapng_is_read_in_either_byte_order_whatever_its_options_say() {
    let section = |order: fn(u32) -> [u8; 4], halves: fn(u32, u32) -> u32| {
        let block = |kind: u32, words: &[u32], data: &[u8]| {
            let length = order(12 + 4 * words.len() as u32 + data.len() as u32);
            [&order(kind)[..], &length, &words.iter().flat_map(|&it| order(it)).collect::<Vec<_>>(), data, &length]
                .concat()
        };
        // A description that is not UTF-8, and times in picoseconds.
        let interface = [halves(225, 0), 0, halves(3, 4), 0xE9E9_E9E9, halves(9, 1), 0x0C00_000C, 0];
        let blocks = [
            block(0x0A0D_0D0A, &[0x1A2B_3C4D, halves(1, 0), !0, !0], &[]),
            block(1, &interface, &[]),
            block(0xBAD, &[1, 2], &[]),
            block(6, &[0, !0, !0, 76, 76], &frame(EOF_T)),
            block(3, &[76], &frame(EOF_T)),
        ];
        blocks.concat()
    };
    let file = [section(u32::to_be_bytes, |a, b| a << 16 | b), section(u32::to_le_bytes, |a, b| b << 16 | a)].concat();
    assert_eq!(Capture::parse(&file).unwrap().frames, vec![frame(EOF_T); 4]);
}

#[test]
fn what_is_left_out_is_counted_by_its_cause() {
    let note = |bytes: &[u8]| Capture::parse(bytes).map_or_else(|error| error.to_string(), |it| it.notes("a").concat());
    let good = pcap(225, &[frame(EOF_T), frame(EOF_T)]);
    assert!(note(&good[..good.len() - 1]).contains("1 frame. Left out 1 packet: 1 where the file is damaged"));
    assert!(note(&pcap(225, &[frame(EOF_T), frame(0), frame(0)])).contains("2 with no EOFn"));
    assert!(note(&pcap(224, &[vec![0; 4000]])).contains("1 of a size that no frame has"));
    assert!(note(&pcap(1, &[vec![0; 60]])).contains("1 of another protocol"));
    assert!(note(b"").contains("neither"));
}

#[test]
fn no_damage_to_a_file_causes_a_panic_or_a_malformed_frame() {
    for file in [
        pcapng(),
        pcap(1, &[old_fcoe(), tcp(7, &fcip())]),
        pcap(224, &[body()]),
        pcap(1, &[fcoe(&[&[0; 12][..], &[0x89, 0x06]].concat(), &[])]),
    ] {
        for at in 0..file.len() {
            for value in [0, 1, 0x7F, 0xFF] {
                let mut changed = file.clone();
                changed[at] = value;
                for capture in [&changed[..], &file[..at]].into_iter().flat_map(Capture::parse) {
                    assert!(capture.frames.iter().all(|frame| (36..=2148).contains(&frame.len())));
                }
            }
        }
    }
}
