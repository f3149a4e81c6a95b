//! The end of a run: waiting for the link to drain, or finding that it never will.

use std::collections::BTreeMap;

use bbcredit_hdl::protocol::{GAP_WORDS, MAX_FRAME_WORDS};
use bbcredit_hdl::registers::counters as c;

use super::Runner;
use crate::driver::{Code, FailureCause, LinkState, LoginMode, Snapshot};
use crate::scenario::report::roughly;
use crate::scenario::{RunError, Stall, Timer};
use crate::text::counted;
use crate::units::{Percent, TimeSpan};

const LONGEST_SLOT: u64 = (MAX_FRAME_WORDS + GAP_WORDS) as u64;
/// 512 bits.
const QUANTUM_WORDS: u64 = 16;
const LONGEST_STEP_CYCLES: u64 = 1 << 18;
/// The longest that a board is left alone while a timer runs.
const LONGEST_BLIND_WAIT: TimeSpan = TimeSpan::from_millis(500);

/// One port as the wait sees it.
struct Look {
    snapshot: Snapshot,
    /// Frames taken from the generator or the replay.
    taken: u64,
    has_frames: bool,
}

impl Look {
    /// Changes when a user's frame gets somewhere.
    fn progress(&self) -> u64 {
        self.taken + self.snapshot.get(c::FRAMES_DELIVERED)
    }

    /// Changes when anything that matters arrives or leaves. Noise and waiting do not.
    fn motion(&self) -> [u64; 8] {
        let Self { snapshot: it, .. } = self;
        [
            self.progress(),
            it.get(c::FRAMES_IN) + it.get(c::FRAMES_OUT) + it.get(c::BYTES_IN),
            it.get(c::BB_SCS_ACTIONS) + it.get(c::BB_SCR_ACTIONS) + it.get(c::CREDIT_EXCESS),
            it.get(c::LINK_RESETS) + it.get(c::LINK_FAILURES),
            it.tx_credit_remaining.max(it.may_send().into()).into(),
            it.rx_credit_remaining.into(),
            it.held().into(),
            it.status.link_state.code().into(),
        ]
    }
}

type Looks = BTreeMap<usize, Look>;

