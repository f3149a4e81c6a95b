//! What a network is built from.

use crate::{Gear, NodeKind};

/// A fibre pair between two ports, or from one port back to itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The ports' numbers. Equal numbers are a loopback.
    pub ends: [usize; 2],
    /// Its speed, against the network's. Its delay, and all that its stations count, are in its own words.
    pub gear: Gear,
    /// Cycles that light takes one way, up to [`MAX_DELAY`](Self::MAX_DELAY).
    pub delay: u64,
    /// Carries the line code's bits and not words.
    pub line_code: Option<LineCode>,
    /// The node at each end.
    pub kinds: [NodeKind; 2],
    /// Puts a model of a distance extender at each end, which answers up to this many frames before
    /// the far one has passed them on.
    pub extender_buffers: Option<u32>,
}

/// How a link's line code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LineCode {
    /// The chance that a bit is flipped, in either direction.
    pub bit_error_rate: f64,
    /// How much faster the second end's clock is than the first's, in parts per million. The
    /// faster one keeps the network's time.
    pub ppm: i32,
    /// Seeds the errors, the clocks' phase and the bit offset.
    pub seed: u64,
    /// Scrambles frames as 8GFC does. It means nothing to 64b/66b, which scrambles everything.
    pub scrambling: bool,
}

impl Link {
    /// The longest delay: 1000 km at 64GFC, and some to spare.
    pub const MAX_DELAY: u64 = 1 << 24;

    /// A link that carries words.
    pub fn new(first: usize, second: usize, delay: u64) -> Self {
        let (ends, kinds) = ([first, second], Default::default());
        Self { ends, gear: Gear::DIRECT, delay, line_code: None, kinds, extender_buffers: None }
    }
}
