use crate::prelude::*;

use crate::crossing::CounterCrossing;
use crate::primitives::constant;

/// Counts the cycles of one clock in each millisecond of another, which gives its rate in kHz.
///
/// The measured clock may be stopped, or up to 100 times faster. Reset reads as zero for a millisecond.
#[derive(LogicBlock, Default)]
pub struct FrequencyMeter {
    /// The clock of known rate.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// The clock to measure.
    pub measured: Signal<In, Clock>,
    /// The last whole count.
    pub khz: Signal<Out, Bits<20>>,
    #[role(Unseen)]
    cycles: CounterCrossing<8>,
    #[role(Unseen)]
    seen: DFF<Bits<8>>,
    #[role(Unseen)]
    step: DFF<Bits<8>>,
    #[role(Unseen)]
    sum: DFF<Bits<20>>,
    result: DFF<Bits<20>>,
    #[role(Unseen)]
    elapsed: DFF<Bits<18>>,
    last_cycle: Constant<Bits<18>>,
}

impl FrequencyMeter {
    /// A meter whose own clock runs at `clock_hz`.
    pub fn new(clock_hz: u32) -> Self {
        Self { last_cycle: constant(clock_hz as usize / 1000 - 1), ..Self::default() }
    }
}

impl Logic for FrequencyMeter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, seen, step, sum, result, elapsed);
        clock!(self, clock, cycles);
        self.cycles.source_clock.next = self.measured.val();
        self.cycles.cold.next = false;
        self.cycles.step.next = true;
        self.seen.d.next = self.cycles.count.val();
        self.step.d.next = self.cycles.count.val() - self.seen.q.val();
        self.sum.d.next = self.sum.q.val() + bit_cast::<20, 8>(self.step.q.val());
        self.elapsed.d.next = self.elapsed.q.val() + 1;
        if self.reset.val() {
            self.result.d.next = 0.into();
            self.sum.d.next = bit_cast::<20, 8>(self.step.q.val());
            self.elapsed.d.next = 0.into();
        } else if self.elapsed.q.val() == self.last_cycle.val() {
            self.result.d.next = self.sum.q.val();
            self.sum.d.next = bit_cast::<20, 8>(self.step.q.val());
            self.elapsed.d.next = 0.into();
        }
        self.khz.next = self.result.q.val();
    }
}
