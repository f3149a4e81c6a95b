//! One measurement, and its result.

use serde::Serialize;

use crate::driver::{Fault, FaultKind, PortId, PortSettings, Trigger};
use crate::scenario::{Flow, Outcome, PortChoice, RunError, Scenario};
use crate::sizing::CreditLoop;
use crate::units::{Distance, FrameSize, Percent, Speed, TimeSpan, Width};

/// One link, with port `a` sending as fast as it may.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The link's speed.
    pub speed: Speed,
    /// The ports' width. `None` is that of the speed.
    #[serde(serialize_with = "crate::units::width::serialize", skip_serializing_if = "Option::is_none")]
    pub width: Option<Width>,
    /// The fibre's length, one way.
    pub distance: Distance,
    /// The receiver's credits.
    pub credits: u32,
    /// The size of every frame.
    pub frame_bytes: FrameSize,
    /// Whether the receiver delivers a frame while it arrives.
    pub cut_through: bool,
    /// BB_SC_N; 0 is off.
    pub bb_sc_n: u32,
    /// The chance that an R_RDY is lost.
    pub loss_rate: f64,
    /// Seeds those losses.
    pub seed: u64,
    /// How long to send. `None` is as long as a steady figure needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<TimeSpan>,
    /// Makes it an FCoE link, on which `loss_rate` is of pause frames, and the figures of credit mean nothing.
    #[serde(flatten)]
    pub pause: Option<PauseTrial>,
}

/// The receiver of a link under pause. What is `None` follows from the rest, and from the distance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is a field of `PortSettings`")]
pub struct PauseTrial {
    pub buffer_bytes: Option<u32>,
    pub pause_threshold: Option<u32>,
    pub resume_threshold: Option<u32>,
    pub drain: Percent,
}

impl Default for PauseTrial {
    /// It reads at half of line rate, since one that keeps up never pauses.
    fn default() -> Self {
        let drain = Percent::from_ppm(500_000).unwrap_or_default();
        Self { buffer_bytes: None, pause_threshold: None, resume_threshold: None, drain }
    }
}

/// What a run under pause also measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PauseFigures {
    /// Frames that the receiver dropped.
    pub overruns: u64,
    /// Its buffer's highest level.
    pub peak_buffered_bytes: u32,
    /// The XOFFs and XONs that it sent.
    pub pause_frames: u64,
    /// Those that were lost.
    pub pause_frames_lost: u64,
}

impl Default for Trial {
    /// The link that `bbcredit sim` runs by default.
    fn default() -> Self {
        Self {
            speed: Speed::G4,
            width: None,
            distance: Distance::from_km(10),
            credits: 32,
            frame_bytes: FrameSize::MAX,
            cut_through: false,
            bb_sc_n: 4,
            loss_rate: 0.0,
            seed: 1,
            duration: None,
            pause: None,
        }
    }
}

/// What one run measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// What was run.
    #[serde(flatten)]
    pub trial: Trial,
    /// The share of line rate, 0 to 1.
    pub utilization: f64,
    /// That as payload.
    pub payload_bytes_per_second: f64,
    /// [`Trial::ideal_utilization`].
    pub ideal_utilization: f64,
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
    /// The simulated buffer cannot hold what this link needs.
    #[error("the headroom for {0} is more than the simulated port's 16 MiB")]
    TooLong(Distance),
}

impl Trial {
    pub(super) fn credit_loop(&self) -> CreditLoop {
        let (cut_through, width) = (self.cut_through, self.width.unwrap_or(self.speed.width()));
        CreditLoop { cut_through, width, ..CreditLoop::new(self.speed, self.distance, self.frame_bytes) }
    }

    /// Whether R_RDYs are lost with no checkpoint to find them.
    pub(super) fn leaks(&self) -> bool {
        self.loss_rate > 0.0 && self.bb_sc_n == 0
    }

    /// The cycles of a frame and its gap.
    pub(crate) fn slot(&self) -> u64 {
        self.credit_loop().slot() as u64
    }

    /// The cycles that a credit should take to come back.
    pub(crate) fn loop_cycles(&self) -> u64 {
        self.credit_loop().cycles() as u64
    }

    /// The share of line rate if a credit took only the light's round trip, and none was lost. Under pause, the drain.
    pub fn ideal_utilization(&self) -> f64 {
        if let Some(pause) = self.pause {
            return pause.drain.fraction();
        }
        let round_trip = self.distance.round_trip().seconds() * self.speed.word_rate_hz() as f64;
        (f64::from(self.credits) * self.slot() as f64 / round_trip).min(1.0)
    }

    /// The credits for line rate, by arithmetic from the gateware's latency.
    pub fn calculated_credits(&self) -> u32 {
        self.credit_loop().credits().try_into().unwrap_or(u32::MAX)
    }

    /// The frames in `windows` whole uses of the credits. Credits far beyond need are not gone through.
    pub(super) fn frames_in_windows(&self, windows: u32) -> u32 {
        windows.saturating_mul(self.credits.min(self.calculated_credits().saturating_mul(2)))
    }

    pub(super) fn scenario(&self, mut flow: Flow) -> Scenario {
        let mut scenario = Scenario { seed: Some(self.seed), ..Scenario::default() };
        (scenario.link.speed, scenario.link.distance) = (Some(self.speed), Some(self.distance));
        scenario.link.width = self.width;
        let settings = PortSettings {
            credits: Some(self.credits),
            bb_sc_n: Some(self.bb_sc_n),
            cut_through: Some(self.cut_through),
            ..PortSettings::default()
        };
        scenario.ports.insert(PortChoice::All, settings);
        flow.frame_bytes = self.frame_bytes.into();
        if self.loss_rate > 0.0 {
            flow.faults.push(Fault::new(FaultKind::RrdyLost, Trigger::Rate(self.loss_rate)));
        }
        scenario.traffic.insert(PortId::A, flow);
        scenario
    }

    pub(super) fn point(&self, outcome: &Outcome, utilization: f64) -> Result<Point, MeasureError> {
        let unexpected_stall = outcome.stall.as_ref().filter(|_| !outcome.came_up || self.loss_rate == 0.0);
        let broken_rule = outcome.violations.first().map(ToString::to_string);
        if let Some(what) = broken_rule.or(unexpected_stall.map(|stall| stall.message.clone())) {
            return Err(MeasureError::Failed { credits: self.credits, distance: self.distance, what });
        }
        let sender = &outcome.ports[&PortId::A];
        Ok(Point {
            credits_lost: sender.faults_injected,
            credits_restored: sender.snapshot.get(bbcredit_hdl::registers::counters::BB_SCR_CREDITS_RESTORED),
            stalled: outcome.stall.is_some(),
            stall_to_come: outcome.stall.is_none() && self.leaks(),
            ..self.point_at(utilization)
        })
    }

    /// A run that lost nothing.
    pub(super) fn point_at(&self, utilization: f64) -> Point {
        let payload = f64::from(self.frame_bytes.bytes() - FrameSize::MIN.bytes());
        Point {
            trial: *self,
            utilization,
            payload_bytes_per_second: utilization * payload * self.speed.word_rate_hz() as f64 / self.slot() as f64,
            ideal_utilization: self.ideal_utilization(),
            credits_lost: 0,
            credits_restored: 0,
            stalled: false,
            stall_to_come: false,
            rtl: false,
            pause: None,
        }
    }
}
