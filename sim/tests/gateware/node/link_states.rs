//! The state table, cell by cell.

use bbcredit_hdl::protocol::{ARB_FF, IDLE, LR, LRR, NOS, OLS};
use bbcredit_hdl::registers::LinkState::{Active, Lf1, Lf2, Lr1, Lr2, Lr3, Ol1, Ol2, Ol3};
use bbcredit_hdl::registers::{Code, FailureCause, LinkState, LoginMode, counters as count, node as reg};

use super::rig::{A, B, CYCLES_PER_TICK, Rig, Word};

const R_T_TOV: u32 = 100;
const R_T_TOV_CYCLES: u32 = R_T_TOV * CYCLES_PER_TICK;

/// In sync, and no ordered set at all.
const NOTHING: Word = Word::Data(0);

/// Each state, what it sends, and where it goes on LR, LRR, IDLE, OLS, NOS, a lost line and R_T_TOV.
const TABLE: [(LinkState, u32, [LinkState; 7]); 9] = [
    (Active, IDLE, [Lr2, Lr3, Active, Ol2, Lf1, Lf2, Active]),
    (Lr1, LR, [Lr2, Lr3, Lr1, Ol2, Lf1, Lf2, Lf2]),
    (Lr2, LRR, [Lr2, Lr3, Active, Ol2, Lf1, Lf2, Lf2]),
    (Lr3, IDLE, [Lr2, Lr3, Active, Ol2, Lf1, Lf2, Lf2]),
    (Lf1, OLS, [Lr2, Lf1, Lf1, Ol2, Lf1, Lf2, Lf2]),
    (Lf2, NOS, [Lf2, Lf2, Lf2, Ol2, Lf1, Lf2, Lf2]),
    (Ol1, OLS, [Lr2, Ol1, Ol1, Ol2, Lf1, Ol3, Ol3]),
    (Ol2, LR, [Lr2, Lr3, Ol2, Ol2, Lf1, Ol3, Ol3]),
    (Ol3, NOS, [Lf2, Lf2, Ol3, Ol2, Lf1, Ol3, Ol3]),
];

/// Takes a scripted end to `state` from wherever it is, and leaves it hearing nothing.
fn enter(rig: &mut Rig, state: LinkState) {
    rig.activate();
    match state {
        Lr1 => rig.write(A, reg::LINK_RESET, 0),
        Lr2 => rig.hear(Word::Set(LR), 60),
        Lr3 => rig.hear(Word::Set(LRR), 60),
        Lf1 => rig.hear(Word::Set(NOS), 60),
        Lf2 => rig.hear(Word::Dark, 60),
        Ol1 => {
            rig.write(A, reg::ONLINE, 0);
            rig.write(A, reg::ONLINE, 1);
            rig.run(150);
        }
        Ol2 | Ol3 => rig.hear(Word::Set(OLS), 60),
        _ => {}
    }
    if state == Ol3 {
        rig.hear(Word::Dark, 60);
    }
    rig.hear(NOTHING, 60);
    assert_eq!(rig.state(A), state);
}

fn scripted() -> Rig {
    Rig::scripted_and_up(&[(reg::R_T_TOV, R_T_TOV)])
}

#[test]
fn every_cell_of_the_state_table_holds() {
    let mut rig = scripted();
    for (state, sends, [on_lr, on_lrr, on_idle, on_ols, on_nos, on_loss, on_timeout]) in TABLE {
        let sets = [(LR, on_lr), (LRR, on_lrr), (IDLE, on_idle), (ARB_FF, on_idle), (OLS, on_ols), (NOS, on_nos)];
        for (word, next) in sets.map(|(set, next)| (Word::Set(set), next)).into_iter().chain([(Word::Dark, on_loss)]) {
            enter(&mut rig, state);
            assert_eq!(rig.ends[A].sent.last(), Some(&Word::Set(sends)), "{state:?}");
            rig.hear(word, 80);
            assert_eq!(rig.state(A), next, "{state:?} on {word:x?}");
        }

        enter(&mut rig, state);
        rig.run(R_T_TOV_CYCLES - 200);
        assert_eq!(rig.state(A), state, "{state:?} before R_T_TOV");
        rig.run(300);
        assert_eq!(rig.state(A), on_timeout, "{state:?} after R_T_TOV");

        enter(&mut rig, state);
        rig.hear(Word::NoSync, R_T_TOV_CYCLES + 50);
        assert_eq!(rig.state(A), on_loss, "{state:?} without sync");
    }
}

#[test]
fn a_short_loss_of_sync_is_counted_and_survived() {
    let mut rig = scripted();
    rig.hear(Word::NoSync, R_T_TOV_CYCLES - 20);
    rig.hear(Word::Set(IDLE), R_T_TOV_CYCLES);
    assert_eq!(rig.counters(A, [count::SYNC_LOSSES, count::SIGNAL_LOSSES, count::LINK_FAILURES]), [1, 0, 0]);
    rig.hear(Word::NoSync, R_T_TOV_CYCLES + 50);
    assert_eq!(rig.read_code::<FailureCause>(A, reg::FAILURE_CAUSE), FailureCause::SyncLoss);
}

#[test]
fn a_sequence_counts_only_after_three_in_a_row() {
    let mut rig = scripted();
    let (nos, ols) = (Word::Set(NOS), Word::Set(OLS));
    rig.play(&[nos, nos, Word::Damaged, nos, nos, ols, ols, nos, Word::Set(IDLE), nos, nos]);
    assert_eq!(rig.state(A), Active);
    rig.hearing = NOTHING;
    rig.play(&[nos, nos, nos]);
    assert_eq!(rig.state(A), Lf1);
    rig.play(&[nos, nos, nos, Word::Damaged, nos, nos, nos]);
    assert_eq!(rig.counters(A, [count::NOS_IN, count::OLS_IN, count::OLS_OUT, count::LINK_FAILURES]), [1, 0, 1, 1]);
    assert_eq!(rig.read_code::<FailureCause>(A, reg::FAILURE_CAUSE), FailureCause::PeerFailed);
}

