//! What the transmitter puts on the wire, and what the receiver makes of it.

use bbcredit_hdl::protocol::{
    BB_SCS, EOF_A, EOF_N, EOF_NI, EOF_POSITIVE_FORM, EOF_T, IDLE, R_RDY, SOF_I3, SOF_N3, SOFS,
};
use bbcredit_hdl::registers::counters::{self as count, Counter};
use bbcredit_hdl::registers::node as reg;

use super::rig::{A, B, Rig, SCRIPT_DELAY, Word, also_at_64_bits, frame, frame_of, on_the_line};

#[test]
fn every_delimiter_and_size_crosses_unchanged_with_a_fresh_crc() {
    let mut rig = Rig::pair(10);
    [A, B].into_iter().for_each(|end| rig.use_streams(end));
    rig.bring_up();
    let mut frames: Vec<_> = (9..=537).step_by(8).map(|words| frame(words, words)).collect();
    frames.extend(SOFS.into_iter().flat_map(|sof| [EOF_N, EOF_T].map(|eof| frame_of(sof, &[R_RDY; 6], eof))));
    for frame in &frames {
        let mut without_crc = frame.clone();
        without_crc[frame.len() - 2] = 0xDEAD;
        rig.ends[A].offer(&without_crc);
    }
    rig.run(22_000);
    assert!(rig.ends[B].delivered.iter().map(|(frame, _)| frame).eq(&frames));
    rig.assert_all_credit_home();
}

#[test]
fn a_frame_that_the_user_gets_wrong_is_flagged_on_the_wire() {
    let mut rig = Rig::scripted_and_up(&[]);
    let beats =
        |words: u32| (0..words).map(move |at| Some((if at == 0 { SOF_I3 } else { at }, at + 1 == words, false)));
    let stalled = |after: usize| beats(20).take(after).chain([None; 3]).chain(beats(20).skip(after)).collect();
    let marked = beats(12).map(|beat| beat.map(|(word, last, _)| (word, last, last))).collect();
    let cases: [(Vec<_>, usize, u32); 7] = [
        (stalled(1), 2, EOF_A),
        (stalled(10), 11, EOF_A),
        (stalled(19), 20, EOF_A),
        (beats(2).collect(), 2, EOF_A),
        (beats(8).collect(), 8, EOF_A),
        (beats(538).collect(), 537, EOF_A),
        (marked, 12, EOF_NI),
    ];
    for (offered, words, eof) in cases {
        rig.clear();
        rig.ends[A].outbox.extend(offered);
        rig.ends[A].offer(&frame(9, 1));
        rig.run(600);
        let sent = rig.ends[A].frames_sent();
        assert_eq!((sent[0].len(), sent[0][words - 1], &sent[1..]), (words, eof, &[frame(9, 1)][..]));
        assert_eq!(rig.counters(A, [count::FRAMES_OUT, count::ABORTED_OUT]), [2, 1]);
    }
}

#[test]
fn user_data_cannot_pass_for_a_primitive() {
    let mut rig = Rig::scripted_and_up(&[]);
    rig.ends[A].offer(&[R_RDY]);
    rig.ends[A].offer(&[R_RDY; 9]);
    rig.run(100);
    assert_eq!(rig.ends[A].frames_sent(), [frame_of(SOF_N3, &[R_RDY; 6], EOF_A)]);
    assert_eq!(rig.ends[A].count_sent(R_RDY), 0);
    assert_eq!(rig.counters(A, [count::FRAMES_OUT, count::ABORTED_OUT]), [1, 2]);
}

