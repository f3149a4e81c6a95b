//! Runs one variant: bring the links up, offer traffic, freeze the counters, let the fabric drain, and read.

use std::collections::BTreeMap;

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::{counters, node};

use super::bench::Bench;
use super::judge::{Evidence, link_down};
use super::model::Event;
use super::outcome::END_TO_END;
use super::plan::{Plan, peer};
use super::watch::{GLANCE_CYCLES, Watch};
use super::{FabricPortReport, FabricViolation, FlowReport, VariantOutcome};
use crate::driver::Fault;
use crate::scenario::{Action, Moment, RunError};
use crate::units::TimeSpan;

/// A `clear` or a `snapshot` has taken effect by then.
const COUNTER_CYCLES: u64 = 300;

enum Step<'a> {
    Event(&'a Event),
    Start(usize),
    Measure,
}

pub(super) fn run(plan: &Plan, seed: u64) -> Result<VariantOutcome, RunError> {
    let mut bench = Bench::new(plan, seed)?;
    let never_up = bench.bring_up();
    bench.write_all(node::FAULT_CLEAR, 0)?;
    bench.write_all(node::CLEAR, 0)?;
    bench.network.run(COUNTER_CYCLES);

    let mut watch = Watch::new(plan, &mut bench.network);
    if never_up.is_none() {
        bench.play(&mut watch, seed)?;
    }
    let end_to_end = bench.freeze(&mut watch)?;
    let stopped = bench.drain(&mut watch);
    let ports = end_to_end.into_iter().enumerate().map(|(port, registers)| bench.report(&watch, port, registers));
    let ports = ports.collect::<Result<Vec<_>, _>>()?;

    let evidence = Evidence { plan, watch: &watch, ports: &ports, stopped: &stopped };
    let mut outcome = VariantOutcome {
        name: plan.name.clone(),
        speed: plan.speed,
        duration: plan.duration,
        cycles: bench.network.cycle(),
        models: models(plan),
        finding: never_up
            .map_or_else(|| evidence.judge(), |port| link_down(plan, port, &ports[port], "did not come up")),
        traffic: flows(plan, &watch),
        ports: plan.ports.iter().map(|port| port.name.clone()).zip(ports).collect(),
        violations: bench.violations(),
        misses: Vec::new(),
    };
    outcome.misses = plan.expect.misses(plan, &outcome);
    Ok(outcome)
}

fn models(plan: &Plan) -> Vec<String> {
    let forwarding = (!plan.switches.is_empty()).then(|| format!("forwarding inside {}", plan.switches.join(", ")));
    let extended = plan.links.iter().filter(|link| link.extenders().is_some());
    forwarding
        .into_iter()
        .chain(extended.map(|link| format!("the extenders between {}", link.ends.join(" and "))))
        .collect()
}

fn flows(plan: &Plan, watch: &Watch) -> BTreeMap<String, FlowReport> {
    let reports = plan.flows.iter().zip(&watch.flows).map(|(flow, seen)| {
        let (load, rate) =
            (flow.shape.load(), seen.busy_cycles as f64 / (watch.measured.end - watch.measured.start) as f64);
        let (to, history) = (plan.ports[flow.destination].name.clone(), seen.history.clone());
        let report = FlowReport { to, load, rate, kept: rate / load, frames_delivered: seen.frames, history };
        (plan.ports[flow.source].name.clone(), report)
    });
    reports.collect()
}

