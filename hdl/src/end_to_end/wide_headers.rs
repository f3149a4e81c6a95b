use crate::prelude::*;

use crate::Width;
use crate::primitives::{Const, Ram};
use crate::protocol::{EOF_N, EOF_T, SOF_N2};

/// Keeps what 256 ACKs need of their frames' headers, and spells each ACK two words at a time.
///
/// Latency: 1 cycle from `oldest` to `ack`, and none from `index`. It needs no reset.
#[derive(LogicBlock)]
pub(super) struct WideHeaders {
    pub clock: Signal<In, Clock>,
    /// Strobe: `word` is beat `place` of the frame that is to be entry `newest`.
    pub beat: Signal<In, Bit>,
    pub place: Signal<In, Bits<3>>,
    pub word: Words<In, Bits<32>>,
    pub newest: Signal<In, Bits<8>>,
    /// `ack` is beat `index`, up to 4, of this entry's ACK.
    pub oldest: Signal<In, Bits<8>>,
    pub index: Signal<In, Bits<4>>,
    pub ack: Words<Out, Bits<32>>,
    sof: Const<32, { SOF_N2 as u64 }>,
    eof_normal: Const<32, { EOF_N as u64 }>,
    eof_terminate: Const<32, { EOF_T as u64 }>,
    /// From the lowest bit: D_ID, S_ID, and the first byte of F_CTL.
    addresses: Ram<8, 56>,
    /// The words of the sequence and of the exchange.
    identifiers: Ram<8, 64>,
    destination: DFF<Bits<24>>,
}

impl Default for WideHeaders {
    fn default() -> Self {
        Self {
            clock: Signal::default(),
            beat: Signal::default(),
            place: Signal::default(),
            word: Width::Bits64.into(),
            newest: Signal::default(),
            oldest: Signal::default(),
            index: Signal::default(),
            ack: Width::Bits64.into(),
            sof: Const,
            eof_normal: Const,
            eof_terminate: Const,
            addresses: Ram::new(256),
            identifiers: Ram::new(256),
            destination: DFF::default(),
        }
    }
}

impl Logic for WideHeaders {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, destination);
        clock!(self, clock, addresses, identifiers);
        if self.beat.val() & (self.place.val() == 0) {
            self.destination.d.next = self.word[1].val().get_bits::<24>(8);
        }
        self.addresses.write.next = self.beat.val() & (self.place.val() == 1);
        self.addresses.write_address.next = self.newest.val();
        self.addresses.write_data.next = bit_cast::<56, 24>(self.destination.q.val())
            | (bit_cast::<56, 24>(self.word[0].val().get_bits::<24>(8)) << 24)
            | (bit_cast::<56, 8>(self.word[1].val().get_bits::<8>(8)) << 48);
        self.identifiers.write.next = self.beat.val() & (self.place.val() == 2);
        self.identifiers.write_address.next = self.newest.val();
        self.identifiers.write_data.next =
            bit_cast::<64, 32>(self.word[0].val()) | (bit_cast::<64, 32>(self.word[1].val()) << 32);
        self.addresses.read_clock.next = self.clock.val();
        self.addresses.read_address.next = self.oldest.val();
        self.identifiers.read_clock.next = self.clock.val();
        self.identifiers.read_address.next = self.oldest.val();

        self.ack[1].next = 0.into();
        match self.index.val().index() {
            // D_ID and S_ID change places, under the R_CTL of an ACK_1 and CS_CTL 0.
            0 => {
                self.ack[0].next = self.sof.val();
                self.ack[1].next = (bit_cast::<32, 24>(self.addresses.read_data.val().get_bits::<24>(24)) << 8) | 0xC0;
            }
            // TYPE 0. F_CTL turns both contexts round, and keeps the bits that place the frame in its exchange.
            1 => {
                self.ack[0].next = bit_cast::<32, 24>(self.addresses.read_data.val().get_bits::<24>(0)) << 8;
                self.ack[1].next =
                    bit_cast::<32, 8>((self.addresses.read_data.val().get_bits::<8>(48) & 0xF9) ^ 0xC0) << 8;
            }
            // No optional headers.
            2 => {
                self.ack[0].next = self.identifiers.read_data.val().get_bits::<32>(0) & 0xFFFF_00FF_u64;
                self.ack[1].next = self.identifiers.read_data.val().get_bits::<32>(32);
            }
            // Parameter: one frame.
            3 => self.ack[0].next = 0x0100_0000.into(),
            _ => {
                self.ack[0].next = self.eof_normal.val();
                if self.addresses.read_data.val().get_bit(51) {
                    self.ack[0].next = self.eof_terminate.val();
                }
            }
        }
    }
}
