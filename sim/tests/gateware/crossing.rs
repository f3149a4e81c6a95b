//! The clock crossings, each under many ratios and phases of its clocks.

use std::cell::Cell;

use bbcredit_hdl::crossing::{BusCrossing, CounterCrossing, NO_ANSWER, PhaseBuffer};
use bbcredit_hdl::prelude::*;
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

#[test]
fn a_counter_crosses_late_but_never_wrong() {
    for percent in [5, 50, 95] {
        let (mut bench, mut random) = (Bench::new(&CounterCrossing::<8>::default(), "counter"), Rng::with_seed(1));
        let mut sampled = vec![0, 0];
        for _ in 0..20_000 {
            if chance(&mut random, percent) {
                bench.set("step", chance(&mut random, 80));
                bench.pulse("source_clock");
            } else {
                sampled.push(bench.get("source_count"));
                bench.tick();
                assert_eq!(bench.get("count"), sampled[sampled.len() - 3]);
            }
        }
        assert!(sampled.iter().any(|&count| count > 200));
    }
}

#[test]
fn a_phase_buffer_finds_its_distance_and_then_rides_out_jitter() {
    let (mut bench, mut random) = (Bench::new(&PhaseBuffer::<16>::default(), "phase"), Rng::with_seed(2));
    bench.set("write", true);
    bench.set("read", true);
    let mut written = 0_u16;
    for lone_reads in 20..40 {
        bench.run(lone_reads);
        let mut read = Vec::new();
        for _ in 0..300 {
            written += 1;
            bench.set("write_data", written);
            let mut order = ["write_clock", "clock"];
            random.shuffle(&mut order);
            order.iter().for_each(|clock| bench.pulse(clock));
            read.push(bench.get("read_data"));
        }
        assert!(read[40..].windows(2).all(|pair| pair[1] == pair[0] + 1), "{read:?}");
    }
}

/// The bus crossing in front of one register, which answers with its value plus the address.
struct Crossing {
    bench: Bench,
    random: Rng,
    far_percent: u32,
    writes: Vec<u64>,
}

impl Crossing {
    fn new(far_percent: u32) -> Self {
        let bench = Bench::new(&BusCrossing::default(), "bus_crossing");
        Self { bench, random: Rng::with_seed(3), far_percent, writes: vec![0] }
    }

    fn near_cycle(&mut self) {
        while chance(&mut self.random, self.far_percent) {
            let (read, write) = (self.bench.is_high("far_read"), self.bench.is_high("far_write"));
            self.writes.extend(write.then(|| self.bench.get("far_write_data")));
            self.bench.pulse("far_clock");
            self.bench.set("far_done", read || write);
            self.bench.set("far_read_data", self.writes[self.writes.len() - 1] + self.bench.get("far_address"));
        }
        self.bench.tick();
    }

    /// The data, if the far side answered, and the cycles taken.
    fn access(&mut self, strobe: &str, address: u64, value: u64) -> (Option<u64>, usize) {
        self.bench.set("near_address", address);
        self.bench.set("near_write_data", value);
        self.bench.set(strobe, true);
        for cycles in 1..2000 {
            self.near_cycle();
            self.bench.set(strobe, false);
            if self.bench.is_high("near_done") {
                let data = self.bench.get("near_read_data");
                assert_eq!(self.bench.is_high("timed_out"), data == u64::from(NO_ANSWER));
                return ((data != u64::from(NO_ANSWER)).then_some(data), cycles);
            }
        }
        panic!("the bus hangs");
    }
}

#[test]
fn every_access_crosses_once_at_any_clock_ratio() {
    for far_percent in [10, 50, 90] {
        let mut crossing = Crossing::new(far_percent);
        for value in 1..200 {
            assert!(crossing.access("near_write", 0, value).0.is_some());
            assert_eq!(crossing.access("near_read", 3 * value, 0).0, Some(4 * value));
        }
        assert!(crossing.writes.into_iter().eq(0..200));
    }
}

#[test]
fn a_dead_clock_times_out_and_its_late_answer_goes_to_nobody() {
    let mut crossing = Crossing::new(0);
    assert_eq!(crossing.access("near_write", 0, 7), (None, 1026));
    assert_eq!(crossing.access("near_write", 0, 8), (None, 1));
    crossing.far_percent = 50;
    for _ in 0..50 {
        crossing.near_cycle();
        assert!(!crossing.bench.is_high("near_done"));
    }
    assert_eq!(crossing.access("near_read", 100, 0).0, Some(100));
    assert_eq!(crossing.writes, [0], "a write that failed has no effect");
}

#[test]
fn resetting_either_side_repeats_no_finished_write() {
    for pin in ["reset", "far_reset"] {
        let mut crossing = Crossing::new(50);
        crossing.access("near_write", 0, 7);
        for level in [true, false] {
            crossing.bench.set(pin, level);
            (0..30).for_each(|_| crossing.near_cycle());
        }
        assert_eq!((crossing.access("near_read", 1, 0).0, crossing.writes), (Some(8), vec![0, 7]));
    }
}

#[test]
fn the_bus_crossing_is_the_same_in_both_simulators() {
    let far_runs = Cell::new(true);
    let clocks = |block: &mut BusCrossing, level: Clock| {
        block.clock.next = level;
        block.far_clock.next.clk = level.clk && far_runs.get();
    };
    assert_equivalent("bus_crossing", BusCrossing::default(), 3000, &[], clocks, |block, random, cycle| {
        let dead = (1000..2200).contains(&cycle);
        far_runs.set(chance(random, 60) && !dead);
        block.reset.next = chance(random, 1) && !dead;
        block.far_reset.next = chance(random, 1);
        block.near.read.next = chance(random, 5) && !dead;
        block.near.write.next = chance(random, 5) && !dead;
        block.near.address.next = any_bits(random);
        block.near.write_data.next = any_bits(random);
        block.far.done.next = chance(random, 30);
        block.far.read_data.next = any_bits(random);
    });
}
