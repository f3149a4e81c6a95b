use crate::prelude::*;

use super::stage::WideStage;
use crate::Width;
use crate::primitives::{Const, constant};

/// Says how full the elastic buffer is.
///
/// Latency at 64 bits: one cycle to `unsafe_to_read`, and two to the rest. At 32 there is none.
#[derive(LogicBlock, Default)]
pub(super) struct Gauge {
    pub clock: Signal<In, Clock>,
    /// Half cycles' worth known to be waiting. Up to four cycles' more are written but not yet seen from this clock.
    pub level: Signal<In, Bits<5>>,
    /// The buffer is dry, or may have run over.
    pub unsafe_to_read: Signal<Out, Bit>,
    /// The same, in step with those below.
    pub is_astray: Signal<Out, Bit>,
    pub is_low: Signal<Out, Bit>,
    pub is_high: Signal<Out, Bit>,
    pub is_urgent: Signal<Out, Bit>,
    taken: WideStage<Bits<5>>,
    astray: WideStage<Bit>,
    below: WideStage<Bit>,
    above: WideStage<Bit>,
    far_above: WideStage<Bit>,
    dry: Const<5, 2>,
    low: Const<5, 6>,
    high: Constant<Bits<5>>,
    urgent: Constant<Bits<5>>,
    full: Constant<Bits<5>>,
    outside: Signal<Local, Bit>,
}

impl Gauge {
    pub fn new(width: Width) -> Self {
        // A gearbox's pauses make the level swing by a cycle more.
        let swing = if width == Width::Bits64 { 2 } else { 0 };
        Self {
            taken: WideStage::new(width),
            astray: WideStage::new(width),
            below: WideStage::new(width),
            above: WideStage::new(width),
            far_above: WideStage::new(width),
            high: constant(8 + swing),
            urgent: constant(14 + swing),
            full: constant(20 + swing),
            ..Self::default()
        }
    }
}

impl Logic for Gauge {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, taken, astray, below, above, far_above);
        self.taken.before.next = self.level.val();
        self.outside.next = (self.taken.after.val() < self.dry.val()) | (self.taken.after.val() > self.full.val());
        self.astray.before.next = self.outside.val();
        self.below.before.next = self.taken.after.val() < self.low.val();
        self.above.before.next = self.taken.after.val() > self.high.val();
        self.far_above.before.next = self.taken.after.val() > self.urgent.val();
        self.unsafe_to_read.next = self.outside.val();
        self.is_astray.next = self.astray.after.val();
        self.is_low.next = self.below.after.val();
        self.is_high.next = self.above.after.val();
        self.is_urgent.next = self.far_above.after.val();
    }
}
