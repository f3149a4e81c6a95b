//! Waiting for credit, and giving up.

use bbcredit_hdl::protocol::R_RDY;
use bbcredit_hdl::registers::{Code, LoginMode, counters as count, node as reg};

use super::rig::{A, B, CYCLES_PER_TICK, Rig, Word, frame};

/// A scripted end whose one credit is spent.
fn starved(settings: &[(bbcredit_hdl::registers::Register, u32)]) -> Rig {
    let mut rig = Rig::scripted_and_up(&[&[(reg::TX_CREDITS, 1)], settings].concat());
    rig.ends[A].offer(&frame(9, 0));
    rig.run(20);
    rig
}

#[test]
fn a_frame_that_waits_too_long_for_credit_is_dropped() {
    let mut rig = starved(&[(reg::CONGESTION_DROP_TIMEOUT, 200)]);
    (1..=3).for_each(|tag| rig.ends[A].offer(&frame(20, tag)));
    let waited = rig.run_until(2000, |rig| rig.ends[A].outbox.len() < 60);
    assert!((1600..1620).contains(&waited), "{waited}");
    rig.run(1000);
    rig.play(&[Word::Set(R_RDY)]);
    assert_eq!(rig.ends[A].frames_sent(), [frame(9, 0), frame(20, 2)]);
    assert_eq!(rig.counters(A, [count::TIMEOUT_DISCARDS, count::ABORTED_OUT]), [1, 0]);
}

#[test]
fn the_no_credit_drop_sheds_every_frame_until_credit_returns() {
    let mut rig = starved(&[(reg::NO_CREDIT_DROP_TIMEOUT, 100)]);
    (1..=5).for_each(|tag| rig.ends[A].offer(&frame(20, tag)));
    rig.run(95 * CYCLES_PER_TICK);
    assert_eq!(rig.ends[A].outbox.len(), 100);
    rig.run(200);
    assert_eq!(rig.counter(A, count::TIMEOUT_DISCARDS), 5);
    rig.play(&[Word::Set(R_RDY)]);
    (6..=7).for_each(|tag| rig.ends[A].offer(&frame(20, tag)));
    rig.run(300);
    rig.play(&[Word::Set(R_RDY)]);
    assert_eq!(rig.ends[A].frames_sent(), [frame(9, 0), frame(20, 6), frame(20, 7)]);
}

#[test]
fn the_longest_spell_at_zero_credit_is_kept() {
    let mut rig = starved(&[]);
    for ticks in [100, 300, 50] {
        rig.run(ticks * CYCLES_PER_TICK);
        rig.ends[A].offer(&frame(9, ticks));
        rig.play(&[Word::Set(R_RDY)]);
    }
    rig.counters(A, []);
    let longest = rig.read(A, reg::LONGEST_ZERO_CREDIT_TICKS);
    assert!((305..=308).contains(&longest), "300 ticks and the 60 cycles of the step before, not {longest}");
}

#[test]
fn txwait_sums_short_waits_exactly_and_ignores_time_without_a_frame() {
    let mut rig = starved(&[]);
    rig.write(A, reg::TICK_PERIOD, 2125);
    rig.clear();
    rig.run(5000);
    let mut waited = 0;
    for tag in 0..1000 {
        rig.ends[A].offer(&frame(9, tag));
        rig.ends[A].inbound.extend([vec![rig.hearing; tag as usize % 40], vec![Word::Set(R_RDY)]].concat());
        for _ in 0..80 {
            rig.run(1);
            waited += rig.ends[A].pin("status_tx_waiting");
        }
    }
    assert!((20_000..30_000).contains(&waited), "{waited}");
    assert_eq!(rig.counter(A, count::TXWAIT_TICKS), waited * 32 / 2125);
}

/// Runs at the default values of the timers. Only the tick is short.
#[test]
fn a_device_that_holds_each_rrdy_ages_frames_out_and_is_reset() {
    for (modes, reset_ms) in [([LoginMode::FPort, LoginMode::NPort], 1000), ([LoginMode::EPort; 2], 1500)] {
        let mut rig = Rig::pair(5);
        [A, B].into_iter().for_each(|end| rig.write(end, reg::LOGIN_MODE, modes[end].code()));
        rig.write(B, reg::RX_CREDITS, 2);
        rig.bring_up();
        let run_ms = |rig: &mut Rig, milliseconds: u32| {
            rig.run(milliseconds * 400 * CYCLES_PER_TICK);
            rig.ends.iter_mut().for_each(|end| end.sent.clear());
            rig.counters(A, [count::TIMEOUT_DISCARDS, count::CREDIT_LOSS, count::LINK_RESETS])
        };
        rig.write(B, reg::DRAIN_HOLD, 2000 * 400);
        rig.generate(A, 3, 9..=9);
        assert_eq!(run_ms(&mut rig, 499), [0, 0, 0]);
        assert_eq!(run_ms(&mut rig, 2), [1, 0, 0]);
        assert_eq!(run_ms(&mut rig, reset_ms - 502), [1, 0, 0]);
        assert_eq!(run_ms(&mut rig, 2), [1, 1, 1]);
    }
}
