//! From the names in a fabric's file to the numbers in its plan.

use crate::scenario::plan::{Plan, PlannedPort};
use crate::scenario::validate::require;

pub(super) fn unknown(what: &str, name: &str, known: impl Iterator<Item: AsRef<str>>) -> String {
    format!("there is no {what} {name:?}{}", crate::text::did_you_mean(name, known))
}

impl Plan {
    /// The ports that `all`, a node's name or a port's name stands for.
    pub(super) fn select(&self, choice: &str) -> Result<Vec<usize>, String> {
        let names = |port: &PlannedPort| ["all", &port.node, &port.name].contains(&choice);
        let chosen: Vec<_> = self.all_ports().filter(|&port| names(&self.ports[port])).collect();
        require(!chosen.is_empty(), || unknown("port", choice, self.ports.iter().map(|port| &port.name)))?;
        Ok(chosen)
    }

    /// A device's port.
    pub(super) fn device(&self, name: &str) -> Result<usize, String> {
        let devices = || self.all_ports().filter(|&port| !self.ports[port].on_switch);
        let found = devices().find(|&port| self.name(port) == name);
        found.ok_or_else(|| unknown("device", name, devices().map(|port| self.name(port))))
    }

    pub(super) fn switch(&self, name: &str) -> Result<usize, String> {
        let names = || self.switches.iter().map(|switch| &switch.name);
        names().position(|it| it == name).ok_or_else(|| unknown("switch", name, names()))
    }
}
