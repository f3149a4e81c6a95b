//! The monitor's own account of credit.
//!
//! A port acts on a word some cycles after it arrives. So whether it refuses a doubtful claim, such
//! as a surplus R_RDY, can turn on what it sends meanwhile. The ledger then keeps both outcomes as a
//! range. Without doubtful claims each range is a single number.

use super::PortStatus;
use super::damage::Damage;
use super::login::LoginTerms;
use super::violation::{LATENCY, Log, Rule};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Bounds {
    least: u32,
    most: u32,
}

impl Bounds {
    fn add(&mut self, count: u32) {
        *self = Self { least: self.least.saturating_add(count), most: self.most.saturating_add(count) };
    }

    fn take(&mut self, count: u32) {
        *self = Self { least: self.least.saturating_sub(count), most: self.most.saturating_sub(count) };
    }
}

/// Frames or R_RDYs since their last checkpoint, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Period {
    sent: u32,
    received: u32,
    damage: Damage,
    /// The period of those sent, or of those received, began before the monitor was watching.
    sent_earlier: bool,
    received_earlier: bool,
    found: Found,
}

/// The words that checkpoints have found lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Found {
    pub surely: u32,
    /// At most this many, in a period whose start was not seen.
    pub perhaps: u32,
}

impl Period {
    fn is_due(&self, terms: &LoginTerms) -> bool {
        terms.period() == Some(self.sent)
    }

    fn send(&mut self, checkpoint: &str, terms: &LoginTerms, log: &mut Log) {
        if self.is_due(terms) {
            log.report(Rule::CheckpointMissing, format_args!("no {checkpoint} went out after {}", self.sent));
            self.sent = 0;
        }
        self.sent = self.sent.wrapping_add(1);
    }

    fn send_checkpoint(&mut self, checkpoint: &str, terms: &LoginTerms, log: &mut Log) {
        match terms.period() {
            None => log.report(Rule::CheckpointEarly, format_args!("{checkpoint} went out with recovery off")),
            Some(period) if period != self.sent && !self.sent_earlier => {
                log.report(
                    Rule::CheckpointEarly,
                    format_args!("{checkpoint} went out after {} of {period}", self.sent),
                );
            }
            Some(_) => {}
        }
        (self.sent, self.sent_earlier) = (0, false);
    }

    /// If the arriving checkpoint ends a period whose start was not seen: the most that it can restore.
    fn receive_first_checkpoint(&mut self, terms: &LoginTerms) -> Option<u32> {
        let period = terms.period().filter(|_| std::mem::take(&mut self.received_earlier))?;
        self.found.perhaps = period.checked_sub(std::mem::take(&mut self.received).max(1)).unwrap_or(period - 1);
        Some(self.found.perhaps)
    }

    /// How many the arriving checkpoint restores. More than a period before it is a surplus, and restores none,
    /// unless damage accounts for its claim and for a lost checkpoint too.
    fn receive_checkpoint(&mut self, terms: &LoginTerms, now: u64, refusal: &mut Refusal) -> u32 {
        const MOST_EXPLAINED: u32 = 127;
        let Some(period) = terms.period() else { return 0 };
        let (claim, damage) = (self.received.wrapping_neg() % period, self.damage.close(now));
        // A claim of just the most is refused if the word that brought it there came in the cycle before.
        if self.received > period && claim > 0 && (*damage.start() <= claim || claim >= MOST_EXPLAINED) {
            let is_sure = *damage.end() <= claim || claim > MOST_EXPLAINED;
            *refusal = (*refusal).max(if is_sure { Refusal::Sure } else { Refusal::Possible });
            return 0;
        }
        self.received = 0;
        claim
    }
}

/// Whether our port has kept a checkpoint from its engine, in order of growing doubt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refusal {
    #[default]
    Never,
    Sure,
    /// The wire cannot tell, so the port's account may have parted from ours.
    Possible,
}

/// After a login on the live link, the peer may or may not count the accept's R_RDY toward its first BB_SCr.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct AfterAccept {
    unanswered: bool,
    before_first_checkpoint: bool,
    /// It seems to have, so each BB_SCr stands for the R_RDY after it too.
    counted: bool,
    checkpoint_waits: bool,
}

/// What the wire says of a frame that has arrived.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Kept,
    Dropped,
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct WireLedger {
    /// Frames sent and not answered.
    outstanding: Bounds,
    /// Frames received and not answered.
    unanswered: Bounds,
    /// Frames in receive buffers: those that arrived and were not dropped, less those read from the stream.
    held: Bounds,
    is_arriving: bool,
    /// An R_RDY has gone before its frame, so those that are unanswered no longer bound those that are held.
    answers_early: bool,
    frames: Period,
    rrdys: Period,
    after_accept: AfterAccept,
    /// Frames that, if sent before `doubt_ends`, may yet make a refused claim good.
    shortfall: u32,
    doubt_ends: u64,
    pub refusal: Refusal,
}

