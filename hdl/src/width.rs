//! How much of the line a cycle carries.

/// Bits of line and of stream in each cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Width {
    /// One word.
    #[default]
    Bits32,
    /// Two words, the first on the wire in bits 31:0. Streams have `tkeep`.
    Bits64,
}

impl Width {
    /// Words in a cycle.
    #[inline]
    pub const fn words(self) -> usize {
        match self {
            Self::Bits32 => 1,
            Self::Bits64 => 2,
        }
    }

    /// Bits in a cycle.
    pub const fn bits(self) -> usize {
        32 * self.words()
    }

    /// The width of that many bits, if there is one.
    pub fn of_bits(bits: usize) -> Option<Self> {
        [Self::Bits32, Self::Bits64].into_iter().find(|width| width.bits() == bits)
    }
}
