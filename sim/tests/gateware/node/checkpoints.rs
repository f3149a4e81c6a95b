//! A checkpoint recovers what was lost, and makes nothing of a surplus.

use bbcredit_hdl::protocol::{BB_SCR, BB_SCS, IDLE, R_RDY};
use bbcredit_hdl::registers::{FaultKind, ResetCause, counters as count, node as reg};

use super::rig::{A, B, Rig, Word, also_at_64_bits, frame, on_the_line};

const FILL: Word = Word::Set(IDLE);

/// Of a period of 4: the words that arrive, those damaged, and how many come back, or nothing for a refusal.
const PERIODS: [(usize, usize, Option<u64>); 12] = [
    (4, 0, Some(0)),
    (3, 1, Some(1)),
    (1, 0, Some(3)),
    (8, 0, Some(0)),
    (7, 2, Some(1)),
    (5, 4, Some(3)),
    (10, 9, Some(2)),
    (5, 0, None),
    (5, 3, None),
    (7, 0, None),
    (7, 1, None),
    (9, 1, None),
];

fn spaced(word: &[Word], times: usize) -> Vec<Word> {
    [word, &[FILL; 2]].concat().repeat(times)
}

#[test]
fn more_than_a_period_is_believed_only_if_damage_accounts_for_it() {
    let sides = [
        (vec![Word::Set(R_RDY)], BB_SCR, count::BB_SCR_CREDITS_RESTORED),
        (on_the_line(&frame(9, 0)), BB_SCS, count::BB_SCS_CREDITS_RESENT),
    ];
    for ((word, checkpoint, restored), delay) in sides.iter().flat_map(|side| [(side, 0), (side, 30)]) {
        let settings = [(reg::BB_SC_N, 2), (reg::RESET_ON_FALSE_CHECKPOINT, 0), (reg::RETURN_DELAY, delay)];
        let mut rig = Rig::scripted_and_up(&settings);
        rig.write(A, reg::RX_TO_USER, 0);
        for ((arrived, damaged, outcome), damage_leads) in PERIODS.into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            rig.activate();
            rig.clear();
            (0..20).for_each(|tag| rig.ends[A].offer(&frame(9, tag)));
            rig.run(500);
            let mut parts = [spaced(word, arrived), spaced(&[Word::Damaged], damaged)];
            parts.rotate_left(damage_leads.into());
            let end = spaced(&[Word::Set(*checkpoint)], 1);
            // The damage of the period before accounts for nothing.
            rig.play(&[spaced(&[Word::Damaged], 5), end.clone(), parts.concat(), end].concat());
            rig.run(300);
            let expected = [outcome.unwrap_or(0), outcome.is_none().into()];
            assert_eq!(rig.counters(A, [*restored, count::CREDIT_EXCESS]), expected, "{arrived} and {damaged}");
        }
        assert_eq!(rig.network.ports()[A].monitor().violations(), []);
    }
}

#[test]
fn the_link_reset_that_a_surplus_earns_loses_no_frame_either_way() {
    for (delay, credits) in [(3, 32), (400, 32), (400, 4)] {
        let mut rig = Rig::pair(delay);
        rig.write_all(reg::RX_CREDITS, credits);
        rig.write(B, reg::DRAIN_RATE, reg::FULL_DRAIN_RATE * 9 / 10);
        rig.bring_up();
        rig.strike(B, FaultKind::RrdyExtra, &[5]);
        [A, B].into_iter().for_each(|end| rig.generate(end, 60, 9..=30));
        rig.run(20_000);
        for end in [A, B] {
            assert_eq!(rig.read(end, reg::SINK_GOOD_FRAMES), 60);
            assert_eq!(rig.counters(end, [count::LINK_RESETS, count::BB_SCR_ACTIONS]), [1, 0]);
        }
        assert_eq!(rig.read_code::<ResetCause>(A, reg::RESET_CAUSE), ResetCause::FalseCheckpoint);
        rig.assert_all_credit_home();
    }
}

also_at_64_bits!(
    more_than_a_period_is_believed_only_if_damage_accounts_for_it,
    the_link_reset_that_a_surplus_earns_loses_no_frame_either_way,
);
