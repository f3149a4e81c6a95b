//! The rate at which a link under pause delivered.

use crate::scenario::plan::{Plan, PlannedFlow};
use crate::scenario::record::Record;

/// The cycles that a flow's delivered frames took of the line, and those from its first arrival to its last delivery.
fn deliveries(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<(f64, f64)> {
    let seen = record.last.ports[flow.destination].delivered.values().next()?;
    let busy = seen.cycles + seen.frames * plan.extra_overhead_words();
    let arrives = record.opening.cycle + plan.speed.cycles(flow.shape.start + plan.cable(0).distance.one_way());
    // A frame is stored whole before it is sent, and again before it is read.
    Some((busy as f64, seen.last.saturating_sub(arrives + (seen.cycles + busy) / seen.frames).max(busy) as f64))
}

/// The share of line rate at which a flow's frames were delivered.
pub(in crate::scenario) fn throughput(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<f64> {
    record.wire.is_some().then(|| deliveries(plan, flow, record).map_or(0.0, |(busy, span)| busy / span))
}
