use crate::prelude::*;

use crate::Width;
use crate::interfaces::StreamOut;
use crate::primitives::{Const, LutRam, Places};
use crate::protocol::EOF_NI;

/// Reads frames out of their slots, oldest first, onto a stream.
///
/// Reads run ahead into a small queue, so that `tready` never has to reach the block RAM. A frame's
/// end shows only when its marked word comes back, and the 4 reads after that one are thrown away.
/// At 64 bits the gap between frames is too short for that, so a mark 2 cycles earlier saves 2 of them.
#[derive(LogicBlock, Default)]
pub(super) struct Reader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// With `reset`: a packet that is under way ends, flagged.
    pub warm: Signal<In, Bit>,
    pub last_slot: Signal<In, Bits<16>>,
    pub slot_mask: Signal<In, Bits<16>>,
    pub count_mask: Signal<In, Bits<16>>,
    /// Strobe: one more frame may be read.
    pub offered: Signal<In, Bit>,
    pub read_slot: Signal<Out, Bits<16>>,
    pub read_index: Signal<Out, Bits<10>>,
    pub read_word: Words<In, Bits<33>>,
    pub stream: StreamOut,
    pub freed: Signal<Out, Bit>,
    pub delivered: Signal<Out, Bit>,
    flagged_end: Const<33, { 1 << 32 | EOF_NI as u64 }>,
    wide: Wide,
    offers: DFF<Bits<16>>,
    starts: DFF<Bits<16>>,
    waiting: DFF<Bit>,
    reading: DFF<Bit>,
    slot: DFF<Bits<16>>,
    on_last_slot: DFF<Bit>,
    index: DFF<Bits<10>>,
    /// Which of the reads in flight are wanted, newest lowest.
    in_flight: DFF<Bits<4>>,
    /// The reads of the next 2 cycles are of a frame that has been left on its early mark. Newest lowest.
    left_early: DFF<Bits<2>>,
    /// At 64 bits, the second word's mark is `tlast`, and the first's says that the frame ends there.
    queue: PerWord<LutRam<4, 33>>,
    places: Places<4>,
    /// The queue is under half full, which leaves room for every read in flight.
    roomy: DFF<Bit>,
    word: PerWord<DFF<Bits<33>>>,
    valid: DFF<Bit>,
    /// The last word offered did not end its packet.
    unfinished: DFF<Bit>,
    /// The packet on the stream is from before a reset.
    orphaned: DFF<Bit>,
    closing: DFF<Bit>,
    finished: DFF<Bit>,
    finished_good: DFF<Bit>,
    ended: Signal<Local, Bit>,
    issue: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    flagged: Signal<Local, Bit>,
    leaves_early: Signal<Local, Bit>,
    marked: Signal<Local, Bit>,
    /// The oldest beat of the queue ends a packet.
    next_is_last: Signal<Local, Bit>,
}

