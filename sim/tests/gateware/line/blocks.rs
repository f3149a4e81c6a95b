//! The 64b/66b encoder and decoder, and the adapter that they make.

use std::cell::Cell;

use bbcredit_hdl::protocol::{ARB_FF, EOF_N, EOF_POSITIVE_FORM, EOFS, LR, NOS, R_RDY, SOF_I3};
use bbcredit_hdl::{LineCode64, TransceiverAdapter64, Width};
use fastrand::Rng;

use super::reference::Word;
use super::wide::{Block, CONTROL, DATA, HUNT, IDLES, Receiver, Scrambler, block, blocks};
use super::{FILL, Outcome, Received, frame};
use crate::bench::{Bench, uninitialised};
use crate::equivalence::{assert_equivalent, chance};

const READY: Word = (R_RDY, true);
const SOF: Word = (SOF_I3, true);
const EOF: Word = (EOF_N, true);
const SOME_DATA: Word = (0x1234_5678, false);

/// Each pair of words, and its scrambled block.
fn vectors() -> (Vec<Word>, Vec<Block>) {
    let hex = |text: &str| u64::from_str_radix(text, 16).unwrap();
    let word = |text: &str| ((hex(text.trim_start_matches('K')) as u32).swap_bytes(), text.starts_with('K'));
    let rows = include_str!("blocks.txt").lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<_>> = rows.map(|line| line.split_whitespace().collect()).collect();
    let scrambled = |row: &Vec<&str>| (if row[2] == "01" { DATA } else { CONTROL }, hex(row[3]).swap_bytes());
    (rows.iter().flat_map(|row| [word(row[0]), word(row[1])]).collect(), rows.iter().map(scrambled).collect())
}

fn adapter() -> Bench {
    let mut bench = Bench::of_design(&uninitialised(&TransceiverAdapter64::default(), "transceiver_64"));
    bench.set("rx_signal", true);
    bench
}

fn offer(bench: &mut Bench, pair: &[Word]) {
    bench.set("line_tx_data", u64::from(pair[0].0) | u64::from(pair[1].0) << 32);
    bench.set("line_tx_control", u8::from(pair[0].1) | u8::from(pair[1].1) << 1);
}

/// The blocks of `words`, which meet the scrambler as reset leaves it.
fn transmit(words: &[Word]) -> Vec<Block> {
    const LEAD: usize = 40;
    const STAGES_TO_SCRAMBLER: usize = 3;
    let mut bench = adapter();
    bench.set("tx_ready", true);
    let cycle = |(at, pair)| {
        bench.set("reset", at < LEAD + STAGES_TO_SCRAMBLER);
        offer(&mut bench, pair);
        bench.tick();
        bench.pulse("tx_clock");
        (bench.get("tx_header") as u8, bench.get("tx_data"))
    };
    let padded = [&[FILL; 2 * LEAD], words, &[FILL; 2 * LEAD]].concat();
    let sent: Vec<_> = padded.chunks(2).enumerate().map(cycle).skip(LEAD).collect();
    let seed = sent[0].1;
    sent.into_iter().skip_while(|block| block.1 == seed).take(words.len() / 2).collect()
}

fn scrambled(words: &[Word]) -> Vec<Block> {
    let mut scrambler = Scrambler::default();
    blocks(words).into_iter().map(|block| scrambler.scramble(block)).collect()
}

fn valid(words: &[Word]) -> Vec<Received> {
    words.iter().filter(|word| **word != FILL).map(|word| Received::Valid(*word)).collect()
}

/// Frames and primitives, which fall in both halves.
fn traffic(random: &mut Rng, frames: usize) -> Vec<Word> {
    let one = |at: usize| {
        let length = random.usize(9..=60);
        let mut words = frame(random, length);
        words[length - 1].0 = EOFS[at % 4];
        [words, vec![FILL, FILL, READY, FILL, FILL, FILL]].concat()
    };
    let words: Vec<_> = (0..frames).flat_map(one).collect();
    words[..words.len() / 2 * 2].into()
}

#[test]
fn blocks_are_those_of_an_open_10gbase_r_codec() {
    let (words, expected) = vectors();
    assert_eq!(transmit(&words), expected);
    // So the tests' own sender is right too, and what it sends here is the vectors.
    assert_eq!(scrambled(&words), expected);
    assert_eq!(Receiver::locked().carry(&words).news(), valid(&words));
}

#[test]
fn a_pair_that_no_block_holds_goes_as_an_error_and_arbff_as_idle() {
    let kinds = [FILL, (ARB_FF, true), SOF, SOME_DATA, EOF, READY, (NOS, true)];
    let words: Vec<_> = kinds.iter().flat_map(|&first| kinds.map(|second| [first, second])).flatten().collect();
    assert_eq!(transmit(&words), scrambled(&words));
    assert_eq!(block([SOME_DATA, (LR, true)]).1.to_le_bytes(), [0x1E, 0x1E, 0x8F, 0xC7, 0xE3, 0xF1, 0x78, 0x3C]);
}

