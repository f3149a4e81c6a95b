//! Every combination of some figures' values.

use std::num::NonZeroUsize;

use bbcredit_hdl::pause::BUFFER_BYTES;

use super::axis::MAX_RUNS;
use super::{Axis, MeasureError, Point, SIMULATED_BUFFERS, Trial, Values};
use crate::rtl::Source;
use crate::scenario::{Flow, ScenarioError, ScenarioFile};

/// Why a sweep cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Every figure has one value.
    #[error("nothing varies")]
    NothingVaries,
    /// The figure to plot against has one value.
    #[error("the horizontal axis is a figure that does not vary: {}", .0.label())]
    Fixed(Axis),
    /// There are this many combinations.
    #[error("that is {0} runs, and the limit is {MAX_RUNS}")]
    TooLarge(usize),
    /// One of the combinations is no valid link.
    #[error(transparent)]
    Invalid(#[from] ScenarioError),
}

/// The runs of a sweep.
#[derive(Clone)]
pub struct Sweep {
    /// The figures that vary. The last varies fastest, and lies along a plot's horizontal axis.
    pub varied: Vec<Axis>,
    /// One for each combination.
    pub trials: Vec<Trial>,
    /// All are run with each of these in turn. `None` is our own gateware.
    pub designs: Vec<Option<Source>>,
}

impl Sweep {
    /// Lays `figures` over `base`. If none has several values, the credits vary, or under pause the buffer.
    pub fn plan(mut base: Trial, figures: &[(Axis, &Values)], against: Option<Axis>) -> Result<Self, SweepError> {
        let mut varied = Vec::new();
        for &(axis, Values(values)) in figures {
            match values[..] {
                [value] => base = axis.set(base, value),
                _ => varied.push((axis, values.clone())),
            }
        }
        if let Some(pause) = base.pause.filter(|_| varied.is_empty()) {
            let (receiver, frame) = (base.receiver(pause), f64::from(*BUFFER_BYTES.start()));
            let least = pause.pause_threshold.or(pause.resume_threshold).map_or(frame, |it| f64::from(it) + frame);
            let most = (f64::from(receiver.buffer_bytes.unwrap_or(0)) * 1.25).min((*BUFFER_BYTES.end()).into());
            if pause.buffer_bytes.is_some() || least >= most {
                return Err(SweepError::NothingVaries);
            }
            varied.push((Axis::BufferBytes, Axis::BufferBytes.tidy(Axis::BufferBytes.spread(least, most)).0));
        } else if varied.is_empty() {
            if figures.iter().any(|(axis, _)| *axis == Axis::Credits) {
                return Err(SweepError::NothingVaries);
            }
            let most = (f64::from(base.calculated_credits()) * 1.25).ceil().min(SIMULATED_BUFFERS.into());
            varied.push((Axis::Credits, Axis::Credits.tidy(Axis::Credits.spread(1.0, most)).0));
        }
        if let Some(axis) = against.filter(|&wanted| varied.iter().all(|(axis, _)| *axis != wanted)) {
            return Err(SweepError::Fixed(axis));
        }
        varied.sort_by_key(|(axis, values)| (Some(*axis) == against, values.len()));
        let runs = varied.iter().fold(1_usize, |runs, (_, values)| runs.saturating_mul(values.len()));
        if runs > MAX_RUNS {
            return Err(SweepError::TooLarge(runs));
        }
        let trials = varied.iter().fold(vec![base], |trials, (axis, values)| {
            trials.iter().flat_map(|&trial| values.iter().map(move |&value| axis.set(trial, value))).collect()
        });
        for trial in &trials {
            let scenario = trial.pause.map_or_else(|| trial.scenario(Flow::default()), |it| trial.pause_scenario(it));
            scenario.validate()?;
            ScenarioFile::Link(Box::new(scenario)).check_settings()?;
        }
        Ok(Self { varied: varied.into_iter().map(|(axis, _)| axis).collect(), trials, designs: vec![None] })
    }

    /// Simulates every trial, `jobs` at a time or one per core, and gives `take` the points in order.
    /// It stops at the first that fails.
    pub fn run(&self, jobs: Option<NonZeroUsize>, mut take: impl FnMut(Point) + Send) -> Result<(), MeasureError> {
        let runs: Vec<_> =
            self.designs.iter().flat_map(|rtl| self.trials.iter().map(move |trial| (rtl, trial))).collect();
        let simulate =
            |(rtl, trial): &(&Option<Source>, &Trial)| trial.simulate_with(rtl.as_ref(), Some(NonZeroUsize::MIN));
        crate::parallel::in_order(&runs, jobs, simulate, |point| point.map(&mut take))
    }
}
