//! How much damage a port saw between two checkpoints.

use std::ops::RangeInclusive;

/// A word this near a checkpoint may count on either side of it, or on neither.
const NEAR: u64 = 2;

/// A 64-bit port counts two damaged words of one cycle as one, so the wire gives only a range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Damage {
    least: u32,
    most: u32,
    /// A word from then on surely counts.
    sure_from: u64,
    near_until: u64,
}

impl Damage {
    pub fn note(&mut self, now: u64) {
        (self.most, self.near_until) = (self.most.saturating_add(1), now + NEAR);
        if now >= self.sure_from {
            (self.least, self.sure_from) = (self.least.saturating_add(1), now + 2);
        }
    }

    /// Ends the count at a checkpoint.
    pub fn close(&mut self, now: u64) -> RangeInclusive<u32> {
        let is_near = u32::from(now <= self.near_until);
        let seen = self.least.saturating_sub(is_near)..=self.most;
        *self = Self { most: is_near * NEAR as u32, sure_from: now + NEAR + 1, ..Self::default() };
        seen
    }
}
