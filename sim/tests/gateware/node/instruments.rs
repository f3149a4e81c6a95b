//! The generator, the sink, the fault injector and the return delay.

use bbcredit_hdl::protocol::{R_RDY, SOF_I3};
use bbcredit_hdl::registers::{Code, FaultKind, counters as count, node as reg};

use super::rig::{A, B, CYCLES_PER_TICK, Rig, Word, frame, frame_of, on_the_line};

fn pair() -> Rig {
    let mut rig = Rig::pair(10);
    rig.bring_up();
    rig.write_all(reg::FAULT_CLEAR, 0);
    rig
}

#[test]
fn mixed_sizes_cover_their_range_and_follow_the_seed() {
    let sizes = |seed| {
        let mut rig = pair();
        rig.write(A, reg::TRAFFIC_SEED, seed);
        rig.generate(A, 200, 9..=16);
        rig.run(5000);
        rig.ends[A].frames_sent().iter().map(Vec::len).collect::<Vec<_>>()
    };
    let first = sizes(5);
    assert_eq!(first.iter().copied().collect::<std::collections::BTreeSet<_>>(), (9..=16).collect());
    assert!(first.len() == 200 && first == sizes(5) && first != sizes(6));
}

#[test]
fn the_generator_leaves_the_gap_asked_for() {
    let mut rig = pair();
    rig.write(A, reg::BB_SC_N, 0);
    for (asked, gap) in [(0, 6), (6, 6), (7, 7), (100, 100)] {
        rig.bring_up();
        rig.write(A, reg::TRAFFIC_GAP, asked);
        rig.generate(A, 2, 9..=9);
        rig.run(300);
        let starts: Vec<_> =
            (0..rig.ends[A].sent.len()).filter(|&at| rig.ends[A].sent[at] == Word::Set(SOF_I3)).collect();
        assert_eq!(starts[1] - starts[0], 9 + gap);
    }
}

#[test]
fn the_sink_notices_wrong_content_wrong_length_repeats_and_gaps() {
    let mut source = pair();
    source.generate(A, 5, 12..=12);
    source.run(300);
    let frames = source.ends[A].frames_sent();
    let rebuilt = |change: &dyn Fn(&mut Vec<u32>)| {
        let mut body = frames[1][1..10].to_vec();
        change(&mut body);
        frame_of(SOF_I3, &body, frames[1][11])
    };
    let mut rig = Rig::scripted_and_up(&[]);
    rig.write(A, reg::RX_TO_USER, 0);
    let mut verdict = |frame: &[u32]| {
        rig.play(&on_the_line(frame));
        [reg::SINK_GOOD_FRAMES, reg::SINK_CONTENT_ERRORS, reg::SINK_ORDER_ERRORS, reg::SINK_MISSING_FRAMES]
            .map(|at| rig.read(A, at))
    };
    assert_eq!(verdict(&frames[0]), [1, 0, 0, 0]);
    assert_eq!(verdict(&rebuilt(&|body| body[8] ^= 1)), [1, 1, 0, 0]);
    assert_eq!(verdict(&rebuilt(&|body| body.truncate(8))), [1, 2, 0, 0]);
    assert_eq!(verdict(&frames[4]), [2, 2, 0, 3]);
    assert_eq!(verdict(&frames[4]), [2, 2, 1, 3]);
}

#[test]
fn the_sink_drains_at_its_share_of_line_rate_at_any_frame_size() {
    for (words, rate) in [(9, 32768), (9, 6554), (100, 58982), (537, 16384)] {
        let mut rig = pair();
        rig.write(B, reg::DRAIN_RATE, rate);
        rig.generate(A, 0, words..=words);
        rig.run(3000);
        rig.clear();
        rig.run(400_000);
        let [frames, cycles] = rig.counters(B, [count::FRAMES_DELIVERED, count::ELAPSED_CYCLES]);
        let share = (frames * u64::from(words + 6)) as f64 / cycles as f64;
        assert!((share * 65536.0 / f64::from(rate) - 1.0).abs() < 0.01, "{words} words at {rate}: {share}");
    }
}

