use super::parse::{Grammar, UnitError, print, serde_spelled};
use std::{fmt, str::FromStr};

const WHOLE: u32 = 1_000_000;

const GRAMMAR: Grammar = Grammar {
    name: "percentage",
    example: "50% or 12.5%",
    units: &[(&["%", "percent"], 10_000)],
    min: 0,
    max: WHOLE as u128,
    range: "0% to 100%",
};

/// A share from 0% to 100%, in parts per million.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Percent(u32);

impl Percent {
    /// 0%.
    pub const ZERO: Self = Self(0);
    /// 100%.
    pub const FULL: Self = Self(WHOLE);

    /// A share in parts per million, unless it is more than the whole.
    pub const fn from_ppm(ppm: u32) -> Option<Self> {
        if ppm <= WHOLE { Some(Self(ppm)) } else { None }
    }

    /// The exact share, in parts per million.
    pub const fn ppm(self) -> u32 {
        self.0
    }

    /// The share from 0 to 1.
    pub fn fraction(self) -> f64 {
        f64::from(self.0) / f64::from(WHOLE)
    }
}

impl FromStr for Percent {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        GRAMMAR.parse(text).map(|value| Self(value as u32))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print(f, self.0.into(), &[("%", 4)])
    }
}

serde_spelled!(Percent, GRAMMAR);
