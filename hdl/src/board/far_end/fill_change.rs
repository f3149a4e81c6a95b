use crate::prelude::*;

use crate::interfaces::LineRx;
use crate::primitives::Const;
use crate::protocol::{ARB_FF, IDLE};

/// Waits for the fill word to change between Idle and ARBff. That means nothing to a port, so it can be a signal
/// from one board to another.
///
/// Latency: 2 cycles from the word to `came`. `cancel` ends the wait, and is its reset.
#[derive(LogicBlock, Default)]
pub(crate) struct FillChange {
    pub clock: Signal<In, Clock>,
    pub arm: Signal<In, Bit>,
    pub cancel: Signal<In, Bit>,
    pub line: LineRx,
    /// From `arm` until after `came`.
    pub waiting: Signal<Out, Bit>,
    /// Strobe.
    pub came: Signal<Out, Bit>,
    idle: Const<32, { IDLE as u64 }>,
    arb_ff: Const<32, { ARB_FF as u64 }>,
    is_idle: DFF<Bit>,
    is_arb_ff: DFF<Bit>,
    fills_arb_ff: DFF<Bit>,
    armed: DFF<Bit>,
    fired: DFF<Bit>,
    is_set: Signal<Local, Bit>,
}

impl Logic for FillChange {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_idle, is_arb_ff, fills_arb_ff, armed, fired);
        self.is_set.next = self.line.sync.val() & self.line.control.val() & !self.line.error.val();
        self.is_idle.d.next = self.is_set.val() & (self.line.data.val() == self.idle.val());
        self.is_arb_ff.d.next = self.is_set.val() & (self.line.data.val() == self.arb_ff.val());
        self.fired.d.next = false;
        if (self.is_idle.q.val() & self.fills_arb_ff.q.val()) | (self.is_arb_ff.q.val() & !self.fills_arb_ff.q.val()) {
            self.fills_arb_ff.d.next = self.is_arb_ff.q.val();
            self.fired.d.next = self.armed.q.val();
            self.armed.d.next = false;
        }
        if self.arm.val() | self.cancel.val() {
            self.armed.d.next = !self.cancel.val();
        }
        self.waiting.next = self.armed.q.val() | self.fired.q.val();
        self.came.next = self.fired.q.val();
    }
}
