//! The one way to run a link: bring it up, clear the counters, offer traffic, let it drain, and read.

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::counters as c;

use super::expect::misses;
use super::rig::Rig;
use super::{Action, Event, Miss, Outcome, RunError, Scenario};
use crate::driver::{Driver, Fault, PortId, PortSettings, Snapshot};
use crate::units::{Speed, TimeSpan};

/// Cycles between reports of progress.
const SLICE_CYCLES: u64 = 1 << 18;

/// How far a run has got.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, in a few words.
    pub phase: &'static str,
    /// Link time since traffic started, or before that since power-up.
    pub time: TimeSpan,
    /// The share of the traffic offered so far.
    pub fraction: f64,
}

enum Step<'a> {
    Start(PortId),
    Stop(PortId),
    Event(&'a Event),
}

pub(super) struct Runner<'a, R> {
    pub scenario: &'a Scenario,
    pub driver: &'a mut Driver<R>,
    pub speed: Speed,
    report_progress: &'a dyn Fn(Progress),
    pub progress: Progress,
    /// The sum of all waits, which is all the time that a board is known to have had.
    waited: TimeSpan,
    origin: TimeSpan,
    /// For each port, every state that its settings have been in.
    pub settings: BTreeMap<PortId, Vec<PortSettings>>,
    pub unplugged: BTreeSet<PortId>,
    pub replays: BTreeMap<PortId, Vec<Vec<u8>>>,
    /// Frames to offer, where they are counted.
    pub quotas: BTreeMap<PortId, u64>,
    /// Fixed when a port's traffic stops being offered.
    pub utilization: BTreeMap<PortId, f64>,
    pub misses: Vec<Miss>,
    pub notes: Vec<String>,
}

