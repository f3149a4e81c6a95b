//! The fewest credits for line rate, and the curve up to them.

use super::report::{Curve, CurvePoint};
use super::{Halt, Session, halt};
use crate::measure::{LinkFigures, Point};
use crate::units::FrameSize;

/// A point that only fills in the curve lasts at least this many cycles.
const CURVE_CYCLES: u64 = 60_000;
/// The curve has a point at each of this many steps up to the knee.
const STEPS: u32 = 4;

impl Session<'_> {
    pub(super) fn find_credits(&mut self, frame_bytes: FrameSize) -> Result<Curve, Halt> {
        let (trial, progress) = (LinkFigures { frame_bytes, ..self.link }, self.progress);
        let step = format!("finding the credits for {frame_bytes}-byte frames");
        let search = trial.search_on(self.board, &|_| progress(&step, 0.0)).map_err(halt)?;
        let (knee, mut points) = (search.credits.unwrap_or(search.buffers), search.runs);
        // Below the knee, throughput is in proportion to the credits.
        let in_proportion = |point: &Point| (f64::from(point.link.credits) / point.utilization).ceil() as u32;
        let credits_needed = search.credits.or(points.last().map(in_proportion)).unwrap_or(knee);

        let beyond = (knee + knee.div_ceil(STEPS)).min(search.buffers);
        for (done, credits) in (1..STEPS).map(|step| (knee * step).div_ceil(STEPS)).chain([beyond]).enumerate() {
            if points.iter().all(|point| point.link.credits != credits) {
                self.tell(&step, (done + 2) as f64 / f64::from(STEPS + 2))?;
                points.push(LinkFigures { credits, ..trial }.run_on(self.board, CURVE_CYCLES).map_err(halt)?);
            }
        }
        points.sort_by_key(|point| point.link.credits);
        let point = |it: Point| CurvePoint {
            credits: it.link.credits,
            utilization: it.utilization,
            payload_bytes_per_second: it.payload_bytes_per_second,
        };
        Ok(Curve {
            bytes: frame_bytes,
            credits_needed,
            extrapolated: search.credits.is_none(),
            buffers: search.buffers,
            curve: points.into_iter().map(point).collect(),
        })
    }
}
