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
    let mut writer = CaptureWriter::pcapng(Vec::new(), &["a".into(), "b".into()]).unwrap();
    writer.add(1, Duration::ZERO, &frame(EOF_T)).unwrap();
    writer.into_inner()
}

#[test]
fn every_encapsulation_yields_the_same_frame() {
    let ethernet = |tags: &[u8]| [&[0; 12], tags, &[0x89, 0x06]].concat();
    let files = [
        pcapng(),
        pcap(225, &[R_RDY.to_le_bytes().into(), frame(EOF_T | EOF_POSITIVE_FORM)]),
        pcap(224, &[body()]),
        pcap(224, &[body()[..64].into()]),
        pcap(1, &[vec![0; 60], fcoe(&ethernet(&[]), &[])]),
        pcap(1, &[fcoe(&ethernet(&[0x88, 0xA8, 0, 1, 0x81, 0, 0, 2]), &[])]),
        pcap(1, &[fcoe(&ethernet(&[]), &[0x41, 2, 3, 4])]),
        pcap(113, &[fcoe(&ethernet(&[0, 0]), &[])]),
        pcap(276, &[fcoe(&[&[0x89, 0x06][..], &[0; 18]].concat(), &[])]),
    ];
    for (index, file) in files.iter().enumerate() {
        let capture = Capture::parse(file).unwrap();
        assert_eq!((capture.frames, capture.wrong_crcs), (vec![frame(EOF_T)], 0), "file {index}");
    }
}

#[test]
fn what_cannot_be_replayed_names_its_cause() {
    let problem = |bytes: &[u8]| Capture::parse(bytes).unwrap_err().to_string();
    let good = pcap(225, &[frame(EOF_T), frame(EOF_T)]);
    let mut snapped = good.clone();
    snapped[36] += 1;
    assert!(problem(&snapped).contains("packet 1 was cut short"));
    assert!(problem(&good[..good.len() - 1]).contains("after 1 packets"));
    assert!(problem(&pcap(225, &[frame(EOF_T), frame(0)])).contains("packet 2 does not end"));
    assert!(problem(&pcap(224, &[vec![0; 4000]])).contains("36 to 2148"));
    assert!(problem(&pcap(1, &[vec![0; 60]])).contains("none of its 1 packets"));
    assert!(problem(b"").contains("neither"));
}

#[test]
fn no_damage_to_a_file_causes_a_panic_or_a_malformed_frame() {
    for file in [pcapng(), pcap(224, &[body()]), pcap(1, &[fcoe(&[&[0; 12][..], &[0x89, 0x06]].concat(), &[])])] {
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