impl WireLedger {
    /// The account as the port's accept leaves.
    pub fn after_accept() -> Self {
        let after_accept = AfterAccept { unanswered: true, before_first_checkpoint: true, ..AfterAccept::default() };
        Self { after_accept, ..Self::default() }
    }

    /// The account of a link that was active before the monitor was watching.
    pub fn under_way(terms: &LoginTerms) -> Self {
        let period = Period { sent_earlier: true, received_earlier: true, ..Period::default() };
        let [outstanding, held] = [terms.tx_credits, terms.rx_credits].map(|most| Bounds { least: 0, most });
        Self { outstanding, unanswered: held, held, frames: period, rrdys: period, ..Self::default() }
    }

    /// Nothing was under way after all.
    pub fn settle(&mut self) {
        for bounds in [&mut self.outstanding, &mut self.unanswered] {
            bounds.most = bounds.least;
        }
    }

    pub fn take_found(&mut self) -> [Found; 2] {
        [&mut self.rrdys.found, &mut self.frames.found].map(std::mem::take)
    }

    /// Whether the next R_RDY is that of the accept.
    pub fn awaits_accept(&self) -> bool {
        self.after_accept.unanswered
    }

    /// Lanes as the status pins show them: the credit of the lowest, and the buffers of all.
    pub fn combined(lanes: &[Self]) -> Self {
        let mut all = Self::default();
        for lane in lanes {
            all.outstanding.least = all.outstanding.least.max(lane.outstanding.least);
            all.outstanding.most = all.outstanding.most.max(lane.outstanding.most);
            all.unanswered.add(lane.unanswered.most);
            all.held = Bounds { least: all.held.least + lane.held.least, most: all.held.most + lane.held.most };
            all.frames.received = all.frames.received.wrapping_add(lane.frames.received);
            all.rrdys.received = all.rrdys.received.wrapping_add(lane.rrdys.received);
        }
        all
    }

    /// Frames that are surely outstanding, and frames that may be unanswered.
    pub fn balance(&self) -> (u32, u32) {
        (self.outstanding.least, self.unanswered.most)
    }

    pub fn surely_unanswered(&self) -> u32 {
        self.unanswered.least
    }

    pub fn surely_held(&self) -> u32 {
        self.held.least
    }

    pub fn frame_sent(&mut self, terms: &LoginTerms, log: &mut Log) {
        if self.outstanding.least >= terms.tx_credits {
            let (count, credits) = (self.outstanding.least, terms.tx_credits);
            log.report(Rule::NoCredit, format_args!("a frame started with {count} unanswered, on {credits} credits"));
        }
        self.outstanding.add(1);
        self.shortfall = self.shortfall.saturating_sub(1);
        if log.now < self.doubt_ends && self.shortfall == 0 {
            self.outstanding.least = 0;
        }
        self.frames.send("BB_SCs", terms, log);
    }

    /// The port may free `read_ahead` buffers before their frames have left the stream.
    pub fn rrdy_sent(&mut self, read_ahead: u32, terms: &LoginTerms, log: &mut Log) {
        let held = self.held.least.saturating_sub(read_ahead);
        if self.unanswered.most == 0 {
            log.report(Rule::UnearnedRrdy, format_args!("an R_RDY went out with every frame already answered"));
        } else if self.unanswered.most <= held {
            log.report(Rule::BufferNotFree, format_args!("all {held} unanswered frames are still in buffers"));
        }
        self.answers_early |= (1..=held + u32::from(self.is_arriving)).contains(&self.unanswered.most);
        self.unanswered.take(1);
        if !self.answers_early {
            self.held.most = self.held.most.min(self.unanswered.most + read_ahead).max(self.held.least);
        }
        self.rrdys.send("BB_SCr", terms, log);
    }

    pub fn bb_scs_sent(&mut self, terms: &LoginTerms, log: &mut Log) {
        self.frames.send_checkpoint("BB_SCs", terms, log);
    }

    pub fn bb_scr_sent(&mut self, terms: &LoginTerms, log: &mut Log) {
        self.rrdys.send_checkpoint("BB_SCr", terms, log);
    }

    /// Says whether the peer had the credit for it, so that it is sure of a buffer.
    pub fn frame_received(&mut self, terms: &LoginTerms) -> bool {
        self.unanswered.add(1);
        self.held.most += 1;
        self.frames.received = self.frames.received.wrapping_add(1);
        self.is_arriving = true;
        self.unanswered.most <= terms.rx_credits && !(self.answers_early && self.held.most > terms.rx_credits)
    }

    pub fn frame_ended(&mut self, fate: Fate) {
        self.is_arriving = false;
        match fate {
            Fate::Kept => self.held.least += 1,
            Fate::Dropped => self.held.most = self.held.most.saturating_sub(1),
            Fate::Unknown => {}
        }
        self.held.most = self.held.most.max(self.held.least);
    }

    pub fn damage_received(&mut self, now: u64) {
        self.frames.damage.note(now);
        self.rrdys.damage.note(now);
    }

    pub fn packet_read(&mut self) {
        self.held.take(1);
    }

