use crate::prelude::*;

/// Registers a reset, and tells one in mid-run from the first after power-up.
///
/// Only in mid-run is there a packet on a stream to see to its end. Nine cycles of reset write a
/// 32-bit signature, which neither a random power-up state nor a stray pulse from one does. Latency: 1 cycle.
#[derive(LogicBlock, Default)]
pub(crate) struct WarmReset {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub resetting: Signal<Out, Bit>,
    /// An earlier reset has ended, so the state means something.
    pub warm: Signal<Out, Bit>,
    /// `resetting`, and not `warm`.
    pub cold: Signal<Out, Bit>,
    delayed: DFF<Bit>,
    signature: DFF<Bits<32>>,
    complete: DFF<Bit>,
    is_warm: DFF<Bit>,
}

impl Logic for WarmReset {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, delayed, signature, complete, is_warm);
        self.delayed.d.next = self.reset.val();
        if self.delayed.q.val() {
            self.signature.d.next = (self.signature.q.val() << 4) | 6;
        } else if !self.complete.q.val() {
            self.signature.d.next = 0.into();
        }
        // As a branch, so that an unknown signature is a cold start in a four-state simulator too.
        self.complete.d.next = false;
        if self.signature.q.val() == 0x6666_6666 {
            self.complete.d.next = true;
        }
        self.is_warm.d.next = self.complete.q.val() & (self.is_warm.q.val() | !self.delayed.q.val());
        self.resetting.next = self.delayed.q.val();
        self.cold.next = self.delayed.q.val() & !self.is_warm.q.val();
        self.warm.next = self.is_warm.q.val();
    }
}
