//! The headroom that a link under pause really uses.

use std::num::NonZeroUsize;

use bbcredit_hdl::pause::BUFFER_BYTES;
use bbcredit_hdl::pause::ethernet::FULL_FRAME_BYTES;
use serde::Serialize;

use super::MeasureError;
use crate::driver::{FlowControl, PortId, PortSettings};
use crate::scenario::{Flow, PortChoice, Scenario, SimOptions};
use crate::sizing::{self, PORT_RESPONSE_WORDS, headroom_for};
use crate::units::{Distance, Percent, Speed, TimeSpan};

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
            let mut link = Scenario { traffic: traffic.into(), expect_stall: true, ..Scenario::default() };
            (link.link.flow, link.link.speed, link.link.distance) = (FlowControl::Pause, Some(speed), Some(distance));
            link.ports.insert(PortChoice::One(PortId::B), receiver);
            let outcome = link.simulate(&SimOptions { threads, ..SimOptions::default() })?;
            if !outcome.passed() {
                return Err(MeasureError::PauseFailed { distance, what: outcome.failures() });
            }
            let snapshot = &outcome.ports[&PortId::B].snapshot;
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