    /// `acts_by` is when the port will have acted on it.
    pub fn rrdy_received(&mut self, terms: &LoginTerms, now: u64, acts_by: u64) {
        if std::mem::take(&mut self.after_accept.unanswered) {
            return;
        }
        self.rrdys.received = self.rrdys.received.wrapping_add(1);
        self.claim(1, now, acts_by);
        if std::mem::take(&mut self.after_accept.checkpoint_waits) {
            self.restore(terms, now, acts_by);
        }
    }

    pub fn bb_scr_received(&mut self, terms: &LoginTerms, now: u64, acts_by: u64) {
        let after_accept = &mut self.after_accept;
        if std::mem::take(&mut after_accept.before_first_checkpoint) {
            after_accept.counted = terms.period().is_some_and(|period| !self.rrdys.received.is_multiple_of(period));
        }
        after_accept.checkpoint_waits = after_accept.counted;
        if !after_accept.counted {
            self.restore(terms, now, acts_by);
        }
    }

    /// If the claim that is acted on by `acts_by` was false, the port may have taken all its credit back for it.
    pub fn allow_clamping(&mut self, acts_by: u64) {
        if self.doubt_ends == acts_by {
            self.outstanding.least = 0;
        }
    }

    fn restore(&mut self, terms: &LoginTerms, now: u64, acts_by: u64) {
        if let Some(most) = self.rrdys.receive_first_checkpoint(terms) {
            return self.outstanding.least = self.outstanding.least.saturating_sub(most);
        }
        let lost = self.rrdys.receive_checkpoint(terms, now, &mut self.refusal);
        self.rrdys.found.surely = if lost <= self.outstanding.most { lost } else { 0 };
        self.claim(lost, now, acts_by);
    }

    fn claim(&mut self, count: u32, now: u64, acts_by: u64) {
        if count <= self.outstanding.least {
            return self.outstanding.take(count);
        }
        let shortfall = count.saturating_sub(self.outstanding.most);
        if count == 1 {
            self.outstanding.take(1);
        } else if count <= self.outstanding.most {
            self.outstanding.least = 0;
        }
        self.shortfall = if now < self.doubt_ends { self.shortfall.min(shortfall) } else { shortfall };
        self.doubt_ends = acts_by;
    }

    pub fn bb_scs_received(&mut self, terms: &LoginTerms, now: u64) {
        /// R_RDYs that can leave before the port acts, each making room for one more lost frame.
        const MEANWHILE: u32 = LATENCY as u32 / 3;
        if let Some(most) = self.frames.receive_first_checkpoint(terms) {
            return self.unanswered.most += most;
        }
        let lost = self.frames.receive_checkpoint(terms, now, &mut self.refusal);
        self.frames.found.surely =
            if lost <= terms.rx_credits.saturating_sub(self.unanswered.least) { lost } else { 0 };
        if lost <= terms.rx_credits.saturating_sub(self.unanswered.most) {
            self.unanswered.add(lost);
        } else if lost <= terms.rx_credits.saturating_sub(self.unanswered.least.saturating_sub(MEANWHILE)) {
            self.unanswered.most += lost;
        }
    }

    /// What would be wrong if the port stayed like this. Any of it is normal for a few cycles.
    pub fn unsettled(&self, status: &PortStatus, terms: &LoginTerms, read_ahead: u32, sending: bool) -> Option<Rule> {
        let remaining = |outstanding| terms.tx_credits.saturating_sub(outstanding);
        if !(remaining(self.outstanding.most)..=remaining(self.outstanding.least)).contains(&status.tx_credit_remaining)
        {
            Some(Rule::CreditCount)
        } else if !(self.held.least.saturating_sub(read_ahead)..=self.held.most).contains(&status.buffers_used) {
            Some(Rule::BufferCount)
        } else if sending {
            None
        } else if self.frames.is_due(terms) || self.rrdys.is_due(terms) {
            Some(Rule::CheckpointMissing)
        } else {
            (self.unanswered.least > self.held.most).then_some(Rule::RrdyWithheld)
        }
    }

    pub fn report_unsettled(&self, rule: Rule, status: &PortStatus, terms: &LoginTerms, log: &mut Log) {
        let held = self.held.most;
        match rule {
            Rule::CreditCount => {
                let (shown, implied) =
                    (status.tx_credit_remaining, terms.tx_credits.saturating_sub(self.outstanding.least));
                log.report(rule, format_args!("the port shows {shown} credits, and the wire implies {implied}"));
            }
            Rule::BufferCount => {
                let shown = status.buffers_used;
                log.report(rule, format_args!("the port shows {shown} buffers in use, and the wire implies {held}"));
            }
            Rule::RrdyWithheld => {
                let frames = self.unanswered.least;
                log.report(
                    rule,
                    format_args!("{frames} frames are unanswered on an idle line, and {held} are in buffers"),
                );
            }
            Rule::Login => log.report(rule, format_args!("the port says that it is up, and no login was seen")),
            _ => log.report(rule, format_args!("a checkpoint is due, and the line is idle")),
        }
    }
}
