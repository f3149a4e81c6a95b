use crate::prelude::*;

use super::packet::{READ_DONE, REFUSED, WRITE_DONE};
use super::reply::ReplyWriter;
use super::request::RequestReader;
use crate::interfaces::BusInitiator;
use crate::primitives::Const;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Idle,
    Writing,
    Opening,
    Between,
    Reading,
    Appending,
}

/// The bridge without its UART: bytes in, bus accesses, bytes out.
#[derive(LogicBlock, Default)]
pub(super) struct Responder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub data_in: Signal<In, Bits<8>>,
    pub valid: Signal<In, Bit>,
    pub data_out: Signal<Out, Bits<8>>,
    pub send: Signal<Out, Bit>,
    pub line_ready: Signal<In, Bit>,
    pub bus: BusInitiator,
    request: RequestReader,
    reply: ReplyWriter,
    phase: DFF<Phase>,
    last_number: DFF<Bits<16>>,
    has_answered: DFF<Bit>,
    repeated: DFF<Bit>,
    address: DFF<Bits<16>>,
    write_data: DFF<Bits<32>>,
    word: DFF<Bits<32>>,
    reads_left: DFF<Bits<6>>,
    read: DFF<Bit>,
    write: DFF<Bit>,
    status: Signal<Local, Bits<8>>,
    read_done: Const<8, { READ_DONE as u64 }>,
    write_done: Const<8, { WRITE_DONE as u64 }>,
    refused: Const<8, { REFUSED as u64 }>,
}

impl Logic for Responder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, last_number, has_answered, repeated, address, write_data, word, reads_left);
        dff_setup!(self, clock, read, write);
        clock!(self, clock, request, reply);
        self.request.reset.next = self.reset.val();
        self.request.data.next = self.data_in.val();
        self.request.valid.next = self.valid.val();
        self.reply.reset.next = self.reset.val();
        self.reply.line_ready.next = self.line_ready.val();
        self.reply.word.next = self.word.q.val();
        self.reply.open.next = false;
        self.reply.append.next = false;
        self.reply.close.next = false;

        self.repeated.d.next = self.has_answered.q.val() & (self.request.number.val() == self.last_number.q.val());
        self.status.next = self.refused.val();
        if self.request.is_read.val() {
            self.status.next = self.read_done.val();
        } else if self.request.is_write.val() {
            self.status.next = self.write_done.val();
        }

        self.read.d.next = false;
        self.write.d.next = false;
        match self.phase.q.val() {
            Phase::Idle => {
                if self.request.complete.val() {
                    self.last_number.d.next = self.request.number.val();
                    self.has_answered.d.next = true;
                    self.address.d.next = self.request.address.val();
                    self.write_data.d.next = self.request.value.val();
                    self.word.d.next =
                        (bit_cast::<32, 16>(self.request.number.val()) << 8) | bit_cast::<32, 8>(self.status.val());
                    self.phase.d.next = Phase::Opening;
                    if self.request.is_read.val() {
                        self.reads_left.d.next = self.request.value.val().get_bits::<6>(0);
                    }
                    if self.request.is_write.val() & !self.repeated.q.val() {
                        self.write.d.next = true;
                        self.phase.d.next = Phase::Writing;
                    }
                }
            }
            Phase::Writing => {
                if self.bus.done.val() {
                    self.phase.d.next = Phase::Opening;
                }
            }
            Phase::Opening => {
                if self.reply.ready.val() {
                    self.reply.open.next = true;
                    self.phase.d.next = Phase::Between;
                }
            }
            Phase::Between => {
                if self.reply.ready.val() {
                    if self.reads_left.q.val().any() {
                        self.read.d.next = true;
                        self.phase.d.next = Phase::Reading;
                    } else {
                        self.reply.close.next = true;
                        self.phase.d.next = Phase::Idle;
                    }
                }
            }
            Phase::Reading => {
                self.word.d.next = self.bus.read_data.val();
                if self.bus.done.val() {
                    self.phase.d.next = Phase::Appending;
                }
            }
            Phase::Appending => {
                self.reply.append.next = true;
                self.address.d.next = self.address.q.val() + 1;
                self.reads_left.d.next = self.reads_left.q.val() - 1;
                self.phase.d.next = Phase::Between;
            }
            _ => self.phase.d.next = Phase::Idle,
        }

        if self.reset.val() {
            self.phase.d.next = Phase::Idle;
            self.has_answered.d.next = false;
            self.reads_left.d.next = 0.into();
            self.read.d.next = false;
            self.write.d.next = false;
        }
        self.data_out.next = self.reply.data.val();
        self.send.next = self.reply.send.val();
        self.bus.address.next = self.address.q.val();
        self.bus.write_data.next = self.write_data.q.val();
        self.bus.read.next = self.read.q.val();
        self.bus.write.next = self.write.q.val();
    }
}
