//! Counts the credit that a port really holds, by spending it.

use bbcredit_hdl::protocol::{EOF_T, MIN_FRAME_WORDS, SOF_N3};
use bbcredit_hdl::registers::node::{RESET_ON_CREDIT_LOSS, TX_FROM_USER};

use crate::word::Meaning;
use crate::{Beat, Node, Station, Word};

/// Cycles in which the slowest engine has acted on a word, and a register on a write.
const SETTLING_CYCLES: u64 = 512;
/// A port that stops short of what it should hold is given this long to go on.
const PATIENCE_CYCLES: u64 = 1 << 14;

impl Station {
    /// The frames that the port would still send if no more credit came, on the poorest of its first `lanes` lanes.
    /// The monitor holds each lane's count to the wire. With `is_gated`, something else may hold the frames back,
    /// so a count of none says nothing.
    ///
    /// It cannot be known unless the link is up and still. The port is of no use afterwards: it has run on alone,
    /// facing an idle line, and none of what it sent is on the fibre or in any record.
    pub fn count_credit(&mut self, lanes: usize, is_gated: bool) -> Option<u32> {
        let is_still = self.monitor().is_settled() && self.monitor().has_reached(self.last_stirred() + SETTLING_CYCLES);
        if !is_still || !self.status().link_up {
            return None;
        }
        for (register, value) in [(RESET_ON_CREDIT_LOSS, 0), (TX_FROM_USER, 1)] {
            self.node.request(register.offset, Some(value));
            (0..16).for_each(|_| self.node.step(Word::IDLE));
        }
        let mut least = u32::MAX;
        for lane in 0..lanes {
            let account = self.monitor().account(lane)?;
            let due = account.credits.saturating_sub(account.outstanding);
            let held = spend(&mut *self.node, lane, due).filter(|&held| held > 0 || due == 0 || !is_gated)?;
            self.monitor_mut().judge_credit_held(lane, held);
            least = least.min(held);
        }
        Some(least)
    }
}

/// Offers the shortest frames until no more go. It gives up far beyond the `due` that should.
fn spend(node: &mut dyn Node, lane: usize, due: u32) -> Option<u32> {
    let (mut sent, mut quiet, mut place) = (0, 0, 0);
    while sent <= 2 * due + 64 && quiet < if sent < due { PATIENCE_CYCLES } else { SETTLING_CYCLES } {
        let last = place + 1 == MIN_FRAME_WORDS;
        let data = if place == 0 { SOF_N3 } else { EOF_T * u32::from(last) };
        if node.exchange(lane, Some(Beat { data, last, bad: false }), false).0 {
            place = (place + 1) % MIN_FRAME_WORDS;
        }
        node.step(Word::IDLE);
        match node.words().0.meaning() {
            Meaning::Sof => (sent, quiet) = (sent + 1, 0),
            Meaning::Reset | Meaning::Offline => return None,
            _ => quiet += 1,
        }
    }
    node.failure().is_none().then_some(sent)
}
