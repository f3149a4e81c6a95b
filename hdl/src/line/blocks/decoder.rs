use crate::prelude::*;

use super::code;
use super::sorter::SetSorter;
use crate::Width;
use crate::primitives::Const;
use crate::protocol::{IDLE, K28_5};

/// Descrambles each block, and makes a pair of words of it.
///
/// A block is invalid if its header, type, control codes or order codes are unknown, if an ordered set in it is not of
/// the kind that those announce, or if it is out of order: data outside a frame, or anything but data and an EOF inside
/// one. Any order is right after an invalid block. Latency: four cycles. It needs no reset.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct BlockDecoder {
    pub clock: Signal<In, Clock>,
    /// Strobe: this is a block.
    pub valid: Signal<In, Bit>,
    pub header: Signal<In, Bits<2>>,
    pub payload: Signal<In, Bits<64>>,
    /// Strobe: these are its words.
    pub decoded: Signal<Out, Bit>,
    #[default(Width::Bits64.into())]
    pub data: Words<Out, Bits<32>>,
    #[default(Width::Bits64.into())]
    pub control: Words<Out, Bit>,
    pub invalid: Signal<Out, Bit>,
    #[default(code::types())]
    types: Vec<Constant<Bits<18>>>,
    sorters: [SetSorter; 2],
    /// Which stages hold a block.
    held: DFF<Bits<4>>,
    previous: DFF<Bits<64>>,
    header_1: DFF<Bits<2>>,
    plain_1: DFF<Bits<64>>,
    plain_2: DFF<Bits<64>>,
    /// What the header and the type say that each half holds: nothing, if either is unknown.
    announced_2: [DFF<Bits<5>>; 2],
    is_shifted_2: DFF<Bit>,
    has_idle_codes_2: [DFF<Bit>; 2],
    has_sequence_code_2: [DFF<Bit>; 2],
    has_signal_code_2: [DFF<Bit>; 2],
    word_3: [DFF<Bits<32>>; 2],
    control_3: [DFF<Bit>; 2],
    is_sound_3: [DFF<Bit>; 2],
    starts_in_frame_3: DFF<Bit>,
    ends_in_frame_3: DFF<Bit>,
    word_4: [DFF<Bits<32>>; 2],
    control_4: [DFF<Bit>; 2],
    in_frame: DFF<Bit>,
    is_invalid: DFF<Bit>,
    halves: Signal<Local, Bits<10>>,
    control_code: Signal<Local, Bits<7>>,
    all_idle: Signal<Local, Bit>,
    /// The kinds that a half's content would pass for.
    plausible: Signal<Local, Bits<5>>,
    data_kind: Const<5, { code::DATA }>,
    idle_kind: Const<5, { code::IDLE }>,
    primitive_kind: Const<5, { code::PRIMITIVE }>,
    delimiters: Const<5, { code::SOF | code::EOF }>,
    data_or_sof: Const<5, { code::DATA | code::SOF }>,
    data_or_eof: Const<5, { code::DATA | code::EOF }>,
    all_data: Const<10, { code::DATA << 5 | code::DATA }>,
    data_header: Const<2, { code::DATA_HEADER }>,
    control_header: Const<2, { code::CONTROL_HEADER }>,
    low_power_idle: Const<7, { code::LOW_POWER_IDLE }>,
    idle: Const<32, { IDLE as u64 }>,
    comma: Const<32, { K28_5 as u64 }>,
}

