use crate::prelude::*;

use super::code::decoder_entry;
use super::eof::EofDetector;
use crate::primitives::{Const, Rom};
use crate::protocol::{EOF_POSITIVE_FORM, K28_5};

/// Decodes one aligned word every clock.
///
/// A word is invalid if it holds a code that does not exist or is of the wrong disparity, a control
/// character after the first, or an ordered set that starts from the wrong disparity.
/// Latency: three cycles. No reset: the disparity follows the codes received, valid or not.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Decoder {
    pub clock: Signal<In, Clock>,
    pub code: Signal<In, Bits<40>>,
    pub data: Signal<Out, Bits<32>>,
    pub control: Signal<Out, Bit>,
    pub ordered_set: Signal<Out, Bit>,
    pub invalid: Signal<Out, Bit>,
    #[default(std::array::from_fn(|_| Rom::new((0..1 << 10).map(decoder_entry).collect())))]
    tables: [Rom<10, 13>; 4],
    detector: EofDetector,
    disparity: DFF<Bit>,
    bytes: DFF<Bits<32>>,
    first_is_control: DFF<Bit>,
    started_positive: DFF<Bit>,
    bad_code: DFF<Bit>,
    word: DFF<Bits<32>>,
    word_control: DFF<Bit>,
    word_ordered_set: DFF<Bit>,
    word_invalid: DFF<Bit>,
    positive: Signal<Local, Bit>,
    bad: Signal<Local, Bit>,
    has_comma: Signal<Local, Bit>,
    must_start_positive: Signal<Local, Bit>,
    comma: Const<8, { K28_5 as u64 }>,
    form_bit: Const<32, { EOF_POSITIVE_FORM as u64 }>,
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, disparity, bytes, first_is_control, started_positive, bad_code);
        dff_setup!(self, clock, word, word_control, word_ordered_set, word_invalid);
        self.positive.next = self.disparity.q.val();
        self.bad.next = self.tables[1].word.val().get_bit(8)
            | self.tables[2].word.val().get_bit(8)
            | self.tables[3].word.val().get_bit(8);
        for i in 0..4 {
            self.tables[i].clock.next = self.clock.val();
            self.tables[i].read.next = true;
            self.tables[i].address.next = self.code.val().get_bits::<10>(10 * i);
            self.bad.next = self.bad.val()
                | (!self.positive.val() & !self.tables[i].word.val().get_bit(9))
                | (self.positive.val() & !self.tables[i].word.val().get_bit(10));
            self.positive.next =
                (self.positive.val() & !self.tables[i].word.val().get_bit(11)) | self.tables[i].word.val().get_bit(12);
        }
        self.disparity.d.next = self.positive.val();
        self.started_positive.d.next = self.disparity.q.val();
        self.bad_code.d.next = self.bad.val();
        self.first_is_control.d.next = self.tables[0].word.val().get_bit(8);
        self.bytes.d.next = bit_cast::<32, 8>(self.tables[0].word.val().get_bits::<8>(0))
            | (bit_cast::<32, 8>(self.tables[1].word.val().get_bits::<8>(0)) << 8)
            | (bit_cast::<32, 8>(self.tables[2].word.val().get_bits::<8>(0)) << 16)
            | (bit_cast::<32, 8>(self.tables[3].word.val().get_bits::<8>(0)) << 24);

        self.detector.data.next = self.bytes.q.val();
        self.has_comma.next = self.first_is_control.q.val() & (self.bytes.q.val().get_bits::<8>(0) == self.comma.val());
        self.must_start_positive.next = self.detector.is_eof.val() & (self.bytes.q.val() & self.form_bit.val()).any();
        self.word.d.next = self.bytes.q.val();
        self.word_control.d.next = self.first_is_control.q.val();
        self.word_ordered_set.d.next = self.has_comma.val();
        self.word_invalid.d.next = self.bad_code.q.val()
            | (self.has_comma.val() & (self.started_positive.q.val() ^ self.must_start_positive.val()));

        self.data.next = self.word.q.val();
        self.control.next = self.word_control.q.val();
        self.ordered_set.next = self.word_ordered_set.q.val();
        self.invalid.next = self.word_invalid.q.val();
    }
}
