use crate::prelude::*;

use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};
use crate::service::EchoOut;

/// Picks the link service requests out of a stream, and keeps what their replies need.
///
/// Latency: none on the stream, and 1 cycle from a request's last word to `taken`. Reset forgets the frame in progress.
#[derive(LogicBlock, Default)]
pub(super) struct Request {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub enabled: Signal<In, Bit>,
    pub link_up: Signal<In, Bit>,
    /// The fields are in use, so the stream must wait.
    pub composing: Signal<In, Bit>,
    /// There is no room for another reply.
    pub reply_waits: Signal<In, Bit>,
    pub received: StreamIn,
    pub to_sink: StreamOut,
    /// Strobe: a sound request has ended, which the rest describes.
    pub taken: Signal<Out, Bit>,
    pub is_class_f: Signal<Out, Bit>,
    pub is_echo: Signal<Out, Bit>,
    /// It is a PLOGI from one N port to another.
    pub is_plogi: Signal<Out, Bit>,
    /// Bytes in wire order, the first lowest.
    pub source: Signal<Out, Bits<24>>,
    pub destination: Signal<Out, Bits<24>>,
    pub echo: EchoOut,
    /// Strobe: the beat on `received` belongs at `place` in the reply.
    pub echoes: Signal<Out, Bit>,
    pub place: Signal<Out, Bits<10>>,
    wide: Wide,
    index: DFF<Bits<10>>,
    class_2: DFF<Bit>,
    opens_sequence: DFF<Bit>,
    routing: DFF<Bits<8>>,
    to: DFF<Bits<24>>,
    from: DFF<Bits<24>>,
    is_request: DFF<Bit>,
    /// It has a place in the store.
    serves: DFF<Bit>,
    stalls: DFF<Bit>,
    sequence: DFF<Bits<32>>,
    ox_id: DFF<Bits<16>>,
    has_command: DFF<Bit>,
    asks_echo: DFF<Bit>,
    asks_plogi: DFF<Bit>,
    ended: DFF<Bit>,
    held: Signal<Local, Bit>,
    beat: Signal<Local, Bit>,
    /// The word of a beat that can have an odd place, and its first byte.
    odd_word: Signal<Local, Bits<32>>,
    byte: Signal<Local, Bits<8>>,
}

impl Request {
    pub fn new(width: Width) -> Self {
        Self { received: width.into(), to_sink: width.into(), wide: width.into(), ..Self::default() }
    }
}

impl Logic for Request {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, index, class_2, opens_sequence, routing, to, from, is_request, serves, stalls);
        dff_setup!(self, clock, sequence, ox_id, has_command, asks_echo, asks_plogi, ended);
        self.held.next = self.composing.val() | self.ended.q.val() | self.stalls.q.val();
        self.beat.next = self.received.tvalid.val() & self.to_sink.tready.val() & !self.held.val();
        for i in 0..self.received.tdata.words() {
            self.odd_word.next = self.received.tdata[i].val();
        }
        self.byte.next = self.odd_word.val().get_bits::<8>(0);
        self.ended.d.next = false;
        self.stalls.d.next = false;
        if self.enabled.val() & self.is_request.q.val() & !self.serves.q.val() & (self.index.q.val() < 7) {
            self.serves.d.next = !self.reply_waits.val();
            self.stalls.d.next = self.reply_waits.val() & self.link_up.val();
        }
        if self.beat.val() {
            self.index.d.next = self.index.q.val() + 1;
            if self.wide.val() {
                self.index.d.next = self.index.q.val() + 2;
            }
            if !self.index.q.val().get_bits::<7>(3).any() {
                for i in 0..self.received.tdata.words() {
                    match (self.index.q.val().get_bits::<3>(0) | i.to_bits()).index() {
                        0 => {
                            // Among SOFs, those of class 2 end in 5, and SOFi starts with 5.
                            self.class_2.d.next = self.received.tdata.val().get_bits::<2>(16) == 1;
                            self.opens_sequence.d.next = self.received.tdata.val().get_bit(22);
                        }
                        1 => {
                            self.routing.d.next = self.byte.val();
                            self.to.d.next = self.odd_word.val().get_bits::<24>(8);
                        }
                        2 => self.from.d.next = self.received.tdata.val().get_bits::<24>(8),
                        3 => {
                            // The frame ends its sequence, and that does not end the exchange.
                            self.is_request.d.next = (self.odd_word.val().get_bits::<2>(11) == 1)
                                & (((self.routing.q.val() == 0x22) & (self.byte.val() == 0x01))
                                    | ((self.routing.q.val() == 0x02) & (self.byte.val() == 0x22)));
                        }
                        4 => {
                            self.sequence.d.next = (self.received.tdata.val() << 24)
                                | ((self.received.tdata.val() >> 8) & 0xFF00)
                                | (self.received.tdata.val() >> 24);
                        }
                        5 => {
                            self.ox_id.d.next = (bit_cast::<16, 8>(self.byte.val()) << 8)
                                | bit_cast::<16, 8>(self.odd_word.val().get_bits::<8>(8));
                        }
                        7 => {
                            self.asks_echo.d.next = self.opens_sequence.q.val()
                                & self.routing.q.val().get_bit(5)
                                & (self.byte.val() == 0x10);
                            self.asks_plogi.d.next = self.opens_sequence.q.val()
                                & (self.byte.val() == 0x03)
                                & !self.to.q.val().get_bits::<8>(0).all()
                                & !self.from.q.val().get_bits::<8>(0).all();
                        }
                        _ => {}
                    }
                }
            } else {
                self.has_command.d.next = true;
            }
            if self.received.tlast.val() {
                self.ended.d.next = self.serves.q.val() & self.has_command.q.val() & !self.received.tuser.val();
                if self.wide.val() {
                    self.ended.d.next = self.serves.q.val()
                        & (self.has_command.q.val()
                            | (self.index.q.val().get_bit(3) & self.received.tkeep[1].val().get_bit(0)))
                        & !self.received.tuser.val();
                }
                self.index.d.next = 0.into();
                self.is_request.d.next = false;
                self.serves.d.next = false;
                self.has_command.d.next = false;
            }
        }
        if self.reset.val() {
            self.index.d.next = 0.into();
            self.is_request.d.next = false;
            self.serves.d.next = false;
            self.has_command.d.next = false;
        }

        Payload::join(&mut self.received, &mut self.to_sink);
        self.to_sink.tvalid.next = self.received.tvalid.val() & !self.held.val();
        // The ACKs that replies earn are no concern of the sink either.
        self.to_sink.tuser.next = self.received.tuser.val() | self.is_request.q.val() | (self.routing.q.val() == 0xC0);
        self.received.tready.next = self.to_sink.tready.val() & !self.held.val();
        self.taken.next = self.ended.q.val();
        self.is_class_f.next = !self.routing.q.val().get_bit(5);
        self.is_echo.next = self.asks_echo.q.val();
        self.is_plogi.next = self.asks_plogi.q.val();
        self.source.next = self.from.q.val();
        self.destination.next = self.to.q.val();
        self.echoes.next = self.beat.val() & self.serves.q.val();
        self.place.next = self.index.q.val();
        self.echo.request_sequence.next = self.sequence.q.val();
        self.echo.request_ox_id.next = self.ox_id.q.val();
        self.echo.request_is_class_2.next = self.class_2.q.val();
        self.echo.reply_sequence.next = 0.into();
        self.echo.reply_rx_id.next = 0.into();
    }
}
