//! Any bytes as a capture, and as one packet in a sound pcap and pcapng file. Every frame that
//! comes out must be one that a port can send.
#![no_main]

use bbcredit::capture::Capture;

const LINK_TYPES: [u32; 6] = [1, 101, 113, 224, 225, 276];

fn check(file: &[u8]) {
    match Capture::parse(file) {
        Ok(capture) => {
            let is_sendable = |frame: &Vec<u8>| (36..=2148).contains(&frame.len()) && frame.len().is_multiple_of(4);
            assert!(capture.frames.iter().all(is_sendable) && capture.wrong_crcs <= capture.frames.len());
        }
        Err(problem) => assert!(!problem.to_string().is_empty()),
    }
}

fn file(words: &[u32], rest: &[u8]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).chain(rest.iter().copied()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, rest @ ..] = bytes else { return };
    let (link, length) = (LINK_TYPES[usize::from(choice / 4) % LINK_TYPES.len()], rest.len() as u32);
    match choice % 4 {
        0 => check(rest),
        // A section and an interface, and then one block of any type whose two lengths agree.
        1 => {
            let [kind, body @ ..] = rest else { return };
            let body = &body[..body.len() / 4 * 4];
            let (kind, length) = (u32::from(kind % 12), body.len() as u32 + 12);
            let start = file(&[0x0A0D_0D0A, 28, 0x1A2B_3C4D, 1, !0, !0, 28, 1, 20, link, 0, 20, kind, length], body);
            check(&[start, file(&[length], &[])].concat());
        }
        _ => check(&file(&[0xA1B2_C3D4, 0x0004_0002, 0, 0, 0xFFFF, link, 0, 0, length, length], rest)),
    }
});
