//! A recorded port's words: where to start judging them, and where to start counting.

use bbcredit_hdl::registers::counters as c;

use super::LinePin;
use crate::monitor::Purpose;
use crate::onlooker::Want;
use crate::sample::Sample;
use crate::stream::FrameLog;
use crate::word::Meaning;
use crate::{Frame, Monitor, PortStatus, Rule, Timeline, WireCounts, Word};

/// Frames after these are not measured.
const MEASURED_FRAMES: usize = 1 << 14;

/// What a recording does not show.
#[derive(Clone, Debug, Default)]
pub struct RecordingTerms {
    /// The transmit credits, the receive credits and BB_SC_N, until a login gives others.
    pub credits: Option<[u32; 3]>,
    /// Word times in a cycle of the port's clock.
    pub words_per_clock: u32,
    /// The port returns credit with VC_RDY.
    pub has_lanes: bool,
    /// Cycles beyond our own port's that it may take to act on a word.
    pub latency: u32,
    /// Cycles for which it may hold an owed R_RDY back.
    pub longest_hold: u32,
    /// Rules that it is not held to.
    pub waived: Vec<Rule>,
    /// How many violations to keep.
    pub violations: usize,
    /// Frames are kept for [`RecordedLink::take_frames`].
    pub keeps_frames: bool,
}

/// One end of a recorded link.
#[derive(Default)]
pub struct RecordedLink {
    /// It judges the port.
    pub monitor: Monitor,
    /// Since the end of the login.
    pub counts: WireCounts,
    /// Since the start of the recording.
    pub timeline: Timeline,
    /// The port's pins in the last cycle, or what the wire implies for those that are missing.
    pub status: PortStatus,
    /// Word times so far.
    pub cycle: u64,
    /// Those for which the link was down, since the counts began.
    pub down: u64,
    /// The recording began, or went on after a gap, on a link that was active.
    pub has_joined: bool,
    /// Frames of its own were under way then.
    pub joined_traffic: bool,
    /// Frames that it had received were unanswered then.
    pub joined_arrivals: bool,
    /// A frame has arrived on a link that was seen to come up, so that every buffer could be followed.
    pub followed_buffers: bool,
    /// The link is still the one that was joined.
    is_as_joined: bool,
    /// A port has asked to log in.
    pub saw_login: bool,
    /// A frame has crossed that is no part of a login.
    pub saw_traffic: bool,
    /// A checkpoint has crossed.
    pub saw_checkpoint: bool,
    /// The words in each of the first frames that it received, since the counts began.
    pub received_words: Vec<u32>,
    /// When the first of its received frames began, when the latest did, and when the last ended.
    arrivals: Option<[u64; 3]>,
    /// The port has sent an ordered set since its reset, so that its words mean something.
    is_in_sight: bool,
    /// Its next word follows a reset.
    is_fresh: bool,
    carries_traffic: bool,
    shows_credit: bool,
    shows_stream: bool,
    last_sent: Word,
    want: Option<Want>,
    frames: Option<[FrameLog; 2]>,
}

impl RecordedLink {
    pub(super) fn new(terms: RecordingTerms, has: impl Fn(LinePin) -> bool) -> Self {
        let mut monitor = if terms.has_lanes { Monitor::with_lanes() } else { Monitor::default() };
        let (settings, shows_stream) = (&mut monitor.settings, has(LinePin::StreamValid));
        if let Some(credits) = terms.credits {
            [settings.tx_credits, settings.rx_credits, settings.bb_sc_n] = credits;
        }
        (settings.logs_in, settings.words_per_clock) = (terms.credits.is_none(), terms.words_per_clock);
        // A frame may wait in an output register. With no stream in sight, any number may have been read.
        settings.read_ahead = if shows_stream { 1 } else { u32::MAX / 2 };
        monitor.allow_guest(terms.latency);
        monitor.allow_guest_port();
        monitor.keep_violations(terms.violations);
        monitor.allow_holding(terms.longest_hold);
        terms.waived.into_iter().for_each(|rule| monitor.waive(rule));
        let frames = terms.keeps_frames.then(Default::default);
        Self { monitor, shows_credit: has(LinePin::TxCredit), shows_stream, frames, ..Self::default() }
    }

