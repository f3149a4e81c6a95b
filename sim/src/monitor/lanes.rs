//! A ledger per lane, for a port that returns credit with VC_RDY.

use super::Monitor;
use super::ledger::Ledger;
use super::violation::Rule;
use crate::Word;
use crate::word::Meaning;

/// CS_CTL, whose low bits name the lane, starts the second word after the SOF.
const LANE_WORD: u64 = 2;
pub(crate) const LANES: usize = 4;

/// One lane's credit, as the wire shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Account {
    /// The peer's receive credits.
    pub credits: u32,
    /// Frames sent, whose credit has not come back.
    pub outstanding: u32,
    /// Frames received, whose credit has not been sent back.
    pub unanswered: u32,
}

#[derive(Default)]
pub(super) struct Lanes {
    pub ledgers: [Ledger; LANES],
    /// When the lane of the frame being sent, and of that being received, will show.
    sent_shows: Option<u64>,
    received_shows: Option<u64>,
}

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

    /// Charges each frame to its lane. It stands apart from `observe` so that a plain port pays nothing.
    pub(crate) fn follow_lanes(&mut self) {
        let Some(lanes) = self.lanes.as_mut().filter(|_| self.down_since.is_none()) else { return };
        let (moment, now) = (self.log.last(), self.log.now);
        let lane = |shows: &mut Option<u64>, word: Word| {
            if word.meaning() == Meaning::Sof {
                *shows = Some(now + LANE_WORD);
            }
            shows.take_if(|shows| *shows == now).map(|_| word.data() as usize % LANES)
        };
        if let Some(lane) = lane(&mut lanes.sent_shows, moment.sent).filter(|_| self.logged_in) {
            lanes.ledgers[lane].frame_sent(&self.terms, &mut self.log);
        }
        if let Some(lane) = lane(&mut lanes.received_shows, moment.received) {
            lanes.ledgers[lane].frame_received();
        }
    }

    pub(super) fn vc_rdy_sent(&mut self, lane: u8, buffers_used: u32) {
        let Some(lanes) = self.lanes.as_mut().filter(|_| self.logged_in) else {
            return self.log.report(Rule::Framing, format_args!("a VC_RDY went out on a link without lanes"));
        };
        // The status pins count the buffers of all lanes together, so only this lane's share is known to be held.
        let others = Ledger::combined(&lanes.ledgers).balance().1 - lanes.ledgers[usize::from(lane)].balance().1;
        lanes.ledgers[usize::from(lane)].rrdy_sent(buffers_used.saturating_sub(others), &self.terms, &mut self.log);
    }
}
