use crate::prelude::*;

/// Says when a wait for another clock has lasted 1024 cycles. No reset: it is at rest while `waiting` is low.
#[derive(LogicBlock, Default)]
pub(crate) struct Deadline {
    pub clock: Signal<In, Clock>,
    pub waiting: Signal<In, Bit>,
    pub passed: Signal<Out, Bit>,
    waited: DFF<Bits<11>>,
}

impl Logic for Deadline {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, waited);
        self.waited.d.next = 0.into();
        if self.waiting.val() {
            self.waited.d.next = self.waited.q.val() + 1;
        }
        self.passed.next = self.waited.q.val().get_bit(10);
    }
}
