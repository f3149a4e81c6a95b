//! The blocks round the Versa's SERDES. The gearbox's rules are held by the whole board's tests.

use std::cell::Cell;

use bbcredit_hdl::board::{FrequencyMeter, Gearbox, Sequencer};
use bbcredit_hdl::prelude::Clock;
use bbcredit_hdl::registers::Code;
use bbcredit_hdl::registers::board::SerdesState;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

/// So that a cycle is a microsecond.
const MEGAHERTZ: u32 = 1_000_000;

fn ready_sequencer() -> Bench {
    let mut bench = Bench::new(&Sequencer::new(MEGAHERTZ), "sequencer");
    bench.set("word_sync", true);
    bench.reset();
    bench.run(1200);
    assert_eq!(state(&bench), SerdesState::Ready);
    bench
}

fn state(bench: &Bench) -> SerdesState {
    SerdesState::from_code(bench.get("state") as u32).unwrap()
}

fn resets(bench: &Bench) -> [u64; 4] {
    ["reset_all", "reset_tx", "reset_recovery", "reset_rx"].map(|pin| bench.get(pin))
}

/// The patterns of the four resets over this many cycles, and how long each lasted.
fn watch(bench: &mut Bench, cycles: usize) -> (Vec<[u64; 4]>, Vec<usize>) {
    let seen: Vec<_> = (0..cycles).map(|_| (bench.tick(), resets(bench)).1).collect();
    seen.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip()
}

#[test]
fn resets_are_released_in_order_and_after_their_waits() {
    let mut bench = ready_sequencer();
    bench.reset();
    let (patterns, times) = watch(&mut bench, 1200);
    assert_eq!(patterns, [[1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0]]);
    assert!(times.iter().zip([8, 8, 32, 8, 1000]).all(|(&time, least)| time >= least), "{times:?}");
}

#[test]
fn trouble_in_the_receiver_leaves_the_transmitter_running() {
    for (pin, trouble) in [("no_signal", true), ("rx_unlocked", true), ("word_sync", false)] {
        let mut bench = ready_sequencer();
        bench.set(pin, trouble);
        let (patterns, _) = watch(&mut bench, 2500);
        assert!(patterns.iter().all(|resets| resets[..2] == [0, 0]) && bench.is_high("tx_ready"), "{pin}");
        assert!(!bench.is_high("rx_ready"), "{pin}");
        bench.set(pin, !trouble);
        bench.run(2200);
        assert_eq!((state(&bench), bench.get("rx_ready")), (SerdesState::Ready, 1), "{pin}");
    }
}

#[test]
fn a_lost_transmit_lock_starts_everything_again() {
    let mut bench = ready_sequencer();
    bench.set("tx_unlocked", true);
    assert_eq!(watch(&mut bench, 3000).0, [[0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 1, 1]]);
    assert_eq!((state(&bench), bench.get("tx_ready")), (SerdesState::TxUnlocked, 0));
}

#[test]
fn the_sequencer_is_the_same_in_both_simulators() {
    let clock = |block: &mut Sequencer, level| block.clock.next = level;
    assert_equivalent("sequencer", Sequencer::new(MEGAHERTZ), 5500, &[], clock, |block, _, cycle| {
        block.reset.next = cycle < 2;
        block.tx_unlocked.next = cycle < 60 || cycle == 5400;
        block.no_signal.next = cycle < 150;
        block.rx_unlocked.next = cycle < 800;
        block.word_sync.next = cycle < 2200;
    });
}

#[test]
fn the_gearbox_is_the_same_in_both_simulators() {
    let odd = Cell::new(false);
    let clocks = |block: &mut Gearbox, level: Clock| {
        (block.tx_clock.next, block.rx_clock.next) = (level, level);
        block.tx_word_clock.next.clk = level.clk && odd.get();
        block.rx_word_clock.next.clk = level.clk && !odd.get();
    };
    assert_equivalent("gearbox", Gearbox::default(), 600, &[], clocks, |block, random, cycle| {
        odd.set(if cycle < 300 { cycle % 2 == 1 } else { chance(random, 50) });
        block.tx_word.next = any_bits(random);
        block.rx_bits.next = any_bits(random);
    });
}

#[test]
fn the_meter_counts_a_stopped_a_slow_and_a_fast_clock() {
    let mut bench = Bench::new(&FrequencyMeter::new(MEGAHERTZ), "meter");
    bench.reset();
    for khz in [1000, 0, 531, 8500, 99_999] {
        for cycle in 0..3000 {
            (khz * cycle / 1000..khz * (cycle + 1) / 1000).for_each(|_| bench.pulse("measured"));
            bench.tick();
        }
        assert_eq!(bench.get("khz"), khz);
    }
}

#[test]
fn the_meter_is_the_same_in_both_simulators() {
    let runs = Cell::new(false);
    let clocks = |block: &mut FrequencyMeter, level: Clock| {
        block.clock.next = level;
        block.measured.next.clk = level.clk && runs.get();
    };
    assert_equivalent("meter", FrequencyMeter::new(MEGAHERTZ), 3100, &[], clocks, |block, random, cycle| {
        block.reset.next = cycle == 0;
        runs.set(chance(random, 70));
    });
}
