use crate::prelude::*;

use crate::registers::{LoginFailure, LoginStatus};

/// Says how the last login went. A failure stays on show until a login succeeds, through any number of links.
///
/// Latency: 1 cycle. Reset shows that the port is waiting.
#[derive(LogicBlock, Default)]
pub(super) struct Outcome {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The link is open and logged in.
    pub succeeded: Signal<In, Bit>,
    /// The login has ended.
    pub ended: Signal<In, Bit>,
    pub timed_out: Signal<In, Bit>,
    /// Strobe: the peer offers no credits.
    pub no_credits: Signal<In, Bit>,
    /// Strobe: it names another flow control mode.
    pub other_flow_control: Signal<In, Bit>,
    /// Strobe: it rejected our request, with `reason`.
    pub rejected: Signal<In, Bit>,
    pub reason: Signal<In, Bits<16>>,
    /// This attempt has already failed, which says more than the reject that follows from it.
    pub refused: Signal<In, Bit>,
    pub status: Signal<Out, LoginStatus>,
    pub failure: Signal<Out, LoginFailure>,
    pub reject: Signal<Out, Bits<16>>,
    progress: DFF<LoginStatus>,
    cause: DFF<LoginFailure>,
    code: DFF<Bits<16>>,
}

impl Logic for Outcome {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, progress, cause, code);
        if self.reset.val() | self.rejected.val() | self.other_flow_control.val() {
            self.progress.d.next = LoginStatus::Waiting;
        } else if self.no_credits.val() {
            self.progress.d.next = LoginStatus::ZeroCredits;
        } else if self.succeeded.val() {
            self.progress.d.next = LoginStatus::Done;
        } else if self.ended.val() & (self.progress.q.val() == LoginStatus::Done) {
            self.progress.d.next = LoginStatus::Waiting;
        } else if self.timed_out.val()
            & (self.progress.q.val() == LoginStatus::Waiting)
            & (self.cause.q.val() == LoginFailure::Never)
        {
            self.progress.d.next = LoginStatus::TimedOut;
        }

        if self.other_flow_control.val() & !self.reset.val() {
            self.cause.d.next = LoginFailure::FlowControl;
        } else if self.reset.val() | self.no_credits.val() | self.succeeded.val() {
            self.cause.d.next = LoginFailure::Never;
            self.code.d.next = 0.into();
        } else if self.rejected.val() {
            self.code.d.next = self.reason.val();
            if !self.refused.val() {
                self.cause.d.next = LoginFailure::Rejected;
            }
        }

        self.status.next = self.progress.q.val();
        self.failure.next = self.cause.q.val();
        self.reject.next = self.code.q.val();
    }
}
