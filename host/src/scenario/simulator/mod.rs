//! The simulator as a rig.

mod agenda;
mod guests;
mod observed;
mod options;
mod pictures;
mod recording;

use std::collections::BTreeMap;
use std::path::PathBuf;

use bbcredit_sim::{Channel, Gear, LineCode, Link, Network, Node, NodeKind, Route, SimError, Station};

use super::plan::Plan;
use super::record::Record;
use super::rig::Rig;
use super::{LineReport, RunError, runner};
use crate::driver::{BusError, Snapshot};
use crate::units::TimeSpan;
use agenda::{Agenda, Cue};
use guests::Guests;
pub(super) use guests::unjudged;
pub use options::{SimOptions, Wave};
pub(crate) use pictures::plot_of_recording;
use recording::Recording;

/// Cycles between reports of progress, unless they can be leapt over.
const SLICE_CYCLES: u64 = 1 << 18;
/// Links are seen to be up at a multiple of this many cycles.
const LINK_LOOK_CYCLES: u64 = 256;
/// Steps in the history of a run with a set end.
const HISTORY_STEPS: u64 = 60;

struct Simulator<'a> {
    plan: &'a Plan,
    network: Network,
    guests: Guests,
    agenda: Agenda,
    recording: Recording,
    traffic_start: Option<u64>,
    /// The utilization of each port whose traffic was stopped.
    stopped: BTreeMap<usize, f64>,
    /// The readings so far.
    seen: Record,
}

/// Runs `plan` from power-up. No recording may replace one of `inputs`.
pub(super) fn simulate(plan: &Plan, options: &SimOptions, inputs: &[PathBuf]) -> Result<Record, RunError> {
    let mut plan = plan.clone();
    let (guests, plan) = (Guests::seat(&mut plan)?, &plan);
    let in_view = options.wave.as_ref().is_some_and(|wave| wave.internal);
    let nodes = plan
        .all_ports()
        .map(|port| guests.node(port, NodeKind::Of(plan.ports[port].spec), in_view, plan.seed_of(port)).map(Some));
    let mut network = build(plan, nodes.collect::<Result<_, _>>()?).map_err(BusError::transport)?;
    plan.all_ports().for_each(|port| guests.brief(port, network.ports_mut()[port].monitor_mut()));
    network.set_threads(options.threads);
    network.set_leaping(!options.every_cycle);
    let recording = Recording::start(plan, options, &[inputs, guests.inputs()].concat(), &mut network)?;
    let progress = |progress| options.progress.iter().for_each(|report| report(progress));
    let mut simulator = Simulator {
        plan,
        network,
        guests,
        agenda: Agenda::new(plan),
        recording,
        traffic_start: None,
        stopped: BTreeMap::new(),
        seen: Record::default(),
    };
    let mut record = runner::run(plan, &mut simulator, &progress);

    simulator.guests.listen(plan, &mut simulator.network);
    if let Err(SimError::NodeFailed(port, problem)) = simulator.network.check() {
        if record.is_err() {
            // The waveform up to here is the best clue.
            simulator.recording.finish(&mut simulator.network, simulator.traffic_start.unwrap_or_default())?;
        }
        let lines: Vec<_> =
            [format!("port {}: {problem}", plan.name(port))].into_iter().chain(simulator.guests.printed).collect();
        return Err(RunError::Halted(lines.join("\n")));
    }
    record.iter_mut().for_each(|record| simulator.guests.conclude(plan, record));
    record
}

fn build(plan: &Plan, mut nodes: Vec<Option<Box<dyn Node>>>) -> Result<Network, SimError> {
    let link = |port| {
        let (cable, peer) = (plan.cable(port), plan.peer(port));
        let mut link = Link::new(port, peer, cable.speed.cycles(cable.distance.one_way()));
        link.gear = Gear::new(cable.speed.word_rate_hz(), plan.speed.word_rate_hz());
        link.kinds = [port, peer].map(|end| NodeKind::Of(plan.ports[end].spec));
        link.extender_buffers = cable.extender_buffers;
        if plan.is_coded(port) {
            let line = link.line_code.insert(LineCode::default());
            (line.bit_error_rate, line.ppm, line.seed) = (cable.ber.unwrap_or(0.0), cable.ppm.unwrap_or(0), plan.seed);
            line.scrambling = cable.scrambling.unwrap_or(cable.speed.scrambles_frames());
        }
        link
    };
    let links: Vec<_> = plan.all_ports().step_by(2).map(link).collect();
    let mut network = Network::with_nodes(&links, |port, _| nodes[port].take().ok_or(SimError::Cabling(port)))?;
    for switch in &plan.switches {
        let route = |(&to, &(port, lane)): (&usize, _)| Route {
            destination: plan.ports[to].address,
            output: Channel { port, lane },
        };
        let routes: Vec<_> = switch.routes.iter().map(route).collect();
        network.add_switch(&switch.ports, &routes)?;
    }
    Ok(network)
}

