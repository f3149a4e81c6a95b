//! From the names in a fabric's file to the numbers in its plan.

use crate::scenario::plan::Plan;

pub(super) fn unknown(what: &str, name: &str, known: impl Iterator<Item: AsRef<str>>) -> String {
    format!("there is no {what} {name:?}{}", crate::text::did_you_mean(name, known))
}

impl Plan {
    fn no_port(&self, what: &str, name: &str, known: impl Iterator<Item = usize>) -> String {
        match self.ports.len() {
            1 if self.is_link => format!("there is no port {name}: a loopback has only port a"),
            _ if self.is_link => format!("there is no port {name}: the link has ports a and b"),
            _ => unknown(what, name, known.map(|port| self.name(port))),
        }
    }

    pub(in crate::scenario) fn port(&self, name: &str) -> Result<usize, String> {
        let found = self.all_ports().find(|&port| self.name(port) == name);
        found.ok_or_else(|| self.no_port("port", name, self.all_ports()))
    }

    /// The ports that `all`, a node's name or a port's name stands for.
    pub(in crate::scenario) fn select(&self, choice: &str) -> Result<Vec<usize>, String> {
        let chosen: Vec<_> = self.all_ports().filter(|&port| self.ports[port].is_named(choice)).collect();
        if chosen.is_empty() { Err(self.no_port("port", choice, self.all_ports())) } else { Ok(chosen) }
    }

    /// A device's port.
    pub(super) fn device(&self, name: &str) -> Result<usize, String> {
        let devices = || self.all_ports().filter(|&port| !self.ports[port].on_switch);
        let found = devices().find(|&port| self.name(port) == name);
        found.ok_or_else(|| self.no_port("device", name, devices()))
    }

    pub(super) fn switch(&self, name: &str) -> Result<usize, String> {
        let names = || self.switches.iter().map(|switch| &switch.name);
        names().position(|it| it == name).ok_or_else(|| unknown("switch", name, names()))
    }
}
