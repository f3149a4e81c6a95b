use super::parse::{Grammar, UnitError, UnitProblem, deserialize_spelled, print};
use std::{fmt, str::FromStr};

const BYTES: &[&str] = &["", "b", "byte", "bytes"];

const FRAME: Grammar = Grammar {
    name: "frame size",
    example: "2148 or 512B",
    units: &[(BYTES, 1)],
    min: FrameSize::MIN.0 as u128,
    max: FrameSize::MAX.0 as u128,
    range: "36 to 2148 bytes, counting SOF through EOF",
};

const MEAN: Grammar = Grammar {
    name: "mean frame size",
    example: "2148 or 1322.8",
    units: &[(BYTES, 1_000)],
    min: 36_000,
    max: 2_150_000,
    range: "36 to 2150 bytes, counting SOF through EOF",
};

/// The size of one frame, SOF through EOF: 36 to 2148 bytes. Stored as a plain number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct FrameSize(u32);

impl FrameSize {
    /// A frame with no payload.
    pub const MIN: Self = Self(36);
    /// A frame with 2112 bytes of payload.
    pub const MAX: Self = Self(2148);

    /// A size in bytes, if a frame can have it.
    pub fn new(bytes: u32) -> Result<Self, UnitError> {
        if (Self::MIN.0..=Self::MAX.0).contains(&bytes) {
            Ok(Self(bytes))
        } else {
            Err(FRAME.error(&bytes.to_string(), UnitProblem::OutOfRange(FRAME.range)))
        }
    }

    /// The size as given.
    pub const fn bytes(self) -> u32 {
        self.0
    }

    /// The size on the wire, padded up to whole words.
    pub const fn wire_bytes(self) -> u32 {
        self.words() * 4
    }

    /// The words on the wire, SOF and EOF included.
    pub const fn words(self) -> u32 {
        self.0.div_ceil(4)
    }
}

impl FromStr for FrameSize {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        FRAME.parse(text).map(|value| Self(value as u32))
    }
}

impl fmt::Display for FrameSize {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

deserialize_spelled!(FrameSize, FRAME);

/// The mean size of many frames, unpadded: 36 bytes up to the 2150 that Cisco calls full.
/// Stored as a plain number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeanFrameSize(u32);

impl MeanFrameSize {
    /// `bytes / frames` to the nearest byte, unless no frames can have that mean.
    pub fn from_totals(bytes: u64, frames: u64) -> Option<Self> {
        let mean = (u128::from(bytes) + u128::from(frames / 2)).checked_div(frames.into())? * 1_000;
        (MEAN.min..=MEAN.max).contains(&mean).then_some(Self(mean as u32))
    }

    /// The exact size, in thousandths of a byte.
    pub const fn millibytes(self) -> u32 {
        self.0
    }

    /// The next size up that a frame can have, or else the largest.
    pub fn rounded_up(self) -> FrameSize {
        FrameSize::new(self.0.div_ceil(1000)).unwrap_or(FrameSize::MAX)
    }

    /// The size in bytes.
    pub fn bytes(self) -> f64 {
        f64::from(self.0) / 1e3
    }
}

impl From<FrameSize> for MeanFrameSize {
    fn from(size: FrameSize) -> Self {
        Self(size.0 * 1_000)
    }
}

impl FromStr for MeanFrameSize {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        MEAN.parse(text).map(|value| Self(value as u32))
    }
}

impl fmt::Display for MeanFrameSize {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print(f, self.0.into(), &[("", 3)])
    }
}

impl serde::Serialize for MeanFrameSize {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 % 1_000 {
            0 => to.serialize_u32(self.0 / 1_000),
            _ => to.serialize_f64(self.bytes()),
        }
    }
}

deserialize_spelled!(MeanFrameSize, MEAN);
