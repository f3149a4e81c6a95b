//! From what was counted and seen, to a verdict and its culprit.

use bbcredit_hdl::registers::counters as c;

use super::outcome::percent;
use super::plan::{Plan, peer};
use super::watch::Watch;
use super::{FabricPortReport, FabricVerdict as Verdict, Finding};
use crate::driver::Code;
use crate::scenario::limit::roughly;

/// A share of time spent waiting that is worth following.
const NOTABLE: f64 = 0.05;

pub(super) struct Evidence<'a> {
    pub plan: &'a Plan,
    pub watch: &'a Watch<'a>,
    pub ports: &'a [FabricPortReport],
    /// Devices that hold frames, and have read none since traffic ended.
    pub stopped: &'a [usize],
}

/// The ports that wait on each other, and what the last of them waits for.
struct Trail {
    ports: Vec<usize>,
    root: usize,
    verdict: Verdict,
}

fn finding(verdict: Verdict, culprit: Option<&str>, summary: Vec<String>) -> Finding {
    Finding { verdict, culprit: culprit.map(Into::into), summary, ..Finding::default() }
}

pub(super) fn link_down(plan: &Plan, port: usize, report: &FabricPortReport, what: &str) -> Finding {
    let (name, status) = (&plan.ports[port].name, &report.snapshot.status);
    let sentence =
        format!("The link of {name} {what} ({}; {}).", status.link_state.meaning(), status.login_status.meaning());
    finding(Verdict::LinkDown, Some(name), vec![sentence])
}

