//! A set of the traced cycles.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// One bit for each cycle. There is a whole number of words of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Cycles(pub Vec<u64>);

impl Cycles {
    pub fn none(words: usize) -> Self {
        Self(vec![0; words])
    }

    pub fn insert(&mut self, cycle: usize) {
        self.0[cycle / 64] |= 1 << (cycle % 64);
    }

    pub fn share(&self) -> f64 {
        measure(self.0.iter().copied()).0
    }

    /// The cycle after each.
    pub fn later(&self) -> Self {
        let carries = [0].into_iter().chain(self.0.iter().map(|word| word >> 63));
        Self(self.0.iter().zip(carries).map(|(word, carry)| word << 1 | carry).collect())
    }
}

/// The share of cycles that are in a set, and of those that begin a run of them.
#[inline]
pub(super) fn measure(words: impl ExactSizeIterator<Item = u64>) -> (f64, f64) {
    let all = (64 * words.len()) as f64;
    let (members, starts) = words.fold((0, 0), |(members, starts), word| {
        (members + word.count_ones(), starts + (word & !(word << 1) & !1).count_ones())
    });
    (f64::from(members) / all, f64::from(starts) / all)
}

impl BitOr for &Cycles {
    type Output = Cycles;

    fn bitor(self, other: Self) -> Cycles {
        Cycles(self.0.iter().zip(&other.0).map(|(own, other)| own | other).collect())
    }
}

impl BitAnd for &Cycles {
    type Output = Cycles;

    fn bitand(self, other: Self) -> Cycles {
        Cycles(self.0.iter().zip(&other.0).map(|(own, other)| own & other).collect())
    }
}

impl Not for &Cycles {
    type Output = Cycles;

    fn not(self) -> Cycles {
        Cycles(self.0.iter().map(|word| !word).collect())
    }
}

impl BitOrAssign<&Cycles> for Cycles {
    fn bitor_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }
}
