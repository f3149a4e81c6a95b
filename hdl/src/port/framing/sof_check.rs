use crate::prelude::*;

use crate::primitives::Const;
use crate::protocol::{SOF_F, SOF_I2, SOF_I3, SOF_N2, SOF_N3};

/// Says whether a packet began with anything but an SOF that the port sends.
///
/// Latency: 2 cycles. The answer then stands until the next packet's. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct SofCheck {
    pub clock: Signal<In, Clock>,
    /// Strobe: `word` is a packet's first.
    pub first: Signal<In, Bit>,
    pub word: Signal<In, Bits<32>>,
    pub missing: Signal<Out, Bit>,
    sof_i3: Const<32, { SOF_I3 as u64 }>,
    sof_n3: Const<32, { SOF_N3 as u64 }>,
    sof_i2: Const<32, { SOF_I2 as u64 }>,
    sof_n2: Const<32, { SOF_N2 as u64 }>,
    sof_f: Const<32, { SOF_F as u64 }>,
    // Every SOF starts with the same two characters, and has its kind in each of the other two.
    starts_right: DFF<Bit>,
    repeats: DFF<Bit>,
    is_known: DFF<Bit>,
    lacking: DFF<Bit>,
    kind: Signal<Local, Bits<8>>,
}

impl Logic for SofCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, starts_right, repeats, is_known, lacking);
        self.kind.next = self.word.val().get_bits::<8>(16);
        if self.first.val() {
            self.starts_right.d.next = self.word.val().get_bits::<16>(0) == self.sof_f.val().get_bits::<16>(0);
            self.repeats.d.next = self.word.val().get_bits::<8>(24) == self.kind.val();
            self.is_known.d.next = (self.kind.val() == self.sof_i3.val().get_bits::<8>(16))
                | (self.kind.val() == self.sof_n3.val().get_bits::<8>(16))
                | (self.kind.val() == self.sof_i2.val().get_bits::<8>(16))
                | (self.kind.val() == self.sof_n2.val().get_bits::<8>(16))
                | (self.kind.val() == self.sof_f.val().get_bits::<8>(16));
        }
        self.lacking.d.next = !(self.starts_right.q.val() & self.repeats.q.val() & self.is_known.q.val());
        self.missing.next = self.lacking.q.val();
    }
}
