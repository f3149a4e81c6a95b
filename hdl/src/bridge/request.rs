use crate::prelude::*;

use super::checksum::Checksum;
use super::packet::{DELIMITER, ESCAPE, ESCAPED_DELIMITER, MAX_BURST, READ, REQUEST_BYTES, WRITE};
use crate::primitives::Const;

/// Finds requests in a stream of bytes. Every delimiter starts afresh, whatever came before it.
///
/// Latency: `complete` strobes 1 cycle after the delimiter that ends a packet of the right length
/// and CRC. The other outputs are valid with it. Bytes must be at least 4 cycles apart.
#[derive(LogicBlock, Default)]
pub(super) struct RequestReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub data: Signal<In, Bits<8>>,
    pub valid: Signal<In, Bit>,
    pub complete: Signal<Out, Bit>,
    /// A read of a number of registers that one reply can hold.
    pub is_read: Signal<Out, Bit>,
    pub is_write: Signal<Out, Bit>,
    pub number: Signal<Out, Bits<16>>,
    pub address: Signal<Out, Bits<16>>,
    pub value: Signal<Out, Bits<32>>,
    checksum: Checksum,
    escaped: DFF<Bit>,
    plain: DFF<Bits<8>>,
    arrived: DFF<Bit>,
    restart: DFF<Bit>,
    length: DFF<Bits<4>>,
    operation: DFF<Bits<8>>,
    number_and_address: DFF<Bits<32>>,
    argument: DFF<Bits<32>>,
    sound: DFF<Bit>,
    ended: DFF<Bit>,
    reads: DFF<Bit>,
    writes: DFF<Bit>,
    delimiter: Const<8, { DELIMITER as u64 }>,
    escape: Const<8, { ESCAPE as u64 }>,
    escaped_delimiter: Const<8, { ESCAPED_DELIMITER as u64 }>,
    read: Const<8, { READ as u64 }>,
    write: Const<8, { WRITE as u64 }>,
    max_burst: Const<6, { MAX_BURST as u64 }>,
    request_bytes: Const<4, { REQUEST_BYTES as u64 }>,
    /// The CRC of any packet that ends in its own CRC.
    residue: Const<32, 0x2144_DF1C>,
}

impl Logic for RequestReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, escaped, plain, arrived, restart, length, operation, number_and_address, argument);
        dff_setup!(self, clock, sound, ended, reads, writes);
        clock!(self, clock, checksum);
        self.checksum.restart.next = self.restart.q.val();
        self.checksum.add.next = self.arrived.q.val();
        self.checksum.data.next = self.plain.q.val();

        self.arrived.d.next = false;
        self.restart.d.next = false;
        self.ended.d.next = false;
        if self.valid.val() {
            self.escaped.d.next = false;
            self.plain.d.next = self.data.val();
            if self.data.val() == self.delimiter.val() {
                self.ended.d.next = self.sound.q.val() & !self.escaped.q.val();
                self.restart.d.next = true;
            } else if self.escaped.q.val() {
                // A wrong second byte needs no check of its own: the CRC judges the result.
                self.arrived.d.next = true;
                self.plain.d.next = self.escape.val();
                if self.data.val() == self.escaped_delimiter.val() {
                    self.plain.d.next = self.delimiter.val();
                }
            } else if self.data.val() == self.escape.val() {
                self.escaped.d.next = true;
            } else {
                self.arrived.d.next = true;
            }
        }

        if self.restart.q.val() {
            self.length.d.next = 0.into();
        } else if self.arrived.q.val() {
            if self.length.q.val() != 15 {
                self.length.d.next = self.length.q.val() + 1;
            }
            match self.length.q.val().index() {
                0 => self.operation.d.next = self.plain.q.val(),
                9 => {
                    self.writes.d.next = self.operation.q.val() == self.write.val();
                    self.reads.d.next = (self.operation.q.val() == self.read.val())
                        & !self.argument.q.val().get_bits::<26>(6).any()
                        & self.argument.q.val().get_bits::<6>(0).any()
                        & (self.argument.q.val().get_bits::<6>(0) <= self.max_burst.val());
                }
                _ => {}
            }
            if self.length.q.val() < 9 {
                self.argument.d.next = (self.argument.q.val() >> 8) | (bit_cast::<32, 8>(self.plain.q.val()) << 24);
                self.number_and_address.d.next = (self.number_and_address.q.val() >> 8) | (self.argument.q.val() << 24);
            }
        }
        self.sound.d.next =
            (self.length.q.val() == self.request_bytes.val()) & (self.checksum.value.val() == self.residue.val());

        if self.reset.val() {
            self.escaped.d.next = false;
            self.arrived.d.next = false;
            self.restart.d.next = true;
            self.ended.d.next = false;
        }
        self.complete.next = self.ended.q.val();
        self.is_read.next = self.reads.q.val();
        self.is_write.next = self.writes.q.val();
        self.number.next = self.number_and_address.q.val().get_bits::<16>(0);
        self.address.next = self.number_and_address.q.val().get_bits::<16>(16);
        self.value.next = self.argument.q.val();
    }
}
