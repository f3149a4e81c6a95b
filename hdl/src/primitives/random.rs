use crate::prelude::*;

/// A 32-bit xorshift generator. Never zero once seeded.
///
/// Latency: 1 cycle from either strobe. There is no reset: seed it.
#[derive(LogicBlock, Default)]
pub struct Random {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Strobe: starts from `seed`.
    pub load: Signal<In, Bit>,
    /// Zero stands for 1.
    pub seed: Signal<In, Bits<32>>,
    /// Strobe: moves to the next number.
    pub step: Signal<In, Bit>,
    /// The present number.
    pub value: Signal<Out, Bits<32>>,
    state: DFF<Bits<32>>,
}

impl Logic for Random {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state);
        if self.load.val() {
            self.state.d.next = self.seed.val() | bit_cast::<32, 1>((!self.seed.val().any()).into());
        } else if self.step.val() {
            // The shifts by 13, 17 and 5 in one expression: a local signal would be simulated in every cycle.
            self.state.d.next = self.state.q.val()
                ^ (self.state.q.val() << 13)
                ^ (self.state.q.val() << 5)
                ^ (self.state.q.val() << 18)
                ^ ((self.state.q.val() ^ (self.state.q.val() << 13)) >> 17)
                ^ (((self.state.q.val() ^ (self.state.q.val() << 13)) >> 17) << 5);
        }
        self.value.next = self.state.q.val();
    }
}
