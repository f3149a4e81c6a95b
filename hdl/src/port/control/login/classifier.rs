use crate::prelude::*;

use crate::Width;
use crate::port::bundles::bundles;

bundles! {
    /// What kind of frame has just ended. Each is a strobe.
    #[join = "FoundIn"]
    struct Found {
        /// An ELP on an E port, or a FLOGI on the others.
        request: Bit,
        /// The accept of our request.
        accept: Bit,
        /// Its reject.
        reject: Bit,
        /// The ACK of our request.
        request_acknowledged: Bit,
        /// The ACK of our answer.
        answer_acknowledged: Bit,
        /// A PLOGI, which still goes to the user.
        plogi: Bit,
    }
}

/// What login is waiting for.
#[derive(LogicInterface, Described, Default)]
pub(super) struct Awaited {
    pub is_e_port: Signal<In, Bit>,
    /// The mode is one with login.
    pub logs_in: Signal<In, Bit>,
    /// Until this is high, every frame is login's.
    pub logged_in: Signal<In, Bit>,
    /// A reply to a request of ours.
    pub reply: Signal<In, Bit>,
    /// The ACK of our accept.
    pub acknowledgement: Signal<In, Bit>,
    /// The top bits of our OX_ID. A reply with others is from an earlier link.
    pub generation: Signal<In, Bits<4>>,
    /// The last request is still being answered, so another is passed over.
    pub answering: Signal<In, Bit>,
}

/// Tells login's frames from the user's, by their header and command.
///
/// Latency: `withheld` is right by a frame's last word, and `found` comes 2 cycles after it. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct Classifier {
    pub clock: Signal<In, Clock>,
    pub awaited: Awaited,
    /// As the parser gives them.
    pub word: Words<In, Bits<32>>,
    /// Bit k is high while `word` holds word k of a frame, counting the SOF as 0.
    pub at: Signal<In, Bits<32>>,
    /// Strobe: a sound frame is ending.
    pub ends_well: Signal<In, Bit>,
    /// An ELP in another flow control mode may end early.
    pub may_be_short: Signal<In, Bit>,
    pub withheld: Signal<Out, Bit>,
    pub found: Found,
    to_server: DFF<Bit>,
    from_server: DFF<Bit>,
    is_request: DFF<Bit>,
    is_reply: DFF<Bit>,
    is_ack: DFF<Bit>,
    from_responder: DFF<Bit>,
    passed_over: DFF<Bit>,
    our_ox_id: DFF<Bit>,
    our_rx_id: DFF<Bit>,
    other_generation: DFF<Bit>,
    asks_login: DFF<Bit>,
    asks_plogi: DFF<Bit>,
    accepts: DFF<Bit>,
    rejects: DFF<Bit>,
    has_reason: DFF<Bit>,
    complete: DFF<Bit>,
    claimed: DFF<Bit>,
    sound: DFF<Bit>,
    sound_and_ours: DFF<Bit>,
    strobes: DFF<Bits<6>>,
    /// The one of `word` that can have an odd place.
    odd_word: Signal<Local, Bits<32>>,
    top_byte: Signal<Local, Bits<8>>,
    current: Signal<Local, Bit>,
}

impl Classifier {
    pub fn new(width: Width) -> Self {
        Self { word: width.into(), ..Self::default() }
    }
}

