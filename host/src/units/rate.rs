use super::Speed;
use super::parse::{Grammar, UnitError, print, serde_spelled};
use std::{fmt, str::FromStr};

const GRAMMAR: Grammar = Grammar {
    name: "bit rate",
    example: "16Gbps or 800Mbps",
    units: &[
        (&["bps", "b/s", "bit/s"], 1),
        (&["k", "kbps", "kb/s", "kbit/s"], 1_000),
        (&["m", "mbps", "mb/s", "mbit/s"], 1_000_000),
        (&["g", "gbps", "gb/s", "gbit/s"], 1_000_000_000),
        (&["t", "tbps", "tb/s", "tbit/s"], 1_000_000_000_000),
    ],
    min: 1,
    max: 10_000_000_000_000,
    range: "1bps to 10Tbps",
};

/// A plain bit rate above zero: `16Gbps` is 16,000,000,000 bits a second, unlike the [`Speed`] of
/// that name. Letter case is ignored, so `MB/s` means bits too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitRate(u64);

impl BitRate {
    /// The exact rate.
    pub const fn bits_per_second(self) -> u64 {
        self.0
    }
}

impl From<Speed> for BitRate {
    /// The rate of the link's 32-bit words, before line coding.
    fn from(speed: Speed) -> Self {
        Self(speed.word_rate_hz() * 32)
    }
}

impl FromStr for BitRate {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        GRAMMAR.parse(text).map(|value| Self(value as u64))
    }
}

impl fmt::Display for BitRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print(f, self.0.into(), &[("Gbps", 9), ("Mbps", 6), ("kbps", 3), ("bps", 0)])
    }
}

serde_spelled!(BitRate, GRAMMAR);