impl Logic for BlockDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, previous, header_1, plain_1, plain_2, is_shifted_2);
        dff_setup!(self, clock, starts_in_frame_3, ends_in_frame_3, in_frame, is_invalid);
        self.held.d.next = (self.held.q.val() << 1) | bit_cast::<4, 1>(self.valid.val().into());
        if self.valid.val() {
            self.previous.d.next = self.payload.val();
        }
        self.header_1.d.next = self.header.val();
        // x^58 + x^39 + 1.
        self.plain_1.d.next = self.payload.val()
            ^ ((self.payload.val() << 39) | (self.previous.q.val() >> (64 - 39)))
            ^ ((self.payload.val() << 58) | (self.previous.q.val() >> (64 - 58)));

        self.plain_2.d.next = self.plain_1.q.val();
        self.halves.next = 0.into();
        if self.header_1.q.val() == self.data_header.val() {
            self.halves.next = self.all_data.val();
        } else if self.header_1.q.val() == self.control_header.val() {
            for i in 0..self.types.len() {
                if self.plain_1.q.val().get_bits::<8>(0) == self.types[i].val().get_bits::<8>(0) {
                    self.halves.next = self.halves.val() | self.types[i].val().get_bits::<10>(8);
                }
            }
        }
        self.is_shifted_2.d.next = (self.header_1.q.val() == self.control_header.val())
            & (self.halves.val().get_bits::<5>(0) & self.data_kind.val()).any();

        for i in 0..2 {
            dff_setup!(self, clock, announced_2[i], has_idle_codes_2[i], has_sequence_code_2[i], has_signal_code_2[i]);
            dff_setup!(self, clock, word_3[i], control_3[i], is_sound_3[i], word_4[i], control_4[i]);
            self.sorters[i].clock.next = self.clock.val();
            self.sorters[i].bytes.next = self.plain_1.q.val().get_bits::<24>(8 + 32 * i);
            self.announced_2[i].d.next = self.halves.val().get_bits::<5>(5 * i);
            self.all_idle.next = true;
            for j in 0..4 {
                self.control_code.next = self.plain_1.q.val().get_bits::<7>(8 + 28 * i + 7 * j);
                self.all_idle.next = self.all_idle.val()
                    & (!self.control_code.val().any() | (self.control_code.val() == self.low_power_idle.val()));
            }
            self.has_idle_codes_2[i].d.next = self.all_idle.val();
            self.has_sequence_code_2[i].d.next = !self.plain_1.q.val().get_bits::<4>(32 + 4 * i).any();
            self.has_signal_code_2[i].d.next = self.plain_1.q.val().get_bits::<4>(32 + 4 * i).all();

            self.plausible.next = self.data_kind.val() | (self.sorters[i].kind.val() & self.delimiters.val());
            if self.has_idle_codes_2[i].q.val() {
                self.plausible.next = self.plausible.val() | self.idle_kind.val();
            }
            if (self.sorters[i].is_sequence.val() & self.has_sequence_code_2[i].q.val())
                | (!self.sorters[i].is_sequence.val()
                    & self.has_signal_code_2[i].q.val()
                    & !(self.sorters[i].kind.val() & self.delimiters.val()).any())
            {
                self.plausible.next = self.plausible.val() | self.primitive_kind.val();
            }
            self.is_sound_3[i].d.next = (self.announced_2[i].q.val() & self.plausible.val()).any();
            self.control_3[i].d.next = !(self.announced_2[i].q.val() & self.data_kind.val()).any();
            self.word_3[i].d.next = self.plain_2.q.val().get_bits::<32>(32 * i);
            if (self.announced_2[i].q.val() & self.idle_kind.val()).any() {
                self.word_3[i].d.next = self.idle.val();
            } else if !(self.announced_2[i].q.val() & self.data_kind.val()).any() {
                self.word_3[i].d.next =
                    (self.plain_2.q.val().get_bits::<32>(32 * i) & 0xFFFF_FF00_u64) | self.comma.val();
            }

            self.word_4[i].d.next = self.word_3[i].q.val();
            self.control_4[i].d.next = self.control_3[i].q.val();
            self.data[i].next = self.word_4[i].q.val();
            self.control[i].next = self.control_4[i].q.val();
        }
        // The data before an EOF comes after the type.
        if self.is_shifted_2.q.val() {
            self.word_3[0].d.next = self.plain_2.q.val().get_bits::<32>(8);
        }
        self.starts_in_frame_3.d.next = (self.announced_2[0].q.val() & self.data_or_eof.val()).any();
        self.ends_in_frame_3.d.next = (self.announced_2[1].q.val() & self.data_or_sof.val()).any();

        if self.held.q.val().get_bit(2) {
            self.in_frame.d.next = self.ends_in_frame_3.q.val();
            self.is_invalid.d.next = !self.is_sound_3[0].q.val()
                | !self.is_sound_3[1].q.val()
                | (!self.is_invalid.q.val() & (self.starts_in_frame_3.q.val() ^ self.in_frame.q.val()));
        }
        self.invalid.next = self.is_invalid.q.val();
        self.decoded.next = self.held.q.val().get_bit(3);
    }
}
