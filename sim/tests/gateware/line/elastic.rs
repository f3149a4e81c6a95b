//! Clock compensation, at both widths.

use bbcredit_hdl::Width;
use bbcredit_hdl::protocol::{ARB_FF, LR, NOS, OLS, R_RDY};
use fastrand::Rng;

use super::reference::{Reference, Word};
use super::wide::Receiver;
use super::{FILL, FLUSH, Outcome, Received, frame, idles, output, plain, receive, synchronized};

const READY: Word = (R_RDY, true);
const WIDTHS: [Width; 2] = [Width::Bits32, Width::Bits64];

/// Sends raw words from a clock that is `ppm` faster than the receiver's.
fn carry_raw(raw: &[u64], ppm: i64) -> Outcome {
    let (mut bench, mut outcome, mut phase) = (synchronized(), Outcome::default(), 0);
    for &bits in raw.iter().chain(&idles(FLUSH)) {
        bench.set("rx_bits", bits);
        bench.pulse("rx_clock");
        phase += 1_000_000;
        while phase >= 1_000_000 + ppm {
            phase -= 1_000_000 + ppm;
            outcome.tick(&mut bench, Width::Bits32);
        }
    }
    outcome
}

fn carry(width: Width, words: &[Word], ppm: i64) -> Outcome {
    if width == Width::Bits64 {
        let mut receiver = Receiver::locked();
        receiver.ppm = ppm;
        return receiver.carry(words);
    }
    let mut reference = Reference::default();
    carry_raw(&words.iter().map(|word| reference.word(*word)).collect::<Vec<_>>(), ppm)
}

fn at_each_width(ppm: i64) -> impl Iterator<Item = (Width, i64)> {
    WIDTHS.into_iter().flat_map(move |width| [(width, ppm), (width, -ppm)])
}

/// Each run of equal words, with its length.
fn runs(words: &[Word]) -> Vec<(Word, usize)> {
    words.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

/// Checks that only the lengths of runs changed, and returns each changed run's word and new length.
fn changed_runs(width: Width, words: &[Word], ppm: i64) -> Vec<(Word, usize)> {
    let outcome = carry(width, words, ppm);
    let drift = words.len() as i64 * ppm / 1_000_000;
    assert!((outcome.dropped as i64 - outcome.added as i64 - drift).abs() <= 5 * width.words() as i64);
    assert!(outcome.added.min(outcome.dropped) <= 2, "it adds and drops in turn");
    assert_eq!(outcome.slips, 0);
    let valid = |word: &Received| if let Received::Valid(word) = word { plain(*word) } else { panic!("{word:?}") };
    let got = runs(&outcome.out.iter().map(valid).collect::<Vec<_>>());
    let sent = runs(&[&[FILL], words, &[FILL]].concat());
    assert!(got.iter().map(|run| run.0).eq(sent.iter().map(|run| run.0)), "words were lost or made up");
    let inner = 1..sent.len() - 1;
    let changed: Vec<_> = inner.filter(|&at| got[at] != sent[at]).map(|at| got[at]).collect();
    assert!(!changed.is_empty());
    changed
}

#[test]
fn full_frames_at_200_ppm_lose_only_fill_and_keep_two() {
    let mut random = Rng::with_seed(4);
    // Frames of an even length keep the gaps in the same halves of a 64-bit cycle.
    let wide = [537, 536].map(|length| (Width::Bits64, FILL, length));
    for (width, fill, length) in [[(Width::Bits32, FILL, 537), (Width::Bits32, (ARB_FF, true), 537)], wide].concat() {
        let gap = [fill, fill, READY, fill, fill, fill];
        let words: Vec<_> = (0..120).flat_map(|_| [frame(&mut random, length), gap.to_vec()].concat()).collect();
        for ppm in [200, -200] {
            assert!(changed_runs(width, &words, ppm).iter().all(|&(word, length)| word == fill && length >= 2));
        }
    }
}

#[test]
fn a_burst_of_65535_r_rdys_loses_none() {
    for (width, ppm) in at_each_width(200) {
        let changed = changed_runs(width, &[READY, FILL, FILL].repeat(65_535), ppm);
        assert!(changed.iter().all(|&(word, _)| word == FILL));
    }
}

#[test]
fn a_burst_of_2000_r_rdys_keeps_two_fill_words_round_each() {
    let burst = [[READY, FILL, FILL].repeat(2000), vec![FILL; 4]].concat();
    for width in WIDTHS {
        assert!(changed_runs(width, &burst.repeat(10), 200).iter().all(|&(word, length)| word == FILL && length >= 2));
    }
}

#[test]
fn a_long_nos_is_stretched_or_shortened() {
    for (width, ppm) in at_each_width(200) {
        assert_eq!(changed_runs(width, &vec![(NOS, true); 100_000], ppm).len(), 1);
    }
}

#[test]
fn a_sequence_is_neither_made_nor_unmade() {
    // Two in a row are no sequence and three are one, so only runs of three or more may change.
    let words = [vec![(LR, true); 2], vec![(OLS, true); 3], vec![(NOS, true); 4]].concat().repeat(2000);
    for (width, ppm) in at_each_width(5000) {
        assert!(changed_runs(width, &words, ppm).iter().all(|&((data, _), length)| data != LR && length >= 3));
    }
}

#[test]
fn a_long_loss_of_sync_does_not_slip_the_buffer() {
    for ppm in [200, -200] {
        let outcome = carry_raw(&[vec![0; 60_000], idles(20)].concat(), ppm);
        assert_eq!((outcome.slips, outcome.out.last()), (0, Some(&Received::Valid(FILL))));
    }
}

#[test]
fn endless_data_slips_with_a_loss_of_sync_and_recovers() {
    let words = frame(&mut Rng::with_seed(5), 4000);
    for (width, ppm) in at_each_width(5000) {
        let outcome = carry(width, &words, ppm);
        assert!(outcome.slips > 0 && outcome.out.contains(&Received::NoSync));
        assert_eq!(outcome.out.last(), Some(&Received::Valid(FILL)));
    }
}

#[test]
fn a_stopped_clock_loses_sync_and_replays_nothing() {
    let mut bench = synchronized();
    let mut reference = Reference::default();
    let mut out = receive(&mut bench, [READY, FILL, FILL].repeat(20).into_iter().map(|word| reference.word(word)));
    for _ in 0..200 {
        bench.tick();
        out.push(output(&bench));
    }
    out.extend(receive(&mut bench, idles(FLUSH)));
    assert_eq!(out.iter().filter(|word| **word == Received::Valid(READY)).count(), 20);
    assert_eq!(out[250], Received::NoSync);
}
