//! Link states, their timers, and the reasons to leave them.

mod history;
mod reset_causes;
mod sequences;
mod states;

use crate::prelude::*;

use super::transmitter::Symbol;
use crate::primitives::Timer;
use crate::registers::LinkState;
pub(super) use history::History;
pub(super) use reset_causes::ResetCauses;
use sequences::Sequences;
use states::States;

/// Brings the link up and resets it, and says which word fills the line.
///
/// Latency: the flags follow `state` by 1 cycle. Reset enters LF2.
#[derive(LogicBlock, Default)]
pub(super) struct Link {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub r_t_tov: Signal<In, Bits<24>>,
    pub ols_time: Signal<In, Bits<24>>,
    pub drain_timeout: Signal<In, Bits<24>>,
    pub fill_arbff: Signal<In, Bit>,
    /// The word received: one bit each for fill, NOS, OLS, LR and LRR.
    pub word: Signal<In, Bits<5>>,
    pub lit: Signal<In, Bit>,
    pub in_sync: Signal<In, Bit>,
    /// Enter OL1, and stay there while this is high.
    pub go_offline: Signal<In, Bit>,
    /// Enter LR1. High only while `active`.
    pub start_reset: Signal<In, Bit>,
    pub buffer_empty: Signal<In, Bit>,
    pub line_quiet: Signal<In, Bit>,
    pub state: Signal<Out, LinkState>,
    pub holding: Signal<Out, Bit>,
    pub fill: Signal<Out, Symbol>,
    pub active: Signal<Out, Bit>,
    /// Active, and the opening IDLEs have gone.
    pub may_send: Signal<Out, Bit>,
    /// Failed or offline, which ends a login.
    pub down: Signal<Out, Bit>,
    /// In OL1.
    pub offline: Signal<Out, Bit>,
    /// Strobes, with the bits of `word`: a new sequence arrived.
    pub received: Signal<Out, Bits<5>>,
    sequences: Sequences,
    states: States,
    state_timer: Timer,
    sync_timer: Timer,
    time_limit: DFF<Bits<24>>,
    unsynced: DFF<Bit>,
    lost: DFF<Bit>,
    filling: DFF<Symbol>,
    is_active: DFF<Bit>,
    is_sending: DFF<Bit>,
    is_down: DFF<Bit>,
    is_offline: DFF<Bit>,
}

impl Logic for Link {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, time_limit, unsynced, lost, filling, is_active, is_sending, is_down, is_offline);
        clock!(self, clock, sequences, states, state_timer, sync_timer);
        self.sequences.reset.next = self.reset.val();
        self.sequences.word.next = self.word.val();

        self.unsynced.d.next = !self.in_sync.val() & !self.reset.val();
        self.sync_timer.tick.next = self.tick.val();
        self.sync_timer.run.next = self.unsynced.q.val();
        self.sync_timer.limit.next = self.r_t_tov.val();
        self.lost.d.next = !self.lit.val() | self.sync_timer.expired.val();

        if !self.states.holding.val() {
            self.time_limit.d.next = self.r_t_tov.val();
        } else if self.is_offline.q.val() {
            self.time_limit.d.next = self.ols_time.val();
        } else {
            self.time_limit.d.next = self.drain_timeout.val();
        }
        self.state_timer.tick.next = self.tick.val();
        self.state_timer.run.next = self.states.timer_runs.val();
        self.state_timer.limit.next = self.time_limit.q.val();

        self.states.reset.next = self.reset.val();
        self.states.heard.next = self.sequences.heard.val();
        self.states.lost.next = self.lost.q.val();
        self.states.go_offline.next = self.go_offline.val();
        self.states.start_reset.next = self.start_reset.val();
        self.states.buffer_empty.next = self.buffer_empty.val();
        self.states.line_quiet.next = self.line_quiet.val();
        self.states.time_reached.next = self.state_timer.reached.val();
        self.states.time_expired.next = self.state_timer.expired.val();

        self.is_active.d.next = false;
        self.is_sending.d.next = false;
        self.is_down.d.next = true;
        self.is_offline.d.next = false;
        match self.states.state.val() {
            LinkState::Active => {
                self.is_active.d.next = true;
                self.is_sending.d.next = self.states.settled.val();
                self.is_down.d.next = false;
                self.filling.d.next = Symbol::Idle;
                if self.fill_arbff.val() & self.states.settled.val() {
                    self.filling.d.next = Symbol::ArbFf;
                }
            }
            LinkState::Lr1 => {
                self.is_down.d.next = false;
                self.filling.d.next = Symbol::Lr;
            }
            LinkState::Lr2 => {
                self.is_down.d.next = false;
                if !self.states.holding.val() {
                    self.filling.d.next = Symbol::Lrr;
                }
            }
            LinkState::Lr3 => {
                self.is_down.d.next = false;
                if !self.states.holding.val() {
                    self.filling.d.next = Symbol::Idle;
                }
            }
            LinkState::Ol1 => {
                self.is_offline.d.next = true;
                self.filling.d.next = Symbol::Ols;
            }
            LinkState::Ol2 => self.filling.d.next = Symbol::Lr,
            LinkState::Lf1 => self.filling.d.next = Symbol::Ols,
            _ => self.filling.d.next = Symbol::Nos,
        }

        self.state.next = self.states.state.val();
        self.holding.next = self.states.holding.val();
        self.fill.next = self.filling.q.val();
        self.active.next = self.is_active.q.val();
        self.may_send.next = self.is_sending.q.val();
        self.down.next = self.is_down.q.val();
        self.offline.next = self.is_offline.q.val();
        self.received.next = self.sequences.began.val();
    }
}
