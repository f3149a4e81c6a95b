use crate::prelude::*;

use super::destination::Destination;
use crate::registers::end_to_end::DESTINATIONS;

/// Charges each frame to its destination's entry, or else to the first free one, as soon as that has credit.
///
/// Latency: 3 cycles from `ask` to `granted`, after which the next may ask in 3 more. The sums settle within 8.
/// Reset forgets every count.
#[derive(LogicBlock, Default)]
pub(super) struct Table {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub timeout: Signal<In, Bits<24>>,
    pub credits: Signal<In, Bits<8>>,
    /// Strobe: a frame wants to go. The next two must stand until 2 cycles after it is `granted`.
    pub ask: Signal<In, Bit>,
    pub costs_credit: Signal<In, Bit>,
    pub destination: Signal<In, Bits<24>>,
    /// Strobe: it may.
    pub granted: Signal<Out, Bit>,
    /// It has been refused so far.
    pub waiting: Signal<Out, Bit>,
    /// As those of [`Destination`].
    pub acknowledged: Signal<In, Bit>,
    pub acknowledger: Signal<In, Bits<24>>,
    pub outstanding: Signal<Out, Bits<11>>,
    /// The ACKs given up on in this cycle.
    pub lost: Signal<Out, Bits<11>>,
    entries: [Destination; DESTINATIONS],
    /// Sums over the entries up to each, which move on by an entry in each cycle.
    outstanding_sums: [DFF<Bits<11>>; DESTINATIONS],
    lost_sums: [DFF<Bits<11>>; DESTINATIONS],
    /// Follows `ask` through the entries' comparisons.
    comparing: DFF<Bits<2>>,
    deciding: DFF<Bit>,
    refused: DFF<Bit>,
    has_credits: DFF<Bit>,
    is_known: DFF<Bit>,
    known_allows: DFF<Bit>,
    has_room: DFF<Bit>,
    /// Each of the next three has a bit for each entry.
    first_free: DFF<Bits<8>>,
    spending: DFF<Bits<8>>,
    matched: Signal<Local, Bits<8>>,
    allows: Signal<Local, Bits<8>>,
    first: Signal<Local, Bits<8>>,
    any_free: Signal<Local, Bit>,
    may_go: Signal<Local, Bit>,
    outstanding_before: Signal<Local, Bits<11>>,
    lost_before: Signal<Local, Bits<11>>,
    count: Signal<Local, Bits<8>>,
    lost_here: Signal<Local, Bits<11>>,
}

impl Logic for Table {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, comparing, deciding, refused, has_credits, is_known, known_allows, has_room);
        dff_setup!(self, clock, first_free, spending);
        self.matched.next = 0.into();
        self.allows.next = 0.into();
        self.first.next = 0.into();
        self.any_free.next = false;
        self.outstanding_before.next = 0.into();
        self.lost_before.next = 0.into();
        for i in 0..DESTINATIONS {
            dff_setup!(self, clock, outstanding_sums[i], lost_sums[i]);
            self.entries[i].clock.next = self.clock.val();
            self.entries[i].reset.next = self.reset.val();
            self.entries[i].tick.next = self.tick.val();
            self.entries[i].timeout.next = self.timeout.val();
            self.entries[i].credits.next = self.credits.val();
            self.entries[i].outgoing.next = self.destination.val();
            self.entries[i].spend.next = self.spending.q.val().get_bit(i);
            self.entries[i].acknowledged.next = self.acknowledged.val();
            self.entries[i].acknowledger.next = self.acknowledger.val();
            self.matched.next = self.matched.val().replace_bit(i, self.entries[i].matched.val());
            self.allows.next = self.allows.val().replace_bit(i, self.entries[i].allows.val());
            self.first.next = self.first.val().replace_bit(i, self.entries[i].free.val() & !self.any_free.val());
            self.any_free.next = self.any_free.val() | self.entries[i].free.val();

            self.count.next = self.entries[i].outstanding.val();
            self.lost_here.next = 0.into();
            if self.entries[i].abandoned.val() {
                self.lost_here.next = bit_cast::<11, 8>(self.count.val());
            }
            self.lost_sums[i].d.next = self.lost_before.val() + self.lost_here.val();
            self.outstanding_sums[i].d.next = self.outstanding_before.val() + bit_cast::<11, 8>(self.count.val());
            self.lost_before.next = self.lost_sums[i].q.val();
            self.outstanding_before.next = self.outstanding_sums[i].q.val();
        }
        self.has_credits.d.next = self.credits.val().any();
        self.is_known.d.next = self.matched.val().any();
        self.known_allows.d.next = self.allows.val().any();
        self.first_free.d.next = self.first.val();
        self.has_room.d.next = self.any_free.val() & self.has_credits.q.val();

        self.may_go.next = self.known_allows.q.val() | (self.has_room.q.val() & !self.is_known.q.val());
        self.granted.next = self.deciding.q.val() & (self.may_go.val() | !self.costs_credit.val());
        self.refused.d.next = self.deciding.q.val() & !self.granted.val();
        self.comparing.d.next = (self.comparing.q.val() << 1).replace_bit(0, self.ask.val());
        self.deciding.d.next = self.comparing.q.val().get_bit(1) | (self.deciding.q.val() & !self.granted.val());
        self.spending.d.next = 0.into();
        if self.granted.val() & self.costs_credit.val() {
            self.spending.d.next = self.first_free.q.val();
            if self.is_known.q.val() {
                self.spending.d.next = self.matched.val();
            }
        }
        if self.reset.val() {
            self.deciding.d.next = false;
        }

        self.waiting.next = self.refused.q.val();
        self.outstanding.next = self.outstanding_before.val();
        self.lost.next = self.lost_before.val();
    }
}
