//! The simulator as a rig.

mod guests;
mod options;
mod pictures;
mod recording;

use std::path::PathBuf;

use bbcredit_hdl::registers::PORT_WINDOW;
use bbcredit_sim::{Channel, Frame, LineCode, Link, Network, Node, NodeKind, Route, SimError, Station};

use super::plan::Plan;
use super::record::{Breach, Delivered, Mark, Reading, Record, Seen, Wire};
use super::rig::Rig;
use super::{LineReport, Moment, RunError, runner};
use crate::driver::{Bus, BusError};
use crate::units::TimeSpan;
use guests::Guests;
pub use options::{SimOptions, Wave};
use recording::Recording;

/// Cycles between reports of progress, unless they can be leapt over.
const SLICE_CYCLES: u64 = 1 << 18;

struct Simulator<'a> {
    plan: &'a Plan,
    network: Network,
    selected: usize,
    recording: Recording,
    traffic_start: Option<u64>,
}

/// Runs `plan` from power-up. No recording may replace one of `inputs`.
pub(super) fn simulate(plan: &Plan, options: &SimOptions, inputs: &[PathBuf]) -> Result<Record, RunError> {
    let mut plan = plan.clone();
    let (guests, plan) = (Guests::seat(&mut plan)?, &plan);
    let in_view = options.wave.as_ref().is_some_and(|wave| wave.internal);
    let nodes = plan.all_ports().map(|port| guests.node(port, NodeKind::Of(plan.ports[port].spec), in_view).map(Some));
    let mut network = build(plan, nodes.collect::<Result<_, _>>()?).map_err(BusError::transport)?;
    plan.all_ports().for_each(|port| guests.brief(port, network.ports_mut()[port].monitor_mut()));
    network.set_threads(options.threads);
    network.set_leaping(!options.every_cycle);
    let recording = Recording::start(plan, options, &[inputs, guests.inputs()].concat(), &mut network)?;
    let progress = |progress| options.progress.iter().for_each(|report| report(progress));
    let mut simulator = Simulator { plan, network, selected: 0, recording, traffic_start: None };
    let mut record = runner::run(plan, &mut simulator, &progress);

    let mut printed = Vec::new();
    for port in plan.all_ports() {
        let again = |count| if count > 1 { format!(" ({count} times)") } else { String::new() };
        let lines = simulator.station(port).node().take_printed().into_iter();
        printed.extend(lines.map(|(line, count)| format!("Port {} printed: {line}{}", plan.name(port), again(count))));
    }
    if let Err(SimError::NodeFailed(port, problem)) = simulator.network.check() {
        if record.is_err() {
            // The waveform up to here is the best clue.
            simulator.recording.finish(&mut simulator.network, simulator.traffic_start.unwrap_or_default())?;
        }
        let lines: Vec<_> = [format!("port {}: {problem}", plan.name(port))].into_iter().chain(printed).collect();
        return Err(RunError::Halted(lines.join("\n")));
    }
    record.iter_mut().for_each(|record| record.notes.extend(guests.notes.iter().chain(&printed).cloned()));
    record
}

fn build(plan: &Plan, mut nodes: Vec<Option<Box<dyn Node>>>) -> Result<Network, SimError> {
    let link = |port| {
        let (cable, peer) = (plan.cable(port), plan.peer(port));
        let mut link = Link::new(port, peer, plan.speed.cycles(cable.distance.one_way()));
        link.kinds = [port, peer].map(|end| NodeKind::Of(plan.ports[end].spec));
        link.extender_buffers = cable.extender_buffers;
        if plan.is_coded(port) {
            let line = link.line_code.insert(LineCode::default());
            (line.bit_error_rate, line.ppm, line.seed) = (cable.ber.unwrap_or(0.0), cable.ppm.unwrap_or(0), plan.seed);
            line.scrambling = cable.scrambling.unwrap_or(plan.speed.scrambles_frames());
        }
        link
    };
    let links: Vec<_> = plan.all_ports().step_by(2).map(link).collect();
    let mut network = Network::with_nodes(&links, |port, _| nodes[port].take().ok_or(SimError::Cabling(port)))?;
    for port in plan.all_ports().filter(|&port| plan.implies_arbff(port)) {
        network.ports_mut()[port].trace_arbff_as_idle();
    }
    for (number, switch) in plan.switches.iter().enumerate() {
        let route = |(&to, &(port, lane)): (&usize, _)| Route {
            destination: plan.ports[to].address,
            output: Channel { port, lane },
        };
        let routes: Vec<_> = switch.routes.iter().map(route).collect();
        network.add_switch(&plan.ports_of(number).collect::<Vec<_>>(), &routes)?;
    }
    Ok(network)
}

