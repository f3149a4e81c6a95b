//! A recorded engine's counters, from its strobes and the ledger.

use crate::referee::Referee;
use crate::strobes::*;

/// What an engine has done. Times are in clock cycles, and each pair is for the transmit and the receive side.
#[derive(Clone, Debug, Default)]
pub struct EngineCounts {
    /// Those out of reset.
    pub cycles: u64,
    /// Frames sent, and received.
    pub frames: [u64; 2],
    /// Transitions to zero credit.
    pub zeros: [u64; 2],
    /// Checkpoints that recovered any credit.
    pub actions: [u64; 2],
    /// The credits that they recovered.
    pub recovered: [u64; 2],
    /// The separate waits for credit.
    pub waits: u64,
    /// The longest spell at zero transmit credit.
    pub longest_spell: u64,
    /// The closest that two frames have come with credit to spare. It stands for a frame's time on the line.
    pub slot: Option<u64>,
    waited: u64,
    /// When the first frame went, and the last.
    span: Option<(u64, u64)>,
    /// The same first frame since the last reset, and how long its R_RDY took.
    first: Option<(u64, Option<u64>)>,
    /// When credit came after the last frame had taken the last of it, and the quickest that a frame has followed.
    relieved: Option<u64>,
    restart: Option<u64>,
    spell: u64,
    was_zero: [bool; 2],
    latency: u64,
}

fn lower(least: &mut Option<u64>, sample: u64) {
    *least = Some(least.map_or(sample, |least| least.min(sample)));
}

impl EngineCounts {
    /// The time at zero credit, less what the last frame may still have needed on the line.
    pub fn waiting(&self) -> u64 {
        self.waited + self.spell.saturating_sub(self.slot.unwrap_or(0))
    }

    /// From the first frame to the end of the last, or to now if it has no credit.
    pub fn span(&self) -> u64 {
        self.span.map_or(0, |(first, last)| last - first + self.spell.max(self.slot.unwrap_or(1)))
    }

    /// From the first frame after a reset until its credit could be spent again.
    pub fn round(&self) -> Option<u64> {
        Some(self.first?.1? + self.restart.unwrap_or(self.latency))
    }

    pub(super) fn new(latency: u32) -> Self {
        Self { latency: latency.into(), ..Self::default() }
    }

    /// A reset has ended.
    pub(super) fn restart(&mut self) {
        self.end_spell();
        // To start with no credit is no transition to zero.
        (self.first, self.relieved, self.was_zero) = (None, None, [true; 2]);
    }

    fn end_spell(&mut self) {
        self.waits += u64::from(self.waiting() > self.waited);
        (self.waited, self.spell) = (self.waiting(), 0);
    }

    /// Follows the referee's own look at these strobes.
    pub(super) fn observe(&mut self, strobes: Strobes, referee: &Referee) {
        let (now, ledger) = (self.cycles, &referee.ledger);
        self.cycles += 1;
        let is_zero = [ledger.levels()[TX] == 0, ledger.abroad(RX) == 0];
        let takes = [strobes & FRAME_SENT != 0, strobes & FRAME_RECEIVED != 0];
        for side in [TX, RX] {
            let recovered = referee.recovered(side, strobes);
            self.frames[side] += u64::from(takes[side]);
            self.zeros[side] += u64::from(is_zero[side] && !self.was_zero[side]);
            self.actions[side] += u64::from(recovered > 0);
            self.recovered[side] += u64::from(recovered);
        }
        if let Some((began, round @ None)) = self.first.as_mut().filter(|_| strobes & RRDY_RECEIVED != 0) {
            *round = Some(now - *began);
        }
        if self.spell > 0 && !is_zero[TX] {
            self.end_spell();
            self.relieved = Some(now);
        }
        if takes[TX] {
            match (self.relieved.take(), self.span.filter(|_| self.first.is_some() && self.spell == 0)) {
                (Some(relieved), _) => lower(&mut self.restart, now - relieved),
                (None, Some((_, last))) => lower(&mut self.slot, now - last),
                (None, None) => {}
            }
            self.first.get_or_insert((now, None));
            self.span = Some((self.span.map_or(now, |span| span.0), now));
        }
        self.spell += u64::from(is_zero[TX] && self.span.is_some());
        (self.longest_spell, self.was_zero) = (self.longest_spell.max(self.spell), is_zero);
    }
}
