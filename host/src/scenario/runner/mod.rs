//! The one way to run a plan: bring the links up, play its steps, let the traffic drain, and read.
//!
//! Whatever shows on the wire happens at a stated time. Setting up and reading get allowances of time, which are
//! waited out, so that the wire does not depend on how many register accesses they take.

mod play;
mod settle;
mod setup;
mod stall;

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::registers::{Register, node};

use super::plan::Plan;
use super::record::Record;
use super::report::END_TO_END;
use super::rig::Rig;
use super::{PortReport, Progress, RunError};
use crate::driver::{Code, DriverError, FaultKind, Port, PortInfo, PortSettings, Snapshot, injector};
use crate::units::TimeSpan;

/// The allowance for reading every port, in their clocks.
const READING_CLOCKS: u64 = 1280;

struct Runner<'a> {
    plan: &'a Plan,
    rig: &'a mut dyn Rig,
    report_progress: &'a dyn Fn(Progress),
    progress: Progress,
    infos: Vec<PortInfo>,
    /// The sum of all waits, which is all the time that a board is known to have had.
    waited: TimeSpan,
    /// When traffic started.
    origin: TimeSpan,
    offers: Offers,
    unplugged: BTreeSet<usize>,
    /// The ports as the plan's steps last read them, and when.
    latest: Option<(TimeSpan, Vec<PortReport>)>,
    /// Those whose counters go into the report, if not the last.
    closed: Option<Vec<PortReport>>,
    record: Record,
}

/// By the port that sends.
#[derive(Default)]
struct Offers {
    replays: BTreeMap<usize, Vec<Vec<u8>>>,
    /// Frames to offer, where they are counted.
    quotas: BTreeMap<usize, u64>,
    /// Fixed when its traffic stops being offered.
    utilization: BTreeMap<usize, f64>,
    /// On a cued rig, the ports whose snapshot is from then.
    unread_stops: BTreeSet<usize>,
}

pub(super) fn run(plan: &Plan, rig: &mut dyn Rig, report_progress: &dyn Fn(Progress)) -> Result<Record, RunError> {
    let count = plan.ports.len();
    Runner {
        plan,
        rig,
        report_progress,
        progress: Progress { phase: "bringing the link up", time: TimeSpan::ZERO, fraction: 0.0 },
        infos: Vec::new(),
        waited: TimeSpan::ZERO,
        origin: TimeSpan::ZERO,
        offers: Offers::default(),
        unplugged: BTreeSet::new(),
        latest: None,
        closed: None,
        record: Record { settings: vec![Vec::new(); count], spans: vec![Vec::new(); count], ..Record::default() },
    }
    .run()
}

