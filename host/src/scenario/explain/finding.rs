//! A fabric's verdict, its culprit and its victims.

use bbcredit_hdl::registers::counters as c;

use super::Explainer;
use crate::causes::{self, Cause, Charge, percent};
use crate::driver::Code;
use crate::scenario::report::roughly;
use crate::scenario::{FabricVerdict, Finding};

/// A share of line rate that is worth explaining.
const NOTABLE: f64 = 0.05;

impl Explainer<'_> {
    pub fn finding(&self) -> Finding {
        let (plan, names) = (self.plan, |ports: &[usize]| ports.iter().map(|&it| self.plan.name(it).into()).collect());
        let down =
            |culprit| Charge { cause: Cause::LinkDown, culprit, cost: 1.0, is_breakdown: true, trails: Vec::new() };
        let ranked = self
            .record
            .never_up
            .map_or_else(|| causes::rank(&self.ports, plan.all_ports(), NOTABLE), |it| vec![down(it)]);
        // Credit that came back before anyone waited for it is only a remark.
        let is_mended =
            |it: &Charge| it.cause == Cause::LostCredits && !it.is_breakdown && it.trails.is_empty() && it.cost == 0.0;
        let first = causes::faults(&ranked).find(|it| !is_mended(it));
        let broken = ranked.iter().filter(|it| it.is_breakdown).min_by_key(|it| it.cause);
        let ring = self.wire.and_then(|wire| wire.deadlock.as_ref()).map_or(Vec::new(), |(ring, ..)| names(ring));
        let mut found = Finding { breakdown: broken.map(|it| self.verdict(it)), cycle: ring, ..Finding::default() };
        found.summary = vec![format!("No port waits for credit for {} of the time.", percent(NOTABLE))];
        if let Some(charge @ &Charge { cause, culprit, .. }) = first {
            (found.verdict, found.summary) = (self.verdict(charge), vec![self.grounds(charge, &found.cycle)]);
            found.culprit = (!matches!(cause, Cause::Deadlock | Cause::Undecided)).then(|| plan.name(culprit).into());
            if let Some(longest) =
                charge.trails.iter().max_by_key(|trail| trail.len()).filter(|_| cause != Cause::Deadlock)
            {
                let hop = |&port: &usize| {
                    format!("{} {}", plan.name(port), percent(self.record.share(port, |it| it.waiting)))
                };
                found
                    .summary
                    .push(format!("TxWait leads to it: {}.", Vec::from_iter(longest.iter().map(hop)).join(" -> ")));
                found.trail = names(longest);
                let innocent =
                    plan.flows.iter().filter(|flow| flow.destination != culprit && !flow.path.contains(&culprit));
                let held =
                    innocent.map(|flow| flow.source()).filter(|&it| charge.trails.iter().any(|trail| trail[0] == it));
                found.victims = names(&held.collect::<Vec<_>>());
            }
            if !found.victims.is_empty() {
                found.summary.push(format!("Victims, whose frames do not go there: {}.", found.victims.join(", ")));
            }
        }
        if let Some((verdict, charge)) = found.breakdown.zip(broken).filter(|&(verdict, _)| verdict != found.verdict) {
            let at = plan.name(charge.culprit);
            found.summary.push(format!("There was also {verdict} at {at}, which cost less."));
        }
        for port in plan.all_ports() {
            let remarks = self.remarks(port, first).join(" ");
            let way = format!("{} to {}", plan.name(port), plan.name(plan.peer(port)));
            found.summary.extend((!remarks.is_empty()).then(|| format!("{way}: {remarks}")));
        }
        found
    }

    fn verdict(&self, &Charge { cause, culprit, is_breakdown, .. }: &Charge) -> FabricVerdict {
        let resent = self.count(self.plan.peer(culprit), c::BB_SCS_CREDITS_RESENT);
        match cause {
            Cause::Deadlock => FabricVerdict::Deadlock,
            Cause::LostCredits if is_breakdown || resent <= self.count(culprit, c::BB_SCR_CREDITS_RESTORED) => {
                FabricVerdict::CreditLoss
            }
            Cause::LostCredits | Cause::FrameLoss => FabricVerdict::FrameLoss,
            Cause::FalseCredit => FabricVerdict::FalseCredit,
            Cause::LinkDown => FabricVerdict::LinkDown,
            Cause::Stopped => FabricVerdict::Starvation,
            Cause::SlowDrain => FabricVerdict::SlowDrain,
            Cause::TooFewCredits | Cause::Bursts | Cause::TooFewEndToEndCredits | Cause::Thresholds => {
                FabricVerdict::TooFewCredits
            }
            Cause::Oversubscribed => FabricVerdict::Oversubscribed,
            Cause::LostXon => FabricVerdict::CreditLoss,
            Cause::Undecided | Cause::LateAcks => FabricVerdict::Undecided,
            Cause::Paced | Cause::Returns | Cause::OfferedLoad => FabricVerdict::Healthy,
        }
    }

    fn grounds(&self, charge: &Charge, ring: &[String]) -> String {
        let (port, name) = (charge.culprit, self.plan.name(charge.culprit));
        let status = &self.record.ports[port].snapshot.status;
        let state = format!("{}; {}", status.link_state.meaning(), status.login_meaning());
        let reason = causes::reason(&self.ports, charge, "the traffic");
        match (charge.cause, self.wire.and_then(|wire| Some((wire.traffic_start, wire.deadlock.as_ref()?)))) {
            (Cause::Deadlock, Some((start, &(_, since, stands)))) => format!(
                "From {}, each of these waits on the next: {} -> {name}. No credit is lost and no device is to blame. {}",
                roughly(self.plan.speed.time(since.saturating_sub(start))),
                ring.join(" -> "),
                if stands {
                    "It still stands at the end."
                } else {
                    "A drop or a reset broke it, and it can form again."
                }
            ),
            (Cause::LinkDown, _) if self.record.never_up.is_some() => {
                format!("The link of {name} did not come up ({state}).")
            }
            (Cause::LinkDown, _) if !status.link_up => format!("The link of {name} was down at the end ({state})."),
            (Cause::LinkDown, _) => format!(
                "The link of {name} was down for {} of the time.",
                percent(self.record.share(port, |it| it.down))
            ),
            (Cause::FalseCredit, _) if self.plan.cable(port).extender_buffers.is_some() && status.bb_sc_n > 0 => {
                format!(
                    "{reason}: its checkpoints count the far port's R_RDYs, and it gets the extender's. Set bb_sc_n to 0."
                )
            }
            (Cause::TooFewCredits | Cause::Bursts, _) if self.has_login(port) => {
                format!(
                    "The culprit is {name}: {reason}. They are the `credits` of its peer, {}.",
                    self.plan.name(self.plan.peer(port))
                )
            }
            (Cause::Undecided, _) => format!("No culprit is known: {reason}."),
            _ => format!("The culprit is {name}: {reason}."),
        }
    }
}
