//! The two kinds of flow control.

use bbcredit_hdl::pause::ethernet::OVERHEAD_BYTES;
use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::counters::{self, Counter};
use bbcredit_hdl::registers::{Under, node, pause};
use bbcredit_hdl::{Demands, Layer, PortSpec};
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

    /// What a frame takes of the line beyond its own words.
    pub(crate) fn overhead_words(self) -> u64 {
        if self == Self::Pause { u64::from(OVERHEAD_BYTES / 4) } else { GAP_WORDS as u64 }
    }

    /// The simulator's port under it.
    pub fn spec(self) -> PortSpec {
        if self == Self::Pause { PortSpec::PAUSE } else { PortSpec::SMALL }
    }

    /// The kinds of fault that can strike under it.
    pub fn faults(self) -> impl Iterator<Item = FaultKind> {
        FaultKind::ALL.iter().map(|row| row.0).filter(move |&kind| self.has(strikes_under(kind)))
    }

    /// The counters that a port has under it.
    pub fn counters(self) -> &'static [Counter] {
        if self == Self::Pause { pause::counters::ALL } else { counters::ALL }
    }

    /// Whether what belongs to that flow control means something under it.
    pub fn has(self, under: Under) -> bool {
        self.admit([("", under)]).is_ok()
    }

    /// Holds settings, flags or faults, each with the flow control that it belongs to, against it.
    ///
    /// # Errors
    /// With the first that means nothing under it.
    pub fn admit(self, named: impl IntoIterator<Item = (&'static str, Under)>) -> Result<(), DriverError> {
        named.into_iter().try_for_each(|(name, under)| {
            let mut demands = Demands::default();
            demands.named = Some((name, under));
            self.spec().check(Layer::Node, demands).map_err(|_| DriverError::Meaningless { name, flow: self })
        })
    }

    pub(crate) fn check_settings(self, settings: &PortSettings) -> Result<(), DriverError> {
        self.admit(settings.needs())
    }

    pub(crate) fn check_faults(self, faults: &[super::Fault]) -> Result<(), DriverError> {
        self.admit(faults.iter().map(|fault| (fault.kind.name(), strikes_under(fault.kind))))
    }
}

fn strikes_under(kind: FaultKind) -> Under {
    match kind {
        FaultKind::Crc => Under::Either,
        FaultKind::XoffLost | FaultKind::XonLost => Under::Pause,
        _ => Under::Credit,
    }
}

impl PortInfo {
    /// Which kind of port it is.
    pub fn flow(&self) -> FlowControl {
        if self.capabilities & node::IS_PAUSE == 0 { FlowControl::Credit } else { FlowControl::Pause }
    }
}
