use crate::prelude::*;

/// Counts ticks while `run` is high, and starts again from zero when it is low.
///
/// `reached` rises between `limit` and `limit` + 1 ticks after `run` did, and falls the cycle after
/// `run`. The count stops at 2^24, so a long wait never looks short.
#[derive(LogicBlock, Default)]
pub struct Timer {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Strobe: time has moved on.
    pub tick: Signal<In, Bit>,
    /// Low resets the timer.
    pub run: Signal<In, Bit>,
    /// Ticks to wait. May change at any time.
    pub limit: Signal<In, Bits<24>>,
    /// Ticks so far.
    pub elapsed: Signal<Out, Bits<25>>,
    /// The wait is over.
    pub reached: Signal<Out, Bit>,
    /// The same, except that a limit of zero means never.
    pub expired: Signal<Out, Bit>,
    #[role(Time)]
    count: DFF<Bits<25>>,
    over: DFF<Bit>,
    enabled: DFF<Bit>,
}

impl Logic for Timer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count, over, enabled);
        if !self.run.val() {
            self.count.d.next = 0.into();
            self.over.d.next = false;
        } else if self.tick.val() {
            self.count.d.next = self.count.q.val() + !self.count.q.val().get_bit(24);
            // The borrow alone: synthesis builds `>=` from that and a test for equality.
            self.over.d.next = self.count.q.val().get_bit(24)
                | !((self.count.q.val() & 0xFF_FFFF) - bit_cast::<25, 24>(self.limit.val())).get_bit(24);
        }
        if self.tick.val() {
            self.enabled.d.next = self.limit.val().any();
        }
        self.elapsed.next = self.count.q.val();
        self.reached.next = self.over.q.val();
        self.expired.next = self.over.q.val() & self.enabled.q.val();
    }
}
