use crate::prelude::*;

use crate::Width;
use crate::interfaces::StreamOut;
use crate::primitives::{Const, Fifo, Stage};
use crate::protocol::{EOF_N, EOF_T, SOF_N2};

/// Offers an ACK_1 for each frame that earns one.
///
/// Headers wait in a queue of 256, since holding up received frames until the line is free could
/// deadlock two ports. Beyond that an ACK is left out. Latency: 4 cycles. Reset empties the queue.
#[derive(LogicBlock, Default)]
pub(super) struct Acknowledger {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe, at most every 3 cycles: the frame with the next four fields of [`Header`](super::header::Header) has earned an ACK.
    pub earned: Signal<In, Bit>,
    pub destination: Signal<In, Bits<24>>,
    pub source: Signal<In, Bits<24>>,
    pub control: Signal<In, Bits<8>>,
    pub identifiers: Signal<In, Bits<64>>,
    pub stream: StreamOut,
    sof: Const<32, { SOF_N2 as u64 }>,
    eof_normal: Const<32, { EOF_N as u64 }>,
    eof_terminate: Const<32, { EOF_T as u64 }>,
    /// From the lowest bit: `destination`, `source` and `control`.
    addresses_queue: Fifo<9, 56>,
    identifiers_queue: Fifo<9, 64>,
    full: DFF<Bit>,
    owed: DFF<Bit>,
    /// The entries of the ACK that is being spelt.
    its_addresses: DFF<Bits<56>>,
    its_identifiers: DFF<Bits<64>>,
    spelling: DFF<Bit>,
    /// A bit for the place of the next word.
    place: DFF<Bits<9>>,
    spelt: Stage,
    is_done: Signal<Local, Bit>,
    at: Signal<Local, Bits<9>>,
    word: Signal<Local, Bits<32>>,
}

impl From<Width> for Acknowledger {
    fn from(width: Width) -> Self {
        Self {
            stream: width.into(),
            addresses_queue: Fifo::deep(256),
            identifiers_queue: Fifo::deep(256),
            spelt: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Acknowledger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, full, owed, its_addresses, its_identifiers, spelling, place);
        clock!(self, clock, addresses_queue, identifiers_queue, spelt);
        self.is_done.next = !self.spelling.q.val() | (self.place.q.val().get_bit(8) & self.spelt.source.tready.val());
        self.addresses_queue.reset.next = self.reset.val();
        self.addresses_queue.newest.next = bit_cast::<56, 24>(self.destination.val())
            | (bit_cast::<56, 24>(self.source.val()) << 24)
            | (bit_cast::<56, 8>(self.control.val()) << 48);
        self.addresses_queue.push.next = self.earned.val() & !self.full.q.val();
        self.addresses_queue.pop.next = self.owed.q.val() & self.is_done.val();
        self.identifiers_queue.reset.next = self.reset.val();
        self.identifiers_queue.newest.next = self.identifiers.val();
        self.identifiers_queue.push.next = self.addresses_queue.push.val();
        self.identifiers_queue.pop.next = self.addresses_queue.pop.val();
        self.full.d.next = self.addresses_queue.level.val().get_bit(8);
        self.owed.d.next = self.addresses_queue.any.val();

        self.at.next = self.place.q.val();
        for i in 0..self.stream.tdata.words() {
            self.word.next = 0.into();
            if self.at.val().get_bit(0) {
                self.word.next = self.sof.val();
            }
            // D_ID and S_ID change places, under the R_CTL of an ACK_1 and CS_CTL 0.
            if self.at.val().get_bit(1) {
                self.word.next =
                    self.word.val() | (bit_cast::<32, 24>(self.its_addresses.q.val().get_bits::<24>(24)) << 8) | 0xC0;
            }
            if self.at.val().get_bit(2) {
                self.word.next =
                    self.word.val() | (bit_cast::<32, 24>(self.its_addresses.q.val().get_bits::<24>(0)) << 8);
            }
            // TYPE 0. F_CTL turns both contexts round, and keeps the bits that place the frame in its exchange.
            if self.at.val().get_bit(3) {
                self.word.next = self.word.val()
                    | (bit_cast::<32, 8>((self.its_addresses.q.val().get_bits::<8>(48) & 0xF9) ^ 0xC0) << 8);
            }
            // No optional headers.
            if self.at.val().get_bit(4) {
                self.word.next = self.word.val() | (self.its_identifiers.q.val().get_bits::<32>(0) & 0xFFFF_00FF_u64);
            }
            if self.at.val().get_bit(5) {
                self.word.next = self.word.val() | self.its_identifiers.q.val().get_bits::<32>(32);
            }
            // Parameter: one frame.
            if self.at.val().get_bit(6) {
                self.word.next = self.word.val() | 0x0100_0000;
            }
            if self.at.val().get_bit(8) & self.its_addresses.q.val().get_bit(51) {
                self.word.next = self.word.val() | self.eof_terminate.val();
            } else if self.at.val().get_bit(8) {
                self.word.next = self.word.val() | self.eof_normal.val();
            }
            self.spelt.source.tdata[i].next = self.word.val();
            self.at.next = self.at.val() << 1;
        }
        for i in 0..self.stream.tkeep.words() {
            self.spelt.source.tkeep[i].next = 0xF.into();
            if (i == 1) & self.place.q.val().get_bit(8) {
                self.spelt.source.tkeep[i].next = 0.into();
            }
        }
        self.spelt.reset.next = self.reset.val();
        self.spelt.source.tvalid.next = self.spelling.q.val();
        self.spelt.source.tlast.next = self.place.q.val().get_bit(8);
        self.spelt.source.tuser.next = false;
        StreamOut::link(&mut self.stream, &mut self.spelt.stream);

        if self.is_done.val() {
            self.spelling.d.next = self.owed.q.val();
            self.place.d.next = 1.into();
        } else if self.spelt.source.tready.val() {
            self.place.d.next = self.at.val();
        }
        if self.addresses_queue.pop.val() {
            self.its_addresses.d.next = self.addresses_queue.oldest.val();
            self.its_identifiers.d.next = self.identifiers_queue.oldest.val();
        }
        if self.reset.val() {
            self.spelling.d.next = false;
        }
    }
}
