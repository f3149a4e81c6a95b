use crate::prelude::*;

/// Says that a world-wide name is no longer the one with which the link started. Latency: 1 cycle.
#[derive(LogicBlock, Default)]
pub(super) struct NameWatch {
    pub clock: Signal<In, Clock>,
    /// Take the name as it is.
    pub adopt: Signal<In, Bit>,
    pub name: Signal<In, Bits<64>>,
    pub differs: Signal<Out, Bit>,
    kept: DFF<Bits<64>>,
    high_differs: DFF<Bit>,
    low_differs: DFF<Bit>,
}

impl Logic for NameWatch {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, kept, high_differs, low_differs);
        self.high_differs.d.next = self.kept.q.val().get_bits::<32>(32) != self.name.val().get_bits::<32>(32);
        self.low_differs.d.next = self.kept.q.val().get_bits::<32>(0) != self.name.val().get_bits::<32>(0);
        if self.adopt.val() {
            self.kept.d.next = self.name.val();
            self.high_differs.d.next = false;
            self.low_differs.d.next = false;
        }
        self.differs.next = self.high_differs.q.val() | self.low_differs.q.val();
    }
}
