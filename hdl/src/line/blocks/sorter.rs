use crate::prelude::*;

use super::code;
use crate::line::eof::EofDetector;
use crate::primitives::Const;
use crate::protocol::{ARB_FF, IDLE, K28_5, LR, NOS, OLS, SOF_I3};

/// Tells how 64b/66b carries an ordered set, from the three bytes after its K28.5. Latency: one cycle.
#[derive(LogicBlock, Default)]
pub(super) struct SetSorter {
    pub clock: Signal<In, Clock>,
    pub bytes: Signal<In, Bits<24>>,
    /// Idle, SOF, EOF or primitive.
    pub kind: Signal<Out, Bits<5>>,
    /// It is NOS, OLS, LR or LRR, whose order code is 0 where that of a primitive signal is 15.
    pub is_sequence: Signal<Out, Bit>,
    detector: EofDetector,
    fills: DFF<Bit>,
    ends: DFF<Bit>,
    /// Unless it is an EOF in its positive form.
    starts: DFF<Bit>,
    repeats: DFF<Bit>,
    second: Signal<Local, Bits<8>>,
    comma: Const<32, { K28_5 as u64 }>,
    idle: Const<24, { IDLE as u64 >> 8 }>,
    arb_ff: Const<24, { ARB_FF as u64 >> 8 }>,
    of_sofs: Const<8, { SOF_I3 as u64 >> 8 & 0xFF }>,
    of_nos: Const<8, { NOS as u64 >> 8 & 0xFF }>,
    of_ols_and_lrr: Const<8, { OLS as u64 >> 8 & 0xFF }>,
    of_lr: Const<8, { LR as u64 >> 8 & 0xFF }>,
    idle_kind: Const<5, { code::IDLE }>,
    sof_kind: Const<5, { code::SOF }>,
    eof_kind: Const<5, { code::EOF }>,
    primitive_kind: Const<5, { code::PRIMITIVE }>,
}

impl Logic for SetSorter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fills, ends, starts, repeats);
        self.second.next = self.bytes.val().get_bits::<8>(0);
        self.detector.data.next = (bit_cast::<32, 24>(self.bytes.val()) << 8) | self.comma.val();
        self.fills.d.next = (self.bytes.val() == self.idle.val()) | (self.bytes.val() == self.arb_ff.val());
        self.ends.d.next = self.detector.is_eof.val();
        self.starts.d.next = self.second.val() == self.of_sofs.val();
        self.repeats.d.next = (self.second.val() == self.of_nos.val())
            | (self.second.val() == self.of_ols_and_lrr.val())
            | (self.second.val() == self.of_lr.val());

        if self.fills.q.val() {
            self.kind.next = self.idle_kind.val();
        } else if self.ends.q.val() {
            self.kind.next = self.eof_kind.val();
        } else if self.starts.q.val() {
            self.kind.next = self.sof_kind.val();
        } else {
            self.kind.next = self.primitive_kind.val();
        }
        self.is_sequence.next = self.repeats.q.val();
    }
}
