//! How one port is set.

use crate::units::Speed;
use serde::{Deserialize, Serialize};

/// A port's mode, which sets its default credits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// E or F, as the peer decides.
    #[default]
    Auto,
    /// To another switch.
    #[serde(alias = "E")]
    E,
    /// To an end device.
    #[serde(alias = "F")]
    F,
}

impl Mode {
    /// The mode as a switch command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::E => "e",
            Self::F => "f",
        }
    }
}

/// How a port takes its group's bandwidth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RateMode {
    /// It shares what the dedicated ports leave.
    #[default]
    Shared,
    /// It reserves its top speed.
    Dedicated,
}

impl RateMode {
    /// The mode as a switch command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => "shared",
            Self::Dedicated => "dedicated",
        }
    }
}

/// One port, before or after a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// A port out of service holds no buffers and no bandwidth.
    pub in_service: bool,
    /// Its mode.
    pub mode: Mode,
    /// Its top speed, if known.
    pub speed: Option<Speed>,
    /// Its rate mode, on hardware that shares bandwidth.
    pub rate_mode: Option<RateMode>,
    /// Its receive credits, if known.
    pub credits: Option<u32>,
}

impl Settings {
    pub(super) fn buffers(&self) -> i64 {
        self.credits.filter(|_| self.in_service).unwrap_or(0).into()
    }

    pub(super) fn is_shared(&self) -> bool {
        self.in_service && self.rate_mode != Some(RateMode::Dedicated)
    }

    /// In bits per second.
    pub(super) fn dedicated_bandwidth(&self) -> i64 {
        let speed = self.speed.filter(|_| self.in_service && !self.is_shared());
        speed.map_or(0, |speed| i64::from(speed.gfc()) * 1_000_000_000)
    }
}
