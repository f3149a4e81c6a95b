//! The receive buffer: a queue of frames, one to a slot whatever its size.

#![allow(missing_docs, reason = "not part of the public interface")]

mod frame_store;
mod pool;
mod reader;
mod writer;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{StreamOut, WidePin, at_either_width, ends};
use crate::primitives::{constant, mask_for};
use frame_store::FrameStore;
pub use pool::{BufferPool, HeadsInitiator, PoolInitiator};
use reader::Reader;
use writer::Writer;

ends! {
    /// Frames as the receiver finds them: 1 to 544 words on consecutive cycles, from the low half.
    #[join = "FrameOut"]
    pub struct FrameIn {
        pub data: Words<In, Bits<32>>,
        /// Strobe: this word starts a frame. The frame before it has ended.
        pub first: Signal<In, Bit>,
        /// Strobe: this word ends the frame.
        pub last: Signal<In, Bit>,
        /// With `last`: the frame is sound, and this word is its EOFn or EOFt.
        pub good: Signal<In, Bit>,
        /// With `last`: the last word is in the low half.
        pub half: WidePin<In, Bit>,
        /// Strobe: this frame's `last` comes in exactly 2 cycles. A frame without it takes 2 cycles longer to read.
        pub nearly: WidePin<In, Bit>,
    }
    /// The other end of [`FrameIn`].
    #[join = "FrameIn"]
    pub struct FrameOut;
}

at_either_width! {
    FrameIn, FrameOut { data, half, nearly };
}

/// Keeps frames until the user has read them.
///
/// Each frame ends in exactly one strobe: `freed` once its last word is taken, or `dropped`. A bad
/// frame is dropped; with `cut_through` it is delivered instead, ending in EOFni with `tuser` high.
/// A frame that finds `limit` slots in use is dropped and harms no other. So is one that starts
/// within 3 cycles of the one before, which only line noise can cause.
/// Latency: 10 cycles from a frame's last word, or with `cut_through` its first, to `tvalid`;
/// 1 from `tlast` to `freed`. Reset empties the buffer.
/// The caller must keep `limit` at most the number of slots, and lower it only while `empty`.
#[derive(LogicBlock, Default)]
#[role(Buffer)]
pub struct ReceiveBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// With `reset`: a packet that is under way on `stream` ends, flagged.
    pub warm: Signal<In, Bit>,
    pub limit: Signal<In, Bits<16>>,
    pub cut_through: Signal<In, Bit>,
    pub frame: FrameIn,
    pub stream: StreamOut,
    pub freed: Signal<Out, Bit>,
    /// Strobe: with `freed`, the frame was not flagged.
    pub delivered: Signal<Out, Bit>,
    pub dropped: Signal<Out, Bit>,
    /// Strobe: with `dropped`, the frame was sound and found no slot.
    pub overrun: Signal<Out, Bit>,
    pub used: Signal<Out, Bits<16>>,
    pub empty: Signal<Out, Bit>,
    /// In a pool, and otherwise empty: the way to it, and the slots owned. Change those only in reset.
    pub heads: Vec<HeadsInitiator>,
    pub owned: Vec<Signal<In, Bits<16>>>,
    last_slot: Constant<Bits<16>>,
    slot_mask: Constant<Bits<16>>,
    count_mask: Constant<Bits<16>>,
    writer: Writer,
    reader: Reader,
    store: PerWord<FrameStore>,
}

impl ReceiveBuffer {
    /// A buffer for 1 to 65535 frames.
    pub fn new(slots: usize) -> Self {
        Self::with_width(slots, Width::Bits32)
    }

    /// The same, at either width.
    pub fn with_width(slots: usize, width: Width) -> Self {
        Self::with_store(slots, false, width)
    }

    /// If `pooled`, its memory is in a pool of `slots` slots.
    pub(crate) fn with_store(slots: usize, pooled: bool, width: Width) -> Self {
        Self {
            frame: width.into(),
            stream: width.into(),
            heads: pooled.then(|| width.into()).into_iter().collect(),
            owned: pooled.then(Signal::default).into_iter().collect(),
            last_slot: constant(slots - 1),
            slot_mask: mask_for(slots - 1),
            count_mask: mask_for(slots),
            writer: Writer::new(width),
            reader: Reader::new(width),
            store: PerWord::with(width, || FrameStore::new(slots, pooled, width)),
            ..Self::default()
        }
    }
}

impl Logic for ReceiveBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, writer, reader);
        self.writer.reset.next = self.reset.val();
        self.writer.limit.next = self.limit.val();
        self.writer.last_slot.next = self.last_slot.val();
        self.writer.slot_mask.next = self.slot_mask.val();
        self.writer.count_mask.next = self.count_mask.val();
        self.writer.cut_through.next = self.cut_through.val();
        self.writer.freed.next = self.reader.freed.val();
        FrameIn::link(&mut self.frame, &mut self.writer.frame);

        for i in 0..self.store.words() {
            self.store[i].clock.next = self.clock.val();
            self.store[i].write.next = self.writer.write.val();
            self.store[i].write_slot.next = self.writer.write_slot.val();
            self.store[i].write_index.next = self.writer.write_index.val();
            self.store[i].write_data.next = self.writer.write_data[i].val();
            self.store[i].write_mark.next = self.writer.write_mark[i].val();
            self.store[i].read_slot.next = self.reader.read_slot.val();
            self.store[i].read_index.next = self.reader.read_index.val();
            self.reader.read_word[i].next = self.store[i].read_data.val();
        }

        self.reader.reset.next = self.reset.val();
        self.reader.warm.next = self.warm.val();
        self.reader.last_slot.next = self.last_slot.val();
        self.reader.slot_mask.next = self.slot_mask.val();
        self.reader.count_mask.next = self.count_mask.val();
        self.reader.offered.next = self.writer.offered.val();
        StreamOut::link(&mut self.stream, &mut self.reader.stream);

        for i in 0..self.heads.len() {
            self.heads[i].write.next = self.store[0].pool[i].write.val();
            self.heads[i].write_address.next = self.store[0].pool[i].write_address.val();
            self.heads[i].read_address.next = self.store[0].pool[i].read_address.val();
            for j in 0..self.store.words() {
                self.heads[i].write_word[j].next = self.store[j].pool[i].write_word.val();
                self.store[j].pool[i].read_word.next = self.heads[i].read_word[j].val();
            }
            self.writer.last_slot.next = self.owned[i].val() - 1;
            self.reader.last_slot.next = self.owned[i].val() - 1;
        }

        self.freed.next = self.reader.freed.val();
        self.delivered.next = self.reader.delivered.val();
        self.dropped.next = self.writer.dropped.val();
        self.overrun.next = self.writer.overrun.val();
        self.used.next = self.writer.used.val();
        self.empty.next = self.writer.empty.val();
    }
}
