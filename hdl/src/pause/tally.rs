use crate::prelude::*;

use crate::primitives::Const;

/// Counts up and down with one adder. Latency: 1 cycle. Reset zeroes it.
#[derive(LogicBlock, Default)]
pub(super) struct Tally<const BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub up: Signal<In, Bit>,
    pub down: Signal<In, Bit>,
    pub count: Signal<Out, Bits<BITS>>,
    zero: Const<BITS, 0>,
    total: DFF<Bits<BITS>>,
    step: Signal<Local, Bits<BITS>>,
}

impl<const BITS: usize> Logic for Tally<BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, total);
        self.step.next = 1.into();
        if self.down.val() {
            self.step.next = !self.zero.val();
        }
        if self.reset.val() {
            self.total.d.next = 0.into();
        } else if self.up.val() != self.down.val() {
            self.total.d.next = self.total.q.val() + self.step.val();
        }
        self.count.next = self.total.q.val();
    }
}
