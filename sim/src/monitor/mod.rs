//! The wire monitor: an oracle that shares no logic with the gateware.
//!
//! It judges one port by the words that the port sent, before any injected fault, given the words
//! that really reached it. So a fault, and whatever a right port does about it, is no violation.

mod accounts;
mod audit;
mod damage;
mod framing;
mod guest;
mod handshake;
mod joining;
mod lanes;
mod ledger;
mod login;
mod pause;
mod receive;
mod send;
mod settings;
mod status;
#[cfg(test)]
mod tests;
mod trips;
mod violation;

use crate::Word;
use crate::word::Meaning;
pub use accounts::Account;
use accounts::Lanes;
use audit::{Returns, Suspicion};
pub(crate) use framing::RESIDUE;
pub use framing::Usage;
use framing::{Body, Framing, MAX_DATA_FIELD};
use handshake::Handshake;
pub(crate) use ledger::Found;
use ledger::WireLedger;
use login::{Login, LoginTerms};
pub(crate) use login::{Purpose, advertised_credits};
use pause::PauseLedger;
use receive::Arrival;
pub use settings::MonitorSettings;
pub use status::{PauseStatus, PortStatus};
use trips::Trips;
use violation::Log;
pub use violation::{Moment, Rule, Violation};

/// Cycles between looks at what should have settled.
const AUDIT_INTERVAL: u64 = 64;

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
#[derive(Default)]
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
    terms: LoginTerms,
    ledger: WireLedger,
    lanes: Option<Box<Lanes>>,
    /// Judges an FCoE port, in place of all that concerns credit.
    pause: Option<Box<PauseLedger>>,
    returns: Returns,
    extra_latency: u32,
    longest_hold: u32,
    /// The port is not ours, and may believe a checkpoint that ours refuses.
    is_foreign: bool,
    suspicion: Option<Suspicion>,
    trips: Trips,
    unjudged: u64,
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

    /// The cycles for which the link was active and its credit could not be judged, to the nearest 64.
    pub fn unjudged_cycles(&self) -> u64 {
        self.unjudged
    }

    fn count_unjudged(&mut self, cycles: u64) {
        self.unjudged += cycles * u64::from(self.is_active() && !self.judges_credit());
    }

    /// The cycles of a credit's quickest round, from a frame's start until it could be spent again, less the frame's
    /// words: twice if the peer stores a frame before it reads it, and otherwise once.
    pub fn credit_latency(&self, peer_stores: bool) -> Option<u64> {
        self.trips.latency(peer_stores, u64::from(self.settings.return_delay) + self.settings.latency() / 2)
    }

    /// The words in each of the first frames that the port sent.
    pub fn frame_words(&self) -> impl Iterator<Item = u32> {
        self.trips.frames.iter().map(|&(_, words)| words).filter(|&words| words > 0)
    }

    /// Whether more of the same words can bring nothing new.
    pub(crate) fn is_settled(&self) -> bool {
        self.log.now > self.returns.acts_by + 2 * AUDIT_INTERVAL * u64::from(self.settings.words_per_clock)
    }

    /// Passes over `cycles` of the same words. Enough to fill the log's history must be observed after them.
    pub(crate) fn rest(&mut self, cycles: u64) {
        self.handshake.rest(self.log.now, cycles);
        self.log.now += cycles;
        self.count_unjudged(cycles);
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
        (self.framing.usage, self.trips) = (Usage::default(), Trips::default());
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
        let by_settings = LoginTerms { tx_credits, rx_credits, bb_sc_n, tx_data_field, rx_data_field };
        self.handshake.in_doubt |= self.login.in_doubt;
        self.start_counting(if logs_in { self.login.agreed } else { Some(by_settings) });
    }

    fn start_counting(&mut self, terms: Option<LoginTerms>) {
        (self.logged_in, self.terms) = (terms.is_some(), terms.unwrap_or_default());
        (self.ledger, self.suspicion, self.arrival.lane) = (WireLedger::default(), None, None);
        self.lanes.iter_mut().for_each(|lanes| **lanes = Lanes::default());
    }
}
