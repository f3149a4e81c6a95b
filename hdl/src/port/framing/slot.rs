use crate::prelude::*;

use crate::interfaces::{WidePin, at_either_width, ends};
use crate::port::symbol::Symbol;

at_either_width! {
    SlotOut, SlotIn { symbol, in_frame, data, last, late };
}

ends! {
    /// A slot on the line for each word of a cycle: a word of a frame, or else `symbol`. Frames start in the first.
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
        pub late: WidePin<Out, Bit>,
    }
    /// The other end of [`SlotOut`].
    #[join = "SlotOut"]
    pub(super) struct SlotIn;
}
