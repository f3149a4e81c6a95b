//! The credits that the measured fibre needs at the speed at which it will be used.

use serde::Serialize;

use super::FarEnd;
use crate::sizing::{self, Answer};
use crate::units::{Distance, FrameSize, Speed};

#[derive(Debug, Serialize)]
pub struct ForSpeed {
    pub speed: Speed,
    /// What the length was measured on.
    pub measured_on: FarEnd,
    pub distance_km: f64,
    /// With the largest frames.
    pub credits_needed: u64,
    pub frames: Vec<Need>,
}

#[derive(Debug, Serialize)]
pub struct Need {
    pub bytes: FrameSize,
    pub credits_needed: u64,
    /// For a loop: those of the span, half as long, whose two strands it may be.
    pub credits_if_looped_back: Option<u64>,
    pub cisco: Option<u64>,
    pub brocade: Option<u64>,
}

impl ForSpeed {
    pub(super) fn of(speed: Speed, distance: Distance, measured_on: FarEnd, sizes: &[FrameSize]) -> Option<Self> {
        let credits = |answer: Option<Answer>| answer?.credits;
        let need = |&bytes: &FrameSize| {
            let over = |distance| {
                let link = sizing::Link { speed: Some(speed), distance: Some(distance), ..Default::default() };
                // Each vendor has its own idea of a full frame.
                sizing::size(&sizing::Link { frame: (bytes != FrameSize::MAX).then(|| bytes.into()), ..link }).ok()
            };
            let (rules, half) = (over(distance)?, over(Distance::from_metres(distance.millimetres().div_ceil(2000)))?);
            Some(Need {
                bytes,
                credits_needed: credits(rules.port)?,
                credits_if_looped_back: credits(half.port).filter(|_| measured_on == FarEnd::Loop),
                cisco: credits(rules.cisco),
                brocade: credits(rules.brocade),
            })
        };
        let frames: Vec<_> = sizes.iter().map(need).collect::<Option<_>>()?;
        let credits_needed = frames.iter().max_by_key(|need| need.bytes)?.credits_needed;
        Some(Self { speed, measured_on, distance_km: distance.km(), credits_needed, frames })
    }

    /// What the figures stand for.
    pub(super) fn basis(&self) -> String {
        let km = self.distance_km;
        let fibre = match self.measured_on {
            FarEnd::Loop => format!(
                "for a link as long as the loop, {km} km. The last column is for a span half as long, looped back at its far end"
            ),
            FarEnd::Span => format!("for the span between the two boards, {km} km"),
            FarEnd::Emulated => format!("for a span as long as the emulated fibre, {km} km"),
            FarEnd::Device => format!("for a span of {km} km, which counts the device's own time as fibre"),
        };
        format!("Calculated {fibre}. Traffic both ways takes one credit more.")
    }
}
