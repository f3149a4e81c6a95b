//! A link's figures, and what a run of it measured.

use bbcredit_hdl::pause::ethernet::OVERHEAD_BYTES;
use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS};
use serde::Serialize;

use crate::driver::{FaultKind, FlowControl, Trigger};
use crate::scenario::{RunError, Scenario};
use crate::sizing::{CreditLoop, with_thresholds};
use crate::units::{Distance, FrameSize, Percent, Speed, TimeSpan, Width};

/// Those that decide how long a credit takes to come back, and so the link's rate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LinkFigures {
    /// The link's speed.
    pub speed: Speed,
    /// The ports' width. `None` is that of the speed.
    #[serde(serialize_with = "crate::units::width::serialize", skip_serializing_if = "Option::is_none")]
    pub width: Option<Width>,
    /// The fibre's length, one way.
    pub distance: Distance,
    /// The receiver's credits.
    pub credits: u32,
    /// The size of every frame, or their mean.
    pub frame_bytes: FrameSize,
    /// Whether the receiver delivers a frame while it arrives.
    pub cut_through: bool,
    /// BB_SC_N; 0 is off.
    pub bb_sc_n: u32,
}

impl Default for LinkFigures {
    /// Those of the link that `bbcredit sim` runs by default.
    fn default() -> Self {
        Point::of(&Scenario::default()).link
    }
}

/// The receiver of a link under pause, and what it counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the first are fields of `PortSettings`")]
pub struct PauseFigures {
    pub buffer_bytes: u32,
    pub pause_threshold: u32,
    pub resume_threshold: u32,
    pub drain: Percent,
    /// Frames that the receiver dropped.
    pub overruns: u64,
    /// Its buffer's highest level.
    pub peak_buffered_bytes: u32,
    /// The XOFFs and XONs that it sent.
    pub pause_frames: u64,
    /// Those that were lost.
    pub pause_frames_lost: u64,
}

/// What one run measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// What was run. Under pause the figures of credit mean nothing.
    #[serde(flatten)]
    pub link: LinkFigures,
    /// The chance that an R_RDY is lost, or under pause an XON.
    pub loss_rate: f64,
    /// Seeds those losses.
    pub seed: u64,
    /// How long it sent, if that was stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<TimeSpan>,
    /// The share of line rate, 0 to 1.
    pub utilization: f64,
    /// That as payload.
    pub payload_bytes_per_second: f64,
    /// The share of line rate if a credit took only the light's round trip and none was lost, up to the drain and the load.
    pub ideal_utilization: f64,
    /// The drain or the load, whichever is less.
    #[serde(skip)]
    pub ceiling: f64,
    /// R_RDYs that were lost.
    pub credits_lost: u64,
    /// Those that BB_SC put back.
    pub credits_restored: u64,
    /// The run ended with all credit gone.
    pub stalled: bool,
    /// It did not, but credit is being lost for good, so a longer one would.
    pub stall_to_come: bool,
    /// It ran with the user's design.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rtl: bool,
    /// Only under pause, where `utilization` counts the frames delivered.
    #[serde(flatten)]
    pub pause: Option<PauseFigures>,
}

/// Why a measurement could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MeasureError {
    /// The run could not be made.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The link did not come up, or a port broke a rule, so the figures mean nothing.
    #[error("the run with {credits} credits over {distance} failed: {what}")]
    Failed {
        /// The run's credits.
        credits: u32,
        /// Its distance.
        distance: Distance,
        /// What went wrong.
        what: String,
    },
    /// The same under pause.
    #[error("the run over {distance} failed: {what}")]
    PauseFailed {
        /// The run's distance.
        distance: Distance,
        /// What went wrong.
        what: String,
    },
    /// The same in a fabric.
    #[error("a run failed: {0}")]
    BrokenRule(String),
    /// The simulated buffer cannot hold what this link needs.
    #[error("the headroom for {0} is more than the simulated port's 16 MiB")]
    TooLong(Distance),
}

impl LinkFigures {
    pub(super) fn credit_loop(&self) -> CreditLoop {
        let (cut_through, width) = (self.cut_through, self.width.unwrap_or(self.speed.width()));
        CreditLoop { cut_through, width, ..CreditLoop::new(self.speed, self.distance, self.frame_bytes) }
    }

