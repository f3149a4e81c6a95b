use crate::prelude::*;

use crate::interfaces::at_either_width;
use crate::port::symbol::Symbol;

at_either_width! {
    SlotOut, SlotIn { symbol, in_frame, data, last, late };
}

/// A slot on the line for each word of a cycle: a word of a frame, or else `symbol`. Frames start in the first.
#[derive(LogicInterface, Described, Default)]
#[join = "SlotIn"]
pub(super) struct SlotOut {
    pub symbol: Words<Out, Symbol>,
    pub in_frame: Words<Out, Bit>,
    pub data: Words<Out, Bits<32>>,
    pub first: Signal<Out, Bit>,
    pub last: Words<Out, Bit>,
    /// With `last`: the frame is cut short, or too short.
    pub aborted: Signal<Out, Bit>,
    /// With `last`: its sender marked it bad.
    pub flagged: Signal<Out, Bit>,
    /// These go out one word later. It changes only with `first`, or in reset.
    pub late: WideOnly<Signal<Out, Bit>>,
}

/// The other end of [`SlotOut`].
#[derive(LogicInterface, Described, Default)]
pub(super) struct SlotIn {
    pub symbol: Words<In, Symbol>,
    pub in_frame: Words<In, Bit>,
    pub data: Words<In, Bits<32>>,
    pub first: Signal<In, Bit>,
    pub last: Words<In, Bit>,
    pub aborted: Signal<In, Bit>,
    pub flagged: Signal<In, Bit>,
    pub late: WideOnly<Signal<In, Bit>>,
}
