//! Clock compensation.

use bbcredit_hdl::protocol::{ARB_FF, LR, NOS, OLS, R_RDY};
use fastrand::Rng;

use super::reference::{Reference, Word};
use super::{FILL, FLUSH, Received, frame, idles, output, plain, receive, synchronized};

const READY: Word = (R_RDY, true);

#[derive(Default)]
struct Outcome {
    out: Vec<Received>,
    added: u64,
    dropped: u64,
    slips: u64,
}

/// Sends raw words from a clock that is `ppm` faster than the receiver's.
fn carry_raw(raw: &[u64], ppm: i64) -> Outcome {
    let (mut bench, mut outcome, mut phase) = (synchronized(), Outcome::default(), 0);
    for &bits in raw.iter().chain(&idles(FLUSH)) {
        bench.set("rx_bits", bits);
        bench.pulse("rx_clock");
        phase += 1_000_000;
        while phase >= 1_000_000 + ppm {
            phase -= 1_000_000 + ppm;
            bench.tick();
            outcome.out.push(output(&bench));
            outcome.added += bench.get("word_added");
            outcome.dropped += bench.get("word_dropped");
            outcome.slips += bench.get("slipped");
        }
    }
    outcome
}

/// Each run of equal words, with its length.
fn runs(words: &[Word]) -> Vec<(Word, usize)> {
    words.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

/// Checks that only the lengths of runs changed, and returns each changed run's word and new length.
fn changed_runs(words: &[Word], ppm: i64) -> Vec<(Word, usize)> {
    let mut reference = Reference::default();
    let outcome = carry_raw(&words.iter().map(|word| reference.word(*word)).collect::<Vec<_>>(), ppm);
    let drift = words.len() as i64 * ppm / 1_000_000;
    assert!((outcome.dropped as i64 - outcome.added as i64 - drift).abs() <= 5, "the strobes miss the drift");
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
    for (ppm, fill) in [(200, FILL), (-200, FILL), (200, (ARB_FF, true)), (-200, (ARB_FF, true))] {
        let gap = [fill, fill, READY, fill, fill, fill];
        let words: Vec<_> = (0..120).flat_map(|_| [frame(&mut random, 537), gap.to_vec()].concat()).collect();
        assert!(changed_runs(&words, ppm).iter().all(|&(word, length)| word == fill && length >= 2));
    }
}

#[test]
fn a_burst_of_65535_r_rdys_loses_none() {
    for ppm in [200, -200] {
        let changed = changed_runs(&[READY, FILL, FILL].repeat(65_535), ppm);
        assert!(changed.iter().all(|&(word, _)| word == FILL));
    }
}

#[test]
fn a_burst_of_2000_r_rdys_keeps_two_fill_words_round_each() {
    let burst = [[READY, FILL, FILL].repeat(2000), vec![FILL; 4]].concat();
    assert!(changed_runs(&burst.repeat(10), 200).iter().all(|&(word, length)| word == FILL && length >= 2));
}

#[test]
fn a_long_nos_is_stretched_or_shortened() {
    for ppm in [200, -200] {
        assert_eq!(changed_runs(&vec![(NOS, true); 100_000], ppm).len(), 1);
    }
}

#[test]
fn a_sequence_is_neither_made_nor_unmade() {
    // Two in a row are no sequence and three are one, so only runs of three or more may change.
    let words = [vec![(LR, true); 2], vec![(OLS, true); 3], vec![(NOS, true); 4]].concat().repeat(2000);
    for ppm in [5000, -5000] {
        assert!(changed_runs(&words, ppm).iter().all(|&((data, _), length)| data != LR && length >= 3));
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
    let mut reference = Reference::default();
    let raw: Vec<_> = frame(&mut Rng::with_seed(5), 4000).into_iter().map(|word| reference.word(word)).collect();
    for ppm in [5000, -5000] {
        let outcome = carry_raw(&raw, ppm);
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
