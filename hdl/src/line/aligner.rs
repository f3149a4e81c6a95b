use crate::prelude::*;

/// Finds the word boundary in a stream of raw bits.
///
/// While `hunt` is high, each comma of negative disparity, which every ordered set but an EOF starts
/// with, moves the boundary to itself. Latency: three cycles. Reset puts the boundary at bit 0.
#[derive(LogicBlock, Default)]
pub(super) struct Aligner {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub hunt: Signal<In, Bit>,
    pub raw: Signal<In, Bits<40>>,
    pub aligned: Signal<Out, Bits<40>>,
    newer: DFF<Bits<40>>,
    older: DFF<Bits<40>>,
    commas: DFF<Bits<40>>,
    offset: DFF<Bits<6>>,
    /// The bits from the last multiple of eight before the boundary.
    coarse: DFF<Bits<47>>,
    window: Signal<Local, Bits<47>>,
    late: Signal<Local, Bits<47>>,
}

impl Logic for Aligner {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, newer, older, commas, offset, coarse);
        self.newer.d.next = self.raw.val();
        self.older.d.next = self.newer.q.val();
        self.late.next = bit_cast::<47, 40>(self.newer.q.val());
        self.window.next = bit_cast::<47, 40>(self.older.q.val()) | (self.late.val() << 40);

        self.commas.d.next = 0.into();
        if self.hunt.val() {
            self.commas.d.next = !self.window.val().get_bits::<40>(0)
                & !self.window.val().get_bits::<40>(1)
                & self.window.val().get_bits::<40>(2)
                & self.window.val().get_bits::<40>(3)
                & self.window.val().get_bits::<40>(4)
                & self.window.val().get_bits::<40>(5)
                & self.window.val().get_bits::<40>(6);
        }
        // Only noise holds two commas in a word, and then any offset will do.
        if self.commas.q.val().any() {
            self.offset.d.next = bit_cast::<6, 1>((self.commas.q.val() & 0xAA_AAAA_AAAA_u64).any().into())
                | (bit_cast::<6, 1>((self.commas.q.val() & 0xCC_CCCC_CCCC_u64).any().into()) << 1)
                | (bit_cast::<6, 1>((self.commas.q.val() & 0xF0_F0F0_F0F0_u64).any().into()) << 2)
                | (bit_cast::<6, 1>((self.commas.q.val() & 0x00_FF00_FF00_u64).any().into()) << 3)
                | (bit_cast::<6, 1>((self.commas.q.val() & 0x00_FFFF_0000_u64).any().into()) << 4)
                | (bit_cast::<6, 1>((self.commas.q.val() & 0xFF_0000_0000_u64).any().into()) << 5);
        }
        if self.reset.val() {
            self.offset.d.next = 0.into();
        }

        match self.offset.q.val().get_bits::<3>(3).index() {
            0 => self.coarse.d.next = self.window.val(),
            1 => self.coarse.d.next = bit_cast::<47, 40>(self.older.q.val() >> 8) | (self.late.val() << 32),
            2 => self.coarse.d.next = bit_cast::<47, 40>(self.older.q.val() >> 16) | (self.late.val() << 24),
            3 => self.coarse.d.next = bit_cast::<47, 40>(self.older.q.val() >> 24) | (self.late.val() << 16),
            _ => self.coarse.d.next = bit_cast::<47, 40>(self.older.q.val() >> 32) | (self.late.val() << 8),
        }
        self.aligned.next = (self.coarse.q.val() >> self.offset.q.val().get_bits::<3>(0)).get_bits::<40>(0);
    }
}
