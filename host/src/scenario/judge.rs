//! From a run's record to its outcome, of which a link's is a view.

use bbcredit_hdl::registers::counters as c;

use super::explain::Explainer;
use super::plan::{Plan, PlannedFlow};
use super::record::{Delivered, Reading, Record, Seen};
use super::{FlowReport, PortReport, VariantOutcome, evidence, failures, link};
use crate::driver::PortSettings;

fn models(plan: &Plan) -> Vec<String> {
    let switches: Vec<_> = plan.switches.iter().map(|switch| switch.name.as_str()).collect();
    let forwarding = (!switches.is_empty()).then(|| format!("forwarding inside {}", switches.join(", ")));
    let extended = plan.ports.chunks(2).zip(&plan.cables).filter(|(_, cable)| cable.extender_buffers.is_some());
    let extenders = extended.map(|(ends, _)| format!("the extenders between {} and {}", ends[0].node, ends[1].node));
    forwarding.into_iter().chain(extenders).collect()
}

/// The cycles in which a flow's frames were due at its destination, which had `closing` of them at the end.
fn arrival_cycles(plan: &Plan, flow: &PlannedFlow, record: &Record, closing: Delivered) -> u64 {
    let source = flow.source();
    // The time before the first frame can arrive does not count. Each hop may store it whole.
    let slot = (closing.cycles / closing.frames.max(1)) as f64 * plan.speed.word_rate_hz() as f64;
    let hop = |&port: &usize| {
        plan.speed.cycles(plan.cable(port).distance.one_way())
            + (slot / plan.speed_of(port).word_rate_hz() as f64) as u64
    };
    let traffic_start = record.wire.as_ref().map_or(0, |wire| wire.traffic_start);
    let due = traffic_start + plan.speed.cycles(flow.shape.start) + flow.path.iter().map(hop).sum::<u64>();
    // Nor does the time after the last frame's turn, once all are sent.
    let (load, sent) = (plan.load(flow), record.total(source, |it| it.get(c::FRAMES_OUT)));
    let is_over = plan.window.is_none() || flow.shape.frames.is_some_and(|frames| sent >= u64::from(frames));
    let lost_at_end = flow
        .shape
        .frames
        .map_or(0, |frames| u64::from(frames).saturating_sub(closing.frames + u64::from(closing.missing)));
    let turns = (lost_at_end + 1) as f64 / load - 1.0;
    let last_turn = closing.last + (turns * slot / plan.speed_of(source).word_rate_hz() as f64) as u64;
    let offered_until = flow.shape.duration.map_or(u64::MAX, |duration| due + plan.speed.cycles(duration));
    let end = if is_over { last_turn } else { offered_until.max(closing.last) };
    let end = if plan.window.is_some() { end.min(record.closing.cycle) } else { end };
    end.saturating_sub(record.opening.cycle.max(due))
}

fn flow_report(plan: &Plan, flow: &PlannedFlow, record: &Record) -> FlowReport {
    let (source, address) = (flow.source(), plan.ports[flow.source()].address);
    let at = |reading: &Reading| -> Delivered {
        reading.ports.get(flow.destination).and_then(|seen| seen.delivered.get(&address)).copied().unwrap_or_default()
    };
    let cycles_per_word = plan.speed.word_rate_hz() as f64 / plan.speed_of(source).word_rate_hz() as f64;
    let share = |before: Delivered, after: Delivered, span: u64| {
        let words = after.cycles - before.cycles + (after.frames - before.frames) * plan.extra_overhead_words();
        words as f64 * cycles_per_word / span.max(1) as f64
    };
    // Timed from frame to frame where it can be, so that the history does not jump with whole frames.
    let step = |pair: &[Reading]| {
        let (before, after, span) = (at(&pair[0]), at(&pair[1]), pair[1].cycle - pair[0].cycle);
        share(before, after, Some(after.last - before.last).filter(|&it| it < 2 * span).unwrap_or(span)).min(1.0)
    };
    let (opening, closing) = (at(&record.opening), at(&record.closing));
    let load = plan.load(flow);
    let rate = share(opening, closing, arrival_cycles(plan, flow, record, closing)).min(1.0);
    FlowReport {
        to: plan.name(flow.destination).into(),
        load,
        rate,
        kept: rate / load,
        frames_delivered: closing.frames - opening.frames,
        history: record.history.windows(2).map(step).collect(),
    }
}

