//! A ledger per lane, for a port that returns credit with VC_RDY.

use super::accounts::{Account, LANES};
use super::ledger::WireLedger;
use super::{Arrival, Monitor};
use crate::Word;
use crate::word::Meaning;

/// CS_CTL, whose low bits name the lane, starts the second word after the SOF.
const LANE_WORD: u64 = 2;

impl Monitor {
    /// A monitor for a port with lanes. [`follow_lanes`](Self::follow_lanes) must follow each cycle observed.
    pub(crate) fn with_lanes() -> Self {
        Self { lanes: Some(Box::default()), ..Self::default() }
    }

    /// The credit of one lane, or with lane 0 that of a port without lanes.
    pub fn account(&self, lane: usize) -> Option<Account> {
        let ledgers = self.lanes.as_ref().map_or(std::slice::from_ref(&self.ledger), |lanes| &lanes.ledgers);
        let (outstanding, unanswered) = ledgers.get(lane)?.balance();
        Some(Account { credits: self.terms.tx_credits, outstanding, unanswered })
    }

    /// Login itself runs on R_RDY.
    pub(super) fn uses_lanes(&self) -> bool {
        self.lanes.is_some() && self.logged_in
    }

    pub(super) fn ledger_of(&mut self, lane: usize) -> &mut WireLedger {
        self.lanes.as_mut().filter(|_| self.logged_in).map_or(&mut self.ledger, |lanes| &mut lanes.ledgers[lane])
    }

    /// Charges each frame to its lane. It stands apart from `observe` so that a plain port pays nothing.
    #[inline]
    pub(crate) fn follow_lanes(&mut self) {
        if self.lanes.is_some() {
            self.charge_lanes();
        }
    }

    #[inline(never)]
    fn charge_lanes(&mut self) {
        let Some(lanes) = self.lanes.as_mut().filter(|_| self.handshake.counts() && self.logged_in) else { return };
        let (moment, now) = (self.log.last(), self.log.now);
        let lane = |shows: &mut Option<u64>, word: Word| {
            if word.meaning() == Meaning::Sof {
                *shows = Some(now + LANE_WORD);
            }
            shows.take_if(|shows| *shows == now).map(|_| word.data() as usize % LANES)
        };
        if let Some(lane) = lane(&mut lanes.sent_shows, moment.sent) {
            lanes.ledgers[lane].frame_sent(&self.terms, &mut self.log);
        }
        if let Some(lane) = lane(&mut lanes.received_shows, moment.received) {
            let has_room = lanes.ledgers[lane].frame_received(&self.terms);
            self.arrival = Arrival { lane: Some(lane), has_room: has_room && self.arrival.has_room, ..self.arrival };
        }
    }
}
