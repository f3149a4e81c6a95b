use crate::prelude::*;

use super::wide_headers::WideHeaders;
use crate::Width;
use crate::interfaces::StreamOut;
use crate::primitives::{Const, Ram};
use crate::protocol::{EOF_N, EOF_T, SOF_N2};

/// Watches the frames that are delivered, and offers an ACK_1 for each that earns one.
///
/// Headers wait in a queue of 255, since holding up received frames until the line is free could
/// deadlock two ports. Beyond that an ACK is left out. Latency: 3 cycles. Reset empties the queue.
#[derive(LogicBlock)]
pub(super) struct Acknowledger {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe: `word` is word `place` of a frame, counting the SOF as 0, up to 7.
    pub beat: Signal<In, Bit>,
    pub place: Signal<In, Bits<3>>,
    pub word: Words<In, Bits<32>>,
    /// Strobe: that frame has earned an ACK.
    pub earned: Signal<In, Bit>,
    pub stream: StreamOut,
    sof: Const<32, { SOF_N2 as u64 }>,
    eof_normal: Const<32, { EOF_N as u64 }>,
    eof_terminate: Const<32, { EOF_T as u64 }>,
    wide: Wide,
    /// At 32 bits: eight words to an entry, each where the ACK will need it.
    headers: PerWord<Ram<11, 32>, 1, 0>,
    wide_headers: WideOnly<WideHeaders>,
    pushed: DFF<Bits<8>>,
    popped: DFF<Bits<8>>,
    offering: DFF<Bit>,
    index: DFF<Bits<4>>,
    ends_sequence: DFF<Bit>,
    next_index: Signal<Local, Bits<4>>,
    slot: Signal<Local, Bits<3>>,
}

impl Default for Acknowledger {
    fn default() -> Self {
        Self::new(Width::Bits32)
    }
}

impl Acknowledger {
    /// At 64 bits, `place` counts pairs of words.
    pub fn new(width: Width) -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            beat: Signal::default(),
            place: Signal::default(),
            word: width.into(),
            earned: Signal::default(),
            stream: width.into(),
            sof: Const,
            eof_normal: Const,
            eof_terminate: Const,
            wide: width.into(),
            headers: PerWord::with(width, || Ram::new(256 * 8)),
            wide_headers: width.into(),
            pushed: DFF::default(),
            popped: DFF::default(),
            offering: DFF::default(),
            index: DFF::default(),
            ends_sequence: DFF::default(),
            next_index: Signal::default(),
            slot: Signal::default(),
        }
    }
}

impl Logic for Acknowledger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pushed, popped, offering, index, ends_sequence);
        if !self.wide.val() {
            clock!(self, clock, headers);
            self.slot.next = self.place.val();
            self.headers.write_data.next = self.word.val();
            match self.place.val().index() {
                // D_ID and S_ID change places, under CS_CTL 0 and the R_CTL of an ACK_1.
                1 => {
                    self.slot.next = 2.into();
                    self.headers.write_data.next = (self.word.val() >> 8) << 8;
                }
                2 => {
                    self.slot.next = 1.into();
                    self.headers.write_data.next = ((self.word.val() >> 8) << 8) | 0xC0;
                }
                // TYPE 0. F_CTL turns both contexts round, and keeps the bits that place the frame in its exchange.
                3 => self.headers.write_data.next = (self.word.val() & 0xF900) ^ 0xC000,
                // No optional headers.
                4 => self.headers.write_data.next = self.word.val() & 0xFFFF_00FF_u64,
                // Parameter: one frame.
                6 => self.headers.write_data.next = 0x0100_0000.into(),
                _ => {}
            }
            self.headers.write.next = self.beat.val();
            self.headers.write_address.next =
                (bit_cast::<11, 8>(self.pushed.q.val()) << 3) | bit_cast::<11, 3>(self.slot.val());
        }
        if self.earned.val() & ((self.pushed.q.val() + 1) != self.popped.q.val()) {
            self.pushed.d.next = self.pushed.q.val() + 1;
        }

        self.stream.tvalid.next = self.offering.q.val();
        if self.wide.val() {
            self.wide_headers.clock.next = self.clock.val();
            self.wide_headers.beat.next = self.beat.val();
            self.wide_headers.place.next = self.place.val();
            self.wide_headers.newest.next = self.pushed.q.val();
            self.wide_headers.oldest.next = self.popped.q.val();
            self.wide_headers.index.next = self.index.q.val();
            self.stream.tlast.next = self.index.q.val() == 4;
            self.stream.tuser.next = false;
            for i in 0..2 {
                self.wide_headers.word[i].next = self.word[i].val();
                self.stream.tdata[i].next = self.wide_headers.ack[i].val();
                self.stream.tkeep[i].next = 0xF.into();
            }
            if self.stream.tlast.val() {
                self.stream.tkeep[1].next = 0.into();
            }
        } else {
            self.stream.tlast.next = self.index.q.val() == 8;
            self.stream.tuser.next = false;
            self.stream.tdata.next = self.headers.read_data.val();
            if self.index.q.val() == 0 {
                self.stream.tdata.next = self.sof.val();
            } else if self.index.q.val() == 3 {
                self.ends_sequence.d.next = self.headers.read_data.val().get_bit(11);
            } else if self.stream.tlast.val() & self.ends_sequence.q.val() {
                self.stream.tdata.next = self.eof_terminate.val();
            } else if self.stream.tlast.val() {
                self.stream.tdata.next = self.eof_normal.val();
            }
        }

        self.next_index.next = self.index.q.val() + (self.offering.q.val() & self.stream.tready.val());
        self.index.d.next = self.next_index.val();
        self.offering.d.next = self.pushed.q.val() != self.popped.q.val();
        if self.stream.tlast.val() & self.stream.tready.val() {
            self.index.d.next = 0.into();
            self.popped.d.next = self.popped.q.val() + 1;
            self.offering.d.next = false;
        }
        if !self.wide.val() {
            self.headers.read_clock.next = self.clock.val();
            self.headers.read_address.next = (bit_cast::<11, 8>(self.popped.q.val()) << 3)
                | bit_cast::<11, 3>(self.next_index.val().get_bits::<3>(0));
        }
        if self.reset.val() {
            self.pushed.d.next = 0.into();
            self.popped.d.next = 0.into();
            self.offering.d.next = false;
            self.index.d.next = 0.into();
        }
    }
}
