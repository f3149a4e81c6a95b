//! The credit engine alone.

use bbcredit_hdl::CreditEngine;
use fastrand::Rng;
use rust_hdl::prelude::*;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance, compare};
use crate::exporter::stock_design;

/// The engine, with a running total of each event output.
struct Engine {
    bench: Bench,
    totals: [u64; EVENTS.len()],
}

const EVENTS: [&str; 9] = [
    "tx_reached_zero",
    "rx_reached_zero",
    "surplus_rrdy",
    "false_bb_scr",
    "false_bb_scs",
    "bb_scr_action",
    "bb_scr_credits_restored",
    "bb_scs_action",
    "bb_scs_credits_resent",
];

impl Engine {
    fn new(credits: u16, bb_sc_n: u8) -> Self {
        let mut bench = Bench::new(&CreditEngine::default(), "engine");
        bench.set("tx_credits", credits);
        bench.set("rx_credits", credits);
        bench.set("bb_sc_n", bb_sc_n);
        bench.reset();
        Self { bench, totals: [0; EVENTS.len()] }
    }

    fn cycle(&mut self, strobes: &[&str]) {
        self.bench.strobe(strobes);
        for (total, event) in self.totals.iter_mut().zip(EVENTS) {
            *total += self.bench.get(event);
        }
    }

    fn repeat(&mut self, times: u64, strobes: &[&str]) {
        (0..times).for_each(|_| self.cycle(strobes));
        (0..8).for_each(|_| self.cycle(&[]));
    }

    /// Strobes `sent` in every cycle until `ready` stays low or `most` went, and returns how many did.
    fn send(&mut self, most: u64, ready: &str, sent: &str, checkpoint_sent: &str) -> u64 {
        let (mut count, mut quiet) = (0, 0);
        while count < most && quiet < 8 {
            (count, quiet) = if self.bench.is_high(ready) { (count + 1, 0) } else { (count, quiet + 1) };
            self.cycle(&[sent, checkpoint_sent]);
        }
        self.repeat(1, &[checkpoint_sent]);
        count
    }

    fn send_frames(&mut self, most: u64) -> u64 {
        self.send(most, "frame_allowed", "frame_sent", "bb_scs_sent")
    }

    fn send_rrdys(&mut self) -> u64 {
        self.send(u64::MAX, "rrdy_due", "rrdy_sent", "bb_scr_sent")
    }

    fn total(&self, event: &str) -> u64 {
        self.totals[EVENTS.iter().position(|name| *name == event).unwrap()]
    }

    fn tx_remaining(&self) -> u64 {
        self.bench.get("tx_credit_remaining")
    }
}

#[test]
fn every_credit_goes_out_and_comes_home_at_each_counter_width() {
    // Frames are offered from the first cycle after reset, while the output is still gated.
    for credits in [1, 8, 255, 256, 4095, 4096, u16::MAX] {
        let (mut engine, count) = (Engine::new(credits, 0), u64::from(credits));
        assert_eq!(engine.send_frames(u64::MAX), count);
        assert_eq!((engine.tx_remaining(), engine.total("tx_reached_zero")), (0, 1));
        engine.repeat(count, &["rrdy_received"]);
        assert_eq!((engine.tx_remaining(), engine.total("surplus_rrdy")), (count, 0));

        engine.repeat(count, &["frame_received"]);
        assert_eq!((engine.bench.get("rx_credit_remaining"), engine.total("rx_reached_zero")), (0, 1));
        assert_eq!(engine.send_rrdys(), 0, "no buffer is free yet");
        engine.repeat(count, &["buffer_freed"]);
        assert_eq!(engine.send_rrdys(), count);
        assert_eq!(engine.bench.get("rx_credit_remaining"), count);
    }
}

