//! Holding a link's record against its scenario.

use std::mem::take;

use bbcredit_hdl::registers::counters as c;

use super::{Outcome, Violation, limit, pause};
use crate::driver::Snapshot;
use crate::scenario::expect::misses;
use crate::scenario::plan::Plan;
use crate::scenario::record::{Breach, Record};
use crate::scenario::{Miss, Scenario, evidence, golden};

impl Scenario {
    /// Runs the scenario on the Verilated gateware.
    ///
    /// # Errors
    /// If the scenario is not valid, or a file cannot be read or written.
    #[cfg(feature = "sim")]
    pub fn simulate(&self, options: &crate::scenario::SimOptions) -> Result<Outcome, crate::scenario::RunError> {
        self.validate()?;
        let plan = self.plan(self.link.speed());
        if plan.is_pause() {
            plan.check_settings().map_err(crate::scenario::ScenarioError::invalid)?;
            self.link.flow.refuse(options.diagram.as_ref().map(|_| "diagram"))?;
        }
        Ok(self.judge(&plan, crate::scenario::simulator::simulate(&plan, options, &self.inputs())?))
    }

    pub(super) fn judge(&self, plan: &Plan, mut record: Record) -> Outcome {
        let (came_up, mut summary) = (record.never_up.is_none(), Vec::new());
        for flow in plan.flows.iter().filter(|_| came_up) {
            let explain = if plan.is_pause() { pause::explain } else { limit::explain };
            record.ports[flow.source()].throughput =
                plan.is_pause().then(|| pause::throughput(plan, flow, &record)).flatten();
            if let Some((limit, sentence)) = explain(plan, flow, &record) {
                record.ports[flow.source()].limited_by = Some(limit);
                summary.push(sentence);
            }
        }
        let (warnings, unstruck) = evidence::unstruck_faults(plan, &record);
        let (stall, ports, mut missed) = (record.stall.take(), take(&mut record.ports), take(&mut record.misses));
        // A scenario that counts its faults may expect none.
        missed.extend(
            unstruck.filter(|_| !self.expect.values().flatten().any(|(key, _)| key.name() == "faults_injected")),
        );
        match (&stall, self.expect_stall) {
            (Some(stall), false) => missed.push(Miss::new("the link", "no stall", &stall.message)),
            (None, true) => missed.push(Miss::new("the link", "a stall", "none")),
            _ => {}
        }
        for (id, wanted) in &self.expect {
            missed.extend(misses(plan.name(id.index()), "", wanted, &ports[id.index()].values(), &ports));
        }
        let mut outcome = Outcome {
            flow: self.link.flow,
            speed: plan.speed,
            distance: self.link.distance(),
            seed: plan.seed,
            cycles: ports[0].snapshot.get(c::ELAPSED_CYCLES),
            cycles_simulated: 0,
            traffic_start_cycle: 0,
            came_up,
            summary,
            stall,
            violations: ports.iter().flat_map(|report| sink_violations(&report.snapshot)).collect(),
            misses: missed,
            digest: None,
            notes: take(&mut record.notes),
            warnings,
            evidence: None,
            ports: self.port_ids().zip(ports).collect(),
            marks: Vec::new(),
            first_change: None,
        };
        let Some(mut wire) = record.wire.take() else { return outcome };
        let violation = |Breach { port, cycle, rule, detail, words }| Violation {
            port: plan.ports[port].id,
            cycle: Some(cycle),
            rule,
            detail,
            words,
        };
        let digest = format!("{:016x}", wire.digest);
        if let Some((miss, place)) = golden::check(self.digest.as_deref(), self.path.as_deref(), &digest, &wire.marks) {
            outcome.misses.push(miss);
            outcome.first_change = place.map(|mark| wire.traffic_start.saturating_add(mark.cycle));
        }
        outcome.evidence = Some(evidence::window(plan, &record, &wire, outcome.first_change));
        outcome.violations.splice(0..0, wire.breaches.drain(..).map(violation));
        Outcome {
            cycles: wire.cycles,
            cycles_simulated: wire.cycles_simulated,
            traffic_start_cycle: wire.traffic_start,
            digest: Some(digest),
            marks: wire.marks,
            ..outcome
        }
    }
}

/// What only the sink can see: a port that delivers the wrong thing as good.
fn sink_violations(snapshot: &Snapshot) -> impl Iterator<Item = Violation> {
    [
        ("delivered-content", snapshot.sink.sink_content_errors, "damaged frames were delivered as good"),
        ("delivered-order", snapshot.sink.sink_order_errors, "frames were delivered twice or out of order"),
    ]
    .into_iter()
    .filter(|&(_, count, _)| count > 0)
    .map(|(rule, count, what)| Violation {
        port: snapshot.port,
        cycle: None,
        rule,
        detail: format!("{count} {what}"),
        words: Vec::new(),
    })
}
