use crate::prelude::*;

use crate::primitives::Timer;

/// The frames that one destination has yet to acknowledge.
///
/// Later ACKs would hide a lost one for ever. So when the count has been above zero for a time-out,
/// new frames wait until it gets there, which normally takes a round trip. What is still missing
/// after a second time-out is lost. Latency: 1 cycle. Reset forgets the count.
#[derive(LogicBlock, Default)]
pub(super) struct Destination {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub timeout: Signal<In, Bits<24>>,
    pub credits: Signal<In, Bits<8>>,
    pub outgoing: Signal<In, Bits<24>>,
    /// Strobe: a frame goes to `outgoing`, which becomes this entry's address if it was free.
    pub spend: Signal<In, Bit>,
    /// Strobe: `acknowledger` sent an ACK.
    pub acknowledged: Signal<In, Bit>,
    pub acknowledger: Signal<In, Bits<24>>,
    pub free: Signal<Out, Bit>,
    /// In use for `outgoing`.
    pub matched: Signal<Out, Bit>,
    pub has_credit: Signal<Out, Bit>,
    pub outstanding: Signal<Out, Bits<11>>,
    /// The ACKs given up on in this cycle.
    pub lost: Signal<Out, Bits<11>>,
    timer: Timer,
    address: DFF<Bits<24>>,
    count: DFF<Bits<8>>,
    checking: DFF<Bit>,
    returned: Signal<Local, Bit>,
}

impl Logic for Destination {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, address, count, checking);
        clock!(self, clock, timer);
        self.free.next = !self.count.q.val().any();
        self.timer.tick.next = self.tick.val();
        self.timer.limit.next = self.timeout.val();
        self.timer.run.next = !self.free.val() & !self.timer.expired.val();
        self.returned.next =
            self.acknowledged.val() & !self.free.val() & (self.acknowledger.val() == self.address.q.val());

        self.count.d.next = self.count.q.val() + self.spend.val() - bit_cast::<8, 1>(self.returned.val().into());
        self.lost.next = 0.into();
        if self.spend.val() {
            self.address.d.next = self.outgoing.val();
        }
        if self.free.val() {
            self.checking.d.next = false;
        } else if self.timer.expired.val() {
            self.checking.d.next = true;
            if self.checking.q.val() {
                self.lost.next = bit_cast::<11, 8>(self.count.q.val()) - bit_cast::<11, 1>(self.returned.val().into());
                self.count.d.next = 0.into();
            }
        }
        if self.reset.val() {
            self.count.d.next = 0.into();
        }

        self.matched.next = !self.free.val() & (self.outgoing.val() == self.address.q.val());
        self.has_credit.next = (self.count.q.val() < self.credits.val()) & !self.checking.q.val();
        self.outstanding.next = bit_cast::<11, 8>(self.count.q.val());
    }
}