impl Evidence<'_> {
    pub fn judge(&self) -> Finding {
        let down = || {
            let port = self.ports.iter().position(|port| !port.snapshot.status.link_up)?;
            Some(link_down(self.plan, port, &self.ports[port], "was down at the end"))
        };
        let found = self.deadlock().or_else(|| self.credit_loss()).or_else(|| self.false_credit()).or_else(down);
        let mut found = found.or_else(|| self.congestion()).unwrap_or_else(|| {
            finding(
                Verdict::Healthy,
                None,
                vec![format!("No port waits for credit for {} of the time.", percent(NOTABLE))],
            )
        });
        for (port, report) in self.ports.iter().enumerate() {
            let name = self.name(port);
            if let drops @ 1.. = report.snapshot.get(c::TIMEOUT_DISCARDS) {
                found.summary.push(format!("Frames that {name} dropped for want of credit: {drops}."));
            }
            if let Some(lost @ 1..) = report.end_to_end.get(bbcredit_hdl::registers::end_to_end::ACK_TIMEOUTS.name) {
                found.summary.push(format!("ACKs that {name} gave up on: {lost}."));
            }
        }
        found
    }

    fn name(&self, port: usize) -> &str {
        &self.plan.ports[port].name
    }

    fn deadlock(&self) -> Option<Finding> {
        let deadlock = self.watch.deadlock.as_ref()?;
        let cycle: Vec<String> = deadlock.ring.iter().map(|output| self.name(output.port).into()).collect();
        let since = roughly(self.plan.speed.time(deadlock.since.saturating_sub(self.watch.offered.start)));
        let summary = vec![
            format!("From {since}, each of these waits on the next: {} -> {}.", cycle.join(" -> "), cycle[0]),
            "No credit is lost and no device is to blame: a frame in the ring holds every credit.".into(),
            if deadlock.stands {
                "It still stands at the end."
            } else {
                "A drop or a reset broke it, and the routes can form it again."
            }
            .into(),
        ];
        Some(Finding { cycle, ..finding(Verdict::Deadlock, None, summary) })
    }

    fn credit_loss(&self) -> Option<Finding> {
        let port = (0..self.ports.len()).rev().max_by_key(|&port| self.ports[port].credits_lost)?;
        let (name, other, report) = (self.name(port), self.name(peer(port)), &self.ports[port]);
        let (lost, credits) = (report.credits_lost, report.snapshot.status.tx_credits);
        let sentence = format!(
            "{name} lost {lost} of its {credits} credits: no frame at {other} holds them, and none is on the fibre."
        );
        (lost > 0).then(|| finding(Verdict::CreditLoss, Some(name), vec![sentence]))
    }

    fn false_credit(&self) -> Option<Finding> {
        let count = |port: usize, counter| self.ports[port].snapshot.get(counter);
        let is_extended = |port| self.plan.link(port).extenders().is_some();
        // Across extenders even a recovery that cannot be proved false is no sign of a loss.
        let recoveries = |port| count(port, c::BB_SCR_ACTIONS) + count(port, c::BB_SCS_ACTIONS);
        let port = (0..self.ports.len())
            .find(|&port| count(port, c::CREDIT_EXCESS) > 0 || (is_extended(port) && recoveries(port) > 0))?;
        let (name, excess, resets) = (self.name(port), count(port, c::CREDIT_EXCESS), count(port, c::LINK_RESETS));
        let mut summary = vec![format!(
            "{name} counts excess credit: {excess}, recoveries: {}, link resets: {resets}.",
            recoveries(port)
        )];
        if is_extended(port) && self.ports[port].snapshot.status.bb_sc_n > 0 {
            summary.push(
                "Its checkpoints count the far port's R_RDYs, and it gets the extender's. Set bb_sc_n to 0.".into(),
            );
        }
        Some(finding(Verdict::FalseCredit, Some(name), summary))
    }

    fn waits(&self, port: usize) -> bool {
        self.ports[port].txwait_share >= NOTABLE || self.ports[port].snapshot.get(c::TIMEOUT_DISCARDS) > 0
    }

    fn share(&self, glances: u64) -> f64 {
        glances as f64 / self.watch.glances.max(1) as f64
    }

    /// Whether frames lie in a device's buffers for longer than it takes to read them at line rate.
    fn is_slow(&self, device: usize) -> bool {
        let seen = &self.watch.ports[device];
        self.share(seen.buffers_used) > 2.0
            || self.share(seen.occupied) > 1.5 * self.ports[peer(device)].utilization() + NOTABLE
    }

    /// Follows TxWait downstream from a port that waits, to the first thing that does not.
    fn trail(&self, start: usize) -> Trail {
        let (mut ports, mut port) = (vec![start], start);
        let (root, verdict) = loop {
            let input = peer(port);
            if self.stopped.contains(&input) {
                break (input, Verdict::Starvation);
            }
            if !self.plan.ports[input].on_switch && self.is_slow(input) {
                break (input, Verdict::SlowDrain);
            }
            let outputs =
                self.watch.ports[input].blocked_by.iter().filter(|(_, glances)| self.share(**glances) >= NOTABLE);
            match outputs.max_by_key(|(_, glances)| **glances).map(|(&output, _)| output) {
                None => break (port, Verdict::TooFewCredits),
                Some(output) if !self.waits(output) || ports.contains(&output) => {
                    break (output, Verdict::Oversubscribed);
                }
                Some(output) => port = output,
            }
            ports.push(port);
        };
        Trail { ports, root, verdict }
    }

    fn congestion(&self) -> Option<Finding> {
        let starts = (0..self.ports.len()).filter(|&port| self.waits(port) || self.stopped.contains(&peer(port)));
        let trails: Vec<_> = starts.map(|port| self.trail(port)).collect();
        let gravity = |trail: &&Trail| (std::cmp::Reverse(trail.verdict as u8), trail.ports.len());
        let &Trail { ref ports, root, verdict } = trails.iter().max_by_key(gravity)?;

        let (name, report) = (self.name(root), &self.ports[root]);
        let held = self.share(self.watch.ports[root].buffers_used);
        let mut summary = vec![match verdict {
            Verdict::Starvation => {
                format!("The culprit is {name}: it holds frames and has stopped reading. No credit is lost.")
            }
            Verdict::SlowDrain => format!(
                "The culprit is {name}: it reads slowly, so on average {held:.0} of its {} buffers are full.",
                report.snapshot.status.rx_credits
            ),
            Verdict::TooFewCredits => format!(
                "The culprit is {name}: nothing holds its frames up, but {} credits do not cover {}.",
                report.snapshot.status.tx_credits,
                self.plan.link(root).distance()
            ),
            _ => format!("The culprit is {name}: it is {} busy, and more is offered.", percent(report.utilization())),
        }];
        let hop = |&port: &usize| format!("{} {}", self.name(port), percent(self.ports[port].txwait_share));
        summary.push(format!("TxWait leads to it: {}.", ports.iter().map(hop).collect::<Vec<_>>().join(" -> ")));

        let is_held = |source| trails.iter().any(|trail| (trail.ports[0], trail.root) == (source, root));
        let innocent = self.plan.flows.iter().filter(|flow| flow.destination != root && !flow.path.contains(&root));
        let victims: Vec<String> =
            innocent.filter(|flow| is_held(flow.source)).map(|flow| self.name(flow.source).into()).collect();
        if !victims.is_empty() {
            summary.push(format!("Victims, whose frames do not go there: {}.", victims.join(", ")));
        }
        let trail = ports.iter().map(|&port| self.name(port).into()).collect();
        Some(Finding { trail, victims, ..finding(verdict, Some(name), summary) })
    }
}
