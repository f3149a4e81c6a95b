//! The end of a run: waiting for the traffic to drain, or finding that it never will.

use bbcredit_hdl::protocol::{GAP_WORDS, MAX_FRAME_WORDS};
use bbcredit_hdl::registers::{counters as c, end_to_end};

use super::stall::SINK_TIMER;
use super::{READING_CLOCKS, Runner};
use crate::driver::{Code, Snapshot};
use crate::scenario::RunError;
use crate::units::TimeSpan;

pub(super) const LONGEST_SLOT: u64 = (MAX_FRAME_WORDS + GAP_WORDS) as u64;
/// The user's design is given this long to send the R_RDYs that it holds back. No longer hold can be stated.
const LONGEST_HOLD_CLOCKS: u64 = 1 << 20;
const LONGEST_STEP_CYCLES: u64 = 1 << 18;
/// The longest that a board is left alone while a timer runs.
const LONGEST_BLIND_WAIT: TimeSpan = TimeSpan::from_millis(500);

/// One port as the wait sees it.
pub(super) struct Look {
    pub snapshot: Snapshot,
    /// Frames taken from the generator or the replay.
    taken: u64,
    pub has_frames: bool,
    /// It has those, and no end-to-end credit.
    pub awaits_acks: bool,
    /// The R_RDYs that the user's design owes and has not sent.
    pub held_back: u32,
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

    /// The generator is leaving its gap, and will go on by itself.
    fn is_pausing(&self) -> bool {
        let status = &self.snapshot.status;
        status.traffic_busy && status.link_up && self.snapshot.may_send() && !self.awaits_acks
    }
}

/// By port.
pub(super) type Looks = [Look];

impl Runner<'_> {
    fn look(&mut self) -> Result<Vec<Look>, RunError> {
        let (plan, end, mut looks) = (self.plan, self.now() + self.plan.clocks(READING_CLOCKS), Vec::new());
        self.freeze_counters()?;
        for (port, snapshot) in self.each(|port| port.last_snapshot())?.into_iter().enumerate() {
            let shape = plan.flow_from(port).map(|flow| &flow.shape);
            let is_replay = shape.is_some_and(|it| it.replay.is_some());
            let unfed = if is_replay { self.rig.unfed(port) as u64 } else { 0 };
            let taken = if is_replay { self.offers.quotas[&port] - unfed } else { snapshot.traffic_taken.into() };
            let is_forwarding = plan.ports[port].on_switch && snapshot.status.tx_waiting;
            let has_frames = unfed > 0 || snapshot.status.traffic_busy || is_forwarding;
            let awaits_acks = match shape.filter(|it| it.class == Some(2) && has_frames) {
                Some(shape) => {
                    let credits = shape.ee_credits.unwrap_or(end_to_end::EE_CREDITS.default);
                    self.port(port).read(end_to_end::EE_OUTSTANDING)? >= credits
                }
                None => false,
            };
            // Without discards, the last frame's own gap gives a sharper end than this poll does.
            if !has_frames && snapshot.get(c::TIMEOUT_DISCARDS) > 0 {
                self.end_offer(port);
            }
            let owed = snapshot.status.rx_credits.saturating_sub(snapshot.rx_credit_remaining + snapshot.held());
            let held_back = if plan.ports[port].spec.guest.is_some() && snapshot.status.link_up { owed } else { 0 };
            looks.push(Look { snapshot, taken, has_frames, awaits_acks, held_back });
        }
        let sent = self.offers.quotas.iter().map(|(&port, &quota)| looks[port].taken as f64 / quota as f64);
        self.progress.fraction = sent.reduce(f64::min).unwrap_or(1.0);
        self.progress.phase = if self.progress.fraction < 1.0 { "sending" } else { "draining" };
        self.wait_until(end, None).map(|()| looks)
    }

    /// Fixes the utilization of a port whose traffic has no set end.
    fn end_offer(&mut self, port: usize) {
        if let Some((flow, share)) = self.plan.flow_from(port).zip(self.rig.utilization(port, true))
            && !self.record.offered.contains_key(&port)
        {
            self.offers.utilization.insert(port, share);
            self.record.offered.insert(port, self.now() - flow.shape.start);
        }
    }

    /// Runs until nothing is left to happen, or nothing can within the plan's patience.
    pub(super) fn settle(&mut self) -> Result<(), RunError> {
        let (plan, patience, mut began) = (self.plan, self.plan.patience, self.now());
        // Whatever is on its way shows in some counter within this time, and the audits know what credit is lost.
        let quiet = |port| plan.round_trip(port) + plan.speed_of(port).time(5 * LONGEST_SLOT);
        let quiet = plan.all_ports().map(quiet).max().unwrap_or_default();
        let deadline = plan.deadline().map(|it| it.max(began + (quiet + plan.clocks(READING_CLOCKS)) * 3));
        let longest_hold = quiet + plan.clocks(LONGEST_HOLD_CLOCKS);
        let (mut moved, mut progressed, mut before) = (began, began, Vec::new());
        loop {
            let (now, looks) = (self.now(), self.look()?);
            if !looks.iter().map(Look::motion).eq(before.iter().map(Look::motion)) {
                moved = now;
            }
            if !looks.iter().map(Look::progress).eq(before.iter().map(Look::progress))
                || looks.iter().any(Look::is_pausing)
            {
                (moved, progressed) = (now, now);
            }
            let still = now - moved;
            // A link that fails and comes up for ever is never still.
            let is_looping = now - progressed > patience * 3 + quiet * 40
                || plan.all_ports().any(|port| self.is_jammed(port, &looks));
            if (quiet..longest_hold).contains(&still) && looks.iter().any(|look| look.held_back > 0) {
                self.wait_for_change(quiet, deadline.unwrap_or(moved + longest_hold))?;
                began = self.now();
            } else if still >= quiet || is_looping {
                let Some(stall) = self.stall(&looks, still) else { return Ok(()) };
                // A sink that is only slow has until the deadline.
                let is_slow = deadline.is_some() && stall.timers.iter().any(|timer| timer.name == SINK_TIMER);
                let hope = stall.timers.first().is_some_and(|timer| timer.remaining <= patience);
                if !is_slow && (is_looping || !hope || still > patience + quiet) {
                    plan.all_ports().filter(|&port| looks[port].has_frames).for_each(|port| self.end_offer(port));
                    self.record.stall = Some(stall);
                    return Ok(());
                }
                self.progress.phase = "waiting for a timer";
                let step = stall.timers[0].remaining.max(still / 2).min(LONGEST_BLIND_WAIT).max(quiet / 4);
                self.wait_for_change(step, deadline.unwrap_or(moved + patience + quiet * 2))?;
                began = self.now();
            } else {
                let step = ((now - began) / 32).max(quiet / 4).min(plan.speed.time(LONGEST_STEP_CYCLES));
                self.wait_until(now + step, None)?;
            }
            if deadline.is_some_and(|deadline| self.now() >= deadline) {
                return Ok(());
            }
            before = looks;
        }
    }

    /// Waits until some port does something new, or until `time`. On a board it waits for `step`.
    fn wait_for_change(&mut self, step: TimeSpan, time: TimeSpan) -> Result<(), RunError> {
        loop {
            let has_changed = self.rig.wait_for_change(step, (time - self.now()).min(self.rig.slice()))?;
            self.has_waited(step)?;
            if has_changed || self.now() >= time {
                return Ok(());
            }
        }
    }
}
