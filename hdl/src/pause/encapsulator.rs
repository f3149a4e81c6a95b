use crate::prelude::*;

use super::bundles::Body;
use super::ethernet::{EOF_A_CODE, EOFS, SOFS};
use super::lookup::Lookup;
use crate::Width;
use crate::interfaces::StreamIn;
use crate::primitives::{Const, Crc};

/// Turns the user's frames into the part of an FCoE frame that follows its first three beats.
///
/// The words move up by one, the delimiters become codes, and the word before the EOF becomes the CRC. A frame
/// that is flagged, or has an unknown delimiter, ends with EOFa. Latency: 3 cycles. Reset forgets the frame.
/// The caller must leave no gap in a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Encapsulator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub user: StreamIn,
    pub body: Body,
    pub ready: Signal<In, Bit>,
    /// Strobe: a frame is given EOFa in place of its own EOF.
    pub aborted: Signal<Out, Bit>,
    abort_code: Const<32, { EOF_A_CODE as u64 }>,
    sof: Lookup<32, 8>,
    eof: Lookup<32, 8>,
    crc: Crc,
    in_frame: DFF<Bit>,
    flawed: DFF<Bit>,
    /// The high word of the last beat.
    carried: DFF<Bits<32>>,
    /// That is the EOF, which needs a beat of its own.
    spills: DFF<Bit>,
    starts: DFF<Bit>,
    gave_up: DFF<Bit>,
    low: [DFF<Bits<32>>; 3],
    high: [DFF<Bits<32>>; 3],
    /// A bit for each stage, as in the next three.
    valid: DFF<Bits<3>>,
    crc_is_low: DFF<Bits<3>>,
    crc_is_high: DFF<Bits<3>>,
    eof_is_low: DFF<Bits<3>>,
    has_room: Signal<Local, Bit>,
    takes: Signal<Local, Bit>,
    ends_low: Signal<Local, Bit>,
    ends_high: Signal<Local, Bit>,
    aborts: Signal<Local, Bit>,
    eof_word: Signal<Local, Bits<32>>,
}

impl Encapsulator {
    pub fn new() -> Self {
        Self {
            user: StreamIn::of(Width::Bits64),
            sof: Lookup::to_code(SOFS),
            eof: Lookup::to_code(EOFS),
            crc: Crc::stalling(Width::Bits64),
            ..Self::default()
        }
    }
}

impl Logic for Encapsulator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_frame, flawed, carried, spills, starts, gave_up);
        dff_setup!(self, clock, valid, crc_is_low, crc_is_high, eof_is_low);
        for i in 0..3 {
            dff_setup!(self, clock, low[i], high[i]);
        }
        clock!(self, clock, crc);
        self.has_room.next = !self.valid.q.val().get_bit(2) | self.ready.val();
        self.user.tready.next = self.has_room.val() & !self.spills.q.val();
        self.takes.next = self.user.tvalid.val() & !self.spills.q.val();
        self.ends_low.next = self.takes.val() & self.user.tlast.val() & !self.user.tkeep[1].val().get_bit(0);
        self.ends_high.next = self.takes.val() & self.user.tlast.val() & self.user.tkeep[1].val().get_bit(0);

        self.sof.key.next = self.user.tdata[0].val();
        self.eof.key.next = self.user.tdata[0].val();
        self.aborts.next = self.flawed.q.val() | self.user.tuser.val() | !self.in_frame.q.val();
        if self.spills.q.val() {
            self.eof.key.next = self.carried.q.val();
            self.aborts.next = self.flawed.q.val();
        }
        self.eof_word.next = bit_cast::<32, 8>(self.eof.value.val());
        if self.aborts.val() {
            self.eof_word.next = self.abort_code.val();
        }

        self.crc.hold[0].next = !self.has_room.val();
        self.crc.start[0].next = false;
        self.crc.start[1].next = self.starts.q.val();
        self.crc.word[0].next = self.low[0].q.val();
        self.crc.word[1].next = self.high[0].q.val();
        self.gave_up.d.next = false;
        if self.has_room.val() {
            self.valid.d.next =
                (self.valid.q.val() << 1) | bit_cast::<3, 1>((self.takes.val() | self.spills.q.val()).into());
            self.crc_is_low.d.next = (self.crc_is_low.q.val() << 1) | bit_cast::<3, 1>(self.ends_low.val().into());
            self.crc_is_high.d.next = (self.crc_is_high.q.val() << 1) | bit_cast::<3, 1>(self.ends_high.val().into());
            self.eof_is_low.d.next = (self.eof_is_low.q.val() << 1) | bit_cast::<3, 1>(self.spills.q.val().into());
            self.spills.d.next = self.ends_high.val();
            // Between frames too, so that an idle CRC stands still.
            self.starts.d.next = !self.in_frame.q.val();
            self.gave_up.d.next =
                (self.ends_low.val() | self.spills.q.val()) & (self.aborts.val() | !self.eof.is_known.val());
            self.carried.d.next = self.user.tdata[1].val();
            if self.takes.val() {
                self.in_frame.d.next = !self.user.tlast.val();
                self.flawed.d.next = self.flawed.q.val() | (self.user.tlast.val() & self.user.tuser.val());
                if !self.in_frame.q.val() {
                    self.flawed.d.next = !self.sof.is_known.val() | self.user.tlast.val();
                }
            }

            self.low[0].d.next = self.carried.q.val();
            if self.spills.q.val() {
                self.low[0].d.next = self.eof_word.val();
            } else if !self.in_frame.q.val() | self.ends_low.val() {
                self.low[0].d.next = 0.into();
            }
            self.high[0].d.next = self.user.tdata[0].val();
            if !self.in_frame.q.val() {
                self.high[0].d.next = bit_cast::<32, 8>(self.sof.value.val()) << 24;
            } else if self.ends_low.val() {
                self.high[0].d.next = self.eof_word.val();
            } else if self.ends_high.val() {
                self.high[0].d.next = 0.into();
            }
            for i in 1..3 {
                self.low[i].d.next = self.low[i - 1].q.val();
                self.high[i].d.next = self.high[i - 1].q.val();
            }
        }
        if self.reset.val() {
            self.in_frame.d.next = false;
            self.spills.d.next = false;
            self.valid.d.next = 0.into();
        }

        self.body.data.next =
            (bit_cast::<64, 32>(self.high[2].q.val()) << 32) | bit_cast::<64, 32>(self.low[2].q.val());
        if self.crc_is_low.q.val().get_bit(2) {
            self.body.data.next =
                (bit_cast::<64, 32>(self.high[2].q.val()) << 32) | bit_cast::<64, 32>(!self.crc.state[0].val());
        } else if self.crc_is_high.q.val().get_bit(2) {
            self.body.data.next =
                (bit_cast::<64, 32>(!self.crc.state[1].val()) << 32) | bit_cast::<64, 32>(self.low[2].q.val());
        }
        self.body.valid.next = self.valid.q.val().get_bit(2);
        self.body.last.next = self.crc_is_low.q.val().get_bit(2) | self.eof_is_low.q.val().get_bit(2);
        self.body.half.next = self.eof_is_low.q.val().get_bit(2);
        self.body.coming.next = self.valid.q.val().any();
        self.aborted.next = self.gave_up.q.val();
    }
}
