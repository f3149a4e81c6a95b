//! Each rule is shown to fail on a broken stream, and to pass on its nearest right one.

use super::*;

/// Plays a port, status pins included.
struct Script {
    monitor: Monitor,
    cycle: u64,
    status: PortStatus,
}

fn frame(words: &[u32], damage: u32, eof: &str) -> Vec<Word> {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let body = words.iter().copied().chain([crc32fast::hash(&bytes) ^ damage]).map(|word| Word::new(word, false));
    [Word::named("SOFi3")].into_iter().chain(body).chain([Word::named(eof)]).collect()
}

/// `F` is the smallest good frame, and `.` an IDLE.
fn words(text: &str) -> Vec<Word> {
    let expand = |name: &str| match name {
        "F" => frame(&[7; 6], 0, "EOFn"),
        "data" => vec![Word::new(1, false)],
        dots if dots.starts_with('.') => vec![Word::named("IDLE"); dots.len()],
        name => vec![Word::named(name)],
    };
    text.split_whitespace().flat_map(expand).collect()
}

fn login_frame(request: bool, credits: u16, bb_sc_n: u8, data_field: u16) -> Vec<Word> {
    let mut bytes = [0; 24 + 116];
    (bytes[0], bytes[8], bytes[24]) = if request { (0x22, 0x01, 0x04) } else { (0x23, 0x01, 0x02) };
    bytes[if request { 1..4 } else { 5..8 }].copy_from_slice(&[0xFF, 0xFF, 0xFE]);
    bytes[30..32].copy_from_slice(&credits.to_be_bytes());
    bytes[34..36].copy_from_slice(&(u16::from(bb_sc_n) << 12 | data_field).to_be_bytes());
    frame(&crate::Frame::from_bytes(&bytes).words, 0, "EOFt")
}

fn flogi(credits: u16, bb_sc_n: u8) -> Vec<Word> {
    login_frame(true, credits, bb_sc_n, 2112)
}

fn accept(credits: u16, bb_sc_n: u8, data_field: u16) -> Vec<Word> {
    login_frame(false, credits, bb_sc_n, data_field)
}

impl Script {
    fn up(credits: u32, bb_sc_n: u32) -> Self {
        let settings = MonitorSettings {
            logs_in: false,
            tx_credits: credits,
            rx_credits: credits,
            bb_sc_n,
            ..MonitorSettings::default()
        };
        let status = PortStatus { link_up: true, tx_credit_remaining: credits, ..PortStatus::default() };
        Self { monitor: Monitor { settings, ..Monitor::default() }, cycle: 0, status }.send("......")
    }

    fn active() -> Self {
        Self { monitor: Monitor::default(), cycle: 0, status: PortStatus::default() }.send("......")
    }

    fn logged_in(ours: Vec<Word>, theirs: Vec<Word>) -> Self {
        Self::active().send_words(ours).receive_words(theirs).send("LR LR LR ......")
    }

    /// A frame that has arrived, and that the user has read.
    fn delivered(mut self, frame: Vec<Word>, lane: usize) -> Self {
        self = self.receive_words(frame);
        self.monitor.packet_read(lane);
        self
    }

    fn owing(self, frames: usize) -> Self {
        (0..frames).fold(self, |script, _| script.delivered(words("F"), 0))
    }

    fn with(mut self, change: impl FnOnce(&mut PortStatus)) -> Self {
        change(&mut self.status);
        self
    }

    fn play(mut self, pairs: impl Iterator<Item = (Word, Word)>) -> Self {
        for (sent, received) in pairs {
            self.monitor.observe(self.cycle, sent, received, || self.status);
            self.monitor.follow_lanes();
            self.cycle += 1;
        }
        self
    }

    fn send_words(self, words: Vec<Word>) -> Self {
        self.play(words.into_iter().map(|word| (word, Word::named("IDLE"))))
    }

    fn receive_words(self, words: Vec<Word>) -> Self {
        self.play(words.into_iter().map(|word| (Word::named("IDLE"), word)))
    }

    fn send(self, text: &str) -> Self {
        self.send_words(words(text))
    }

    fn receive(self, text: &str) -> Self {
        self.receive_words(words(text))
    }