#[test]
fn a_packet_with_no_sof_is_aborted_and_counted() {
    let mut rig = Rig::scripted_and_up(&[]);
    let one_bit_off = (0..32).map(|bit| SOF_I3 ^ 1 << bit);
    for first in one_bit_off.chain([0, 0x5757_B5BC, EOF_T]).chain(SOFS) {
        rig.clear();
        rig.ends[A].offer(&frame_of(first, &[7; 6], EOF_T));
        rig.run(100);
        rig.play(&[Word::Set(R_RDY)]);
        let (sent, eof) = (rig.ends[A].frames_sent().concat(), if SOFS.contains(&first) { EOF_T } else { EOF_A });
        assert!(SOFS.contains(&sent[0]) && (sent[0] == first || eof == EOF_A), "{first:08x}");
        assert_eq!(sent, frame_of(sent[0], &[7; 6], eof), "{first:08x}");
        assert_eq!(rig.counter(A, count::ABORTED_OUT), u64::from(eof == EOF_A));
    }
}

fn malformed() -> Vec<(Vec<Word>, Counter)> {
    let altered = |at: usize, word| {
        let mut words = on_the_line(&frame(12, 7));
        words[at] = word;
        words
    };
    let cut = |ending| [&on_the_line(&frame(12, 7))[..10], &[ending]].concat();
    vec![
        (altered(3, Word::Data(1)), count::CRC_ERRORS),
        (altered(10, Word::Data(1)), count::CRC_ERRORS),
        (
            on_the_line(&frame_of(SOF_I3, &[0; 9], EOF_N))
                .into_iter()
                .enumerate()
                .map(|(at, word)| if at == 4 { Word::Damaged } else { word })
                .collect(),
            count::CRC_ERRORS,
        ),
        (on_the_line(&frame(8, 7)), count::TOO_SHORT),
        (on_the_line(&[SOF_I3, EOF_N]), count::TOO_SHORT),
        (on_the_line(&frame(538, 7)), count::TOO_LONG),
        (on_the_line(&frame(3000, 7)), count::TOO_LONG),
        (altered(11, Word::Set(EOF_A)), count::ABORTED_IN),
        (altered(11, Word::Set(EOF_NI | EOF_POSITIVE_FORM)), count::ABORTED_IN),
        (cut(Word::Set(IDLE)), count::UNTERMINATED),
        (cut(Word::Set(BB_SCS)), count::UNTERMINATED),
        (cut(Word::NoSync), count::UNTERMINATED),
        (cut(Word::Data(0)), count::UNTERMINATED),
    ]
}

#[test]
fn a_malformed_frame_is_counted_once_and_still_earns_its_rrdy() {
    let faults =
        [count::CRC_ERRORS, count::TOO_SHORT, count::TOO_LONG, count::ABORTED_IN, count::UNTERMINATED, count::OVERRUNS];
    for cut_through in [0, 1] {
        let mut rig = Rig::scripted_and_up(&[(reg::CUT_THROUGH, cut_through)]);
        for (words, fault) in malformed() {
            rig.clear();
            rig.ends[A].delivered.clear();
            // No gap: the next SOF is what ends the last case.
            let padding = vec![Word::Set(IDLE); 4_usize.saturating_sub(words.len())];
            rig.play(&[words, padding, on_the_line(&frame(537, 1))].concat());
            rig.run(1100);
            assert_eq!(rig.counters(A, faults), faults.map(|counter| u64::from(counter == fault)));
            assert_eq!(rig.counters(A, [count::FRAMES_IN, count::FRAMES_DELIVERED]), [2, 1]);
            assert_eq!(rig.ends[A].count_sent(R_RDY), 2);
            let delivered = &mut rig.ends[A].delivered;
            assert_eq!(delivered.pop(), Some((frame(537, 1), false)));
            let flagged: Vec<_> = delivered.iter().map(|(frame, tuser)| (frame[frame.len() - 1], *tuser)).collect();
            assert_eq!(flagged, vec![(EOF_NI, true); cut_through as usize]);
        }
    }
}

#[test]
fn a_storm_of_sofs_earns_an_rrdy_each_and_leaves_no_buffer_behind() {
    for cut_through in [0, 1] {
        let mut rig = Rig::scripted_and_up(&[(reg::CUT_THROUGH, cut_through)]);
        rig.play(&[Word::Set(SOF_I3); 300]);
        rig.run(1000);
        assert_eq!(rig.counters(A, [count::FRAMES_IN, count::UNTERMINATED]), [300, 300]);
        assert_eq!((rig.ends[A].count_sent(R_RDY), rig.ends[A].pin("status_rx_credit_remaining")), (300, 32));
        assert_eq!(rig.read(A, reg::BUFFERS_USED), 0);
    }
}