#[test]
fn take_and_return_in_one_cycle_change_nothing() {
    for (sent_before, remaining) in [(0, 8), (7, 1)] {
        let mut engine = Engine::new(8, 0);
        engine.send_frames(sent_before);
        assert!(engine.bench.is_high("frame_allowed"));
        engine.repeat(1, &["frame_sent", "rrdy_received"]);
        assert_eq!(engine.tx_remaining(), remaining);
        assert_eq!(engine.totals, [0; EVENTS.len()]);
    }
}

#[test]
fn a_surplus_rrdy_is_counted_and_grants_nothing() {
    let mut engine = Engine::new(8, 0);
    engine.repeat(1, &["rrdy_received"]);
    assert_eq!((engine.tx_remaining(), engine.total("surplus_rrdy")), (8, 1));
    assert_eq!(engine.send_frames(u64::MAX), 8);
}

#[test]
fn a_checkpoint_restores_the_loss_modulo_its_period_for_every_n() {
    for n in 1..=15 {
        let period = 1 << n;
        for lost in [1, period - 1, period] {
            let mut engine = Engine::new(40_000, n);
            engine.send_frames(period);
            engine.repeat(period - lost, &["rrdy_received"]);
            engine.repeat(1, &["bb_scr_received"]);
            assert_eq!(engine.total("bb_scr_credits_restored"), lost % period);
            assert_eq!(engine.tx_remaining(), 40_000 - lost + lost % period);

            engine.repeat(period - lost, &["frame_received", "frame_dropped"]);
            engine.repeat(1, &["bb_scs_received"]);
            assert_eq!(engine.total("bb_scs_credits_resent"), lost % period);
            assert_eq!(engine.send_rrdys(), period - lost + lost % period);
        }
    }
}

#[test]
fn a_checkpoint_that_claims_one_too_many_is_provably_false() {
    for (spare, is_false) in [(15, false), (14, true)] {
        let mut engine = Engine::new(spare + 1, 4);
        engine.send_frames(u64::MAX);
        engine.repeat(1, &["rrdy_received"]);
        engine.repeat(1, &["bb_scr_received"]);
        engine.repeat(1, &["frame_received"]);
        engine.repeat(1, &["bb_scs_received"]);
        assert_eq!([engine.total("false_bb_scr"), engine.total("false_bb_scs")], [u64::from(is_false); 2]);
        assert_eq!(engine.tx_remaining(), if is_false { 1 } else { 16 });
        assert_eq!(engine.send_rrdys(), if is_false { 0 } else { 15 });
    }
}

fn drive(engine: &mut CreditEngine, random: &mut Rng, cycle: usize) {
    engine.reset.next = cycle.is_multiple_of(150);
    let few = chance(random, 70);
    engine.tx_credits.next = if few { random.u64(1..9).into() } else { any_bits(random) };
    engine.rx_credits.next = if few { random.u64(1..9).into() } else { any_bits(random) };
    engine.bb_sc_n.next = if few { random.u64(0..4).into() } else { any_bits(random) };
    let word = random.u8(..16);
    engine.frame_received.next = word < 3;
    engine.rrdy_received.next = word == 3;
    engine.bb_scs_received.next = word == 4;
    engine.bb_scr_received.next = word == 5;
    engine.buffer_freed.next = chance(random, 10);
    engine.frame_dropped.next = chance(random, 10);
    for sent in [&mut engine.frame_sent, &mut engine.rrdy_sent, &mut engine.bb_scs_sent, &mut engine.bb_scr_sent] {
        sent.next = chance(random, 60);
    }
}

fn clock(engine: &mut CreditEngine, level: Clock) {
    engine.clock.next = level;
}

#[test]
fn rust_and_verilog_agree() {
    assert_equivalent("engine", CreditEngine::default(), 6000, &[], clock, drive);
}

#[test]
fn rust_and_the_stock_printer_agree_too() {
    compare(&stock_design(CreditEngine::default()), CreditEngine::default(), 6000, clock, drive).unwrap();
}
