use crate::prelude::*;

use crate::Width;
use crate::crossing::{AsyncFifo, CounterCrossing};
use crate::interfaces::{Payload, StreamIn, StreamOut};

/// Delivers the port's frames on the user's clock, and says when the user has read each to its end.
///
/// The user's reset drops the rest of a packet that is under way, and keeps those behind it.
/// Latency: about five cycles each way.
#[derive(LogicBlock, Default)]
pub(super) struct Inbound {
    pub clock: Signal<In, Clock>,
    pub cold: Signal<In, Bit>,
    pub source: StreamIn,
    /// Strobe: a packet has been read.
    pub freed: Signal<Out, Bit>,
    /// Every packet has.
    pub empty: Signal<Out, Bit>,
    pub user_clock: Signal<In, Clock>,
    pub user_reset: Signal<In, Bit>,
    /// Empties it. It must overlap `cold`.
    pub user_cold: Signal<In, Bit>,
    pub stream: StreamOut,
    fifo: AsyncFifo<6>,
    read: CounterCrossing<6>,
    passing: DFF<Bit>,
    passed: DFF<Bits<6>>,
    credited: DFF<Bits<6>>,
    crediting: DFF<Bit>,
    vacant: DFF<Bit>,
    in_packet: DFF<Bit>,
    skipping: DFF<Bit>,
    beat: Signal<Local, Bit>,
}

impl Inbound {
    pub fn new(width: Width) -> Self {
        Self { source: width.into(), stream: width.into(), fifo: AsyncFifo::new(width), ..Self::default() }
    }
}

impl Logic for Inbound {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, passing, passed, credited, crediting, vacant);
        dff_setup!(self, user_clock, in_packet, skipping);
        self.fifo.write_clock.next = self.clock.val();
        self.fifo.write_cold.next = self.cold.val();
        self.fifo.squeeze.next = false;
        self.fifo.read_clock.next = self.user_clock.val();
        self.fifo.read_cold.next = self.user_cold.val();
        StreamIn::link(&mut self.source, &mut self.fifo.source);

        Payload::join(&mut self.fifo.stream, &mut self.stream);
        self.stream.tvalid.next =
            self.fifo.stream.tvalid.val() & !self.skipping.q.val() & !self.user_reset.val() & !self.user_cold.val();
        // `user_cold` undoes any read, so it is kept out of this long path.
        self.fifo.stream.tready.next = self.skipping.q.val() | (self.stream.tready.val() & !self.user_reset.val());
        self.beat.next = self.fifo.stream.tvalid.val() & self.fifo.stream.tready.val();
        self.read.source_clock.next = self.user_clock.val();
        self.read.cold.next = self.user_cold.val();
        self.read.clock.next = self.clock.val();
        self.read.step.next = self.beat.val() & self.fifo.stream.tlast.val();
        self.skipping.d.next = self.skipping.q.val() | (self.user_reset.val() & self.in_packet.q.val());
        self.in_packet.d.next = self.in_packet.q.val() | self.beat.val();
        if self.read.step.val() | self.user_cold.val() {
            self.skipping.d.next = false;
            self.in_packet.d.next = false;
        }

        self.passing.d.next = self.source.tvalid.val() & self.fifo.source.tready.val() & self.source.tlast.val();
        self.passed.d.next = self.passed.q.val() + self.passing.q.val();
        self.crediting.d.next = (self.credited.q.val() != self.read.count.val()) & !self.crediting.q.val();
        self.credited.d.next = self.credited.q.val() + self.crediting.q.val();
        self.vacant.d.next = (self.passed.q.val() == self.credited.q.val()) & !self.passing.q.val();
        if self.cold.val() {
            self.passing.d.next = false;
            self.passed.d.next = 0.into();
            self.credited.d.next = 0.into();
            self.crediting.d.next = false;
        }
        self.freed.next = self.crediting.q.val();
        self.empty.next = self.vacant.q.val();
    }
}