impl Simulator<'_> {
    fn station(&mut self, port: usize) -> &mut Station {
        &mut self.network.ports_mut()[port]
    }
}

impl Rig for Simulator<'_> {
    fn select(&mut self, port: usize) {
        self.agenda.selected = port;
    }

    fn clock(&self) -> Option<TimeSpan> {
        Some(self.plan.speed.time(self.network.cycle()))
    }

    fn slice(&self) -> TimeSpan {
        self.plan.speed.time(self.network.slack().max(SLICE_CYCLES))
    }

    fn wait_for_change(&mut self, _: TimeSpan, at_most: TimeSpan) -> Result<bool, BusError> {
        self.run_until(self.network.cycle())?;
        let has_changed = self.network.run_until_stirred(self.plan.speed.cycles(at_most).max(1));
        self.network.check().map(|()| has_changed).map_err(BusError::transport)
    }

    fn wait_for_links(&mut self, _: TimeSpan, at_most: TimeSpan) -> Result<Option<bool>, BusError> {
        let end = self.network.cycle() + self.plan.speed.cycles(at_most);
        loop {
            let (now, slack) = (self.network.cycle(), self.network.slack().min(end - self.network.cycle()));
            let slack = if self.agenda.is_empty() { slack } else { 0 };
            self.run_until((now + slack.saturating_sub(LINK_LOOK_CYCLES) + 1).next_multiple_of(LINK_LOOK_CYCLES))?;
            let is_up = self.network.ports().iter().all(|station| station.status().link_up);
            if is_up || self.network.cycle() >= end {
                return Ok(Some(is_up));
            }
        }
    }

    fn act_at(&mut self, time: Option<TimeSpan>) -> bool {
        self.agenda.cursor = time.map(|time| self.plan.speed.cycles(time));
        true
    }

    fn begin(&mut self) {
        let (plan, start) = (self.plan, self.network.cycle());
        self.traffic_start = Some(start);
        self.network.ports_mut().iter_mut().for_each(Station::start_measuring);
        self.recording.traffic_starts(&mut self.network);
        for flow in plan.flows.iter().filter(|flow| plan.is_audited || plan.has_throughput(flow)) {
            self.station(flow.destination).count_deliveries();
        }
        for flow in plan.flows.iter().filter(|_| plan.rtl.is_some()) {
            self.station(flow.destination).verify_deliveries();
        }
        self.seen.opening = self.reading();
        let Some(window) = &plan.window else { return };
        let history = (0..=HISTORY_STEPS).map(|step| (window.end * step / HISTORY_STEPS, Cue::History));
        for (time, cue) in history.chain([(window.start, Cue::Open), (window.end, Cue::Close)]) {
            self.agenda.add(start + plan.speed.cycles(time), 0, cue);
        }
    }

    fn flush(&mut self) -> Result<(), RunError> {
        Ok(self.recording.flush(&mut self.network)?)
    }

    fn set_plugged(&mut self, port: usize, plugged: bool) -> Result<(), RunError> {
        self.cue(port, Cue::Plug(plugged));
        Ok(())
    }

    fn set_bit_error_rate(&mut self, port: usize, rate: f64) {
        self.cue(port, Cue::BitErrors(rate));
    }

    fn feed(&mut self, port: usize, frames: Vec<Vec<u8>>) {
        self.cue(port, Cue::Feed(frames));
    }

    fn unfed(&mut self, port: usize) -> usize {
        self.station(port).streams().waiting()
    }

    fn end_offer(&mut self, port: usize) -> bool {
        self.cue(port, Cue::EndOffer);
        true
    }

    fn utilization(&self, port: usize, until_now: bool) -> Option<f64> {
        let (station, stopped) = (&self.network.ports()[port], self.stopped.get(&port).copied());
        let usage = station.monitor().usage();
        let end = if until_now { station.gear().words(self.network.cycle()) } else { usage.busy_until };
        let first = usage.first_sof.filter(|&first| first < end && self.traffic_start.is_some());
        stopped.or(Some(first.map_or(0.0, |first| (usage.busy_cycles as f64 / (end - first) as f64).min(1.0))))
    }

    fn line(&self, port: usize) -> Option<LineReport> {
        let it = self.network.ports()[port].line_counts()?;
        Some(LineReport { bit_errors: it.bit_errors, words_added: it.words_added, words_dropped: it.words_dropped })
    }

    fn amend(&self, port: usize, snapshot: &mut Snapshot) {
        self.guests.amend(port, snapshot);
    }

    fn finish(&mut self, record: &mut Record) -> Result<(), RunError> {
        let (last, seen) = (self.reading(), std::mem::take(&mut self.seen));
        record.closing = if seen.closing.ports.is_empty() { last.clone() } else { seen.closing };
        (record.history, record.opening, record.last) = (seen.history, seen.opening, last);
        self.guests.count_credit(self.plan, &mut self.network);
        record.wire = Some(self.wire(&mut record.notes)?);
        Ok(())
    }
}
