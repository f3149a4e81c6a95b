//! The one way to run a plan: bring the links up, clear the counters, offer traffic, let it drain, and read.
//!
//! A register access takes simulated cycles, so pinned digests depend on the order of the accesses here.

mod play;
mod settle;
mod setup;

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::registers::Register;

use super::plan::Plan;
use super::record::{Delivered, Record, Seen};
use super::rig::Rig;
use super::{PortReport, Progress, RunError};
use crate::driver::{FaultKind, Port, PortInfo, PortSettings, Snapshot, injector};
use crate::units::TimeSpan;

struct Runner<'a> {
    plan: &'a Plan,
    rig: &'a mut dyn Rig,
    infos: Vec<PortInfo>,
    report_progress: &'a dyn Fn(Progress),
    progress: Progress,
    /// The sum of all waits, which is all the time that a board is known to have had.
    waited: TimeSpan,
    /// When traffic started.
    origin: Option<TimeSpan>,
    unplugged: BTreeSet<usize>,
    replays: BTreeMap<usize, Vec<Vec<u8>>>,
    /// Frames to offer, where they are counted.
    quotas: BTreeMap<usize, u64>,
    /// Fixed when a port's traffic stops being offered.
    utilization: BTreeMap<usize, f64>,
    /// On a cued rig, the ports whose snapshot is from then, each with its traffic's start.
    unread_stops: BTreeMap<usize, TimeSpan>,
    record: Record,
}

pub(super) fn run(plan: &Plan, rig: &mut dyn Rig, report_progress: &dyn Fn(Progress)) -> Result<Record, RunError> {
    let infos = plan.ports.iter().enumerate().map(|(port, planned)| {
        rig.select(port);
        PortInfo::read(rig, planned.id)
    });
    let (infos, (waited, origin, unplugged, replays, quotas, utilization)) =
        (infos.collect::<Result<_, _>>()?, Default::default());
    let progress = Progress { phase: "bringing the link up", time: TimeSpan::ZERO, fraction: 0.0 };
    let record = Record { settings: vec![Vec::new(); plan.ports.len()], ..Record::default() };
    Runner {
        plan,
        rig,
        infos,
        report_progress,
        progress,
        waited,
        origin,
        unplugged,
        replays,
        quotas,
        utilization,
        unread_stops: BTreeMap::new(),
        record,
    }
    .run()
}

