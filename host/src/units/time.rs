use super::parse::{Grammar, UnitError, print, serde_spelled};
use std::{fmt, ops, str::FromStr, time::Duration};

pub(super) const PICOS_PER_SECOND: u128 = 1_000_000_000_000;

const GRAMMAR: Grammar = Grammar {
    name: "time",
    example: "100us, 10ms or 1.5s",
    units: &[
        (&["ns", "nsec"], 1_000),
        (&["us", "usec", "\u{b5}s", "\u{3bc}s"], 1_000_000),
        (&["ms", "msec"], 1_000_000_000),
        (&["s", "sec", "second", "seconds"], PICOS_PER_SECOND),
        (&["min", "minute", "minutes"], 60 * PICOS_PER_SECOND),
        (&["h", "hour", "hours"], 3_600 * PICOS_PER_SECOND),
        (&["d", "day", "days"], 86_400 * PICOS_PER_SECOND),
    ],
    min: 0,
    max: 10_000 * 86_400 * PICOS_PER_SECOND,
    range: "10000 days or less",
};

/// A span of time, in picoseconds. [`Speed`](super::Speed) converts it to and from clock cycles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeSpan(u128);

impl TimeSpan {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The 2.5 us unit in which time without credit is counted.
    pub const TXWAIT_TICK: Self = Self::from_nanos(2_500);

    /// A span in picoseconds.
    pub const fn from_picos(picos: u128) -> Self {
        Self(picos)
    }

    /// A span in nanoseconds.
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos as u128 * 1_000)
    }

    /// A span in microseconds.
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros as u128 * 1_000_000)
    }

    /// A span in milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis as u128 * 1_000_000_000)
    }

    /// A span in seconds.
    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds as u128 * PICOS_PER_SECOND)
    }

    /// The exact span.
    pub const fn picos(self) -> u128 {
        self.0
    }

    /// The span in seconds, for display and plots.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / PICOS_PER_SECOND as f64
    }
}

/// Saturates, as the other operators do.
impl ops::Add for TimeSpan {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Stops at zero.
impl ops::Sub for TimeSpan {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<u64> for TimeSpan {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor.into()))
    }
}

/// Rounds down, and panics on zero as integers do.
impl ops::Div<u64> for TimeSpan {
    type Output = Self;

    fn div(self, divisor: u64) -> Self {
        Self(self.0 / u128::from(divisor))
    }
}

impl From<Duration> for TimeSpan {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos() * 1_000)
    }
}

impl From<TimeSpan> for Duration {
    /// Rounds down to nanoseconds, and saturates.
    fn from(span: TimeSpan) -> Self {
        let seconds = u64::try_from(span.0 / PICOS_PER_SECOND).unwrap_or(u64::MAX);
        Self::new(seconds, (span.0 % PICOS_PER_SECOND / 1_000) as u32)
    }
}

impl FromStr for TimeSpan {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        GRAMMAR.parse(text).map(Self)
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 == 0 {
            return f.pad("0s");
        }
        print(f, self.0, &[("s", 12), ("ms", 9), ("us", 6), ("ns", 3)])
    }
}

serde_spelled!(TimeSpan, GRAMMAR);
