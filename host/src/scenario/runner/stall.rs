//! What is stuck when nothing moves, and the timers that would free it.

use bbcredit_hdl::registers::{counters as c, end_to_end};

use super::Runner;
use super::settle::{LONGEST_SLOT, Look, Looks};
use crate::driver::{Code, FailureCause, LinkState, LoginMode};
use crate::scenario::report::roughly;
use crate::scenario::{Stall, Timer};
use crate::text::counted;
use crate::units::{Percent, TimeSpan};

/// 512 bits.
const QUANTUM_WORDS: u64 = 16;
/// Timers that a message tells of.
const MOST_TOLD: usize = 4;
/// The name of the timer that stands for a sink's pace.
pub(super) const SINK_TIMER: &str = "drain_hold";

impl Runner<'_> {
    fn sink_is_stopped(&self, port: usize) -> bool {
        self.settings(port).drain == Some(Percent::ZERO)
    }

    /// The link has failed over frames that the sink will never read, and so it always will.
    pub(super) fn is_jammed(&self, port: usize, looks: &Looks) -> bool {
        let status = &looks[port].snapshot.status;
        let peer_knows = !looks[self.plan.peer(port)].snapshot.status.link_up
            && looks[self.plan.peer(port)].snapshot.get(c::LINK_FAILURES) > 0;
        let failed = !status.link_up && status.failure_cause == FailureCause::BufferNotDrained;
        failed && peer_knows && status.buffers_used > 0 && self.sink_is_stopped(port)
    }

    /// Why the link is down, if the scenario itself took it down.
    fn taken_down(&self) -> Option<String> {
        let pulled = self.unplugged.first().map(|&port| format!("the cable is out of port {}", self.plan.name(port)));
        let offline = self.plan.all_ports().find(|&port| self.settings(port).online == Some(false));
        pulled.or(offline.map(|port| format!("port {} is offline", self.plan.name(port))))
    }

    /// What is stuck on a link that has been still for `still`.
    pub(super) fn stall(&self, looks: &Looks, still: TimeSpan) -> Option<Stall> {
        let first = |test: &dyn Fn(&Look) -> bool| {
            let found = looks.iter().enumerate().filter(|(_, look)| test(look));
            // A switch's port only passes a device's trouble on.
            found.min_by_key(|&(port, _)| self.plan.ports[port].on_switch).map(|(port, look)| (port, &look.snapshot))
        };
        let (sender, holder) = (first(&|look| look.has_frames), first(&|look| look.snapshot.held() > 0));
        let name = |port| self.plan.name(port);
        let held = |port: usize| {
            let frames =
                counted(looks[port].snapshot.held().into(), if self.plan.is_pause() { "byte" } else { "frame" });
            let why = match (self.plan.ports[port].on_switch, self.sink_is_stopped(port)) {
                (true, _) => "cannot pass them on",
                (_, true) => "has stopped reading",
                _ => "reads too slowly",
            };
            format!("port {} holds {frames} and {why}", name(port))
        };
        let down = first(&|look| !look.snapshot.status.link_up);
        let (port, cause) = match (self.taken_down(), down, sender, holder) {
            (Some(why), _, Some((port, _)), _) => (port, format!("port {} has frames to send, and {why}", name(port))),
            (None, Some(_), _, Some((port, it))) if it.status.failure_cause == FailureCause::BufferNotDrained => {
                (port, format!("the link failed, since {}: {}", it.status.failure_cause.meaning(), held(port)))
            }
            (None, Some(_), _, Some((port, _))) => (port, format!("a link reset cannot finish, since {}", held(port))),
            (None, Some((port, it)), ..) => {
                (port, format!("port {} is down ({})", name(port), it.status.link_state.meaning()))
            }
            (_, _, Some((port, _)), _) => {
                let peer = self.plan.peer(port);
                let (lack, why) = match &looks[peer].snapshot.pause {
                    _ if looks[port].awaits_acks => ("no end-to-end credit", "its ACKs have not come".into()),
                    Some(it) if it.holding_peer => ("is paused", held(peer)),
                    Some(_) => ("is paused", "an XON was lost".into()),
                    None if looks[peer].snapshot.held() > 0 => ("no credit", held(peer)),
                    None if let owed @ 1.. = looks[peer].held_back => {
                        ("no credit", format!("port {} holds back {}", name(peer), counted(owed.into(), "R_RDY")))
                    }
                    None => ("no credit", "its credits are lost".into()),
                };
                (port, format!("port {} has a frame waiting and {lack}, since {why}", name(port)))
            }
            (_, _, None, Some((port, _))) => (port, held(port)),
            (_, _, None, None) => return None,
        };

        let mut timers: Vec<_> = self.plan.all_ports().flat_map(|port| self.timers(port, looks, still)).collect();
        if self.plan.all_ports().any(|port| self.is_jammed(port, looks)) {
            timers.clear();
        }
        timers.sort_by_key(|timer| timer.remaining);
        // In a fabric many ports have the same.
        let effects = timers.iter().take(MOST_TOLD).map(|timer| format!(" {}", timer.effect));
        let outlook = if timers.is_empty() { " No timer would end it.".into() } else { effects.collect::<String>() };
        let message = format!("{} stalled: {cause}.{outlook}", self.plan.subject().replacen('t', "T", 1));
        Some(Stall { port: self.plan.ports[port].id, message, timers })
    }

    fn timers(&self, port: usize, looks: &Looks, still: TimeSpan) -> Vec<Timer> {
        let (look, speed) = (&looks[port], self.plan.speed_of(port));
        let (settings, status) = (self.settings(port), &look.snapshot.status);
        let starved = status.link_up && look.snapshot.tx_credit_remaining == 0;
        // The longest spell is at least the present one, so no timer is given up on too early.
        let spell = still.max(TimeSpan::TXWAIT_TICK * look.snapshot.longest_zero_credit_ticks.into());
        let mut timers = Vec::new();
        let mut add = |running: bool, name, period: Option<TimeSpan>, elapsed, (what, effect)| {
            if let Some(period) = period.filter(|&period| running && period > TimeSpan::ZERO) {
                let effect =
                    format!("Port {}'s {what} would {effect} after {}.", self.plan.name(port), roughly(period));
                timers.push(Timer { name, port: look.snapshot.port, period, effect, remaining: period - elapsed });
            }
        };

        let by_role = TimeSpan::from_millis(if settings.mode == Some(LoginMode::EPort) { 1500 } else { 1000 });
        let credit_loss = settings.credit_loss_timeout.filter(|&period| period > TimeSpan::ZERO).or(Some(by_role));
        let resets = starved && settings.reset_on_credit_loss == Some(true);
        add(resets, "credit_loss_timeout", credit_loss, spell, ("credit-loss time-out", "reset the link"));
        let drop = ("congestion-drop time-out", "drop the waiting frame");
        add(look.has_frames, "congestion_drop_timeout", settings.congestion_drop_timeout, spell, drop);
        let drop_all = ("no-credit-drop time-out", "drop every frame");
        add(look.has_frames && starved, "no_credit_drop_timeout", settings.no_credit_drop_timeout, spell, drop_all);

        let ack_timeout = self.plan.flow_from(port).and_then(|flow| flow.shape.ack_timeout);
        let ack_timeout = ack_timeout.unwrap_or(TimeSpan::TXWAIT_TICK * end_to_end::ACK_TIMEOUT.default.into());
        add(
            look.awaits_acks,
            "ack_timeout",
            Some(ack_timeout),
            still,
            ("ACK time-out", "begin to take the credit back"),
        );

        let is_paused = look.has_frames && look.snapshot.pause.as_ref().is_some_and(|it| it.paused);
        let is_held = looks[self.plan.peer(port)].snapshot.pause.as_ref().is_some_and(|it| it.holding_peer);
        let asked =
            self.settings(self.plan.peer(port)).pause_quanta.map(|it| speed.time(u64::from(it) * QUANTUM_WORDS));
        let paused_for = still.max(look.snapshot.time(c::TXWAIT_TICKS));
        add(is_paused && !is_held, "pause_quanta", asked, paused_for, ("pause", "run out"));
        add(
            is_paused && is_held,
            "pause_timeout",
            settings.pause_timeout,
            paused_for,
            ("pause time-out", "drop every frame"),
        );

        let reading = settings.drain.filter(|&rate| rate > Percent::ZERO).map(|rate| {
            settings.drain_hold.unwrap_or_default() + speed.time((LONGEST_SLOT as f64 / rate.fraction()) as u64)
        });
        add(look.snapshot.held() > 0, SINK_TIMER, reading, still, ("sink", "free a buffer"));

        let recovering = !status.link_up && self.taken_down().is_none();
        let (name, period, effect) = match (status.link_state, status.buffers_used) {
            (LinkState::Active, _) => {
                ("login_timeout", settings.login_timeout, ("login time-out", "start the link again"))
            }
            (LinkState::Ol1, _) => ("ols_time", settings.ols_time, ("OLS time", "start the link again")),
            (_, 0) => ("r_t_tov", settings.r_t_tov, ("R_T_TOV", "start the link again")),
            _ => ("drain_timeout", settings.drain_timeout, ("drain time-out", "fail the link")),
        };
        add(recovering, name, period, still, effect);
        timers
    }
}
