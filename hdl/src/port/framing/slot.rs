use crate::prelude::*;

use crate::port::symbol::Symbol;

/// One slot on the line: a word of a frame, or else `symbol`.
#[derive(LogicInterface, Default)]
#[join = "SlotIn"]
pub(super) struct SlotOut {
    pub symbol: Signal<Out, Symbol>,
    pub in_frame: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<32>>,
    pub first: Signal<Out, Bit>,
    pub last: Signal<Out, Bit>,
    /// With `last`: the frame is cut short, or too short.
    pub aborted: Signal<Out, Bit>,
    /// With `last`: its sender marked it bad.
    pub flagged: Signal<Out, Bit>,
}

/// The other end of [`SlotOut`].
#[derive(LogicInterface, Default)]
pub(super) struct SlotIn {
    pub symbol: Signal<In, Symbol>,
    pub in_frame: Signal<In, Bit>,
    pub data: Signal<In, Bits<32>>,
    pub first: Signal<In, Bit>,
    pub last: Signal<In, Bit>,
    pub aborted: Signal<In, Bit>,
    pub flagged: Signal<In, Bit>,
}
