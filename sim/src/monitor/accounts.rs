//! What is kept of each lane.

use super::ledger::WireLedger;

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
    pub ledgers: [WireLedger; LANES],
    /// When the lane of the frame being sent, and of that being received, will show.
    pub sent_shows: Option<u64>,
    pub received_shows: Option<u64>,
}
