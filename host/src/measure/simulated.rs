//! Measurements in the simulator.

use std::num::NonZeroUsize;

use super::{MeasureError, Point, SIMULATED_BUFFERS, Search, Trial};
use crate::driver::PortId;
use crate::rtl::{Role, Rtl, Source};
use crate::scenario::{Flow, Login, PortChoice, RunError, SimOptions};
use crate::units::TimeSpan;

/// Without losses the traffic repeats with each use of the credits, so a few uses are enough.
const WINDOWS: u32 = 3;
/// Enough to take in some checkpoints.
const MIN_FRAMES: u32 = 64;
/// A run with losses lasts at least this many frame times, and this many trips of a credit.
const LOSSY_RUN: (u64, u64) = (2000, 20);
/// With BB_SC it also lasts for this many losses, and two checkpoints. Without, this many times as long as the credits should.
const LOSSES: f64 = 20.0;
const LIFETIMES: f64 = 3.0;
/// But those two give way at this many cycles of frames, which take some seconds.
const MOST_BUSY_CYCLES: f64 = 1e7;

impl Trial {
    /// How long a run with losses must be for its figure to mean something.
    fn lossy_cycles(&self) -> u64 {
        let (trip, credits) = (self.credit_loop(), u64::from(self.credits));
        let per_frame = |credits| trip.slot() / trip.window(credits).min(1.0);
        let wanted = if self.leaks() {
            LIFETIMES * (1..=credits).map(per_frame).sum::<f64>() / self.loss_rate
        } else {
            per_frame(credits) * (LOSSES / self.loss_rate).max(2_f64.powi(self.bb_sc_n as i32 + 1))
        };
        // Once every credit is gone, the rest of the time costs nothing.
        let is_affordable = self.leaks() && wanted / LIFETIMES <= MOST_BUSY_CYCLES;
        let wanted = if is_affordable { wanted } else { wanted.min(MOST_BUSY_CYCLES) };
        (wanted as u64).max(LOSSY_RUN.0 * self.slot()).div_ceil(self.loop_cycles()).max(LOSSY_RUN.1)
            * self.loop_cycles()
    }

    /// The shortest `duration` in which the first use of the credits hardly shows.
    pub fn steady_duration(&self) -> TimeSpan {
        self.speed.time(LOSSY_RUN.1 * self.loop_cycles())
    }

    /// Runs the trial on the Verilated gateware, on `threads` or as many as suit it.
    ///
    /// # Errors
    /// If a figure is out of range, or the link fails.
    pub fn simulate(&self, threads: Option<NonZeroUsize>) -> Result<Point, MeasureError> {
        self.simulate_with(None, threads)
    }

    /// The same, with a design of the user's own in the link.
    ///
    /// # Errors
    /// Also if that does not build, or halts.
    pub fn simulate_with(&self, rtl: Option<&Source>, threads: Option<NonZeroUsize>) -> Result<Point, MeasureError> {
        if let Some(pause) = self.pause {
            return self.simulate_pause(pause, threads);
        }
        // Under a rule of the user's own, the traffic need not repeat with each use of the credits.
        let is_uneven = self.loss_rate > 0.0 || rtl.is_some_and(|it| !it.waive.is_empty());
        let cycles = || if self.loss_rate > 0.0 { self.lossy_cycles() } else { LOSSY_RUN.1 * self.loop_cycles() };
        let duration = self.duration.or(is_uneven.then(|| self.speed.time(cycles())));
        let timed = self.frames_in_windows(WINDOWS.max(MIN_FRAMES.div_ceil(self.frames_in_windows(1).max(1))));
        // One more frame marks the end of the last window.
        let frames = duration.is_none().then_some(timed.saturating_add(1));
        let mut scenario = self.scenario(Flow { frames, duration, ..Flow::default() });
        // A time-out would hide a leak behind a link reset.
        let mut patient = scenario.ports[&PortChoice::All].clone();
        (patient.reset_on_credit_loss, patient.congestion_drop_timeout) = (Some(false), Some(TimeSpan::ZERO));
        scenario.ports.extend((self.leaks() && self.duration.is_none()).then_some((PortChoice::All, patient)));
        // Login would change no figure, and take a third of the run. But a whole port cannot be told to skip it.
        let is_whole_port =
            rtl.map(Rtl::for_link).transpose().map_err(RunError::from)?.is_some_and(|it| it.role() == Role::Port);
        scenario.link.login = if is_whole_port { Login::Elp } else { Login::None };
        scenario.rtl = rtl.cloned();
        let outcome = scenario.simulate(&SimOptions { threads, ..SimOptions::default() })?;
        let share = outcome.ports[&PortId::A].snapshot.utilization.unwrap_or(0.0);
        let steady = |frames: u32| f64::from(timed) / (f64::from(frames) / share - 1.0);
        Ok(Point { rtl: rtl.is_some(), ..self.point(&outcome, frames.map_or(share, steady))? })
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
        self.fewest_credits_with(None, threads, starting)
    }

    /// The same, with a design of the user's own in the link, and no more credits than that supports.
    ///
    /// # Errors
    /// Also if it does not build, or halts.
    pub fn fewest_credits_with(
        &self,
        rtl: Option<&Source>,
        threads: Option<NonZeroUsize>,
        starting: &dyn Fn(u32),
    ) -> Result<Search, MeasureError> {
        let terms = rtl.map(|it| Rtl::for_link(it)?.terms()).transpose().map_err(RunError::from)?;
        self.search(terms.map_or(u32::MAX, |it| it.max_credits.into()).min(SIMULATED_BUFFERS), |trial| {
            starting(trial.credits);
            trial.simulate_with(rtl, threads)
        })
    }
}
