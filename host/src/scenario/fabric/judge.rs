//! From what was counted and seen, to the cause that cost the most throughput and its culprit.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::counters as c;

use super::{FabricPortReport, FabricVerdict as Verdict};
use crate::scenario::plan::Plan;
use crate::scenario::record::{Record, Wire};
use crate::sizing::CreditLoop;

/// A share of line rate that is worth explaining.
pub(super) const NOTABLE: f64 = 0.05;
/// The same for frames dropped for want of credit, as a share of those offered to a port.
const NOTABLE_DROPS: f64 = 0.01;
/// The part of the rate that a cause predicts, which a port must reach for that cause to be named.
const CLOSE: f64 = 0.75;
/// The counters of frames that arrived unfit to deliver. A link reset explains some of the last two.
pub(super) const DAMAGE: [c::Counter; 6] =
    [c::OVERRUNS, c::CRC_ERRORS, c::TOO_LONG, c::TOO_SHORT, c::UNTERMINATED, c::ABORTED_IN];

/// A verdict, and the port at its root.
pub(super) type Cause = (Verdict, usize);

pub(in crate::scenario) struct Evidence<'a> {
    pub plan: &'a Plan,
    pub record: &'a Record,
    pub wire: &'a Wire,
    pub ports: &'a [FabricPortReport],
}

/// Ports that wait on each other, and what the last of them waits for.
pub(in crate::scenario) struct Trail {
    pub ports: Vec<usize>,
    pub cause: Cause,
}

