//! The credit engine alone.

use bbcredit_hdl::CreditEngine;
use bbcredit_hdl::prelude::*;
use fastrand::Rng;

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
            assert!(count <= u64::from(u16::MAX), "{ready} never falls");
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

/// What a cycle did, by a ledger with no pipeline.
#[derive(Clone, Copy, Default)]
struct Entry {
    outstanding: i64,
    room: i64,
    took: bool,
    fell: bool,
    surplus: bool,
    false_bb_scr: bool,
    false_bb_scs: bool,
    restored: i64,
    resent: i64,
    dropped: i64,
}

/// Counts the words between checkpoints, in one direction.
#[derive(Default)]
struct Period {
    sent: i64,
    due: bool,
    seen: i64,
}

impl Period {
    /// Takes a cycle's strobes, and returns what a checkpoint among them claims.
    fn step(&mut self, length: i64, [sent, checkpoint_sent, arrived, checkpoint_arrived]: [bool; 4]) -> i64 {
        self.sent += i64::from(sent);
        self.due = if sent { length > 1 && self.sent % length == 0 } else { self.due && !checkpoint_sent };
        self.seen += i64::from(arrived);
        if checkpoint_arrived { (-std::mem::take(&mut self.seen)).rem_euclid(length) } else { 0 }
    }
}

