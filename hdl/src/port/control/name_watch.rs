use crate::prelude::*;

use crate::primitives::Const;

/// Says that a world-wide name is no longer the one with which the link started.
///
/// Each stage is one full LUT deep, which is also the fewest LUTs. Latency: 3 cycles.
#[derive(LogicBlock, Default)]
pub(super) struct NameWatch {
    pub clock: Signal<In, Clock>,
    /// Take the name as it is.
    pub adopt: Signal<In, Bit>,
    pub name: Signal<In, Bits<64>>,
    pub differs: Signal<Out, Bit>,
    each_pair: Const<64, 0x5555_5555_5555_5555>,
    each_byte: Const<64, 0x0101_0101_0101_0101>,
    kept: DFF<Bits<64>>,
    /// The lowest bit of each pair says that the pair differs.
    pairs: DFF<Bits<64>>,
    /// The same for each byte.
    bytes: DFF<Bits<64>>,
    any: DFF<Bit>,
    changes: Signal<Local, Bits<64>>,
    nibbles: Signal<Local, Bits<64>>,
}

impl Logic for NameWatch {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, kept, pairs, bytes, any);
        self.changes.next = self.kept.q.val() ^ self.name.val();
        self.pairs.d.next = (self.changes.val() | (self.changes.val() >> 1)) & self.each_pair.val();
        self.nibbles.next = self.pairs.q.val() | (self.pairs.q.val() >> 2);
        self.bytes.d.next = (self.nibbles.val() | (self.nibbles.val() >> 4)) & self.each_byte.val();
        self.any.d.next = self.bytes.q.val().any();
        if self.adopt.val() {
            self.kept.d.next = self.name.val();
            self.pairs.d.next = 0.into();
            self.bytes.d.next = 0.into();
            self.any.d.next = false;
        }
        self.differs.next = self.any.q.val();
    }
}
