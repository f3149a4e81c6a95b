//! Link states, their timers, and the reasons to leave them.

mod history;
mod opening;
mod sequences;
mod states;

use crate::prelude::*;

use crate::Width;
use crate::port::bundles::{ArrivalIn, LinkEvents};
use crate::port::symbol::Symbol;
use crate::primitives::Timer;
use crate::registers::{FailureCause, LinkState};
use history::History;
use opening::Opening;
use sequences::Sequences;
use states::States;

/// Brings the link up and resets it, and says which word fills the line.
///
/// Latency: the flags follow `state` by 1 cycle. Reset enters OL1.
#[derive(LogicBlock, Default)]
pub(super) struct Link {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub r_t_tov: Signal<In, Bits<24>>,
    pub ols_time: Signal<In, Bits<24>>,
    pub drain_timeout: Signal<In, Bits<24>>,
    pub fill_arbff: Signal<In, Bit>,
    pub arrival: ArrivalIn,
    /// Enter OL1, and stay there while this is high.
    pub go_offline: Signal<In, Bit>,
    /// Enter LR1. High only while `active`.
    pub start_reset: Signal<In, Bit>,
    pub buffer_empty: Signal<In, Bit>,
    pub line_quiet: Signal<In, Bit>,
    /// Times a wait on the active link, with the timer that is idle then.
    pub stalled: Signal<In, Bit>,
    /// That wait has lasted R_T_TOV.
    pub overdue: Signal<Out, Bit>,
    pub state: Signal<Out, LinkState>,
    pub failure_cause: Signal<Out, FailureCause>,
    pub fill: Signal<Out, Symbol>,
    pub active: Signal<Out, Bit>,
    /// The peer's words count.
    pub open: Signal<Out, Bit>,
    /// A primitive sequence is arriving, or the line is lost.
    pub interrupted: Signal<Out, Bit>,
    /// Active, and the opening IDLEs have gone.
    pub may_send: Signal<Out, Bit>,
    /// Failed or offline.
    pub down: Signal<Out, Bit>,
    /// One end or the other has been since the link was last open, which ends a login.
    pub broken: Signal<Out, Bit>,
    /// In OL1.
    pub offline: Signal<Out, Bit>,
    pub events: LinkEvents,
    history: History,
    opening: Opening,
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
    is_broken: DFF<Bit>,
    is_overdue: DFF<Bit>,
    is_offline: DFF<Bit>,
}

impl Link {
    pub fn new(width: Width) -> Self {
        Self { arrival: width.into(), sequences: Sequences::new(width), ..Self::default() }
    }
}

impl Logic for Link {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, time_limit, unsynced, lost, filling, is_active, is_sending, is_down, is_offline);
        dff_setup!(self, clock, is_broken, is_overdue);
        clock!(self, clock, history, opening, sequences, states, state_timer, sync_timer);
        self.sequences.reset.next = self.reset.val();
        for i in 0..self.arrival.repeated.words() {
            self.sequences.word[i].next = self.arrival.repeated[i].val();
        }

        self.unsynced.d.next = !self.arrival.in_sync.val() & !self.reset.val();
        self.sync_timer.tick.next = self.tick.val();
        self.sync_timer.run.next = self.unsynced.q.val();
        self.sync_timer.limit.next = self.r_t_tov.val();
        self.lost.d.next = !self.arrival.lit.val() | self.sync_timer.expired.val();

        if !self.states.holding.val() {
            self.time_limit.d.next = self.r_t_tov.val();
        } else if self.is_down.q.val() {
            self.time_limit.d.next = self.ols_time.val();
        } else {
            self.time_limit.d.next = self.drain_timeout.val();
        }
        self.state_timer.tick.next = self.tick.val();
        self.state_timer.run.next = self.states.timer_runs.val();
        self.is_overdue.d.next = self.is_sending.q.val() & self.state_timer.expired.val();
        self.state_timer.limit.next = self.time_limit.q.val();

        self.states.reset.next = self.reset.val();
        self.states.heard.next = self.sequences.heard.val();
        self.states.lost.next = self.lost.q.val();
        self.states.go_offline.next = self.go_offline.val();
        self.states.start_reset.next = self.start_reset.val() | (self.is_active.q.val() & self.opening.in_doubt.val());
        self.states.open.next = self.opening.open.val();
        self.states.stalled.next = self.stalled.val();
        self.states.buffer_empty.next = self.buffer_empty.val();
        self.states.line_quiet.next = self.line_quiet.val();
        self.states.time_reached.next = self.state_timer.reached.val();
        self.states.time_expired.next = self.state_timer.expired.val();

        self.opening.reset.next = self.reset.val();
        self.opening.state.next = self.states.state.val();
        self.opening.holding.next = self.states.holding.val();
        self.opening.settled.next = self.states.settled.val();
        self.opening.leaving.next = self.states.leaving.val();
        self.opening.awaits_idle.next = self.states.idle_activates.val();
        self.opening.heard.next = self.sequences.heard.val();
        self.opening.lost.next = self.states.line_lost.val();
        self.opening.line_quiet.next = self.line_quiet.val();
        self.opening.traffic.next = self.arrival.sof.val()
            | self.arrival.rrdy.val()
            | self.arrival.vc_rdy.val()
            | self.arrival.bb_scs.val()
            | self.arrival.bb_scr.val();

        self.history.reset.next = self.reset.val();
        self.history.state.next = self.states.state.val();
        self.history.holding.next = self.states.holding.val();
        self.history.fill.next = self.filling.q.val();
        self.history.lit.next = self.arrival.lit.val();
        self.history.in_sync.next = self.arrival.in_sync.val();
        self.history.began.next = self.sequences.began.val().get_bits::<4>(1);
        LinkEvents::link(&mut self.events, &mut self.history.events);

        self.is_broken.d.next = self.is_down.q.val()
            | self.sequences.heard.val().get_bits::<2>(1).any()
            | (self.is_broken.q.val() & !self.opening.open.val());
        self.is_active.d.next = false;
        self.is_sending.d.next = false;
        self.is_down.d.next = true;
        self.is_offline.d.next = false;
        match self.states.state.val() {
            LinkState::Active => {
                self.is_active.d.next = true;
                self.is_sending.d.next =
                    self.states.settled.val() & self.opening.open.val() & !self.opening.in_doubt.val();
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
        self.failure_cause.next = self.history.failure_cause.val();
        self.fill.next = self.filling.q.val();
        self.active.next = self.is_active.q.val();
        self.may_send.next = self.is_sending.q.val();
        self.down.next = self.is_down.q.val();
        self.offline.next = self.is_offline.q.val();
        self.open.next = self.opening.open.val();
        self.interrupted.next = self.opening.interrupted.val();
        self.broken.next = self.is_broken.q.val();
        self.overdue.next = self.is_overdue.q.val();
    }
}