    fn idle(self, tx_credit_remaining: u32) -> Self {
        self.with(|status| status.tx_credit_remaining = tx_credit_remaining).send(&".".repeat(300))
    }

    #[track_caller]
    fn breaks(&self, rules: &[Rule]) {
        let found: Vec<_> = self.monitor.violations().iter().map(|violation| violation.rule).collect();
        assert_eq!(found, rules, "{:#?}", self.monitor.violations().iter().map(|it| &it.detail).collect::<Vec<_>>());
    }
}

#[test]
fn a_frame_needs_credit() {
    Script::up(2, 0).send("F ...... F").receive("R_RDY .....").send("F").breaks(&[]);
    Script::up(2, 0).send("F ...... F ...... F").breaks(&[Rule::NoCredit]);
}

#[test]
fn a_surplus_rrdy_buys_no_frame() {
    Script::up(1, 0).receive("R_RDY").idle(1).send("F ...... F").breaks(&[Rule::NoCredit]);
}

#[test]
fn a_surplus_rrdy_that_crosses_a_frame_may_count_or_not() {
    for remaining in [0, 1] {
        Script::up(1, 0).receive("R_RDY").send("F").idle(remaining).breaks(&[]);
    }
}

#[test]
fn so_may_a_false_checkpoint_with_an_rrdy_behind_it() {
    for remaining in [6, 8] {
        let claims_three_of_two = Script::up(8, 2).send("F ...... F ...... F").receive("R_RDY .. BB_SCr .. R_RDY");
        claims_three_of_two.send("F .. BB_SCs").idle(remaining).breaks(&[]);
    }
}

#[test]
fn a_checkpoint_restores_exactly_what_was_lost() {
    let one_lost = || Script::up(2, 1).send("F ...... F .. BB_SCs ...").receive("R_RDY .. BB_SCr");
    one_lost().idle(2).breaks(&[]);
    one_lost().idle(1).breaks(&[Rule::CreditCount]);
}

#[test]
fn a_provably_false_checkpoint_restores_nothing() {
    let claims_three = || Script::up(8, 2).send("F ...... F").receive("R_RDY .. BB_SCr");
    claims_three().idle(7).breaks(&[]);
    claims_three().idle(8).breaks(&[Rule::CreditCount]);
}

#[test]
fn a_surplus_makes_no_credit_at_a_checkpoint_unless_damage_explains_it() {
    let three_come_back = |damaged: usize| {
        let sent = Script::up(8, 1).send(&"F ...... F .. BB_SCs ... ".repeat(2));
        let noise = [Word::new(0xBC, true), Word::named("IDLE"), Word::named("IDLE")].repeat(damaged);
        sent.receive("R_RDY ..").receive_words(noise).receive("R_RDY .. R_RDY .. BB_SCr")
    };
    for (damaged, right, wrong) in [(0, 7, 8), (1, 7, 8), (2, 8, 7)] {
        three_come_back(damaged).idle(right).breaks(&[]);
        three_come_back(damaged).idle(wrong).breaks(&[Rule::CreditCount]);
    }
    let three_frames = || Script::up(8, 1).owing(3).receive(".. BB_SCs").send("R_RDY .. R_RDY .. BB_SCr .. R_RDY ..");
    three_frames().idle(8).breaks(&[]);
    three_frames().send("R_RDY").breaks(&[Rule::UnearnedRrdy]);
}

#[test]
fn a_port_may_show_no_credit_as_its_link_comes_up_and_goes_down_but_not_throughout() {
    let down = || Script::up(4, 0).with(|status| (status.link_up, status.tx_credit_remaining) = (false, 0));
    down().send(&".".repeat(130)).send("LR LR LR").breaks(&[]);
    down().idle(0).breaks(&[Rule::CreditCount]);
}

#[test]
fn an_rrdy_must_be_earned() {
    Script::up(4, 0).owing(1).send("R_RDY .. R_RDY").breaks(&[Rule::UnearnedRrdy]);
    Script::up(4, 1).owing(1).receive(".. BB_SCs").send("R_RDY .. R_RDY .. BB_SCr").idle(4).breaks(&[]);
}

