//! Between blocks of 66 bits and a transceiver's 64: 32 blocks take 33 cycles.

use crate::prelude::*;

/// Cuts 66 bits from a window, from any `offset` up to 64. Latency: three cycles.
#[derive(LogicBlock, Default)]
struct Cutter {
    pub clock: Signal<In, Clock>,
    pub window: Signal<In, Bits<130>>,
    pub offset: Signal<In, Bits<7>>,
    pub cut: Signal<Out, Bits<66>>,
    by_sixteens: DFF<Bits<81>>,
    left_1: DFF<Bits<4>>,
    by_fours: DFF<Bits<69>>,
    left_2: DFF<Bits<2>>,
    by_ones: DFF<Bits<66>>,
}

impl Logic for Cutter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, by_sixteens, left_1, by_fours, left_2, by_ones);
        match self.offset.val().get_bits::<2>(4).index() {
            0 => self.by_sixteens.d.next = self.window.val().get_bits::<81>(0),
            1 => self.by_sixteens.d.next = self.window.val().get_bits::<81>(16),
            2 => self.by_sixteens.d.next = self.window.val().get_bits::<81>(32),
            _ => self.by_sixteens.d.next = self.window.val().get_bits::<81>(48),
        }
        if self.offset.val().get_bit(6) {
            self.by_sixteens.d.next = bit_cast::<81, 66>(self.window.val().get_bits::<66>(64));
        }
        self.left_1.d.next = self.offset.val().get_bits::<4>(0);
        match self.left_1.q.val().get_bits::<2>(2).index() {
            0 => self.by_fours.d.next = self.by_sixteens.q.val().get_bits::<69>(0),
            1 => self.by_fours.d.next = self.by_sixteens.q.val().get_bits::<69>(4),
            2 => self.by_fours.d.next = self.by_sixteens.q.val().get_bits::<69>(8),
            _ => self.by_fours.d.next = self.by_sixteens.q.val().get_bits::<69>(12),
        }
        self.left_2.d.next = self.left_1.q.val().get_bits::<2>(0);
        match self.left_2.q.val().index() {
            0 => self.by_ones.d.next = self.by_fours.q.val().get_bits::<66>(0),
            1 => self.by_ones.d.next = self.by_fours.q.val().get_bits::<66>(1),
            2 => self.by_ones.d.next = self.by_fours.q.val().get_bits::<66>(2),
            _ => self.by_ones.d.next = self.by_fours.q.val().get_bits::<66>(3),
        }
        self.cut.next = self.by_ones.q.val();
    }
}

/// Sends blocks 64 bits at a time. Latency: four cycles. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct TxGearbox {
    pub clock: Signal<In, Clock>,
    pub header: Signal<In, Bits<2>>,
    pub payload: Signal<In, Bits<64>>,
    /// The block is taken. It is low in one cycle of 33.
    pub ready: Signal<Out, Bit>,
    pub bits: Signal<Out, Bits<64>>,
    cutter: Cutter,
    older: DFF<Bits<66>>,
    /// Pairs of the older block's bits that have been sent.
    sent: DFF<Bits<6>>,
    pausing: DFF<Bit>,
    block: Signal<Local, Bits<66>>,
}

impl Logic for TxGearbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, older, sent, pausing);
        clock!(self, clock, cutter);
        self.block.next = bit_cast::<66, 2>(self.header.val()) | (bit_cast::<66, 64>(self.payload.val()) << 2);
        self.pausing.d.next = self.sent.q.val() == 1;
        if self.pausing.q.val() {
            self.sent.d.next = 32.into();
        } else {
            self.sent.d.next = self.sent.q.val() - 1;
            self.older.d.next = self.block.val();
        }
        self.cutter.window.next =
            bit_cast::<130, 66>(self.older.q.val()) | (bit_cast::<130, 66>(self.block.val()) << 66);
        self.cutter.offset.next = bit_cast::<7, 6>(self.sent.q.val()) << 1;
        self.ready.next = !self.pausing.q.val();
        self.bits.next = self.cutter.cut.val().get_bits::<64>(0);
    }
}

/// Cuts blocks from a stream that comes 64 bits at a time. Latency: five cycles. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct RxGearbox {
    pub clock: Signal<In, Clock>,
    pub bits: Signal<In, Bits<64>>,
    /// Strobe: cut one bit earlier from now on.
    pub slip: Signal<In, Bit>,
    /// This is a block. It is low in one cycle of 33.
    pub valid: Signal<Out, Bit>,
    pub header: Signal<Out, Bits<2>>,
    pub payload: Signal<Out, Bits<64>>,
    cutter: Cutter,
    /// The last 129 bits.
    window: DFF<Bits<129>>,
    /// Pairs of bits in the window before the next block. At 32 that block is not all there.
    pairs: DFF<Bits<6>>,
    odd: DFF<Bit>,
    held: DFF<Bits<3>>,
}

impl Logic for RxGearbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, window, pairs, odd, held);
        clock!(self, clock, cutter);
        self.window.d.next = (self.window.q.val() >> 64) | (bit_cast::<129, 64>(self.bits.val()) << 65);
        self.odd.d.next = self.odd.q.val() ^ self.slip.val();
        // To stand still for a cycle is to cut two bits earlier.
        if !self.slip.val() | self.odd.q.val() {
            self.pairs.d.next = self.pairs.q.val() + 1;
            if self.pairs.q.val().get_bit(5) {
                self.pairs.d.next = 0.into();
            }
        }
        self.cutter.window.next = bit_cast::<130, 129>(self.window.q.val());
        self.cutter.offset.next =
            (bit_cast::<7, 5>(self.pairs.q.val().get_bits::<5>(0)) << 1) | bit_cast::<7, 1>(self.odd.q.val().into());
        self.held.d.next = (self.held.q.val() << 1) | bit_cast::<3, 1>((!self.pairs.q.val().get_bit(5)).into());
        self.valid.next = self.held.q.val().get_bit(2);
        self.header.next = self.cutter.cut.val().get_bits::<2>(0);
        self.payload.next = self.cutter.cut.val().get_bits::<64>(2);
    }
}
