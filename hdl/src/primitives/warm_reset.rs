use crate::prelude::*;

/// Registers a reset, and tells one in mid-run from the first after power-up.
///
/// Only in mid-run is there a packet on a stream to see to its end. The end of each reset leaves a
/// 32-bit signature, which a random power-up state all but never holds. Latency: 1 cycle.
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
    signed: DFF<Bit>,
}

impl Logic for WarmReset {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, delayed, signature, signed);
        self.delayed.d.next = self.reset.val();
        if self.delayed.q.val() & !self.reset.val() {
            self.signature.d.next = 0x6B3A_59C5.into();
        }
        // As a branch, so that an unknown signature is a cold start in a four-state simulator too.
        self.signed.d.next = false;
        if self.signature.q.val() == 0x6B3A_59C5 {
            self.signed.d.next = true;
        }
        self.resetting.next = self.delayed.q.val();
        self.cold.next = self.delayed.q.val() & !self.signed.q.val();
        self.warm.next = self.signed.q.val();
    }
}
