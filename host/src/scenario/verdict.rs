//! Reading the ports, and holding them against the scenario.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::counters as c;

use super::expect::misses;
use super::limit::Direction;
use super::rig::Rig;
use super::runner::Runner;
use super::{Miss, Outcome, PortReport, RunError, Stall, Violation, golden};
use crate::driver::{Code, Fault, FaultKind, PortId, Snapshot, Trigger};

impl<R: Rig> Runner<'_, R> {
    pub fn reports(&mut self, still_offering: bool) -> Result<BTreeMap<PortId, PortReport>, RunError> {
        let mut reports = BTreeMap::new();
        for (port, mut snapshot) in self.snapshots()? {
            let peer = self.scenario.peer(port);
            snapshot.utilization =
                self.utilization.get(&port).copied().or(self.driver.bus().utilization(port, still_offering));
            // The sink knows only the generator's frames.
            if self.scenario.traffic.get(&peer).is_some_and(|flow| flow.replay.is_some()) {
                snapshot.sink = Snapshot::blank(port).sink;
            }
            let mut faults_injected = 0;
            for &(kind, ..) in FaultKind::ALL {
                let injector = if Fault::new(kind, Trigger::Next(1)).strikes_returns() { peer } else { port };
                faults_injected += u64::from(self.driver.port(injector)?.fault_strikes(kind)?);
            }
            let line = self.driver.bus().line(port);
            reports.insert(port, PortReport { snapshot, faults_injected, limited_by: None, line });
        }
        Ok(reports)
    }

    pub fn conclude(mut self, came_up: bool, stall: Option<Stall>) -> Result<Outcome, RunError> {
        let (scenario, speed, distance) = (self.scenario, self.speed, self.scenario.link.distance());
        let mut ports = self.reports(false)?;
        let mut summary = Vec::new();
        for (&port, flow) in scenario.traffic.iter().filter(|_| came_up) {
            let peer = scenario.peer(port);
            let (sender, receiver) = (&ports[&port].snapshot, &ports[&peer].snapshot);
            let (sender_settings, receiver_settings) = (self.settings(port), &self.settings[&peer]);
            let explained =
                Direction { speed, distance, flow, sender, receiver, sender_settings, receiver_settings }.explain();
            if let Some(((limit, sentence), report)) = explained.zip(ports.get_mut(&port)) {
                report.limited_by = Some(limit);
                summary.push(sentence);
            }
        }

        match (&stall, scenario.expect_stall) {
            (Some(stall), false) => self.misses.push(Miss::new("the link", "no stall", &stall.message)),
            (None, true) => self.misses.push(Miss::new("the link", "a stall", "none")),
            _ => {}
        }
        self.misses.extend(scenario.expect.iter().flat_map(|(&port, wanted)| misses(port, wanted, &ports, "")));
        let mut outcome = Outcome {
            speed,
            distance,
            seed: scenario.seed(),
            cycles: ports[&PortId::A].snapshot.get(c::ELAPSED_CYCLES),
            traffic_start_cycle: 0,
            came_up,
            summary,
            stall,
            violations: ports.values().flat_map(|report| sink_violations(&report.snapshot)).collect(),
            misses: self.misses,
            digest: None,
            notes: self.notes,
            ports,
            marks: Vec::new(),
            first_change: None,
        };
        self.driver.bus().conclude(&mut outcome)?;
        if let Some((miss, cycle)) = golden::check(scenario, &outcome) {
            outcome.misses.push(miss);
            outcome.first_change = cycle.map(|cycle| outcome.traffic_start_cycle.saturating_add(cycle));
        }
        Ok(outcome)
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
