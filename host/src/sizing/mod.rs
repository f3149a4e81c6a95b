//! How many credits a link needs by each published rule and on our port, and how far a credit count reaches.
//!
//! The rules count bytes and rates differently, so each takes its own reading of one [`Link`].
//! All arithmetic is exact, and rounds up once, at the end, unless the rule says otherwise.
//!
//! ```
//! use bbcredit::sizing::{Link, size};
//!
//! let mut link = Link::default();
//! link.speed = Some("16G".parse()?);
//! link.distance = Some("50km".parse()?);
//! assert_eq!(size(&link)?.cisco.unwrap().credits, Some(400));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod brocade;
mod credit_loop;
mod fcoe;
mod fill;
mod rules;

pub use brocade::BrocadeMode;
pub(crate) use brocade::{RESERVED as BROCADE_RESERVED, l0_rating};
pub(crate) use credit_loop::CreditLoop;
#[doc(hidden)]
pub use credit_loop::FIXED_LATENCY_CYCLES;
#[cfg(feature = "sim")]
pub(crate) use fcoe::{PORT_RESPONSE_WORDS, headroom_with};
pub use fcoe::{PauseHeadroom, pause_headroom};
pub(crate) use fcoe::{headroom_for, with_thresholds};
pub(crate) use fill::{Back, Exchange, MAX_FRAMES};

use crate::units::{BitRate, Distance, MeanFrameSize, Percent, Speed, TimeSpan, Width};
use serde::Serialize;
use std::num::{NonZeroU16, NonZeroU32};

type Exact = num_rational::Ratio<u128>;

/// Far beyond any credit time-out, and small enough that no product overflows.
const LONGEST_TIME: TimeSpan = TimeSpan::from_secs(10);
const LONGEST_FIBRE: Distance = Distance::from_km(20_000);

/// One direction of a link. Each rule answers if the figures it needs are here.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Link {
    /// The Fibre Channel speed.
    pub speed: Option<Speed>,
    /// The plain bit rate, for the ideal window. Without it, the word rate of `speed`.
    pub rate: Option<BitRate>,
    /// The one-way fibre length.
    pub distance: Option<Distance>,
    /// The whole time a credit takes to return, in place of round trip plus `processing`.
    pub return_time: Option<TimeSpan>,
    /// The time the two ends add to the round trip.
    pub processing: TimeSpan,
    /// The mean frame. Without it, each rule takes its own idea of a full frame.
    pub frame: Option<MeanFrameSize>,
    /// Extra credits, as a share of what a rule asks.
    pub margin: Percent,
    /// A credit count whose reach and throughput are wanted.
    pub credits: Option<NonZeroU32>,
    /// Whether our port delivers a frame while it arrives.
    pub cut_through: bool,
    /// The width of our port. Without it, that of the speed.
    pub width: Option<Width>,
    /// Brocade's long-distance mode.
    pub brocade_mode: BrocadeMode,
    /// The distance configured on a Brocade port, if it differs from `distance`.
    pub configured_distance: Option<Distance>,
    /// Whether a Brocade port also reserves buffers for QoS.
    pub brocade_qos: bool,
    /// The buffers that a Brocade port can have.
    pub brocade_pool: Option<u64>,
    /// Under pause: the bytes of the cells in which the buffer holds frames. Without it, the buffer counts bytes.
    pub cell_bytes: Option<NonZeroU16>,
    /// Under pause: the largest Ethernet frame, of any priority. Without it, a full frame of FCoE.
    pub largest_frame_bytes: Option<u16>,
}

/// The answers of the rules that had the figures they need.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Rules {
    /// Cisco's credits per kilometre.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cisco: Option<Answer>,
    /// Brocade's rule, with the buffers that the switch adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brocade: Option<Answer>,
    /// Kembel's return time over frame time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kembel: Option<Answer>,
    /// Frames per second times return time.
    pub window: Answer,
    /// What our port needs, from its own return time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Answer>,
}

/// What one rule says.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// Credits for full rate, margin included. `None` without a distance, or if the rule has no
    /// answer.
    pub credits: Option<u64>,
    /// The share of full rate, 0 to 1, that the given credits allow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fraction: Option<f64>,
    /// Frame bytes per second at that share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<f64>,
    /// The longest fibre, to the metre, that the given credits fill with the margin kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach_km: Option<f64>,
    /// What the rule takes for granted.
    pub assumes: String,
    /// What a user of this answer should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Whether the switch would refuse the setting. A warning says why.
    #[serde(skip)]
    pub refused: bool,
}

/// Why a link cannot be sized.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SizingError {
    /// Neither a speed nor a bit rate.
    #[error("sizing needs a link speed or a bit rate")]
    NoRate,
    /// Nothing to size for.
    #[error("sizing needs a distance, a return time or a credit count")]
    NoQuestion,
    /// A time beyond the limit.
    #[error("a return or processing time of {0} is beyond the limit of {LONGEST_TIME}")]
    TooSlow(TimeSpan),
    /// A distance beyond the limit.
    #[error("a distance of {0} is beyond the limit of {LONGEST_FIBRE}")]
    TooFar(Distance),
}

/// Applies every rule that `link` has the figures for.
pub fn size(link: &Link) -> Result<Rules, SizingError> {
    let rate = link.checked_rate()?;
    if link.loop_seconds().is_none() && link.credits.is_none() {
        return Err(SizingError::NoQuestion);
    }
    // The vendors' rules know distances only.
    let vendor_speed = link.speed.filter(|_| link.distance.is_some() || link.credits.is_some());
    Ok(Rules {
        cisco: vendor_speed.map(|speed| rules::cisco(link, speed)),
        brocade: vendor_speed.map(|speed| brocade::answer(link, speed)),
        kembel: link.speed.map(|speed| rules::kembel(link, speed)),
        window: rules::window(link, rate),
        port: vendor_speed.map(|speed| rules::port(link, speed)),
    })
}

impl Link {
    /// The bit rate, once every figure is known to be within limits.
    fn checked_rate(&self) -> Result<BitRate, SizingError> {
        let time = self.processing.max(self.return_time.unwrap_or_default());
        if time > LONGEST_TIME {
            return Err(SizingError::TooSlow(time));
        }
        let distance = self.distance.max(self.configured_distance).unwrap_or_default();
        if distance > LONGEST_FIBRE {
            return Err(SizingError::TooFar(distance));
        }
        self.rate.or(self.speed.map(BitRate::from)).ok_or(SizingError::NoRate)
    }

    fn loop_seconds(&self) -> Option<Exact> {
        let by_fibre = |fibre: Distance| seconds(fibre.round_trip()) + seconds(self.processing);
        self.return_time.map(seconds).or(self.distance.map(by_fibre))
    }

    fn frame_or(&self, full: u128) -> Exact {
        self.frame.map_or(full.into(), |mean| Exact::new(mean.millibytes().into(), 1_000))
    }

    fn margin_factor(&self) -> Exact {
        Exact::new(self.margin.ppm().into(), 1_000_000) + 1
    }

    fn given_credits(&self) -> Option<Exact> {
        self.credits.map(|credits| u128::from(credits.get()).into())
    }
}

fn seconds(span: TimeSpan) -> Exact {
    Exact::new(span.picos(), TimeSpan::from_secs(1).picos())
}

fn km(distance: Distance) -> Exact {
    Exact::new(distance.millimetres().into(), 1_000_000)
}

fn round_up(value: Exact) -> u64 {
    value.ceil().to_integer() as u64
}

fn float(value: Exact) -> f64 {
    *value.numer() as f64 / *value.denom() as f64
}
