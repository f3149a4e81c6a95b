//! The way round that one credit takes through our port: the one return-time formula.

use crate::units::{Distance, MeanFrameSize, Speed, Width};
use bbcredit_hdl::protocol::GAP_WORDS;

/// Cycles of a credit's loop that are neither fibre nor the frame going into and out of the buffer.
pub const FIXED_LATENCY_CYCLES: u64 = 34;
/// The same in word times, for a 64-bit port.
const WIDE_FIXED_LATENCY: u64 = 86;
/// The most that a frame of an odd number of words adds there, by ending in the middle of a cycle.
const ODD_FRAME_LATENCY: u64 = 3;

/// One direction of a link, in cycles of its word clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CreditLoop {
    /// The mean frame, SOF through EOF.
    pub frame_words: f64,
    /// There and back, with any return delay.
    pub round_trip_cycles: u64,
    /// Whether the receiver delivers a frame while it arrives.
    pub cut_through: bool,
    /// That of both ports.
    pub width: Width,
}

impl CreditLoop {
    /// Store and forward, over a plain fibre, at the speed's own width.
    pub fn new(speed: Speed, distance: Distance, frame: impl Into<MeanFrameSize>) -> Self {
        let frame_words = frame.into().rounded_up().words().into();
        Self {
            frame_words,
            round_trip_cycles: 2 * speed.cycles(distance.one_way()),
            cut_through: false,
            width: speed.width(),
        }
    }

    /// The cycles of a frame and its gap.
    pub fn slot(self) -> f64 {
        self.frame_words + GAP_WORDS as f64
    }

    /// The same loop, whose latency was measured with frames of any length.
    pub fn with_latency(self, cycles: u64) -> Self {
        let own =
            Self { round_trip_cycles: 0, frame_words: 0.0, ..self }.latency() as u64 + u64::from(self.cut_through);
        Self { round_trip_cycles: cycles.saturating_sub(own), ..self }
    }

    /// The cycles of the loop that are not the frame going into and out of the buffer.
    pub fn latency(self) -> f64 {
        let fixed = match self.width {
            Width::Bits32 => FIXED_LATENCY_CYCLES,
            // A cut-through reader trails by a whole cycle.
            Width::Bits64 if self.frame_words % 2.0 == 0.0 => WIDE_FIXED_LATENCY + u64::from(self.cut_through),
            Width::Bits64 => WIDE_FIXED_LATENCY + ODD_FRAME_LATENCY,
        };
        (self.round_trip_cycles + fixed) as f64
    }

    /// The cycles from a frame's start until its credit can be spent again.
    pub fn cycles(self) -> f64 {
        // The reader of a stored frame starts after its last word, and a cut-through one trails the writer.
        self.latency() + self.frame_words + if self.cut_through { 1.0 } else { self.frame_words }
    }

    /// The fewest credits for line rate.
    pub fn credits(self) -> u64 {
        (self.cycles() / self.slot()).ceil() as u64
    }

    /// The share of line rate that these credits allow, which passes 1 if some are to spare.
    pub fn window(self, credits: u64) -> f64 {
        credits as f64 * self.slot() / self.cycles()
    }
}
