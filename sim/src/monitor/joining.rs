//! What the monitor needs for a recording, which may begin at any moment and tells it no settings.

use super::accounts::Lanes;
use super::framing::Framing;
use super::ledger::{Found, WireLedger};
use super::login::{LoginTerms, Purpose};
use super::{Monitor, Side};
use crate::word::Meaning;

impl Monitor {
    pub(crate) fn keep_violations(&mut self, count: usize) {
        self.log.wanted = count;
    }

    /// Forgets the link, as a port does in its reset.
    pub(crate) fn restart(&mut self) {
        (self.tx, self.rx, self.handshake, self.login) =
            (Side::default(), Side::default(), <_>::default(), <_>::default());
        (self.framing, self.arriving.open) = (Framing::after(self.framing.usage), false);
        self.start_counting(None);
    }

    /// Takes up a link that is active, on the terms in force or else those of the settings. Any amount of credit may be
    /// under way, and each checkpoint anywhere in its period.
    pub(crate) fn join(&mut self) {
        let (in_force, login) = (self.logged_in.then_some(self.terms), std::mem::take(&mut self.login));
        self.restart();
        (self.login, self.tx.meaning) = (login, Meaning::Fill);
        self.handshake.fill_received();
        self.try_come_up();
        if in_force.is_some() {
            self.start_counting(in_force);
        }
        if self.logged_in {
            self.ledger = WireLedger::under_way(&self.terms);
            let under_way = || Lanes { ledgers: [self.ledger; _], ..Lanes::default() };
            self.lanes.iter_mut().for_each(|lanes| **lanes = under_way());
        }
    }

    /// The frames that have surely had no R_RDY, in the lane with the most.
    pub(crate) fn surely_unanswered(&self) -> u32 {
        let ledgers = self.lanes.as_ref().map_or(std::slice::from_ref(&self.ledger), |lanes| &lanes.ledgers);
        ledgers.iter().map(WireLedger::surely_unanswered).max().unwrap_or(0)
    }

    /// The port logs in after all, so that the settings' terms do not hold.
    pub(crate) fn expect_login(&mut self) {
        (self.settings.logs_in, self.logged_in, self.terms) = (true, false, LoginTerms::default());
        self.ledger.settle();
    }

    /// What the last frame sent, or received, is for. `None` unless it is sound.
    pub(crate) fn purpose(&self, was_sent: bool) -> Option<Purpose> {
        if was_sent { &self.framing.body } else { &self.arriving }.sound().map(Purpose::of)
    }

    /// What checkpoints have found since the last call: of R_RDYs, and of frames.
    pub(crate) fn take_found(&mut self) -> [Found; 2] {
        self.ledger.take_found()
    }
}
