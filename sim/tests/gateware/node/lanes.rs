//! Credit per lane.

use bbcredit_hdl::protocol::{R_RDY, SOF_I3, vc_rdy};
use bbcredit_hdl::registers::{FaultKind, counters as count, node as reg};
use bbcredit_sim::Beat;

use super::rig::{A, B, CYCLES_PER_TICK, Rig, Word, also_at_64_bits, frame};

also_at_64_bits!(
    lanes_share_the_line_evenly_and_each_returns_its_own_credit,
    a_blocked_lane_leaves_the_others_at_line_rate,
    a_lane_that_spends_its_last_credit_on_a_frame_of_any_length_gives_up_the_line,
    a_blocked_lanes_frames_age_out_while_another_is_busy,
    a_lane_that_loses_all_its_credit_is_cured_by_a_link_reset,
    a_frame_that_ends_or_stalls_at_any_word_is_answered_on_the_lane_that_paid,
);

const WORDS: u32 = 40;

/// Lane 0 has the generator and the sink. A offers frames on the other lanes, and B reads them.
struct Lanes {
    rig: Rig,
    offering: [bool; 4],
    reading: [bool; 4],
    begun: [bool; 4],
    place: [usize; 4],
    delivered: [u32; 4],
}

impl Lanes {
    fn new() -> Self {
        let mut rig = Rig::of_model("lane_node", 2, vec![B, A], 30);
        rig.write_all(reg::RX_CREDITS, 6);
        rig.bring_up();
        rig.write_all(reg::FAULT_CLEAR, 0);
        Self { rig, offering: [false; 4], reading: [true; 4], begun: [false; 4], place: [0; 4], delivered: [0; 4] }
    }

    fn run(&mut self, cycles: u32) {
        let words = frame(WORDS, 9);
        for _ in 0..cycles {
            for lane in 1..4 {
                let place = &mut self.place[lane];
                self.begun[lane] |= self.offering[lane];
                let beat = Beat { data: words[*place], last: *place + 1 == words.len(), bad: false };
                if self.rig.ends[A].exchange(lane, self.begun[lane].then_some(beat), false).0 {
                    (*place, self.begun[lane]) = ((*place + 1) % words.len(), !beat.last);
                }
                let arriving = self.rig.ends[B].exchange(lane, None, self.reading[lane]).1;
                self.delivered[lane] += u32::from(self.reading[lane] && arriving.is_some_and(|beat| beat.last));
            }
            self.rig.run(1);
        }
    }
}

#[test]
fn lanes_share_the_line_evenly_and_each_returns_its_own_credit() {
    let mut lanes = Lanes::new();
    assert_eq!([reg::LANES, reg::AGREED_BB_SC_N].map(|register| lanes.rig.read(A, register)), [4, 0]);
    lanes.rig.generate(A, 50, WORDS..=WORDS);
    lanes.offering = [true; 4];
    lanes.run(200 * (WORDS + 6));
    lanes.offering = [false; 4];
    lanes.run(500);
    lanes.delivered[0] = lanes.rig.read(B, reg::SINK_GOOD_FRAMES);
    for (lane, delivered) in (0..).zip(lanes.delivered) {
        assert!((50..=51).contains(&delivered), "{:?}", lanes.delivered);
        assert_eq!(lanes.rig.ends[B].count_sent(vc_rdy(lane)), delivered as usize);
    }
    let total = u64::from(lanes.delivered.iter().sum::<u32>());
    assert_eq!(lanes.rig.counters(B, [count::FRAMES_IN, count::FRAMES_DELIVERED]), [total; 2]);
    assert_eq!(lanes.rig.counters(A, [count::INVALID_WORDS, count::CREDIT_EXCESS]), [0; 2]);
    assert_eq!(lanes.rig.ends[B].count_sent(R_RDY), 0);
    lanes.rig.assert_all_credit_home();
}

#[test]
fn a_blocked_lane_leaves_the_others_at_line_rate() {
    let mut lanes = Lanes::new();
    (lanes.offering[2], lanes.reading[2]) = (true, false);
    lanes.run(1000);
    lanes.rig.generate(A, 0, WORDS..=WORDS);
    lanes.run(1000);
    let before = lanes.rig.ends[A].frames_sent().len();
    lanes.run(100 * (WORDS + 6));
    assert_eq!(lanes.rig.ends[A].frames_sent().len() - before, 100);
    assert!(lanes.rig.read(B, reg::SINK_GOOD_FRAMES) >= 100);
    assert_eq!(
        [lanes.rig.ends[A].pin("status_tx_credit_remaining"), lanes.rig.ends[A].pin("status_tx_waiting")],
        [0, 0]
    );
    assert!(lanes.rig.ends[B].pin("status_buffers_used") >= 6);
}

