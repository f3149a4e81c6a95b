//! Built-in hardware. It holds published figures only, and a plan supplies the rest.

use super::Mode;
use crate::units::Speed;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub(super) enum Profile {
    #[default]
    #[serde(rename = "mds-16g")]
    Mds16G,
    #[serde(rename = "mds-4g")]
    Mds4G,
    #[serde(rename = "mds-4g-48-port")]
    Mds4G48Port,
    #[serde(rename = "mds-2g-16-port")]
    Mds2G16Port,
    #[serde(rename = "mds-2g-32-port")]
    Mds2G32Port,
    #[serde(rename = "brocade-300")]
    Brocade300,
}

/// Bandwidths are in bits per second.
#[derive(Default)]
pub(super) struct Hardware {
    pub is_brocade: bool,
    pub ports: Option<usize>,
    pub buffers: Option<u32>,
    /// Whether each port has buffers of its own.
    pub has_no_pool: bool,
    /// Whether the pool belongs to the whole module, and its use is no plain sum.
    pub pool_is_approximate: bool,
    /// In F mode, and in E or auto mode.
    pub default_credits: Option<(u32, u32)>,
    pub min_credits: u32,
    /// Credits above this are extended credits.
    pub max_plain_credits: Option<u32>,
    pub max_credits: Option<u32>,
    pub needs_extended_feature: bool,
    pub top_speed: Option<Speed>,
    pub bandwidth: Option<u64>,
    /// What each shared port in service reserves.
    pub shared_reserve: Option<u64>,
}

impl Hardware {
    pub fn default_for(&self, mode: Mode) -> Option<u32> {
        self.default_credits.map(|(f, e)| if mode == Mode::F { f } else { e })
    }

    pub fn is_extended(&self, credits: Option<u32>) -> bool {
        credits.zip(self.max_plain_credits).is_some_and(|(credits, max)| credits > max)
    }
}

impl Profile {
    pub fn hardware(self) -> Hardware {
        let any = Hardware { min_credits: 1, ..Hardware::default() };
        match self {
            Self::Mds16G => Hardware { default_credits: Some((32, 500)), max_plain_credits: Some(500), ..any },
            Self::Mds4G => Hardware {
                pool_is_approximate: true,
                max_plain_credits: Some(500),
                max_credits: Some(4095),
                needs_extended_feature: true,
                top_speed: Some(Speed::G4),
                ..any
            },
            Self::Mds4G48Port => Hardware {
                ports: Some(12),
                bandwidth: Some(12_800_000_000),
                shared_reserve: Some(800_000_000),
                ..Self::Mds4G.hardware()
            },
            Self::Mds2G16Port => Hardware {
                has_no_pool: true,
                default_credits: Some((16, 255)),
                max_credits: Some(255),
                top_speed: Some(Speed::G2),
                ..any
            },
            Self::Mds2G32Port => Hardware {
                default_credits: Some((12, 12)),
                min_credits: 12,
                max_credits: Some(12),
                ..Self::Mds2G16Port.hardware()
            },
            Self::Brocade300 => Hardware {
                is_brocade: true,
                ports: Some(24),
                buffers: Some(676),
                default_credits: Some((8, 8)),
                min_credits: 8,
                ..any
            },
        }
    }
}