impl Logic for Classifier {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, to_server, from_server, is_request, is_reply, is_ack, from_responder, passed_over);
        dff_setup!(self, clock, our_ox_id, our_rx_id, other_generation, asks_login, asks_plogi, accepts, rejects);
        dff_setup!(self, clock, has_reason, complete, claimed, sound, sound_and_ours, strobes);
        for i in 0..self.word.words() {
            self.odd_word.next = self.word[i].val();
        }
        self.top_byte.next = self.odd_word.val().get_bits::<8>(24);
        if self.at.val().get_bit(1) {
            // The well-known addresses are FFFFFC to FFFFFF.
            self.to_server.d.next = self.odd_word.val().get_bits::<22>(2).all();
            self.is_ack.d.next = self.top_byte.val() == 0xC0;
            self.is_request.d.next = ((self.top_byte.val() & 0xDF) == 0x02)
                & (self.top_byte.val().get_bit(5) != self.awaited.is_e_port.val());
            self.is_reply.d.next = ((self.top_byte.val() & 0xDF) == 0x03)
                & (self.top_byte.val().get_bit(5) != self.awaited.is_e_port.val());
            self.asks_login.d.next = false;
            self.has_reason.d.next = false;
            self.complete.d.next = false;
        }
        if self.at.val().get_bit(2) {
            self.from_server.d.next = self.word.val().get_bits::<22>(2).all();
        }
        if self.at.val().get_bit(3) {
            self.from_responder.d.next = self.odd_word.val().get_bit(23);
            self.passed_over.d.next = self.awaited.answering.val();
            if !((self.awaited.is_e_port.val() & (self.top_byte.val() == 0x22))
                | (!self.awaited.is_e_port.val() & (self.top_byte.val() == 0x01)))
            {
                self.is_request.d.next = false;
                self.is_reply.d.next = false;
            }
        }
        if self.at.val().get_bit(5) {
            self.our_ox_id.d.next = self.odd_word.val().get_bits::<12>(16) == 1;
            self.our_rx_id.d.next = self.odd_word.val().get_bits::<16>(0) == 1;
            self.other_generation.d.next = self.odd_word.val().get_bits::<4>(28) != self.awaited.generation.val();
        }
        if self.at.val().get_bit(7) {
            self.asks_login.d.next = self.is_request.q.val()
                & ((self.awaited.is_e_port.val() & (self.top_byte.val() == 0x10))
                    | (!self.awaited.is_e_port.val() & (self.top_byte.val() == 0x04)));
            self.asks_plogi.d.next = self.is_request.q.val() & (self.top_byte.val() == 0x03);
            self.accepts.d.next = self.is_reply.q.val() & (self.top_byte.val() == 0x02);
            self.rejects.d.next = self.is_reply.q.val() & (self.top_byte.val() == 0x01);
        }
        if self.at.val().get_bit(9) {
            self.has_reason.d.next = true;
        }
        if self.at.val().get_bit(30) | (self.at.val().get_bit(28) & self.may_be_short.val()) {
            self.complete.d.next = true;
        }

        self.claimed.d.next = self.awaited.logs_in.val()
            & ((self.asks_login.q.val() & self.to_server.q.val())
                | (self.from_server.q.val()
                    & self.our_ox_id.q.val()
                    & self.awaited.reply.val()
                    & (self.is_reply.q.val() | (self.is_ack.q.val() & self.from_responder.q.val())))
                | (self.is_ack.q.val()
                    & self.to_server.q.val()
                    & self.our_rx_id.q.val()
                    & self.awaited.acknowledgement.val()));
        self.withheld.next = self.claimed.q.val() | !self.awaited.logged_in.val();
        self.sound.d.next = self.ends_well.val();
        self.sound_and_ours.d.next = self.ends_well.val() & self.withheld.val();
        self.current.next = self.sound_and_ours.q.val()
            & self.awaited.reply.val()
            & !(self.our_ox_id.q.val() & self.other_generation.q.val());
        self.strobes.d.next = 0.into();
        if self.sound.q.val() {
            self.strobes.d.next = bit_cast::<6, 1>(
                (self.sound_and_ours.q.val()
                    & self.asks_login.q.val()
                    & self.complete.q.val()
                    & !self.passed_over.q.val())
                .into(),
            )
            .replace_bit(1, self.current.val() & self.accepts.q.val() & self.complete.q.val())
            .replace_bit(2, self.current.val() & self.rejects.q.val() & self.has_reason.q.val())
            .replace_bit(3, self.current.val() & self.is_ack.q.val() & self.from_responder.q.val())
            .replace_bit(4, self.sound_and_ours.q.val() & self.is_ack.q.val() & !self.from_responder.q.val())
            .replace_bit(5, self.asks_plogi.q.val() & self.complete.q.val());
        }

        self.found.request.next = self.strobes.q.val().get_bit(0);
        self.found.accept.next = self.strobes.q.val().get_bit(1);
        self.found.reject.next = self.strobes.q.val().get_bit(2);
        self.found.request_acknowledged.next = self.strobes.q.val().get_bit(3);
        self.found.answer_acknowledged.next = self.strobes.q.val().get_bit(4);
        self.found.plogi.next = self.strobes.q.val().get_bit(5);
    }
}