impl Evidence<'_> {
    pub fn count(&self, port: usize, counter: c::Counter) -> u64 {
        self.ports[port].snapshot.get(counter)
    }

    pub fn down(&self, port: usize) -> f64 {
        self.record.share(port, |seen| seen.down)
    }

    /// What has broken, however little it cost: the gravest first.
    pub fn breakdowns(&self) -> Vec<Cause> {
        let first = |test: &dyn Fn(usize) -> bool| self.plan.all_ports().find(|&port| test(port));
        let lacking = self.plan.all_ports().rev().filter(|&port| self.lacks_credit(port));
        let found = [
            (Verdict::Deadlock, self.wire.deadlock.as_ref().map(|(ring, ..)| ring[0])),
            (Verdict::CreditLoss, lacking.max_by_key(|&port| self.ports[port].credits_lost)),
            (Verdict::FalseCredit, first(&|port| self.has_false_credit(port))),
            (Verdict::LinkDown, first(&|port| !self.ports[port].snapshot.status.link_up)),
            (Verdict::Starvation, first(&|port| self.is_stopped(port))),
        ];
        found.into_iter().filter_map(|(verdict, port)| Some((verdict, port?))).collect()
    }

    pub fn trails(&self) -> Vec<Trail> {
        let starts = self.plan.all_ports().filter(|&port| self.waits(port) || self.is_stopped(self.plan.peer(port)));
        starts.map(|port| self.trail(port)).collect()
    }

    /// The cause that took the most line rate. If none took much, the gravest.
    pub fn cause(&self, trails: &[Trail]) -> Option<Cause> {
        // Senders' losses add up. Those further on are the same losses seen again.
        let mut costs = BTreeMap::<Cause, (f64, f64)>::new();
        let mut charge = |cause, cost: f64, is_sender: bool| {
            let (sum, most) = costs.entry(cause).or_default();
            (*sum, *most) = (*sum + if is_sender { cost } else { 0.0 }, most.max(cost));
        };
        self.breakdowns().into_iter().for_each(|cause| charge(cause, 0.0, false));
        for &Trail { ref ports, cause } in trails {
            let start = ports[0];
            let dropped = self.dropped(start) * self.load(start).min(1.0);
            charge(cause, self.ports[start].txwait_share.max(dropped), !self.plan.ports[start].on_switch);
        }
        for port in self.plan.all_ports() {
            let (sender, outage) = (self.plan.peer(port), self.down(port) * self.load(port).min(1.0));
            if outage >= NOTABLE {
                charge(self.outage(port), outage, false);
            }
            if let damaged @ 1.. = self.damaged(port) {
                let share = damaged as f64 / self.count(sender, c::FRAMES_OUT).max(damaged) as f64;
                charge((Verdict::FrameLoss, sender), share * self.ports[sender].utilization(), false);
            }
        }
        let cost = |cause: &Cause| costs[cause].0.max(costs[cause].1);
        let dearest = |verdict: Option<Verdict>| {
            costs
                .keys()
                .rev()
                .filter(|it| verdict.is_none_or(|verdict| it.0 == verdict))
                .copied()
                .max_by(|a, b| cost(a).total_cmp(&cost(b)))
        };
        dearest(None).filter(|cause| cost(cause) >= NOTABLE).or_else(|| dearest(Some(costs.keys().next()?.0)))
    }

    /// The share of line rate that is offered through a port.
    fn load(&self, port: usize) -> f64 {
        self.plan.flows.iter().filter(|flow| flow.path.contains(&port)).map(|flow| flow.shape.load()).sum()
    }

    fn dropped(&self, port: usize) -> f64 {
        let drops = self.count(port, c::TIMEOUT_DISCARDS).saturating_sub(self.interruptions(port));
        drops as f64 / (drops + self.count(port, c::FRAMES_OUT)).max(1) as f64
    }

    fn interruptions(&self, port: usize) -> u64 {
        self.count(port, c::LINK_RESETS) + self.count(port, c::LINK_FAILURES)
    }

    /// Frames that reached a port unfit, or that a checkpoint found never to have come.
    fn damaged(&self, port: usize) -> u64 {
        let [broken @ .., cut, aborted] = DAMAGE.map(|counter| self.count(port, counter));
        let resets = self.plan.all_ports().map(|port| self.interruptions(port)).sum();
        let unseen = self.plan.cable(port).extender_buffers.map_or(self.count(port, c::BB_SCS_CREDITS_RESENT), |_| 0);
        broken.iter().sum::<u64>() + (cut + aborted).saturating_sub(resets) + unseen
    }

    /// Whether lost credit stayed lost: to the end, or until the time-out.
    pub fn lacks_credit(&self, port: usize) -> bool {
        // With some credit left, only a peer that held its frames can have kept the port at zero.
        let lost_all = self.ports[port].credits_lost >= self.ports[port].snapshot.status.tx_credits.max(1);
        let timed_out = self.count(port, c::CREDIT_LOSS) > 0 && lost_all;
        self.record.last.ports[port].credits_still_lost > 0 || timed_out
    }

    pub fn recoveries(&self, port: usize) -> u64 {
        self.count(port, c::BB_SCR_ACTIONS) + self.count(port, c::BB_SCS_ACTIONS)
    }

    /// Across extenders even a recovery that cannot be proved false is no sign of a loss.
    fn has_false_credit(&self, port: usize) -> bool {
        self.count(port, c::CREDIT_EXCESS) > 0
            || (self.plan.cable(port).extender_buffers.is_some() && self.recoveries(port) > 0)
    }

    /// Why a port's link was down.
    fn outage(&self, port: usize) -> Cause {
        let ends = [port.min(self.plan.peer(port)), port.max(self.plan.peer(port))];
        let blame = |verdict, test: &dyn Fn(usize) -> bool| Some((verdict, ends.into_iter().find(|&end| test(end))?));
        let timed_out = || ends.into_iter().find(|&end| self.count(end, c::CREDIT_LOSS) > 0);
        blame(Verdict::FalseCredit, &|end| self.has_false_credit(end))
            .or_else(|| {
                blame(Verdict::CreditLoss, &|end| self.lacks_credit(end) && self.count(end, c::CREDIT_LOSS) > 0)
            })
            .or_else(|| blame(Verdict::Starvation, &|end| self.is_stopped(end)))
            .or_else(|| self.ring_with(timed_out()?))
            .unwrap_or((Verdict::LinkDown, ends[0]))
    }

    fn ring_with(&self, port: usize) -> Option<Cause> {
        self.wire
            .deadlock
            .as_ref()
            .filter(|(ring, ..)| ring.contains(&port))
            .map(|(ring, ..)| (Verdict::Deadlock, ring[0]))
    }

    fn waits(&self, port: usize) -> bool {
        self.ports[port].txwait_share >= NOTABLE || self.dropped(port) >= NOTABLE_DROPS
    }

    /// Whether a device holds frames, and has read none since traffic ended.
    fn is_stopped(&self, port: usize) -> bool {
        let seen = &self.record.last.ports[port];
        let has_read = seen.delivered.values().any(|from| from.last >= self.record.closing.cycle);
        !self.plan.ports[port].on_switch && seen.holds_frames && !has_read
    }

    /// The share of time for which frames lay in a device's buffers, beyond what reading them at line rate takes.
    fn lingering(&self, device: usize) -> f64 {
        let (occupied, busy) =
            (self.record.share(device, |seen| seen.occupied), self.ports[self.plan.peer(device)].utilization());
        let is_slow = self.record.share(device, |seen| seen.buffers) > 2.0 || occupied > 1.5 * busy + NOTABLE;
        if is_slow && !self.plan.ports[device].on_switch { occupied - busy } else { 0.0 }
    }

    /// The share of line rate that a port's credits allow over its round trip.
    fn window(&self, port: usize) -> f64 {
        let frame_words = self.count(port, c::BYTES_OUT) as f64 / 4.0 / self.count(port, c::FRAMES_OUT).max(1) as f64;
        let round_trip_cycles = self.plan.speed.cycles(self.plan.round_trip(port));
        CreditLoop { frame_words, round_trip_cycles, cut_through: false, width: self.plan.width() }
            .utilization(self.ports[port].snapshot.status.tx_credits.into())
    }

    /// Why a port waits, when its frames are held up at the far end for only the share `held` of the time.
    fn own_cause(&self, port: usize, held: f64) -> Cause {
        let (report, peer, window) = (&self.ports[port], self.plan.peer(port), self.window(port));
        let wanting = (report.utilization() + report.txwait_share).min(1.0) - held;
        // An extender answers frames that it may never pass on.
        let passed = |_| self.count(peer, c::FRAMES_IN) as f64 / self.count(port, c::FRAMES_OUT).max(1) as f64;
        let rate = report.utilization() * self.plan.cable(port).extender_buffers.map_or(1.0, passed);
        let is_mostly_window = wanting * (1.0 - window) >= report.txwait_share / 2.0;
        let (restored, resent) =
            (self.count(port, c::BB_SCR_CREDITS_RESTORED), self.count(peer, c::BB_SCS_CREDITS_RESENT));
        let is_bled = self.lacks_credit(port)
            && (!is_mostly_window || 2 * report.credits_lost >= report.snapshot.status.tx_credits);
        if self.has_false_credit(port) {
            (Verdict::FalseCredit, port)
        } else if resent > restored && !is_mostly_window {
            (Verdict::FrameLoss, port)
        } else if is_bled || (restored > 0 && !is_mostly_window) {
            (Verdict::CreditLoss, port)
        } else if rate >= CLOSE * window * wanting || (is_mostly_window && restored + resent > 0) {
            (Verdict::TooFewCredits, port)
        } else {
            (Verdict::Undecided, port)
        }
    }

    /// Follows TxWait downstream from a port that waits, for as long as most of it leads on.
    fn trail(&self, start: usize) -> Trail {
        let (mut ports, mut port) = (vec![start], start);
        let cause = loop {
            let (input, most) = (self.plan.peer(port), self.ports[port].txwait_share / 2.0);
            if let Some(cause) = self.ring_with(port) {
                break cause;
            }
            let lingering = self.lingering(input);
            if (lingering > 0.0 && lingering >= most) || (self.is_stopped(input) && !self.waits(port)) {
                break (if self.is_stopped(input) { Verdict::Starvation } else { Verdict::SlowDrain }, input);
            }
            let blocked =
                |&output| (output, self.record.share(input, |seen| *seen.blocked_by.get(&output).unwrap_or(&0)));
            let outputs: Vec<_> = self.record.closing.ports[input].blocked_by.keys().map(blocked).collect();
            let held = outputs.iter().map(|(_, share)| share).sum::<f64>() + lingering;
            let Some(&(output, share)) =
                outputs.iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 >= NOTABLE / 2.0 && held >= most)
            else {
                break self.own_cause(port, held);
            };
            let (wait, busy) = (self.ports[output].txwait_share, self.ports[output].utilization());
            if self.down(output) >= share.min(1.0) / 2.0 {
                break self.outage(output);
            }
            // An output that is offered more than it can carry holds frames up while it sends, too.
            let excess = self.load(output) - 1.0;
            if !self.waits(output) || ports.contains(&output) || (excess > wait && busy >= CLOSE) {
                break (
                    if busy >= CLOSE * share.min(1.0) { Verdict::Oversubscribed } else { Verdict::Undecided },
                    output,
                );
            }
            port = output;
            ports.push(port);
        };
        Trail { ports, cause }
    }
}
