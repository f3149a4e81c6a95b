use crate::prelude::*;

use super::checkpointer::Checkpointer;
use super::ledger::Ledger;

/// Counts the frames that the peer may still send, and the R_RDYs that it is owed.
///
/// The pins are those of [`CreditEngine`](super::CreditEngine).
#[derive(LogicBlock, Default)]
pub(super) struct RxCredit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub credits: Signal<In, Bits<16>>,
    pub period_mask: Signal<In, Bits<15>>,
    pub frame_received: Signal<In, Bit>,
    pub bb_scs_received: Signal<In, Bit>,
    pub buffer_freed: Signal<In, Bit>,
    pub frame_dropped: Signal<In, Bit>,
    pub rrdy_due: Signal<Out, Bit>,
    pub rrdy_sent: Signal<In, Bit>,
    pub bb_scr_due: Signal<Out, Bit>,
    pub bb_scr_sent: Signal<In, Bit>,
    pub remaining: Signal<Out, Bits<16>>,
    pub reached_zero: Signal<Out, Bit>,
    pub false_checkpoint: Signal<Out, Bit>,
    pub recovered: Signal<Out, Bit>,
    pub recovered_count: Signal<Out, Bits<15>>,
    /// Advertised, less held, less owed.
    room: Ledger<1>,
    rrdys: Checkpointer,
    /// R_RDYs earned since reset. One is owed while this differs from the number sent.
    earned: DFF<Bits<17>>,
    earned_without_buffer: DFF<Bits<16>>,
    owing: DFF<Bit>,
    left: DFF<Bits<16>>,
    emptied: DFF<Bit>,
    give: Signal<Local, Bit>,
}

impl Logic for RxCredit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, earned, earned_without_buffer, owing, left, emptied);
        clock!(self, clock, room, rrdys);
        self.give.next = self.rrdy_sent.val() & self.owing.q.val();

        self.room.reset.next = self.reset.val();
        self.room.start.next = self.credits.val();
        self.room.period_mask.next = self.period_mask.val();
        self.room.raise.next = self.give.val();
        self.room.arrival.next = self.frame_received.val();
        self.room.checkpoint.next = self.bb_scs_received.val();

        self.rrdys.reset.next = self.reset.val();
        self.rrdys.period_mask.next = self.period_mask.val();
        self.rrdys.step.next = self.give.val();
        self.rrdys.checkpoint_sent.next = self.bb_scr_sent.val();

        self.earned_without_buffer.d.next =
            bit_cast::<16, 15>(self.room.recovered_count.val()) + self.frame_dropped.val();
        self.earned.d.next =
            self.earned.q.val() + bit_cast::<17, 16>(self.earned_without_buffer.q.val()) + self.buffer_freed.val();
        self.owing.d.next = (self.earned.q.val() != self.rrdys.steps.val()) & !self.give.val() & !self.rrdys.due.val();

        self.left.d.next = self.room.level.val().get_bits::<16>(0);
        if self.room.level.val().get_bit(16) | self.reset.val() {
            self.left.d.next = 0.into();
        }
        self.emptied.d.next = self.room.fell.val() & !self.room.level.val().any();
        if self.reset.val() {
            self.earned.d.next = 0.into();
            self.earned_without_buffer.d.next = 0.into();
            self.owing.d.next = false;
            self.emptied.d.next = false;
        }

        self.rrdy_due.next = self.owing.q.val();
        self.bb_scr_due.next = self.rrdys.due.val();
        self.remaining.next = self.left.q.val();
        self.reached_zero.next = self.emptied.q.val();
        self.false_checkpoint.next = self.room.checkpoint_refused.val();
        self.recovered.next = self.room.recovered.val();
        self.recovered_count.next = self.room.recovered_count.val();
    }
}