#[test]
fn a_barrage_of_any_strobes_and_resets_matches_the_ledger() {
    const STROBES: [&str; 10] = [
        "frame_sent",
        "bb_scs_sent",
        "rrdy_sent",
        "bb_scr_sent",
        "buffer_freed",
        "frame_dropped",
        "frame_received",
        "rrdy_received",
        "bb_scs_received",
        "bb_scr_received",
    ];
    let mut bench = Bench::new(&CreditEngine::default(), "engine");
    let mut random = Rng::with_seed(1);
    for _ in 0..400 {
        let [tx, rx] = [(); 2].map(|()| i64::from(random.u16(..)) >> [0, 8, 13, 14][random.usize(..4)]);
        let n = if random.bool() { random.u8(..4) } else { random.u8(..16) };
        bench.set("tx_credits", tx as u64);
        bench.set("rx_credits", rx as u64);
        bench.set("bb_sc_n", n);
        // The last cycle's strobes are still high, and the settings do not stay.
        bench.reset();
        assert_eq!(EVENTS.map(|pin| bench.get(pin)), [0; EVENTS.len()]);
        let levels =
            ["frame_allowed", "rrdy_due", "bb_scs_due", "bb_scr_due", "tx_credit_remaining", "rx_credit_remaining"];
        assert_eq!((levels.map(|pin| bench.get(pin)), bench.get("tx_credit_exhausted")), ([0; 6], 1));
        ["tx_credits", "rx_credits", "bb_sc_n"].iter().for_each(|pin| bench.set(pin, random.u16(..)));

        // Newest first.
        let mut past = [Entry { room: rx, ..Entry::default() }; 6];
        let (mut frames, mut rrdys, mut owed) = (Period::default(), Period::default(), 0);
        let (busy, rate) = (random.u8(4..30), random.u32(2..30));
        for cycle in 0..random.usize(1..120) {
            let word = random.u8(..busy + 2);
            let [send_frame, send_bb_scs, send_rrdy, send_bb_scr, freed, dropped] =
                [70, 50, 70, 50, rate, rate].map(|percent| chance(&mut random, percent));
            let [frame, rrdy, bb_scs, bb_scr] = [word < 2, word == 2 || word == 3, word == 4, word == 5];
            let (took, gave) = (send_frame && bench.is_high("frame_allowed"), send_rrdy && bench.is_high("rrdy_due"));
            let was_exhausted = bench.is_high("tx_credit_exhausted");
            let levels = [send_frame, send_bb_scs, send_rrdy, send_bb_scr, freed, dropped, frame, rrdy, bb_scs, bb_scr];
            STROBES.into_iter().zip(levels).for_each(|(pin, level)| bench.set(pin, level));
            bench.tick();

            let pending = took || past[0].took || past[1].took;
            let offers = [past[2].outstanding != tx && !pending && !frames.due, owed != 0 && !gave && !rrdys.due];
            owed += i64::from(freed) + past[0].dropped + past[4].resent - i64::from(gave);
            let tx_claim = frames.step(1 << n, [took, send_bb_scs, rrdy, bb_scr]);
            let rx_claim = rrdys.step(1 << n, [gave, send_bb_scr, frame, bb_scs]);
            let (taken, given) = (past[0].outstanding + i64::from(took), past[0].room + i64::from(gave));
            let (surplus, false_bb_scr, false_bb_scs) = (rrdy && taken == 0, tx_claim > taken, rx_claim > given.max(0));
            let (restored, resent) = (if false_bb_scr { 0 } else { tx_claim }, if false_bb_scs { 0 } else { rx_claim });
            let (outstanding, room) =
                (taken - i64::from(rrdy && !surplus) - restored, given - i64::from(frame) - resent);
            let (fell, dropped) = (frame && !gave, dropped.into());
            past.rotate_right(1);
            past[0] =
                Entry { outstanding, room, took, fell, surplus, false_bb_scr, false_bb_scs, restored, resent, dropped };

            let (refused, shown) = (past[2], past[3]);
            let exhausted = shown.outstanding == tx;
            for (pin, expected) in [
                ("frame_allowed", offers[0].into()),
                ("rrdy_due", offers[1].into()),
                ("bb_scs_due", frames.due.into()),
                ("bb_scr_due", rrdys.due.into()),
                ("tx_credit_remaining", tx - shown.outstanding),
                ("tx_credit_exhausted", exhausted.into()),
                ("tx_reached_zero", (exhausted && !was_exhausted).into()),
                ("rx_credit_remaining", if cycle == 0 { 0 } else { shown.room.max(0) }),
                ("rx_reached_zero", (shown.fell && shown.room == 0).into()),
                ("surplus_rrdy", refused.surplus.into()),
                ("false_bb_scr", refused.false_bb_scr.into()),
                ("false_bb_scs", refused.false_bb_scs.into()),
                ("bb_scr_action", (shown.restored > 0).into()),
                ("bb_scr_credits_restored", shown.restored),
                ("bb_scs_action", (shown.resent > 0).into()),
                ("bb_scs_credits_resent", shown.resent),
            ] {
                assert_eq!(bench.get(pin) as i64, expected, "{pin}, {cycle} cycles after reset");
            }
        }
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
fn the_longest_period_stays_exact_when_the_counters_wrap() {
    let mut bench = Engine::new(8, 15).bench;
    for pin in ["frame_sent", "rrdy_received", "rrdy_sent", "bb_scs_sent", "bb_scr_sent"] {
        bench.set(pin, true);
    }
    // Words and checkpoints sent, for frames and then R_RDYs. Both counters have 17 bits.
    let mut sent = [(0, 0); 2];
    for cycle in 0..4 * 5 * 32768 + 100 {
        bench.set("buffer_freed", cycle % 4 == 0);
        bench.tick();
        for ((words, checkpoints), [offer, due]) in
            sent.iter_mut().zip([["frame_allowed", "bb_scs_due"], ["rrdy_due", "bb_scr_due"]])
        {
            if bench.is_high(due) {
                *checkpoints += 1;
                assert_eq!(*words, *checkpoints * 32768, "{due}");
            }
            *words += bench.get(offer);
        }
    }
    assert_eq!(sent.map(|(_, checkpoints)| checkpoints), [5, 5]);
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
        for lost in [1, period - 2, period - 1, period] {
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

#[test]
fn a_false_claim_is_refused_whichever_one_bit_it_has() {
    for bit in 0..15 {
        let mut engine = Engine::new(40_000, 15);
        let returned = (1 << 15) - (1 << bit);
        engine.send_frames(returned);
        engine.repeat(returned, &["rrdy_received"]);
        engine.repeat(1, &["bb_scr_received"]);
        assert_eq!((engine.total("false_bb_scr"), engine.tx_remaining()), (1, 40_000), "bit {bit}");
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
