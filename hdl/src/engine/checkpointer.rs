use crate::prelude::*;

/// Counts the frames or R_RDYs sent, and asks for a checkpoint after every 2^N.
///
/// Latency: `due` rises the cycle after the `step` that ends a period. Reset zeroes the count.
/// The caller must leave a cycle between steps, and not step while `due` is high.
#[derive(LogicBlock, Default)]
pub(super) struct Checkpointer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// 2^N - 1. Zero turns checkpoints off.
    pub period_mask: Signal<In, Bits<15>>,
    pub step: Signal<In, Bit>,
    pub checkpoint_sent: Signal<In, Bit>,
    pub due: Signal<Out, Bit>,
    pub steps: Signal<Out, Bits<17>>,
    count: DFF<Bits<17>>,
    last_of_period: DFF<Bit>,
    waiting: DFF<Bit>,
}

impl Logic for Checkpointer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count, last_of_period, waiting);
        self.last_of_period.d.next =
            self.period_mask.val().get_bit(0) & (self.count.q.val().get_bits::<15>(0) | !self.period_mask.val()).all();
        if self.step.val() {
            self.count.d.next = self.count.q.val() + 1;
            self.waiting.d.next = self.last_of_period.q.val();
        } else if self.checkpoint_sent.val() {
            self.waiting.d.next = false;
        }
        if self.reset.val() {
            self.count.d.next = 0.into();
            self.waiting.d.next = false;
        }
        self.due.next = self.waiting.q.val();
        self.steps.next = self.count.q.val();
    }
}
