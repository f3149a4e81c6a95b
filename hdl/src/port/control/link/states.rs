use crate::prelude::*;

use crate::registers::LinkState;

/// The state table.
///
/// A state lasts until its word has been on the line for 16 cycles. Meanwhile the rules, which take
/// three cycles, catch up with it. OL1, LR2 and LR3 begin by `holding`: OL1 is deaf until its time is
/// up, and the other two go on sending their old word until the receive buffer is empty.
///
/// A loss of the line, however short, is remembered until it has been acted on. If it comes in a handshake, answers
/// to that may still be on the fibre, and would end the next one too soon. So LF2 or OL3 is then deaf at first, like OL1.
/// Reset enters OL1.
#[derive(LogicBlock, Default)]
pub(super) struct States {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Fill, NOS, OLS, LR and LRR, from bit 0.
    pub heard: Signal<In, Bits<5>>,
    /// No signal, or no sync for too long.
    pub lost: Signal<In, Bit>,
    pub go_offline: Signal<In, Bit>,
    pub start_reset: Signal<In, Bit>,
    pub buffer_empty: Signal<In, Bit>,
    pub line_quiet: Signal<In, Bit>,
    /// The IDLEs that end a handshake have come.
    pub open: Signal<In, Bit>,
    /// Runs the timer in the active state.
    pub stalled: Signal<In, Bit>,
    pub time_reached: Signal<In, Bit>,
    pub time_expired: Signal<In, Bit>,
    pub state: Signal<Out, LinkState>,
    pub holding: Signal<Out, Bit>,
    pub settled: Signal<Out, Bit>,
    pub timer_runs: Signal<Out, Bit>,
    /// IDLEs would make the link active.
    pub idle_activates: Signal<Out, Bit>,
    /// Strobe: the next state is not the active one.
    pub leaving: Signal<Out, Bit>,
    /// The line is lost, or was and that has yet to be acted on.
    pub line_lost: Signal<Out, Bit>,
    was_lost: DFF<Bit>,
    current: DFF<LinkState>,
    held: DFF<Bit>,
    dwell: DFF<Bits<5>>,
    timing: DFF<Bit>,
    // The rows of the table in which each rule applies.
    deaf: DFF<Bit>,
    fails_when_lost: DFF<Bit>,
    fails_in_time: DFF<Bit>,
    gives_up: DFF<Bit>,
    answers_lr: DFF<Bit>,
    answers_lrr: DFF<Bit>,
    awaits_idle: DFF<Bit>,
    in_active: DFF<Bit>,
    in_lf1: DFF<Bit>,
    in_ol2: DFF<Bit>,
    in_ol3: DFF<Bit>,
    to_ol1: DFF<Bit>,
    to_lf2: DFF<Bit>,
    to_ol3: DFF<Bit>,
    to_ol2: DFF<Bit>,
    to_lf1: DFF<Bit>,
    to_lr2: DFF<Bit>,
    to_lr3: DFF<Bit>,
    to_active: DFF<Bit>,
    to_lr1: DFF<Bit>,
    let_go: DFF<Bit>,
    /// The line was lost in a handshake.
    cut_short: DFF<Bit>,
    target: DFF<LinkState>,
    target_holds: DFF<Bit>,
    target_is_active: DFF<Bit>,
    moving: DFF<Bit>,
    resetting: Signal<Local, Bit>,
}