#[test]
fn both_forms_of_eof_end_a_frame() {
    let mut rig = Rig::scripted_and_up(&[]);
    let frames = [EOF_N, EOF_T].map(|eof| frame_of(SOF_I3, &[5; 6], eof | EOF_POSITIVE_FORM));
    frames.iter().for_each(|frame| rig.play(&on_the_line(frame)));
    assert_eq!(rig.ends[A].delivered, frames.map(|frame| (frame, false)));
}

#[test]
fn an_ordered_set_with_any_bit_flipped_is_invalid() {
    let mut rig = Rig::scripted_and_up(&[]);
    let flipped: Vec<_> =
        [R_RDY, SOF_I3].iter().flat_map(|set| (0..32).map(move |bit| Word::Set(set ^ (1 << bit)))).collect();
    rig.play(&flipped);
    // One flip makes an R_RDY an ARB, which is a fill word.
    assert_eq!(rig.counters(A, [count::INVALID_WORDS, count::FRAMES_IN, count::CREDIT_EXCESS]), [63, 0, 0]);
}

#[test]
fn frames_of_one_size_run_at_line_rate_both_ways_at_any_phase() {
    for delay in 1..=16 {
        let mut rig = Rig::pair(delay);
        rig.write_all(reg::BB_SC_N, 0);
        rig.bring_up();
        for words in [9, 10, 64] {
            [A, B].into_iter().for_each(|end| rig.generate(end, 0, words..=words));
            rig.run(2000);
            rig.clear();
            rig.run(200 * (words + 6));
            assert!(rig.ends[B].frames_sent().len() >= 200, "{words} words, {delay} cycles");
            rig.write_all(reg::TRAFFIC_STOP, 0);
            rig.run(500);
        }
    }
}

#[test]
fn credit_turns_round_in_at_most_24_cycles() {
    let mut rig = Rig::scripted_and_up(&[(reg::TX_CREDITS, 1)]);
    let on_tap = |set: u32| move |rig: &Rig| rig.ends[A].pin("tap_data") == u64::from(set);
    rig.ends[A].inbound.extend(on_the_line(&frame(9, 0)));
    rig.run_until(100, |rig| rig.ends[A].pin("m_axis_tvalid") + rig.ends[A].pin("m_axis_tlast") == 2);
    let last_word_to_rrdy = rig.run_until(100, on_tap(R_RDY));

    (0..2).for_each(|tag| rig.ends[A].offer(&frame(9, tag)));
    rig.run(100);
    rig.ends[A].inbound.push_back(Word::Set(R_RDY));
    let rrdy_to_sof = rig.run_until(100, on_tap(SOF_I3)) - SCRIPT_DELAY;
    assert_eq!((last_word_to_rrdy, rrdy_to_sof), (8, 12));
}

#[test]
fn a_frame_reaches_the_user_14_cycles_after_its_eof_or_with_cut_through_its_sof() {
    for (cut_through, words_before) in [(0, 99), (1, 0)] {
        let mut rig = Rig::scripted_and_up(&[(reg::CUT_THROUGH, cut_through)]);
        rig.ends[A].inbound.extend(on_the_line(&frame(100, 0)));
        assert_eq!(rig.run_until(200, |rig| rig.ends[A].pin("m_axis_tvalid") == 1), SCRIPT_DELAY + words_before + 14);
    }
}

also_at_64_bits!(
    every_delimiter_and_size_crosses_unchanged_with_a_fresh_crc,
    user_data_cannot_pass_for_a_primitive,
    a_packet_with_no_sof_is_aborted_and_counted,
    an_ordered_set_with_any_bit_flipped_is_invalid,
);
