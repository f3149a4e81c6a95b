use crate::prelude::*;

use crate::Width;

/// Follows the PLOGIs that go one way, and the replies to those that go the other.
///
/// Latency: 1 cycle from `confirm`, which must come after word 11. `forget` closes the exchange.
#[derive(LogicBlock, Default)]
pub(super) struct Overheard {
    pub clock: Signal<In, Clock>,
    pub forget: Signal<In, Bit>,
    /// The word of this cycle that can have an odd place, in wire order. Every field that matters is in one.
    pub word: Signal<In, Bits<32>>,
    pub first: Signal<In, Bit>,
    pub last: Signal<In, Bit>,
    /// The frame counts.
    pub confirm: Signal<In, Bit>,
    /// The next three are the other direction's `asks`, `ox_id` and `replied`.
    pub asked: Signal<In, Bit>,
    pub asked_ox_id: Signal<In, Bits<16>>,
    pub answered: Signal<In, Bit>,
    /// A PLOGI awaits its reply.
    pub asks: Signal<Out, Bit>,
    pub ox_id: Signal<Out, Bits<16>>,
    /// Strobe: a reply of any kind is passing.
    pub replied: Signal<Out, Bit>,
    /// Strobe: an accept has passed.
    pub accepted: Signal<Out, Bit>,
    /// That of the last PLOGI or accept.
    pub bb_sc_n: Signal<Out, Bits<4>>,
    wide: Wide,
    place: DFF<Bits<11>>,
    is_link_service: DFF<Bit>,
    is_reply: DFF<Bit>,
    passing_ox_id: DFF<Bits<16>>,
    answers: DFF<Bit>,
    is_login: DFF<Bit>,
    passing_n: DFF<Bits<4>>,
    complete: DFF<Bit>,
    open: DFF<Bit>,
    open_ox_id: DFF<Bits<16>>,
    offer: DFF<Bits<4>>,
    took_accept: DFF<Bit>,
    /// Bit k - 1 is high while `word` is word k of a frame, counting the SOF as 0.
    at: Signal<Local, Bits<11>>,
    byte: Signal<Local, Bits<8>>,
    takes: Signal<Local, Bit>,
}

impl Overheard {
    pub fn new(width: Width) -> Self {
        Self { wide: width.into(), ..Self::default() }
    }
}

impl Logic for Overheard {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, place, is_link_service, is_reply, passing_ox_id, answers, is_login, passing_n);
        dff_setup!(self, clock, complete, open, open_ox_id, offer, took_accept);
        if self.wide.val() {
            self.at.next = self.place.q.val().replace_bit(0, self.first.val());
            self.place.d.next = self.at.val() << 2;
        } else {
            self.at.next = self.place.q.val();
            self.place.d.next = (self.at.val() << 1).replace_bit(0, self.first.val());
        }
        if self.last.val() {
            self.place.d.next = 0.into();
        }

        self.byte.next = self.word.val().get_bits::<8>(0);
        if self.at.val().get_bit(0) {
            self.is_link_service.d.next = (self.byte.val() | 1) == 0x23;
            self.is_reply.d.next = self.byte.val().get_bit(0);
        }
        if self.at.val().get_bit(2) & (self.byte.val() != 0x01) {
            self.is_link_service.d.next = false;
        }
        if self.at.val().get_bit(4) {
            self.passing_ox_id.d.next = self.word.val().get_bits::<16>(0);
        }
        if self.at.val().get_bit(6) {
            self.answers.d.next = self.asked.val() & (self.passing_ox_id.q.val() == self.asked_ox_id.val());
            // The command of a PLOGI is 03, and that of an accept 02.
            self.is_login.d.next =
                ((self.byte.val() | 1) == 0x03) & (self.byte.val().get_bit(0) != self.is_reply.q.val());
        }
        if self.at.val().get_bit(8) {
            self.passing_n.d.next = self.word.val().get_bits::<4>(20);
        }

        self.takes.next = self.complete.q.val() & self.confirm.val();
        self.complete.d.next = self.complete.q.val() & !self.confirm.val() & !self.last.val();
        if self.at.val().get_bit(10) & !self.last.val() {
            self.complete.d.next =
                self.is_link_service.q.val() & self.is_login.q.val() & (self.answers.q.val() | !self.is_reply.q.val());
        }
        self.took_accept.d.next = self.takes.val() & self.is_reply.q.val();
        if self.takes.val() {
            self.offer.d.next = self.passing_n.q.val();
        }
        if self.takes.val() & !self.is_reply.q.val() {
            self.open.d.next = true;
            self.open_ox_id.d.next = self.passing_ox_id.q.val();
        } else if self.answered.val() {
            self.open.d.next = false;
        }
        if self.forget.val() {
            self.open.d.next = false;
        }

        self.asks.next = self.open.q.val();
        self.ox_id.next = self.open_ox_id.q.val();
        self.replied.next =
            self.at.val().get_bit(8) & self.is_link_service.q.val() & self.is_reply.q.val() & self.answers.q.val();
        self.accepted.next = self.took_accept.q.val();
        self.bb_sc_n.next = self.offer.q.val();
    }
}
