//! The one queue on a single clock.

use crate::prelude::*;

use super::{LutRam, Ram};

/// Where a queue's entries go and come from, for a caller that has its own memories.
///
/// The caller must pop only while `any`, and never let `level` wrap. Latency: 1 cycle. Reset empties it.
#[derive(LogicBlock, Default)]
pub(crate) struct Places<const BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe: the entry at `free` is kept.
    pub push: Signal<In, Bit>,
    /// Strobe: the entry at `oldest` is done with.
    pub pop: Signal<In, Bit>,
    pub free: Signal<Out, Bits<BITS>>,
    pub oldest: Signal<Out, Bits<BITS>>,
    /// What `oldest` will be in the next cycle.
    pub next_oldest: Signal<Out, Bits<BITS>>,
    pub any: Signal<Out, Bit>,
    pub level: Signal<Out, Bits<BITS>>,
    /// The bits that are not needed.
    spare: Constant<Bits<BITS>>,
    pushed: DFF<Bits<BITS>>,
    popped: DFF<Bits<BITS>>,
}

impl<const BITS: usize> Places<BITS> {
    /// For up to `most` entries.
    pub fn new(most: usize) -> Self {
        Self { spare: Constant::new(!super::mask_for::<BITS>(most).val()), ..Self::default() }
    }
}

impl<const BITS: usize> Logic for Places<BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pushed, popped);
        self.free.next = self.pushed.q.val();
        self.oldest.next = self.popped.q.val();
        self.next_oldest.next = (self.popped.q.val() + self.pop.val()) & !self.spare.val();
        self.any.next = self.pushed.q.val() != self.popped.q.val();
        self.level.next = (self.pushed.q.val() - self.popped.q.val()) & !self.spare.val();
        self.pushed.d.next = (self.pushed.q.val() + self.push.val()) & !self.spare.val();
        // As an enable, so that a late strobe need not ripple through the adder.
        if self.pop.val() {
            self.popped.d.next = (self.popped.q.val() + 1) & !self.spare.val();
        }
        if self.reset.val() {
            self.pushed.d.next = 0.into();
            self.popped.d.next = 0.into();
        }
    }
}

/// Entries in the order of their coming.
///
/// The caller must pop only while `any`, and keep within the depth. Reset empties it.
/// Latency: 1 cycle to `any` and `level`. In block RAM, `oldest` follows those by one more.
#[derive(LogicBlock, Default)]
pub(crate) struct Fifo<const ADDRESS: usize, const WIDTH: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub newest: Signal<In, Bits<WIDTH>>,
    /// Strobe: keep `newest`.
    pub push: Signal<In, Bit>,
    /// Strobe: `oldest` is done with.
    pub pop: Signal<In, Bit>,
    pub oldest: Signal<Out, Bits<WIDTH>>,
    /// There is an entry at the place being read.
    pub any: Signal<Out, Bit>,
    pub level: Signal<Out, Bits<ADDRESS>>,
    reads_ahead: Constant<Bit>,
    places: Places<ADDRESS>,
    /// It has one of these two.
    cells: Vec<LutRam<ADDRESS, WIDTH>>,
    block: Vec<Ram<ADDRESS, WIDTH>>,
}

impl<const ADDRESS: usize, const WIDTH: usize> Fifo<ADDRESS, WIDTH> {
    /// In logic cells, for one entry fewer than it has addresses.
    pub fn small() -> Self {
        Self { cells: vec![LutRam::default()], ..Self::default() }
    }

    /// In block RAM, for `depth` entries, which is a power of two.
    pub fn deep(depth: usize) -> Self {
        Self { places: Places::new(depth), block: vec![Ram::new(depth)], ..Self::default() }
    }

    /// With `is_on`, the entry behind is read in the cycle of a pop, which saves a cycle and costs an adder.
    pub fn reading_ahead(self, is_on: bool) -> Self {
        Self { reads_ahead: Constant::new(is_on), ..self }
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Logic for Fifo<ADDRESS, WIDTH> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, places);
        self.places.reset.next = self.reset.val();
        self.places.push.next = self.push.val();
        self.places.pop.next = self.pop.val();
        self.any.next = self.places.any.val();
        self.level.next = self.places.level.val();
        for i in 0..self.cells.len() {
            self.cells[i].clock.next = self.clock.val();
            self.cells[i].write.next = self.push.val();
            self.cells[i].write_address.next = self.places.free.val();
            self.cells[i].write_data.next = self.newest.val();
            self.cells[i].read_address.next = self.places.oldest.val();
            self.oldest.next = self.cells[i].read_data.val();
        }
        for i in 0..self.block.len() {
            self.block[i].clock.next = self.clock.val();
            self.block[i].write.next = self.push.val();
            self.block[i].write_address.next = self.places.free.val();
            self.block[i].write_data.next = self.newest.val();
            self.block[i].read_clock.next = self.clock.val();
            self.block[i].read_address.next = self.places.oldest.val();
            if self.reads_ahead.val() {
                self.block[i].read_address.next = self.places.next_oldest.val();
                self.any.next = self.places.free.val() != self.places.next_oldest.val();
            }
            self.oldest.next = self.block[i].read_data.val();
        }
    }
}
