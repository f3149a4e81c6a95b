//! What the words that reach a port entitle it to.

use super::Monitor;
use super::ledger::{Fate, Refusal};
use super::login::{Login, may_be_login};
use crate::Word;
use crate::word::Meaning;

/// A port may drop a frame that starts this soon after another, which only noise can cause.
const CROWDED: u64 = 4;

/// The frame that is arriving.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    pub began: u64,
    /// The lane whose ledger has it, once one has.
    pub lane: Option<usize>,
    /// It is sure of a buffer, if it proves sound.
    pub has_room: bool,
    pub cut_through: bool,
}

impl Monitor {
    #[inline(never)]
    pub(super) fn receive(&mut self, word: Word) {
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
            Meaning::Invalid => {
                self.ledger.damage_received(now);
                // An elastic buffer that runs dry breaks a frame and loses none of its words, so its CRC is still right.
                self.arrival.has_room = false;
            }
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
                if meaning != Meaning::BbScr && self.handshake.counts() && !self.ledger_of(0).awaits_accept() {
                    let outstanding = (0..).map_while(|lane| self.account(lane)).map(|it| it.outstanding).sum();
                    self.trips.answered(now, outstanding, terms.tx_credits);
                }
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
}
