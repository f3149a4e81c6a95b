//! A fabric's verdict in words.

use bbcredit_hdl::registers::{counters as c, end_to_end};

use super::judge::{Cause, DAMAGE, Evidence, NOTABLE};
use super::outcome::percent;
use super::{FabricVerdict as Verdict, Finding};
use crate::driver::Code;
use crate::scenario::report::roughly;

impl Evidence<'_> {
    pub fn finding(&self) -> Finding {
        let (plan, trails) = (self.plan, self.trails());
        let never_up = self.record.never_up.map(|port| (Verdict::LinkDown, port));
        let breakdown = never_up.or(self.breakdowns().first().copied());
        let mut found = Finding { breakdown: breakdown.map(|(verdict, _)| verdict), ..Finding::default() };
        match never_up.or_else(|| self.cause(&trails)) {
            None => found.summary.push(format!("No port waits for credit for {} of the time.", percent(NOTABLE))),
            Some(cause @ (verdict, root)) => {
                let is_named = !matches!(verdict, Verdict::Deadlock | Verdict::Undecided);
                (found.verdict, found.summary) = (verdict, self.grounds(cause));
                found.culprit = is_named.then(|| plan.name(root).into());
                let own: Vec<_> =
                    trails.iter().filter(|trail| trail.cause == cause && verdict != Verdict::Deadlock).collect();
                if let Some(longest) = own.iter().max_by_key(|trail| trail.ports.len()) {
                    let hop = |&port: &usize| format!("{} {}", plan.name(port), percent(self.ports[port].txwait_share));
                    let hops: Vec<_> = longest.ports.iter().map(hop).collect();
                    found.summary.push(format!("TxWait leads to it: {}.", hops.join(" -> ")));
                    found.trail = longest.ports.iter().map(|&port| plan.name(port).into()).collect();
                }
                let innocent = plan.flows.iter().filter(|flow| flow.destination != root && !flow.path.contains(&root));
                let held = innocent.filter(|flow| own.iter().any(|trail| trail.ports[0] == flow.source()));
                found.victims = held.map(|flow| plan.name(flow.source()).into()).collect();
                if !found.victims.is_empty() {
                    found.summary.push(format!("Victims, whose frames do not go there: {}.", found.victims.join(", ")));
                }
            }
        }
        if let Some(cause) = breakdown.filter(|&(verdict, _)| verdict != found.verdict) {
            found.summary.push(format!("There was also {}, which cost less. {}", cause.0, self.grounds(cause)[0]));
        }
        found.cycle = self.ring();
        found.summary.extend(plan.all_ports().flat_map(|port| self.remarks(port, found.verdict)));
        found
    }

    fn ring(&self) -> Vec<String> {
        self.wire.deadlock.iter().flat_map(|(ring, ..)| ring).map(|&port| self.plan.name(port).into()).collect()
    }

    fn grounds(&self, (verdict, root): Cause) -> Vec<String> {
        let (name, other, report) = (self.plan.name(root), self.plan.name(self.plan.peer(root)), &self.ports[root]);
        let status = &report.snapshot.status;
        let state = format!("{}; {}", status.link_state.meaning(), status.login_meaning());
        let mut sentences = vec![match verdict {
            Verdict::Deadlock => return self.deadlock(),
            Verdict::CreditLoss if self.lacks_credit(root) => format!(
                "{name} lost {} of its {} credits: no frame at {other} holds them, and none is on the fibre.",
                report.credits_lost, status.tx_credits
            ),
            Verdict::CreditLoss => format!(
                "{name} lost {} credits, and waited for BB_SC to give them back.",
                self.count(root, c::BB_SCR_CREDITS_RESTORED)
            ),
            Verdict::FalseCredit => format!(
                "{name} counts excess credit: {}, recoveries: {}, link resets: {}.",
                self.count(root, c::CREDIT_EXCESS),
                self.recoveries(root),
                self.count(root, c::LINK_RESETS)
            ),
            Verdict::LinkDown if self.record.never_up.is_some() => {
                format!("The link of {name} did not come up ({state}).")
            }
            Verdict::LinkDown if !status.link_up => format!("The link of {name} was down at the end ({state})."),
            Verdict::LinkDown => format!("The link of {name} was down for {} of the time.", percent(self.down(root))),
            Verdict::Starvation => {
                format!("The culprit is {name}: it holds frames and has stopped reading. No credit is lost.")
            }
            Verdict::SlowDrain => format!(
                "The culprit is {name}: it reads slowly, so on average {:.0} of its {} buffers are full.",
                self.record.share(root, |seen| seen.buffers),
                status.rx_credits
            ),
            Verdict::TooFewCredits => format!(
                "The culprit is {name}: nothing holds its frames up, but {} credits do not cover {}.",
                status.tx_credits,
                self.plan.cable(root).distance
            ),
            Verdict::Oversubscribed => {
                format!("The culprit is {name}: it is {} busy, and more is offered.", percent(report.utilization()))
            }
            Verdict::FrameLoss => format!("Frames from {name} reach {other} damaged, cut short or not at all."),
            _ => format!("Frames wait for {name}, and neither its load nor its distance explains that."),
        }];
        if verdict == Verdict::FalseCredit && self.plan.cable(root).extender_buffers.is_some() && status.bb_sc_n > 0 {
            sentences.push(
                "Its checkpoints count the far port's R_RDYs, and it gets the extender's. Set bb_sc_n to 0.".into(),
            );
        }
        sentences
    }

    fn deadlock(&self) -> Vec<String> {
        let (ring, Some((_, since, stands))) = (self.ring(), &self.wire.deadlock) else { return Vec::new() };
        let since = roughly(self.plan.speed.time(since.saturating_sub(self.wire.traffic_start)));
        let end = if *stands {
            "It still stands at the end."
        } else {
            "A drop or a reset broke it, and the routes can form it again."
        };
        vec![
            format!("From {since}, each of these waits on the next: {} -> {}.", ring.join(" -> "), ring[0]),
            "No credit is lost and no device is to blame: a frame in the ring holds every credit.".into(),
            end.into(),
        ]
    }

    /// What is worth knowing of a port whatever the verdict.
    fn remarks(&self, port: usize, verdict: Verdict) -> Vec<String> {
        let (name, report, mut remarks) = (self.plan.name(port), &self.ports[port], Vec::new());
        let is_said = verdict == Verdict::LinkDown && report.snapshot.status.link_up;
        if port < self.plan.peer(port) && self.down(port) >= NOTABLE && !is_said {
            remarks.push(format!("The link of {name} was down for {} of the time.", percent(self.down(port))));
        }
        if report.credits_lost > 0 && !self.lacks_credit(port) {
            remarks.push(format!("Credits that {name} lost and got back: {}.", report.credits_lost));
        }
        if let drops @ 1.. = self.count(port, c::TIMEOUT_DISCARDS) {
            remarks.push(format!("Frames that {name} dropped for want of credit: {drops}."));
        }
        for counter in DAMAGE.into_iter().chain([c::BB_SCS_CREDITS_RESENT]) {
            if let drops @ 1.. = self.count(port, counter) {
                remarks.push(format!("Frames that {name} counts in {}: {drops}.", counter.name));
            }
        }
        if let Some(lost @ 1..) = report.end_to_end.get(end_to_end::ACK_TIMEOUTS.name) {
            remarks.push(format!("ACKs that {name} gave up on: {lost}."));
        }
        remarks
    }
}
