use crate::prelude::*;

use super::slot::SlotIn;
use super::sof_check::SofCheck;
use crate::Width;
use crate::interfaces::LineTx;
use crate::port::symbol::Symbol;
use crate::primitives::{Const, Crc, Shifter};
use crate::protocol;

/// Turns slots into words: spells out ordered sets, and puts the CRC in the word before each EOF.
///
/// A frame's first and last words only choose among the known delimiters, SOFn3 and EOFn by
/// default, so no user data can pass for a primitive. A frame that had no SOF ends in EOFa, or in EOFni if it is
/// flagged. Latency: 4 cycles, or 6 at 64 bits. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Encoder {
    pub clock: Signal<In, Clock>,
    pub slot: SlotIn,
    pub line: LineTx,
    /// Strobe: a frame is ending in EOFa or EOFni.
    pub aborted: Signal<Out, Bit>,
    /// High for each word of a frame.
    pub counted: Words<Out, Bit>,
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
    wide: Wide,
    crc: Crc,
    sof: SofCheck,
    symbol_1: PerWord<DFF<Symbol>>,
    data_1: PerWord<DFF<Bits<32>>>,
    in_frame_1: PerWord<DFF<Bit>>,
    first_1: DFF<Bit>,
    last_1: PerWord<DFF<Bit>>,
    aborted_1: DFF<Bit>,
    flagged_1: DFF<Bit>,
    symbol_2: PerWord<DFF<Symbol>>,
    data_2: PerWord<DFF<Bits<32>>>,
    control_2: PerWord<DFF<Bit>>,
    second_is_last_2: DFF<Bit>,
    // At 64 bits, a stage that waits for the CRC.
    symbol_held: PerWord<DFF<Symbol>>,
    data_held: PerWord<DFF<Bits<32>>>,
    control_held: PerWord<DFF<Bit>>,
    before_eof_held: PerWord<DFF<Bit>>,
    spelt_3: PerWord<DFF<Bits<32>>>,
    data_3: PerWord<DFF<Bits<32>>>,
    control_3: PerWord<DFF<Bit>>,
    crc_3: PerWord<DFF<Bit>>,
    aborted_3: DFF<Bit>,
    data_4: PerWord<DFF<Bits<32>>>,
    control_4: PerWord<DFF<Bit>>,
    /// A bit for each stage.
    late: DFF<Bits<5>>,
    data_shifter: WideOnly<Shifter<Bits<32>>>,
    control_shifter: WideOnly<Shifter<Bit>>,
    before_eof_2: Words<Local, Bit>,
    // What stage 3 is made from.
    symbol: Words<Local, Symbol>,
    data: Words<Local, Bits<32>>,
    control: Words<Local, Bit>,
    before_eof: Words<Local, Bit>,
}

