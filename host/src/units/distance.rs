use super::TimeSpan;
use super::parse::{Grammar, UnitError, print, serde_spelled};
use std::{fmt, str::FromStr};

const GRAMMAR: Grammar = Grammar {
    name: "distance",
    example: "300m, 10km or 6mi",
    units: &[
        (&["m", "metre", "metres", "meter", "meters"], 1_000),
        (&["km", "kilometre", "kilometres", "kilometer", "kilometers"], 1_000_000),
        (&["mi", "mile", "miles"], 1_609_344),
    ],
    min: 0,
    max: 20_000_000_000,
    range: "20000km or less",
};

/// Light takes 5 us per km of fibre.
const PICOS_PER_MILLIMETRE: u128 = 5;

/// A one-way length of fibre. Text may give up to 20,000 km.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Distance(u64);

impl Distance {
    /// No fibre.
    pub const ZERO: Self = Self(0);
    /// The longest fibre to simulate. Sizing goes further, so parsing does not enforce it.
    pub const LONGEST_SIMULATED: Self = Self::from_km(1000);

    /// A length in kilometres.
    pub const fn from_km(km: u64) -> Self {
        Self(km.saturating_mul(1_000_000))
    }

    /// A length in metres.
    pub const fn from_metres(metres: u64) -> Self {
        Self(metres.saturating_mul(1_000))
    }

    /// The exact length.
    pub const fn millimetres(self) -> u64 {
        self.0
    }

    /// The length in kilometres, for display and plots.
    pub fn km(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The time light takes from one end to the other, at 5 us per km.
    pub const fn one_way(self) -> TimeSpan {
        TimeSpan::from_picos(self.0 as u128 * PICOS_PER_MILLIMETRE)
    }

    /// The time light takes there and back.
    pub const fn round_trip(self) -> TimeSpan {
        TimeSpan::from_picos(2 * self.one_way().picos())
    }
}

impl FromStr for Distance {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        GRAMMAR.parse(text).map(|value| Self(value as u64))
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print(f, self.0.into(), &[("km", 6), ("m", 3)])
    }
}

serde_spelled!(Distance, GRAMMAR);
