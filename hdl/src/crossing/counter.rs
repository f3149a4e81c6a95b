use crate::prelude::*;

/// A wrapping counter of up to sixteen bits that another clock can read, by way of a Gray code.
///
/// `count` only ever shows a value that `source_count` has had. Latency: three cycles of `clock`.
/// Zero it only while the reader is in reset too, since a jump crosses as garbage.
#[derive(LogicBlock, Default)]
pub struct CounterCrossing<const WIDTH: usize> {
    /// The clock that counts.
    pub source_clock: Signal<In, Clock>,
    /// Zeroes it. A caller that uses only differences may tie it low.
    pub cold: Signal<In, Bit>,
    /// Strobe: add one.
    pub step: Signal<In, Bit>,
    /// The count, on `source_clock`.
    pub source_count: Signal<Out, Bits<WIDTH>>,
    /// The clock that reads.
    pub clock: Signal<In, Clock>,
    /// The count, on `clock`.
    pub count: Signal<Out, Bits<WIDTH>>,
    binary: DFF<Bits<WIDTH>>,
    gray: DFF<Bits<WIDTH>>,
    #[role(SamplesGrayCode)]
    unsettled: DFF<Bits<WIDTH>>,
    #[role(Settles)]
    settled: DFF<Bits<WIDTH>>,
    decoded: DFF<Bits<WIDTH>>,
    stepped: Signal<Local, Bits<WIDTH>>,
    folded: Signal<Local, Bits<WIDTH>>,
}

impl<const WIDTH: usize> Logic for CounterCrossing<WIDTH> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, source_clock, binary, gray);
        dff_setup!(self, clock, unsettled, settled, decoded);
        self.stepped.next = self.binary.q.val() + 1;
        if self.cold.val() {
            self.binary.d.next = 0.into();
            self.gray.d.next = 0.into();
        } else if self.step.val() {
            self.binary.d.next = self.stepped.val();
            self.gray.d.next = self.stepped.val() ^ (self.stepped.val() >> 1);
        }
        self.unsettled.d.next = self.gray.q.val();
        self.settled.d.next = self.unsettled.q.val();
        self.folded.next = self.settled.q.val() ^ (self.settled.q.val() >> 1);
        self.folded.next = self.folded.val() ^ (self.folded.val() >> 2);
        self.folded.next = self.folded.val() ^ (self.folded.val() >> 4);
        self.decoded.d.next = self.folded.val() ^ (self.folded.val() >> 8);
        self.source_count.next = self.binary.q.val();
        self.count.next = self.decoded.q.val();
    }
}
