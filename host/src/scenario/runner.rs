//! The one way to run a link: bring it up, clear the counters, offer traffic, let it drain, and read.

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::{counters as c, node};

use super::expect::misses;
use super::limit::{Direction, roughly};
use super::rig::Rig;
use super::{Action, Event, Login, Miss, Outcome, PortReport, RunError, Scenario, Stall, Violation, golden};
use crate::capture::Capture;
use crate::driver::{
    Code, Driver, Fault, FaultKind, LoginMode, PortId, PortSettings, Snapshot, Traffic, Trigger, WorldWideName,
};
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
    settings: BTreeMap<PortId, Vec<PortSettings>>,
    pub unplugged: BTreeSet<PortId>,
    replays: BTreeMap<PortId, Vec<Vec<u8>>>,
    /// Frames to offer, where they are counted.
    pub quotas: BTreeMap<PortId, u64>,
    /// Fixed when a port's traffic stops being offered.
    pub utilization: BTreeMap<PortId, f64>,
    misses: Vec<Miss>,
    notes: Vec<String>,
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

    fn apply(&mut self, port: PortId, changes: &PortSettings) -> Result<(), RunError> {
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

    fn defaults(&self, port: PortId) -> PortSettings {
        let scenario = self.scenario;
        let credits = |port| scenario.stated_settings(port).credits.or(Some(node::RX_CREDITS.default));
        let name = |prefix: u64| Some(WorldWideName(prefix << 56 | (0xA + port.index() as u64)));
        let ticks = |span: TimeSpan, register: bbcredit_hdl::registers::Register| {
            let ticks = span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()).min(register.default.into());
            (!scenario.link.true_timers).then_some(TimeSpan::TXWAIT_TICK * ticks as u64)
        };
        PortSettings {
            mode: Some(match scenario.link.login {
                Login::Elp => LoginMode::EPort,
                Login::Flogi if port == PortId::A => LoginMode::NPort,
                Login::Flogi => LoginMode::FPort,
                Login::None => LoginMode::Off,
            }),
            credits: credits(port),
            // The peer's own check names the cause if its credits are out of range.
            tx_credits: credits(scenario.peer(port)).map(|credits| credits.clamp(1, node::TX_CREDITS.max())),
            port_name: name(0x30),
            node_name: name(0x31),
            ols_time: ticks(scenario.link.distance().round_trip() + TimeSpan::from_micros(10), node::OLS_TIME),
            login_timeout: ticks(self.round_trip() * 10 + TimeSpan::from_micros(500), node::LOGIN_TIMEOUT),
            ..PortSettings::default()
        }
    }

    /// Sets both ports up while they are offline, so that neither logs in with half its settings.
    fn configure(&mut self) -> Result<(), RunError> {
        let scenario = self.scenario;
        for port in scenario.port_ids() {
            self.driver.port(port)?.write(node::ONLINE, 0)?;
        }
        for port in scenario.port_ids() {
            let mut handle = self.driver.port(port)?;
            handle.set_clock(self.speed.word_rate_hz())?;
            let mut later = scenario.events.iter().filter(|event| event.port.includes(port));
            later.try_for_each(|event| handle.check(&event.set))?;
            let settings = scenario.stated_settings(port).or(&self.defaults(port));
            self.apply(port, &PortSettings { online: None, ..settings })?;
        }
        if let PortSettings { ols_time: Some(ols), login_timeout: Some(login), .. } = *self.settings(PortId::A)
            && !scenario.link.true_timers
        {
            self.notes.push(format!("Bring-up timers are shortened: OLS to {ols}, and the login time-out to {login}."));
        }
        Ok(())
    }

    /// Finds every mistake in the traffic before the link is brought up.
    fn prepare_traffic(&mut self) -> Result<(), RunError> {
        let scenario = self.scenario;
        for (&port, flow) in &scenario.traffic {
            let mut handle = self.driver.port(port)?;
            if let Some(path) = &flow.replay {
                let Capture { frames, skipped, wrong_crcs } = Capture::read(&scenario.resolve(path))?;
                handle.write(node::TX_FROM_USER, 1)?;
                let count = frames.len();
                self.notes.push(format!("Port {port} replays {count} frames, and skips {skipped} other packets."));
                if wrong_crcs > 0 {
                    self.notes.push(format!("The port mends the wrong CRC of {wrong_crcs} of those frames."));
                }
                self.quotas.insert(port, count as u64);
                self.replays.insert(port, frames);
            } else {
                let address = |port: PortId| 0x01_0100 + 0x100 * port.index() as u32;
                handle.prepare_traffic(&Traffic {
                    frames: flow.frames,
                    smallest: flow.frame_bytes.min,
                    largest: flow.frame_bytes.max,
                    gap: flow.gap,
                    seed: scenario.seed(),
                    source: address(port),
                    destination: address(scenario.peer(port)),
                })?;
                self.quotas.extend(flow.frames.map(|frames| (port, frames.into())));
            }
        }
        for port in scenario.port_ids() {
            let later =
                scenario.events.iter().filter(|event| event.port.includes(port)).flat_map(|event| &event.faults);
            let first = scenario.traffic.get(&port).into_iter().flat_map(|flow| &flow.faults);
            self.driver.port(port)?.check_faults(&first.chain(later).cloned().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn bring_up(&mut self) -> Result<Option<Stall>, RunError> {
        /// Logins that may fail, on a noisy line, before the run gives up.
        const ATTEMPTS: u64 = 20;
        let ports = self.scenario.port_ids();
        for port in ports.clone() {
            let online = self.scenario.stated_settings(port).online.or(Some(true));
            self.apply(port, &PortSettings { online, ..PortSettings::default() })?;
        }
        let attempt = |port| {
            let PortSettings { ols_time, login_timeout, .. } = *self.settings(port);
            ols_time.unwrap_or_default() + login_timeout.unwrap_or_default() + self.round_trip() * 10
        };
        let limit = ports.clone().map(attempt).max().unwrap_or_default()
            * if self.scenario.link.true_timers { 2 } else { ATTEMPTS };
        let step = self.round_trip().max(self.speed.time(1024)) / 2;
        loop {
            let statuses = ports.clone().map(|port| self.driver.port(port)?.status()).collect::<Result<Vec<_>, _>>()?;
            let Some((port, status)) = ports.clone().zip(statuses).find(|(_, status)| !status.link_up) else {
                return Ok(None);
            };
            let now = self.now();
            if now > limit || ports.clone().any(|port| self.settings(port).online == Some(false)) {
                let (state, login) = (status.link_state.meaning(), status.login_status.meaning());
                let message = format!("The link did not come up in {} (port {port}: {state}; {login}).", roughly(now));
                return Ok(Some(Stall { port, message, timers: Vec::new() }));
            }
            self.wait_until(now + step.max(now / 32), None)?;
        }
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

    fn reports(&mut self, still_offering: bool) -> Result<BTreeMap<PortId, PortReport>, RunError> {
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

    fn conclude(mut self, came_up: bool, stall: Option<Stall>) -> Result<Outcome, RunError> {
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
