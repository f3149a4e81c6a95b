//! A port group with every figure settled: what a plan is read into.

use super::profile::Hardware;
use super::settings::Settings;
use serde::Serialize;

pub(super) struct Group {
    pub hardware: Hardware,
    /// The buffers that ports can hold between them.
    pub pool: Option<i64>,
    pub oversubscription_limit: bool,
    pub ports: Vec<PortChange>,
}

impl Group {
    /// The buffers and the bandwidth that a port holds.
    pub fn holdings(&self, port: &Settings) -> [i64; 2] {
        [port.buffers(), self.hardware.bandwidth_of(port, self.oversubscription_limit)]
    }
}

/// One port, before and after.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PortChange {
    /// The port's name.
    pub name: String,
    /// How it is set now.
    pub now: Settings,
    /// How the plan sets it.
    pub planned: Settings,
}
