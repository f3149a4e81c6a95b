use crate::prelude::*;

use super::code::encoder_entry;
use super::eof::EofDetector;
use crate::interfaces::LineTxIn;
use crate::primitives::{Const, Rom};
use crate::protocol::K28_5;

/// Encodes one word every clock.
///
/// An EOF goes out in the form that leaves the disparity negative. Every other ordered set starts from
/// a negative disparity even after a frame with no EOF, which costs the peer one invalid word.
/// Latency: two cycles. Reset makes the disparity negative.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Encoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line: LineTxIn,
    pub code: Signal<Out, Bits<40>>,
    #[default(std::array::from_fn(|_| Rom::new((0..1 << 9).map(encoder_entry).collect())))]
    tables: [Rom<9, 16>; 4],
    detector: EofDetector,
    is_ordered_set: DFF<Bit>,
    is_eof: DFF<Bit>,
    disparity: DFF<Bit>,
    encoded: DFF<Bits<40>>,
    bytes: Signal<Local, Bits<33>>,
    positive: Signal<Local, Bit>,
    entry: Signal<Local, Bits<16>>,
    character: Signal<Local, Bits<10>>,
    characters: Signal<Local, Bits<40>>,
    comma: Const<8, { K28_5 as u64 }>,
}

impl Logic for Encoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_ordered_set, is_eof, disparity, encoded);
        self.bytes.next = bit_cast::<33, 32>(self.line.data.val());
        for i in 0..4 {
            self.tables[i].clock.next = self.clock.val();
            self.tables[i].read.next = true;
            self.tables[i].address.next = self.bytes.val().get_bits::<9>(8 * i) & 0xFF;
        }
        if self.line.control.val() {
            self.tables[0].address.next = bit_cast::<9, 8>(self.line.data.val().get_bits::<8>(0)) | 0x100;
        }
        self.detector.data.next = self.line.data.val();
        self.is_ordered_set.d.next =
            self.line.control.val() & (self.line.data.val().get_bits::<8>(0) == self.comma.val());
        self.is_eof.d.next = self.line.control.val() & self.detector.is_eof.val();

        self.positive.next = self.disparity.q.val() & (self.is_eof.q.val() | !self.is_ordered_set.q.val());
        self.characters.next = 0.into();
        for i in 0..4 {
            self.entry.next = self.tables[i].word.val();
            if i == 1 {
                // The positive form of an EOF has Dx.5 for Dx.4, and that code is the same in both disparities.
                if self.is_eof.q.val() & self.disparity.q.val() {
                    self.entry.next = (self.tables[i].word.val() & 0x3F) | 0x140;
                }
            }
            self.character.next = self.entry.val().get_bits::<10>(0);
            if self.positive.val() & self.entry.val().get_bit(14) {
                self.character.next = self.entry.val().get_bits::<10>(0) ^ 0x3F;
            }
            if self.positive.val() {
                self.character.next = self.character.val() ^ (self.entry.val().get_bits::<10>(4) & 0x3C0);
            }
            self.characters.next = (self.characters.val() >> 10) | (bit_cast::<40, 10>(self.character.val()) << 30);
            self.positive.next = self.positive.val() ^ self.entry.val().get_bit(15);
        }
        self.disparity.d.next = self.positive.val() & !self.reset.val();
        self.encoded.d.next = self.characters.val();
        self.code.next = self.encoded.q.val();
    }
}
