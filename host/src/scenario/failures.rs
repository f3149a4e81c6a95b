//! What a scenario expects, and the one list of what fails it.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::counters as c;
use serde::Deserialize;

use super::expect::{misses, values};
use super::plan::Plan;
use super::record::Record;
use super::{Expectations, Expected, FabricVerdict, FabricViolation, FlowReport, Miss, VariantOutcome, validate};
use crate::text::did_you_mean;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    pub verdict: Option<FabricVerdict>,
    pub culprit: Option<String>,
    pub cycle: Option<Vec<String>>,
    pub victims: Option<Vec<String>>,
    pub traffic: BTreeMap<String, BTreeMap<String, Expected>>,
    pub ports: BTreeMap<String, Expectations>,
}

impl Expect {
    fn has_key(&self, name: &str) -> bool {
        self.ports.values().flatten().any(|(key, _)| key.name() == name)
    }

    /// Whether it asks for what only audits across the ports can show.
    pub fn needs_audit(&self) -> bool {
        let of_finding = self.verdict.is_some() || self.culprit.is_some() || self.cycle.is_some();
        of_finding || self.victims.is_some() || !self.traffic.is_empty() || self.has_key("credits_lost")
    }

    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        for name in self.culprit.iter().chain(self.cycle.iter().flatten()).chain(self.ports.keys()) {
            plan.select(name)?;
        }
        let sends = |name: &&String| plan.flows.iter().any(|flow| plan.name(flow.source()) == *name);
        if let Some(name) = self.traffic.keys().chain(self.victims.iter().flatten()).find(|name| !sends(name)) {
            return Err(format!("{name:?} sends no traffic"));
        }
        let example = values(&FlowReport::default());
        for (name, (key, expected)) in self.traffic.iter().flat_map(|(name, it)| it.iter().map(move |it| (name, it))) {
            let unknown = || format!("traffic.{name}: unknown key `{key}`{}", did_you_mean(key, example.keys()));
            expected.check_type(&format!("{name}.{key}"), example.get(key).ok_or_else(unknown)?)?;
        }
        self.ports.iter().try_for_each(|(name, wanted)| validate::expectations(name, wanted, plan))
    }
}

/// Whether the scenario expects a port to count so many of `key`, at the end and on the way together.
fn expects(plan: &Plan, record: &Record, port: usize, key: &str, count: u64) -> bool {
    let at_end = plan.expect.ports.iter().filter(|(choice, _)| plan.ports[port].is_named(choice)).flat_map(|it| it.1);
    // What a reference came to is known only at the end.
    let last = || values(&record.ports[port]).get(key)?.as_f64();
    let at_end = at_end.filter(|it| it.0.name() == key).filter_map(|it| it.1.most().or_else(last));
    let on_the_way = plan.events_on(port).flat_map(|event| &event.expect).filter(|it| it.0.name() == key);
    at_end.chain(on_the_way.filter_map(|it| it.1.most())).sum::<f64>() >= count as f64
}

/// What only a sink can see: a port that delivers the wrong thing as good.
pub(super) fn bad_deliveries(plan: &Plan, record: &Record, cycle: u64) -> Vec<FabricViolation> {
    let mut found = Vec::new();
    for port in plan.all_ports() {
        let damaged = record.total(port, |it| it.sink.sink_content_errors.into());
        let damaged = damaged.max(record.last.ports.get(port).map_or(0, |seen| seen.garbled));
        // A sink follows one sender's serial numbers, and the simulator each sender's.
        let disordered = match record.last.ports.get(port).filter(|seen| seen.delivered.len() > 1) {
            Some(_) if plan.receives_replay(port) => 0,
            Some(seen) => seen.delivered.values().map(|it| u64::from(it.disordered)).sum(),
            None => record.total(port, |it| it.sink.sink_order_errors.into()),
        };
        for (rule, key, count, what) in [
            ("delivered-content", "sink_content_errors", damaged, "damaged frames were delivered as good"),
            ("delivered-order", "sink_order_errors", disordered, "frames were delivered twice or out of order"),
        ] {
            if !expects(plan, record, port, key, count) {
                let (port, detail) = (plan.name(port).into(), format!("{count} {what}"));
                found.push(FabricViolation { port, cycle, rule, detail, words: Vec::new() });
            }
        }
    }
    found
}

