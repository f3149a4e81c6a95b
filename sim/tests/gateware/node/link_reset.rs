//! Link resets: their causes, and what they do to credit.

use bbcredit_hdl::protocol::{IDLE, LR, LRR};
use bbcredit_hdl::registers::{
    FailureCause, FaultKind, LinkState, Register, ResetCause, counters as count, node as reg,
};
use fastrand::Rng;

use super::rig::{A, B, CYCLES_PER_TICK, Rig, Word, also_at_64_bits};

fn pair(delay: usize, credits: u32) -> Rig {
    let mut rig = Rig::pair(delay);
    rig.write_all(reg::RX_CREDITS, credits);
    rig.bring_up();
    rig.write_all(reg::FAULT_CLEAR, 0);
    rig
}

#[test]
fn a_reset_at_any_moment_ends_with_full_credit_and_no_overrun() {
    let mut random = Rng::with_seed(3);
    for (delay, credits, drain_rate, cut_through) in [(1, 2, 65536, 0), (60, 5, 20_000, 1), (700, 12, 40_000, 0)] {
        let mut rig = pair(delay, credits);
        rig.write_all(reg::DRAIN_RATE, drain_rate);
        rig.write_all(reg::CUT_THROUGH, cut_through);
        for moment in 0..150 {
            [A, B].into_iter().for_each(|end| rig.generate(end, 0, 9..=70));
            rig.run(2 * delay as u32 + 100 + moment);
            rig.write(moment as usize % 2, reg::LINK_RESET, 0);
            if moment % 3 == 0 {
                rig.run(random.u32(..2 * delay as u32 + 40));
                rig.write(1 - moment as usize % 2, reg::LINK_RESET, 0);
            }
            rig.run(8 * delay as u32 + 1500);
            rig.write_all(reg::TRAFFIC_STOP, 0);
            rig.run(4 * delay as u32 + 2000);
            rig.assert_all_credit_home();
        }
        for end in [A, B] {
            let trouble = [count::OVERRUNS, count::CREDIT_EXCESS, count::BB_SCS_ACTIONS, count::BB_SCR_ACTIONS];
            assert_eq!(rig.counters(end, trouble), [0; 4]);
            assert_eq!(rig.counters(end, [count::LINK_FAILURES, count::UNTERMINATED, count::PROTOCOL_ERRORS]), [0; 3]);
            assert!(rig.counter(end, count::LINK_RESETS) >= 150);
            assert_eq!([rig.read(end, reg::SINK_CONTENT_ERRORS), rig.read(end, reg::SINK_ORDER_ERRORS)], [0, 0]);
        }
    }
}

/// B holds four frames that its sink will not read, and `starter` resets the link.
fn reset_with_stuck_frames(starter: usize) -> Rig {
    let mut rig = pair(50, 4);
    rig.write_all(reg::DRAIN_TIMEOUT, 900);
    rig.write_all(reg::R_T_TOV, 1000);
    rig.write(B, reg::DRAIN_RATE, 0);
    rig.generate(A, 4, 100..=100);
    rig.run(1000);
    rig.clear();
    rig.write(starter, reg::LINK_RESET, 0);
    rig.run(880 * CYCLES_PER_TICK);
    rig
}

#[test]
fn neither_end_completes_a_reset_until_its_buffer_is_empty() {
    for (starter, state, word) in [(A, LinkState::Lr2, IDLE), (B, LinkState::Lr3, LR)] {
        let mut rig = reset_with_stuck_frames(starter);
        assert_eq!((rig.state(B), rig.ends[B].sent.last()), (state, Some(&Word::Set(word))));
        assert_eq!(rig.ends[B].count_sent(LRR), 0);
        rig.write_all(reg::DRAIN_TIMEOUT, 2000);
        rig.write_all(reg::R_T_TOV, 2000);
        rig.write(B, reg::DRAIN_RATE, reg::FULL_DRAIN_RATE);
        rig.run(1500);
        assert_eq!(rig.read(B, reg::SINK_GOOD_FRAMES), 4);
        assert_eq!(rig.counters(A, [count::CREDIT_EXCESS, count::LINK_RESETS, count::LINK_FAILURES]), [0, 1, 0]);
        rig.assert_all_credit_home();
    }
}

