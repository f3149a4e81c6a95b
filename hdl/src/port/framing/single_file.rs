use crate::prelude::*;

use crate::Width;
use crate::primitives::Fifo;

/// Puts the events of a 64-bit line in single file and in wire order, as the engine takes them.
///
/// An event is a bit, and bit 0 is an SOF. Only a run of over 16 events with no other word between crowds the queue.
/// It then refuses all but SOFs, of which a cycle has at most one. Latency: 2 cycles, and any wait. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct SingleFile {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub arriving: Words<In, Bits<4>>,
    pub refused: Words<Out, Bit>,
    pub event: Signal<Out, Bits<4>>,
    /// A cycle's events, the first word's lowest.
    queue: Fifo<4, 8>,
    crowded: DFF<Bit>,
    leaving: DFF<Bits<4>>,
    /// The second of a cycle's two.
    behind: DFF<Bits<4>>,
    is_behind: DFF<Bit>,
}

impl SingleFile {
    pub fn new() -> Self {
        Self { arriving: Width::Bits64.into(), refused: Width::Bits64.into(), queue: Fifo::small(), ..Self::default() }
    }
}

impl Logic for SingleFile {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, crowded, leaving, behind, is_behind);
        clock!(self, clock, queue);
        self.queue.reset.next = self.reset.val();
        self.queue.newest.next =
            bit_cast::<8, 4>(self.arriving[0].val()) | (bit_cast::<8, 4>(self.arriving[1].val()) << 4);
        if self.crowded.q.val() {
            self.queue.newest.next =
                bit_cast::<8, 4>(self.arriving[0].val() & 1) | (bit_cast::<8, 4>(self.arriving[1].val() & 1) << 4);
        }
        for i in 0..2 {
            self.refused[i].next = self.crowded.q.val() & self.arriving[i].val().get_bits::<3>(1).any();
        }
        self.queue.push.next = self.queue.newest.val().any();
        // Early, since as many again may come while these leave.
        self.crowded.d.next = self.queue.level.val().get_bits::<2>(2).any();

        self.queue.pop.next = !self.is_behind.q.val() & self.queue.any.val();
        self.leaving.d.next = 0.into();
        self.is_behind.d.next = false;
        if self.is_behind.q.val() {
            self.leaving.d.next = self.behind.q.val();
        } else if self.queue.pop.val() {
            self.behind.d.next = self.queue.oldest.val().get_bits::<4>(4);
            self.leaving.d.next = self.queue.oldest.val().get_bits::<4>(4);
            if self.queue.oldest.val().get_bits::<4>(0).any() {
                self.leaving.d.next = self.queue.oldest.val().get_bits::<4>(0);
                self.is_behind.d.next = self.queue.oldest.val().get_bits::<4>(4).any();
            }
        }
        self.event.next = self.leaving.q.val();
    }
}
