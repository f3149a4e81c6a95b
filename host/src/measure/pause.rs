//! Measurements of a link under pause.

use std::num::NonZeroUsize;

use bbcredit_hdl::pause::BUFFER_BYTES;
use bbcredit_hdl::pause::ethernet::{FULL_FRAME_BYTES, OVERHEAD_BYTES};
use bbcredit_hdl::registers::counters::OVERRUNS;
use serde::Serialize;

use super::{MeasureError, PauseFigures, PauseTrial, Point, Trial};
use crate::driver::{Fault, FaultKind, FlowControl, PortId, PortSettings, Trigger};
use crate::scenario::{Flow, Outcome, PortChoice, Scenario, SimOptions};
use crate::sizing::{self, PORT_RESPONSE_WORDS, headroom_for};
use crate::units::{Distance, FrameSize, Percent, Speed, TimeSpan};

/// A run delivers enough for its ends hardly to show, and no more than takes some seconds. Both are at line rate.
const RUN_BYTES: (f64, f64) = (4e5, 2e7);
/// One with losses lasts for about this many.
const LOSSES: f64 = 10.0;

/// The most that arrived above the pause threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Headroom {
    /// That, in bytes.
    pub headroom_bytes: u32,
    /// The threshold with which it did.
    pub pause_threshold: u32,
    /// When the receiver began its own frames then.
    pub reverse_start: TimeSpan,
    /// What the two ports add to the round trip.
    pub response_time: TimeSpan,
    /// The headroom by calculation, with that response.
    pub calculated_bytes: u64,
}

fn pause_link(speed: Speed, distance: Distance, receiver: PortSettings) -> Scenario {
    let mut scenario = Scenario::default();
    (scenario.link.flow, scenario.link.speed, scenario.link.distance) =
        (FlowControl::Pause, Some(speed), Some(distance));
    scenario.ports.insert(PortChoice::One(PortId::B), receiver);
    scenario
}

fn simulate(scenario: &Scenario, threads: Option<NonZeroUsize>) -> Result<Outcome, MeasureError> {
    let outcome = scenario.simulate(&SimOptions { threads, ..SimOptions::default() })?;
    let stall = outcome.stall.as_ref().filter(|_| !scenario.expect_stall).map(|stall| stall.message.clone());
    match outcome.violations.first().map(ToString::to_string).or(stall) {
        Some(what) => Err(MeasureError::PauseFailed { distance: outcome.distance, what }),
        None => Ok(outcome),
    }
}

impl Trial {
    /// The receiver's settings, with those left out filled in.
    pub(super) fn receiver(
        &self,
        PauseTrial { buffer_bytes, pause_threshold, resume_threshold, drain }: PauseTrial,
    ) -> PortSettings {
        let stated =
            PortSettings { buffer_bytes, pause_threshold, resume_threshold, drain: Some(drain), ..Default::default() };
        sizing::with_thresholds(stated, self.speed, self.distance)
    }

    pub(super) fn pause_scenario(&self, pause: PauseTrial) -> Scenario {
        let receiver = self.receiver(pause);
        let (buffer, drain) = (f64::from(receiver.buffer_bytes.unwrap_or(0)), pause.drain.fraction());
        let lossy = if self.loss_rate > 0.0 { LOSSES * buffer / self.loss_rate } else { 0.0 };
        // The buffer fills once, and is then emptied and filled several times.
        let fillings = if drain < 1.0 { 4.0 * buffer / (1.0 - drain) } else { 0.0 };
        let bytes = 1.5 * buffer + drain * fillings.max(lossy).clamp(RUN_BYTES.0, RUN_BYTES.1);
        let frames = (bytes / f64::from(self.frame_bytes.wire_bytes() + OVERHEAD_BYTES)).ceil() as u32;
        let lost =
            [FaultKind::XoffLost, FaultKind::XonLost].map(|kind| Fault::new(kind, Trigger::Rate(self.loss_rate)));
        let flow = Flow {
            frames: self.duration.is_none().then_some(frames),
            duration: self.duration,
            frame_bytes: self.frame_bytes.into(),
            faults: lost.into_iter().filter(|_| self.loss_rate > 0.0).collect(),
            ..Flow::default()
        };
        let mut link = pause_link(self.speed, self.distance, receiver);
        link.link.width = self.width;
        Scenario { seed: Some(self.seed), traffic: [(PortId::A, flow)].into(), ..link }
    }