impl Encoder {
    pub fn new(width: Width) -> Self {
        Self {
            slot: width.into(),
            line: width.into(),
            counted: width.into(),
            wide: width.into(),
            symbol_1: width.into(),
            data_1: width.into(),
            in_frame_1: width.into(),
            last_1: width.into(),
            symbol_2: width.into(),
            data_2: width.into(),
            control_2: width.into(),
            symbol_held: width.into(),
            data_held: width.into(),
            control_held: width.into(),
            before_eof_held: width.into(),
            spelt_3: width.into(),
            data_3: width.into(),
            control_3: width.into(),
            crc_3: width.into(),
            data_4: width.into(),
            control_4: width.into(),
            data_shifter: width.into(),
            control_shifter: width.into(),
            before_eof_2: width.into(),
            symbol: width.into(),
            data: width.into(),
            control: width.into(),
            before_eof: width.into(),
            crc: Crc::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Encoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first_1, aborted_1, flagged_1, second_is_last_2, aborted_3, late);
        clock!(self, clock, crc, sof);
        self.first_1.d.next = self.slot.first.val();
        self.sof.first.next = self.first_1.q.val();
        self.sof.word.next = self.data_1.q.val();
        // A frame that ends before its SOF is judged is too short anyway.
        self.aborted_1.d.next = self.slot.aborted.val() | (self.sof.missing.val() & !self.slot.flagged.val());
        self.flagged_1.d.next = self.slot.flagged.val();
        self.before_eof_2.next = self.last_1.q.val();
        if self.wide.val() {
            self.second_is_last_2.d.next = self.last_1[1].q.val();
            self.before_eof_2[0].next = self.second_is_last_2.q.val();
            self.before_eof_2[1].next = self.last_1[0].q.val();
        }
        self.aborted_3.d.next = false;
        for i in 0..self.data_1.words() {
            dff_setup!(self, clock, symbol_1[i], data_1[i], in_frame_1[i], last_1[i], symbol_2[i], data_2[i]);
            dff_setup!(self, clock, control_2[i], symbol_held[i], data_held[i], control_held[i], before_eof_held[i]);
            dff_setup!(self, clock, spelt_3[i], data_3[i], control_3[i], crc_3[i], data_4[i], control_4[i]);
            self.symbol_1[i].d.next = self.slot.symbol[i].val();
            self.data_1[i].d.next = self.slot.data[i].val();
            self.in_frame_1[i].d.next = self.slot.in_frame[i].val();
            self.last_1[i].d.next = self.slot.last[i].val();

            self.data_2[i].d.next = self.data_1[i].q.val();
            self.control_2[i].d.next = !self.in_frame_1[i].q.val() | self.last_1[i].q.val();
            self.symbol_2[i].d.next = self.symbol_1[i].q.val();
            if self.last_1[i].q.val() {
                if self.aborted_1.q.val() | (self.data_1[i].q.val().get_bits::<8>(16) == 0xF5) {
                    self.symbol_2[i].d.next = Symbol::EofA;
                } else if self.flagged_1.q.val() | ((self.data_1[i].q.val().get_bits::<8>(8) | 0x20) == 0xAA) {
                    self.symbol_2[i].d.next = Symbol::EofNi;
                } else if self.data_1[i].q.val().get_bits::<8>(16) == 0x75 {
                    self.symbol_2[i].d.next = Symbol::EofT;
                } else {
                    self.symbol_2[i].d.next = Symbol::EofN;
                }
            }

            self.crc.start[i].next = self.control_2[i].q.val();
            self.crc.word[i].next = self.data_2[i].q.val();
            if self.before_eof_2[i].val() {
                self.crc.word[i].next = 0.into();
            }
            if self.wide.val() {
                self.symbol_held[i].d.next = self.symbol_2[i].q.val();
                self.data_held[i].d.next = self.data_2[i].q.val();
                self.control_held[i].d.next = self.control_2[i].q.val();
                self.before_eof_held[i].d.next = self.before_eof_2[i].val();
                self.symbol[i].next = self.symbol_held[i].q.val();
                self.data[i].next = self.data_held[i].q.val();
                self.control[i].next = self.control_held[i].q.val();
                self.before_eof[i].next = self.before_eof_held[i].q.val();
                self.counted[i].next = self.in_frame_1[i].q.val();
            } else {
                self.symbol[i].next = self.symbol_2[i].q.val();
                self.data[i].next = self.data_2[i].q.val();
                self.control[i].next = self.control_2[i].q.val();
                self.before_eof[i].next = self.before_eof_2[i].val();
                self.counted[i].next = self.slot.in_frame[i].val();
            }

            // The two that a word is not made from are zero, so that the last stage is one LUT per bit.
            self.spelt_3[i].d.next = 0.into();
            self.data_3[i].d.next = 0.into();
            if self.control[i].val() {
                match self.symbol[i].val() {
                    Symbol::Nos => self.spelt_3[i].d.next = self.nos.val(),
                    Symbol::Ols => self.spelt_3[i].d.next = self.ols.val(),
                    Symbol::Lr => self.spelt_3[i].d.next = self.lr.val(),
                    Symbol::Lrr => self.spelt_3[i].d.next = self.lrr.val(),
                    Symbol::Idle => self.spelt_3[i].d.next = self.idle.val(),
                    Symbol::ArbFf => self.spelt_3[i].d.next = self.arb_ff.val(),
                    Symbol::Rrdy => self.spelt_3[i].d.next = self.r_rdy.val(),
                    Symbol::BbScs => self.spelt_3[i].d.next = self.bb_scs.val(),
                    Symbol::BbScr => self.spelt_3[i].d.next = self.bb_scr.val(),
                    Symbol::EofN => self.spelt_3[i].d.next = self.eof_n.val(),
                    Symbol::EofT => self.spelt_3[i].d.next = self.eof_t.val(),
                    Symbol::EofA => self.spelt_3[i].d.next = self.eof_a.val(),
                    Symbol::EofNi => self.spelt_3[i].d.next = self.eof_ni.val(),
                    Symbol::SofI3 => self.spelt_3[i].d.next = self.sof_i3.val(),
                    Symbol::SofN3 => self.spelt_3[i].d.next = self.sof_n3.val(),
                    Symbol::SofI2 => self.spelt_3[i].d.next = self.sof_i2.val(),
                    Symbol::SofN2 => self.spelt_3[i].d.next = self.sof_n2.val(),
                    Symbol::SofF => self.spelt_3[i].d.next = self.sof_f.val(),
                    Symbol::VcRdy0 => self.spelt_3[i].d.next = self.vc_rdy_0.val(),
                    Symbol::VcRdy1 => self.spelt_3[i].d.next = self.vc_rdy_1.val(),
                    Symbol::VcRdy2 => self.spelt_3[i].d.next = self.vc_rdy_2.val(),
                    Symbol::VcRdy3 => self.spelt_3[i].d.next = self.vc_rdy_3.val(),
                }
            } else if !self.before_eof[i].val() {
                self.data_3[i].d.next = self.data[i].val();
            }
            self.control_3[i].d.next = self.control[i].val();
            self.crc_3[i].d.next = self.before_eof[i].val() & !self.control[i].val();
            if (self.symbol[i].val() == Symbol::EofA) | (self.symbol[i].val() == Symbol::EofNi) {
                self.aborted_3.d.next = true;
            }

            self.control_4[i].d.next = self.control_3[i].q.val();
            self.data_4[i].d.next = self.spelt_3[i].q.val() | self.data_3[i].q.val();
            if self.crc_3[i].q.val() {
                self.data_4[i].d.next = self.spelt_3[i].q.val() | self.data_3[i].q.val() | !self.crc.state[i].val();
            }

            if self.wide.val() {
                self.data_shifter.words[i].next = self.data_4[i].q.val();
                self.control_shifter.words[i].next = self.control_4[i].q.val();
                self.line.data[i].next = self.data_shifter.shifted[i].val();
                self.line.control[i].next = self.control_shifter.shifted[i].val();
            } else {
                self.line.data[i].next = self.data_4[i].q.val();
                self.line.control[i].next = self.control_4[i].q.val();
            }
        }
        if self.first_1.q.val() {
            self.control_2.d.next = true;
            match self.data_1.q.val().get_bits::<8>(16).index() {
                0x56 => self.symbol_2.d.next = Symbol::SofI3,
                0x55 => self.symbol_2.d.next = Symbol::SofI2,
                0x35 => self.symbol_2.d.next = Symbol::SofN2,
                0x58 => self.symbol_2.d.next = Symbol::SofF,
                _ => self.symbol_2.d.next = Symbol::SofN3,
            }
        }
        if self.wide.val() {
            clock!(self, clock, data_shifter, control_shifter);
            self.late.d.next = (self.late.q.val() << 1) | bit_cast::<5, 1>(self.slot.late.val().into());
            self.data_shifter.late.next = self.late.q.val().get_bit(4);
            self.control_shifter.late.next = self.late.q.val().get_bit(4);
        }
        self.aborted.next = self.aborted_3.q.val();
    }
}
