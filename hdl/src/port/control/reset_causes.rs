use crate::prelude::*;

use crate::registers::ResetCause;

/// Collects the reasons to reset an active link, and remembers the one that acted.
///
/// A cause may be a strobe or a level; `start` stays high until the link leaves the active state.
/// Latency: 2 cycles. Reset forgets the cause.
#[derive(LogicBlock, Default)]
pub(super) struct ResetCauses {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub active: Signal<In, Bit>,
    pub logged_in: Signal<In, Bit>,
    /// Strobe: the link went from active to a link reset.
    pub link_reset: Signal<In, Bit>,
    pub login: Signal<In, Bit>,
    pub credit_loss: Signal<In, Bit>,
    pub overrun: Signal<In, Bit>,
    pub false_checkpoint: Signal<In, Bit>,
    pub request: Signal<In, Bit>,
    pub start: Signal<Out, Bit>,
    pub cause: Signal<Out, ResetCause>,
    wanted: DFF<Bit>,
    reason: DFF<ResetCause>,
    pending: DFF<Bit>,
    /// The first reason in this spell of activity. With none, a reset is the peer's doing.
    first_reason: DFF<ResetCause>,
    acted: DFF<ResetCause>,
}

impl Logic for ResetCauses {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, wanted, reason, pending, first_reason, acted);
        // Before login a reset would pass for the end of login, so only login may start one.
        self.wanted.d.next = self.logged_in.val();
        if self.login.val() {
            self.wanted.d.next = true;
            self.reason.d.next = ResetCause::Login;
        } else if self.credit_loss.val() {
            self.reason.d.next = ResetCause::CreditLoss;
        } else if self.overrun.val() {
            self.reason.d.next = ResetCause::Overrun;
        } else if self.false_checkpoint.val() {
            self.reason.d.next = ResetCause::FalseCheckpoint;
        } else if self.request.val() {
            self.reason.d.next = ResetCause::Request;
        } else {
            self.wanted.d.next = false;
        }
        self.pending.d.next = self.active.val() & (self.pending.q.val() | self.wanted.q.val());
        if !self.pending.q.val() {
            self.first_reason.d.next = ResetCause::Peer;
            if self.wanted.q.val() {
                self.first_reason.d.next = self.reason.q.val();
            }
        }
        if self.link_reset.val() {
            self.acted.d.next = self.first_reason.q.val();
        }
        if self.reset.val() {
            self.acted.d.next = ResetCause::Never;
        }
        self.start.next = self.pending.q.val();
        self.cause.next = self.acted.q.val();
    }
}
