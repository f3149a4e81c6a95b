//! What a scenario must satisfy beyond its types. The driver checks each port's settings.

use bbcredit_hdl::LaneCount;
use bbcredit_hdl::registers::Under;

use super::fabric::model::{Layout, Model};
use super::model::VERSION;
use super::plan::{Cable, Plan};
use super::{Action, Event, Expectations, Flow, Login, PortChoice};
use crate::units::{Distance, TimeSpan};

const LONGEST_TIME: TimeSpan = TimeSpan::from_secs(3600);
const LONGEST_WINDOW: TimeSpan = TimeSpan::from_secs(10);
const MAX_PPM: i32 = 10_000;
const MAX_EXTENDER_BUFFERS: u32 = 65_535;

pub(super) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message()) }
}

pub(super) fn version(version: u32) -> Result<(), String> {
    require((1..=VERSION).contains(&version), || {
        format!("it has version {version}, and this tool reads versions 1 to {VERSION}")
    })
}

fn time(name: &str, span: Option<TimeSpan>) -> Result<(), String> {
    span.iter().try_for_each(|&span| require(span <= LONGEST_TIME, || format!("{name} is {span}, and the limit is 1h")))
}

pub(super) fn times(&Layout { duration, warm_up, patience, .. }: &Layout) -> Result<(), String> {
    time("patience", patience)?;
    let Some(duration) = duration else {
        return require(warm_up == TimeSpan::ZERO, || "warm_up needs a `duration` beside it".into());
    };
    require(duration <= LONGEST_WINDOW, || format!("the duration is {duration}, and the limit is {LONGEST_WINDOW}"))?;
    require(warm_up + TimeSpan::from_micros(100) <= duration, || {
        "duration must be at least 100us more than warm_up".into()
    })
}

/// That a time comes before the run's end, if that is set.
fn in_run(name: &str, span: TimeSpan, plan: &Plan) -> Result<(), String> {
    time(name, Some(span))?;
    plan.window
        .iter()
        .try_for_each(|it| require(span < it.end, || format!("{name} is {span}, and the run ends at {}", it.end)))
}

fn ber(rate: Option<f64>) -> Result<(), String> {
    let check = |rate| require((0.0..=1.0).contains(rate), || format!("ber is {rate}, and must be 0 to 1, like 1e-6"));
    rate.iter().try_for_each(check)
}

pub(super) fn cable(cable: &Cable, is_loop: bool) -> Result<(), String> {
    let (distance, longest, ppm) = (cable.distance, Distance::LONGEST_SIMULATED, cable.ppm.unwrap_or(0));
    require(distance <= longest, || format!("the distance is {distance}, and the limit is {longest}"))?;
    require((-MAX_PPM..=MAX_PPM).contains(&ppm), || format!("ppm is {ppm}, and must be -{MAX_PPM} to {MAX_PPM}"))?;
    require(!is_loop || ppm == 0, || "a loopback has one clock, so ppm does not apply".into())?;
    require(!is_loop || cable.extender_buffers.is_none(), || "a loopback cannot have extenders".into())?;
    require(cable.extender_buffers <= Some(MAX_EXTENDER_BUFFERS), || {
        format!("extender_buffers must be 0 to {MAX_EXTENDER_BUFFERS}")
    })?;
    LaneCount::of(cable.lanes).map_err(|refusal| refusal.to_string())?;
    ber(cable.ber)
}

pub(super) fn event(event: &Event<String>, plan: &Plan) -> Result<(), String> {
    require(event.on(PortChoice::All) != Event::new(event.at, PortChoice::All), || "it does nothing".into())?;
    ber(event.ber)?;
    in_run("at", event.at, plan)?;
    expectations(&event.port, &event.expect, plan)
}

pub(super) fn expectations(name: &str, wanted: &Expectations, plan: &Plan) -> Result<(), String> {
    wanted.iter().try_for_each(|(key, expected)| match expected.reference() {
        Some((port, _)) if key.example().is_number() => plan.port(port).map(drop),
        _ => expected.check_type(&format!("{name}.{}", key.name()), key.example()),
    })
}

pub(super) fn flow(flow: &Flow, plan: &Plan) -> Result<(), String> {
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
    require(!((is_shaped || flow.class.is_some()) && flow.replay.is_some()), || {
        "class, frame_bytes, gap and load do not apply to a replay".into()
    })?;
    require(matches!(flow.class, None | Some(2 | 3)), || "class must be 2 or 3".into())?;
    require(matches!(flow.ee_credits, None | Some(1..=255)), || "ee_credits must be 1 to 255".into())?;
    require(flow.ack_timeout <= Some(TimeSpan::from_secs(40)), || "ack_timeout must be 40s or less".into())?;
    require(flow.class == Some(2) || (flow.ee_credits, flow.ack_timeout) == (None, None), || {
        "ee_credits and ack_timeout need `class = 2`".into()
    })?;
    time("duration", flow.duration)?;
    in_run("start", flow.start, plan)
}

/// Finds what belongs to the other kind of flow control.
pub(super) fn flow_control(model: &Model) -> Result<(), String> {
    let (flow, links, events) = (model.fabric.flow, || model.links.iter(), || model.events.iter());
    let of_credit = [
        ("login", links().any(|link| link.login.is_some_and(|login| login != Login::default()))),
        ("ber", links().any(|link| link.ber.is_some()) || events().any(|event| event.ber.is_some())),
        ("ppm", links().any(|link| link.ppm.is_some())),
        ("scrambling", links().any(|link| link.scrambling.is_some())),
        ("extender_buffers", links().any(|link| link.extender_buffers > Some(0))),
        ("true_timers", model.fabric.true_timers),
        ("rtl", model.rtl.as_ref().is_some_and(|source| !source.imposed)),
        ("link-reset", events().any(|event| event.action == Some(Action::LinkReset))),
    ];
    let of_credit = of_credit.into_iter().filter(|it| it.1).map(|it| (it.0, Under::Credit));
    let expected = model.expect.ports.values().chain(events().map(|event| &event.expect)).flatten();
    let keys = expected.flat_map(|(&key, wanted)| [key].into_iter().chain(wanted.reference().map(|it| it.1)));
    let mut settings = model.ports.values().chain(events().map(|event| &event.set));
    let mut faults = model.traffic.values().map(|it| &it.faults).chain(events().map(|it| &it.faults));
    flow.admit(of_credit.chain(keys.map(|key| (key.name(), key.under()))))
        .and_then(|()| settings.try_for_each(|it| flow.check_settings(it)))
        .and_then(|()| faults.try_for_each(|it| flow.check_faults(it)))
        .map_err(|error| error.to_string())
}