/// Overruns, and frames that arrive unfit although the scenario harms none.
fn losses(plan: &Plan, record: &Record, verdict: FabricVerdict) -> Vec<Miss> {
    let is_noisy = |rate: Option<f64>| rate.is_some_and(|rate| rate > 0.0);
    let is_harmed = plan.flows.iter().any(|flow| !flow.shape.faults.is_empty() || flow.shape.replay.is_some())
        || plan.cables.iter().any(|cable| is_noisy(cable.ber) || cable.ppm.is_some_and(|ppm| ppm != 0))
        || plan.events.iter().any(|it| !it.faults.is_empty() || is_noisy(it.ber) || it.breaks_link());
    let damage = [c::CRC_ERRORS, c::TOO_LONG, c::TOO_SHORT].into_iter().filter(|_| !is_harmed);
    let (mut found, mut is_expected) = (Vec::new(), false);
    for counter in [c::OVERRUNS].into_iter().chain(damage) {
        for port in plan.all_ports() {
            match record.total(port, |it| it.get(counter)) {
                0 => {}
                count if expects(plan, record, port, counter.name, count) => is_expected = true,
                count => found.push(Miss::new(format!("{}.{}", plan.name(port), counter.name), 0, count)),
            }
        }
    }
    if verdict == FabricVerdict::FrameLoss && plan.expect.verdict.is_none() && !is_harmed && !is_expected {
        found.insert(0, Miss::new("verdict", "no frame to be lost", verdict));
    }
    if plan.expect.verdict == Some(FabricVerdict::FrameLoss) { Vec::new() } else { found }
}

/// Each expectation that was not met, stated or not. `unstruck` is the miss of a run in which no fault struck.
pub(super) fn missed(plan: &Plan, record: &Record, outcome: &VariantOutcome, unstruck: Option<Miss>) -> Vec<Miss> {
    let (expect, found, mut missed) = (&plan.expect, &outcome.finding, record.misses.clone());
    // A scenario that counts its faults may expect none.
    missed.extend(unstruck.filter(|_| !expect.has_key("faults_injected")));
    match (expect.verdict, found.breakdown) {
        (Some(verdict), _) if verdict != found.verdict => missed.push(Miss::new("verdict", verdict, found.verdict)),
        (None, Some(breakdown)) if !plan.is_link && plan.expect_stall != Some(true) => {
            missed.push(Miss::new("verdict", "traffic to keep moving", breakdown));
        }
        _ => {}
    }
    // These verdicts are themselves ways to stall.
    let may_stall = expect.verdict.is_some_and(|it| it <= FabricVerdict::Starvation);
    match (&outcome.stall, plan.expect_stall) {
        (None, Some(true)) if plan.is_link || found.breakdown.is_none() => {
            missed.push(Miss::new(plan.subject(), "a stall", "none"))
        }
        (Some(_), Some(true)) | (None, _) => {}
        (Some(_), None) if may_stall => {}
        (Some(stall), _) => missed.push(Miss::new(plan.subject(), "no stall", &stall.message)),
    }
    if let Some(culprit) = expect.culprit.as_ref().filter(|&culprit| found.culprit.as_ref() != Some(culprit)) {
        missed.push(Miss::new("culprit", culprit, found.culprit.as_deref().unwrap_or("none")));
    }
    for (what, wanted, actual) in [("cycle", &expect.cycle, &found.cycle), ("victims", &expect.victims, &found.victims)]
    {
        let same = |wanted: &Vec<String>| wanted.len() == actual.len() && actual.iter().all(|it| wanted.contains(it));
        if let Some(wanted) = wanted.as_ref().filter(|wanted| !same(wanted)) {
            missed.push(Miss::new(what, format!("{wanted:?}"), format!("{actual:?}")));
        }
    }
    let port = |name: &str| outcome.ports.get(name);
    for (name, wanted) in &expect.traffic {
        missed.extend(misses(&format!("traffic.{name}"), "", wanted, &values(&outcome.traffic.get(name)), port));
    }
    for (choice, wanted) in &expect.ports {
        for name in plan.select(choice).into_iter().flatten().map(|port| plan.name(port)) {
            missed.extend(misses(name, "", wanted, &values(&port(name)), port));
        }
    }
    let mut lost = losses(plan, record, found.verdict);
    lost.retain(|loss| missed.iter().all(|miss| miss.what != loss.what));
    [missed, lost].concat()
}
