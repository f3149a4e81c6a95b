//! The counter bank and the register table.

use bbcredit_hdl::protocol::R_RDY;
use bbcredit_hdl::registers::{Access, counters as count, node as reg};

use super::rig::{A, B, Rig, Word};

#[test]
fn a_snapshot_is_of_one_cycle_while_traffic_runs() {
    let mut rig = Rig::pair(10);
    rig.bring_up();
    rig.generate(A, 0, 9..=9);
    for wait in 0..130 {
        rig.run(wait);
        let [frames, bytes, cycles, ticks] =
            rig.counters(A, [count::FRAMES_OUT, count::BYTES_OUT, count::ELAPSED_CYCLES, count::ELAPSED_TICKS]);
        assert_eq!(frames, bytes.div_ceil(36));
        assert_eq!(cycles, 8 * ticks);
    }
}

#[test]
fn events_in_every_cycle_are_all_counted() {
    let mut rig = Rig::scripted_and_up(&[]);
    rig.play(&[Word::Set(R_RDY); 1000]);
    rig.play(&[Word::Damaged; 1000]);
    assert_eq!(rig.counters(A, [count::CREDIT_EXCESS, count::INVALID_WORDS]), [1000, 1000]);
}

#[test]
fn clear_zeroes_every_counter() {
    let mut rig = Rig::pair(10);
    rig.generate(A, 40, 9..=100);
    rig.run(8000);
    assert_eq!(rig.counter(B, count::FRAMES_DELIVERED), 40);
    rig.clear();
    for counter in count::ALL.iter().filter(|counter| !counter.name.starts_with("elapsed")) {
        assert_eq!(rig.counter(B, *counter), 0, "{}", counter.name);
    }
}

#[test]
fn the_tick_keeps_time_with_a_fractional_period() {
    let mut rig = Rig::scripted();
    rig.write(A, reg::TICK_PERIOD, 2125);
    rig.clear();
    rig.run(300_000);
    let [cycles, ticks] = rig.counters(A, [count::ELAPSED_CYCLES, count::ELAPSED_TICKS]);
    assert!(ticks.abs_diff(cycles * 32 / 2125) <= 1, "{ticks} ticks in {cycles} cycles");
}

#[test]
fn every_setting_reads_back_and_disturbs_no_other() {
    let mut rig = Rig::scripted();
    assert_eq!([rig.read(A, reg::IDENTITY), rig.read(A, reg::VERSION)], [reg::IDENTITY_VALUE, reg::VERSION_VALUE]);
    let settings = || reg::ALL.iter().filter(|register| register.access == Access::Setting);
    for register in settings().filter(|register| ![reg::TICK_PERIOD, reg::OLS_TIME].contains(register)) {
        assert_eq!(rig.read(A, *register), register.default, "{}", register.name);
    }
    let pattern = |offset: u16| u32::from(offset).wrapping_mul(0x9E37_79B9);
    settings().for_each(|register| rig.write(A, *register, pattern(register.offset)));
    for register in settings() {
        assert_eq!(rig.read(A, *register), pattern(register.offset) & register.max(), "{}", register.name);
    }
}
