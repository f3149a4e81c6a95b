//! The search for the fewest credits that reach line rate.

use serde::Serialize;

use super::{LinkFigures, Point};

/// What a search found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Search {
    /// The fewest credits with which the sender never waited. `None` if all the buffers are too few.
    pub credits: Option<u32>,
    /// The receive buffers that the gateware has.
    pub buffers: u32,
    /// Every run, in the order made.
    pub runs: Vec<Point>,
}

impl LinkFigures {
    /// Steps away from the calculated figure, ever faster, until the answer is hemmed in; then halves.
    pub(crate) fn search<E>(&self, buffers: u32, mut run: impl FnMut(&Self) -> Result<Point, E>) -> Result<Search, E> {
        let (mut too_few, mut enough, mut runs) = (0, None, Vec::new());
        let (mut credits, mut step) = (self.calculated_credits().clamp(1, buffers.max(1)), 1);
        loop {
            let point = run(&Self { credits, ..*self })?;
            runs.push(point);
            if point.utilization >= 1.0 {
                enough = Some(credits);
            } else {
                too_few = credits;
            }
            credits = match enough {
                None if too_few >= buffers => break,
                Some(enough) if enough == too_few + 1 => break,
                None => (too_few + step).min(buffers),
                Some(enough) if too_few == 0 => enough.saturating_sub(step).max(1),
                Some(enough) => too_few.midpoint(enough),
            };
            step = step.saturating_mul(2).min(buffers);
        }
        Ok(Search { credits: enough, buffers, runs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_found_however_wrong_the_calculation_and_in_two_runs_if_it_is_right() {
        let start = LinkFigures::default();
        for needed in 1..=101 {
            let run =
                |link: &LinkFigures| Ok::<_, ()>(link.point_at((f64::from(link.credits) / f64::from(needed)).min(1.0)));
            let found = start.search(100, run).unwrap();
            assert_eq!(found.credits, (needed <= 100).then_some(needed));
            assert!(found.runs.len() <= if needed == start.calculated_credits() { 2 } else { 14 });
        }
    }
}
