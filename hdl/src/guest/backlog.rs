use crate::prelude::*;

/// Up to 63 bits in the order of their coming.
///
/// Latency: 1 cycle from `push` to `any`. Reset empties it. The caller must pop only while `any`, and not push while `full`.
#[derive(LogicBlock, Default)]
pub(super) struct Backlog {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Signal<In, Bit>,
    pub newest: Signal<In, Bit>,
    pub pop: Signal<In, Bit>,
    pub oldest: Signal<Out, Bit>,
    pub any: Signal<Out, Bit>,
    /// It holds 48 or more.
    pub crowded: Signal<Out, Bit>,
    pub full: Signal<Out, Bit>,
    /// The newest is bit 1, so that the count is the place of the oldest.
    bits: DFF<Bits<64>>,
    count: DFF<Bits<6>>,
    shifted: Signal<Local, Bits<64>>,
}

impl Logic for Backlog {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, bits, count);
        if self.push.val() {
            self.bits.d.next = (self.bits.q.val() | bit_cast::<64, 1>(self.newest.val().into())) << 1;
        }
        if self.push.val() & !self.pop.val() {
            self.count.d.next = self.count.q.val() + 1;
        } else if self.pop.val() & !self.push.val() {
            self.count.d.next = self.count.q.val() - 1;
        }
        if self.reset.val() {
            self.bits.d.next = 0.into();
            self.count.d.next = 0.into();
        }
        self.shifted.next = self.bits.q.val() >> bit_cast::<64, 6>(self.count.q.val());
        self.oldest.next = self.shifted.val().get_bit(0);
        self.any.next = self.count.q.val().any();
        self.crowded.next = self.count.q.val().get_bits::<2>(4).all();
        self.full.next = self.count.q.val().all();
    }
}
