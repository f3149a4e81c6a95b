//! The two kinds of flow control.

use bbcredit_hdl::registers::counters::{self, Counter};
use bbcredit_hdl::registers::{Under, node, pause};
use serde::{Deserialize, Serialize};

use super::{Code, DriverError, FaultKind, PortInfo, PortSettings};

/// What keeps a receive buffer from overflowing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FlowControl {
    /// Fibre Channel, with buffer-to-buffer credit
    #[default]
    Credit,
    /// FCoE, with priority pause
    Pause,
}

impl FlowControl {
    /// `credit` or `pause`.
    pub fn name(self) -> &'static str {
        if self == Self::Pause { "pause" } else { "credit" }
    }

    /// The kinds of fault that can strike under it.
    pub fn faults(self) -> impl Iterator<Item = FaultKind> {
        let is_of_pause = |kind| matches!(kind, FaultKind::XoffLost | FaultKind::XonLost);
        let strikes = move |&kind: &_| kind == FaultKind::Crc || is_of_pause(kind) == (self == Self::Pause);
        FaultKind::ALL.iter().map(|row| row.0).filter(strikes)
    }

    /// The counters that a port has under it.
    pub fn counters(self) -> &'static [Counter] {
        if self == Self::Pause { pause::counters::ALL } else { counters::ALL }
    }

    /// Whether a setting of that flow control means something under it.
    pub fn has(self, under: Under) -> bool {
        under != if self == Self::Pause { Under::Credit } else { Under::Pause }
    }

    /// Refuses the first of `names`, as belonging to the other kind.
    pub(crate) fn refuse(self, names: impl IntoIterator<Item = &'static str>) -> Result<(), DriverError> {
        names.into_iter().next().map_or(Ok(()), |name| Err(DriverError::Meaningless { name, flow: self }))
    }

    pub(crate) fn check_settings(self, settings: &PortSettings) -> Result<(), DriverError> {
        self.refuse(settings.needs().filter(|it| !self.has(it.1)).map(|it| it.0))
    }

    pub(crate) fn check_faults(self, faults: &[super::Fault]) -> Result<(), DriverError> {
        self.refuse(faults.iter().filter(|it| self.faults().all(|kind| kind != it.kind)).map(|it| it.kind.name()))
    }
}

impl PortInfo {
    /// Which kind of port it is.
    pub fn flow(&self) -> FlowControl {
        if self.capabilities & node::IS_PAUSE == 0 { FlowControl::Credit } else { FlowControl::Pause }
    }
}
