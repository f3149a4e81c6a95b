//! Measurements in the simulator.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::{MeasureError, Point, SIMULATED_BUFFERS, Search, Trial};
use crate::driver::PortId;
use crate::scenario::{Flow, Login, SimOptions};
use crate::units::TimeSpan;

/// Without losses the traffic repeats with each use of the credits, so a few uses are enough.
const WINDOWS: u32 = 3;
/// Enough to take in some checkpoints.
const MIN_FRAMES: u32 = 64;
/// A run with losses lasts at least this many frame times, and this many trips of a credit.
const LOSSY_RUN: (u64, u64) = (2000, 20);

impl Trial {
    /// The shortest `duration` in which the first use of the credits hardly shows.
    pub fn steady_duration(&self) -> TimeSpan {
        self.speed.time(LOSSY_RUN.1 * self.loop_cycles())
    }

    /// Runs the trial on the Verilated gateware, on `threads` or as many as suit it.
    ///
    /// # Errors
    /// If a figure is out of range, or the link fails.
    pub fn simulate(&self, threads: Option<NonZeroUsize>) -> Result<Point, MeasureError> {
        let lossy_cycles =
            (LOSSY_RUN.0 * self.slot()).div_ceil(self.loop_cycles()).max(LOSSY_RUN.1) * self.loop_cycles();
        let duration = self.duration.or((self.loss_rate > 0.0).then(|| self.speed.time(lossy_cycles)));
        let timed = self.frames_in_windows(WINDOWS.max(MIN_FRAMES.div_ceil(self.frames_in_windows(1).max(1))));
        // One more frame marks the end of the last window.
        let frames = duration.is_none().then_some(timed.saturating_add(1));
        let mut scenario = self.scenario(Flow { frames, duration, ..Flow::default() });
        // Login would change no figure, and take a third of the run.
        scenario.link.login = Login::None;
        let outcome = scenario.simulate(&SimOptions { threads, ..SimOptions::default() })?;
        let share = outcome.ports[&PortId::A].snapshot.utilization.unwrap_or(0.0);
        let steady = |frames: u32| f64::from(timed) / (f64::from(frames) / share - 1.0);
        self.point(&outcome, frames.map_or(share, steady))
    }

    /// Searches for the fewest credits that reach line rate. `starting` hears of each run first.
    ///
    /// # Errors
    /// If a figure is out of range, or the link fails.
    pub fn fewest_credits_simulated(
        &self,
        threads: Option<NonZeroUsize>,
        starting: &dyn Fn(u32),
    ) -> Result<Search, MeasureError> {
        self.search(SIMULATED_BUFFERS, |trial| {
            starting(trial.credits);
            trial.simulate(threads)
        })
    }
}

/// Simulates every trial, `jobs` at a time or one per core, and keeps their order. `finished` hears
/// of each.
///
/// # Errors
/// With the first that fails. No more are started then.
pub fn sweep(
    trials: &[Trial],
    jobs: Option<NonZeroUsize>,
    finished: &(dyn Fn() + Sync),
) -> Result<Vec<Point>, MeasureError> {
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let point = trials.get(index)?.simulate(Some(NonZeroUsize::MIN));
        if point.is_err() {
            next.store(trials.len(), Ordering::Relaxed);
        }
        finished();
        Some((index, point))
    };
    let mut points: Vec<_> = thread::scope(|scope| {
        let work = || std::iter::from_fn(take).collect::<Vec<_>>();
        let workers: Vec<_> = (0..jobs.min(trials.len())).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    points.sort_by_key(|(index, _)| *index);
    points.into_iter().map(|(_, point)| point).collect()
}
