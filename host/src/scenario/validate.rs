//! What a scenario must satisfy beyond its types. The driver checks each port's settings.

use super::model::VERSION;
use super::{Event, Expectations, Flow, PortChoice, Scenario, ScenarioError};
use crate::driver::PortId;
use crate::units::{Distance, TimeSpan};

const LONGEST_TIME: TimeSpan = TimeSpan::from_secs(3600);
const MAX_PPM: i32 = 10_000;

pub(super) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message()) }
}

fn time(name: &str, span: Option<TimeSpan>) -> Result<(), String> {
    span.iter().try_for_each(|&span| require(span <= LONGEST_TIME, || format!("{name} is {span}, and the limit is 1h")))
}

fn ber(rate: Option<f64>) -> Result<(), String> {
    let check = |rate| require((0.0..=1.0).contains(rate), || format!("ber is {rate}, and must be 0 to 1, like 1e-6"));
    rate.iter().try_for_each(check)
}

pub(super) fn cable(distance: Distance, rate: Option<f64>, ppm: Option<i32>) -> Result<(), String> {
    let (longest, ppm) = (Distance::LONGEST_SIMULATED, ppm.unwrap_or(0));
    require(distance <= longest, || format!("the distance is {distance}, and the limit is {longest}"))?;
    require((-MAX_PPM..=MAX_PPM).contains(&ppm), || format!("ppm is {ppm}, and must be -{MAX_PPM} to {MAX_PPM}"))?;
    ber(rate)
}

/// `has` checks a port that an expectation refers to.
pub(super) fn event<P>(event: &Event<P>, has: impl Fn(PortId) -> Result<(), String>) -> Result<(), String> {
    require(event.on(PortChoice::All) != Event::new(event.at, PortChoice::All), || "it does nothing".into())?;
    ber(event.ber)?;
    time("at", Some(event.at))?;
    expectations(&event.expect, has)
}

fn expectations(wanted: &Expectations, has: impl Fn(PortId) -> Result<(), String>) -> Result<(), String> {
    wanted.iter().try_for_each(|(key, expected)| match expected.reference() {
        Some((port, _)) if key.example().is_number() => has(port),
        _ => expected.check_type(key.name(), key.example()),
    })
}

pub(super) fn flow(flow: &Flow) -> Result<(), String> {
    let amounts = [flow.frames.is_some(), flow.duration.is_some(), flow.replay.is_some()];
    require(amounts.iter().filter(|&&given| given).count() <= 1, || {
        "give only one of frames, duration and replay".into()
    })?;
    require(flow.frames != Some(0), || "frames must be 1 or more".into())?;
    require(flow.duration != Some(TimeSpan::ZERO), || "duration must be more than zero".into())?;
    require(flow.frame_bytes.min <= flow.frame_bytes.max, || "frame_bytes has `min` above `max`".into())?;
    let is_shaped = flow.frame_bytes != Default::default() || flow.gap != TimeSpan::ZERO || flow.load.is_some();
    require(flow.load() >= 0.001, || "load must be 0.1% or more".into())?;
    require(flow.load.is_none() || flow.gap == TimeSpan::ZERO, || "give only one of load and gap".into())?;
    require(!(is_shaped && flow.replay.is_some()), || "frame_bytes, gap and load do not apply to a replay".into())?;
    time("duration", flow.duration)?;
    time("start", Some(flow.start))
}

impl Scenario {
    /// Checks what the types cannot. Reading and running both do this.
    ///
    /// # Errors
    /// With the first thing wrong.
    pub fn validate(&self) -> Result<(), ScenarioError> {
        self.first_problem().map_err(ScenarioError::invalid)
    }

    fn first_problem(&self) -> Result<(), String> {
        let (version, link) = (self.version, &self.link);
        require((1..=VERSION).contains(&version), || {
            format!("it has version {version}, and this tool reads versions 1 to {VERSION}")
        })?;
        cable(link.distance(), link.ber, link.ppm)?;
        require(!link.loopback || link.ppm.unwrap_or(0) == 0, || {
            "a loopback has one clock, so ppm does not apply".into()
        })?;
        time("patience", link.patience)?;
        self.check_flow()?;
        let plan = self.plan(link.speed());
        plan.all_ports().try_for_each(|port| plan.check_port(port))?;

        self.ports.keys().try_for_each(|&choice| self.has(choice))?;
        for (&port, traffic) in &self.traffic {
            self.has(PortChoice::One(port))?;
            flow(traffic).map_err(|problem| format!("traffic from {port}: {problem}"))?;
        }
        let has = |port| self.has(PortChoice::One(port));
        for it in &self.events {
            self.has(it.port)
                .and_then(|()| event(it, has))
                .map_err(|problem| format!("the event at {}: {problem}", it.at))?;
        }
        self.expect.iter().try_for_each(|(&port, wanted)| {
            self.has(PortChoice::One(port))?;
            expectations(wanted, has).map_err(|problem| format!("expect.{port}: {problem}"))
        })
    }

    fn has(&self, choice: PortChoice) -> Result<(), String> {
        let known = if self.link.loopback { "a loopback has only port a" } else { "the link has ports a and b" };
        let included = |port: PortId| choice.includes(port);
        require(self.port_ids().any(included), || format!("there is no port {}: {known}", String::from(choice)))
    }
}
