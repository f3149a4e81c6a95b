use crate::prelude::*;

use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};

/// Flags the rest of a packet that a reset cut in two, so that it cannot go out as a good frame.
///
/// A source that was reset too lets `tvalid` fall and then starts with an SOF, and is left alone.
/// Latency: none. Only the first reset after power-up clears it.
#[derive(LogicBlock, Default)]
pub(crate) struct TornPacket {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub warm: Signal<In, Bit>,
    pub source: StreamIn,
    pub stream: StreamOut,
    in_packet: DFF<Bit>,
    torn: DFF<Bit>,
    paused: DFF<Bit>,
    started_afresh: DFF<Bit>,
    beat: Signal<Local, Bit>,
}

impl TornPacket {
    pub fn new(width: Width) -> Self {
        Self { source: width.into(), stream: width.into(), ..Self::default() }
    }
}

impl Logic for TornPacket {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_packet, torn, paused, started_afresh);
        self.beat.next = self.source.tvalid.val() & self.stream.tready.val();
        if !self.warm.val() {
            self.in_packet.d.next = false;
        } else if self.beat.val() {
            self.in_packet.d.next = !self.source.tlast.val();
        }
        self.torn.d.next =
            self.in_packet.q.val() & (self.reset.val() | (self.torn.q.val() & !self.started_afresh.q.val()));
        self.paused.d.next = self.torn.q.val() & !self.beat.val() & (self.paused.q.val() | !self.source.tvalid.val());
        self.started_afresh.d.next =
            self.paused.q.val() & self.beat.val() & (self.source.tdata.val().get_bits::<16>(0) == 0xB5BC);

        Payload::join(&mut self.source, &mut self.stream);
        self.stream.tvalid.next = self.source.tvalid.val();
        self.stream.tuser.next = self.source.tuser.val() | self.torn.q.val();
        self.source.tready.next = self.stream.tready.val();
    }
}
