//! The wire monitor: an oracle that shares no logic with the gateware.
//!
//! It judges one port by the words that the port sent, before any injected fault, given the words
//! that really reached it. So a fault, and whatever a right port does about it, is no violation.

mod framing;
mod lanes;
mod ledger;
mod login;
#[cfg(test)]
mod tests;
mod violation;

use crate::Word;
use crate::word::Meaning;
pub use framing::Usage;
use framing::{Body, Framing, MAX_DATA_FIELD};
pub use lanes::Account;
pub(crate) use lanes::LANES;
use lanes::Lanes;
use ledger::{LATENCY, Ledger};
pub(crate) use login::advertised_credits;
use login::{Offer, Terms};
use violation::Log;
pub use violation::{Moment, Rule, Violation};

/// Cycles between looks at what should have settled.
const AUDIT_INTERVAL: u64 = 64;
/// A primitive sequence counts after this many equal words.
const SEQUENCE_RUN: u32 = 3;

/// What a port says of itself on its status pins. The monitor checks these claims against the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortStatus {
    /// A `LinkState` code.
    pub link_state: u8,
    /// Active and logged in.
    pub link_up: bool,
    /// The peer's credits less the frames not yet answered.
    pub tx_credit_remaining: u32,
    /// Our credits less the frames whose R_RDY has not left.
    pub rx_credit_remaining: u32,
    /// Receive buffers that hold a frame.
    pub buffers_used: u32,
    /// A frame waits for credit.
    pub tx_waiting: bool,
}

/// What the wire cannot tell the monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MonitorSettings {
    /// The port logs in. If so, the next three are read from the login frames instead.
    pub logs_in: bool,
    /// The peer's receive credits.
    pub tx_credits: u32,
    /// The port's own.
    pub rx_credits: u32,
    /// BB_SC_N.
    pub bb_sc_n: u32,
    /// Cycles for which the node holds arriving R_RDYs and BB_SCrs back.
    pub return_delay: u32,
}

impl Default for MonitorSettings {
    fn default() -> Self {
        use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS, TX_CREDITS};
        let (tx_credits, rx_credits, bb_sc_n) = (TX_CREDITS.default, RX_CREDITS.default, BB_SC_N.default);
        Self { logs_in: true, tx_credits, rx_credits, bb_sc_n, return_delay: 0 }
    }
}

/// One direction's last word.
struct Side {
    /// A fill word, whose repeats change nothing.
    resting: Word,
    meaning: Meaning,
}

impl Default for Side {
    fn default() -> Self {
        Self { resting: Word::NONE, meaning: Meaning::Dark }
    }
}

impl Side {
    fn note(&mut self, word: Word) -> Meaning {
        self.meaning = word.meaning();
        self.resting = if self.meaning == Meaning::Fill { word } else { Word::NONE };
        self.meaning
    }
}

/// Judges one port, cycle by cycle.
pub struct Monitor {
    /// What the wire cannot tell it. Changes count from the next time that the link comes up.
    pub settings: MonitorSettings,
    log: Log,
    tx: Side,
    rx: Side,
    framing: Framing,
    arriving: Body,
    /// The primitive sequence word arriving, how often in a row, and when last.
    run: (Word, u32, u64),
    /// Since when the link has not been active.
    down_since: Option<u64>,
    ours: Option<Offer>,
    theirs: Option<Offer>,
    logged_in: bool,
    terms: Terms,
    ledger: Ledger,
    lanes: Option<Box<Lanes>>,
    /// By then the port has acted on every return so far.
    acts_by: u64,
    /// What the last audit found, and whether that has been reported.
    suspicion: Option<(Rule, Ledger, bool)>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self {
            settings: MonitorSettings::default(),
            log: Log::default(),
            tx: Side::default(),
            rx: Side::default(),
            framing: Framing::default(),
            arriving: Body::default(),
            run: (Word::NONE, 0, 0),
            down_since: Some(0),
            ours: None,
            theirs: None,
            logged_in: false,
            terms: Terms::BEFORE_LOGIN,
            ledger: Ledger::default(),
            lanes: None,
            acts_by: 0,
            suspicion: None,
        }
    }
}