    /// The frames that have ended since the last call: those sent, and those received.
    pub fn take_frames(&mut self) -> [Vec<Frame>; 2] {
        self.frames.as_mut().map(|logs| logs.each_mut().map(|log| std::mem::take(&mut log.frames))).unwrap_or_default()
    }

    /// Whether frames have crossed on terms that neither a login nor the caller gave.
    pub fn lacks_terms(&self) -> bool {
        self.saw_traffic && self.monitor.settings.logs_in && !self.saw_login
    }

    /// The transmit credits, the receive credits and BB_SC_N in force.
    pub fn terms(&self) -> [u32; 3] {
        let [tx_credits, rx_credits, bb_sc_n, _] = self.monitor.terms();
        [tx_credits, rx_credits, bb_sc_n]
    }

    /// Whether it may have had a frame to send in the last cycle.
    pub fn is_waiting(&self) -> bool {
        self.want.is_some_and(|want| want.is_waiting.or(want.is_offering) != Some(false))
    }

    /// The word times from the start of the first frame that it received to the end of the last.
    pub fn receiving_span(&self) -> u64 {
        self.arrivals.map_or(0, |[first, _, end]| end - first)
    }

    fn measure_arrival(&mut self, cycle: u64, received: Word, is_in_frame: bool) {
        match (received.meaning(), &mut self.arrivals) {
            (Meaning::Sof, arrivals) => arrivals.get_or_insert([cycle; 3])[1] = cycle,
            (Meaning::Eof { .. }, Some([_, latest, end])) if is_in_frame => {
                *end = cycle;
                if self.received_words.len() < MEASURED_FRAMES {
                    self.received_words.push((cycle + 1 - *latest) as u32);
                }
            }
            _ => {}
        }
    }

    pub(super) fn is_live(&self) -> bool {
        self.is_in_sight && self.monitor.is_active()
    }

    pub(super) fn lose_sight(&mut self, is_reset: bool) {
        if is_reset && !self.is_fresh {
            self.monitor.restart();
        }
        (self.is_in_sight, self.is_fresh) = (false, is_reset);
    }

    pub(super) fn beat_taken(&mut self, is_last: bool) {
        // Only a port that cuts through delivers before it holds a whole frame.
        self.monitor.settings.cut_through |=
            self.counts.in_frame()[1] && self.monitor.implied_status().buffers_used == 0;
        if is_last {
            self.monitor.packet_read(0);
        }
    }

    pub(super) fn rest(&mut self, cycles: u64) {
        self.cycle += cycles;
        let Some(want) = self.want.filter(|_| self.is_in_sight) else { return };
        self.monitor.rest(cycles);
        self.counts.add(c::ELAPSED_CYCLES, cycles);
        self.counts.waits.observe(self.last_sent, Word::IDLE, want, cycles);
        self.down += cycles * u64::from(!want.link_up);
    }

    /// Whether judging can start at this word.
    fn comes_in_sight(&mut self, sent: Option<Word>) -> bool {
        match sent.map_or(Meaning::Invalid, Word::meaning) {
            Meaning::Data | Meaning::Eof { .. } if !self.is_fresh => {
                self.joined_traffic |= sent != Some(Word::new(0, false))
            }
            Meaning::Data | Meaning::Eof { .. } | Meaning::Invalid | Meaning::Dark => {}
            Meaning::Reset | Meaning::Offline => self.is_in_sight = true,
            Meaning::Fill if self.is_fresh => self.is_in_sight = true,
            _ if self.is_fresh => {}
            _ => {
                self.monitor.join();
                (self.is_in_sight, self.has_joined, self.is_as_joined) = (true, true, true);
            }
        }
        self.is_in_sight
    }