impl Logic for States {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, current, held, dwell, timing, deaf, fails_when_lost, fails_in_time, gives_up);
        dff_setup!(self, clock, answers_lr, answers_lrr, awaits_idle, in_lf1, in_ol2, in_ol3, to_ol1, to_lf2, to_ol3);
        dff_setup!(
            self,
            clock,
            to_ol2,
            to_lf1,
            to_lr2,
            to_lr3,
            to_active,
            to_lr1,
            let_go,
            target,
            target_holds,
            moving
        );
        dff_setup!(self, clock, was_lost, cut_short, in_active, target_is_active);
        self.line_lost.next = self.lost.val() | self.was_lost.q.val();
        self.was_lost.d.next = self.line_lost.val() & self.fails_when_lost.q.val() & !self.reset.val();

        self.resetting.next = (self.current.q.val() == LinkState::Lr1)
            | (self.current.q.val() == LinkState::Lr2)
            | (self.current.q.val() == LinkState::Lr3);
        if !self.dwell.q.val().get_bit(4) {
            self.dwell.d.next = self.dwell.q.val() + 1;
            if !self.line_quiet.val() {
                self.dwell.d.next = 0.into();
            }
            self.deaf.d.next = self.held.q.val() & !self.resetting.val();
            self.fails_in_time.d.next = self.resetting.val() | (self.current.q.val() == LinkState::Lf1);
            self.fails_when_lost.d.next = self.resetting.val()
                | (self.current.q.val() == LinkState::Lf1)
                | (self.current.q.val() == LinkState::Active);
            self.gives_up.d.next = (self.current.q.val() == LinkState::Ol1) | (self.current.q.val() == LinkState::Ol2);
            self.answers_lr.d.next = (self.current.q.val() != LinkState::Lr2)
                & (self.current.q.val() != LinkState::Lf2)
                & (self.current.q.val() != LinkState::Ol3);
            self.answers_lrr.d.next = (self.current.q.val() == LinkState::Active)
                | (self.current.q.val() == LinkState::Lr1)
                | (self.current.q.val() == LinkState::Lr2)
                | (self.current.q.val() == LinkState::Ol2);
            self.awaits_idle.d.next = !self.held.q.val()
                & ((self.current.q.val() == LinkState::Lr2) | (self.current.q.val() == LinkState::Lr3));
            self.in_active.d.next = self.current.q.val() == LinkState::Active;
            self.in_lf1.d.next = self.current.q.val() == LinkState::Lf1;
            self.in_ol2.d.next = self.current.q.val() == LinkState::Ol2;
            self.in_ol3.d.next = self.current.q.val() == LinkState::Ol3;
        }

        self.to_ol1.d.next = self.go_offline.val();
        self.to_lf2.d.next = (self.fails_when_lost.q.val() & self.line_lost.val())
            | (self.fails_in_time.q.val() & self.time_expired.val())
            | (self.in_ol3.q.val() & self.heard.val().get_bits::<2>(3).any());
        self.to_ol3.d.next = self.gives_up.q.val() & (self.lost.val() | self.time_expired.val());
        self.to_active.d.next = (self.heard.val().get_bit(0) | self.open.val()) & self.awaits_idle.q.val();
        self.to_lf1.d.next = self.heard.val().get_bit(1) & !self.in_lf1.q.val();
        self.to_ol2.d.next = self.heard.val().get_bit(2) & !self.in_ol2.q.val();
        self.to_lr2.d.next = self.heard.val().get_bit(3) & self.answers_lr.q.val();
        self.to_lr3.d.next = self.heard.val().get_bit(4) & self.answers_lrr.q.val();
        self.to_lr1.d.next = self.start_reset.val();
        self.cut_short.d.next = self.line_lost.val() & !self.in_active.q.val();
        self.let_go.d.next = self.held.q.val() & self.buffer_empty.val();
        if self.deaf.q.val() {
            self.to_ol1.d.next = self.go_offline.val() & !self.gives_up.q.val();
            self.to_lf2.d.next = false;
            self.to_ol3.d.next = false;
            self.to_lf1.d.next = false;
            self.to_ol2.d.next = false;
            self.to_lr2.d.next = false;
            self.let_go.d.next = self.time_reached.val();
        }

        self.moving.d.next = self.dwell.q.val().get_bit(4) & !self.moving.q.val();
        self.target_holds.d.next = false;
        self.target_is_active.d.next = false;
        if self.to_ol1.q.val() {
            self.target.d.next = LinkState::Ol1;
            self.target_holds.d.next = true;
        } else if self.to_lf2.q.val() {
            self.target.d.next = LinkState::Lf2;
            self.target_holds.d.next = self.cut_short.q.val();
        } else if self.to_ol3.q.val() {
            self.target.d.next = LinkState::Ol3;
            self.target_holds.d.next = self.cut_short.q.val();
        } else if self.let_go.q.val() {
            self.target.d.next = self.current.q.val();
        } else if self.to_lf1.q.val() {
            self.target.d.next = LinkState::Lf1;
        } else if self.to_ol2.q.val() {
            self.target.d.next = LinkState::Ol2;
        } else if self.to_lr2.q.val() {
            self.target.d.next = LinkState::Lr2;
            self.target_holds.d.next = true;
        } else if self.to_lr3.q.val() {
            self.target.d.next = LinkState::Lr3;
            self.target_holds.d.next = true;
        } else if self.to_active.q.val() {
            self.target.d.next = LinkState::Active;
            self.target_is_active.d.next = true;
        } else {
            self.target.d.next = LinkState::Lr1;
            if !self.to_lr1.q.val() {
                self.moving.d.next = false;
            }
        }

        if self.moving.q.val() {
            self.current.d.next = self.target.q.val();
            self.held.d.next = self.target_holds.q.val();
            self.awaits_idle.d.next = false;
            self.dwell.d.next = 0.into();
        }
        // The timers of LF1 and OL2 wait for the sequence that led there to stop.
        self.timing.d.next = self.dwell.q.val().get_bit(4)
            & !self.go_offline.val()
            & (self.stalled.val() | !self.in_active.q.val())
            & !(self.in_lf1.q.val() & self.heard.val().get_bit(1))
            & !(self.in_ol2.q.val() & self.heard.val().get_bit(2));
        if self.reset.val() {
            self.current.d.next = LinkState::Ol1;
            self.held.d.next = true;
            self.dwell.d.next = 0.into();
            self.moving.d.next = false;
        }

        self.state.next = self.current.q.val();
        self.holding.next = self.held.q.val();
        self.settled.next = self.dwell.q.val().get_bit(4);
        self.idle_activates.next = self.awaits_idle.q.val();
        self.leaving.next = self.moving.q.val() & !self.target_is_active.q.val();
        self.timer_runs.next = self.timing.q.val();
    }
}
