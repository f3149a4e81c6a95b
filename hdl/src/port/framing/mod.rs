//! Between words on the line, and frames and credit events.

mod aligner;
mod decoder;
mod deframer;
mod encoder;
mod receiver;
mod scheduler;
mod single_file;
mod slot;
mod sof_check;

use crate::prelude::*;

use super::bundles::{Arrival, Departure, FramingEvents, LoginFrameIn, OfferIn, PermitIn};
use crate::Width;
use crate::buffer::FrameOut;
use crate::interfaces::{LineRx, LineTx, StreamIn};
use crate::primitives::constant;
use decoder::Decoded;
use deframer::Deframer;
use encoder::Encoder;
use receiver::Receiver;
use scheduler::Scheduler;
use slot::SlotOut;

/// Turns words from the line into events and frames, and frames and credit into words for it.
///
/// Latency: 2 cycles to `arrival`, 4 to `frame`, and 5 from a request to the line; at 64 bits, 2 more
/// each. Reset abandons a frame in each direction.
#[derive(LogicBlock, Default)]
pub(super) struct Framing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_tx: LineTx,
    pub line_rx: LineRx,
    pub permit: PermitIn,
    pub arrival: Arrival,
    /// Strobe: a word was invalid, or there is no sync.
    pub damaged: Signal<Out, Bit>,
    pub frame: FrameOut,
    pub user: StreamIn,
    pub login: LoginFrameIn,
    /// High until `login_leading`: the line is login's.
    pub login_grant: Signal<Out, Bit>,
    pub offer: OfferIn,
    pub departure: Departure,
    pub events: FramingEvents,
    known_lanes: Constant<Bits<4>>,
    receiver: Receiver,
    deframer: Deframer,
    scheduler: Scheduler,
    encoder: Encoder,
}

impl Framing {
    /// It knows the VC_RDYs of this many lanes.
    pub fn new(lanes: usize, width: Width) -> Self {
        Self {
            line_tx: width.into(),
            line_rx: width.into(),
            arrival: width.into(),
            frame: width.into(),
            user: width.into(),
            login: width.into(),
            events: width.into(),
            known_lanes: constant((1 << lanes) - 1),
            receiver: Receiver::new(lanes > 0, width),
            deframer: Deframer::new(width),
            scheduler: Scheduler::new(width),
            encoder: Encoder::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Framing {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, receiver, deframer, scheduler, encoder);
        self.receiver.reset.next = self.reset.val();
        LineRx::link(&mut self.line_rx, &mut self.receiver.line);
        self.receiver.known_lanes.next = self.known_lanes.val();
        Arrival::link(&mut self.arrival, &mut self.receiver.arrival);
        self.deframer.reset.next = self.reset.val();
        self.deframer.accepting.next = self.permit.receive.val();
        self.deframer.max_data_words.next = self.permit.rx_data_words.val();
        Decoded::join(&mut self.receiver.decoded, &mut self.deframer.words);
        FrameOut::link(&mut self.frame, &mut self.deframer.frame);

        self.scheduler.reset.next = self.reset.val();
        PermitIn::link(&mut self.permit, &mut self.scheduler.permit);
        StreamIn::link(&mut self.user, &mut self.scheduler.user);
        LoginFrameIn::link(&mut self.login, &mut self.scheduler.login);
        OfferIn::link(&mut self.offer, &mut self.scheduler.offer);
        Departure::link(&mut self.departure, &mut self.scheduler.departure);
        self.login_grant.next = self.scheduler.login_grant.val();
        SlotOut::join(&mut self.scheduler.slot, &mut self.encoder.slot);
        LineTx::link(&mut self.line_tx, &mut self.encoder.line);

        self.events.frames_in.next = self.deframer.frame.first.val();
        self.events.frames_out.next = self.scheduler.slot.first.val();
        self.damaged.next = !self.receiver.arrival.in_sync.val();
        for i in 0..self.events.words_in.words() {
            self.damaged.next = self.damaged.val() | self.receiver.invalid[i].val();
            self.events.words_in[i].next = self.deframer.counted[i].val();
            self.events.words_out[i].next = self.encoder.counted[i].val();
            self.events.invalid_words[i].next = self.receiver.invalid[i].val();
            self.deframer.after_crc[i].next = self.receiver.after_crc[i].val();
        }
        self.events.crc_errors.next = self.deframer.crc_error.val();
        self.events.too_long.next = self.deframer.too_long.val();
        self.events.too_short.next = self.deframer.too_short.val();
        self.events.unterminated.next = self.deframer.unterminated.val();
        self.events.aborted_in.next = self.deframer.aborted.val();
        self.events.aborted_out.next =
            bit_cast::<2, 1>(self.encoder.aborted.val().into()) + self.scheduler.refused.val();
    }
}