#[test]
fn both_words_of_an_invalid_block_are_errors_and_no_others() {
    let (ready, nos, sof) = (block([READY, FILL]), block([FILL, (NOS, true)]), block([FILL, SOF]));
    let mut cases = vec![
        ("header 00", (0, IDLES.1)),
        ("header 11", (3, IDLES.1)),
        ("error codes", block([EOF, READY])),
        ("data outside a frame", block([SOME_DATA; 2])),
        ("an EOF outside a frame", block([EOF, FILL])),
        ("an R_RDY as a sequence", (CONTROL, ready.1 ^ 15 << 32)),
        ("a NOS as a signal", (CONTROL, nos.1 ^ 15 << 36)),
        ("an R_RDY as an SOF", (CONTROL, 0x33 | u64::from(R_RDY >> 8) << 40)),
        ("an SOF as a signal", (CONTROL, sof.1 ^ 0x33 ^ 0x2D | 15 << 36)),
    ];
    cases.extend((0..64).map(|bit| ("a wrong bit in idles", (CONTROL, IDLES.1 ^ 1 << bit))));
    cases.extend((32..36).map(|bit| ("an unknown order code", (CONTROL, ready.1 ^ 1 << bit))));
    let known = [0x1E, 0x33, 0x2D, 0x4B, 0x55, 0x66, 0x78, 0xFF, 0xB4];
    cases.extend((0..256).filter(|it| !known.contains(it)).map(|it| ("an unknown type", (CONTROL, it))));
    let mut receiver = Receiver::locked();
    for (name, bad) in cases {
        let expected = [Received::Valid(READY), Received::Invalid, Received::Invalid, Received::Valid(READY)];
        assert_eq!(receiver.flush(&[ready, bad, ready]).news(), expected, "{name}: {bad:x?}");
    }
    for inside in [sof, IDLES] {
        let expected = [Received::Valid(SOF), Received::Invalid, Received::Invalid];
        assert_eq!(receiver.flush(&[sof, inside, block([EOF, FILL])]).news()[..3], expected);
    }
}

#[test]
fn low_power_idle_positive_eofs_and_unknown_signals_are_accepted() {
    let mut receiver = Receiver::locked();
    let low_power = (0..8).fold(0x1E, |block, at| block | 6 << (8 + 7 * at));
    assert_eq!(receiver.flush(&[(CONTROL, low_power)]).news(), []);
    for eof in EOFS.map(|eof| eof | EOF_POSITIVE_FORM) {
        let end = (CONTROL, 0xB4 | u64::from(eof & !0xFF));
        assert_eq!(receiver.flush(&[block([FILL, SOF]), end]).news(), valid(&[SOF, (eof, true)]));
    }
    let damaged = [(R_RDY ^ 1 << 20, true), FILL];
    assert_eq!(receiver.carry(&damaged).news(), valid(&damaged));
}

#[test]
fn the_adapter_works_through_a_transceiver_whose_gearboxes_pause_and_slip() {
    let words = traffic(&mut Rng::with_seed(20), 100);
    let (mut bench, mut outcome, mut fibre) = (adapter(), Outcome::default(), vec![false; 29]);
    // A slip takes effect this many cycles later.
    let mut slips = [false; 20];
    let padded = [&[FILL; 2 * HUNT], &words[..], &[FILL; 100]].concat();
    for (at, pair) in padded.chunks(2).enumerate() {
        bench.set("reset", at < 8);
        offer(&mut bench, pair);
        outcome.tick(&mut bench, Width::Bits64);
        if at == HUNT - 1 {
            outcome = Outcome::default();
        }
        for &is_block in if at % 32 == 0 { &[false, true][..] } else { &[true] } {
            let bits = u128::from(bench.get("tx_data")) << 2 | u128::from(bench.get("tx_header"));
            let mut arriving = 0;
            if is_block {
                fibre.extend((0..66).map(|at| bits >> at & 1 == 1));
                arriving = fibre.drain(..66).rfold(0, |bits, bit| bits << 1 | u128::from(bit));
            }
            ["tx_ready", "rx_valid"].iter().for_each(|pin| bench.set(pin, is_block));
            bench.set("rx_header", arriving as u8 & 3);
            bench.set("rx_data", (arriving >> 2) as u64);
            ["tx_clock", "rx_clock"].iter().for_each(|clock| bench.pulse(clock));
            slips.rotate_left(1);
            fibre.extend(std::mem::replace(&mut slips[0], bench.is_high("rx_slip")).then_some(false));
        }
    }
    assert_eq!((outcome.news(), outcome.slips), (valid(&words), 0));
}

#[test]
fn the_64_bit_line_code_is_the_same_in_both_simulators() {
    const LOCKED: usize = 300;
    let (mut scrambler, mut words, mut fibre) = (Scrambler::default(), Vec::new(), vec![false; 3]);
    let edges = Cell::new([true; 2]);
    let clocks = |block: &mut LineCode64, level: bbcredit_hdl::prelude::Clock| {
        block.clock.next.clk = level.clk && edges.get()[0];
        block.tx_clock.next = level;
        block.rx_clock.next.clk = level.clk && edges.get()[1];
    };
    assert_equivalent("line_64", LineCode64::default(), 700, &[], clocks, |line, random, cycle| {
        let (fast, slow) = ((LOCKED..450).contains(&cycle) && cycle % 30 == 0, cycle > 450 && cycle % 30 == 0);
        edges.set([cycle % 33 != 0 && !fast, !slow && !(620..630).contains(&cycle)]);
        if words.is_empty() {
            words = [traffic(random, 2), vec![(NOS, true); 6]].concat();
        }
        let pair = [words.remove(0), words.remove(0)];
        for (at, word) in pair.into_iter().enumerate() {
            (line.line_tx.data[at].next, line.line_tx.control[at].next) = (u64::from(word.0).into(), word.1);
        }
        while fibre.len() < 64 {
            let (header, payload) = scrambler.scramble(block(pair));
            let flip = if cycle > LOCKED && chance(random, 3) { 1 << random.u32(..66) } else { 0 };
            fibre.extend((0..66).map(|at| ((u128::from(payload) << 2 | u128::from(header)) ^ flip) >> at & 1 == 1));
        }
        if edges.get()[1] {
            line.rx_bits.next = fibre.drain(..64).rfold(0, |bits, bit| bits << 1 | u64::from(bit)).into();
        }
        line.reset.next = cycle < 4;
        line.rx_signal.next = cycle < 680;
    });
}
