//! What links and fabrics are both held to, and where a failure can be seen.

use super::plan::Plan;
use super::record::{Record, Wire};
use super::{Miss, Window};
use crate::driver::{Code, Trigger};
use crate::units::TimeSpan;

/// Cycles shown before a cause and after a failure, besides a round trip.
const CONTEXT_CYCLES: u64 = 5_000;
/// The most cycles of a busy link to show.
const LONGEST_WINDOW: u64 = 1 << 21;

/// A warning for each fault that fell short of its list, and a miss if no fault struck at all.
pub(super) fn unstruck_faults(plan: &Plan, record: &Record) -> (Vec<String>, Option<Miss>) {
    let (mut warnings, mut is_meant) = (Vec::new(), false);
    for port in plan.all_ports().filter(|_| record.never_up.is_none()) {
        let faults = plan.faults(port);
        for &(kind, strikes) in &record.strikes[port] {
            let own: Vec<_> = faults.iter().filter(|it| it.kind == kind && it.trigger != Trigger::Rate(0.0)).collect();
            let (mut listed, mut next) = (std::collections::BTreeSet::<u32>::new(), 0);
            for fault in &own {
                match &fault.trigger {
                    Trigger::At(numbers) => listed.extend(numbers),
                    Trigger::Next(count) => next = next.max(usize::from(*count)),
                    Trigger::Rate(_) => next = next.max(1),
                }
            }
            is_meant |= !own.is_empty();
            let (name, due) = (plan.name(port), listed.len().max(next));
            match strikes as usize {
                0 if due > 0 => warnings
                    .extend(own.iter().map(|it| format!("The fault {it} on the traffic from {name} never struck."))),
                struck if struck < due => {
                    warnings.push(format!(
                        "Of {due} {} faults on the traffic from {name}, only {struck} struck.",
                        kind.name()
                    ));
                }
                _ => {}
            }
        }
    }
    let is_idle = is_meant && record.ports.iter().all(|port| port.faults_injected == 0);
    (warnings, is_idle.then(|| Miss::new("faults", "at least one to strike", "none")))
}

/// From the first fault or event to the failure: a broken rule, a missed event, the cycle `changed`, or else the
/// last thing that happened.
pub(super) fn window(plan: &Plan, record: &Record, wire: &Wire, changed: Option<u64>) -> Window {
    let (speed, start) = (plan.speed, wire.traffic_start);
    let cycle = |time: TimeSpan| start + speed.cycles(time);
    let known =
        [wire.breaches.first().map(|it| it.cycle), record.first_miss.map(cycle), changed].into_iter().flatten().min();
    let failure = known.unwrap_or(wire.last_stirred);
    if record.never_up.is_some() || known.is_some_and(|known| known < start) {
        return Window { from: None, to: speed.time(CONTEXT_CYCLES) };
    }
    let has_faults = plan.all_ports().any(|port| !plan.faults(port).is_empty());
    let strike = wire.first_strike.or(has_faults.then_some(start));
    let acts = plan.events.iter().filter(|it| it.breaks_link() || it.ber.is_some() || it.set != Default::default());
    let cause = acts.map(|event| cycle(event.at)).chain(strike).min().filter(|&cause| cause <= failure);
    let margin = CONTEXT_CYCLES + speed.cycles(plan.longest_round_trip());
    let (mut from, mut to) = (cause.unwrap_or(start).saturating_sub(margin).max(start), failure.max(start) + margin);
    if wire.busy_cycles > LONGEST_WINDOW && to - from > LONGEST_WINDOW {
        (from, to) =
            if known.is_none() && cause.is_some() { (from, from + LONGEST_WINDOW) } else { (to - LONGEST_WINDOW, to) };
    }
    let micros = |cycle: u64| (speed.time(cycle - start).seconds() * 1e6) as u64;
    Window { from: Some(TimeSpan::from_micros(micros(from))), to: TimeSpan::from_micros(micros(to) + 1) }
}
