use crate::prelude::*;

use crate::interfaces::BusTarget;
use crate::primitives::Ram;
use crate::registers::lab::TRACE_DEPTH;

/// The trace's ring of entries, which the bus reads oldest first.
///
/// Latency: `done` comes four cycles after the strobe. Entries beyond `count` read as zero.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Store {
    pub clock: Signal<In, Clock>,
    /// Strobe: forget every entry.
    pub clear: Signal<In, Bit>,
    /// Strobe: add `entry`, over the oldest if need be.
    pub write: Signal<In, Bit>,
    pub entry: [Signal<In, Bits<32>>; 3],
    pub count: Signal<Out, Bits<10>>,
    pub bus: BusTarget,
    #[default(std::array::from_fn(|_| Ram::new(TRACE_DEPTH.into())))]
    columns: [Ram<9, 32>; 3],
    head: DFF<Bits<9>>,
    held: DFF<Bits<10>>,
    read_address: DFF<Bits<9>>,
    exists: DFF<Bit>,
    progress: DFF<Bits<4>>,
    answer: DFF<Bits<32>>,
}

impl Logic for Store {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, held, read_address, exists, progress, answer);
        if self.clear.val() {
            self.head.d.next = 0.into();
            self.held.d.next = 0.into();
        } else if self.write.val() {
            self.head.d.next = self.head.q.val() + 1;
            if !self.held.q.val().get_bit(9) {
                self.held.d.next = self.held.q.val() + 1;
            }
        }

        self.progress.d.next = (self.progress.q.val() << 1).replace_bit(0, self.bus.read.val() | self.bus.write.val());
        if self.progress.q.val().get_bit(0) {
            self.read_address.d.next = self.bus.address.val().get_bits::<9>(2);
            if self.held.q.val().get_bit(9) {
                self.read_address.d.next = self.bus.address.val().get_bits::<9>(2) + self.head.q.val();
            }
            self.exists.d.next = bit_cast::<10, 9>(self.bus.address.val().get_bits::<9>(2)) < self.held.q.val();
            self.answer.d.next = 0.into();
        }
        for i in 0..3 {
            self.columns[i].clock.next = self.clock.val();
            self.columns[i].write.next = self.write.val();
            self.columns[i].write_address.next = self.head.q.val();
            self.columns[i].write_data.next = self.entry[i].val();
            self.columns[i].read_clock.next = self.clock.val();
            self.columns[i].read_address.next = self.read_address.q.val();
            if self.progress.q.val().get_bit(2)
                & self.exists.q.val()
                & (self.bus.address.val().get_bits::<2>(0).index() == i)
            {
                self.answer.d.next = self.columns[i].read_data.val();
            }
        }
        self.count.next = self.held.q.val();
        self.bus.read_data.next = self.answer.q.val();
        self.bus.done.next = self.progress.q.val().get_bit(3);
    }
}
