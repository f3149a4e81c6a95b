//! Between words on the line, and frames and credit events.

mod decoder;
mod deframer;
mod encoder;
mod scheduler;
mod slot;

use crate::prelude::*;

use super::bundles::{Arrival, Departure, FramingEvents, LoginFrameIn, OfferIn, PermitIn};
use crate::buffer::FrameOut;
use crate::interfaces::{LineRx, LineTx, StreamIn};
use crate::primitives::constant;
use decoder::Decoder;
use deframer::Deframer;
use encoder::Encoder;
use scheduler::Scheduler;
use slot::SlotOut;

/// Turns words from the line into events and frames, and frames and credit into words for it.
///
/// Latency: 2 cycles to `arrival`, 4 to `frame`, and 5 from a request to the line. Reset abandons
/// a frame in each direction.
#[derive(LogicBlock)]
pub(super) struct Framing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_tx: LineTx,
    pub line_rx: LineRx,
    pub permit: PermitIn,
    pub arrival: Arrival,
    pub frame: FrameOut,
    pub user: StreamIn,
    pub login: LoginFrameIn,
    /// High until `login_leading`: the line is login's.
    pub login_grant: Signal<Out, Bit>,
    pub offer: OfferIn,
    pub departure: Departure,
    pub events: FramingEvents,
    known_lanes: Constant<Bits<4>>,
    decoder: Decoder,
    deframer: Deframer,
    scheduler: Scheduler,
    encoder: Encoder,
}

impl Framing {
    /// It knows the VC_RDYs of this many lanes.
    pub fn new(lanes: usize) -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: LineTx::default(),
            line_rx: LineRx::default(),
            permit: PermitIn::default(),
            arrival: Arrival::default(),
            frame: FrameOut::default(),
            user: StreamIn::default(),
            login: LoginFrameIn::default(),
            login_grant: Signal::default(),
            offer: OfferIn::default(),
            departure: Departure::default(),
            events: FramingEvents::default(),
            known_lanes: constant((1 << lanes) - 1),
            decoder: Decoder::default(),
            deframer: Deframer::default(),
            scheduler: Scheduler::default(),
            encoder: Encoder::default(),
        }
    }
}

impl Logic for Framing {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, decoder, deframer, scheduler, encoder);
        LineRx::link(&mut self.line_rx, &mut self.decoder.line);
        self.decoder.known_lanes.next = self.known_lanes.val();
        Arrival::link(&mut self.arrival, &mut self.decoder.arrival);
        self.deframer.reset.next = self.reset.val();
        self.deframer.accepting.next = self.permit.receive.val();
        self.deframer.max_data_words.next = self.permit.rx_data_words.val();
        self.deframer.data.next = self.decoder.arrival.data.val();
        self.deframer.sof.next = self.decoder.arrival.sof.val();
        self.deframer.eof.next = self.decoder.eof.val();
        self.deframer.aborts.next = self.decoder.aborts.val();
        self.deframer.boundary.next = self.decoder.boundary.val();
        self.deframer.damaged.next = self.decoder.damaged.val();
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
        self.events.words_in.next = self.deframer.counted.val();
        self.events.words_out.next = self.scheduler.slot.in_frame.val();
        self.events.crc_errors.next = self.deframer.crc_error.val();
        self.events.too_long.next = self.deframer.too_long.val();
        self.events.too_short.next = self.deframer.too_short.val();
        self.events.unterminated.next = self.deframer.unterminated.val();
        self.events.aborted_in.next = self.deframer.aborted.val();
        self.events.aborted_out.next =
            bit_cast::<2, 1>(self.encoder.aborted.val().into()) + self.scheduler.refused.val();
        self.events.invalid_words.next = self.decoder.invalid.val();
    }
}