#[test]
fn an_rrdy_needs_a_free_buffer_and_then_must_leave() {
    let holding = |frames| Script::up(4, 0).receive("F").with(|status| status.buffers_used = frames);
    holding(1).idle(4).breaks(&[]);
    holding(0).send("R_RDY").breaks(&[Rule::BufferNotFree]);
    Script::up(4, 0).owing(1).idle(4).breaks(&[Rule::RrdyWithheld]);
    Script::up(4, 0).receive_words(frame(&[7; 6], 1, "EOFn")).idle(4).breaks(&[Rule::RrdyWithheld]);
}

#[test]
fn the_buffers_in_use_are_not_taken_on_trust() {
    Script::up(4, 0).receive("F").idle(4).breaks(&[Rule::BufferCount]);
    Script::up(4, 0).owing(1).with(|status| status.buffers_used = 1).idle(4).breaks(&[Rule::BufferCount]);
}

#[test]
fn nor_is_the_link_being_up() {
    Script::active().idle(1).breaks(&[]);
    Script::active().with(|status| status.link_up = true).idle(1).breaks(&[Rule::Login]);
    let denies = Script::logged_in(flogi(9, 0), accept(2, 0, 2112));
    assert!(denies.monitor.link_up() && !denies.status.link_up);
    denies.idle(1).breaks(&[Rule::CreditCount]);
}

#[test]
fn an_accept_starts_the_counts_on_the_live_link() {
    let fabric = || Script::active().receive_words(flogi(2, 1)).send("R_RDY ...").send_words(accept(9, 1, 2112));
    let two_sent = || fabric().receive("R_RDY .....").send("F ...... F .. BB_SCs ...");
    two_sent().send("F").breaks(&[Rule::NoCredit]);
    two_sent().receive("R_RDY .. R_RDY .. BB_SCr").idle(2).breaks(&[]);
    // This peer counts the accept's R_RDY, or else has lost one.
    two_sent().receive("R_RDY .. BB_SCr").idle(1).breaks(&[]);
    two_sent().receive("R_RDY .. BB_SCr").idle(2).breaks(&[Rule::CreditCount]);
}

#[test]
fn a_moment_of_darkness_must_take_the_link_down() {
    let dark = || Script::up(1, 0).receive_words(vec![Word::DARK]);
    dark().send(&".".repeat(40)).send("F").breaks(&[Rule::NotActive]);
    dark().send("...... NOS NOS NOS LR LR LR ...... F").breaks(&[]);
}

#[test]
fn checkpoints_keep_their_place() {
    Script::up(8, 1).send("F ...... F .. BB_SCs ... F").breaks(&[]);
    Script::up(8, 1).send("F ...... F ...... F").breaks(&[Rule::CheckpointMissing]);
    Script::up(8, 1).send("F ...... F").idle(6).breaks(&[Rule::CheckpointMissing]);
    Script::up(8, 1).send("F .. BB_SCs").breaks(&[Rule::CheckpointEarly]);
    Script::up(8, 0).send("BB_SCr").breaks(&[Rule::CheckpointEarly]);
    Script::up(8, 1).owing(3).send("R_RDY .. R_RDY .. R_RDY").breaks(&[Rule::CheckpointMissing]);
}

#[test]
fn gaps_and_fill_words_are_counted_exactly() {
    let owing = || Script::up(8, 0).owing(2);
    owing().send("F .. R_RDY .. R_RDY .. F").breaks(&[]);
    owing().send("F ..... F").breaks(&[Rule::Gap]);
    owing().send("F . R_RDY").breaks(&[Rule::Fill]);
    owing().send("R_RDY . R_RDY").breaks(&[Rule::Fill]);
    owing().send("R_RDY . F").breaks(&[Rule::Fill]);
    owing().send("LR LR LR ..... F").breaks(&[Rule::Fill]);
}

#[test]
fn only_a_primitive_sequence_may_cut_a_frame_off() {
    Script::up(8, 0).send("SOFi3 data LR LR").breaks(&[]);
    for broken in ["SOFi3 data .", "SOFi3 data SOFi3", "data", "EOFn"] {
        Script::up(8, 0).send(broken).breaks(&[Rule::Framing]);
    }
    Script::up(8, 0).send_words(vec![Word::new(0x0102_03BC, true)]).breaks(&[Rule::Framing]);
}

