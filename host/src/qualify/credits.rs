//! The fewest credits for line rate, and the curve up to them.

use super::report::{Curve, CurvePoint};
use super::session::halt;
use super::{Halt, Session};
use crate::driver::PortId;
use crate::measure::{LinkFigures, Point, SEARCH_CYCLES};
use crate::units::FrameSize;

/// A point that only fills in the curve lasts at least this many cycles.
const CURVE_CYCLES: u64 = 60_000;
/// The curve has a point at each of this many steps up to the knee.
const STEPS: u32 = 4;

impl Session<'_> {
    fn measure(&mut self, trial: &LinkFigures, sender: PortId, cycles: u64) -> Result<Point, Halt> {
        self.log_in_with(|board| trial.set_up_on(board, sender).map_err(halt))?;
        trial.run_on(self.board, sender, cycles).map_err(halt)
    }

    pub(super) fn find_credits(&mut self, sender: PortId, frame_bytes: FrameSize) -> Result<Curve, Halt> {
        let trial = LinkFigures { frame_bytes, ..self.link_from(sender) };
        let search = trial.search(self.board.most_credits()?, |trial| self.measure(trial, sender, SEARCH_CYCLES))?;
        let (knee, mut points) = (search.credits.unwrap_or(search.buffers), search.runs);
        // Below the knee, throughput is in proportion to the credits.
        let in_proportion = |point: &Point| (f64::from(point.link.credits) / point.utilization).ceil() as u32;
        let credits_needed = search.credits.or(points.last().map(in_proportion)).unwrap_or(knee);

        let beyond = (knee + knee.div_ceil(STEPS)).min(search.buffers);
        for (done, credits) in (1..STEPS).map(|step| (knee * step).div_ceil(STEPS)).chain([beyond]).enumerate() {
            if points.iter().all(|point| point.link.credits != credits) {
                self.done = (done + 2) as f64 / f64::from(STEPS + 2);
                points.push(self.measure(&LinkFigures { credits, ..trial }, sender, CURVE_CYCLES)?);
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
