//! The clock of a link that is slower than its network's.

/// How many words a link carries in so many of the network's cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gear {
    words: u64,
    cycles: u64,
}

impl Gear {
    /// A word in every cycle.
    pub const DIRECT: Self = Self { words: 1, cycles: 1 };

    /// For a link of `rate` in a network of `network_rate`, which no link exceeds.
    pub fn new(rate: u64, network_rate: u64) -> Self {
        let (rate, network_rate) = (rate.clamp(1, network_rate.max(1)), network_rate.max(1));
        let (mut divisor, mut rest) = (network_rate, rate);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { words: rate / divisor, cycles: network_rate / divisor }
    }

    /// The link's words in the network's first `cycles`.
    #[inline]
    pub fn words(self, cycles: u64) -> u64 {
        if self.cycles == 1 { cycles } else { cycles * self.words / self.cycles }
    }

    /// The network's cycles that `words` take, rounded down.
    #[inline]
    pub fn cycles(self, words: u64) -> u64 {
        if self.cycles == 1 { words } else { words.saturating_mul(self.cycles) / self.words }
    }

    pub(crate) fn is_slower_than(self, other: Self) -> bool {
        self.words * other.cycles < other.words * self.cycles
    }
}