impl Monitor {
    /// Takes one cycle of the port. `status` is seldom called.
    #[inline]
    pub fn observe(&mut self, cycle: u64, sent: Word, received: Word, status: impl Fn() -> PortStatus) {
        self.log.remember(Moment { cycle, sent, received });
        if received.is_data() {
            self.rx = Side { resting: Word::NONE, meaning: Meaning::Data };
            if !self.logged_in {
                self.arriving.push(received);
            }
        } else if received != self.rx.resting {
            self.receive(received, &status);
        }
        if sent.is_data() && self.framing.body.open {
            self.framing.body.push(sent);
        } else if sent != self.tx.resting {
            self.send(sent, &status);
        }
        if self.log.now.is_multiple_of(AUDIT_INTERVAL) {
            self.audit(&status());
        }
    }

    /// The first violations.
    pub fn violations(&self) -> &[Violation] {
        &self.log.kept
    }

    /// How many there were in all.
    pub fn violation_count(&self) -> u64 {
        self.log.count
    }

    /// How much of the line the port's frames have taken.
    pub fn usage(&self) -> Usage {
        self.framing.usage(&self.log)
    }

    pub(crate) fn restart_usage(&mut self) {
        self.framing.usage = Usage::default();
    }

    #[inline(never)]
    fn receive(&mut self, word: Word, status: &impl Fn() -> PortStatus) {
        let (meaning, now) = (self.rx.note(word), self.log.now);
        // Noise may or may not end a frame, so only a known ordered set is taken to.
        let was_open = self.arriving.open;
        self.arriving.open &= meaning == Meaning::Invalid;
        match meaning {
            Meaning::Dark => self.go_down(true),
            Meaning::Reset | Meaning::Offline => {
                let (last, count, then) = self.run;
                self.run = (word, if (last, then + 1) == (word, now) { count.saturating_add(1) } else { 1 }, now);
                if self.run.1 >= SEQUENCE_RUN {
                    self.go_down(meaning == Meaning::Offline);
                }
            }
            Meaning::Fill => self.try_come_up(),
            _ if self.down_since.is_some() => {}
            Meaning::Sof => {
                self.arriving.begin();
                self.ledger.frame_received();
            }
            Meaning::Eof { good: true } if was_open && !self.logged_in => {
                self.check_login(status);
                if !self.logged_in {
                    self.theirs = self.arriving.sound().and_then(Offer::read).or(self.theirs);
                }
            }
            Meaning::Rrdy | Meaning::BbScr => {
                self.acts_by = self.acts_by.max(now + LATENCY + u64::from(self.settings.return_delay));
                if meaning == Meaning::Rrdy {
                    self.ledger.rrdy_received(now, self.acts_by);
                } else {
                    self.ledger.bb_scr_received(&self.terms, now, self.acts_by);
                }
            }
            Meaning::VcRdy(lane) => {
                if let Some(lanes) = &mut self.lanes {
                    self.acts_by = self.acts_by.max(now + LATENCY + u64::from(self.settings.return_delay));
                    lanes.ledgers[usize::from(lane)].rrdy_received(now, self.acts_by);
                }
            }
            Meaning::BbScs => self.ledger.bb_scs_received(&self.terms),
            Meaning::Data | Meaning::Eof { .. } | Meaning::Invalid => {}
        }
    }

