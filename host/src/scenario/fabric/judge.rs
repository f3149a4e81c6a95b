//! From what was counted and seen, to a verdict and its culprit.

use bbcredit_hdl::registers::counters as c;

use super::outcome::percent;
use super::{FabricPortReport, FabricVerdict as Verdict, Finding};
use crate::driver::Code;
use crate::scenario::plan::Plan;
use crate::scenario::record::{Record, Wire};
use crate::scenario::report::roughly;
use crate::sizing::CreditLoop;

/// A share of time spent waiting that is worth following.
const NOTABLE: f64 = 0.05;
/// The part of the rate that a cause predicts, which a port must reach for that cause to be named.
const CLOSE: f64 = 0.75;
/// The counters of frames that arrived unfit to deliver.
const DAMAGE: [c::Counter; 6] = [c::OVERRUNS, c::CRC_ERRORS, c::TOO_LONG, c::TOO_SHORT, c::UNTERMINATED, c::ABORTED_IN];

pub(super) struct Evidence<'a> {
    pub plan: &'a Plan,
    pub record: &'a Record,
    pub wire: &'a Wire,
    pub ports: &'a [FabricPortReport],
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
    let sentence = format!("The link of {name} {what} ({}; {}).", status.link_state.meaning(), status.login_meaning());
    finding(Verdict::LinkDown, Some(name), vec![sentence])
}

