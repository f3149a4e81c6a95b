//! The wire monitor: an oracle that shares no logic with the gateware.
//!
//! It judges one port by the words that the port sent, before any injected fault, given the words
//! that really reached it. So a fault, and whatever a right port does about it, is no violation.

mod accounts;
mod damage;
mod framing;
mod guest;
mod handshake;
mod lanes;
mod ledger;
mod login;
mod pause;
mod status;
#[cfg(test)]
mod tests;
mod violation;

use bbcredit_hdl::registers::pause::{PAUSE_THRESHOLD, RESUME_THRESHOLD};

use crate::Word;
use crate::word::Meaning;
pub use accounts::Account;
use accounts::Lanes;
pub use framing::Usage;
use framing::{Body, Framing, MAX_DATA_FIELD};
use handshake::Handshake;
use ledger::{Fate, Ledger, Refusal};
pub(crate) use login::advertised_credits;
use login::{Login, Terms, may_be_login};
use pause::PauseLedger;
pub use status::{PauseStatus, PortStatus};
use violation::{LATENCY, Log};
pub use violation::{Moment, Rule, Violation};

/// Cycles between looks at what should have settled.
const AUDIT_INTERVAL: u64 = 64;
/// A port may drop a frame that starts this soon after another, which only noise can cause.
const CROWDED: u64 = 4;

/// What the wire cannot tell the monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MonitorSettings {
    /// The port logs in. If so, the next four are read from the login frames instead.
    pub logs_in: bool,
    /// The peer's receive credits.
    pub tx_credits: u32,
    /// The port's own.
    pub rx_credits: u32,
    /// BB_SC_N.
    pub bb_sc_n: u32,
    /// The largest data field that the port takes.
    pub data_field_size: u32,
    /// The port delivers bad frames, flagged.
    pub cut_through: bool,
    /// Frames that may lie between the receive buffer and the stream that is watched.
    pub read_ahead: u32,
    /// Cycles for which the node holds arriving R_RDYs and BB_SCrs back.
    pub return_delay: u32,
    /// Word times in a cycle of the port's own clock. It is allowed that much longer to act.
    pub words_per_clock: u32,
    /// The level at which an FCoE port sends XOFF.
    pub pause_threshold: u32,
    /// That at which it sends XON.
    pub resume_threshold: u32,
}

impl Default for MonitorSettings {
    fn default() -> Self {
        use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS, TX_CREDITS};
        let (tx_credits, rx_credits, bb_sc_n) = (TX_CREDITS.default, RX_CREDITS.default, BB_SC_N.default);
        Self {
            logs_in: true,
            tx_credits,
            rx_credits,
            bb_sc_n,
            data_field_size: MAX_DATA_FIELD as u32,
            cut_through: false,
            read_ahead: 0,
            return_delay: 0,
            words_per_clock: 1,
            pause_threshold: PAUSE_THRESHOLD.default,
            resume_threshold: RESUME_THRESHOLD.default,
        }
    }
}

impl MonitorSettings {
    /// Follows a write to one of the node's registers.
    pub(crate) fn note_write(&mut self, offset: u16, value: u32) {
        use bbcredit_hdl::registers::{Code, LoginMode, node as registers};
        let written =
            |register: bbcredit_hdl::registers::Register| (offset == register.offset).then_some(value & register.max());
        if let Some(mode) = written(registers::LOGIN_MODE) {
            self.logs_in = mode != LoginMode::Off.code();
        }
        self.cut_through = written(registers::CUT_THROUGH).map_or(self.cut_through, |value| value == 1);
        for (register, setting) in [
            (registers::TX_CREDITS, &mut self.tx_credits),
            (registers::RX_CREDITS, &mut self.rx_credits),
            (registers::BB_SC_N, &mut self.bb_sc_n),
            (registers::DATA_FIELD_SIZE, &mut self.data_field_size),
            (PAUSE_THRESHOLD, &mut self.pause_threshold),
            (RESUME_THRESHOLD, &mut self.resume_threshold),
        ] {
            *setting = written(register).unwrap_or(*setting);
        }
        self.return_delay = written(registers::RETURN_DELAY).map_or(self.return_delay, |it| it * self.words_per_clock);
    }

