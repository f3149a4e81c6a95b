use crate::prelude::*;

use crate::crossing::Synchronizer;

/// Sees when the core's three resets are high together, and then gives each clock a `cold` reset for the crossings.
///
/// The streams' clock asks the other two, and goes on asking until both have obeyed. So however briefly the resets
/// overlap, either all three sides are emptied or none is. From any state, 10 cycles of the slowest clock are enough.
/// Latency: each `cold` lasts up to about six cycles of each clock longer than the resets.
#[derive(LogicBlock, Default)]
pub(super) struct JointReset {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub cold: Signal<Out, Bit>,
    pub axis_clock: Signal<In, Clock>,
    pub axis_reset: Signal<In, Bit>,
    pub axis_cold: Signal<Out, Bit>,
    pub axil_clock: Signal<In, Clock>,
    pub axil_reset: Signal<In, Bit>,
    pub axil_cold: Signal<Out, Bit>,
    line: ResetFollower,
    axil: ResetFollower,
    asking: DFF<Bit>,
    emptying: DFF<Bit>,
    together: Signal<Local, Bit>,
}

impl Logic for JointReset {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, axis_clock, asking, emptying);
        clock!(self, axis_clock, line, axil);
        self.line.far_clock.next = self.clock.val();
        self.line.far_reset.next = self.reset.val();
        self.line.asking.next = self.asking.q.val();
        self.axil.far_clock.next = self.axil_clock.val();
        self.axil.far_reset.next = self.axil_reset.val();
        self.axil.asking.next = self.asking.q.val();

        self.together.next = self.axis_reset.val() & self.line.in_reset.val() & self.axil.in_reset.val();
        self.asking.d.next =
            self.together.val() | (self.asking.q.val() & !(self.line.obeyed.val() & self.axil.obeyed.val()));
        // The streams start last, when the line's side of their FIFOs is known to be running.
        self.emptying.d.next = self.together.val() | self.asking.q.val() | self.line.obeyed.val();
        self.cold.next = self.line.far_cold.val();
        self.axis_cold.next = self.emptying.q.val();
        self.axil_cold.next = self.axil.far_cold.val();
    }
}

/// Another clock's part in a joint reset, as the clock that asks sees it.
///
/// Its reset is sampled at the pin, so that it counts while that clock is stopped.
#[derive(LogicBlock, Default)]
struct ResetFollower {
    pub clock: Signal<In, Clock>,
    pub in_reset: Signal<Out, Bit>,
    pub asking: Signal<In, Bit>,
    /// `far_cold` has been high at an edge of `far_clock`.
    pub obeyed: Signal<Out, Bit>,
    pub far_clock: Signal<In, Clock>,
    pub far_reset: Signal<In, Bit>,
    pub far_cold: Signal<Out, Bit>,
    reset_seen: Synchronizer,
    request_seen: Synchronizer,
    answer_seen: Synchronizer,
    obeying: DFF<Bit>,
    answer: DFF<Bit>,
}

impl Logic for ResetFollower {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, far_clock, obeying, answer);
        clock!(self, far_clock, request_seen);
        clock!(self, clock, reset_seen, answer_seen);
        self.reset_seen.level.next = self.far_reset.val();
        self.request_seen.level.next = self.asking.val();
        self.obeying.d.next = self.request_seen.synchronized.val();
        self.answer.d.next = self.obeying.q.val();
        self.answer_seen.level.next = self.answer.q.val();
        self.in_reset.next = self.reset_seen.synchronized.val();
        self.obeyed.next = self.answer_seen.synchronized.val();
        self.far_cold.next = self.obeying.q.val();
    }
}
