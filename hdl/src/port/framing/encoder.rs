use crate::prelude::*;

use super::crc::Crc;
use super::slot::SlotIn;
use crate::interfaces::LineTx;
use crate::port::symbol::Symbol;
use crate::protocol;

/// Turns slots into words: spells out ordered sets, and puts the CRC in the word before each EOF.
///
/// A frame's first and last words only choose among the known delimiters, SOFn3 and EOFn by
/// default, so no user data can pass for a primitive. Latency: 4 cycles. It needs no reset.
#[derive(LogicBlock)]
pub(super) struct Encoder {
    pub clock: Signal<In, Clock>,
    pub slot: SlotIn,
    pub line: LineTx,
    /// Strobe: a frame is ending in EOFa or EOFni.
    pub aborted: Signal<Out, Bit>,
    spelling: ROM<Bits<32>, 5>,
    crc: Crc,
    symbol_1: DFF<Symbol>,
    data_1: DFF<Bits<32>>,
    in_frame_1: DFF<Bit>,
    first_1: DFF<Bit>,
    last_1: DFF<Bit>,
    aborted_1: DFF<Bit>,
    flagged_1: DFF<Bit>,
    symbol_2: DFF<Symbol>,
    data_2: DFF<Bits<32>>,
    control_2: DFF<Bit>,
    spelt_3: DFF<Bits<32>>,
    data_3: DFF<Bits<32>>,
    control_3: DFF<Bit>,
    crc_3: DFF<Bit>,
    aborted_3: DFF<Bit>,
    data_4: DFF<Bits<32>>,
    control_4: DFF<Bit>,
}

impl Default for Encoder {
    fn default() -> Self {
        use protocol::{ARB_FF, BB_SCR, BB_SCS, EOFS, IDLE, LR, LRR, NOS, OLS, R_RDY, SOFS};
        let between_frames = [NOS, OLS, LR, LRR, IDLE, ARB_FF, R_RDY, BB_SCS, BB_SCR];
        let in_symbol_order = [&between_frames[..], &EOFS, &SOFS, &[0, 1, 2, 3].map(protocol::vc_rdy)].concat();
        Self {
            clock: Signal::default(),
            slot: SlotIn::default(),
            line: LineTx::default(),
            aborted: Signal::default(),
            spelling: in_symbol_order.into_iter().map(ToBits::to_bits).into(),
            crc: Crc::default(),
            symbol_1: DFF::default(),
            data_1: DFF::default(),
            in_frame_1: DFF::default(),
            first_1: DFF::default(),
            last_1: DFF::default(),
            aborted_1: DFF::default(),
            flagged_1: DFF::default(),
            symbol_2: DFF::default(),
            data_2: DFF::default(),
            control_2: DFF::default(),
            spelt_3: DFF::default(),
            data_3: DFF::default(),
            control_3: DFF::default(),
            crc_3: DFF::default(),
            aborted_3: DFF::default(),
            data_4: DFF::default(),
            control_4: DFF::default(),
        }
    }
}

impl Logic for Encoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, symbol_1, data_1, in_frame_1, first_1, last_1, aborted_1, flagged_1);
        dff_setup!(
            self, clock, symbol_2, data_2, control_2, spelt_3, data_3, control_3, crc_3, aborted_3, data_4, control_4
        );
        clock!(self, clock, crc);
        self.symbol_1.d.next = self.slot.symbol.val();
        self.data_1.d.next = self.slot.data.val();
        self.in_frame_1.d.next = self.slot.in_frame.val();
        self.first_1.d.next = self.slot.first.val();
        self.last_1.d.next = self.slot.last.val();
        self.aborted_1.d.next = self.slot.aborted.val();
        self.flagged_1.d.next = self.slot.flagged.val();

        self.data_2.d.next = self.data_1.q.val();
        self.control_2.d.next = !self.in_frame_1.q.val() | self.first_1.q.val() | self.last_1.q.val();
        self.symbol_2.d.next = self.symbol_1.q.val();
        if self.first_1.q.val() {
            match self.data_1.q.val().get_bits::<8>(16).index() {
                0x56 => self.symbol_2.d.next = Symbol::SofI3,
                0x55 => self.symbol_2.d.next = Symbol::SofI2,
                0x35 => self.symbol_2.d.next = Symbol::SofN2,
                0x58 => self.symbol_2.d.next = Symbol::SofF,
                _ => self.symbol_2.d.next = Symbol::SofN3,
            }
        } else if self.last_1.q.val() {
            if self.aborted_1.q.val() | (self.data_1.q.val().get_bits::<8>(16) == 0xF5) {
                self.symbol_2.d.next = Symbol::EofA;
            } else if self.flagged_1.q.val() | ((self.data_1.q.val().get_bits::<8>(8) | 0x20) == 0xAA) {
                self.symbol_2.d.next = Symbol::EofNi;
            } else if self.data_1.q.val().get_bits::<8>(16) == 0x75 {
                self.symbol_2.d.next = Symbol::EofT;
            } else {
                self.symbol_2.d.next = Symbol::EofN;
            }
        }

        self.crc.start.next = self.control_2.q.val();
        self.crc.word.next = self.data_2.q.val();
        if self.last_1.q.val() {
            self.crc.word.next = 0.into();
        }
        self.spelling.address.next = self.symbol_2.q.val().into();
        // The two that a word is not made from are zero, so that the last stage is one LUT per bit.
        self.spelt_3.d.next = 0.into();
        self.data_3.d.next = 0.into();
        if self.control_2.q.val() {
            self.spelt_3.d.next = self.spelling.data.val();
        } else if !self.last_1.q.val() {
            self.data_3.d.next = self.data_2.q.val();
        }
        self.control_3.d.next = self.control_2.q.val();
        self.crc_3.d.next = self.last_1.q.val() & !self.control_2.q.val();
        self.aborted_3.d.next = (self.symbol_2.q.val() == Symbol::EofA) | (self.symbol_2.q.val() == Symbol::EofNi);

        self.control_4.d.next = self.control_3.q.val();
        self.data_4.d.next = self.spelt_3.q.val() | self.data_3.q.val();
        if self.crc_3.q.val() {
            self.data_4.d.next = self.spelt_3.q.val() | self.data_3.q.val() | !self.crc.state.val();
        }

        self.line.data.next = self.data_4.q.val();
        self.line.control.next = self.control_4.q.val();
        self.aborted.next = self.aborted_3.q.val();
    }
}
