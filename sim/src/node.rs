//! Whatever stands at the end of a fibre.

use crate::monitor::PortStatus;
use crate::{Gateware, Word};

/// One word of an AXI4-Stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Beat {
    /// `tdata`.
    pub data: u32,
    /// `tlast`.
    pub last: bool,
    /// `tuser`.
    pub bad: bool,
}

/// A port on a clock of its own: our [`Gateware`](crate::Gateware), another design, or a script.
///
/// Only the line is required. The defaults are those of a port with no streams, status pins or registers.
pub trait Node: Send {
    /// One clock cycle, in which `received` arrives.
    fn step(&mut self, received: Word);

    /// The port's own word, which its monitor judges, and the word for the line, which a fault may have changed.
    fn words(&self) -> (Word, Word);

    /// What it says of itself.
    fn status(&self) -> PortStatus {
        PortStatus::default()
    }

    /// Its own clock has an edge in one of this many cycles, since a cycle here is always a word's time.
    fn words_per_clock(&self) -> u32 {
        1
    }

    /// How many pairs of user streams it has.
    fn lanes(&self) -> usize {
        1
    }

    /// Drives one lane's streams for the next cycle. Returns whether `offer` will be taken, and the word
    /// that the node offers in return.
    fn exchange(&mut self, _lane: usize, _offer: Option<Beat>, _ready: bool) -> (bool, Option<Beat>) {
        (false, None)
    }

    /// Frames whose buffers it may free before they have left its stream.
    fn read_ahead(&self) -> u32 {
        0
    }

    /// The word that its own sink takes in the next cycle.
    fn sink_beat(&self) -> Option<Beat> {
        None
    }

    /// Starts to read a register, or with a value to write it.
    fn request(&mut self, _offset: u16, _value: Option<u32>) {}

    /// What was read, once the request is done.
    fn answer(&self) -> Option<u32> {
        None
    }

    /// Allows it to sleep through idle time, once it has heard nothing new for this many cycles, or forbids it.
    fn set_leaping(&mut self, _after: Option<u64>) {}

    /// The cycles for which all that it shows is sure to hold, if all that it is given does.
    fn slack(&self) -> u64 {
        0
    }

    /// Lets `cycles` of its slack pass at once.
    fn rest(&mut self, _cycles: u64) {}

    /// The cycles that it has had no need to simulate.
    fn leapt(&self) -> u64 {
        0
    }

    /// Why it can go no further. It must still return from [`step`](Self::step).
    fn failure(&self) -> Option<String> {
        None
    }

    /// Each kind of line that it has printed since the last call, and how often.
    fn take_printed(&mut self) -> Vec<(String, u64)> {
        Vec::new()
    }

    /// Itself, if it is our gateware, which a station runs with no call between them.
    #[doc(hidden)]
    fn as_gateware(&mut self) -> Option<&mut Gateware> {
        None
    }

    /// Its model, for a profile of the gateware.
    #[doc(hidden)]
    fn verilated(&self) -> Option<&verilator_sys::Model> {
        None
    }

    /// VCD text of its inner signals: at first a header and every value, and later what has changed.
    fn dump(&mut self) -> &[u8] {
        &[]
    }
}