impl<'a, R: Rig> Runner<'a, R> {
    pub fn new(
        scenario: &'a Scenario,
        driver: &'a mut Driver<R>,
        speed: Speed,
        progress: &'a dyn Fn(Progress),
    ) -> Self {
        Self {
            scenario,
            driver,
            speed,
            report_progress: progress,
            progress: Progress { phase: "bringing the link up", time: TimeSpan::ZERO, fraction: 0.0 },
            waited: TimeSpan::ZERO,
            origin: TimeSpan::ZERO,
            settings: BTreeMap::new(),
            unplugged: BTreeSet::new(),
            replays: BTreeMap::new(),
            quotas: BTreeMap::new(),
            utilization: BTreeMap::new(),
            misses: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<Outcome, RunError> {
        self.configure()?;
        self.prepare_traffic()?;
        let mut stall = self.bring_up()?;
        let came_up = stall.is_none();
        if came_up {
            self.play()?;
            stall = self.settle()?;
        }
        self.conclude(came_up, stall)
    }

    /// Link time since the start of traffic.
    pub fn now(&mut self) -> TimeSpan {
        self.driver.bus().clock().unwrap_or(self.waited) - self.origin
    }

    /// Waits, and shows the time as a share of `whole` if there is one.
    pub fn wait_until(&mut self, time: TimeSpan, whole: Option<TimeSpan>) -> Result<(), RunError> {
        while self.speed.cycles(time - self.now()) > 0 {
            let slice = (time - self.now()).min(self.speed.time(SLICE_CYCLES));
            self.driver.bus().wait(slice)?;
            self.driver.bus().flush()?;
            self.waited = self.waited + slice;
            self.progress.time = self.now();
            if let Some(whole) = whole.filter(|_| self.quotas.is_empty()) {
                self.progress.fraction = (self.progress.time.seconds() / whole.seconds()).min(1.0);
            }
            (self.report_progress)(self.progress);
        }
        Ok(())
    }

    pub fn settings(&self, port: PortId) -> &PortSettings {
        let states = &self.settings[&port];
        &states[states.len() - 1]
    }

    pub fn apply(&mut self, port: PortId, changes: &PortSettings) -> Result<(), RunError> {
        let mut handle = self.driver.port(port)?;
        handle.configure(changes)?;
        let state = match self.settings.get(&port).and_then(|states| states.last()) {
            Some(before) => changes.or(before),
            None => changes.or(&handle.settings()?),
        };
        self.settings.entry(port).or_default().push(state);
        Ok(())
    }

    /// The longest that a word and its answer take.
    pub fn round_trip(&self) -> TimeSpan {
        let delays = self.scenario.port_ids().map(|port| self.scenario.stated_settings(port).return_delay);
        let later = self.scenario.events.iter().map(|event| event.set.return_delay);
        self.scenario.link.distance().round_trip() + delays.chain(later).flatten().max().unwrap_or_default()
    }

    /// Arms faults in the credit loop of `sender`'s traffic, each on the port whose words it strikes.
    fn inject(&mut self, sender: PortId, faults: &[Fault]) -> Result<(), RunError> {
        let (returns, forward): (Vec<_>, Vec<_>) = faults.iter().cloned().partition(Fault::strikes_returns);
        self.driver.port(sender)?.inject(&forward, self.scenario.seed())?;
        Ok(self.driver.port(self.scenario.peer(sender))?.inject(&returns, self.scenario.seed())?)
    }

    fn play(&mut self) -> Result<(), RunError> {
        let scenario = self.scenario;
        for port in scenario.port_ids() {
            self.driver.port(port)?.clear_faults()?;
        }
        let mut steps = Vec::new();
        for (&port, flow) in &scenario.traffic {
            self.inject(port, &flow.faults)?;
            steps.push((flow.start, Step::Start(port)));
            steps.extend(flow.span().map(|span| (flow.start + span, Step::Stop(port))));
        }
        // An event at the same moment as a start comes first.
        steps.splice(0..0, scenario.events.iter().map(|event| (event.at, Step::Event(event))));
        steps.sort_by_key(|(time, _)| *time);
        let end = steps.last().map(|(time, _)| *time);

        for port in scenario.port_ids() {
            self.driver.port(port)?.clear_counters()?;
        }
        self.origin = self.now();
        self.driver.bus().begin();
        self.progress.phase = "sending";
        for (time, step) in steps {
            self.wait_until(time, end)?;
            match step {
                Step::Start(port) => match self.replays.remove(&port) {
                    Some(frames) => self.driver.bus().feed(port, frames),
                    None => self.driver.port(port)?.start_traffic()?,
                },
                Step::Stop(port) => self.stop(port)?,
                Step::Event(event) => {
                    let mut ports = scenario.port_ids().filter(|&port| event.port.includes(port));
                    ports.try_for_each(|port| self.happen(event, port))?;
                }
            }
        }
        Ok(())
    }

    fn stop(&mut self, port: PortId) -> Result<(), RunError> {
        let share = match self.driver.bus().utilization(port, true) {
            Some(share) => share,
            None => {
                let counts = self.driver.port(port)?.snapshot()?;
                let busy = counts.get(c::BYTES_OUT) / 4 + GAP_WORDS as u64 * counts.get(c::FRAMES_OUT);
                let cycles =
                    counts.get(c::ELAPSED_CYCLES).saturating_sub(self.speed.cycles(self.scenario.traffic[&port].start));
                (busy as f64 / cycles.max(1) as f64).min(1.0)
            }
        };
        self.utilization.insert(port, share);
        Ok(self.driver.port(port)?.stop_traffic()?)
    }

    fn happen(&mut self, event: &Event, port: PortId) -> Result<(), RunError> {
        if !event.expect.is_empty() {
            let reports = self.reports(true)?;
            self.misses.extend(misses(port, &event.expect, &reports, &format!(" at {}", event.at)));
        }
        self.apply(port, &event.set)?;
        self.inject(port, &event.faults)?;
        if let Some(rate) = event.ber {
            self.driver.bus().set_bit_error_rate(port, rate);
        }
        match event.action {
            Some(Action::LinkReset) => self.driver.port(port)?.reset_link()?,
            Some(Action::ClearCounters) => self.driver.port(port)?.clear_counters()?,
            Some(Action::PullCable) => {
                self.unplugged.insert(port);
                self.driver.bus().set_plugged(port, false)?;
            }
            Some(Action::ReplaceCable) => {
                self.unplugged.remove(&port);
                self.driver.bus().set_plugged(port, true)?;
            }
            None => {}
        }
        Ok(())
    }

    pub fn snapshots(&mut self) -> Result<BTreeMap<PortId, Snapshot>, RunError> {
        self.scenario.port_ids().map(|port| Ok((port, self.driver.port(port)?.snapshot()?))).collect()
    }
}
