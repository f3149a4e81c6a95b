use crate::prelude::*;

use crate::Width;
use crate::crossing::{AsyncFifo, CounterCrossing};
use crate::interfaces::{Payload, StreamIn, StreamOut};

/// Takes frames on the user's clock, stalls and all, and offers each to the port only once it is whole.
///
/// A packet that the user's reset cuts short ends there, flagged. So does one of over 576 words,
/// whose rest is swallowed. Latency: the frame's length, and about eight cycles of `clock`.
#[derive(LogicBlock, Default)]
pub(super) struct Outbound {
    pub user_clock: Signal<In, Clock>,
    pub user_reset: Signal<In, Bit>,
    /// With `user_reset`: empties it. It must overlap `cold`.
    pub user_cold: Signal<In, Bit>,
    pub source: StreamIn,
    pub clock: Signal<In, Clock>,
    pub cold: Signal<In, Bit>,
    pub stream: StreamOut,
    wide: Wide,
    fifo: AsyncFifo<10>,
    stored: CounterCrossing<10>,
    length: DFF<Bits<10>>,
    in_packet: DFF<Bit>,
    swallowing: DFF<Bit>,
    sent: DFF<Bits<10>>,
    finished: DFF<Bits<2>>,
    whole: DFF<Bit>,
    /// Whole frames that have not been sent.
    waiting: DFF<Bits<10>>,
    another_is_whole: DFF<Bit>,
    released: DFF<Bit>,
    cuts: Signal<Local, Bit>,
    beat: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
}

impl Outbound {
    pub fn new(width: Width) -> Self {
        Self {
            source: width.into(),
            stream: width.into(),
            wide: width.into(),
            fifo: AsyncFifo::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Outbound {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, user_clock, length, in_packet, swallowing);
        dff_setup!(self, clock, sent, finished, whole, waiting, another_is_whole, released);
        self.fifo.write_clock.next = self.user_clock.val();
        self.fifo.write_cold.next = self.user_cold.val();
        self.fifo.read_clock.next = self.clock.val();
        self.fifo.read_cold.next = self.cold.val();

        self.cuts.next = self.user_reset.val() | (self.length.q.val().get_bit(9) & self.length.q.val().get_bit(6));
        self.source.tready.next = (self.fifo.source.tready.val() | self.swallowing.q.val()) & !self.user_reset.val();
        self.beat.next = self.source.tvalid.val() & self.source.tready.val();
        self.fifo.source.tvalid.next = self.source.tvalid.val() & !self.swallowing.q.val() & !self.user_reset.val();
        Payload::join(&mut self.source, &mut self.fifo.source);
        self.fifo.source.tlast.next = self.source.tlast.val() | self.cuts.val();
        self.fifo.source.tuser.next = self.source.tuser.val() | self.cuts.val();
        self.fifo.squeeze.next = self.user_reset.val() & self.in_packet.q.val();
        self.stored.source_clock.next = self.user_clock.val();
        self.stored.cold.next = self.user_cold.val();
        self.stored.clock.next = self.clock.val();
        self.stored.step.next =
            self.fifo.squeeze.val() | (self.beat.val() & !self.swallowing.q.val() & self.fifo.source.tlast.val());
        if self.user_reset.val() | (self.beat.val() & (self.fifo.source.tlast.val() | self.swallowing.q.val())) {
            self.length.d.next = 0.into();
            self.in_packet.d.next = false;
            self.swallowing.d.next = !self.user_reset.val() & !self.source.tlast.val();
        } else if self.beat.val() {
            self.length.d.next = self.length.q.val() + 1;
            if self.wide.val() {
                self.length.d.next = self.length.q.val() + 2;
            }
            self.in_packet.d.next = true;
        }

        self.ends.next = self.released.q.val()
            & self.stream.tready.val()
            & self.fifo.stream.tvalid.val()
            & self.fifo.stream.tlast.val();
        // `whole` is out of date for two cycles after a frame ends.
        self.finished.d.next = (self.finished.q.val() << 1).replace_bit(0, self.ends.val());
        self.sent.d.next = self.sent.q.val() + self.finished.q.val().get_bit(0);
        self.whole.d.next = self.sent.q.val() != self.stored.count.val();
        self.released.d.next =
            (self.released.q.val() | (self.whole.q.val() & !self.finished.q.val().any())) & !self.ends.val();
        // At 64 bits, the port keeps line rate only if one frame follows another at once.
        if self.wide.val() {
            self.waiting.d.next = self.stored.count.val() - self.sent.q.val();
            self.another_is_whole.d.next =
                self.waiting.q.val().get_bits::<9>(1).any() & !self.finished.q.val().any() & !self.ends.val();
            if self.ends.val() {
                self.released.d.next = self.another_is_whole.q.val();
            }
        }
        if self.cold.val() {
            self.sent.d.next = 0.into();
            self.finished.d.next = 0.into();
            self.whole.d.next = false;
            self.released.d.next = false;
        }
        Payload::join(&mut self.fifo.stream, &mut self.stream);
        self.stream.tvalid.next = self.fifo.stream.tvalid.val() & self.released.q.val();
        self.fifo.stream.tready.next = self.stream.tready.val() & self.released.q.val();
    }
}
