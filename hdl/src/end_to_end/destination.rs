use crate::prelude::*;

use crate::primitives::Timer;

/// The frames that one destination has yet to acknowledge.
///
/// Later ACKs would hide a lost one for ever. So when the count has been above zero for a time-out,
/// new frames wait until it gets there, which normally takes a round trip. What is still missing
/// after a second time-out is lost. Latency: 2 cycles, and 3 more from an ACK. Reset forgets the count and the address.
#[derive(LogicBlock, Default)]
pub(super) struct Destination {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub timeout: Signal<In, Bits<24>>,
    pub credits: Signal<In, Bits<8>>,
    pub outgoing: Signal<In, Bits<24>>,
    /// Strobe: a frame goes to `outgoing`, which becomes this entry's address.
    pub spend: Signal<In, Bit>,
    /// Strobe, at most every 3 cycles: an ACK has come from the `acknowledger` of a cycle ago.
    pub acknowledged: Signal<In, Bit>,
    pub acknowledger: Signal<In, Bits<24>>,
    /// Nothing is outstanding, so it may take another address.
    pub free: Signal<Out, Bit>,
    /// Its address is `outgoing`, whether or not it is free.
    pub matched: Signal<Out, Bit>,
    /// So it is, and it has credit.
    pub allows: Signal<Out, Bit>,
    pub outstanding: Signal<Out, Bits<8>>,
    /// Strobe: those are given up on.
    pub abandoned: Signal<Out, Bit>,
    timer: Timer,
    address: DFF<Bits<24>>,
    has_address: DFF<Bit>,
    /// A bit for each byte of the address that is the same.
    like_outgoing: DFF<Bits<3>>,
    like_acknowledger: DFF<Bits<3>>,
    is_outgoing: DFF<Bit>,
    has_credit: DFF<Bit>,
    allowing: DFF<Bit>,
    answered: DFF<Bit>,
    returned: DFF<Bit>,
    count: DFF<Bits<8>>,
    in_use: DFF<Bit>,
    checking: DFF<Bit>,
    giving_up: DFF<Bit>,
    unlike_outgoing: Signal<Local, Bits<24>>,
    unlike_acknowledger: Signal<Local, Bits<24>>,
}

impl Logic for Destination {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, address, has_address, like_outgoing, like_acknowledger, is_outgoing, has_credit);
        dff_setup!(self, clock, allowing, answered, returned, count, in_use, checking, giving_up);
        clock!(self, clock, timer);
        self.unlike_outgoing.next = self.outgoing.val() ^ self.address.q.val();
        self.unlike_acknowledger.next = self.acknowledger.val() ^ self.address.q.val();
        self.like_outgoing.d.next = bits::<3>(0)
            .replace_bit(0, !self.unlike_outgoing.val().get_bits::<8>(0).any())
            .replace_bit(1, !self.unlike_outgoing.val().get_bits::<8>(8).any())
            .replace_bit(2, !self.unlike_outgoing.val().get_bits::<8>(16).any());
        self.like_acknowledger.d.next = bits::<3>(0)
            .replace_bit(0, !self.unlike_acknowledger.val().get_bits::<8>(0).any())
            .replace_bit(1, !self.unlike_acknowledger.val().get_bits::<8>(8).any())
            .replace_bit(2, !self.unlike_acknowledger.val().get_bits::<8>(16).any());
        self.is_outgoing.d.next = self.has_address.q.val() & self.like_outgoing.q.val().all();
        self.has_credit.d.next =
            (bit_cast::<9, 8>(self.count.q.val()) - bit_cast::<9, 8>(self.credits.val())).get_bit(8);
        self.allowing.d.next = self.has_address.q.val()
            & self.like_outgoing.q.val().all()
            & self.has_credit.q.val()
            & !self.checking.q.val();
        if self.spend.val() {
            self.address.d.next = self.outgoing.val();
            self.has_address.d.next = true;
        }

        self.answered.d.next = self.acknowledged.val() & self.like_acknowledger.q.val().all();
        self.returned.d.next = self.answered.q.val() & self.count.q.val().any() & !self.giving_up.q.val();
        if self.spend.val() & !self.returned.q.val() {
            self.count.d.next = self.count.q.val() + 1;
        } else if self.returned.q.val() & !self.spend.val() {
            self.count.d.next = self.count.q.val() - 1;
        }
        self.in_use.d.next = self.count.q.val().any();

        self.timer.tick.next = self.tick.val();
        self.timer.limit.next = self.timeout.val();
        self.timer.run.next = self.in_use.q.val() & !self.timer.expired.val();
        self.checking.d.next = self.in_use.q.val() & (self.checking.q.val() | self.timer.expired.val());
        self.giving_up.d.next = self.checking.q.val() & self.timer.expired.val();
        if self.reset.val() | self.giving_up.q.val() {
            self.count.d.next = 0.into();
        }
        if self.reset.val() {
            self.has_address.d.next = false;
        }

        self.free.next = !self.in_use.q.val();
        self.matched.next = self.is_outgoing.q.val();
        self.allows.next = self.allowing.q.val();
        self.outstanding.next = self.count.q.val();
        self.abandoned.next = self.giving_up.q.val();
    }
}