impl Runner<'_> {
    fn look(&mut self) -> Result<Looks, RunError> {
        let mut looks = Looks::new();
        let snapshots = self.plan.all_ports().map(|port| self.port(port).snapshot()).collect::<Result<Vec<_>, _>>()?;
        for (port, snapshot) in snapshots.into_iter().enumerate() {
            let is_replay = self.plan.flow_from(port).is_some_and(|flow| flow.shape.replay.is_some());
            let unfed = if is_replay { self.rig.unfed(port) as u64 } else { 0 };
            let taken = if is_replay { self.quotas[&port] - unfed } else { snapshot.traffic_taken.into() };
            let has_frames = unfed > 0 || snapshot.status.traffic_busy;
            // Without discards, the last frame's own gap gives a sharper end than this poll does.
            if !has_frames && snapshot.get(c::TIMEOUT_DISCARDS) > 0 {
                self.end_offer(port, None);
            }
            looks.insert(port, Look { snapshot, taken, has_frames });
        }
        let sent = self.quotas.iter().map(|(port, &quota)| looks[port].taken as f64 / quota as f64).reduce(f64::min);
        self.progress.fraction = sent.unwrap_or(1.0);
        self.progress.phase = if self.progress.fraction < 1.0 { "sending" } else { "draining" };
        Ok(looks)
    }

    /// Runs until nothing is left to happen, or nothing can within the plan's patience.
    pub(super) fn settle(&mut self) -> Result<(), RunError> {
        let (plan, patience) = (self.plan, self.plan.patience);
        if plan.window.is_some() {
            return self.drain_unread();
        }
        // Whatever is on its way shows in some counter within this time.
        let quiet = plan.round_trip(0) - plan.cable(0).distance.one_way() + plan.speed.time(2 * LONGEST_SLOT);
        let mut began = self.now();
        let (mut moved, mut progressed, mut before) = (began, began, Looks::new());
        loop {
            let (looks, now) = (self.look()?, self.now());
            if !looks.values().map(Look::motion).eq(before.values().map(Look::motion)) {
                moved = now;
            }
            if !looks.values().map(Look::progress).eq(before.values().map(Look::progress))
                || looks.values().any(is_pausing)
            {
                (moved, progressed) = (now, now);
            }
            let still = now - moved;
            // A link that fails and comes up for ever is never still.
            let is_looping =
                now - progressed > patience * 3 + quiet * 40 || looks.keys().any(|&port| self.is_jammed(port, &looks));
            if still >= quiet || is_looping {
                let Some(stall) = self.stall(&looks, still) else { return Ok(()) };
                let hope = stall.timers.first().is_some_and(|timer| timer.remaining <= patience);
                if is_looping || !hope || still > patience + quiet {
                    looks.iter().filter(|(_, look)| look.has_frames).for_each(|(&port, _)| self.end_offer(port, None));
                    self.record.stall = Some(stall);
                    return Ok(());
                }
                self.progress.phase = "waiting for a timer";
                let step = stall.timers[0].remaining.max(still / 2).min(LONGEST_BLIND_WAIT).max(quiet / 4);
                self.wait_for_change(step, moved + patience + quiet * 2)?;
                began = self.now();
            } else {
                let step = ((now - began) / 32).max(quiet / 4).min(self.plan.speed.time(LONGEST_STEP_CYCLES));
                self.wait_until(now + step, None)?;
            }
            before = looks;
        }
    }

    /// The same where the counters are frozen, and a look at them would spoil them.
    fn drain_unread(&mut self) -> Result<(), RunError> {
        let quiet = self.plan.longest_round_trip() + self.plan.speed.time(5 * LONGEST_SLOT);
        let limit = self.now() + self.plan.patience.max(quiet * 2);
        self.progress.phase = "draining";
        loop {
            self.wait_until(self.now() + quiet, None)?;
            let holds = self
                .rig
                .reading()
                .ports
                .iter()
                .zip(&self.plan.ports)
                .any(|(seen, it)| seen.holds_frames && !it.on_switch);
            if (!holds && self.rig.stillness() >= quiet) || self.now() >= limit {
                return Ok(());
            }
            if self.rig.stillness() >= quiet {
                self.wait_for_change(quiet, limit)?;
            }
        }
    }

    fn sink_is_stopped(&self, port: usize) -> bool {
        self.settings(port).drain == Some(Percent::ZERO)
    }

    /// The link has failed over frames that the sink will never read, and so it always will.
    fn is_jammed(&self, port: usize, looks: &Looks) -> bool {
        let status = &looks[&port].snapshot.status;
        let peer_knows = !looks[&self.plan.peer(port)].snapshot.status.link_up
            && looks[&self.plan.peer(port)].snapshot.get(c::LINK_FAILURES) > 0;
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
    fn stall(&self, looks: &Looks, still: TimeSpan) -> Option<Stall> {
        let first = |test: &dyn Fn(&Look) -> bool| {
            looks.iter().find(|(_, look)| test(look)).map(|(&port, look)| (port, &look.snapshot))
        };
        let (sender, holder) = (first(&|look| look.has_frames), first(&|look| look.snapshot.held() > 0));
        let name = |port| self.plan.name(port);
        let held = |port: usize| {
            let frames =
                counted(looks[&port].snapshot.held().into(), if self.plan.is_pause() { "byte" } else { "frame" });
            let why = if self.sink_is_stopped(port) { "has stopped reading" } else { "reads too slowly" };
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
                let (lack, why) = match &looks[&peer].snapshot.pause {
                    Some(it) if it.holding_peer => ("is paused", held(peer)),
                    Some(_) => ("is paused", "an XON was lost".into()),
                    None if looks[&peer].snapshot.held() > 0 => ("no credit", held(peer)),
                    None => ("no credit", "its credits are lost".into()),
                };
                (port, format!("port {} has a frame waiting and {lack}, since {why}", name(port)))
            }
            (_, _, None, Some((port, _))) => (port, held(port)),
            (_, _, None, None) => return None,
        };

        let mut timers: Vec<_> = looks.keys().flat_map(|&port| self.timers(port, looks, still)).collect();
        if looks.keys().any(|&port| self.is_jammed(port, looks)) {
            timers.clear();
        }
        timers.sort_by_key(|timer| timer.remaining);
        let effects = timers.iter().map(|Timer { port, period, effect: (name, effect), .. }| {
            format!(" Port {port}'s {name} would {effect} after {}.", roughly(*period))
        });
        let outlook = if timers.is_empty() { " No timer would end it.".into() } else { effects.collect::<String>() };
        Some(Stall { port: self.plan.ports[port].id, message: format!("The link stalled: {cause}.{outlook}"), timers })
    }

    fn timers(&self, port: usize, looks: &Looks, still: TimeSpan) -> Vec<Timer> {
        let look = &looks[&port];
        let (settings, status) = (self.settings(port), &look.snapshot.status);
        let starved = status.link_up && look.snapshot.tx_credit_remaining == 0;
        // The longest spell is at least the present one, so no timer is given up on too early.
        let spell = still.max(TimeSpan::TXWAIT_TICK * look.snapshot.longest_zero_credit_ticks.into());
        let mut timers = Vec::new();
        let mut add = |running: bool, name, period: Option<TimeSpan>, elapsed, effect| {
            if let Some(period) = period.filter(|&period| running && period > TimeSpan::ZERO) {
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

        let is_paused = look.has_frames && look.snapshot.pause.as_ref().is_some_and(|it| it.paused);
        let is_held = looks[&self.plan.peer(port)].snapshot.pause.as_ref().is_some_and(|it| it.holding_peer);
        let asked = self
            .settings(self.plan.peer(port))
            .pause_quanta
            .map(|it| self.plan.speed.time(u64::from(it) * QUANTUM_WORDS));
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
            settings.drain_hold.unwrap_or_default()
                + self.plan.speed.time((LONGEST_SLOT as f64 / rate.fraction()) as u64)
        });
        add(look.snapshot.held() > 0, "drain_hold", reading, still, ("sink", "free a buffer"));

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

/// The generator is leaving its gap, and will go on by itself.
fn is_pausing(look: &Look) -> bool {
    look.has_frames && look.snapshot.status.link_up && look.snapshot.may_send() && look.snapshot.status.traffic_busy
}
