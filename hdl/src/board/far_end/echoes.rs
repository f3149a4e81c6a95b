use crate::prelude::*;

use crate::interfaces::StreamOut;
use crate::primitives::Const;
use crate::protocol::{EOF_T, SOF_I3};

/// Offers ECHO requests, whose accepts are frames from a device that would send none of its own.
///
/// They are 4096 cycles apart, since a device answers them in software. Reset ends the frame and the count.
#[derive(LogicBlock, Default)]
pub(crate) struct Echoes {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub set_source: Signal<In, Bit>,
    pub set_destination: Signal<In, Bit>,
    pub send: Signal<In, Bit>,
    pub argument: Signal<In, Bits<32>>,
    pub left: Signal<Out, Bits<20>>,
    pub stream: StreamOut,
    sof: Const<32, { SOF_I3 as u64 }>,
    eof: Const<32, { EOF_T as u64 }>,
    /// As in the header's words.
    source: DFF<Bits<32>>,
    destination: DFF<Bits<32>>,
    count: DFF<Bits<20>>,
    pause: DFF<Bits<13>>,
    /// The place in the frame of `word`.
    index: DFF<Bits<4>>,
    word: DFF<Bits<32>>,
    valid: DFF<Bit>,
    last: DFF<Bit>,
    address: Signal<Local, Bits<32>>,
}

impl Logic for Echoes {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, source, destination, count, pause, index, word, valid, last);
        self.address.next =
            (self.argument.val() << 24) | ((self.argument.val() & 0xFF00) << 8) | ((self.argument.val() >> 8) & 0xFF00);
        if self.set_source.val() {
            self.source.d.next = self.address.val();
        }
        if self.set_destination.val() {
            self.destination.d.next = self.address.val();
        }

        if self.valid.q.val() {
            if self.stream.tready.val() {
                self.index.d.next = self.index.q.val() + 1;
                self.valid.d.next = !self.last.q.val();
                self.last.d.next = self.index.q.val() == 10;
                match self.index.q.val().index() {
                    0 => self.word.d.next = self.destination.q.val() | 0x22,
                    1 => self.word.d.next = self.source.q.val(),
                    // TYPE 01, and F_CTL for a request of one frame.
                    2 => self.word.d.next = 0x2901.into(),
                    4 => self.word.d.next = bit_cast::<32, 15>(self.count.q.val().get_bits::<15>(0)) | 0xFFFF_0000_u64,
                    6 => self.word.d.next = 0x10.into(),
                    10 => self.word.d.next = self.eof.val(),
                    _ => self.word.d.next = 0.into(),
                }
            }
        } else if self.count.q.val().any() {
            self.pause.d.next = self.pause.q.val() + 1;
            if self.pause.q.val().get_bit(12) {
                self.pause.d.next = 0.into();
                self.count.d.next = self.count.q.val() - 1;
                self.index.d.next = 0.into();
                self.word.d.next = self.sof.val();
                self.valid.d.next = true;
            }
        }
        if self.send.val() {
            self.count.d.next = self.argument.val().get_bits::<20>(0);
        }
        if self.reset.val() {
            self.count.d.next = 0.into();
            self.valid.d.next = false;
            self.last.d.next = false;
        }

        self.left.next = self.count.q.val();
        self.stream.tdata.next = self.word.q.val();
        self.stream.tvalid.next = self.valid.q.val();
        self.stream.tlast.next = self.last.q.val();
        self.stream.tuser.next = false;
    }
}
