use crate::prelude::*;

use super::header::Header;
use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};
use crate::primitives::{Fifo, SkidBuffer};

/// Holds each of the user's frames until it is granted, and lets an ACK go before it.
///
/// A frame is asked for as it enters a short queue, while the one before it still leaves, so the answer costs the line
/// no time. Latency: 6 cycles from the word with D_ID. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct Outgoing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub user: StreamIn,
    pub acks: StreamIn,
    pub stream: StreamOut,
    /// These four are those of [`Table`](super::table::Table).
    pub ask: Signal<Out, Bit>,
    pub costs_credit: Signal<Out, Bit>,
    pub destination: Signal<Out, Bits<24>>,
    pub granted: Signal<In, Bit>,
    /// Strobe: an ACK has gone.
    pub ack_sent: Signal<Out, Bit>,
    header: Header,
    words: PerWord<Fifo<4, 32>>,
    /// From the lowest bit: `tlast`, `tuser`, and whether the second word is kept.
    marks: Fifo<4, 3>,
    /// The queue is under three quarters full, which leaves room for the beats that come before `tready` falls.
    roomy: DFF<Bit>,
    open: DFF<Bit>,
    /// A first beat waits for 2 cycles, as it does at the port, so that a source's pauses make the same gaps.
    knocked: DFF<Bit>,
    /// The newest frame in the queue has not begun to leave, so no other may enter.
    occupied: DFF<Bit>,
    cleared: DFF<Bit>,
    began: DFF<Bit>,
    in_user_frame: DFF<Bit>,
    sending_ack: DFF<Bit>,
    ack_ended: DFF<Bit>,
    merged: SkidBuffer,
    new_marks: Signal<Local, Bits<3>>,
    enters: Signal<Local, Bit>,
    offers: Signal<Local, Bit>,
    leaves: Signal<Local, Bit>,
    is_occupied: Signal<Local, Bit>,
    between_frames: Signal<Local, Bit>,
    frame_goes_on: Signal<Local, Bit>,
    ack_ends: Signal<Local, Bit>,
}

impl From<Width> for Outgoing {
    fn from(width: Width) -> Self {
        Self {
            user: width.into(),
            acks: width.into(),
            stream: width.into(),
            header: width.into(),
            words: PerWord::with(width, Fifo::small),
            marks: Fifo::small(),
            merged: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Outgoing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, roomy, open, knocked, occupied, cleared, began, in_user_frame, sending_ack, ack_ended);
        clock!(self, clock, header, marks, merged);
        self.enters.next = self.user.tvalid.val() & self.open.q.val();
        self.offers.next = self.marks.any.val() & (self.in_user_frame.q.val() | self.cleared.q.val());
        self.leaves.next = self.offers.val() & !self.sending_ack.q.val() & self.merged.source.tready.val();

        // Into the queue.
        self.header.reset.next = self.reset.val();
        self.header.beat.next = self.enters.val();
        self.header.last.next = self.user.tlast.val();
        self.marks.reset.next = self.reset.val();
        self.marks.push.next = self.enters.val();
        self.marks.pop.next = self.leaves.val();
        self.new_marks.next = bits::<3>(0).replace_bit(0, self.user.tlast.val()).replace_bit(1, self.user.tuser.val());
        for i in 0..self.words.words() {
            self.header.word[i].next = self.user.tdata[i].val();
            self.words[i].clock.next = self.clock.val();
            self.words[i].reset.next = self.reset.val();
            self.words[i].push.next = self.enters.val();
            self.words[i].pop.next = self.leaves.val();
            self.words[i].newest.next = self.user.tdata[i].val();
            self.merged.source.tdata[i].next = self.words[i].oldest.val();
        }
        for i in 1..self.user.tkeep.words() {
            self.new_marks.next = self.new_marks.val().replace_bit(2, self.user.tkeep[i].val().get_bit(0));
            self.merged.source.tkeep[0].next = 0xF.into();
            self.merged.source.tkeep[i].next = 0.into();
            if self.marks.oldest.val().get_bit(2) {
                self.merged.source.tkeep[i].next = 0xF.into();
            }
        }
        self.marks.newest.next = self.new_marks.val();
        self.between_frames.next = self.header.first.val();
        self.is_occupied.next = self.occupied.q.val() & !self.began.q.val();
        if self.enters.val() {
            self.between_frames.next = self.user.tlast.val();
            self.is_occupied.next = self.is_occupied.val() | self.header.first.val();
        }
        self.occupied.d.next = self.is_occupied.val();
        self.roomy.d.next = !(self.marks.level.val().get_bit(3) & self.marks.level.val().get_bit(2));
        self.knocked.d.next = self.user.tvalid.val() & !self.open.q.val();
        self.open.d.next =
            self.roomy.q.val() & (!self.between_frames.val() | (self.knocked.q.val() & !self.is_occupied.val()));

        // Out of it. ACKs and frames take turns, so that neither can starve the other.
        self.merged.reset.next = self.reset.val();
        self.merged.source.tvalid.next = self.offers.val();
        self.merged.source.tlast.next = self.marks.oldest.val().get_bit(0);
        self.merged.source.tuser.next = self.marks.oldest.val().get_bit(1);
        self.acks.tready.next = self.sending_ack.q.val() & self.merged.source.tready.val();
        self.ack_ends.next = self.acks.tready.val() & self.acks.tvalid.val() & self.acks.tlast.val();
        self.frame_goes_on.next = self.in_user_frame.q.val();
        if self.leaves.val() {
            self.frame_goes_on.next = !self.marks.oldest.val().get_bit(0);
        }
        self.in_user_frame.d.next = self.frame_goes_on.val();
        self.sending_ack.d.next = self.acks.tvalid.val() & !self.frame_goes_on.val();
        if self.sending_ack.q.val() {
            Payload::join(&mut self.acks, &mut self.merged.source);
            self.merged.source.tvalid.next = self.acks.tvalid.val();
            self.sending_ack.d.next = self.acks.tvalid.val() & !(self.ack_ends.val() & self.cleared.q.val());
        }
        self.ack_ended.d.next = self.ack_ends.val();
        self.began.d.next = self.leaves.val() & !self.in_user_frame.q.val();
        self.cleared.d.next =
            self.granted.val() | (self.cleared.q.val() & (self.in_user_frame.q.val() | !self.leaves.val()));
        if self.reset.val() {
            self.open.d.next = false;
            self.occupied.d.next = false;
            self.cleared.d.next = false;
            self.in_user_frame.d.next = false;
            self.sending_ack.d.next = false;
        }

        self.user.tready.next = self.open.q.val();
        StreamOut::link(&mut self.stream, &mut self.merged.stream);
        self.ask.next = self.header.addressed.val();
        self.costs_credit.next = self.header.is_data.val();
        self.destination.next = self.header.destination.val();
        self.ack_sent.next = self.ack_ended.q.val();
    }
}
