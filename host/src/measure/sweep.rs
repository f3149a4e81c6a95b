//! A scenario, run with every combination of some values.

use std::num::NonZeroUsize;
use std::path::Path;

use super::values::MAX_RUNS;
use super::{MeasureError, Point, Values, steady_rate};
use crate::scenario::{Scenario, ScenarioError, ScenarioFile, SimOptions, VariantOutcome};

/// Why a sweep cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Everything has one value.
    #[error("nothing varies")]
    NothingVaries,
    /// What is to be plotted against has one value.
    #[error("the horizontal axis is a figure that does not vary: {0}")]
    Fixed(String),
    /// There are this many combinations.
    #[error("that is {0} runs, and the limit is {MAX_RUNS}")]
    TooLarge(usize),
}

/// What one run measured.
pub enum Measured {
    /// A link's steady rate.
    Link(Box<Point>),
    /// One variant of a fabric.
    Fabric(Box<VariantOutcome>),
}

/// What varies, by name. The last varies fastest, and lies along a plot's horizontal axis.
#[derive(Clone)]
pub struct Sweep(pub Vec<(String, Values)>);

impl Sweep {
    /// Of those `given` that have several values, the last is `against`, or else the one with most.
    ///
    /// # Errors
    /// If that makes no sweep, or too large a one.
    pub fn new(given: impl Iterator<Item = (String, Values)>, against: Option<&str>) -> Result<Self, SweepError> {
        let mut varied: Vec<_> = given.filter(|(_, values)| values.each.len() > 1).collect();
        let is_against = |name: &str| against.is_some_and(|it| it.replace('-', "_") == name.replace('-', "_"));
        varied.sort_by_key(|(name, values)| (is_against(name), values.each.len()));
        let (last, _) = varied.last().ok_or(SweepError::NothingVaries)?;
        if let Some(against) = against.filter(|_| !is_against(last)) {
            return Err(SweepError::Fixed(against.into()));
        }
        let runs = varied.iter().fold(1_usize, |runs, (_, values)| runs.saturating_mul(values.each.len()));
        if runs > MAX_RUNS { Err(SweepError::TooLarge(runs)) } else { Ok(Self(varied)) }
    }

    /// Each combination, as the place of each value in its list.
    pub fn combinations(&self) -> Vec<Vec<usize>> {
        self.0.iter().fold(vec![Vec::new()], |all, (_, values)| {
            all.iter()
                .flat_map(|first| (0..values.each.len()).map(move |next| [&first[..], &[next]].concat()))
                .collect()
        })
    }
}

/// A line of TOML that sets `key` to `value`, neither of which needs quotes.
pub fn assignment(key: &str, value: &str) -> String {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let parts: Vec<_> = key.split(['.', '[']).map(|part| quoted(part.trim().trim_matches([']', '"', '\'']))).collect();
    let value = value.parse::<toml::Value>().map_or_else(|_| quoted(value), |value| value.to_string());
    format!("{} = {value}\n", parts.join("."))
}

/// The scenario in `file`, or else `link`, with some assignments made.
///
/// # Errors
/// If the result is no valid scenario.
pub fn changed(file: Option<&Path>, link: &Scenario, assignments: &str) -> Result<ScenarioFile, ScenarioError> {
    let read = match file {
        Some(path) => ScenarioFile::load_with(path, Some(assignments)),
        None => ScenarioFile::read(&link.to_toml()?, Some(assignments)),
    };
    let mut scenario = read.map_err(|error| match error {
        // The line may be of the assignments.
        ScenarioError::Invalid { path, message, .. } => ScenarioError::Invalid { path, line: None, message },
        error => error,
    })?;
    scenario.unpin();
    scenario.check_settings().map(|()| scenario)
}

/// Simulates `runs`, `jobs` at a time or one per core, and gives `take` each result in order, with its run's place.
///
/// # Errors
/// With the first that cannot be run, or in which a port breaks a rule.
pub fn measure_all(
    runs: &[&ScenarioFile],
    jobs: Option<NonZeroUsize>,
    mut take: impl FnMut(usize, Measured) + Send,
) -> Result<(), MeasureError> {
    let threads = Some(NonZeroUsize::MIN);
    let measure = |run: &&ScenarioFile| match run {
        ScenarioFile::Link(link) => Ok(vec![Measured::Link(Box::new(steady_rate(link, threads)?))]),
        ScenarioFile::Fabric(fabric) => {
            let variants = fabric.simulate_with(&SimOptions { threads, ..SimOptions::default() })?.variants;
            match variants.iter().find_map(|variant| variant.violations.first()) {
                Some(violation) => Err(MeasureError::BrokenRule(violation.to_string())),
                None => Ok(variants.into_iter().map(|variant| Measured::Fabric(Box::new(variant))).collect()),
            }
        }
    };
    let mut places = 0..;
    crate::parallel::in_order(runs, jobs, measure, |results: Result<Vec<_>, _>| {
        let place = places.next().unwrap_or_default();
        results.map(|results| results.into_iter().for_each(|result| take(place, result)))
    })
}
