use crate::prelude::*;

/// The half of a VLAN tag that follows its type, first byte in bits 7:0. Latency: none.
#[derive(LogicBlock, Default)]
pub(super) struct Tag {
    pub vlan: Signal<In, Bits<12>>,
    pub priority: Signal<In, Bits<3>>,
    pub field: Signal<Out, Bits<16>>,
}

impl Logic for Tag {
    #[hdl_gen]
    fn update(&mut self) {
        self.field.next = (bit_cast::<16, 8>(self.vlan.val().get_bits::<8>(0)) << 8)
            | (bit_cast::<16, 3>(self.priority.val()) << 5)
            | bit_cast::<16, 4>(self.vlan.val().get_bits::<4>(8));
    }
}