    #[inline(never)]
    fn send(&mut self, word: Word, status: &impl Fn() -> PortStatus) {
        let meaning = self.tx.note(word);
        // Periodic traffic can show two audits the same ledger, though the port acted in between.
        if matches!(meaning, Meaning::Sof | Meaning::Rrdy | Meaning::VcRdy(_) | Meaning::BbScs | Meaning::BbScr) {
            self.suspicion = None;
        }
        match meaning {
            Meaning::Fill => {
                self.framing.between_frames(word, &mut self.log);
                self.try_come_up();
            }
            Meaning::Reset | Meaning::Offline => {
                self.framing.sequence(&self.log);
                self.go_down(meaning == Meaning::Offline);
            }
            Meaning::Sof => {
                self.framing.sof(word, &mut self.log);
                if self.may_send(word, status) && !self.uses_lanes() {
                    self.ledger.frame_sent(&self.terms, &mut self.log);
                }
            }
            Meaning::Eof { good } => {
                let frame = self.framing.eof(word, good, self.terms.data_field, &mut self.log);
                if !self.logged_in {
                    self.ours = frame.and_then(Offer::read).or(self.ours);
                }
            }
            Meaning::VcRdy(lane) => {
                self.framing.primitive(word, &mut self.log);
                if self.may_send(word, status) {
                    self.vc_rdy_sent(lane, status().buffers_used);
                }
            }
            Meaning::Rrdy | Meaning::BbScs | Meaning::BbScr => {
                self.framing.primitive(word, &mut self.log);
                if self.may_send(word, status) {
                    let uses_lanes = self.uses_lanes();
                    let Self { ledger, terms, log, .. } = self;
                    match meaning {
                        Meaning::Rrdy if uses_lanes => {
                            log.report(Rule::UnearnedRrdy, format_args!("an R_RDY went out on a link with lanes"));
                        }
                        Meaning::Rrdy => ledger.rrdy_sent(status().buffers_used, terms, log),
                        Meaning::BbScs => ledger.bb_scs_sent(terms, log),
                        _ => ledger.bb_scr_sent(terms, log),
                    }
                }
            }
            Meaning::Data => self.log.report(Rule::Framing, format_args!("a data word came outside a frame")),
            Meaning::Invalid | Meaning::Dark => {
                self.log.report(Rule::Framing, format_args!("{word} is no known ordered set"));
            }
        }
    }

    /// Whether the word counts. A port has a moment to notice that the link has gone down.
    fn may_send(&mut self, word: Word, status: &impl Fn() -> PortStatus) -> bool {
        match self.down_since {
            None => self.check_login(status),
            Some(since) if self.log.now > since + LATENCY => {
                self.log.report(Rule::NotActive, format_args!("{word} went out while the link was not active"));
            }
            Some(_) => {}
        }
        self.down_since.is_none()
    }

    fn go_down(&mut self, ends_login: bool) {
        self.down_since.get_or_insert(self.log.now);
        if ends_login {
            (self.ours, self.theirs) = (None, None);
        }
    }

    /// Every handshake ends with fill words both ways, and with full credit.
    fn try_come_up(&mut self) {
        if self.down_since.is_some() && (self.tx.meaning, self.rx.meaning) == (Meaning::Fill, Meaning::Fill) {
            self.down_since = None;
            (self.logged_in, self.terms) = (false, Terms::BEFORE_LOGIN);
            (self.ledger, self.suspicion) = (Ledger::default(), None);
            self.lanes.iter_mut().for_each(|lanes| **lanes = Lanes::default());
        }
    }

    /// Holds the port to the agreed terms from when it says that it is up.
    fn check_login(&mut self, status: &impl Fn() -> PortStatus) {
        if self.logged_in || !status().link_up {
            return;
        }
        self.logged_in = true;
        let MonitorSettings { logs_in, tx_credits, rx_credits, bb_sc_n, .. } = self.settings;
        match (logs_in, self.ours.zip(self.theirs)) {
            (false, _) => self.terms = Terms { tx_credits, rx_credits, bb_sc_n, data_field: MAX_DATA_FIELD },
            (true, Some((ours, theirs))) => self.terms = Terms::agreed(ours, theirs),
            (true, None) => self.log.report(Rule::Login, format_args!("the port is up, and no login was seen")),
        }
    }

    /// Reports, once, what stays wrong from one audit to the next with nothing happening between.
    #[inline(never)]
    fn audit(&mut self, status: &PortStatus) {
        if self.down_since.is_some() || !status.link_up || self.log.now < self.acts_by {
            self.suspicion = None;
            return;
        }
        self.check_login(&|| *status);
        if let Some(lanes) = &self.lanes {
            self.ledger = Ledger::combined(&lanes.ledgers);
        }
        let found = self.ledger.unsettled(status, &self.terms, self.framing.body.open, self.arriving.open);
        self.suspicion = found.map(|rule| match self.suspicion {
            Some((before, ledger, reported)) if (before, ledger) == (rule, self.ledger) => {
                if !reported {
                    self.ledger.report_unsettled(rule, status, &self.terms, &mut self.log);
                }
                (rule, ledger, true)
            }
            _ => (rule, self.ledger, false),
        });
    }
}
