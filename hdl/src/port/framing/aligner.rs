use crate::prelude::*;

use super::decoder::{Decoded, DecodedIn};
use crate::Width;
use crate::primitives::Shifter;

/// Moves each frame of a 64-bit line so that its SOF is in the low half.
///
/// That repeats the SOF or loses the word before it, so a frame that has no word between itself and the next may
/// lose its last. Latency: 2 cycles. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Aligner {
    pub clock: Signal<In, Clock>,
    pub words: DecodedIn,
    pub aligned: Decoded,
    /// The low half of `aligned` came in the high half of the cycle before.
    pub is_late: Signal<Out, Bit>,
    data: Shifter<Bits<32>>,
    marks: Shifter<Bits<5>>,
    data_1: [DFF<Bits<32>>; 2],
    marks_1: [DFF<Bits<5>>; 2],
    late_1: DFF<Bit>,
    late_2: DFF<Bit>,
}

impl Aligner {
    pub fn new() -> Self {
        Self { words: Width::Bits64.into(), aligned: Width::Bits64.into(), ..Self::default() }
    }
}

impl Logic for Aligner {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, late_1, late_2);
        clock!(self, clock, data, marks);
        self.late_1.d.next = !self.words.sof[0].val() & (self.late_1.q.val() | self.marks_1[1].q.val().get_bit(0));
        self.late_2.d.next = self.late_1.q.val();
        self.is_late.next = self.late_2.q.val();
        self.data.late.next = self.late_1.q.val();
        self.marks.late.next = self.late_1.q.val();
        for i in 0..2 {
            dff_setup!(self, clock, data_1[i], marks_1[i]);
            self.data_1[i].d.next = self.words.data[i].val();
            self.marks_1[i].d.next = bits::<5>(0)
                .replace_bit(0, self.words.sof[i].val())
                .replace_bit(1, self.words.eof[i].val())
                .replace_bit(2, self.words.aborts[i].val())
                .replace_bit(3, self.words.boundary[i].val())
                .replace_bit(4, self.words.damaged[i].val());
            self.data.words[i].next = self.data_1[i].q.val();
            self.marks.words[i].next = self.marks_1[i].q.val();
            self.aligned.data[i].next = self.data.shifted[i].val();
            self.aligned.sof[i].next = self.marks.shifted[i].val().get_bit(0);
            self.aligned.eof[i].next = self.marks.shifted[i].val().get_bit(1);
            self.aligned.aborts[i].next = self.marks.shifted[i].val().get_bit(2);
            self.aligned.boundary[i].next = self.marks.shifted[i].val().get_bit(3);
            self.aligned.damaged[i].next = self.marks.shifted[i].val().get_bit(4);
        }
    }
}