#[test]
fn with_a_stopped_sink_the_link_fails_and_says_why() {
    for starter in [A, B] {
        let mut rig = reset_with_stuck_frames(starter);
        rig.run(60 * CYCLES_PER_TICK);
        assert_eq!(rig.read_code::<FailureCause>(B, reg::FAILURE_CAUSE), FailureCause::BufferNotDrained);
        assert_eq!(rig.read_code::<FailureCause>(A, reg::FAILURE_CAUSE), FailureCause::PeerFailed);
        assert_eq!(rig.counters(B, [count::LINK_FAILURES, count::NOS_OUT]), [1, 1]);
        assert!(!rig.is_up());
        rig.write(B, reg::DRAIN_RATE, reg::FULL_DRAIN_RATE);
        rig.run(3000);
        assert_eq!(rig.read(B, reg::SINK_GOOD_FRAMES), 4, "the frames are kept");
        rig.assert_all_credit_home();
    }
}

fn assert_resets_only_when_enabled(end: usize, enable: Register, cause: ResetCause, provoke: impl Fn(&mut Rig)) {
    for enabled in [0, 1] {
        let mut rig = pair(100, 4);
        for other in [reg::RESET_ON_CREDIT_LOSS, reg::RESET_ON_OVERRUN, reg::RESET_ON_FALSE_CHECKPOINT] {
            rig.write_all(other, 0);
        }
        rig.write(end, enable, enabled);
        provoke(&mut rig);
        rig.run(20_000);
        assert_eq!(rig.counters(end, [count::LINK_RESETS, count::LR_OUT, count::LRR_IN]), [u64::from(enabled); 3]);
        if enabled == 1 {
            assert_eq!(rig.read_code::<ResetCause>(end, reg::RESET_CAUSE), cause);
            assert_eq!(rig.read_code::<ResetCause>(1 - end, reg::RESET_CAUSE), ResetCause::Peer);
            rig.assert_all_credit_home();
        }
    }
}

#[test]
fn losing_all_credit_before_a_checkpoint_needs_the_time_out() {
    assert_resets_only_when_enabled(A, reg::RESET_ON_CREDIT_LOSS, ResetCause::CreditLoss, |rig| {
        rig.write(A, reg::CREDIT_LOSS_TIMEOUT, 500);
        rig.strike(B, FaultKind::RrdyLost, &[1, 2, 3, 4]);
        rig.generate(A, 10, 9..=9);
        rig.run(490 * CYCLES_PER_TICK);
        assert_eq!(rig.counters(A, [count::CREDIT_LOSS, count::FRAMES_OUT]), [0, 4]);
        rig.run(2000);
        assert_eq!(rig.counter(A, count::CREDIT_LOSS), 1);
    });
}

#[test]
fn an_overrun_resets_the_link() {
    assert_resets_only_when_enabled(B, reg::RESET_ON_OVERRUN, ResetCause::Overrun, |rig| {
        rig.write(B, reg::DRAIN_RATE, 3000);
        rig.strike(B, FaultKind::RrdyExtra, &[1]);
        rig.generate(A, 6, 20..=20);
        rig.run(3000);
        assert_eq!(rig.counter(B, count::OVERRUNS), 1);
    });
}

#[test]
fn a_provably_false_checkpoint_resets_the_link() {
    assert_resets_only_when_enabled(A, reg::RESET_ON_FALSE_CHECKPOINT, ResetCause::FalseCheckpoint, |rig| {
        rig.strike(B, FaultKind::RrdyExtra, &[16]);
        rig.generate(A, 32, 9..=9);
    });
}

#[test]
fn a_request_resets_the_link() {
    assert_resets_only_when_enabled(B, reg::RESET_ON_REQUEST, ResetCause::Request, |rig| {
        rig.write(B, reg::LINK_RESET, 0)
    });
}

also_at_64_bits!(neither_end_completes_a_reset_until_its_buffer_is_empty, an_overrun_resets_the_link,);