impl Evidence<'_> {
    pub fn judge(&self) -> Finding {
        let down = || {
            let port = self.ports.iter().position(|port| !port.snapshot.status.link_up)?;
            Some(link_down(self.plan, port, &self.ports[port], "was down at the end"))
        };
        let found = self.deadlock().or_else(|| self.credit_loss()).or_else(|| self.false_credit()).or_else(down);
        let mut found = found.or_else(|| self.congestion()).or_else(|| self.frame_loss()).unwrap_or_else(|| {
            let sentence = format!("No port waits for credit for {} of the time.", percent(NOTABLE));
            finding(Verdict::Healthy, None, vec![sentence])
        });
        found.summary.extend((0..self.ports.len()).flat_map(|port| self.remarks(port)));
        found
    }

    /// What is worth knowing of a port whatever the verdict.
    fn remarks(&self, port: usize) -> Vec<String> {
        let (name, report, mut remarks) = (self.name(port), &self.ports[port], Vec::new());
        let down = self.record.share(port, |seen| seen.down);
        if port < self.plan.peer(port) && down >= NOTABLE {
            remarks.push(format!("The link of {name} was down for {} of the time.", percent(down)));
        }
        if report.credits_lost > 0 && !self.lacks_credit(port) {
            remarks.push(format!("Credits that {name} lost and got back: {}.", report.credits_lost));
        }
        if let drops @ 1.. = report.snapshot.get(c::TIMEOUT_DISCARDS) {
            remarks.push(format!("Frames that {name} dropped for want of credit: {drops}."));
        }
        for counter in DAMAGE {
            if let drops @ 1.. = report.snapshot.get(counter) {
                remarks.push(format!("Frames that {name} counts in {}: {drops}.", counter.name));
            }
        }
        if let Some(lost @ 1..) = report.end_to_end.get(bbcredit_hdl::registers::end_to_end::ACK_TIMEOUTS.name) {
            remarks.push(format!("ACKs that {name} gave up on: {lost}."));
        }
        remarks
    }

    fn name(&self, port: usize) -> &str {
        &self.plan.ports[port].name
    }

    fn deadlock(&self) -> Option<Finding> {
        let (ring, since, stands) = self.wire.deadlock.as_ref()?;
        let cycle: Vec<String> = ring.iter().map(|&port| self.name(port).into()).collect();
        let since = roughly(self.plan.speed.time(since.saturating_sub(self.wire.traffic_start)));
        let summary = vec![
            format!("From {since}, each of these waits on the next: {} -> {}.", cycle.join(" -> "), cycle[0]),
            "No credit is lost and no device is to blame: a frame in the ring holds every credit.".into(),
            if *stands {
                "It still stands at the end."
            } else {
                "A drop or a reset broke it, and the routes can form it again."
            }
            .into(),
        ];
        Some(Finding { cycle, ..finding(Verdict::Deadlock, None, summary) })
    }

    /// Whether lost credit stayed lost: to the end, or until the time-out.
    fn lacks_credit(&self, port: usize) -> bool {
        self.record.last.ports[port].credits_still_lost > 0 || self.ports[port].snapshot.get(c::CREDIT_LOSS) > 0
    }

    fn frame_loss(&self) -> Option<Finding> {
        let damaged = |&port: &usize| DAMAGE.map(|counter| self.ports[port].snapshot.get(counter)).iter().sum::<u64>();
        let port = (0..self.ports.len()).rev().max_by_key(damaged).filter(|port| damaged(port) > 0)?;
        let (sender, receiver) = (self.name(self.plan.peer(port)), self.name(port));
        let sentence =
            format!("No port waits for credit, but frames from {sender} reach {receiver} damaged or cut short.");
        Some(finding(Verdict::FrameLoss, Some(sender), vec![sentence]))
    }

    fn credit_loss(&self) -> Option<Finding> {
        let lacking = (0..self.ports.len()).rev().filter(|&port| self.lacks_credit(port));
        let port = lacking.max_by_key(|&port| self.ports[port].credits_lost)?;
        let (name, other, report) = (self.name(port), self.name(self.plan.peer(port)), &self.ports[port]);
        let (lost, credits) = (report.credits_lost, report.snapshot.status.tx_credits);
        let sentence = format!(
            "{name} lost {lost} of its {credits} credits: no frame at {other} holds them, and none is on the fibre."
        );
        (lost > 0).then(|| finding(Verdict::CreditLoss, Some(name), vec![sentence]))
    }

    fn false_credit(&self) -> Option<Finding> {
        let count = |port: usize, counter| self.ports[port].snapshot.get(counter);
        let is_extended = |port| self.plan.cable(port).extender_buffers.is_some();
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

    /// Whether a device holds frames, and has read none since traffic ended.
    fn is_stopped(&self, port: usize) -> bool {
        let seen = &self.record.last.ports[port];
        let has_read = seen.delivered.values().any(|from| from.last >= self.record.closing.cycle);
        !self.plan.ports[port].on_switch && seen.holds_frames && !has_read
    }

    /// Whether frames lie in a device's buffers for longer than it takes to read them at line rate.
    fn is_slow(&self, device: usize) -> bool {
        self.record.share(device, |seen| seen.buffers) > 2.0
            || self.record.share(device, |seen| seen.occupied)
                > 1.5 * self.ports[self.plan.peer(device)].utilization() + NOTABLE
    }

    /// Whether frames reach a port's peer about as fast as its credits and its round trip allow.
    fn is_paced_by_credits(&self, port: usize) -> bool {
        let (report, count) = (&self.ports[port], |port: usize, counter| self.ports[port].snapshot.get(counter) as f64);
        let sent = count(port, c::FRAMES_OUT).max(1.0);
        let trip = CreditLoop {
            frame_words: count(port, c::BYTES_OUT) / 4.0 / sent,
            round_trip_cycles: self.plan.speed.cycles(self.plan.round_trip(port)),
            cut_through: false,
        };
        let allowed = trip.utilization(report.snapshot.status.tx_credits.into());
        // An extender answers frames that it may never pass on.
        let passed =
            self.plan.cable(port).extender_buffers.map_or(1.0, |_| count(self.plan.peer(port), c::FRAMES_IN) / sent);
        let wanting = (report.utilization() + report.txwait_share).min(1.0);
        passed * report.utilization() >= CLOSE * allowed * wanting
    }

    /// Follows TxWait downstream from a port that waits, to the first thing that does not.
    fn trail(&self, start: usize) -> Trail {
        let (mut ports, mut port) = (vec![start], start);
        let (root, verdict) = loop {
            let input = self.plan.peer(port);
            if self.is_stopped(input) {
                break (input, Verdict::Starvation);
            }
            if !self.plan.ports[input].on_switch && self.is_slow(input) {
                break (input, Verdict::SlowDrain);
            }
            let waited =
                |&output| (output, self.record.share(input, |seen| *seen.blocked_by.get(&output).unwrap_or(&0)));
            let outputs = self.record.closing.ports[input].blocked_by.keys().map(waited).filter(|it| it.1 >= NOTABLE);
            let if_borne_out = |holds, verdict| if holds { verdict } else { Verdict::Undecided };
            match outputs.max_by(|a, b| a.1.total_cmp(&b.1)) {
                None => break (port, if_borne_out(self.is_paced_by_credits(port), Verdict::TooFewCredits)),
                Some((output, share)) if !self.waits(output) || ports.contains(&output) => {
                    let is_busy = self.ports[output].utilization() >= CLOSE * share.min(1.0);
                    break (output, if_borne_out(is_busy, Verdict::Oversubscribed));
                }
                Some((output, _)) => port = output,
            }
            ports.push(port);
        };
        Trail { ports, root, verdict }
    }

    fn congestion(&self) -> Option<Finding> {
        let starts = (0..self.ports.len()).filter(|&port| self.waits(port) || self.is_stopped(self.plan.peer(port)));
        let trails: Vec<_> = starts.map(|port| self.trail(port)).collect();
        let gravity = |trail: &&Trail| (std::cmp::Reverse(trail.verdict as u8), trail.ports.len());
        let &Trail { ref ports, root, verdict } = trails.iter().max_by_key(gravity)?;

        let (name, report) = (self.name(root), &self.ports[root]);
        let held = self.record.share(root, |seen| seen.buffers);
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
                self.plan.cable(root).distance
            ),
            Verdict::Oversubscribed => {
                format!("The culprit is {name}: it is {} busy, and more is offered.", percent(report.utilization()))
            }
            _ => format!("Frames wait for {name}, and neither its load nor its distance explains that."),
        }];
        let hop = |&port: &usize| format!("{} {}", self.name(port), percent(self.ports[port].txwait_share));
        summary.push(format!("TxWait leads to it: {}.", ports.iter().map(hop).collect::<Vec<_>>().join(" -> ")));

        let is_held = |source| trails.iter().any(|trail| (trail.ports[0], trail.root) == (source, root));
        let innocent = self.plan.flows.iter().filter(|flow| flow.destination != root && !flow.path.contains(&root));
        let victims: Vec<String> =
            innocent.filter(|flow| is_held(flow.source())).map(|flow| self.name(flow.source()).into()).collect();
        if !victims.is_empty() {
            summary.push(format!("Victims, whose frames do not go there: {}.", victims.join(", ")));
        }
        let trail = ports.iter().map(|&port| self.name(port).into()).collect();
        Some(Finding { trail, victims, ..finding(verdict, (verdict != Verdict::Undecided).then_some(name), summary) })
    }
}