    fn latency(&self) -> u64 {
        LATENCY * u64::from(self.words_per_clock)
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

/// The frame that is arriving.
#[derive(Clone, Copy, Default)]
struct Arrival {
    began: u64,
    /// The lane whose ledger has it, once one has.
    lane: Option<usize>,
    has_room: bool,
    cut_through: bool,
}

/// The return delay, which may change while a word is on its way into the port.
#[derive(Default)]
struct Returns {
    /// The setting at the last two audits.
    delays: [u32; 2],
    last_arrival: u64,
    /// By then the port has acted on every return so far.
    acts_by: u64,
}

impl Returns {
    fn arrived(&mut self, now: u64, delay: u32, latency: u64) -> u64 {
        self.last_arrival = now;
        let due = now + latency + u64::from(delay.max(self.delays[0]).max(self.delays[1]));
        // Behind one with a longer delay, returns leave three clock cycles apart, which are up to six words.
        self.acts_by = if due < self.acts_by { self.acts_by + 6 } else { due };
        self.acts_by
    }

    fn audit(&mut self, now: u64, delay: u32, latency: u64) {
        if delay > self.delays[0] && now <= self.last_arrival + AUDIT_INTERVAL + latency {
            self.arrived(self.last_arrival, delay, latency);
        }
        self.delays = [delay, self.delays[0]];
    }
}

/// What the last audit found.
#[derive(Clone, Copy)]
struct Suspicion {
    rule: Rule,
    ledger: Ledger,
    /// How many in a row have found it.
    audits: u32,
    reported: bool,
}

/// Judges one port, cycle by cycle.
pub struct Monitor {
    /// What the wire cannot tell it. Changes of the terms count from the next time that the link comes up.
    pub settings: MonitorSettings,
    log: Log,
    tx: Side,
    rx: Side,
    framing: Framing,
    arriving: Body,
    arrival: Arrival,
    handshake: Handshake,
    login: Login,
    logged_in: bool,
    terms: Terms,
    ledger: Ledger,
    lanes: Option<Box<Lanes>>,
    /// Judges an FCoE port, in place of all that concerns credit.
    pause: Option<Box<PauseLedger>>,
    returns: Returns,
    extra_latency: u32,
    /// The port is not ours, and may believe a checkpoint that ours refuses.
    is_foreign: bool,
    suspicion: Option<Suspicion>,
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
            arrival: Arrival::default(),
            handshake: Handshake::default(),
            login: Login::default(),
            logged_in: false,
            terms: Terms::BEFORE_LOGIN,
            ledger: Ledger::default(),
            lanes: None,
            pause: None,
            returns: Returns::default(),
            extra_latency: 0,
            is_foreign: false,
            suspicion: None,
        }
    }
}

impl Monitor {
    pub(crate) fn of_pause_port() -> Self {
        Self { pause: Some(Box::default()), ..Self::default() }
    }

    /// Takes one cycle of the port. `status` is seldom called.
    #[inline(always)]
    pub fn observe(&mut self, cycle: u64, sent: Word, received: Word, status: impl Fn() -> PortStatus) {
        self.log.remember(Moment { cycle, sent, received });
        if let Some(pause) = &mut self.pause {
            return pause.observe(&self.settings, &mut self.framing, &mut self.log, status);
        }
        if received.is_data() {
            self.rx = Side { resting: Word::NONE, meaning: Meaning::Data };
            self.arriving.push(received);
        } else if received != self.rx.resting {
            self.receive(received);
        }
        if sent.is_data() && self.framing.body.open {
            self.framing.body.push(sent);
        } else if sent != self.tx.resting {
            self.send(sent);
        }
        if self.log.now.is_multiple_of(AUDIT_INTERVAL) {
            self.audit(&status());
        }
    }

    /// Whether this is one of the port's last four words.
    #[inline]
    pub(crate) fn saw_lately(&self, word: Word) -> bool {
        (0..4).any(|age| self.log.earlier(age).sent == word)
    }

    /// Tells it that the last word of a packet has been taken from this lane's stream.
    pub fn packet_read(&mut self, lane: usize) {
        self.ledger_of(lane).packet_read();
        self.suspicion = None;
    }

    /// Whether the link is active and logged in, by the wire alone.
    pub fn link_up(&self) -> bool {
        self.handshake.is_active() && self.logged_in
    }

    /// Whether it is judging the port's credit. It cannot between a muddled handshake and the link reset that follows.
    pub fn judges_credit(&self) -> bool {
        self.handshake.counts()
    }

    /// Whether more of the same words can bring nothing new.
    pub(crate) fn is_settled(&self) -> bool {
        self.log.now > self.returns.acts_by + 2 * AUDIT_INTERVAL * u64::from(self.settings.words_per_clock)
    }

