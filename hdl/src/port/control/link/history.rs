use crate::prelude::*;

use crate::port::bundles::LinkEvents;
use crate::port::symbol::Symbol;
use crate::registers::{FailureCause, LinkState};

/// Turns changes of link state into counter strobes, and remembers why the link last failed.
///
/// Latency: 2 cycles. Reset forgets the cause.
#[derive(LogicBlock, Default)]
pub(super) struct History {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub state: Signal<In, LinkState>,
    pub holding: Signal<In, Bit>,
    pub fill: Signal<In, Symbol>,
    pub lit: Signal<In, Bit>,
    pub in_sync: Signal<In, Bit>,
    /// Strobes: NOS, OLS, LR or LRR began to arrive, from bit 0.
    pub began: Signal<In, Bits<4>>,
    pub failure_cause: Signal<Out, FailureCause>,
    pub events: LinkEvents,
    before: DFF<LinkState>,
    was_holding: DFF<Bit>,
    was_lit: DFF<Bit>,
    was_in_sync: DFF<Bit>,
    sending: DFF<Bits<4>>,
    was_sending: DFF<Bits<4>>,
    cause: DFF<FailureCause>,
    cause_if_failing: DFF<FailureCause>,
    was_reset: DFF<Bit>,
    failed: DFF<Bit>,
    erred: DFF<Bit>,
    was_up: Signal<Local, Bit>,
}

impl Logic for History {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, before, was_holding, was_lit, was_in_sync, sending, was_sending);
        dff_setup!(self, clock, cause, cause_if_failing, was_reset, failed, erred);
        self.before.d.next = self.state.val();
        self.was_holding.d.next = self.holding.val();
        self.was_lit.d.next = self.lit.val();
        self.was_in_sync.d.next = self.in_sync.val();
        self.was_sending.d.next = self.sending.q.val();
        match self.fill.val() {
            Symbol::Nos => self.sending.d.next = 1.into(),
            Symbol::Ols => self.sending.d.next = 2.into(),
            Symbol::Lr => self.sending.d.next = 4.into(),
            Symbol::Lrr => self.sending.d.next = 8.into(),
            _ => self.sending.d.next = 0.into(),
        }

        self.was_up.next = (self.before.q.val() == LinkState::Active)
            | (self.before.q.val() == LinkState::Lr1)
            | (self.before.q.val() == LinkState::Lr2)
            | (self.before.q.val() == LinkState::Lr3);
        self.was_reset.d.next = false;
        self.failed.d.next = false;
        self.erred.d.next = false;
        match self.state.val() {
            LinkState::Lr1 => self.was_reset.d.next = self.before.q.val() == LinkState::Active,
            LinkState::Lr2 => self.was_reset.d.next = self.before.q.val() == LinkState::Active,
            LinkState::Lr3 => {
                self.was_reset.d.next = self.before.q.val() == LinkState::Active;
                self.erred.d.next = self.before.q.val() == LinkState::Active;
            }
            LinkState::Lf1 => {
                self.failed.d.next = self.was_up.val();
                self.cause_if_failing.d.next = FailureCause::PeerFailed;
            }
            LinkState::Lf2 => {
                self.failed.d.next = self.was_up.val() | (self.before.q.val() == LinkState::Ol3);
                self.erred.d.next = self.before.q.val() == LinkState::Ol3;
                if self.before.q.val() == LinkState::Ol3 {
                    self.cause_if_failing.d.next = FailureCause::ProtocolError;
                } else if !self.was_lit.q.val() {
                    self.cause_if_failing.d.next = FailureCause::SignalLoss;
                } else if !self.was_in_sync.q.val() {
                    self.cause_if_failing.d.next = FailureCause::SyncLoss;
                } else if self.was_holding.q.val() {
                    self.cause_if_failing.d.next = FailureCause::BufferNotDrained;
                } else {
                    self.cause_if_failing.d.next = FailureCause::Timeout;
                }
            }
            _ => {}
        }
        if self.failed.q.val() {
            self.cause.d.next = self.cause_if_failing.q.val();
        }
        if self.reset.val() {
            self.before.d.next = LinkState::Ol1;
            self.failed.d.next = false;
            self.cause.d.next = FailureCause::Never;
        }

        self.failure_cause.next = self.cause.q.val();
        self.events.link_resets.next = self.was_reset.q.val();
        self.events.link_failures.next = self.failed.q.val();
        self.events.protocol_errors.next = self.erred.q.val();
        self.events.sync_losses.next = self.was_in_sync.q.val() & !self.in_sync.val();
        self.events.signal_losses.next = self.was_lit.q.val() & !self.lit.val();
        self.events.sequences_in.next = self.began.val();
        self.events.sequences_out.next = self.sending.q.val() & !self.was_sending.q.val();
    }
}
