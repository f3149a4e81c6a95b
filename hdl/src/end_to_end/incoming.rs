use crate::prelude::*;

use super::acknowledger::Acknowledger;
use super::header::Header;
use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};
use crate::primitives::Stage;

/// Keeps received ACKs from the user, and has an ACK made for each class 2 data frame that passes unflagged.
///
/// A beat waits for the one after it, since an SOF does not tell an ACK. Latency: 2 cycles. Reset forgets the ACKs
/// that are owed, and empties the stream. If it is `warm`, the packet under way ends flagged instead.
#[derive(LogicBlock, Default)]
pub(super) struct Incoming {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub warm: Signal<In, Bit>,
    pub source: StreamIn,
    pub user: StreamOut,
    pub acks: StreamOut,
    /// Strobe: an ACK has been taken to its end.
    pub swallowed: Signal<Out, Bit>,
    /// Strobe: it was sound, and from `acknowledger`.
    pub acknowledged: Signal<Out, Bit>,
    pub acknowledger: Signal<Out, Bits<24>>,
    header: Header,
    held: Stage,
    shown: Stage,
    replies: Acknowledger,
    /// The packet on `user` is from before a reset.
    orphaned: DFF<Bit>,
    ended: DFF<Bit>,
    ended_well: DFF<Bit>,
    moves: Signal<Local, Bit>,
    is_followed: Signal<Local, Bit>,
}

impl From<Width> for Incoming {
    fn from(width: Width) -> Self {
        Self {
            source: width.into(),
            user: width.into(),
            acks: width.into(),
            header: width.into(),
            held: width.into(),
            shown: width.into(),
            replies: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Incoming {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, orphaned, ended, ended_well);
        clock!(self, clock, header, held, shown, replies);
        self.header.reset.next = self.reset.val() & !self.warm.val();
        self.held.reset.next = self.header.reset.val();
        self.shown.reset.next = self.header.reset.val();
        self.moves.next = self.shown.source.tready.val();
        self.is_followed.next = self.source.tvalid.val() | self.held.stream.tlast.val();
        self.source.tready.next = self.moves.val();
        self.header.beat.next = self.source.tvalid.val() & self.moves.val();
        self.header.last.next = self.source.tlast.val();
        for i in 0..self.source.tdata.words() {
            self.header.word[i].next = self.source.tdata[i].val();
        }
        Payload::join(&mut self.source, &mut self.held.source);
        self.held.source.tvalid.next = self.header.beat.val();
        self.held.stream.tready.next = self.moves.val() & self.is_followed.val();
        Payload::join(&mut self.held.stream, &mut self.shown.source);
        self.shown.source.tvalid.next =
            self.held.stream.tvalid.val() & self.is_followed.val() & !self.header.was_ack.val();
        StreamOut::link(&mut self.user, &mut self.shown.stream);
        self.user.tuser.next = self.shown.stream.tuser.val() | (self.orphaned.q.val() & self.shown.stream.tlast.val());
        self.orphaned.d.next = self.warm.val()
            & (self.orphaned.q.val() | (self.reset.val() & self.shown.stream.tvalid.val()))
            & !(self.shown.stream.tvalid.val() & self.shown.stream.tlast.val() & self.user.tready.val());

        self.ended.d.next = self.header.beat.val() & self.source.tlast.val();
        self.ended_well.d.next = self.header.beat.val() & self.source.tlast.val() & !self.source.tuser.val();
        self.swallowed.next = self.ended.q.val() & self.header.is_ack.val();
        self.acknowledged.next = self.ended_well.q.val() & self.header.is_ack.val();
        self.acknowledger.next = self.header.source.val();
        self.replies.reset.next = self.reset.val();
        self.replies.earned.next = self.ended_well.q.val() & self.header.is_data.val();
        self.replies.destination.next = self.header.destination.val();
        self.replies.source.next = self.header.source.val();
        self.replies.control.next = self.header.control.val();
        self.replies.identifiers.next = self.header.identifiers.val();
        StreamOut::link(&mut self.acks, &mut self.replies.stream);
    }
}
