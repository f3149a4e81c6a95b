use crate::prelude::*;

use crate::Width;

/// A pipeline stage that only the clock of a 64-bit line needs: a register there, and a wire at 32 bits.
#[derive(LogicBlock, Default)]
pub(super) struct WideStage<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub before: Signal<In, T>,
    pub after: Signal<Out, T>,
    wide: Wide,
    held: DFF<T>,
}

impl<T: Synth> WideStage<T> {
    pub fn new(width: Width) -> Self {
        Self { wide: width.into(), ..Self::default() }
    }
}

impl<T: Synth> Logic for WideStage<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        self.after.next = self.before.val();
        if self.wide.val() {
            self.held.d.next = self.before.val();
            self.after.next = self.held.q.val();
        }
    }
}
