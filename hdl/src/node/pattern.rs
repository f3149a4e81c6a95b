use crate::prelude::*;

use crate::Width;
use crate::primitives::Const;
use crate::registers::TrafficPattern;

/// Each pattern's first word, by which the sink knows it. The first byte on the wire is in bits 7:0.
pub(super) const CJTPAT_START: u64 = 0x7E7E_7E7E;
pub(super) const CRPAT_START: u64 = 0x4723_D7BE;

/// The words of a test pattern, which fill a frame from its SOF to its CRC.
///
/// Latency: none from `index`, which starts at the second beat and rises with each `step`. No reset: `start` comes first.
#[derive(LogicBlock, Default)]
pub(super) struct Pattern {
    pub clock: Signal<In, Clock>,
    /// A `TrafficPattern` code.
    pub kind: Signal<In, Bits<2>>,
    pub start: Signal<In, Bit>,
    pub step: Signal<In, Bit>,
    pub index: Words<In, Bits<6>>,
    pub word: Words<Out, Bits<32>>,
    /// The word that shares a beat with the SOF.
    pub opening: WideOnly<Signal<Out, Bits<32>>>,
    /// Of the whole frame.
    pub words: Signal<Out, Bits<10>>,
    wide: Wide,
    /// Which of CRPAT's three words is next, one-hot.
    turn: PerWord<DFF<Bits<3>>>,
    cjtpat: Const<2, { TrafficPattern::Cjtpat as u64 }>,
    few_transitions: Const<32, CJTPAT_START>,
    many_transitions: Const<32, 0xB5B5_B5B5>,
    leaving_few: Const<32, 0x747E_7E7E>,
    entering_many: Const<32, 0xB5B5_AB7E>,
    leaving_many: Const<32, 0x7E4A_5EB5>,
    entering_few: Const<32, 0xFE7E_7E7E>,
    first: Const<32, CRPAT_START>,
    second: Const<32, 0x14B3_8F6B>,
    third: Const<32, 0x5935_FB5E>,
}

impl Pattern {
    pub fn new(width: Width) -> Self {
        Self {
            index: width.into(),
            word: width.into(),
            opening: width.into(),
            wide: width.into(),
            turn: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Pattern {
    #[hdl_gen]
    fn update(&mut self) {
        self.words.next = 51.into();
        if self.kind.val() == self.cjtpat.val() {
            self.words.next = 60.into();
        }
        for i in 0..self.word.words() {
            dff_setup!(self, clock, turn[i]);
            if self.start.val() {
                self.turn[i].d.next = 1.into();
                if self.wide.val() {
                    self.turn[i].d.next = (2_usize << i).to_bits();
                }
            } else if self.step.val() {
                self.turn[i].d.next = (self.turn[i].q.val() << 1) | (self.turn[i].q.val() >> 2);
                if self.wide.val() {
                    self.turn[i].d.next = (self.turn[i].q.val() << 2) | (self.turn[i].q.val() >> 1);
                }
            }
            self.word[i].next = self.first.val();
            if self.kind.val() == self.cjtpat.val() {
                self.word[i].next = self.many_transitions.val();
                match self.index[i].val().index() {
                    42 => self.word[i].next = self.leaving_few.val(),
                    43 => self.word[i].next = self.entering_many.val(),
                    56 => self.word[i].next = self.leaving_many.val(),
                    57 => self.word[i].next = self.entering_few.val(),
                    _ => {
                        if self.index[i].val() < 42 {
                            self.word[i].next = self.few_transitions.val();
                        }
                    }
                }
            } else if self.turn[i].q.val().get_bit(1) {
                self.word[i].next = self.second.val();
            } else if self.turn[i].q.val().get_bit(2) {
                self.word[i].next = self.third.val();
            }
        }
        if self.wide.val() {
            self.opening.next = self.first.val();
            if self.kind.val() == self.cjtpat.val() {
                self.opening.next = self.few_transitions.val();
            }
        }
    }
}
