//! Which ports of a plan get the user's design.

use super::{Design, invalid};
use crate::scenario::RunError;
use crate::scenario::plan::Plan;
use crate::text::did_you_mean;

impl Design {
    /// Those that its source names. With none named it is `a`, unless only `b` has work for it.
    pub(super) fn places(&self, plan: &Plan) -> Result<Vec<usize>, RunError> {
        let mut ports = Vec::new();
        for place in self.rtl.source().places() {
            ports.extend(ports_named(plan, place)?);
        }
        ports.sort();
        ports.dedup();
        if plan.flows.is_empty() || ports.iter().any(|&port| self.has_work(plan, port)) {
            return Ok(ports);
        }
        let peer = plan.peer(ports[0]);
        if self.rtl.source().on.is_empty() && self.has_work(plan, peer) {
            return Ok(vec![peer]);
        }
        let side = match self.sides() {
            (true, true) => "sends or receives",
            (true, false) => "sends",
            _ => "receives",
        };
        let (name, port) = (self.name(), plan.name(ports[0]));
        Err(RunError::Unsupported(format!("{name} would sit unused, since port {port} {side} no traffic")))
    }

    fn has_work(&self, plan: &Plan, port: usize) -> bool {
        let sends = |port: usize| plan.flows.iter().any(|flow| flow.path.contains(&port));
        let ((transmits, receives), is_sender, is_receiver) = (self.sides(), sends(port), sends(plan.peer(port)));
        // Class 2 has ACKs going the other way, by routes of their own.
        let has_acks = plan.ports.iter().any(|it| it.spec.end_to_end);
        has_acks || (transmits && is_sender) || (receives && is_receiver)
    }
}

/// A port by its name, every port of a device or a switch, or all. In a fabric, `a` and `b` are the ends of the first link.
fn ports_named(plan: &Plan, place: &str) -> Result<Vec<usize>, RunError> {
    let is_named = |&port: &usize| place == "all" || plan.name(port) == place || plan.ports[port].node == place;
    let mut ports: Vec<_> = plan.all_ports().filter(is_named).collect();
    if ports.is_empty() {
        ports.extend(["a", "b"].iter().take(plan.ports.len()).position(|name| *name == place));
    }
    if ports.is_empty() {
        let guess = did_you_mean(place, plan.all_ports().map(|port| plan.name(port)));
        return Err(invalid(format!("there is no port {place:?} for the design{guess}")));
    }
    Ok(ports)
}