    pub(super) fn simulate_pause(
        &self,
        pause: PauseTrial,
        threads: Option<NonZeroUsize>,
    ) -> Result<Point, MeasureError> {
        let outcome = simulate(&self.pause_scenario(pause), threads)?;
        let (sender, receiver) = (&outcome.ports[&PortId::A], &outcome.ports[&PortId::B].snapshot);
        let (buffer, share) = (receiver.pause.clone().unwrap_or_default(), sender.throughput.unwrap_or(0.0));
        let pause = PauseTrial {
            buffer_bytes: Some(buffer.buffer_bytes),
            pause_threshold: Some(buffer.pause_threshold),
            resume_threshold: Some(buffer.resume_threshold),
            ..pause
        };
        let payload = f64::from(self.frame_bytes.bytes() - FrameSize::MIN.bytes());
        let slot_words = f64::from(self.frame_bytes.wire_bytes() + OVERHEAD_BYTES) / 4.0;
        Ok(Point {
            trial: Self { pause: Some(pause), ..*self },
            payload_bytes_per_second: share * payload * self.speed.word_rate_hz() as f64 / slot_words,
            pause: Some(PauseFigures {
                overruns: receiver.get(OVERRUNS),
                peak_buffered_bytes: buffer.peak_buffered_bytes,
                pause_frames: buffer.pause_frames_out,
                pause_frames_lost: sender.faults_injected,
            }),
            ..self.point_at(share)
        })
    }
}

impl Headroom {
    /// Stops the receiver dead, with full frames going both ways, and finds the worst of their phases.
    ///
    /// # Errors
    /// If the link is too long for the simulated buffer, or a port breaks a rule.
    pub fn measure(speed: Speed, distance: Distance, threads: Option<NonZeroUsize>) -> Result<Self, MeasureError> {
        let (frame, room) = (FULL_FRAME_BYTES, headroom_for(speed, distance));
        if room + 3 * frame > *BUFFER_BYTES.end() {
            return Err(MeasureError::TooLong(distance));
        }
        let response_time = speed.time(PORT_RESPONSE_WORDS);
        let calculated_bytes = sizing::headroom_with(speed, distance.round_trip() + response_time);
        // The receiver starts a frame of its own just before its level reaches `timed_for`.
        let run = |pause_threshold: u32, timed_for: u32| {
            let receiver = PortSettings {
                buffer_bytes: Some(pause_threshold + room),
                pause_threshold: Some(pause_threshold),
                drain: Some(Percent::ZERO),
                ..PortSettings::default()
            };
            let reverse_start = distance.one_way() + speed.time(u64::from(timed_for - frame) / 4);
            let flow = |frames, start| Flow { frames: Some(frames), start, ..Flow::default() };
            let traffic = [(PortId::A, flow(room / frame + 8, TimeSpan::ZERO)), (PortId::B, flow(3, reverse_start))];
            let link =
                Scenario { traffic: traffic.into(), expect_stall: true, ..pause_link(speed, distance, receiver) };
            let snapshot = &simulate(&link, threads)?.ports[&PortId::B].snapshot;
            if snapshot.get(OVERRUNS) > 0 {
                return Err(MeasureError::PauseFailed {
                    distance,
                    what: format!("{room} bytes of headroom overflowed"),
                });
            }
            let peak = snapshot.pause.as_ref().map_or(0, |it| it.peak_buffered_bytes);
            let headroom_bytes = peak.saturating_sub(pause_threshold);
            Ok(Self { headroom_bytes, pause_threshold, reverse_start, response_time, calculated_bytes })
        };
        // The level ends at a whole frame, so each step down is worse until one frame fewer comes. First the XOFF
        // is moved, until it only just misses the start of the sender's frame, and then the threshold alone.
        let (mut worst, mut timed_for) = (run(3 * frame, 3 * frame)?, 3 * frame);
        for (moves_xoff, powers) in [(true, 2..12), (false, 2..8)] {
            for step in powers.rev().map(|power| 1 << power) {
                let threshold = worst.pause_threshold - step;
                let timing = if moves_xoff { threshold } else { timed_for };
                let found = run(threshold, timing)?;
                if found.headroom_bytes > worst.headroom_bytes {
                    (worst, timed_for) = (found, timing);
                }
            }
        }
        Ok(worst)
    }
}