impl Runner<'_> {
    fn run(mut self) -> Result<Record, RunError> {
        self.configure()?;
        self.prepare_traffic()?;
        self.bring_up()?;
        let is_frozen = self.record.never_up.is_none() && self.plan.window.is_some();
        if self.record.never_up.is_none() {
            self.play()?;
            self.settle()?;
        }
        self.record.last = self.rig.reading();
        if !is_frozen {
            self.record.closing = self.record.last.clone();
        }
        let ports: Vec<_> = self.plan.all_ports().collect();
        (self.record.ports, self.record.strikes) = self.reports(&ports, is_frozen, false)?.into_iter().unzip();
        self.count_each_sender();
        self.record.wire = self.rig.finish(&mut self.record.notes)?;
        Ok(self.record)
    }

    /// A sink follows one sender's serial numbers. With several, the simulator's counts replace its own.
    fn count_each_sender(&mut self) {
        let Record { ports, opening, last, .. } = &mut self.record;
        for (port, seen) in last.ports.iter().enumerate().filter(|(_, seen)| seen.delivered.len() > 1) {
            let gain = |count: fn(&Delivered) -> u32| {
                let sum = |seen: &Seen| seen.delivered.values().map(count).fold(0, u32::wrapping_add);
                sum(seen).wrapping_sub(sum(&opening.ports[port]))
            };
            let sink = &mut ports[port].snapshot.sink;
            let right = sink.sink_good_total + u64::from(sink.sink_order_errors);
            sink.sink_order_errors = gain(|it| it.disordered);
            sink.sink_good_total = right.saturating_sub(sink.sink_order_errors.into());
            sink.sink_good_frames = sink.sink_good_total as u32;
            sink.sink_missing_frames = gain(|it| it.missing);
        }
    }

    fn port(&mut self, port: usize) -> Port<'_> {
        self.rig.select(port);
        Port::new(self.rig, self.infos[port])
    }

    /// Reaches every port within a few cycles of the last.
    fn write_all(&mut self, register: Register) -> Result<(), RunError> {
        Ok(self.plan.all_ports().try_for_each(|port| self.port(port).write(register, 0))?)
    }

    /// Link time since the start of traffic, or before that since power-up.
    fn now(&self) -> TimeSpan {
        self.rig.clock().unwrap_or(self.waited) - self.origin.unwrap_or_default()
    }

    /// Waits, and shows the time as a share of `whole` if there is one.
    fn wait_until(&mut self, time: TimeSpan, whole: Option<TimeSpan>) -> Result<(), RunError> {
        while self.plan.speed.cycles(time - self.now()) > 0 {
            let slice = (time - self.now()).min(self.rig.slice());
            self.rig.wait(slice)?;
            if let Some(whole) = whole.filter(|_| self.quotas.is_empty() || self.plan.window.is_some()) {
                self.progress.fraction = (self.now().seconds() / whole.seconds()).min(1.0);
            }
            self.has_waited(slice)?;
        }
        Ok(())
    }

    /// Waits until some port does something new, or until `time`. On a board it waits for `step`.
    fn wait_for_change(&mut self, step: TimeSpan, time: TimeSpan) -> Result<(), RunError> {
        loop {
            let has_changed = self.rig.wait_for_change(step, (time - self.now()).min(self.rig.slice()))?;
            self.has_waited(step)?;
            if has_changed || self.now() >= time {
                return Ok(());
            }
        }
    }

    fn has_waited(&mut self, span: TimeSpan) -> Result<(), RunError> {
        self.waited = self.waited + span;
        self.progress.time = self.now();
        (self.report_progress)(self.progress);
        self.rig.flush()
    }

    /// Fixes a port's utilization, as its traffic stops being offered.
    fn end_offer(&mut self, port: usize, share: Option<f64>) {
        if let Some(share) =
            share.or(self.rig.utilization(port, true)).filter(|_| !self.utilization.contains_key(&port))
        {
            self.utilization.insert(port, share);
            self.record
                .offered
                .insert(port, self.now() - self.plan.flow_from(port).map(|it| it.shape.start).unwrap_or_default());
        }
    }

    fn settings(&self, port: usize) -> &PortSettings {
        let states = &self.record.settings[port];
        &states[states.len() - 1].1
    }

    fn apply(&mut self, port: usize, changes: &PortSettings) -> Result<(), RunError> {
        self.port(port).configure(changes)?;
        let before =
            if self.record.settings[port].is_empty() { &self.port(port).settings()? } else { self.settings(port) };
        let state = (self.origin.map_or(TimeSpan::ZERO, |_| self.now()), changes.or(before));
        self.record.settings[port].push(state);
        Ok(())
    }

    /// Each of `ports`, with the strikes of each kind of fault.
    #[allow(clippy::type_complexity, reason = "it is unzipped at once")]
    fn reports(
        &mut self,
        ports: &[usize],
        is_frozen: bool,
        still_offering: bool,
    ) -> Result<Vec<(PortReport, Vec<(FaultKind, u32)>)>, RunError> {
        let read = |&port: &usize| if is_frozen { self.port(port).last_snapshot() } else { self.port(port).snapshot() };
        let (snapshots, mut reports) = (ports.iter().map(read).collect::<Result<Vec<_>, _>>()?, Vec::new());
        for (&port, mut snapshot) in ports.iter().zip(snapshots) {
            snapshot.utilization = match self.plan.window {
                Some(_) => Some(snapshot.busy_share(0)),
                None => self.utilization.get(&port).copied().or(self.rig.utilization(port, still_offering)),
            };
            // The sink knows only the generator's frames.
            if self.plan.flows.iter().any(|flow| flow.destination == port && flow.shape.replay.is_some()) {
                snapshot.sink = Snapshot::blank(snapshot.port).sink;
            }
            let mut strikes = Vec::new();
            for kind in self.infos[port].flow().faults() {
                strikes.push((kind, self.port(injector(kind, port, self.plan.peer(port))).fault_strikes(kind)?));
            }
            let faults_injected = strikes.iter().map(|&(_, count)| u64::from(count)).sum();
            reports.push((
                PortReport { snapshot, throughput: None, faults_injected, limited_by: None, line: self.rig.line(port) },
                strikes,
            ));
        }
        Ok(reports)
    }
}