#[test]
fn the_timers_of_lf1_and_ol2_wait_for_their_sequence_to_stop() {
    let mut rig = scripted();
    for (set, state) in [(NOS, Lf1), (OLS, Ol2)] {
        rig.hear(Word::Set(set), 3 * R_T_TOV_CYCLES);
        assert_eq!(rig.state(A), state);
    }
    assert_eq!(rig.counter(A, count::NOS_OUT), 0);
}

#[test]
fn ol1_is_deaf_for_the_ols_time() {
    let mut rig = Rig::scripted_and_up(&[]);
    rig.write(A, reg::OLS_TIME, 200);
    rig.write(A, reg::ONLINE, 0);
    rig.hear(Word::Set(LR), 400 * CYCLES_PER_TICK);
    rig.write(A, reg::ONLINE, 1);
    let cycles = rig.run_until(2000, |rig| rig.state(A) == Lr2);
    assert!((1600..1650).contains(&cycles), "{cycles}");
}

#[test]
fn a_port_that_loses_the_line_in_a_handshake_is_deaf_for_the_ols_time() {
    let mut rig = Rig::scripted_and_up(&[]);
    for (state, deaf) in [(Active, false), (Lr1, true), (Lr2, true), (Lr3, true), (Lf1, true), (Ol2, true)] {
        rig.write(A, reg::OLS_TIME, 10);
        enter(&mut rig, state);
        rig.write(A, reg::OLS_TIME, 200);
        rig.hear(Word::Dark, 5);
        rig.hear(Word::Set(OLS), 20);
        let cycles = rig.run_until(2000, |rig| rig.state(A) == Ol2);
        assert!(if deaf { (1550..1650).contains(&cycles) } else { cycles < 30 }, "{state:?}: {cycles}");
    }
}

#[test]
fn two_glitches_at_any_spacing_let_nothing_of_one_link_into_the_next() {
    const DELAY: u32 = 150;
    let mut rig = Rig::pair(DELAY as usize);
    rig.write_all(reg::OLS_TIME, 2 * DELAY / CYCLES_PER_TICK + 10);
    rig.write(A, reg::LOGIN_MODE, LoginMode::FPort.code());
    rig.write(B, reg::LOGIN_MODE, LoginMode::NPort.code());
    rig.bring_up();
    rig.generate(A, 0, 9..=9);
    for spacing in (20..8 * DELAY).step_by(37) {
        for wait in [spacing, 24 * DELAY] {
            rig.ends[A].inbound.extend([Word::Dark; 5]);
            rig.run(DELAY.min(wait));
            rig.ends[B].inbound.extend([Word::Dark; 5]);
            rig.run(wait.saturating_sub(DELAY));
        }
        assert!(rig.is_up(), "{spacing}");
        for end in [A, B] {
            assert_eq!(rig.counters(end, [count::CREDIT_EXCESS, count::PROTOCOL_ERRORS]), [0; 2], "{spacing}");
        }
    }
}

#[test]
fn senseless_sequences_are_protocol_errors() {
    let mut rig = scripted();
    enter(&mut rig, Lr3);
    assert_eq!(rig.counter(A, count::PROTOCOL_ERRORS), 1);
    enter(&mut rig, Ol3);
    rig.hear(Word::Set(LR), 60);
    assert_eq!(rig.counter(A, count::PROTOCOL_ERRORS), 2);
}

#[test]
fn the_link_returns_after_its_cable_is_pulled_in_any_state() {
    for delay in [3, 400] {
        let mut rig = Rig::pair(delay);
        rig.write_all(reg::R_T_TOV, 1000);
        rig.write_all(reg::LOGIN_TIMEOUT, 2000);
        for (state, ..) in TABLE {
            for gap in [10, 3000] {
                rig.bring_up();
                rig.generate(B, 20, 9..=300);
                match state {
                    Lr1 | Lr3 => rig.write(A, reg::LINK_RESET, 0),
                    Lr2 => rig.write(B, reg::LINK_RESET, 0),
                    Ol1 => (0..2).for_each(|online| rig.write(A, reg::ONLINE, online)),
                    Ol2 | Ol3 => (0..2).for_each(|online| rig.write(B, reg::ONLINE, online)),
                    Lf1 => rig.ends[B].inbound.extend(vec![Word::Dark; delay]),
                    _ => {}
                }
                if state == Ol3 {
                    rig.run_until(5000, |rig| rig.state(A) == Ol2);
                }
                rig.cable_in = !matches!(state, Lf2 | Ol3);
                rig.run_until(5000, |rig| rig.state(A) == state);
                rig.cable_in = false;
                rig.run(gap);
                rig.cable_in = true;
                rig.run(30_000);
                rig.bring_up();
                rig.generate(A, 20, 9..=300);
                rig.run(10_000);
                assert_eq!(rig.read(B, reg::SINK_GOOD_FRAMES), 20, "{state:?}");
                rig.assert_all_credit_home();
            }
        }
    }
}

#[test]
fn arbff_can_be_the_fill_word() {
    let mut rig = Rig::pair(20);
    rig.write_all(reg::FILL_ARBFF, 1);
    rig.bring_up();
    rig.generate(A, 50, 9..=20);
    rig.run(3000);
    assert_eq!((rig.ends[A].count_sent(IDLE), rig.read(B, reg::SINK_GOOD_FRAMES)), (0, 50));
    rig.write(B, reg::LINK_RESET, 0);
    rig.bring_up();
    rig.assert_all_credit_home();
}
