use crate::prelude::*;

/// Brings one slow level into a clock domain.
///
/// Latency: two cycles. No reset. The caller drives `level` straight from a flip-flop or a pin, and
/// holds each value for at least two cycles of `clock`.
#[derive(LogicBlock, Default)]
pub struct Synchronizer {
    /// The clock to enter.
    pub clock: Signal<In, Clock>,
    /// From any clock, or none.
    pub level: Signal<In, Bit>,
    /// The same, safe to use on `clock`.
    pub synchronized: Signal<Out, Bit>,
    #[role(SamplesLevel)]
    unsettled: DFF<Bit>,
    #[role(Settles)]
    settled: DFF<Bit>,
}

impl Logic for Synchronizer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unsettled, settled);
        self.unsettled.d.next = self.level.val();
        self.settled.d.next = self.unsettled.q.val();
        self.synchronized.next = self.settled.q.val();
    }
}
