//! Built-in hardware. A plan supplies what is not published.

use super::settings::{Mode, RateMode, Settings};
use crate::units::Speed;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub(super) enum Profile {
    #[default]
    #[serde(rename = "mds-16g")]
    Mds16G,
    #[serde(rename = "mds-8g")]
    Mds8G,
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
    pub max_credits: u32,
    /// The most plain credits, and the fewest extended ones.
    pub extended: Option<(u32, u32)>,
    pub max_shared_credits: Option<u32>,
    /// Whether Cisco's guide says that extended credits must be turned on first.
    pub needs_extended_feature: bool,
    pub top_speed: Option<Speed>,
    pub bandwidth: Option<u64>,
    /// What each shared port in service reserves.
    pub shared_reserve: Option<u64>,
    /// Whether that is for the top speed, and slower ports reserve less.
    pub reserve_follows_speed: bool,
}

impl Hardware {
    pub fn default_for(&self, mode: Mode) -> Option<u32> {
        self.default_credits.map(|(f, e)| if mode == Mode::F { f } else { e })
    }

    pub fn is_extended(&self, credits: Option<u32>) -> bool {
        credits.zip(self.extended).is_some_and(|(credits, (max, _))| credits > max)
    }

    /// The nearest count that a dedicated port can have, upwards if there is one.
    pub fn nearest_credits(&self, credits: u32) -> u32 {
        let least = self.extended.filter(|_| self.is_extended(Some(credits))).map_or(self.min_credits, |(_, min)| min);
        credits.clamp(least, self.max_credits)
    }

    /// A port as it comes from the factory, or back into service.
    pub fn fresh_port(&self) -> Settings {
        Settings {
            in_service: true,
            mode: Mode::Auto,
            speed: self.top_speed,
            rate_mode: self.bandwidth.map(|_| RateMode::Shared),
            credits: self.default_for(Mode::Auto),
        }
    }

    /// The bits per second that a port takes from its group.
    pub fn bandwidth_of(&self, port: &Settings, oversubscription_limit: bool) -> i64 {
        let speeds = port.speed.zip(self.top_speed).filter(|_| self.reserve_follows_speed);
        let (speed, top) = speeds.map_or((1, 1), |(speed, top)| (speed.gfc().into(), top.gfc().into()));
        let reserve = self.shared_reserve.filter(|_| port.is_shared()).unwrap_or(0) * speed / top;
        // Cisco's table gives 0.09 for 0.8, and a real module left 0.8 to nine shared ports.
        port.dedicated_bandwidth() + (reserve / if oversubscription_limit { 1 } else { 9 }) as i64
    }
}

impl Profile {
    pub fn hardware(self) -> Hardware {
        let any = Hardware { min_credits: 1, ..Hardware::default() };
        match self {
            // The largest count is recalled, for the 64G modules.
            Self::Mds16G => {
                Hardware { default_credits: Some((32, 500)), extended: Some((500, 501)), max_credits: 16_000, ..any }
            }
            Self::Mds8G => Hardware {
                pool_is_approximate: true,
                extended: Some((500, 501)),
                max_credits: 4095,
                needs_extended_feature: true,
                top_speed: Some(Speed::G8),
                ..any
            },
            Self::Mds4G => Hardware {
                min_credits: 2,
                extended: Some((250, 256)),
                max_shared_credits: Some(16),
                top_speed: Some(Speed::G4),
                ..Self::Mds8G.hardware()
            },
            Self::Mds4G48Port => Hardware {
                ports: Some(12),
                bandwidth: Some(12_800_000_000),
                shared_reserve: Some(800_000_000),
                reserve_follows_speed: true,
                ..Self::Mds4G.hardware()
            },
            Self::Mds2G16Port => Hardware {
                has_no_pool: true,
                default_credits: Some((16, 255)),
                max_credits: 255,
                top_speed: Some(Speed::G2),
                ..any
            },
            Self::Mds2G32Port => Hardware {
                default_credits: Some((12, 12)),
                min_credits: 12,
                max_credits: 12,
                ..Self::Mds2G16Port.hardware()
            },
            Self::Brocade300 => Hardware {
                is_brocade: true,
                ports: Some(24),
                buffers: Some(676),
                default_credits: Some((8, 8)),
                min_credits: 8,
                max_credits: 492,
                ..any
            },
        }
    }
}
