use crate::prelude::*;

use super::slot::SlotIn;
use crate::interfaces::LineTx;
use crate::port::symbol::Symbol;
use crate::primitives::{Const, Crc};
use crate::protocol;

/// Turns slots into words: spells out ordered sets, and puts the CRC in the word before each EOF.
///
/// A frame's first and last words only choose among the known delimiters, SOFn3 and EOFn by
/// default, so no user data can pass for a primitive. Latency: 4 cycles. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Encoder {
    pub clock: Signal<In, Clock>,
    pub slot: SlotIn,
    pub line: LineTx,
    /// Strobe: a frame is ending in EOFa or EOFni.
    pub aborted: Signal<Out, Bit>,
    nos: Const<32, { protocol::NOS as u64 }>,
    ols: Const<32, { protocol::OLS as u64 }>,
    lr: Const<32, { protocol::LR as u64 }>,
    lrr: Const<32, { protocol::LRR as u64 }>,
    idle: Const<32, { protocol::IDLE as u64 }>,
    arb_ff: Const<32, { protocol::ARB_FF as u64 }>,
    r_rdy: Const<32, { protocol::R_RDY as u64 }>,
    bb_scs: Const<32, { protocol::BB_SCS as u64 }>,
    bb_scr: Const<32, { protocol::BB_SCR as u64 }>,
    eof_n: Const<32, { protocol::EOF_N as u64 }>,
    eof_t: Const<32, { protocol::EOF_T as u64 }>,
    eof_a: Const<32, { protocol::EOF_A as u64 }>,
    eof_ni: Const<32, { protocol::EOF_NI as u64 }>,
    sof_i3: Const<32, { protocol::SOF_I3 as u64 }>,
    sof_n3: Const<32, { protocol::SOF_N3 as u64 }>,
    sof_i2: Const<32, { protocol::SOF_I2 as u64 }>,
    sof_n2: Const<32, { protocol::SOF_N2 as u64 }>,
    sof_f: Const<32, { protocol::SOF_F as u64 }>,
    vc_rdy_0: Const<32, { protocol::vc_rdy(0) as u64 }>,
    vc_rdy_1: Const<32, { protocol::vc_rdy(1) as u64 }>,
    vc_rdy_2: Const<32, { protocol::vc_rdy(2) as u64 }>,
    vc_rdy_3: Const<32, { protocol::vc_rdy(3) as u64 }>,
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
        // The two that a word is not made from are zero, so that the last stage is one LUT per bit.
        self.spelt_3.d.next = 0.into();
        self.data_3.d.next = 0.into();
        if self.control_2.q.val() {
            match self.symbol_2.q.val() {
                Symbol::Nos => self.spelt_3.d.next = self.nos.val(),
                Symbol::Ols => self.spelt_3.d.next = self.ols.val(),
                Symbol::Lr => self.spelt_3.d.next = self.lr.val(),
                Symbol::Lrr => self.spelt_3.d.next = self.lrr.val(),
                Symbol::Idle => self.spelt_3.d.next = self.idle.val(),
                Symbol::ArbFf => self.spelt_3.d.next = self.arb_ff.val(),
                Symbol::Rrdy => self.spelt_3.d.next = self.r_rdy.val(),
                Symbol::BbScs => self.spelt_3.d.next = self.bb_scs.val(),
                Symbol::BbScr => self.spelt_3.d.next = self.bb_scr.val(),
                Symbol::EofN => self.spelt_3.d.next = self.eof_n.val(),
                Symbol::EofT => self.spelt_3.d.next = self.eof_t.val(),
                Symbol::EofA => self.spelt_3.d.next = self.eof_a.val(),
                Symbol::EofNi => self.spelt_3.d.next = self.eof_ni.val(),
                Symbol::SofI3 => self.spelt_3.d.next = self.sof_i3.val(),
                Symbol::SofN3 => self.spelt_3.d.next = self.sof_n3.val(),
                Symbol::SofI2 => self.spelt_3.d.next = self.sof_i2.val(),
                Symbol::SofN2 => self.spelt_3.d.next = self.sof_n2.val(),
                Symbol::SofF => self.spelt_3.d.next = self.sof_f.val(),
                Symbol::VcRdy0 => self.spelt_3.d.next = self.vc_rdy_0.val(),
                Symbol::VcRdy1 => self.spelt_3.d.next = self.vc_rdy_1.val(),
                Symbol::VcRdy2 => self.spelt_3.d.next = self.vc_rdy_2.val(),
                Symbol::VcRdy3 => self.spelt_3.d.next = self.vc_rdy_3.val(),
            }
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