impl Bus for Simulator<'_> {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        for (value, offset) in values.iter_mut().zip(address % PORT_WINDOW..) {
            *value = self.network.read(self.selected, offset).map_err(BusError::transport)?;
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.network.write(self.selected, address % PORT_WINDOW, value).map_err(BusError::transport)
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.network.run(self.plan.speed.cycles(span).max(1));
        self.network.check().map_err(BusError::transport)
    }
}

impl Simulator<'_> {
    fn station(&mut self, port: usize) -> &mut Station {
        &mut self.network.ports_mut()[port]
    }

    /// Audits across the ports keep them in step, so only a plan with a window has them.
    fn survey(&mut self) -> bbcredit_sim::Survey {
        self.plan.window.as_ref().map(|_| self.network.survey().clone()).unwrap_or_default()
    }
}

impl Rig for Simulator<'_> {
    fn select(&mut self, port: usize) {
        self.selected = port;
    }

    fn clock(&self) -> Option<TimeSpan> {
        Some(self.plan.speed.time(self.network.cycle()))
    }

    fn slice(&self) -> TimeSpan {
        self.plan.speed.time(self.network.slack().max(SLICE_CYCLES))
    }

    fn stillness(&self) -> TimeSpan {
        let stirred = self.network.ports().iter().map(Station::last_stirred).max();
        self.plan.speed.time(self.network.cycle() - stirred.unwrap_or(0))
    }

    fn wait_for_change(&mut self, _: TimeSpan, at_most: TimeSpan) -> Result<bool, BusError> {
        let has_changed = self.network.run_until_stirred(self.plan.speed.cycles(at_most).max(1));
        self.network.check().map(|()| has_changed).map_err(BusError::transport)
    }

    fn begin(&mut self) {
        self.traffic_start = Some(self.network.cycle());
        self.network.ports_mut().iter_mut().for_each(Station::start_measuring);
        self.recording.traffic_starts(&mut self.network);
        for flow in self
            .plan
            .flows
            .iter()
            .filter(|it| self.plan.window.is_some() || self.plan.is_pause() && it.shape.replay.is_none())
        {
            self.station(flow.destination).count_deliveries();
        }
    }

    fn flush(&mut self) -> Result<(), RunError> {
        Ok(self.recording.flush(&mut self.network)?)
    }

    fn set_plugged(&mut self, port: usize, plugged: bool) -> Result<(), RunError> {
        self.station(port).set_plugged(plugged);
        Ok(())
    }

    fn set_bit_error_rate(&mut self, port: usize, rate: f64) {
        self.station(port).set_bit_error_rate(rate);
    }

    fn feed(&mut self, port: usize, frames: Vec<Vec<u8>>) {
        let streams = self.station(port).streams();
        frames.into_iter().for_each(|frame| streams.send(Frame::from_bytes(&frame)));
    }

    fn unfed(&mut self, port: usize) -> usize {
        self.station(port).streams().waiting()
    }

    fn utilization(&self, port: usize, until_now: bool) -> Option<f64> {
        let usage = self.network.ports()[port].monitor().usage();
        let end = if until_now { self.network.cycle() } else { usage.busy_until };
        let first = usage.first_sof.filter(|&first| first < end && self.traffic_start.is_some());
        Some(first.map_or(0.0, |first| (usage.busy_cycles as f64 / (end - first) as f64).min(1.0)))
    }

    fn line(&self, port: usize) -> Option<LineReport> {
        let it = self.network.ports()[port].line_counts()?;
        Some(LineReport { bit_errors: it.bit_errors, words_added: it.words_added, words_dropped: it.words_dropped })
    }

    fn reading(&mut self) -> Reading {
        let (survey, blocked) = (self.survey(), self.network.blocked_cycles());
        let seen = |(port, station): (usize, &Station)| {
            let (tally, lost) = (station.tally(), survey.lost.get(port).cloned().unwrap_or_default());
            let delivered = |it: &bbcredit_sim::Delivered| Delivered {
                frames: it.frames,
                cycles: it.cycles,
                last: it.last,
                missing: it.missing,
                disordered: it.disordered,
            };
            Seen {
                down: tally.down,
                no_credit: tally.no_credit,
                waiting: tally.waiting,
                occupied: tally.occupied,
                buffers: tally.buffers,
                blocked_by: blocked.range((port, 0)..(port + 1, 0)).map(|(ends, &cycles)| (ends.1, cycles)).collect(),
                delivered: tally.delivered.iter().map(|(&source, it)| (source, delivered(it))).collect(),
                credits_lost: lost.most,
                credits_still_lost: lost.latest,
                holds_frames: station.status().buffers_used > 0,
            }
        };
        Reading { cycle: self.network.cycle(), ports: self.network.ports().iter().enumerate().map(seen).collect() }
    }

    fn finish(&mut self, notes: &mut Vec<String>) -> Result<Option<Wire>, RunError> {
        let (cycles, mut digest, mut marks, mut breaches) = (self.network.cycle(), 0_u64, Vec::new(), Vec::new());
        for (port, station) in self.network.ports().iter().enumerate() {
            let (name, kept) = (self.plan.name(port), station.monitor().violations());
            digest = digest.rotate_left(21) ^ station.trace().digest();
            marks.extend(station.trace().marks().iter().map(|mark| {
                let (number, cycle, word) = (mark.number, mark.cycle, mark.word.to_string());
                Mark { port: name.into(), number, cycle, word, digest: (mark.digest >> 32) as u32 }
            }));
            breaches.extend(kept.iter().map(|it| {
                let words = it.words.iter().map(|it| Moment {
                    cycle: it.cycle,
                    sent: it.sent.to_string(),
                    received: it.received.to_string(),
                });
                Breach {
                    port,
                    cycle: it.cycle,
                    rule: it.rule.name(),
                    detail: it.detail.clone(),
                    words: words.collect(),
                }
            }));
            if let cycles @ 1.. = station.monitor().unjudged_cycles() {
                let time = super::report::roughly(self.plan.speed.time(cycles));
                notes.push(format!(
                    "For {time} the wire monitor judged only the framing of port {name}: the wire left its credit in doubt."
                ));
            }
            if let more @ 1.. = station.monitor().violation_count() - kept.len() as u64 {
                notes.push(format!("Port {name} broke rules {more} more times than are listed."));
            }
        }
        breaches.sort_by_key(|breach| breach.cycle);
        let deadlock =
            self.survey().deadlock.map(|it| (it.ring.iter().map(|output| output.port).collect(), it.since, it.stands));
        let traffic_start = self.traffic_start.unwrap_or(cycles);
        notes.extend(self.recording.finish(&mut self.network, traffic_start)?);
        let ports = || self.network.ports().iter();
        Ok(Some(Wire {
            cycles,
            cycles_simulated: self.network.cycles_simulated(),
            traffic_start,
            first_strike: ports().filter_map(Station::first_strike).min(),
            last_stirred: ports().map(Station::last_stirred).max().unwrap_or(0),
            busy_cycles: ports().map(|port| port.monitor().usage().busy_cycles).max().unwrap_or(0),
            digest,
            marks,
            breaches,
            deadlock,
        }))
    }
}