    /// One word time. `sent` is `None` for X, and `shown` puts the port's own pins in place of what the wire implies.
    pub(super) fn observe(
        &mut self,
        sent: Option<Word>,
        received: Word,
        shown: impl Fn(PortStatus) -> PortStatus,
        (is_offering, is_waiting): (Option<bool>, Option<bool>),
    ) {
        let cycle = self.cycle;
        self.cycle += 1;
        if sent.is_none() && self.is_in_sight && !self.monitor.is_active() {
            self.is_fresh = false;
            self.lose_sight(true);
        }
        if !self.is_in_sight && !self.comes_in_sight(sent) {
            return;
        }
        let in_frame = self.counts.in_frame();
        let sent = sent.unwrap_or(if in_frame[0] { Word::new(0, false) } else { Word::IDLE });
        self.is_fresh &= !matches!(sent.meaning(), Meaning::Sof | Meaning::Rrdy) && !self.monitor.is_active();
        let ends_login = self.follow_frames([sent, received], in_frame);
        self.measure_arrival(cycle, received, in_frame[1]);

        let implied = self.monitor.implied_status();
        self.is_as_joined &= self.monitor.link_up();
        if self.is_as_joined {
            let is_return = |word: Word| matches!(word.meaning(), Meaning::Rrdy | Meaning::VcRdy(_));
            self.joined_traffic |= is_return(received) && implied.tx_credit_remaining == self.terms()[0];
            self.joined_arrivals |= is_return(sent) && self.monitor.surely_unanswered() == 0;
        }
        self.followed_buffers |= !self.is_as_joined && self.saw_traffic && in_frame[1];
        // With no stream in sight the monitor cannot follow the buffers, whatever the pins show.
        let buffers_used = if self.shows_stream { shown(implied).buffers_used } else { 0 };
        self.monitor.observe(cycle, sent, received, || PortStatus { buffers_used, ..shown(implied) });
        self.monitor.follow_lanes();

        let mut implied = self.monitor.implied_status();
        if self.is_as_joined {
            implied.rx_credit_remaining = self.terms()[1].saturating_sub(self.monitor.surely_unanswered());
        }
        if !self.shows_stream {
            implied.buffers_used = self.terms()[1].saturating_sub(implied.rx_credit_remaining);
        }
        let status = shown(implied);
        let is_known =
            self.shows_credit || !(self.is_as_joined && self.joined_traffic) || status.tx_credit_remaining == 0;
        let is_spent = is_known.then_some(status.tx_credit_remaining == 0);
        let want = Want { link_up: status.link_up, is_spent, is_offering, is_waiting };
        self.counts.observe(&mut self.monitor, sent, received, status);
        let ran_out = self.counts.waits.observe(sent, received, want, 1);
        self.counts.add(c::TX_TRANSITIONS_TO_ZERO, ran_out.into());
        self.down += u64::from(!status.link_up);
        self.timeline.add(cycle, &Sample { tapped: sent, sent, received, status });
        for (log, word) in self.frames.iter_mut().flatten().zip([sent, received]) {
            log.add_word(cycle, word);
        }

        let is_quiet = !self.saw_traffic && self.counts.in_frame() == [false; 2];
        if is_quiet && (ends_login || !status.link_up || !self.status.link_up) {
            self.counts.clear();
            self.monitor.restart_usage();
            (self.down, self.arrivals) = (0, None);
            self.received_words.clear();
        }
        (self.status, self.want, self.last_sent) = (status, Some(want), sent);
    }

    /// Looks at each frame that these words end, before the monitor does. Says whether one was of a login.
    fn follow_frames(&mut self, words: [Word; 2], in_frame: [bool; 2]) -> bool {
        self.carries_traffic &= self.monitor.is_active();
        self.saw_checkpoint |= words.iter().any(|word| matches!(word.meaning(), Meaning::BbScs | Meaning::BbScr));
        let mut ends_login = false;
        for side in (0..2).filter(|&side| in_frame[side] && matches!(words[side].meaning(), Meaning::Eof { .. })) {
            match self.monitor.purpose(side == 0) {
                Some(Purpose::Request) if !self.carries_traffic => {
                    if !self.monitor.settings.logs_in {
                        self.monitor.expect_login();
                    }
                    (self.saw_login, ends_login) = (true, true);
                }
                Some(Purpose::Request | Purpose::Login) => ends_login = true,
                None if side == 1 && !self.monitor.link_up() => {}
                Some(Purpose::Traffic) | None => (self.saw_traffic, self.carries_traffic) = (true, true),
            }
        }
        ends_login
    }
}
