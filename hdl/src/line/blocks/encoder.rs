use crate::prelude::*;

use super::code;
use super::sorter::SetSorter;
use crate::Width;
use crate::interfaces::LineTxIn;
use crate::primitives::Const;

/// Any value would do, but for one that leaves idle blocks unscrambled. The newest bit is the highest.
const SEED: u64 = 0x37F_8073_8501_4B57_u64.reverse_bits();

/// Makes a scrambled block of each pair of words.
///
/// IDLE and ARBff both become idle. A pair that no block can hold, such as a primitive after data, becomes an error
/// block. Latency: four cycles. Reset seeds the scrambler.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct BlockEncoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(Width::Bits64.into())]
    pub line: LineTxIn,
    /// The header, and then the payload.
    pub block: Signal<Out, Bits<66>>,
    #[default(code::types())]
    types: Vec<Constant<Bits<18>>>,
    sorters: [SetSorter; 2],
    word_1: [DFF<Bits<32>>; 2],
    control_1: [DFF<Bit>; 2],
    payload_2: DFF<Bits<64>>,
    is_data_2: DFF<Bit>,
    is_codable_2: DFF<Bit>,
    payload_3: DFF<Bits<64>>,
    is_data_3: DFF<Bit>,
    /// Also the scrambler's state.
    scrambled: DFF<Bits<64>>,
    header: DFF<Bits<2>>,
    kinds: [Signal<Local, Bits<5>>; 2],
    /// The three bytes after the first, or idle codes.
    bodies: [Signal<Local, Bits<24>>; 2],
    order_codes: [Signal<Local, Bits<4>>; 2],
    block_type: Signal<Local, Bits<8>>,
    is_listed: Signal<Local, Bit>,
    low: Signal<Local, Bits<32>>,
    middle: Signal<Local, Bits<8>>,
    keyed: Signal<Local, Bits<64>>,
    data: Const<5, { code::DATA }>,
    idle: Const<5, { code::IDLE }>,
    primitive: Const<5, { code::PRIMITIVE }>,
    data_header: Const<2, { code::DATA_HEADER }>,
    control_header: Const<2, { code::CONTROL_HEADER }>,
    error_block: Const<64, { code::ERROR_BLOCK }>,
    seed: Const<64, SEED>,
}

impl Logic for BlockEncoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, payload_2, is_data_2, is_codable_2, payload_3, is_data_3, scrambled, header);
        for i in 0..2 {
            dff_setup!(self, clock, word_1[i], control_1[i]);
            self.sorters[i].clock.next = self.clock.val();
            self.sorters[i].bytes.next = self.line.data[i].val().get_bits::<24>(8);
            self.word_1[i].d.next = self.line.data[i].val();
            self.control_1[i].d.next = self.line.control[i].val();

            self.kinds[i].next = self.data.val();
            if self.control_1[i].q.val() {
                self.kinds[i].next = self.sorters[i].kind.val();
            }
            self.bodies[i].next = self.word_1[i].q.val().get_bits::<24>(8);
            if (self.kinds[i].val() & self.idle.val()).any() {
                self.bodies[i].next = 0.into();
            }
            self.order_codes[i].next = 0.into();
            if (self.kinds[i].val() & self.primitive.val()).any() & !self.sorters[i].is_sequence.val() {
                self.order_codes[i].next = 15.into();
            }
        }

        self.block_type.next = 0.into();
        self.is_listed.next = false;
        for i in 0..self.types.len() {
            if (self.kinds[0].val() & self.types[i].val().get_bits::<5>(8)).any()
                & (self.kinds[1].val() & self.types[i].val().get_bits::<5>(13)).any()
            {
                self.block_type.next = self.block_type.val() | self.types[i].val().get_bits::<8>(0);
                self.is_listed.next = true;
            }
        }
        self.is_data_2.d.next = !self.control_1[0].q.val() & !self.control_1[1].q.val();
        self.is_codable_2.d.next = self.is_listed.val();
        self.low.next = (bit_cast::<32, 24>(self.bodies[0].val()) << 8) | bit_cast::<32, 8>(self.block_type.val());
        self.middle.next = self.word_1[1].q.val().get_bits::<8>(0);
        if self.control_1[0].q.val() & self.control_1[1].q.val() {
            self.middle.next =
                bit_cast::<8, 4>(self.order_codes[0].val()) | (bit_cast::<8, 4>(self.order_codes[1].val()) << 4);
        } else if self.control_1[1].q.val() {
            // The data before an EOF makes room for the type.
            self.low.next = (self.word_1[0].q.val() << 8) | bit_cast::<32, 8>(self.block_type.val());
            self.middle.next = self.word_1[0].q.val().get_bits::<8>(24);
        } else if !self.control_1[0].q.val() {
            self.low.next = self.word_1[0].q.val();
        }
        self.payload_2.d.next = bit_cast::<64, 32>(self.low.val())
            | (bit_cast::<64, 8>(self.middle.val()) << 32)
            | (bit_cast::<64, 24>(self.bodies[1].val()) << 40);

        self.is_data_3.d.next = self.is_data_2.q.val();
        self.payload_3.d.next = self.payload_2.q.val();
        if !self.is_data_2.q.val() & !self.is_codable_2.q.val() {
            self.payload_3.d.next = self.error_block.val();
        }

        // x^58 + x^39 + 1. The taps that fall in this block are on its first 25 bits, which are whole by then.
        self.keyed.next =
            self.payload_3.q.val() ^ (self.scrambled.q.val() >> (64 - 39)) ^ (self.scrambled.q.val() >> (64 - 58));
        self.scrambled.d.next = self.keyed.val() ^ (self.keyed.val() << 39) ^ (self.keyed.val() << 58);
        if self.reset.val() {
            self.scrambled.d.next = self.seed.val();
        }
        self.header.d.next = self.control_header.val();
        if self.is_data_3.q.val() {
            self.header.d.next = self.data_header.val();
        }
        self.block.next = bit_cast::<66, 2>(self.header.q.val()) | (bit_cast::<66, 64>(self.scrambled.q.val()) << 2);
    }
}
