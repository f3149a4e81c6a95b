use crate::prelude::*;

use crate::Width;

/// Passes on two words a cycle, either as they come or one word late.
///
/// A word is repeated when `late` rises, and one is lost when it falls. Latency: 1 cycle. It needs no reset.
#[derive(LogicBlock, SmartDefault)]
pub(crate) struct Shifter<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub late: Signal<In, Bit>,
    #[default(Width::Bits64.into())]
    pub words: Words<In, T>,
    #[default(Width::Bits64.into())]
    pub shifted: Words<Out, T>,
    held: DFF<T>,
    low: DFF<T>,
    high: DFF<T>,
}

impl<T: Synth> Logic for Shifter<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, low, high);
        self.held.d.next = self.words[1].val();
        if self.late.val() {
            self.low.d.next = self.held.q.val();
            self.high.d.next = self.words[0].val();
        } else {
            self.low.d.next = self.words[0].val();
            self.high.d.next = self.words[1].val();
        }
        self.shifted[0].next = self.low.q.val();
        self.shifted[1].next = self.high.q.val();
    }
}
