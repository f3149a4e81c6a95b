use crate::prelude::*;

use crate::primitives::Const;

/// A level that our own words raise and the peer's words lower.
///
/// Each `arrival` takes one off. A `checkpoint` takes off the arrivals that its period lacked. A
/// claim that would take the level below zero is refused whole. A `raise` in the same cycle counts
/// first, so it cancels an arrival at any level. With `MAY_OVERDRAW`, arrivals are never refused:
/// an overrunning frame is a fact, where a surplus R_RDY is only a claim.
/// Latency: 3 cycles to `level` and the refusals, 4 to `recovered`. Strobes may come every cycle.
/// Reset loads `start`, which shows on `level` a cycle after reset ends.
/// The caller must not strobe `arrival` and `checkpoint` together.
#[derive(LogicBlock, Default)]
pub(super) struct Ledger<const MAY_OVERDRAW: u64> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bits<16>>,
    /// 2^N - 1.
    pub period_mask: Signal<In, Bits<15>>,
    pub raise: Signal<In, Bit>,
    pub arrival: Signal<In, Bit>,
    pub checkpoint: Signal<In, Bit>,
    /// Two's complement.
    pub level: Signal<Out, Bits<17>>,
    /// High while a raise is on its way to `level`.
    pub rising: Signal<Out, Bit>,
    /// Strobe: an arrival, and no raise, has just reached `level`.
    pub fell: Signal<Out, Bit>,
    pub arrival_refused: Signal<Out, Bit>,
    pub checkpoint_refused: Signal<Out, Bit>,
    /// Strobe: a checkpoint found `recovered_count` arrivals lost. The count is zero otherwise.
    pub recovered: Signal<Out, Bit>,
    pub recovered_count: Signal<Out, Bits<15>>,
    may_overdraw: Const<1, MAY_OVERDRAW>,
    /// Counts down from the last checkpoint, so that its low N bits are the arrivals still due.
    due: DFF<Bits<15>>,
    // A suffix gives the pipeline stage.
    claim_1: DFF<Bits<15>>,
    raise_1: DFF<Bit>,
    arrival_1: DFF<Bit>,
    change_2: DFF<Bits<17>>,
    claim_2: DFF<Bits<15>>,
    raise_2: DFF<Bit>,
    arrival_2: DFF<Bit>,
    refusable_2: DFF<Bit>,
    total: DFF<Bits<17>>,
    claim_3: DFF<Bits<15>>,
    arrival_3: DFF<Bit>,
    fell_3: DFF<Bit>,
    refusable_3: DFF<Bit>,
    refused_3: DFF<Bit>,
    recovered_4: DFF<Bit>,
    claim_4: DFF<Bits<15>>,
    sum: Signal<Local, Bits<17>>,
    refuse: Signal<Local, Bit>,
    recovering: Signal<Local, Bit>,
}

impl<const MAY_OVERDRAW: u64> Logic for Ledger<MAY_OVERDRAW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, due, claim_1, raise_1, arrival_1, change_2, claim_2, raise_2, arrival_2, refusable_2);
        dff_setup!(self, clock, total, claim_3, arrival_3, fell_3, refusable_3, refused_3, recovered_4, claim_4);

        self.raise_1.d.next = self.raise.val();
        self.arrival_1.d.next = self.arrival.val();
        self.claim_1.d.next = bit_cast::<15, 1>(self.arrival.val().into());
        if self.checkpoint.val() {
            self.claim_1.d.next = self.due.q.val() & self.period_mask.val();
            self.due.d.next = 0.into();
        } else if self.arrival.val() {
            self.due.d.next = self.due.q.val() - 1;
        }

        self.change_2.d.next =
            bit_cast::<17, 1>(self.raise_1.q.val().into()) - bit_cast::<17, 15>(self.claim_1.q.val());
        self.claim_2.d.next = self.claim_1.q.val();
        self.raise_2.d.next = self.raise_1.q.val();
        self.arrival_2.d.next = self.arrival_1.q.val();
        self.refusable_2.d.next =
            self.claim_1.q.val().any() & !(self.arrival_1.q.val() & self.may_overdraw.val().any());

        self.sum.next = self.total.q.val() + self.change_2.q.val();
        self.refuse.next = self.refusable_2.q.val() & self.sum.val().get_bit(16);
        if self.refuse.val() {
            self.total.d.next = self.total.q.val() + self.raise_2.q.val();
        } else {
            self.total.d.next = self.sum.val();
        }
        self.claim_3.d.next = self.claim_2.q.val();
        self.arrival_3.d.next = self.arrival_2.q.val();
        self.fell_3.d.next = self.arrival_2.q.val() & !self.raise_2.q.val();
        self.refusable_3.d.next = self.refusable_2.q.val();
        self.refused_3.d.next = self.refuse.val();

        self.recovering.next =
            self.refusable_3.q.val() & !self.arrival_3.q.val() & !self.refused_3.q.val() & !self.reset.val();
        self.recovered_4.d.next = self.recovering.val();
        self.claim_4.d.next = 0.into();
        if self.recovering.val() {
            self.claim_4.d.next = self.claim_3.q.val();
        }

        if self.reset.val() {
            self.due.d.next = 0.into();
            self.claim_1.d.next = 0.into();
            self.raise_1.d.next = false;
            self.arrival_1.d.next = false;
            // Entering through the adder keeps a third input off the level's critical multiplexer.
            self.change_2.d.next = bit_cast::<17, 16>(self.start.val());
            self.raise_2.d.next = false;
            self.arrival_2.d.next = false;
            self.refusable_2.d.next = false;
            self.total.d.next = 0.into();
            self.fell_3.d.next = false;
            self.refusable_3.d.next = false;
            self.refused_3.d.next = false;
        }

        self.level.next = self.total.q.val();
        self.rising.next = self.raise_1.q.val() | self.raise_2.q.val();
        self.fell.next = self.fell_3.q.val();
        self.arrival_refused.next = self.refused_3.q.val() & self.arrival_3.q.val();
        self.checkpoint_refused.next = self.refused_3.q.val() & !self.arrival_3.q.val();
        self.recovered.next = self.recovered_4.q.val();
        self.recovered_count.next = self.claim_4.q.val();
    }
}
