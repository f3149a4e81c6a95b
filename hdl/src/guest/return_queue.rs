use crate::prelude::*;

use crate::primitives::{Ram, mask_for};

/// The R_RDYs and BB_SCrs that wait for their turn with a guest, in the order of their coming.
///
/// They pile up only while a return delay lets a burst of them out beside arriving frames, which take under a third
/// of the turns. So it has half as many places as the delay.
/// Latency: 1 cycle when it is empty. Reset empties it. The caller's pops must be 3 cycles apart.
#[derive(LogicBlock)]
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
    store: Ram<14, 2>,
    mask: Constant<Bits<14>>,
    pushed: DFF<Bits<14>>,
    popped: DFF<Bits<14>>,
    /// The memory shows the entry after `head`.
    is_fetched: DFF<Bit>,
    /// What is left of the oldest entry.
    head: DFF<Bits<2>>,
    arriving: Signal<Local, Bits<2>>,
}

impl ReturnQueue {
    /// Behind a delay that holds this many words, up to 32768.
    pub fn new(delayed: usize) -> Self {
        let (clock, reset, rrdy, bb_scr, pop, any, oldest_is_bb_scr) = Default::default();
        let (pushed, popped, is_fetched, head, arriving) = Default::default();
        // At least enough for those that come during a guest's reset.
        let depth = (delayed / 2).max(128).next_power_of_two();
        let (store, mask) = (Ram::new(depth), mask_for(depth - 1));
        Self {
            clock,
            reset,
            rrdy,
            bb_scr,
            pop,
            any,
            oldest_is_bb_scr,
            store,
            mask,
            pushed,
            popped,
            is_fetched,
            head,
            arriving,
        }
    }
}

impl Default for ReturnQueue {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Logic for ReturnQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pushed, popped, is_fetched, head);
        clock!(self, clock, store);
        self.arriving.next = bit_cast::<2, 1>(self.rrdy.val().into()).replace_bit(1, self.bb_scr.val());
        self.store.write.next = self.arriving.val().any();
        self.store.write_address.next = self.pushed.q.val();
        self.store.write_data.next = self.arriving.val();
        self.store.read_clock.next = self.clock.val();
        self.store.read_address.next = self.popped.q.val();
        self.pushed.d.next = (self.pushed.q.val() + self.arriving.val().any()) & self.mask.val();
        self.is_fetched.d.next = self.pushed.q.val() != self.popped.q.val();

        if self.pop.val() {
            self.head.d.next = bit_cast::<2, 1>(self.head.q.val().all().into());
        } else if !self.head.q.val().any() & self.is_fetched.q.val() {
            self.head.d.next = self.store.read_data.val();
            self.popped.d.next = (self.popped.q.val() + 1) & self.mask.val();
            self.is_fetched.d.next = false;
        } else if !self.head.q.val().any() & (self.pushed.q.val() == self.popped.q.val()) {
            self.head.d.next = self.arriving.val();
            self.pushed.d.next = self.pushed.q.val();
        }
        if self.reset.val() {
            self.pushed.d.next = 0.into();
            self.popped.d.next = 0.into();
            self.is_fetched.d.next = false;
            self.head.d.next = 0.into();
        }
        self.any.next = self.head.q.val().any();
        self.oldest_is_bb_scr.next = self.head.q.val().get_bit(1);
    }
}