impl Runner<'_> {
    fn run(mut self) -> Result<Record, RunError> {
        self.configure()?;
        self.prepare_traffic()?;
        self.bring_up()?;
        if self.record.never_up.is_none() {
            self.play()?;
            self.settle()?;
        }
        let end = self.now() + self.plan.clocks(READING_CLOCKS);
        self.freeze_counters()?;
        let (mut reports, closed) = (self.reports(false)?, self.closed.take());
        self.record.spans.iter_mut().zip(&reports).for_each(|(spans, it)| spans.push(it.snapshot.clone()));
        for (last, mut closed) in reports.iter_mut().zip(closed.into_iter().flatten()) {
            let it = &mut closed.snapshot;
            (it.status, it.sink) = (last.snapshot.status.clone(), last.snapshot.sink.clone());
            (it.traffic_taken, it.utilization) = (last.snapshot.traffic_taken, Some(it.busy_share(0)));
            *last = PortReport { faults_injected: last.faults_injected, line: last.line, ..closed };
        }
        self.record.ports = reports;
        self.wait_until(end, None)?;
        self.rig.finish(&mut self.record)?;
        Ok(self.record)
    }

    fn port(&mut self, port: usize) -> Port<'_> {
        self.rig.select(port);
        Port::new(self.rig, self.infos[port])
    }

    /// The simulator serves all ports at once, if each is first read and then written.
    fn each<T>(&mut self, mut act: impl FnMut(&mut Port) -> Result<T, DriverError>) -> Result<Vec<T>, RunError> {
        self.plan.all_ports().map(|port| Ok(act(&mut self.port(port))?)).collect()
    }

    fn write_all(&mut self, register: Register, value: u32) -> Result<(), RunError> {
        self.each(|port| port.write(register, value)).map(drop)
    }

    fn freeze_counters(&mut self) -> Result<(), RunError> {
        self.write_all(node::SNAPSHOT, 0)?;
        self.each(|port| port.await_counters(node::SNAPSHOT)).map(drop)
    }

    /// Link time since the start of traffic, or before that since power-up.
    fn now(&self) -> TimeSpan {
        self.rig.clock().unwrap_or(self.waited) - self.origin
    }

    /// Waits, and shows the time as a share of `whole` if there is one.
    fn wait_until(&mut self, time: TimeSpan, whole: Option<TimeSpan>) -> Result<(), RunError> {
        while self.plan.speed.cycles(time - self.now()) > 0 {
            let slice = (time - self.now()).min(self.rig.slice());
            self.rig.wait(slice)?;
            if let Some(whole) = whole {
                self.progress.fraction = (self.now().seconds() / whole.seconds()).min(1.0);
            }
            self.has_waited(slice)?;
        }
        Ok(())
    }

    fn has_waited(&mut self, span: TimeSpan) -> Result<(), RunError> {
        self.waited = self.waited + span;
        self.progress.time = self.now();
        (self.report_progress)(self.progress);
        self.rig.flush()
    }

    fn settings(&self, port: usize) -> &PortSettings {
        let states = &self.record.settings[port];
        &states[states.len() - 1].1
    }

    /// Writes only what differs, so that a setting which is merely stated again delays no other.
    fn apply(&mut self, port: usize, changes: &PortSettings, since: TimeSpan) -> Result<(), RunError> {
        let (writes, state) = (changes.without(self.settings(port)), changes.or(self.settings(port)));
        self.port(port).configure(&writes)?;
        self.record.settings[port].push((since, state));
        Ok(())
    }

    /// For each port, how often each kind of fault has struck the credit loop of its traffic.
    fn strikes(&mut self) -> Result<Vec<Vec<(FaultKind, u32)>>, RunError> {
        let mut strikes = vec![Vec::new(); self.plan.ports.len()];
        for kind in self.infos[0].flow().faults() {
            self.write_all(node::FAULT_KIND, kind.code())?;
            let counts = self.each(|port| port.read(node::FAULT_STRIKES))?;
            for (port, own) in strikes.iter_mut().enumerate() {
                own.push((kind, counts[injector(kind, port, self.plan.peer(port))]));
            }
        }
        Ok(strikes)
    }

    /// Every port, with its counters as last frozen.
    fn reports(&mut self, still_offering: bool) -> Result<Vec<PortReport>, RunError> {
        let (plan, mut reports) = (self.plan, Vec::new());
        for (port, mut snapshot) in self.each(|port| port.last_snapshot())?.into_iter().enumerate() {
            let fixed = self.offers.utilization.get(&port).copied();
            snapshot.utilization = fixed.or(self.rig.utilization(port, still_offering));
            if plan.receives_replay(port) {
                snapshot.sink = Snapshot::blank(snapshot.port).sink;
            }
            let mut report = PortReport { line: self.rig.line(port), ..PortReport::new(snapshot, plan.speed_of(port)) };
            for register in END_TO_END.into_iter().filter(|_| plan.ports[port].spec.end_to_end) {
                report.end_to_end.insert(register.name, self.port(port).read(register)?);
            }
            reports.push(report);
        }
        self.record.strikes = self.strikes()?;
        for (report, strikes) in reports.iter_mut().zip(&self.record.strikes) {
            report.faults_injected = strikes.iter().map(|&(_, count)| u64::from(count)).sum();
        }
        Ok(reports)
    }
}
