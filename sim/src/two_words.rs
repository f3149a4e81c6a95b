//! Between the network's one word a cycle, and the pins of a node that takes one or two a clock.

use bbcredit_hdl::Width;
use verilator_sys::{Input, Model, Output, PinError};

use crate::Beat;

/// An input of one word or two, the first lowest.
#[derive(Clone, Copy)]
pub(crate) enum WordsIn {
    One(Input<u32>),
    Two(Input<u64>),
}

impl WordsIn {
    pub fn find(model: &Model, name: &str, width: Width) -> Result<Self, PinError> {
        if width == Width::Bits32 { model.input(name).map(Self::One) } else { model.input(name).map(Self::Two) }
    }

    #[inline]
    pub fn write(self, model: &mut Model, [first, second]: [u32; 2]) {
        match self {
            Self::One(pin) => model.write(pin, first),
            Self::Two(pin) => model.write(pin, u64::from(first) | u64::from(second) << 32),
        }
    }
}

/// An output of one word or two.
#[derive(Clone, Copy)]
pub(crate) enum WordsOut {
    One(Output<u32>),
    Two(Output<u64>),
}

impl WordsOut {
    pub fn find(model: &Model, name: &str, width: Width) -> Result<Self, PinError> {
        if width == Width::Bits32 { model.output(name).map(Self::One) } else { model.output(name).map(Self::Two) }
    }

    #[inline]
    pub fn read(self, model: &Model, half: usize) -> u32 {
        match self {
            Self::One(pin) => model.read(pin),
            Self::Two(pin) => (model.read(pin) >> (32 * half)) as u32,
        }
    }
}

/// What a stream's pins carry in one clock: a word, or two.
pub(crate) type Transfer = (Beat, Option<Beat>);

/// Joins a word a cycle to a pair of 64-bit streams, whose clock has an edge after every second cycle.
///
/// A transfer's last word is exchanged only in the cycle of the edge, so no frame ends early on either side.
#[derive(Default)]
pub(crate) struct StreamGear {
    /// The first word of the transfer to send.
    held: Option<Beat>,
    /// The first word of the transfer on offer has been read.
    is_half_read: bool,
}

impl StreamGear {
    /// What to drive at the coming edge, given the word on offer. Also says whether that word is now held.
    pub fn offer(&mut self, word: Option<Beat>, has_edge: bool) -> (Option<Transfer>, bool) {
        match (self.held, word) {
            (None, Some(word)) if !word.last => {
                self.held = Some(word);
                (None, true)
            }
            (None, Some(word)) if has_edge => (Some((word, None)), false),
            (Some(first), Some(_)) if has_edge => (Some((first, word)), false),
            _ => (None, false),
        }
    }

    /// The transfer was taken.
    pub fn taken(&mut self) {
        self.held = None;
    }

    /// The word of `arriving` to show, and whether the edge takes the transfer.
    pub fn read(&mut self, arriving: Option<Transfer>, ready: bool, has_edge: bool) -> (Option<Beat>, bool) {
        match arriving {
            Some((first, Some(_))) if !self.is_half_read => {
                self.is_half_read = ready;
                (Some(first), false)
            }
            Some((first, second)) if has_edge => {
                self.is_half_read &= !ready;
                (Some(second.unwrap_or(first)), ready)
            }
            _ => (None, false),
        }
    }
}
