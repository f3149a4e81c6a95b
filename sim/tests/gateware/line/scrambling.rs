//! 8GFC's frame scrambling. The vectors are in wire order.

use bbcredit_hdl::protocol::{ARB_FF, EOF_T, SOF_I3};

use super::codec::transmit_by;
use super::reference::{Reference, Word};
use super::{FILL, FLUSH, Received, idles, line_code, lit, plain, receive};
use crate::bench::Bench;

/// A SCSI command, with its CRC.
pub const PLAIN: [u32; 15] = [
    0x060405EF, 0x000404E8, 0x08290000, 0x00000000, 0x8018FFFF, 0x00000000, 0x00000000, 0x00000000, //
    0x00000002, 0x12018300, 0x20000000, 0x00000000, 0x00000000, 0x00000020, 0xAA92695C,
];
/// Recalled from the standard's example. That it descrambles to a frame with a right CRC vouches for it.
pub const SCRAMBLED: [u32; 15] = [
    0x036480EF, 0x7C9E03E9, 0x0FF007D8, 0xF59F1A4C, 0xCDF237F6, 0xFE5D775C, 0x91714751, 0x2E7F35AA, //
    0xFE0D2A22, 0xD830F3EB, 0xE6FAE951, 0xDBF10F2B, 0x1D0DB668, 0xAA79D18B, 0x38AB00D5,
];
const ACK_1: [[u32; 7]; 2] = [
    [0xC0FFFFFD, 0x00FFFFFD, 0x00E90000, 0x00000000, 0x003A003A, 0x00000001, 0x1623676F],
    [0xC59F7AFD, 0x7DE80F39, 0x9DCC6F41, 0x093856B9, 0xF133A0D5, 0x3DF7C93C, 0xF0B0BDB2],
];
const ZEROS: [u32; 4] = [0x05608500, 0x7C960F0B, 0x58D86C01, 0x3332720E];

pub fn framed(body: &[u32]) -> Vec<Word> {
    let body = body.iter().map(|word| (word.swap_bytes(), false));
    [(SOF_I3, true)].into_iter().chain(body).chain([(EOF_T, true)]).collect()
}

fn encoded(words: &[Word]) -> Vec<u64> {
    let mut reference = Reference::default();
    words.iter().map(|word| reference.word(*word)).collect()
}

fn received(mut bench: Bench, words: &[Word]) -> Vec<Word> {
    receive(&mut bench, idles(40));
    let valid = |word| if let Received::Valid(word) = word { plain(word) } else { panic!("{word:?}") };
    receive(&mut bench, [encoded(words), idles(FLUSH)].concat())
        .into_iter()
        .map(valid)
        .filter(|it| *it != FILL)
        .collect()
}

#[test]
fn each_frame_is_scrambled_from_the_seed_and_ordered_sets_are_not() {
    let crc = crc32fast::hash(PLAIN[..14].iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>().as_slice());
    assert_eq!(crc.swap_bytes(), PLAIN[14]);
    let stream = |bodies: [&[u32]; 3]| bodies.map(framed).join(&(ARB_FF, true));
    let (before, after) = (stream([&PLAIN, &ACK_1[0], &[0; 4]]), stream([&SCRAMBLED, &ACK_1[1], &ZEROS]));
    // The reference picks each EOF's form by the disparity of the scrambled words.
    assert_eq!(transmit_by(lit("scrambling_line_code"), &before), encoded(&after));
    assert_eq!(received(lit("scrambling_line_code"), &after), before);
    assert_eq!(received(line_code(), &after), after, "without it, nothing is descrambled");
}

#[test]
fn one_wrong_bit_becomes_three_and_stays_in_its_frame() {
    let mut damaged = SCRAMBLED;
    damaged[1] ^= 1 << 31;
    damaged[14] ^= 1;
    let mut expected = PLAIN;
    for bit in [32, 32 + 39, 32 + 58, 15 * 32 - 1] {
        expected[bit / 32] ^= 1 << (31 - bit % 32);
    }
    let words = [framed(&damaged), framed(&SCRAMBLED)].concat();
    assert_eq!(received(lit("scrambling_line_code"), &words), [framed(&expected), framed(&PLAIN)].concat());
}
