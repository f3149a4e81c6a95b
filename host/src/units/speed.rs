use super::parse::{Grammar, UnitError, UnitProblem, deserialize_spelled, serde_spelled};
use super::time::{PICOS_PER_SECOND, TimeSpan};
use super::width::Width;
use bbcredit_hdl::Rate;
use std::{fmt, str::FromStr};

const GRAMMAR: Grammar = Grammar {
    name: "link speed",
    example: "4G, 16GFC or 32Gbps",
    units: &[(&["g", "gfc", "gb", "gbps", "gb/s", "gbit", "gbit/s"], 1)],
    min: 1,
    max: 64,
    range: "1, 2, 4, 8, 10, 16, 32 or 64G",
};

/// A Fibre Channel link speed. To the gateware, which moves one 32-bit word per clock, it is only
/// a clock rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Speed {
    /// 1GFC.
    G1 = 1,
    /// 2GFC.
    G2 = 2,
    /// 4GFC.
    G4 = 4,
    /// 8GFC.
    G8 = 8,
    /// 10GFC, which carries twelve times the words of 1GFC.
    G10 = 10,
    /// 16GFC.
    G16 = 16,
    /// 32GFC.
    G32 = 32,
    /// 64GFC.
    G64 = 64,
    /// 10 Gb/s Ethernet, for FCoE.
    E10 = ETHERNET + 10,
    /// 25 Gb/s Ethernet.
    E25 = ETHERNET + 25,
    /// 40 Gb/s Ethernet.
    E40 = ETHERNET + 40,
}

/// Sets an Ethernet speed apart from Fibre Channel's of the same name.
const ETHERNET: isize = 1000;

impl Speed {
    /// Every Fibre Channel speed, slowest first.
    pub const ALL: &[Self] = &[Self::G1, Self::G2, Self::G4, Self::G8, Self::G10, Self::G16, Self::G32, Self::G64];

    /// The speed with this number in its name.
    pub fn from_gfc(gfc: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|speed| speed.gfc() == gfc)
    }

    /// The number in the speed's name: 16 for 16GFC.
    pub const fn gfc(self) -> u32 {
        self as u32 % ETHERNET as u32
    }

    /// Whether it is a speed of FCoE.
    pub const fn is_ethernet(self) -> bool {
        self as isize > ETHERNET
    }

    /// Ethernet's speed of the same name, if it has one.
    #[must_use]
    pub fn on_ethernet(self) -> Self {
        if self == Self::G10 { Self::E10 } else { self }
    }

    /// Words, and so clock cycles, per second. Exact.
    pub const fn word_rate_hz(self) -> u64 {
        match self {
            Self::G10 => 26_562_500 * 12,
            _ if self.is_ethernet() => 31_250_000 * self.gfc() as u64,
            _ => 26_562_500 * self as u64,
        }
    }

    /// The width of a port for it, unless one is asked for: 64 bits from 16G on, and under pause.
    pub const fn width(self) -> Width {
        if self as isize >= Self::G16 as isize { Width::Bits64 } else { Width::Bits32 }
    }

    /// Whether its links scramble frames and fill with ARBff, as only 8GFC's do.
    pub const fn scrambles_frames(self) -> bool {
        matches!(self, Self::G8)
    }

    /// The cycles in `span`, rounded to the nearest. Saturates at `u64::MAX`.
    pub fn cycles(self, span: TimeSpan) -> u64 {
        let scaled = span.picos().saturating_mul(self.word_rate_hz().into());
        let cycles = scaled.saturating_add(PICOS_PER_SECOND / 2) / PICOS_PER_SECOND;
        cycles.try_into().unwrap_or(u64::MAX)
    }

    /// How long `cycles` take, to the nearest picosecond.
    pub fn time(self, cycles: u64) -> TimeSpan {
        let rate = u128::from(self.word_rate_hz());
        TimeSpan::from_picos((u128::from(cycles) * PICOS_PER_SECOND + rate / 2) / rate)
    }
}

impl From<Speed> for Rate {
    fn from(speed: Speed) -> Self {
        if speed.is_ethernet() { Self::Ethernet(speed.gfc()) } else { Self::FibreChannel(speed.gfc()) }
    }
}

impl FromStr for Speed {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        Self::from_gfc(GRAMMAR.parse(text)? as u32)
            .ok_or_else(|| GRAMMAR.error(text, UnitProblem::OutOfRange(GRAMMAR.range)))
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}G", self.gfc()))
    }
}

serde_spelled!(Speed, GRAMMAR);

/// Reads the speed of a simulated link, which may be one that only Ethernet has.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct LinkSpeed(pub Speed);

impl FromStr for LinkSpeed {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        const RANGE: &str = "10, 25 or 40G under pause, or 1, 2, 4, 8, 10, 16, 32 or 64G with credit";
        let grammar = Grammar { range: RANGE, ..GRAMMAR };
        let number = grammar.parse(text)?;
        let all = Speed::ALL.iter().copied().chain([Speed::E25, Speed::E40]);
        let speed = all.into_iter().find(|speed| number == speed.gfc().into());
        speed.map(Self).ok_or_else(|| grammar.error(text, UnitProblem::OutOfRange(RANGE)))
    }
}

deserialize_spelled!(LinkSpeed, GRAMMAR);
