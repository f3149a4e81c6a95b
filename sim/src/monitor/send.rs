//! Holding each word that a port sends against the rules.

use super::framing::MAX_DATA_FIELD;
use super::ledger::WireLedger;
use super::login::may_be_login;
use super::{Monitor, Rule};
use crate::Word;
use crate::word::Meaning;

impl Monitor {
    #[inline(never)]
    pub(super) fn send(&mut self, word: Word) {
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
                if self.logged_in {
                    let allowed = self.settings.latency() + u64::from(self.settings.return_delay + self.extra_latency);
                    self.trips.frame_began(self.log.now, self.framing.was_free(&self.log), allowed);
                }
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
        self.trips.frame_ended(self.log.now);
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
            *self.ledger_of(0) = WireLedger::after_accept();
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
}
