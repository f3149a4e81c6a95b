use crate::prelude::*;

use super::checkpointer::Checkpointer;
use super::ledger::Ledger;

/// Counts the frames that the peer has not yet answered, and says when another may go.
///
/// The pins are those of [`CreditEngine`](super::CreditEngine).
#[derive(LogicBlock, Default)]
pub(super) struct TxCredit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub credits: Signal<In, Bits<16>>,
    pub period_mask: Signal<In, Bits<15>>,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub bb_scs_due: Signal<Out, Bit>,
    pub bb_scs_sent: Signal<In, Bit>,
    pub rrdy_received: Signal<In, Bit>,
    pub bb_scr_received: Signal<In, Bit>,
    pub remaining: Signal<Out, Bits<16>>,
    pub exhausted: Signal<Out, Bit>,
    pub reached_zero: Signal<Out, Bit>,
    pub surplus_rrdy: Signal<Out, Bit>,
    pub false_checkpoint: Signal<Out, Bit>,
    pub recovered: Signal<Out, Bit>,
    pub recovered_count: Signal<Out, Bits<15>>,
    outstanding: Ledger<0>,
    frames: Checkpointer,
    limit: DFF<Bits<16>>,
    left: DFF<Bits<16>>,
    allowed: DFF<Bit>,
    empty: DFF<Bit>,
    was_empty: DFF<Bit>,
    take: Signal<Local, Bit>,
    at_limit: Signal<Local, Bit>,
}

impl Logic for TxCredit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, limit, left, allowed, empty, was_empty);
        clock!(self, clock, outstanding, frames);
        self.take.next = self.frame_sent.val() & self.allowed.q.val();

        self.outstanding.reset.next = self.reset.val();
        self.outstanding.start.next = 0.into();
        self.outstanding.period_mask.next = self.period_mask.val();
        self.outstanding.raise.next = self.take.val();
        self.outstanding.arrival.next = self.rrdy_received.val();
        self.outstanding.checkpoint.next = self.bb_scr_received.val();

        self.frames.reset.next = self.reset.val();
        self.frames.period_mask.next = self.period_mask.val();
        self.frames.step.next = self.take.val();
        self.frames.checkpoint_sent.next = self.bb_scs_sent.val();

        self.at_limit.next = self.outstanding.level.val().get_bits::<16>(0) == self.limit.q.val();
        self.allowed.d.next =
            !self.at_limit.val() & !self.take.val() & !self.outstanding.rising.val() & !self.frames.due.val();
        self.left.d.next = self.limit.q.val() - self.outstanding.level.val().get_bits::<16>(0);
        self.empty.d.next = self.at_limit.val();
        self.was_empty.d.next = self.empty.q.val();
        if self.reset.val() {
            self.limit.d.next = self.credits.val();
            self.left.d.next = 0.into();
            self.allowed.d.next = false;
            self.empty.d.next = true;
            self.was_empty.d.next = true;
        }

        self.frame_allowed.next = self.allowed.q.val();
        self.bb_scs_due.next = self.frames.due.val();
        self.remaining.next = self.left.q.val();
        self.exhausted.next = self.empty.q.val();
        self.reached_zero.next = self.empty.q.val() & !self.was_empty.q.val();
        self.surplus_rrdy.next = self.outstanding.arrival_refused.val();
        self.false_checkpoint.next = self.outstanding.checkpoint_refused.val();
        self.recovered.next = self.outstanding.recovered.val();
        self.recovered_count.next = self.outstanding.recovered_count.val();
    }
}