    /// Passes over `cycles` of the same words. Enough to fill the log's history must be observed after them.
    pub(crate) fn rest(&mut self, cycles: u64) {
        self.handshake.rest(self.log.now, cycles);
        self.log.now += cycles;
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
    fn receive(&mut self, word: Word) {
        let (meaning, now) = (self.rx.note(word), self.log.now);
        // Noise may or may not end a frame, so only a known ordered set is taken to.
        if meaning != Meaning::Invalid && std::mem::take(&mut self.arriving.open) {
            self.frame_ended(meaning == Meaning::Eof { good: true });
        }
        let terms = self.terms;
        match meaning {
            Meaning::Dark => {
                self.handshake.dark(now);
                self.login = Login::default();
            }
            Meaning::Reset | Meaning::Offline => {
                if self.handshake.sequence_word_received(word, now) {
                    self.interrupt_login(meaning, false);
                }
            }
            Meaning::Fill => {
                self.handshake.fill_received();
                self.try_come_up();
            }
            Meaning::Invalid => self.ledger.damage_received(now),
            Meaning::Data | Meaning::Eof { .. } => {}
            _ if !self.handshake.is_active() => {
                self.handshake.traffic_received();
                // If the handshake ends in doubt, the port may have taken this frame.
                if meaning == Meaning::Sof {
                    self.arriving.begin();
                    self.arrival = Arrival::default();
                }
            }
            Meaning::Sof => {
                self.arriving.begin();
                let (lane, has_room) =
                    if self.uses_lanes() { (None, true) } else { (Some(0), self.ledger.frame_received(&terms)) };
                let has_room =
                    has_room && now > self.arrival.began + CROWDED * u64::from(self.settings.words_per_clock);
                self.arrival = Arrival { began: now, lane, has_room, cut_through: self.settings.cut_through };
            }
            Meaning::Rrdy | Meaning::VcRdy(_) | Meaning::BbScr => {
                let acts_by =
                    self.returns.arrived(now, self.settings.return_delay + self.extra_latency, self.settings.latency());
                match meaning {
                    Meaning::BbScr => {
                        self.ledger.bb_scr_received(&terms, now, acts_by);
                        if self.is_guests() {
                            self.ledger.allow_clamping(acts_by);
                        }
                    }
                    Meaning::VcRdy(lane) if self.lanes.is_some() => {
                        self.ledger_of(lane.into()).rrdy_received(&terms, now, acts_by);
                    }
                    Meaning::VcRdy(_) => self.ledger.damage_received(now),
                    Meaning::Rrdy
                        if !self.uses_lanes() || self.logs_in_again() || self.ledger_of(0).awaits_accept() =>
                    {
                        self.ledger_of(0).rrdy_received(&terms, now, acts_by);
                    }
                    _ => {}
                }
            }
            Meaning::BbScs => self.ledger.bb_scs_received(&terms, now),
        }
        self.handshake.in_doubt |= self.ledger.refusal > if self.is_foreign { Refusal::Never } else { Refusal::Sure };
    }

    /// The terms in force are those of a login that the peer has since asked to replace.
    fn logs_in_again(&self) -> bool {
        self.settings.logs_in && self.login.agreed.is_none()
    }

    fn frame_ended(&mut self, good: bool) {
        let Arrival { lane, has_room, cut_through, .. } = self.arrival;
        let fate = match self.arriving.sound().filter(|_| good) {
            Some(frame) if may_be_login(frame) => {
                self.login.overhear(frame, false);
                if self.settings.logs_in && self.handshake.is_active() {
                    self.login.received(frame, self.logged_in, self.handshake.counts(), self.log.now);
                }
                Fate::Unknown
            }
            Some(_) if has_room && self.logged_in && self.arriving.data_field() <= self.terms.rx_data_field => {
                // A port that is asked to log in again may drop the user's frames meanwhile.
                if self.logs_in_again() { Fate::Unknown } else { Fate::Kept }
            }
            None if !cut_through && !self.settings.cut_through => Fate::Dropped,
            _ => Fate::Unknown,
        };
        if let Some(lane) = lane {
            self.ledger_of(lane).frame_ended(fate);
        }
    }

    #[inline(never)]
    fn send(&mut self, word: Word) {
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
                self.handshake.sequence_sent(self.log.now);
                self.interrupt_login(meaning, true);
            }
            Meaning::Sof => {
                self.framing.sof(word, &mut self.log);
                if self.counts(word) && !self.uses_lanes() {
                    self.ledger.frame_sent(&self.terms, &mut self.log);
                }
            }
            Meaning::Eof { good } => self.frame_sent(word, good),
            Meaning::Rrdy | Meaning::VcRdy(_) | Meaning::BbScs | Meaning::BbScr => {
                self.framing.primitive(word, &mut self.log);
                if self.counts(word) {
                    self.primitive_sent(meaning);
                }
            }
            Meaning::Data => self.log.report(Rule::Framing, format_args!("a data word came outside a frame")),
            Meaning::Invalid | Meaning::Dark => {
                self.log.report(Rule::Framing, format_args!("{word} is no known ordered set"));
            }
        }
    }

    fn frame_sent(&mut self, eof: Word, good: bool) {
        let most = if self.handshake.in_doubt { MAX_DATA_FIELD } else { self.terms.tx_data_field };
        let Some(frame) = self.framing.eof(eof, good, most, &mut self.log).filter(|_| self.settings.logs_in) else {
            return;
        };
        if !may_be_login(frame) {
            if !self.logged_in && self.handshake.counts() {
                self.log.report(Rule::Login, format_args!("a user's frame went out, and no login was seen"));
            }
            return;
        }
        self.login.overhear(frame, true);
        if self.login.sent(frame) && self.handshake.is_active() {
            // Counts can start on the live link only with nothing under way but the accept itself.
            let (outstanding, unanswered) = self.ledger_of(0).balance();
            self.handshake.in_doubt |= outstanding > 1 || unanswered > 0;
            self.start_counting(self.login.agreed);
            *self.ledger_of(0) = Ledger::after_accept();
        }
    }

    fn primitive_sent(&mut self, meaning: Meaning) {
        let Self { ledger, lanes, terms, log, settings, .. } = self;
        match (meaning, lanes.as_mut().filter(|_| self.logged_in)) {
            (Meaning::BbScs, _) => ledger.bb_scs_sent(terms, log),
            (Meaning::BbScr, _) => ledger.bb_scr_sent(terms, log),
            (Meaning::VcRdy(lane), Some(lanes)) => {
                lanes.ledgers[usize::from(lane)].rrdy_sent(settings.read_ahead, terms, log);
            }
            (Meaning::VcRdy(_), None) => {
                log.report(Rule::Framing, format_args!("a VC_RDY went out on a link without lanes"));
            }
            (_, Some(_)) => log.report(Rule::UnearnedRrdy, format_args!("an R_RDY went out on a link with lanes")),
            (_, None) => ledger.rrdy_sent(settings.read_ahead, terms, log),
        }
    }

    /// Whether a word that the port sent counts. A port has a moment to notice that the link has gone down.
    fn counts(&mut self, word: Word) -> bool {
        if self.handshake.down_since.is_some_and(|since| self.log.now > since + self.settings.latency()) {
            self.log.report(Rule::NotActive, format_args!("{word} went out while the link was not active"));
        }
        self.handshake.counts()
    }

    fn interrupt_login(&mut self, sequence: Meaning, sent: bool) {
        if sequence == Meaning::Offline {
            self.login = Login::default();
        } else {
            self.login.interrupted(sent, self.log.now, self.settings.latency());
        }
    }

    fn try_come_up(&mut self) {
        if self.tx.meaning != Meaning::Fill || !self.handshake.completes() {
            return;
        }
        let MonitorSettings { logs_in, tx_credits, rx_credits, bb_sc_n, data_field_size, .. } = self.settings;
        let (tx_data_field, rx_data_field) = (MAX_DATA_FIELD, data_field_size as usize & !3);
        let by_settings = Terms { tx_credits, rx_credits, bb_sc_n, tx_data_field, rx_data_field };
        self.handshake.in_doubt |= self.login.in_doubt;
        self.start_counting(if logs_in { self.login.agreed } else { Some(by_settings) });
    }

    fn start_counting(&mut self, terms: Option<Terms>) {
        (self.logged_in, self.terms) = (terms.is_some(), terms.unwrap_or(Terms::BEFORE_LOGIN));
        (self.ledger, self.suspicion, self.arrival.lane) = (Ledger::default(), None, None);
        self.lanes.iter_mut().for_each(|lanes| **lanes = Lanes::default());
    }

    /// Reports, once, what stays wrong from one audit to the next with nothing happening between.
    #[inline(never)]
    fn audit(&mut self, status: &PortStatus) {
        self.returns.audit(self.log.now, self.settings.return_delay, self.settings.latency());
        if !self.audit_is_due() {
            return;
        }
        // A port that leaves the active state ends its frame first, so the wire does not show that yet.
        let leaving = self.framing.body.open && !status.link_up;
        if !self.handshake.counts() || leaving || self.log.now < self.returns.acts_by {
            self.suspicion = None;
            return;
        }
        if let Some(lanes) = self.lanes.as_ref().filter(|_| self.logged_in) {
            self.ledger = Ledger::combined(&lanes.ledgers);
        }
        let found = if self.logged_in {
            self.ledger.unsettled(status, &self.terms, self.settings.read_ahead, self.framing.body.open)
        } else {
            status.link_up.then_some(Rule::Login)
        };
        self.suspicion = found.map(|rule| {
            let before = self.suspicion.filter(|it| (it.rule, it.ledger) == (rule, self.ledger));
            let mut now = before.unwrap_or(Suspicion { rule, ledger: self.ledger, audits: 0, reported: false });
            now.audits = now.audits.saturating_add(1);
            // A port's pins trail the wire as its link comes up, and lead it as the link goes down.
            // Two audits in a row can meet those two moments.
            if !now.reported && now.audits >= if status.link_up { 2 } else { 3 } {
                self.ledger.report_unsettled(rule, status, &self.terms, &mut self.log);
                now.reported = true;
            }
            now
        });
    }
}
