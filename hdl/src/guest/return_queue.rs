use crate::prelude::*;

use crate::primitives::Fifo;

/// The R_RDYs and BB_SCrs that wait for their turn with a guest, in the order of their coming.
///
/// They pile up only while a return delay lets a burst of them out beside arriving frames, which take under a third
/// of the turns. So it has half as many places as the delay.
/// Latency: 1 cycle when it is empty. Reset empties it. The caller's pops must be 3 cycles apart.
#[derive(LogicBlock, Default)]
pub(super) struct ReturnQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobes. Of two in one cycle, the BB_SCr is the earlier.
    pub rrdy: Signal<In, Bit>,
    pub bb_scr: Signal<In, Bit>,
    pub pop: Signal<In, Bit>,
    pub any: Signal<Out, Bit>,
    pub oldest_is_bb_scr: Signal<Out, Bit>,
    /// Each entry is a cycle's strobes, the R_RDY in bit 0.
    queue: Fifo<16, 2>,
    /// The queue shows the entry after `head`.
    is_fetched: DFF<Bit>,
    /// What is left of the oldest entry.
    head: DFF<Bits<2>>,
}

impl ReturnQueue {
    /// Behind a delay that holds this many words.
    pub fn new(delayed: usize) -> Self {
        // At least enough for those that come during a guest's reset.
        Self { queue: Fifo::deep((delayed / 2).max(128).next_power_of_two()), ..Self::default() }
    }
}

impl Logic for ReturnQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_fetched, head);
        clock!(self, clock, queue);
        self.queue.reset.next = self.reset.val();
        self.queue.newest.next = bit_cast::<2, 1>(self.rrdy.val().into()).replace_bit(1, self.bb_scr.val());
        self.queue.push.next = self.rrdy.val() | self.bb_scr.val();
        self.queue.pop.next = false;
        self.is_fetched.d.next = self.queue.any.val();

        if self.pop.val() {
            self.head.d.next = bit_cast::<2, 1>(self.head.q.val().all().into());
        } else if !self.head.q.val().any() & self.is_fetched.q.val() {
            self.head.d.next = self.queue.oldest.val();
            self.queue.pop.next = true;
            self.is_fetched.d.next = false;
        } else if !self.head.q.val().any() & !self.queue.any.val() {
            self.head.d.next = self.queue.newest.val();
            self.queue.push.next = false;
        }
        if self.reset.val() {
            self.is_fetched.d.next = false;
            self.head.d.next = 0.into();
        }
        self.any.next = self.head.q.val().any();
        self.oldest_is_bb_scr.next = self.head.q.val().get_bit(1);
    }
}
