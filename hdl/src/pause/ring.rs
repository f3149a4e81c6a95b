use crate::prelude::*;

use super::bundles::AdmissionIn;
use super::ethernet::OVERHEAD_BYTES;
use crate::Width;
use crate::interfaces::StreamOut;
use crate::primitives::{Const, Ram, constant, mask_for};

/// Steps round a ring of any size. Latency: none.
#[derive(LogicBlock, Default)]
struct Successor {
    place: Signal<In, Bits<21>>,
    following: Signal<Out, Bits<21>>,
    end: Constant<Bits<21>>,
    mask: Constant<Bits<21>>,
}

impl Successor {
    fn new(depth: usize) -> Self {
        Self { end: constant(depth - 1), mask: mask_for(depth - 1), ..Self::default() }
    }
}

impl Logic for Successor {
    #[hdl_gen]
    fn update(&mut self) {
        self.following.next = (self.place.val() + 1) & self.mask.val();
        if self.place.val() == self.end.val() {
            self.following.next = 0.into();
        }
    }
}

/// Stores frames end to end, and gives out those that were kept, with no gap in any. The caller must never fill it.
///
/// Latency: 3 cycles from `keep` to the frame's first beat. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct Ring {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub low: Signal<In, Bits<32>>,
    pub high: Signal<In, Bits<32>>,
    pub last: Signal<In, Bit>,
    /// With `last`: only `low` counts.
    pub half: Signal<In, Bit>,
    pub admission: AdmissionIn,
    pub stream: StreamOut,
    /// What the user read in the last cycle, with the overhead if that ended a frame.
    pub freed: Signal<Out, Bits<6>>,
    /// Strobe: it did.
    pub delivered: Signal<Out, Bit>,
    overhead: Const<6, { OVERHEAD_BYTES as u64 }>,
    /// The low word with `last`, and the high word with `half`.
    banks: [Ram<21, 33>; 2],
    after_head: Successor,
    after_next: Successor,
    head: DFF<Bits<21>>,
    /// Where the last frame that was kept ends.
    kept: DFF<Bits<21>>,
    tail: DFF<Bits<21>>,
    /// The place after `tail`.
    next_tail: DFF<Bits<21>>,
    /// The memory shows a beat that has not been fetched.
    has_beat: DFF<Bit>,
    beat: [DFF<Bits<33>>; 2],
    valid: DFF<Bit>,
    bytes: DFF<Bits<6>>,
    finished: DFF<Bit>,
    loads: Signal<Local, Bit>,
    address: Signal<Local, Bits<21>>,
}

impl Ring {
    pub fn new(bytes: usize) -> Self {
        let depth = bytes.div_ceil(8);
        Self {
            stream: StreamOut::of(Width::Bits64),
            banks: [Ram::new(depth), Ram::new(depth)],
            after_head: Successor::new(depth),
            after_next: Successor::new(depth),
            ..Self::default()
        }
    }
}

impl Logic for Ring {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, kept, tail, next_tail, has_beat, valid, bytes, finished);
        self.after_head.place.next = self.head.q.val();
        if self.admission.forget.val() {
            self.head.d.next = self.kept.q.val();
        } else if self.admission.write.val() {
            self.head.d.next = self.after_head.following.val();
        }
        if self.admission.keep.val() {
            self.kept.d.next = self.head.q.val();
        }

        self.loads.next = !self.valid.q.val() | self.stream.tready.val();
        self.after_next.place.next = self.next_tail.q.val();
        self.address.next = self.tail.q.val();
        self.has_beat.d.next = self.tail.q.val() != self.kept.q.val();
        if self.loads.val() & self.has_beat.q.val() {
            self.address.next = self.next_tail.q.val();
            self.has_beat.d.next = self.next_tail.q.val() != self.kept.q.val();
            self.tail.d.next = self.next_tail.q.val();
            self.next_tail.d.next = self.after_next.following.val();
        }
        self.banks[0].write_data.next = bit_cast::<33, 32>(self.low.val()).replace_bit(32, self.last.val());
        self.banks[1].write_data.next = bit_cast::<33, 32>(self.high.val()).replace_bit(32, self.half.val());
        for i in 0..2 {
            dff_setup!(self, clock, beat[i]);
            self.banks[i].clock.next = self.clock.val();
            self.banks[i].write.next = self.admission.write.val();
            self.banks[i].write_address.next = self.head.q.val();
            self.banks[i].read_clock.next = self.clock.val();
            self.banks[i].read_address.next = self.address.val();
            if self.loads.val() {
                self.beat[i].d.next = self.banks[i].read_data.val();
            }
            self.stream.tdata[i].next = self.beat[i].q.val().get_bits::<32>(0);
            self.stream.tkeep[i].next = 0xF.into();
        }
        if self.loads.val() {
            self.valid.d.next = self.has_beat.q.val();
        }

        self.bytes.d.next = 0.into();
        self.finished.d.next = false;
        if self.valid.q.val() & self.stream.tready.val() {
            self.finished.d.next = self.beat[0].q.val().get_bit(32);
            self.bytes.d.next = 8.into();
            if self.beat[1].q.val().get_bit(32) {
                self.bytes.d.next = self.overhead.val() + 4;
            } else if self.beat[0].q.val().get_bit(32) {
                self.bytes.d.next = self.overhead.val() + 8;
            }
        }
        if self.reset.val() {
            self.head.d.next = 0.into();
            self.kept.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.next_tail.d.next = 1.into();
            self.has_beat.d.next = false;
            self.valid.d.next = false;
            self.bytes.d.next = 0.into();
        }

        if self.beat[1].q.val().get_bit(32) {
            self.stream.tkeep[1].next = 0.into();
        }
        self.stream.tvalid.next = self.valid.q.val();
        self.stream.tlast.next = self.beat[0].q.val().get_bit(32);
        self.stream.tuser.next = false;
        self.freed.next = self.bytes.q.val();
        self.delivered.next = self.finished.q.val();
    }
}