/// Adds what the audits saw to each port's report.
fn add_audits(plan: &Plan, record: &mut Record) {
    for (port, (report, last)) in record.ports.iter_mut().zip(&record.last.ports).enumerate() {
        let starved = |pair: &[Reading]| {
            let cycles = pair[1].ports[port].no_credit - pair[0].ports[port].no_credit;
            (cycles as f64 / (pair[1].cycle - pair[0].cycle).max(1) as f64).min(1.0)
        };
        report.history = record.history.windows(2).map(starved).collect();
        (report.credits_lost, report.audited_loss) = (last.credits_lost, Some(last.credits_lost));
        // A sink follows one sender's serial numbers. With several, the simulator's counts replace its own.
        if last.delivered.len() > 1 && !plan.receives_replay(port) {
            let gain = |count: fn(&Delivered) -> u32| {
                let sum = |seen: &Seen| seen.delivered.values().map(count).fold(0, u32::wrapping_add);
                sum(last).wrapping_sub(sum(&record.opening.ports[port]))
            };
            let sink = &mut report.snapshot.sink;
            let right = sink.sink_good_total + u64::from(sink.sink_order_errors);
            sink.sink_order_errors = gain(|it| it.disordered);
            sink.sink_good_total = right.saturating_sub(sink.sink_order_errors.into());
            sink.sink_good_frames = sink.sink_good_total as u32;
            sink.sink_missing_frames = gain(|it| it.missing);
        }
    }
}

/// Each port's report, with what limited it.
fn port_reports(plan: &Plan, record: &Record, explainer: &Explainer) -> Vec<PortReport> {
    let explained = |(port, report): (usize, &PortReport)| {
        let flow = plan.flow_from(port).filter(|flow| plan.has_throughput(flow) && record.never_up.is_none());
        PortReport {
            throughput: flow.and_then(|flow| link::pause::throughput(plan, flow, record)),
            limited_by: explainer.limit(port),
            credits_needed: explainer.credits_needed(port),
            ..report.clone()
        }
    };
    record.ports.iter().enumerate().map(explained).collect()
}

fn shortened_timers(plan: &Plan, record: &Record) -> Option<String> {
    let PortSettings { ols_time, login_timeout, .. } = record.settings[0].first()?.1;
    let (ols, login) = ols_time.zip(login_timeout).filter(|_| plan.is_link && !plan.true_timers)?;
    Some(format!("Bring-up timers are shortened: OLS to {ols}, and the login time-out to {login}."))
}

pub(super) fn judge(name: &str, plan: &Plan, record: &mut Record) -> VariantOutcome {
    if plan.is_audited {
        add_audits(plan, record);
    }
    let (record, explainer) = (&*record, Explainer::new(plan, record));
    let (warnings, unstruck) = evidence::unstruck_faults(plan, record);
    let (wire, ports) = (record.wire.as_ref(), port_reports(plan, record, &explainer));
    let cycles = wire.map_or(ports[0].snapshot.get(c::ELAPSED_CYCLES), |it| it.cycles);
    let flow = |flow: &PlannedFlow| (plan.name(flow.source()).into(), flow_report(plan, flow, record));
    let mut outcome = VariantOutcome {
        name: name.into(),
        speed: plan.speed,
        duration: plan.window.as_ref().map_or(plan.speed.time(record.last.cycle - record.opening.cycle), |it| it.end),
        cycles,
        cycles_simulated: wire.map_or(0, |it| it.cycles_simulated),
        traffic_start_cycle: wire.map_or(0, |it| it.traffic_start),
        came_up: record.never_up.is_none(),
        evidence: wire.map(|wire| evidence::window(plan, record, wire, None)).unwrap_or_default(),
        digest: wire.map_or(String::new(), |it| format!("{:016x}", it.digest)),
        models: models(plan),
        notes: warnings.iter().cloned().chain(shortened_timers(plan, record)).chain(record.notes.clone()).collect(),
        warnings,
        finding: wire.filter(|_| plan.is_audited).map(|_| explainer.finding()).unwrap_or_default(),
        limits: plan.flows.iter().filter_map(|flow| explainer.summary(flow.source())).collect(),
        stall: record.stall.clone(),
        traffic: plan.flows.iter().map(flow).collect(),
        ports: plan.ports.iter().map(|port| port.name.clone()).zip(ports).collect(),
        violations: wire.map(|it| it.breaches.clone()).unwrap_or_default(),
        misses: Vec::new(),
    };
    outcome.violations.extend(failures::bad_deliveries(plan, record, cycles));
    outcome.misses = failures::missed(plan, record, &outcome, unstruck);
    outcome
}
