use crate::prelude::*;

use super::CounterCrossing;
use crate::primitives::LutRam;

/// Carries words between two clocks that come from one source, so that only their phase is unknown.
///
/// The caller writes and reads at exactly the same rate. Latency: about seven words. No reset: whenever
/// the read address is not a safe distance behind the write address, it jumps there.
#[derive(LogicBlock, Default)]
pub struct PhaseBuffer<const WIDTH: usize> {
    /// The clock that writes.
    pub write_clock: Signal<In, Clock>,
    /// Strobe: take `write_data`.
    pub write: Signal<In, Bit>,
    /// The word to carry.
    pub write_data: Signal<In, Bits<WIDTH>>,
    /// The clock that reads.
    pub clock: Signal<In, Clock>,
    /// Strobe: show the next word on `read_data`, from the next cycle.
    pub read: Signal<In, Bit>,
    /// The word last read.
    pub read_data: Signal<Out, Bits<WIDTH>>,
    #[role(Memory)]
    ring: LutRam<4, WIDTH>,
    written: CounterCrossing<4>,
    address: DFF<Bits<4>>,
    level: DFF<Bits<4>>,
    astray: DFF<Bit>,
    word: DFF<Bits<WIDTH>>,
}

impl<const WIDTH: usize> Logic for PhaseBuffer<WIDTH> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, address, level, astray, word);
        self.written.source_clock.next = self.write_clock.val();
        self.written.cold.next = false;
        self.written.step.next = self.write.val();
        self.written.clock.next = self.clock.val();
        self.ring.clock.next = self.write_clock.val();
        self.ring.write.next = self.write.val();
        self.ring.write_address.next = self.written.source_count.val();
        self.ring.write_data.next = self.write_data.val();
        self.ring.read_address.next = self.address.q.val();

        self.level.d.next = self.written.count.val() - self.address.q.val();
        self.astray.d.next = self.level.q.val().get_bit(3) | !self.level.q.val().any();
        if self.read.val() {
            self.word.d.next = self.ring.read_data.val();
            self.address.d.next = self.address.q.val() + 1;
        }
        if self.astray.q.val() {
            self.address.d.next = self.written.count.val() - 3;
            self.level.d.next = 3.into();
            self.astray.d.next = false;
        }
        self.read_data.next = self.word.q.val();
    }
}