impl Bench<'_> {
    /// Returns a port that did not come up.
    fn bring_up(&mut self) -> Option<usize> {
        let attempt = |port| {
            let settings = self.settings(port);
            settings.ols_time.unwrap_or_default() + settings.login_timeout.unwrap_or_default()
        };
        let longest = (0..self.plan.ports.len()).map(attempt).max().unwrap_or_default();
        let limit = self.network.cycle() + self.plan.speed.cycles(longest * 3);
        loop {
            let down = self.network.ports().iter().position(|port| !port.status().link_up);
            if down.is_none() || self.network.cycle() > limit {
                return down;
            }
            self.network.run(256);
        }
    }

    fn run_until(&mut self, watch: &mut Watch, cycle: u64) {
        while self.network.cycle() < cycle {
            self.network.run(GLANCE_CYCLES.min(cycle - self.network.cycle()));
            watch.glance(&mut self.network);
        }
    }

    fn play(&mut self, watch: &mut Watch, seed: u64) -> Result<(), RunError> {
        let plan = self.plan;
        let mut steps: Vec<_> = plan.events.iter().map(|event| (event.at, Step::Event(event))).collect();
        steps.extend(plan.flows.iter().map(|flow| (flow.shape.start.unwrap_or_default(), Step::Start(flow.source))));
        steps.extend((plan.warm_up > TimeSpan::ZERO).then_some((plan.warm_up, Step::Measure)));
        steps.sort_by_key(|(time, _)| *time);
        for (time, step) in steps {
            self.run_until(watch, watch.offered.start + plan.speed.cycles(time));
            match step {
                Step::Start(port) => self.write(port, node::TRAFFIC_START, 0)?,
                Step::Measure => self.write_all(node::CLEAR, 0)?,
                Step::Event(event) => {
                    plan.select(&event.port)
                        .into_iter()
                        .flatten()
                        .try_for_each(|port| self.happen(event, port, seed))?;
                }
            }
        }
        self.run_until(watch, watch.offered.end);
        Ok(())
    }

    fn happen(&mut self, event: &Event, port: usize, seed: u64) -> Result<(), RunError> {
        let (returns, forward): (Vec<_>, Vec<_>) = event.faults.iter().cloned().partition(Fault::strikes_returns);
        let seed = seed.wrapping_add((port as u64) << 32);
        self.drive(port, |handle| handle.configure(&event.set).and_then(|()| handle.inject(&forward, seed)))?;
        self.drive(peer(port), |handle| handle.inject(&returns, seed))?;
        match event.action {
            Some(Action::LinkReset) => self.write(port, node::LINK_RESET, 0)?,
            Some(Action::ClearCounters) => self.write(port, node::CLEAR, 0)?,
            Some(Action::PullCable) => self.network.ports_mut()[port].set_plugged(false),
            Some(Action::ReplaceCable) => self.network.ports_mut()[port].set_plugged(true),
            None => {}
        }
        Ok(())
    }

    /// Freezes the counters and stops the traffic. Returns the end-to-end registers, which no snapshot holds.
    fn freeze(&mut self, watch: &mut Watch) -> Result<Vec<BTreeMap<&'static str, u32>>, RunError> {
        let plan = self.plan;
        self.write_all(node::SNAPSHOT, 0)?;
        let mut registers = vec![BTreeMap::new(); plan.ports.len()];
        for port in (0..plan.ports.len()).filter(|&port| plan.is_class_2(port)) {
            registers[port] =
                self.drive(port, |handle| END_TO_END.iter().map(|&it| Ok((it.name, handle.read(it)?))).collect())?;
        }
        self.run_until(watch, self.network.cycle() + COUNTER_CYCLES);
        plan.flows.iter().try_for_each(|flow| self.write(flow.source, node::TRAFFIC_STOP, 0))?;
        Ok(registers)
    }

    /// Runs on until all is still, or for a quarter of the duration. Returns the devices that held frames and read none.
    fn drain(&mut self, watch: &mut Watch) -> Vec<usize> {
        let (plan, start, ports) = (self.plan, self.network.cycle(), 0..self.plan.ports.len());
        let patience = ports.clone().map(|port| watch.patience(&self.network, port)).max().unwrap_or(0);
        let limit = start + plan.speed.cycles(plan.duration / 4).max(2 * patience);
        loop {
            self.run_until(watch, self.network.cycle() + COUNTER_CYCLES);
            watch.audit(&mut self.network);
            let holds =
                |&port: &usize| !plan.ports[port].on_switch && self.network.ports()[port].status().buffers_used > 0;
            let holding: Vec<_> = ports.clone().filter(holds).collect();
            let is_quiet = holding.is_empty() && ports.clone().all(|port| watch.is_still(&self.network, port));
            if is_quiet || self.network.cycle() >= limit {
                return holding.into_iter().filter(|&port| watch.ports[port].last_read < start).collect();
            }
        }
    }

    fn report(
        &mut self,
        watch: &Watch,
        port: usize,
        end_to_end: BTreeMap<&'static str, u32>,
    ) -> Result<FabricPortReport, RunError> {
        let mut snapshot = self.drive(port, |handle| handle.last_snapshot())?;
        let share = |part: u64, whole: u64| (part as f64 / whole.max(1) as f64).min(1.0);
        let busy = snapshot.get(counters::BYTES_OUT) / 4 + GAP_WORDS as u64 * snapshot.get(counters::FRAMES_OUT);
        snapshot.utilization = Some(share(busy, snapshot.get(counters::ELAPSED_CYCLES)));
        let txwait_share = share(snapshot.get(counters::TXWAIT_TICKS), snapshot.get(counters::ELAPSED_TICKS));
        let (credits_lost, history) = (watch.ports[port].credits_lost, watch.starvation(port));
        Ok(FabricPortReport { snapshot, txwait_share, credits_lost, end_to_end, history })
    }

    fn violations(&self) -> Vec<FabricViolation> {
        let mut all = Vec::new();
        for (port, station) in self.plan.ports.iter().zip(self.network.ports()) {
            all.extend(station.monitor().violations().iter().map(|violation| FabricViolation {
                port: port.name.clone(),
                cycle: violation.cycle,
                rule: violation.rule.name(),
                detail: violation.detail.clone(),
                words: violation.words.iter().map(Moment::of).collect(),
            }));
        }
        all.sort_by_key(|violation| violation.cycle);
        all
    }
}
