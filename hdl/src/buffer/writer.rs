use crate::prelude::*;

use super::FrameIn;
use crate::Width;
use crate::primitives::Const;
use crate::protocol::EOF_NI;

/// Writes each arriving frame into the next slot, and counts the slots in use.
///
/// The pins are those of [`ReceiveBuffer`](super::ReceiveBuffer).
#[derive(LogicBlock, Default)]
pub(super) struct Writer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limit: Signal<In, Bits<16>>,
    pub last_slot: Signal<In, Bits<16>>,
    pub slot_mask: Signal<In, Bits<16>>,
    pub count_mask: Signal<In, Bits<16>>,
    pub cut_through: Signal<In, Bit>,
    pub frame: FrameIn,
    pub freed: Signal<In, Bit>,
    pub write: Signal<Out, Bit>,
    pub write_slot: Signal<Out, Bits<16>>,
    pub write_index: Signal<Out, Bits<10>>,
    pub write_data: Words<Out, Bits<32>>,
    /// The word is the last. Both marks of a cycle together stand for `nearly`.
    pub write_mark: Words<Out, Bit>,
    /// Strobe: one more frame may be read.
    pub offered: Signal<Out, Bit>,
    pub dropped: Signal<Out, Bit>,
    pub overrun: Signal<Out, Bit>,
    pub used: Signal<Out, Bits<16>>,
    pub empty: Signal<Out, Bit>,
    eof_invalid: Const<32, { EOF_NI as u64 }>,
    wide: Wide,
    storing: DFF<Bit>,
    refusing: DFF<Bit>,
    cutting: DFF<Bit>,
    enable: DFF<Bit>,
    slot: DFF<Bits<16>>,
    index: DFF<Bits<10>>,
    data: PerWord<DFF<Bits<32>>>,
    mark: PerWord<DFF<Bit>>,
    reserved: DFF<Bit>,
    kept: DFF<Bit>,
    discarded: DFF<Bit>,
    offer: DFF<Bit>,
    drop: DFF<Bit>,
    overran: DFF<Bit>,
    /// The next change to `held`, in two's complement.
    change: DFF<Bits<2>>,
    rising: DFF<Bit>,
    held: DFF<Bits<16>>,
    room: DFF<Bit>,
    vacant: DFF<Bit>,
    accept: Signal<Local, Bit>,
    stores: Signal<Local, Bit>,
    refuses: Signal<Local, Bit>,
    keeps: Signal<Local, Bit>,
    widened: Signal<Local, Bits<16>>,
    settled: Signal<Local, Bit>,
}

impl Writer {
    pub fn new(width: Width) -> Self {
        Self {
            frame: width.into(),
            write_data: width.into(),
            write_mark: width.into(),
            wide: width.into(),
            data: width.into(),
            mark: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Writer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, storing, refusing, cutting, enable, slot, index, reserved, kept);
        dff_setup!(self, clock, discarded, offer, drop, overran, change, rising, held, room, vacant);
        self.accept.next = self.frame.first.val() & self.room.q.val();
        self.stores.next = self.accept.val() | self.storing.q.val();
        self.refuses.next = (self.frame.first.val() & !self.room.q.val()) | self.refusing.q.val();
        self.keeps.next = self.stores.val() & self.frame.last.val() & (self.frame.good.val() | self.cutting.q.val());

        self.storing.d.next = self.stores.val() & !self.frame.last.val();
        self.refusing.d.next = self.refuses.val() & !self.frame.last.val();
        if !self.frame.first.val() & !self.storing.q.val() {
            self.cutting.d.next = self.cut_through.val();
        }
        self.enable.d.next = self.stores.val();
        self.index.d.next = self.index.q.val() + 1;
        if self.wide.val() {
            self.index.d.next = self.index.q.val() + 2;
        }
        if !self.storing.q.val() {
            self.index.d.next = 0.into();
        }
        for i in 0..self.data.words() {
            dff_setup!(self, clock, data[i], mark[i]);
            self.data[i].d.next = self.frame.data[i].val();
            if self.frame.last.val() & !self.frame.good.val() {
                self.data[i].d.next = self.eof_invalid.val();
            }
            self.mark[i].d.next = self.frame.last.val();
            self.write_data[i].next = self.data[i].q.val();
            self.write_mark[i].next = self.mark[i].q.val();
        }
        if self.wide.val() {
            if !self.frame.half.val() {
                self.data[0].d.next = self.frame.data[0].val();
            }
            self.mark[0].d.next = (self.frame.last.val() & self.frame.half.val()) | self.frame.nearly.val();
            self.mark[1].d.next = (self.frame.last.val() & !self.frame.half.val()) | self.frame.nearly.val();
        }

        self.reserved.d.next = self.accept.val();
        self.kept.d.next = self.keeps.val();
        self.discarded.d.next = self.stores.val() & self.frame.last.val() & !self.keeps.val();
        self.offer.d.next = (self.cutting.q.val() & self.accept.val()) | (!self.cutting.q.val() & self.keeps.val());
        self.drop.d.next = (self.stores.val() | self.refuses.val()) & self.frame.last.val() & !self.keeps.val();
        self.overran.d.next = self.refuses.val() & self.frame.last.val() & self.frame.good.val();
        if self.kept.q.val() {
            self.slot.d.next = (self.slot.q.val() + 1) & self.slot_mask.val();
            if self.slot.q.val() == self.last_slot.val() {
                self.slot.d.next = 0.into();
            }
        }

        self.change.d.next = bit_cast::<2, 1>(self.reserved.q.val().into())
            - bit_cast::<2, 1>(self.discarded.q.val().into())
            - bit_cast::<2, 1>(self.freed.val().into());
        self.rising.d.next = self.reserved.q.val();
        self.widened.next = bit_cast::<16, 2>(self.change.q.val());
        if self.change.q.val().get_bit(1) {
            self.widened.next = bit_cast::<16, 2>(self.change.q.val()) | 0xFFFC;
        }
        self.held.d.next = (self.held.q.val() + self.widened.val()) & self.count_mask.val();
        self.settled.next = !self.frame.first.val() & !self.reserved.q.val() & !self.rising.q.val();
        self.room.d.next = self.settled.val() & (self.held.q.val() != (self.limit.val() & self.count_mask.val()));
        self.vacant.d.next = self.settled.val() & !self.held.q.val().any();

        if self.reset.val() {
            self.storing.d.next = false;
            self.refusing.d.next = false;
            self.slot.d.next = 0.into();
            self.reserved.d.next = false;
            self.kept.d.next = false;
            self.discarded.d.next = false;
            self.offer.d.next = false;
            self.drop.d.next = false;
            self.overran.d.next = false;
            self.change.d.next = 0.into();
            self.held.d.next = 0.into();
            self.room.d.next = false;
        }

        self.write.next = self.enable.q.val();
        self.write_slot.next = self.slot.q.val();
        self.write_index.next = self.index.q.val();
        self.offered.next = self.offer.q.val();
        self.dropped.next = self.drop.q.val();
        self.overrun.next = self.overran.q.val();
        self.used.next = self.held.q.val();
        self.empty.next = self.vacant.q.val();
    }
}
