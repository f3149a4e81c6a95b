//! The encoder and the decoder against the published table.

use std::collections::BTreeSet;

use bbcredit_hdl::protocol::{EOF_N, EOF_POSITIVE_FORM, EOFS, IDLE, K28_5, SOF_I3};
use fastrand::Rng;

use super::reference::{CODES, Reference, Word};
use super::{FILL, FLUSH, Received, idles, line_code, receive, synchronized};
use crate::bench::Bench;

/// D21.5 four times, which keeps the disparity.
const NEUTRAL: u32 = 0xB5B5_B5B5;

fn transmit(words: &[Word]) -> Vec<u64> {
    transmit_by(line_code(), words)
}

pub fn transmit_by(mut bench: Bench, words: &[Word]) -> Vec<u64> {
    bench.reset();
    let cycle = |&(data, control): &Word| {
        bench.set("line_tx_data", data);
        bench.set("line_tx_control", control);
        bench.tick();
        bench.get("tx_bits")
    };
    [&[FILL], words, &[FILL]].concat().iter().map(cycle).skip(2).collect()
}

/// Words that leave the disparity as asked: an SOF ends positive.
fn lead_in(positive: bool) -> Word {
    if positive { (SOF_I3, true) } else { FILL }
}

#[test]
fn every_character_is_encoded_as_published_in_both_disparities() {
    assert_eq!(CODES.len(), 268);
    let mut words = Vec::new();
    for (&(byte, control), positive) in CODES.keys().flat_map(|key| [(key, false), (key, true)]) {
        for lane in 0..if control { 1 } else { 4 } {
            let mut bytes = NEUTRAL.to_le_bytes();
            bytes[lane] = byte;
            // Only an EOF starts with K28.5 from a positive disparity.
            let data = if control && byte == K28_5 { EOF_N } else { u32::from_le_bytes(bytes) };
            words.extend([lead_in(positive), (data, control), (EOF_N, true)]);
        }
    }
    let mut reference = Reference::default();
    for (word, code) in words.iter().zip(transmit(&words)) {
        assert_eq!(code, reference.word(*word), "{word:x?}");
    }
}

#[test]
fn every_eof_leaves_the_disparity_negative() {
    let mut random = Rng::with_seed(1);
    let words: Vec<Word> = (0..400).flat_map(|at| [(random.u32(..), false), (EOFS[at % 4], true)]).collect();
    let (mut reference, mut forms) = (Reference::default(), BTreeSet::new());
    for (word, code) in words.iter().zip(transmit(&words)) {
        assert_eq!(code, reference.word(*word));
        if word.1 {
            assert!(!reference.positive);
            forms.insert(code);
        }
    }
    assert_eq!(forms.len(), 8);
}

#[test]
fn fill_after_a_frame_with_no_eof_starts_negative() {
    assert_eq!(transmit(&[(SOF_I3, true), FILL, FILL])[1..], idles(2));
}

/// What the receiver makes of the raw word `code` after a lead-in to that disparity.
fn decode(bench: &mut crate::bench::Bench, positive: bool, code: u64) -> Received {
    const MARK: Word = (0x4A4A_4A4A, false);
    let mut reference = Reference::default();
    let raw = [reference.word(lead_in(positive)), reference.word(MARK), code];
    let out = receive(bench, raw.into_iter().chain(idles(FLUSH)));
    out[out.iter().position(|word| *word == Received::Valid(MARK)).unwrap() + 1]
}

#[test]
fn exactly_the_published_codes_are_accepted_in_every_position() {
    let mut bench = synchronized();
    let neutral = Reference::default().word((NEUTRAL, false));
    for (lane, positive) in (0..4).flat_map(|lane| [(lane, false), (lane, true)]) {
        for code in 0..1024 {
            let character = CODES.iter().find(|(_, codes)| codes[usize::from(positive)] == code);
            let expected = match character {
                Some((&(byte, control), _)) if !control || (lane == 0 && !(byte == K28_5 && positive)) => {
                    let mut bytes = NEUTRAL.to_le_bytes();
                    bytes[lane] = byte;
                    Received::Valid((u32::from_le_bytes(bytes), control))
                }
                _ => Received::Invalid,
            };
            let raw = neutral & !(0x3FF << (10 * lane)) | code << (10 * lane);
            assert_eq!(decode(&mut bench, positive, raw), expected, "{code:010b} in lane {lane}, positive {positive}");
        }
    }
}

#[test]
fn an_ordered_set_must_start_from_its_own_disparity() {
    let mut bench = synchronized();
    let eofs = EOFS.into_iter().flat_map(|eof| [(eof, false), (eof | EOF_POSITIVE_FORM, true)]);
    for (data, own) in eofs.chain([(IDLE, false), (SOF_I3, false)]) {
        for positive in [false, true] {
            let expected = if positive == own { Received::Valid((data, true)) } else { Received::Invalid };
            assert_eq!(decode(&mut bench, positive, Reference { positive }.literal((data, true))), expected);
        }
    }
}
