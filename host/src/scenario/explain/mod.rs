//! A run's record before the judge, and its answer as a link's summary and a fabric's finding.

mod figures;
mod finding;
mod remarks;

use bbcredit_hdl::registers::counters::Counter;

use super::Limit;
use super::plan::Plan;
use super::record::{Record, Wire};
use crate::causes::{self, Cause, Charge, Credit, Figures};

pub(super) struct Explainer<'a> {
    plan: &'a Plan,
    record: &'a Record,
    wire: Option<&'a Wire>,
    ports: Vec<Figures>,
}

impl<'a> Explainer<'a> {
    pub fn new(plan: &'a Plan, record: &'a Record) -> Self {
        let mut explainer = Self { plan, record, wire: record.wire.as_ref(), ports: Vec::new() };
        explainer.ports = plan.all_ports().map(|port| explainer.figures(port)).collect();
        for flow in plan.flows.iter().filter(|flow| flow.shape.class == Some(2)) {
            explainer.ports[flow.source()].acks = Some(explainer.acks(flow));
        }
        for port in plan.all_ports() {
            // The run itself has the last word on whether its credits were enough.
            let limit = causes::limit(&explainer.ports, port).map(|charge| (charge.cause, charge.culprit));
            let has_cycled = explainer.ports[port].frames > explainer.ports[port].credit.given;
            let Credit { needed, given, .. } = &mut explainer.ports[port].credit;
            *needed = needed.zip(*given).map(|(needed, given)| match limit {
                None if has_cycled => needed.min(given),
                Some(root) if root == (Cause::TooFewCredits, port) => needed.max(given + 1),
                _ => needed,
            });
        }
        explainer
    }

    fn count(&self, port: usize, counter: Counter) -> u64 {
        self.record.ports[port].snapshot.get(counter)
    }

    /// The fewest credits that would fill a port's link with the frames that it sends.
    pub fn credits_needed(&self, port: usize) -> Option<u64> {
        self.ports[port].credit.needed
    }

    fn has_sent(&self, port: usize) -> bool {
        self.ports[port].busy.is_some() && self.ports[port].frames > Some(0) && self.record.never_up.is_none()
    }

    /// How fast a port sent, what limited it and what was lost, if it sent frames.
    pub fn summary(&self, port: usize) -> Option<String> {
        let charge = self.has_sent(port).then(|| causes::limit(&self.ports, port))?;
        let sentence = causes::sentence(&self.ports, port, charge.as_ref());
        Some([vec![sentence], self.remarks(port, charge.as_ref())].concat().join(" "))
    }

    /// What limited a port that sent frames.
    pub fn limit(&self, port: usize) -> Option<Limit> {
        let charge = self.has_sent(port).then(|| causes::limit(&self.ports, port))?;
        Some(Limit::of(charge.as_ref()))
    }
}

impl Limit {
    /// The name in reports of a port's [`causes::limit`].
    pub(crate) fn of(charge: Option<&Charge>) -> Self {
        charge.map_or(Self::LineRate, |charge| match charge.cause {
            Cause::TooFewCredits | Cause::Bursts | Cause::Undecided => Self::Credits,
            Cause::TooFewEndToEndCredits | Cause::LateAcks => Self::EndToEndCredits,
            Cause::LostCredits | Cause::FrameLoss => Self::LostCredits,
            Cause::SlowDrain | Cause::Stopped | Cause::Oversubscribed | Cause::Paced | Cause::Deadlock => Self::Drain,
            Cause::LinkDown | Cause::FalseCredit => Self::Interruptions,
            Cause::LostXon => Self::LostXon,
            Cause::Thresholds => Self::Thresholds,
            Cause::Returns => Self::Returns,
            Cause::OfferedLoad => Self::OfferedLoad,
        })
    }
}