impl Reader {
    pub fn new(width: Width) -> Self {
        Self {
            read_word: width.into(),
            stream: width.into(),
            wide: width.into(),
            queue: width.into(),
            word: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Reader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, offers, starts, waiting, reading, slot, on_last_slot, index, in_flight);
        dff_setup!(self, clock, roomy, left_early, valid, unfinished, orphaned, closing);
        dff_setup!(self, clock, finished, finished_good);
        clock!(self, clock, places);
        self.places.reset.next = self.reset.val();
        self.places.push.next = self.in_flight.q.val().get_bit(3);
        for i in 0..self.queue.words() {
            dff_setup!(self, clock, word[i]);
            self.queue[i].clock.next = self.clock.val();
            self.queue[i].write.next = self.places.push.val();
            self.queue[i].write_address.next = self.places.free.val();
            self.queue[i].write_data.next = self.read_word[i].val();
            self.queue[i].read_address.next = self.places.oldest.val();
            self.next_is_last.next = self.queue[i].read_data.val().get_bit(32);
            self.stream.tdata[i].next = self.word[i].q.val().get_bits::<32>(0);
            self.stream.tlast.next = self.word[i].q.val().get_bit(32);
        }
        if self.wide.val() {
            self.marked.next = self.read_word[0].val().get_bit(32) != self.read_word[1].val().get_bit(32);
            self.leaves_early.next = self.in_flight.q.val().get_bits::<3>(1).all()
                & self.read_word[0].val().get_bit(32)
                & self.read_word[1].val().get_bit(32);
            self.ended.next = self.leaves_early.val()
                | (self.in_flight.q.val().get_bit(3) & self.marked.val() & !self.left_early.q.val().get_bit(1));
            self.left_early.d.next = (self.left_early.q.val() << 1) | bit_cast::<2, 1>(self.leaves_early.val().into());
            self.queue[0].write_data.next = self.read_word[0]
                .val()
                .replace_bit(32, self.read_word[0].val().get_bit(32) & !self.read_word[1].val().get_bit(32));
            self.queue[1].write_data.next = self.read_word[1].val().replace_bit(32, self.marked.val());
        } else {
            self.ended.next = self.in_flight.q.val().get_bit(3) & self.read_word.val().get_bit(32);
        }
        self.issue.next = self.reading.q.val() & self.roomy.q.val();

        if self.offered.val() {
            self.offers.d.next = (self.offers.q.val() + 1) & self.count_mask.val();
        }
        self.waiting.d.next = self.offers.q.val() != self.starts.q.val();
        if self.ended.val() | !self.reading.q.val() {
            self.reading.d.next = self.waiting.q.val();
            if self.waiting.q.val() {
                self.starts.d.next = (self.starts.q.val() + 1) & self.count_mask.val();
            }
        }
        self.on_last_slot.d.next = self.slot.q.val() == self.last_slot.val();
        self.index.d.next = self.index.q.val() + self.issue.val();
        if self.wide.val() {
            self.index.d.next = self.index.q.val() + (bit_cast::<10, 1>(self.issue.val().into()) << 1);
        }
        self.in_flight.d.next = (self.in_flight.q.val() << 1) | bit_cast::<4, 1>(self.issue.val().into());
        if self.ended.val() {
            self.slot.d.next = (self.slot.q.val() + 1) & self.slot_mask.val();
            if self.on_last_slot.q.val() {
                self.slot.d.next = 0.into();
            }
            self.index.d.next = 0.into();
            self.in_flight.d.next = 0.into();
        }
        if self.wide.val() {
            if self.leaves_early.val() {
                self.in_flight.d.next = 0b1100.into();
            }
        }

        self.places.pop.next = false;
        self.roomy.d.next = !self.places.level.val().get_bit(3);
        self.closing.d.next = self.orphaned.q.val() & self.unfinished.q.val();
        if !self.valid.q.val() | self.stream.tready.val() {
            for i in 0..self.word.words() {
                self.word[i].d.next = self.queue[i].read_data.val();
                if self.closing.q.val() {
                    self.word[i].d.next = self.flagged_end.val();
                }
            }
            self.valid.d.next = self.places.any.val() | self.closing.q.val();
            if self.closing.q.val() {
                self.unfinished.d.next = false;
                self.closing.d.next = false;
            } else if self.places.any.val() {
                self.places.pop.next = true;
                self.unfinished.d.next = !self.next_is_last.val();
            }
        }
        self.ends.next = self.valid.q.val() & self.stream.tready.val() & self.stream.tlast.val();
        self.orphaned.d.next = self.warm.val()
            & (self.reset.val()
                | (self.orphaned.q.val() & !self.ends.val() & (self.valid.q.val() | self.unfinished.q.val())));

        // Bit 8 is low in EOFni, and high in the EOFs of a good frame.
        self.flagged.next = self.word.q.val().get_bit(32) & (!self.word.q.val().get_bit(8) | self.orphaned.q.val());
        if self.wide.val() {
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = 0.into();
            if !self.word[0].q.val().get_bit(32) {
                self.stream.tkeep[1].next = 0xF.into();
                self.flagged.next =
                    self.word[1].q.val().get_bit(32) & (!self.word[1].q.val().get_bit(8) | self.orphaned.q.val());
            }
        }
        self.finished.d.next = self.ends.val() & !self.orphaned.q.val();
        self.finished_good.d.next = !self.flagged.val();

        if self.reset.val() {
            self.offers.d.next = 0.into();
            self.starts.d.next = 0.into();
            self.waiting.d.next = false;
            self.reading.d.next = false;
            self.slot.d.next = 0.into();
            self.index.d.next = 0.into();
            self.in_flight.d.next = 0.into();
            self.finished.d.next = false;
            if !self.warm.val() {
                self.valid.d.next = false;
                self.unfinished.d.next = false;
                self.closing.d.next = false;
            }
        }

        self.read_slot.next = self.slot.q.val();
        self.read_index.next = self.index.q.val();
        self.stream.tvalid.next = self.valid.q.val();
        self.stream.tuser.next = self.flagged.val();
        self.freed.next = self.finished.q.val();
        self.delivered.next = self.finished.q.val() & self.finished_good.q.val();
    }
}
