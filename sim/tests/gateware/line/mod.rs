//! The line code alone.

mod block_lock;
mod blocks;
mod codec;
mod elastic;
mod reference;
mod scrambling;
mod sync;
mod transceiver;
mod wide;

use bbcredit_hdl::protocol::{EOF_N, EOF_POSITIVE_FORM, EOFS, IDLE, NOS, R_RDY, SOF_I3};
use bbcredit_hdl::{LineCode, Width};
use fastrand::Rng;
use verilator_sys::{Blueprint, Form, Recipe};

use crate::bench::Bench;
use crate::equivalence::{assert_equivalent, chance};
use reference::{Reference, Word};

const FILL: Word = (IDLE, true);
/// More cycles than a word takes from `rx_bits` to `line_rx`.
const FLUSH: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Received {
    Valid(Word),
    Invalid,
    NoSync,
}

/// What came out of a receiver.
#[derive(Default)]
struct Outcome {
    out: Vec<Received>,
    added: u64,
    dropped: u64,
    slips: u64,
}

impl Outcome {
    fn tick(&mut self, bench: &mut Bench, width: Width) {
        bench.tick();
        self.out.extend((0..width.words()).map(|at| output_at(bench, at)));
        self.added += bench.get("word_added");
        self.dropped += bench.get("word_dropped");
        self.slips += bench.get("slipped");
    }

    /// All but the idles.
    fn news(&self) -> Vec<Received> {
        self.out.iter().copied().filter(|word| *word != Received::Valid(FILL)).collect()
    }
}

fn line_code() -> Bench {
    lit("line_code")
}

fn lit(model: &'static str) -> Bench {
    let mut bench = Bench { model: Blueprint::of(Recipe::named(model).unwrap(), Form::Plain).unwrap().instantiate() };
    bench.set("rx_signal", true);
    bench
}

fn output(bench: &Bench) -> Received {
    output_at(bench, 0)
}

/// One of the words of a cycle.
fn output_at(bench: &Bench, at: usize) -> Received {
    let flag = |pin| bench.get(pin) >> at & 1 == 1;
    match (bench.is_high("line_rx_sync"), flag("line_rx_error")) {
        (false, _) => Received::NoSync,
        (true, true) => Received::Invalid,
        (true, false) => Received::Valid(((bench.get("line_rx_data") >> (32 * at)) as u32, flag("line_rx_control"))),
    }
}

/// Feeds raw words with both clocks at one rate, and returns what came out meanwhile.
fn receive(bench: &mut Bench, raw: impl IntoIterator<Item = u64>) -> Vec<Received> {
    let cycle = |bits| {
        bench.set("rx_bits", bits);
        bench.pulse("rx_clock");
        bench.tick();
        output(bench)
    };
    raw.into_iter().map(cycle).collect()
}

fn idles(count: usize) -> Vec<u64> {
    vec![Reference::default().word(FILL); count]
}

fn synchronized() -> Bench {
    let mut bench = line_code();
    assert_eq!(receive(&mut bench, idles(40)).pop(), Some(Received::Valid(FILL)));
    bench
}

fn frame(random: &mut Rng, words: usize) -> Vec<Word> {
    let body = (2..words).map(|_| (random.u32(..), false));
    [(SOF_I3, true)].into_iter().chain(body).chain([(EOF_N, true)]).collect()
}

/// The word, with an EOF in its negative form.
fn plain((data, control): Word) -> Word {
    let negative = data & !EOF_POSITIVE_FORM;
    (if control && EOFS.contains(&negative) { negative } else { data }, control)
}

#[test]
fn line_code_is_the_same_in_both_simulators() {
    let (mut reference, mut queue, mut last) = (Reference::default(), Vec::new(), 0);
    let edges = std::cell::Cell::new((true, true));
    let clocks = |block: &mut LineCode, level: bbcredit_hdl::prelude::Clock| {
        block.clock.next.clk = level.clk && edges.get().0;
        block.rx_clock.next.clk = level.clk && edges.get().1;
    };
    assert_equivalent("line", LineCode::scrambling(), 1200, &[], clocks, |block, random, cycle| {
        edges.set((cycle % 90 != 20 || cycle > 500, (cycle % 90 != 20 || cycle < 500) && !(900..910).contains(&cycle)));
        if queue.is_empty() {
            let gap = [FILL, FILL, (R_RDY, true), FILL, FILL, FILL];
            queue = [frame(random, 9), gap.to_vec(), vec![(NOS, true); 5]].concat();
            queue.reverse();
        }
        let word = queue.pop().unwrap();
        let code = reference.word(word) ^ u64::from(chance(random, 2));
        let shift = cycle / 200 * 7;
        block.rx_bits.next = ((code << shift | last >> (40 - shift)) & 0xFF_FFFF_FFFF).into();
        last = code;
        block.line_tx.data.next = u64::from(word.0).into();
        block.line_tx.control.next = word.1;
        block.reset.next = cycle < 4;
        block.rx_signal.next = cycle % 700 < 690;
    });
}