    /// The cycles of a frame and its gap.
    pub(crate) fn slot(&self) -> u64 {
        self.credit_loop().slot() as u64
    }

    /// The cycles that a credit should take to come back.
    pub(crate) fn loop_cycles(&self) -> u64 {
        self.credit_loop().cycles() as u64
    }

    /// The seconds that frames for all its credits take, and those of the light's round trip.
    pub fn window(&self) -> [f64; 2] {
        [
            f64::from(self.credits) * self.slot() as f64 / self.speed.word_rate_hz() as f64,
            self.distance.round_trip().seconds(),
        ]
    }

    /// The credits for line rate, by arithmetic from the gateware's latency.
    pub fn calculated_credits(&self) -> u32 {
        self.credit_loop().credits().try_into().unwrap_or(u32::MAX)
    }

    /// The frames in `windows` whole uses of the credits. Credits far beyond need are not gone through.
    pub(super) fn frames_in_windows(&self, windows: u32) -> u32 {
        windows.saturating_mul(self.credits.min(self.calculated_credits().saturating_mul(2)))
    }

    /// A run that lost nothing.
    pub(super) fn point_at(&self, utilization: f64) -> Point {
        Point { link: *self, ..Point::of(&Scenario::default()) }.at(utilization)
    }
}

impl Point {
    /// A link before it has run, as its first sender finds it.
    pub fn of(link: &Scenario) -> Self {
        let ((sender, receiver), speed, distance) = (link.first_sender(), link.link.speed(), link.link.distance());
        let (flow, far) = (link.traffic.get(&sender).cloned().unwrap_or_default(), link.stated_settings(receiver));
        let (sizes, drain) = (flow.frame_bytes, far.drain.unwrap_or(Percent::FULL));
        let loss_rate = flow.faults.iter().find_map(|fault| match (fault.kind, &fault.trigger) {
            (FaultKind::RrdyLost | FaultKind::XonLost, &Trigger::Rate(rate)) => Some(rate),
            _ => None,
        });
        let most = far.data_field_size.map_or(u32::MAX, |size| size + FrameSize::MIN.bytes());
        let levels = (link.link.flow == FlowControl::Pause).then(|| with_thresholds(far.clone(), speed, distance));
        Self {
            link: LinkFigures {
                speed,
                width: link.link.width.or((link.version == 1 && !speed.is_ethernet()).then_some(Width::Bits32)),
                distance,
                credits: far.credits.unwrap_or(far.buffers.unwrap_or(u32::MAX).min(RX_CREDITS.default)),
                frame_bytes: FrameSize::new(sizes.min.bytes().min(most).midpoint(sizes.max.bytes().min(most)))
                    .unwrap_or(sizes.max),
                cut_through: far.cut_through == Some(true),
                bb_sc_n: far.bb_sc_n.unwrap_or(if link.link.lanes > Some(1) { 0 } else { BB_SC_N.default }),
            },
            loss_rate: loss_rate.unwrap_or(0.0),
            seed: link.seed(),
            duration: flow.duration,
            utilization: 0.0,
            payload_bytes_per_second: 0.0,
            ideal_utilization: 0.0,
            ceiling: drain.fraction().min(flow.load_at(speed, link.link.flow)),
            credits_lost: 0,
            credits_restored: 0,
            stalled: false,
            stall_to_come: false,
            rtl: link.rtl.is_some(),
            pause: levels.map(|it| PauseFigures {
                buffer_bytes: it.buffer_bytes.unwrap_or(0),
                pause_threshold: it.pause_threshold.unwrap_or(0),
                resume_threshold: it.resume_threshold.unwrap_or(0),
                drain,
                ..PauseFigures::default()
            }),
        }
    }

    /// The same, having run at this share of line rate.
    pub(super) fn at(self, utilization: f64) -> Self {
        let (frame, [sending, light]) = (self.link.frame_bytes, self.link.window());
        let (slot, window) = match self.pause {
            Some(_) => (f64::from(frame.wire_bytes() + OVERHEAD_BYTES) / 4.0, 1.0),
            None => (self.link.slot() as f64, sending / light),
        };
        let payload = f64::from(frame.bytes() - FrameSize::MIN.bytes()) * self.link.speed.word_rate_hz() as f64 / slot;
        Self {
            utilization,
            payload_bytes_per_second: utilization * payload,
            ideal_utilization: window.min(self.ceiling),
            ..self
        }
    }
}
