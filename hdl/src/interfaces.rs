//! Bundles of pins that several blocks share.

#![allow(missing_docs, reason = "rust-hdl derives undocumented `join` methods")]

use crate::prelude::*;

pub use crate::primitives::{PerWord, Words};

/// Four bits for each word of a 64-bit stream. A 32-bit stream has none.
pub type Keep<D> = PerWord<Signal<D, Bits<4>>, 0>;

/// A pin that only a 64-bit design has.
pub(crate) type WidePin<D, T> = WideOnly<Signal<D, T>>;

/// Defines a bundle, and its other end: the same pins, each turned round.
macro_rules! ends {
    (
        $(#[$($said:tt)+])+ $seen:vis struct $one:ident {
            $($(#[doc = $doc:literal])* pub $pin:ident: $kind:ident<$direction:ident $(, $type:ty)?>,)+
        }
        $(#[$($other_said:tt)+])+ $other_seen:vis struct $other:ident;
    ) => {
        #[derive(LogicInterface, Described, Default)]
        $(#[$($said)+])+
        $seen struct $one { $($(#[doc = $doc])* pub $pin: $kind<$direction $(, $type)?>,)+ }

        #[derive(LogicInterface, Described, Default)]
        $(#[$($other_said)+])+
        $other_seen struct $other { $($(#[doc = $doc])* pub $pin: $kind<ends!($direction) $(, $type)?>,)+ }
    };
    (In) => { Out };
    (Out) => { In };
}

/// Gives each bundle a constructor for either width. Its default is 32 bits wide.
macro_rules! at_either_width {
    ($($one:ident, $other:ident $pins:tt;)+) => { $(at_either_width!(@ $one $pins); at_either_width!(@ $other $pins);)+ };
    (@ $bundle:ident { $($pin:ident),+ }) => {
        impl From<$crate::Width> for $bundle {
            fn from(width: $crate::Width) -> Self {
                Self::of(width)
            }
        }

        #[allow(clippy::needless_update, reason = "some bundles have no other pins")]
        impl $bundle {
            /// The bundle at that width.
            pub fn of(width: $crate::Width) -> Self {
                Self { $($pin: PerWord::of(width),)+ ..Self::default() }
            }
        }
    };
}

pub(crate) use {at_either_width, ends};

at_either_width! {
    LineTx, LineTxIn { data, control };
    LineRx, LineRxOut { data, control, error };
    StreamIn, StreamOut { tdata, tkeep };
}

ends! {
    /// Words to the line, in every clock. Of two, the first on the wire is in the low bits of each pin.
    #[join = "LineTxIn"]
    pub struct LineTx {
        /// First byte in bits 7:0. EOFs come in their form for a negative running disparity.
        pub data: Words<Out, Bits<32>>,
        /// The first byte is K28.5, so the word is an ordered set.
        pub control: Words<Out, Bit>,
    }
    /// The other end of [`LineTx`].
    #[join = "LineTx"]
    pub struct LineTxIn;
}

ends! {
    /// Words from the line, in every clock. Of two, the first on the wire is in the low bits of each pin.
    #[join = "LineRxOut"]
    pub struct LineRx {
        /// First byte in bits 7:0. An EOF may come in either form.
        pub data: Words<In, Bits<32>>,
        /// The first byte is a control character.
        pub control: Words<In, Bit>,
        /// The word broke the line code.
        pub error: Words<In, Bit>,
        /// The receiver has word sync. Words mean nothing without it.
        pub sync: Signal<In, Bit>,
        /// There is light. Tie high if the transceiver cannot tell.
        pub signal: Signal<In, Bit>,
    }
    /// The other end of [`LineRx`].
    #[join = "LineRx"]
    pub struct LineRxOut;
}

ends! {
    /// The receiving end of an AXI4-Stream of frames. A packet is a whole frame, SOF through EOF.
    #[join = "StreamOut"]
    pub struct StreamIn {
        /// First byte in bits 7:0, where each frame starts.
        pub tdata: Words<In, Bits<32>>,
        /// All ones, except that it is 0x0F with `tlast` if the EOF is in the low half.
        pub tkeep: Keep<In>,
        /// A beat is offered.
        pub tvalid: Signal<In, Bit>,
        /// It holds the frame's EOF.
        pub tlast: Signal<In, Bit>,
        /// With `tlast`: the frame is bad.
        pub tuser: Signal<In, Bit>,
        /// The beat is taken.
        pub tready: Signal<Out, Bit>,
    }
    /// The other end of [`StreamIn`].
    #[join = "StreamIn"]
    pub struct StreamOut;
}

/// What a beat carries, without its handshake. In a kernel, `Payload::join(&mut from, &mut to)` copies
/// that between two streams of either direction.
pub(crate) struct Payload([(Bits<32>, Bits<4>); 2], Bit, Bit);

pub(crate) trait Stream {
    fn payload(&self) -> Payload;
    fn carry(&mut self, payload: Payload);
}

macro_rules! streams {
    ($($stream:ident),+) => {$(
        impl Stream for $stream {
            fn payload(&self) -> Payload {
                Payload([0, 1].map(|i| (self.tdata[i].val(), self.tkeep[i].val())), self.tlast.val(), self.tuser.val())
            }

            fn carry(&mut self, Payload(words, last, user): Payload) {
                (0..2).for_each(|i| (self.tdata[i].next, self.tkeep[i].next) = words[i]);
                (self.tlast.next, self.tuser.next) = (last, user);
            }
        }
    )+};
}
streams!(StreamIn, StreamOut);

impl Payload {
    pub fn join(from: &mut impl Stream, to: &mut impl Stream) {
        to.carry(from.payload());
    }

    pub fn join_hdl(_: &str, from: &str, to: &str) -> Vec<ast::VerilogLink> {
        [".tdata", ".tkeep", ".tlast", ".tuser"]
            .iter()
            .flat_map(|pin| Signal::<Out, Bit>::join_hdl(pin, from, to))
            .collect()
    }
}

ends! {
    /// The answering end of the register bus.
    ///
    /// One access at a time: the caller strobes `read` or `write`, and holds `address` and
    /// `write_data` until `done`, which comes a few cycles later for every address.
    #[join = "BusInitiator"]
    pub struct BusTarget {
        /// Counts 32-bit registers. A target ignores the bits above its own window.
        pub address: Signal<In, Bits<16>>,
        /// Strobe: start a read.
        pub read: Signal<In, Bit>,
        /// Strobe: start a write.
        pub write: Signal<In, Bit>,
        /// What to write.
        pub write_data: Signal<In, Bits<32>>,
        /// What was read, valid with `done`. An unused address reads as zero.
        pub read_data: Signal<Out, Bits<32>>,
        /// Strobe: the access is over.
        pub done: Signal<Out, Bit>,
    }
    /// The other end of [`BusTarget`].
    #[join = "BusTarget"]
    pub struct BusInitiator;
}

/// Access to a port's counters.
#[derive(LogicInterface, Described, Default)]
pub struct CounterAccess {
    /// Strobe: copy every counter, as of one cycle, to where `address` reads it.
    pub snapshot: Signal<In, Bit>,
    /// Strobe: zero every counter. With `snapshot`, the copy is taken first.
    pub clear: Signal<In, Bit>,
    /// High from 2 cycles after either strobe until it has taken effect, at most 262 cycles later.
    pub busy: Signal<Out, Bit>,
    /// Strobe: this is the moment of the snapshot, for keeping other values beside it.
    pub sampled: Signal<Out, Bit>,
    /// A counter's register offset less 0x100. Even addresses hold the low halves.
    pub address: Signal<In, Bits<7>>,
    /// What is there, 2 cycles later.
    pub data: Signal<Out, Bits<32>>,
}

/// The answering end of an AXI4-Lite bus, with 32-bit registers at byte addresses.
#[derive(LogicInterface, Described, Default)]
pub struct AxiLiteTarget {
    /// Four times the offset of the register to write.
    pub awaddr: Signal<In, Bits<11>>,
    /// An address is offered.
    pub awvalid: Signal<In, Bit>,
    /// It is taken.
    pub awready: Signal<Out, Bit>,
    /// What to write.
    pub wdata: Signal<In, Bits<32>>,
    /// Must be all ones: a register is written whole.
    pub wstrb: Signal<In, Bits<4>>,
    /// Data is offered.
    pub wvalid: Signal<In, Bit>,
    /// It is taken.
    pub wready: Signal<Out, Bit>,
    /// OKAY, or SLVERR for a part of a register or a dead line clock.
    pub bresp: Signal<Out, Bits<2>>,
    /// The write is over.
    pub bvalid: Signal<Out, Bit>,
    /// That is taken.
    pub bready: Signal<In, Bit>,
    /// Four times the offset of the register to read.
    pub araddr: Signal<In, Bits<11>>,
    /// An address is offered.
    pub arvalid: Signal<In, Bit>,
    /// It is taken.
    pub arready: Signal<Out, Bit>,
    /// What was read. An unused address reads as zero.
    pub rdata: Signal<Out, Bits<32>>,
    /// OKAY, or SLVERR for a dead line clock.
    pub rresp: Signal<Out, Bits<2>>,
    /// The read is over.
    pub rvalid: Signal<Out, Bit>,
    /// That is taken.
    pub rready: Signal<In, Bit>,
}