#[test]
fn a_lane_that_spends_its_last_credit_on_a_frame_of_any_length_gives_up_the_line() {
    for words in 3..=12 {
        let mut lanes = Lanes::new();
        lanes.rig.use_streams(A);
        lanes.rig.write(B, reg::DRAIN_RATE, 0);
        (0..5).for_each(|tag| lanes.rig.ends[A].offer(&frame(20, tag)));
        // So that even a frame that is too short keeps its buffer.
        lanes.rig.write(B, reg::CUT_THROUGH, 1);
        lanes.rig.ends[A].offer(&frame(words, 5));
        lanes.rig.ends[A].offer(&frame(20, 6));
        lanes.run(500);
        assert_eq!(lanes.rig.ends[A].frames_sent().len(), 6);
        lanes.offering[1] = true;
        lanes.run(500);
        assert!(lanes.delivered[1] >= 5, "after {words} words");
    }
}

#[test]
fn a_blocked_lanes_frames_age_out_while_another_is_busy() {
    let mut lanes = Lanes::new();
    lanes.rig.write(A, reg::CONGESTION_DROP_TIMEOUT, 100);
    lanes.rig.generate(A, 0, WORDS..=WORDS);
    (lanes.offering[3], lanes.reading[3]) = (true, false);
    lanes.run(600 + 370 * CYCLES_PER_TICK * lanes.rig.words_per_clock());
    lanes.offering[3] = false;
    lanes.run(1000);
    assert_eq!(lanes.rig.counters(A, [count::TIMEOUT_DISCARDS, count::ABORTED_OUT]), [4, 0]);
    assert_eq!(lanes.rig.read(B, reg::SINK_MISSING_FRAMES), 0);
}

#[test]
fn a_lane_that_loses_all_its_credit_is_cured_by_a_link_reset() {
    let mut lanes = Lanes::new();
    lanes.rig.write(A, reg::CREDIT_LOSS_TIMEOUT, 100);
    lanes.rig.strike(B, FaultKind::RrdyLost, &[1, 2, 3, 4, 5, 6]);
    lanes.rig.generate(A, 20, WORDS..=WORDS);
    lanes.run(4000);
    assert_eq!(lanes.rig.counters(A, [count::CREDIT_LOSS, count::LINK_RESETS, count::FRAMES_OUT]), [1, 1, 20]);
    lanes.rig.assert_all_credit_home();
}

#[test]
fn a_frame_that_ends_or_stalls_at_any_word_is_answered_on_the_lane_that_paid() {
    let mut lanes = Lanes::new();
    let rig = &mut lanes.rig;
    rig.use_streams(A);
    let (mut sent, beat) = (0, rig.words_per_clock() as usize);
    for (tag, cut) in (0..8).flat_map(|tag| (beat..7).map(move |cut| (tag, cut))) {
        let words = frame(12, tag);
        // A frame of one beat is dropped, and costs no credit.
        rig.ends[A].offer(&words[..beat]);
        rig.ends[A].offer(&words[..=cut]);
        rig.ends[A].offer(&words);
        let stall_at = rig.ends[A].outbox.len() - words.len() + cut;
        // A stall shows only once the first beat, which waits inside the port, has gone.
        let unseen = if cut < 2 * beat { 12 * beat } else { 0 };
        (0..unseen + (tag as usize + 1) * beat).for_each(|_| rig.ends[A].outbox.insert(stall_at, None));
        rig.ends[A].offer(&words);
        rig.run(300 * beat as u32);
        sent += 3;
        assert_eq!(rig.ends[B].count_sent(vc_rdy(0)), sent, "cut at word {cut}");
    }
    assert_eq!(
        rig.counters(B, [count::ABORTED_IN, count::FRAMES_DELIVERED]),
        [2, 1].map(|each| each * sent as u64 / 3)
    );
    assert_eq!(rig.counters(A, [count::CREDIT_EXCESS, count::TIMEOUT_DISCARDS]), [0; 2]);
    rig.assert_all_credit_home();
}

#[test]
fn credit_that_a_bit_error_sends_to_the_wrong_lane_is_restored() {
    for (wrong_lane, is_busy) in (1..4).flat_map(|lane| [(lane, false), (lane, true)]) {
        let mut lanes = Lanes::new();
        let words = frame(WORDS, 0);
        lanes.rig.use_streams(A);
        lanes.rig.ends[A].offer(&words);
        lanes.rig.run_until(100, |rig| rig.ends[A].sent.last() == Some(&Word::Set(SOF_I3)));
        lanes.rig.ends[B].inbound.extend([words[1], (words[2] & !3) | wrong_lane as u32].map(Word::Data));
        lanes.offering[wrong_lane] = is_busy;
        lanes.run(1000);
        lanes.offering[wrong_lane] = false;
        lanes.run(2000);
        let [sent, excess, resets] =
            lanes.rig.counters(A, [count::FRAMES_OUT, count::CREDIT_EXCESS, count::LINK_RESETS]);
        assert_eq!(lanes.rig.ends[A].pin("status_tx_credit_remaining"), 6);
        assert_eq!([excess, resets], [1, 1]);
        assert_eq!(lanes.rig.counters(B, [count::CRC_ERRORS, count::FRAMES_DELIVERED]), [1, sent - 1]);
    }
}
