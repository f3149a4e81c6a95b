use crate::prelude::*;

use crate::interfaces::{LineRx, at_either_width};
use crate::port::bundles::{Arrival, bundles};
use crate::primitives::Const;
use crate::protocol::{self, vc_rdy};

bundles! {
    /// Words from the line, as framing needs them.
    #[join = "DecodedIn"]
    struct Decoded {
        data: Bits<32>,
        sof: Bit,
        eof: Bit,
        /// With `eof`: it is EOFa or EOFni.
        aborts: Bit,
        /// No frame can run on through this word: it is an ordered set, or there is no sync.
        boundary: Bit,
        /// It broke the line code.
        damaged: Bit,
    }
}

at_either_width! {
    Decoded, DecodedIn { data, sof, eof, aborts, boundary, damaged };
}

/// Tells what one word of each cycle is.
///
/// Latency: 2 cycles. Ordered sets are matched in two halves, their second byte and their last two,
/// to keep the logic shallow. Without sync or signal there is only `boundary`.
#[derive(LogicBlock, Default)]
pub(super) struct Decoder {
    pub clock: Signal<In, Clock>,
    pub line: LineRx,
    /// A bit for each lane whose VC_RDY is a known word.
    pub known_lanes: Signal<In, Bits<4>>,
    pub arrival: Arrival,
    pub word: Decoded,
    /// Strobe, a cycle late: it was damaged, or an unknown ordered set.
    pub invalid: Signal<Out, Bit>,
    idle: Const<32, { protocol::IDLE as u64 }>,
    arb_ff: Const<32, { protocol::ARB_FF as u64 }>,
    r_rdy: Const<32, { protocol::R_RDY as u64 }>,
    bb_scs: Const<32, { protocol::BB_SCS as u64 }>,
    bb_scr: Const<32, { protocol::BB_SCR as u64 }>,
    sof_i3: Const<32, { protocol::SOF_I3 as u64 }>,
    sof_f: Const<32, { protocol::SOF_F as u64 }>,
    eof_n: Const<32, { protocol::EOF_N as u64 }>,
    eof_a: Const<32, { protocol::EOF_A as u64 }>,
    eof_ni: Const<32, { protocol::EOF_NI as u64 }>,
    nos: Const<32, { protocol::NOS as u64 }>,
    ols: Const<32, { protocol::OLS as u64 }>,
    lr: Const<32, { protocol::LR as u64 }>,
    vc_rdy: Const<32, { vc_rdy(0) as u64 }>,
    data_1: DFF<Bits<32>>,
    comma_1: DFF<Bit>,
    control_1: DFF<Bit>,
    error_1: DFF<Bit>,
    sync_1: DFF<Bit>,
    signal_1: DFF<Bit>,
    second_95: DFF<Bit>,
    second_b5: DFF<Bit>,
    second_8a: DFF<Bit>,
    second_94: DFF<Bit>,
    second_55: DFF<Bit>,
    second_35: DFF<Bit>,
    second_49: DFF<Bit>,
    /// The second byte is that of VC_RDY, and the third a known lane.
    of_lane: DFF<Bit>,
    /// The last two bytes are equal. The `third_` flags name the first of them.
    pair: DFF<Bit>,
    third_b5: DFF<Bit>,
    third_4a: DFF<Bit>,
    third_96: DFF<Bit>,
    third_d6: DFF<Bit>,
    third_d5: DFF<Bit>,
    third_75_f5: DFF<Bit>,
    third_of_sof: DFF<Bit>,
    ends_bf45: DFF<Bit>,
    ends_8a55: DFF<Bit>,
    ends_bf49: DFF<Bit>,
    data_2: DFF<Bits<32>>,
    sof_2: DFF<Bit>,
    eof_2: DFF<Bit>,
    rrdy_2: DFF<Bit>,
    vc_rdy_2: DFF<Bit>,
    bb_scs_2: DFF<Bit>,
    bb_scr_2: DFF<Bit>,
    repeated_2: DFF<Bits<5>>,
    ordered_2: DFF<Bit>,
    boundary_2: DFF<Bit>,
    damaged_2: DFF<Bit>,
    invalid_3: DFF<Bit>,
    second: Signal<Local, Bits<8>>,
    third: Signal<Local, Bits<8>>,
    heard: Signal<Local, Bit>,
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data_1, comma_1, control_1, error_1, sync_1, signal_1, pair, of_lane);
        dff_setup!(self, clock, second_95, second_b5, second_8a, second_94, second_55, second_35, second_49);
        dff_setup!(self, clock, third_b5, third_4a, third_96, third_d6, third_d5, third_75_f5, third_of_sof);
        dff_setup!(self, clock, ends_bf45, ends_8a55, ends_bf49, data_2, sof_2, eof_2, rrdy_2, bb_scs_2, bb_scr_2);
        dff_setup!(self, clock, vc_rdy_2, repeated_2, ordered_2, boundary_2, damaged_2, invalid_3);
        self.second.next = self.line.data.val().get_bits::<8>(8);
        self.third.next = self.line.data.val().get_bits::<8>(16);
        self.heard.next = self.line.sync.val() & self.line.signal.val();

        self.data_1.d.next = self.line.data.val();
        self.control_1.d.next = self.heard.val() & self.line.control.val() & !self.line.error.val();
        self.error_1.d.next = self.heard.val() & self.line.error.val();
        self.sync_1.d.next = self.heard.val();
        self.signal_1.d.next = self.line.signal.val();
        if self.line.control.val() {
            self.comma_1.d.next = self.line.data.val().get_bits::<8>(0) == self.idle.val().get_bits::<8>(0);
            self.second_95.d.next = self.second.val() == self.idle.val().get_bits::<8>(8);
            self.second_b5.d.next = self.second.val() == self.sof_i3.val().get_bits::<8>(8);
            self.second_8a.d.next = (self.second.val() & 0xDF) == self.eof_ni.val().get_bits::<8>(8);
            self.second_94.d.next = self.second.val() == self.arb_ff.val().get_bits::<8>(8);
            self.second_55.d.next = self.second.val() == self.nos.val().get_bits::<8>(8);
            self.second_35.d.next = self.second.val() == self.ols.val().get_bits::<8>(8);
            self.second_49.d.next = self.second.val() == self.lr.val().get_bits::<8>(8);
            self.of_lane.d.next = (self.second.val() == self.vc_rdy.val().get_bits::<8>(8))
                & !self.third.val().get_bits::<6>(2).any()
                & (self.known_lanes.val() >> bit_cast::<4, 2>(self.third.val().get_bits::<2>(0))).get_bit(0);
            self.pair.d.next = self.third.val() == self.line.data.val().get_bits::<8>(24);
            self.third_b5.d.next = self.third.val() == self.idle.val().get_bits::<8>(16);
            self.third_4a.d.next = self.third.val() == self.r_rdy.val().get_bits::<8>(16);
            self.third_96.d.next = self.third.val() == self.bb_scs.val().get_bits::<8>(16);
            self.third_d6.d.next = self.third.val() == self.bb_scr.val().get_bits::<8>(16);
            self.third_d5.d.next = self.third.val() == self.eof_n.val().get_bits::<8>(16);
            self.third_75_f5.d.next = (self.third.val() | 0x80) == self.eof_a.val().get_bits::<8>(16);
            // Classes 1 to 3 end in 7, 5 and 6. SOFi starts with 5, SOFn with 3 and SOFc1 with 1.
            self.third_of_sof.d.next = ((((self.third.val() & 0xFC) == 0x54) | ((self.third.val() & 0xFC) == 0x34))
                & self.third.val().get_bits::<2>(0).any())
                | (self.third.val() == 0x17)
                | (self.third.val() == self.sof_f.val().get_bits::<8>(16));
            self.ends_bf45.d.next = self.line.data.val().get_bits::<16>(16) == self.nos.val().get_bits::<16>(16);
            self.ends_8a55.d.next = self.line.data.val().get_bits::<16>(16) == self.ols.val().get_bits::<16>(16);
            self.ends_bf49.d.next = self.line.data.val().get_bits::<16>(16) == self.lr.val().get_bits::<16>(16);
        }

        self.data_2.d.next = self.data_1.q.val();
        self.ordered_2.d.next = self.control_1.q.val();
        self.boundary_2.d.next = self.control_1.q.val() | !self.sync_1.q.val();
        self.damaged_2.d.next = self.error_1.q.val();
        if self.control_1.q.val() & self.comma_1.q.val() {
            self.sof_2.d.next = self.pair.q.val() & self.second_b5.q.val() & self.third_of_sof.q.val();
            self.eof_2.d.next = self.pair.q.val()
                & (((self.second_95.q.val() | self.second_b5.q.val())
                    & (self.third_d5.q.val() | self.third_75_f5.q.val()))
                    | (self.second_8a.q.val() & self.third_d5.q.val()));
            self.rrdy_2.d.next = self.pair.q.val() & self.second_95.q.val() & self.third_4a.q.val();
            self.vc_rdy_2.d.next = self.pair.q.val() & self.of_lane.q.val();
            self.bb_scs_2.d.next = self.pair.q.val() & self.second_95.q.val() & self.third_96.q.val();
            self.bb_scr_2.d.next = self.pair.q.val() & self.second_95.q.val() & self.third_d6.q.val();
            // Fill is IDLE, or any ARB(x).
            self.repeated_2.d.next = bit_cast::<5, 1>(
                (self.pair.q.val() & ((self.second_95.q.val() & self.third_b5.q.val()) | self.second_94.q.val()))
                    .into(),
            ) | (bit_cast::<5, 1>((self.second_55.q.val() & self.ends_bf45.q.val()).into())
                << 1)
                | (bit_cast::<5, 1>((self.second_35.q.val() & self.ends_8a55.q.val()).into()) << 2)
                | (bit_cast::<5, 1>((self.second_49.q.val() & self.ends_bf49.q.val()).into()) << 3)
                | (bit_cast::<5, 1>((self.second_35.q.val() & self.ends_bf49.q.val()).into()) << 4);
        } else {
            self.sof_2.d.next = false;
            self.eof_2.d.next = false;
            self.rrdy_2.d.next = false;
            self.vc_rdy_2.d.next = false;
            self.bb_scs_2.d.next = false;
            self.bb_scr_2.d.next = false;
            self.repeated_2.d.next = 0.into();
        }

        self.invalid_3.d.next = self.damaged_2.q.val();
        if self.ordered_2.q.val() {
            self.invalid_3.d.next = !(self.sof_2.q.val() | self.eof_2.q.val() | self.repeated_2.q.val().any())
                & !(self.rrdy_2.q.val() | self.vc_rdy_2.q.val() | self.bb_scs_2.q.val() | self.bb_scr_2.q.val());
        }

        self.arrival.data.next = self.data_2.q.val();
        self.arrival.sof.next = self.sof_2.q.val();
        self.word.data.next = self.data_2.q.val();
        self.word.sof.next = self.sof_2.q.val();
        self.word.eof.next = self.eof_2.q.val();
        // Among EOFs, only EOFni has bit 8 low, and only EOFa has both bits 21 and 23 high.
        self.word.aborts.next =
            !self.data_2.q.val().get_bit(8) | (self.data_2.q.val().get_bit(21) & self.data_2.q.val().get_bit(23));
        self.arrival.rrdy.next = self.rrdy_2.q.val();
        self.arrival.bb_scs.next = self.bb_scs_2.q.val();
        self.arrival.bb_scr.next = self.bb_scr_2.q.val();
        self.arrival.repeated.next = self.repeated_2.q.val();
        self.arrival.vc_rdy.next = self.vc_rdy_2.q.val();
        self.arrival.lane.next = self.data_2.q.val().get_bits::<2>(16);
        self.word.boundary.next = self.boundary_2.q.val();
        self.word.damaged.next = self.damaged_2.q.val();
        self.invalid.next = self.invalid_3.q.val();
        self.arrival.in_sync.next = self.sync_1.q.val();
        self.arrival.lit.next = self.signal_1.q.val();
    }
}