#[test]
fn the_sink_can_hold_each_frame() {
    let mut rig = pair();
    rig.write(B, reg::DRAIN_HOLD, 100);
    rig.generate(A, 3, 9..=9);
    for rrdys in 1..=3 {
        let cycles = rig.run_until(1000, |rig| rig.ends[B].count_sent(R_RDY) == rrdys);
        assert!((100 * CYCLES_PER_TICK..100 * CYCLES_PER_TICK + 80).contains(&cycles), "{cycles}");
    }
}

#[test]
fn the_injector_strikes_exactly_the_occurrences_named() {
    let mut rig = Rig::scripted_and_up(&[]);
    rig.write(A, reg::FAULT_CLEAR, 0);
    rig.strike(A, FaultKind::RrdyLost, &[1, 2, 3, 7, 20]);
    // Dropped frames earn their R_RDYs at once, so these go out 3 cycles apart.
    rig.play(&[Word::Set(SOF_I3); 25]);
    rig.run(100);
    let rrdys = rig.ends[A].sent.iter().filter(|word| matches!(word, Word::Set(set) if set & !(1 << 24) == R_RDY));
    let struck: Vec<_> =
        (1..).zip(rrdys).filter(|(_, word)| **word != Word::Set(R_RDY)).map(|(number, _)| number).collect();
    assert_eq!((struck, rig.read(A, reg::FAULT_STRIKES)), (vec![1, 2, 3, 7, 20], 5));
}

#[test]
fn the_injector_strikes_a_burst_or_by_chance() {
    let mut rig = pair();
    rig.write(A, reg::FAULT_KIND, FaultKind::Crc.code());
    rig.write(A, reg::FAULT_BURST, 3);
    rig.generate(A, 10, 9..=9);
    rig.run(500);
    assert_eq!(rig.counters(B, [count::CRC_ERRORS, count::FRAMES_DELIVERED]), [3, 7]);
    rig.write(A, reg::FAULT_SEED, 0x1234_5678);
    rig.write(A, reg::FAULT_RATE, u32::MAX / 10);
    rig.generate(A, 5000, 9..=9);
    rig.run(80_000);
    let errors = rig.counter(B, count::CRC_ERRORS);
    assert!((440..560).contains(&errors) && errors == u64::from(rig.read(A, reg::FAULT_STRIKES)), "{errors}");
}

#[test]
fn the_return_delay_holds_each_rrdy_for_its_cycles() {
    let mut rig = Rig::scripted_and_up(&[(reg::TX_CREDITS, 1)]);
    let mut latency = |delay| {
        rig.write(A, reg::RETURN_DELAY, delay);
        rig.ends[A].offer(&frame(9, 0));
        rig.run(50);
        rig.ends[A].inbound.push_back(Word::Set(R_RDY));
        rig.run_until(2000, |rig| rig.ends[A].pin("status_tx_credit_remaining") == 1)
    };
    let direct = latency(0);
    assert_eq!([4, 5, 1000, 0].map(|delay| latency(delay) - direct), [4, 5, 1000, 0]);
}

#[test]
fn recovery_works_through_the_return_delay() {
    let mut rig = pair();
    rig.write(A, reg::RETURN_DELAY, 3000);
    rig.strike(B, FaultKind::RrdyLost, &[5, 6, 21]);
    rig.generate(A, 64, 9..=9);
    rig.run(15_000);
    assert_eq!(
        rig.counters(A, [count::BB_SCR_ACTIONS, count::BB_SCR_CREDITS_RESTORED, count::CREDIT_EXCESS]),
        [2, 3, 0]
    );
    rig.assert_all_credit_home();
}

#[test]
fn the_test_patterns_have_their_published_crcs_and_pass_the_sink() {
    let mut rig = pair();
    for (pattern, words, crc) in [(1, 60, [0xF5, 0x2E, 0xF6, 0xDD]), (2, 51, [0xEE, 0x23, 0x55, 0x16]), (0, 9, [0; 4])]
    {
        rig.write(A, reg::TRAFFIC_PATTERN, pattern);
        rig.generate(A, 3, 9..=9);
        rig.run(400);
        let sent = rig.ends[A].frames_sent().pop().unwrap();
        assert!(sent.len() == words && (pattern == 0 || sent[words - 2].to_le_bytes() == crc), "{sent:x?}");
    }
    let counts = [reg::SINK_GOOD_FRAMES, reg::SINK_CONTENT_ERRORS, reg::SINK_MISSING_FRAMES];
    assert_eq!(counts.map(|register| rig.read(B, register)), [9, 0, 0]);
}