#[test]
fn a_malformed_frame_must_be_flagged() {
    let port = || Script::up(8, 0).with(|status| status.tx_credit_remaining = 7);
    let sends = |words: &[u32], damage, eof| port().send_words(frame(words, damage, eof));
    sends(&[7; 534], 0, "EOFt").breaks(&[]);
    sends(&[7; 535], 0, "EOFt").breaks(&[Rule::Length]);
    sends(&[7; 5], 0, "EOFn").breaks(&[Rule::Length]);
    sends(&[7; 6], 1, "EOFn").breaks(&[Rule::Crc]);
    sends(&[7; 2], 1, "EOFa").breaks(&[]);
}

#[test]
fn nothing_goes_out_during_a_link_reset_and_credit_is_full_after_it() {
    let lr = std::iter::repeat(Word::named("LR"));
    let late_frame = words(&format!("{} F", ".".repeat(40)));
    Script::up(1, 0).play(late_frame.into_iter().zip(lr)).breaks(&[Rule::NotActive]);
    Script::up(1, 0).send("F LR LR LR ...... F").breaks(&[]);
    Script::up(1, 0).send("F").receive("LR LR ....").send("F").breaks(&[Rule::NoCredit]);
}

#[test]
fn terms_come_from_the_login_frames() {
    let link = |theirs| Script::logged_in(flogi(9, 1), theirs);
    link(accept(2, 0, 2112)).send("F ...... F ...... F").breaks(&[Rule::NoCredit]);
    link(accept(9, 2, 2112)).send("F ...... F .. BB_SCs").breaks(&[Rule::CheckpointEarly]);
    link(accept(9, 0, 256)).send_words(frame(&[7; 71], 0, "EOFn")).breaks(&[Rule::Length]);
    link(words("F")).send("F").breaks(&[Rule::Login]);
}

#[test]
fn a_violation_carries_its_cycle_and_the_words_round_it() {
    let script = Script::up(8, 0).send("F ..... F");
    let violation = &script.monitor.violations()[0];
    let sent: Vec<_> = violation.words.iter().map(|moment| moment.sent.name()).collect();
    assert_eq!(violation.cycle, 20);
    assert_eq!(sent[6..14], ["EOFn", "IDLE", "IDLE", "IDLE", "IDLE", "IDLE", "SOFi3", "data"]);
    assert_eq!(violation.words.last().unwrap().cycle, 24);
}

#[test]
fn usage_counts_frames_and_six_words_after_each() {
    let usage = |text| Script::up(8, 0).send(text).monitor.usage();
    assert_eq!(usage("F .......... F .........."), Usage { first_sof: Some(6), busy_cycles: 30, busy_until: 40 });
    assert_eq!(usage("F ..").busy_cycles, 11);
    assert_eq!(usage("F ...... SOFi3 data").busy_cycles, 17);
}

fn with_lanes(credits: u32) -> Script {
    let mut script = Script::up(credits, 0);
    script.monitor.lanes = Some(Box::default());
    script
}

fn on_lane(lane: u32) -> Vec<Word> {
    [frame(&[lane; 6], 0, "EOFn"), words("......")].concat()
}

#[test]
fn each_lane_spends_and_regains_only_its_own_credit() {
    let spent = || with_lanes(1).send_words(on_lane(0)).send_words(on_lane(2));
    spent().receive("VC_RDY2").send_words(on_lane(2)).idle(0).breaks(&[]);
    spent().receive("VC_RDY0").send_words(on_lane(2)).breaks(&[Rule::NoCredit]);
    spent().receive("VC_RDY0").idle(1).breaks(&[Rule::CreditCount]);
}

#[test]
fn a_frame_is_answered_by_the_vc_rdy_of_its_lane() {
    let received = || with_lanes(2).delivered(on_lane(1), 1);
    received().send("VC_RDY1").idle(2).breaks(&[]);
    received().send("VC_RDY3").breaks(&[Rule::UnearnedRrdy]);
    received().send("R_RDY").breaks(&[Rule::UnearnedRrdy]);
    received().idle(2).breaks(&[Rule::RrdyWithheld]);
    with_lanes(2).receive_words(on_lane(1)).send("VC_RDY1").breaks(&[Rule::BufferNotFree]);
    Script::up(2, 0).receive("F").send("VC_RDY0").breaks(&[Rule::Framing]);
}
