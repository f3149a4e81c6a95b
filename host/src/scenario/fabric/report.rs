//! One variant's record as its outcome.

use super::judge::Evidence;
use super::variant::PlannedVariant;
use super::{FabricPortReport, FabricViolation, FlowReport, VariantOutcome};
use crate::scenario::evidence;
use crate::scenario::plan::{Plan, PlannedFlow};
use crate::scenario::record::{Breach, Delivered, Reading, Record, Wire};
use bbcredit_hdl::registers::counters;

fn models(plan: &Plan) -> Vec<String> {
    let switches: Vec<_> = plan.switches.iter().map(|switch| switch.name.as_str()).collect();
    let forwarding = (!switches.is_empty()).then(|| format!("forwarding inside {}", switches.join(", ")));
    let extended = plan.ports.chunks(2).zip(&plan.cables).filter(|(_, cable)| cable.extender_buffers.is_some());
    let extenders = extended.map(|(ends, _)| format!("the extenders between {} and {}", ends[0].node, ends[1].node));
    forwarding.into_iter().chain(extenders).collect()
}

fn flow_report(plan: &Plan, flow: &PlannedFlow, record: &Record) -> FlowReport {
    let address = plan.ports[flow.source()].address;
    let at = |reading: &Reading| -> Delivered {
        reading.ports.get(flow.destination).and_then(|seen| seen.delivered.get(&address)).copied().unwrap_or_default()
    };
    // Timed from frame to frame where it can be, so that the history does not jump with whole frames.
    let step = |pair: &[Reading]| {
        let (before, after, span) = (at(&pair[0]), at(&pair[1]), pair[1].cycle - pair[0].cycle);
        let between = Some(after.last - before.last).filter(|&between| between < 2 * span);
        ((after.cycles - before.cycles) as f64 / between.unwrap_or(span).max(1) as f64).min(1.0)
    };
    let rate = record.share(flow.destination, |seen| seen.delivered.get(&address).map_or(0, |it| it.cycles));
    FlowReport {
        to: plan.name(flow.destination).into(),
        load: flow.shape.load(),
        rate,
        kept: rate / flow.shape.load(),
        frames_delivered: at(&record.closing).frames - at(&record.opening).frames,
        history: record.history.windows(2).map(step).collect(),
    }
}

fn port_report(port: usize, record: &Record) -> FabricPortReport {
    let report = &record.ports[port];
    let [waited, elapsed] = [counters::TXWAIT_TICKS, counters::ELAPSED_TICKS].map(|it| report.snapshot.get(it));
    let starved = |pair: &[Reading]| {
        let cycles = pair[1].ports[port].no_credit - pair[0].ports[port].no_credit;
        (cycles as f64 / (pair[1].cycle - pair[0].cycle).max(1) as f64).min(1.0)
    };
    FabricPortReport {
        snapshot: report.snapshot.clone(),
        faults_injected: report.faults_injected,
        line: report.line,
        txwait_share: (waited as f64 / elapsed.max(1) as f64).min(1.0),
        credits_lost: record.last.ports[port].credits_lost,
        end_to_end: record.end_to_end.get(&port).cloned().unwrap_or_default(),
        history: record.history.windows(2).map(starved).collect(),
    }
}

impl PlannedVariant {
    pub fn outcome(&self, record: &Record, wire: &Wire) -> VariantOutcome {
        let plan = &self.plan;
        let ports: Vec<_> = plan.all_ports().map(|port| port_report(port, record)).collect();
        let violation = |Breach { port, cycle, rule, detail, words }: &Breach| {
            let (port, detail, words) = (plan.name(*port).into(), detail.clone(), words.clone());
            FabricViolation { port, cycle: *cycle, rule, detail, words }
        };
        let (warnings, unstruck) = evidence::unstruck_faults(plan, record);
        let mut outcome = VariantOutcome {
            name: self.name.clone(),
            speed: plan.speed,
            duration: plan.window.clone().unwrap_or_default().end,
            cycles: wire.cycles,
            cycles_simulated: wire.cycles_simulated,
            evidence: evidence::window(plan, record, wire, None),
            digest: format!("{:016x}", wire.digest),
            models: models(plan),
            notes: [warnings, record.notes.clone()].concat(),
            finding: Evidence { plan, record, wire, ports: &ports }.finding(),
            traffic: plan
                .flows
                .iter()
                .map(|it| (plan.name(it.source()).into(), flow_report(plan, it, record)))
                .collect(),
            ports: plan.ports.iter().map(|port| port.name.clone()).zip(ports).collect(),
            violations: wire.breaches.iter().map(violation).collect(),
            misses: record.misses.clone(),
        };
        outcome.misses.extend(unstruck.filter(|_| !self.expect.counts_faults()));
        outcome.misses.extend(self.expect.misses(plan, &outcome));
        outcome
    }
}
