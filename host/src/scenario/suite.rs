//! Many scenarios, each at one seed or several, and what came of each run.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Fabric, FabricOutcome, Outcome, RunError, ScenarioFile, Window, bless};
use crate::junit::{self, Verdict};
use crate::lab::Trace;
use crate::transport::Board;
use crate::units::Width;

/// One scenario at one seed.
pub struct Case<'a> {
    /// What to run.
    pub scenario: &'a ScenarioFile,
    /// With this seed.
    pub seed: u64,
    /// Its digest is to be pinned afresh.
    pub blesses: bool,
    /// In place of its own.
    pub width: Option<Width>,
}

/// Every run of `scenarios`, with `seeds` seeds from `first` or each one's own, by its number.
/// They come seed by seed, so that every Nth is a fair mix of slow and quick ones.
pub fn cases<'a>(
    scenarios: &'a [ScenarioFile],
    first: Option<u64>,
    seeds: NonZeroU32,
    (skip, step): (usize, usize),
) -> impl ExactSizeIterator<Item = Case<'a>> {
    (skip..scenarios.len().saturating_mul(seeds.get() as usize)).step_by(step).map(move |index| {
        let scenario = &scenarios[index % scenarios.len()];
        let seed = first.unwrap_or(scenario.seed()).wrapping_add((index / scenarios.len()) as u64);
        Case { scenario, seed, blesses: false, width: None }
    })
}

/// What came of a [`Case`].
#[derive(Serialize)]
#[allow(missing_docs, reason = "the fields are the keys of `run --json`")]
pub struct Report {
    /// The file, and the seed unless it is the file's own.
    pub name: String,
    pub file: String,
    pub status: Verdict,
    pub seconds: f64,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// The command that runs a failure again with a waveform.
    pub replay: Option<String>,
    /// The waveform that was kept of a failure.
    pub wave: Option<String>,
    /// What each board's trace buffer held after a failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Trace>,
    /// The ends of those, and the counters, in words.
    #[serde(skip)]
    pub kept: String,
    pub blessed: bool,
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
    #[serde(flatten)]
    pub fabric: Option<FabricOutcome>,
    #[serde(skip)]
    pub error: Option<RunError>,
}

impl Report {
    /// A run of `file` that has not been made, for this reason.
    pub fn not_run(file: &Path, reason: impl Into<String>) -> Self {
        let (file, (seconds, replay, wave, traces, kept, blessed, outcome, fabric, error)) =
            (file.display().to_string(), Default::default());
        let (name, status, reason) = (file.clone(), Verdict::Error, Some(reason.into()));
        Self { name, file, status, seconds, reason, replay, wave, traces, kept, blessed, outcome, fabric, error }
    }

    /// The reason, and how to see it again.
    pub fn details(&self) -> String {
        let replay = self.replay.as_ref().map_or(String::new(), |command| format!("replay: {command}\n"));
        let wave = self.wave.as_ref().map_or(String::new(), |path| format!("waveform: {path}\n"));
        format!("{}{}{wave}{replay}", self.reason.as_deref().unwrap_or_default(), self.kept)
    }

    /// Where a waveform shows its failure.
    pub fn evidence(&self) -> Option<Window> {
        let in_fabric = || self.fabric.as_ref().and_then(|it| Some(it.variants[it.first_failure()?].evidence));
        self.outcome.as_ref().and_then(|it| it.evidence).or_else(in_fabric)
    }

    /// Its entry in a JUnit report.
    pub fn junit(&self) -> quick_junit::TestCase {
        let folders = Path::new(&self.file).parent().into_iter().flatten().filter_map(|part| part.to_str());
        let group = ["run"].into_iter().chain(folders.filter(|part| !["/", ".", ".."].contains(part)));
        let mut case =
            junit::case(&self.name, group, self.status, &self.details(), Duration::from_secs_f64(self.seconds));
        if let Some(outcome) = self.outcome.as_ref().filter(|it| !it.warnings.is_empty()) {
            case.set_system_out(outcome.warnings.join("\n"));
        }
        case.extra.insert("file".into(), self.file.as_str().into());
        case
    }
}

impl Case<'_> {
    /// The scenario's file.
    pub fn path(&self) -> &Path {
        self.scenario.path().unwrap_or(Path::new(""))
    }

    /// What to report if it is never run.
    pub fn not_run(&self) -> Report {
        let mut report = Report::not_run(self.path(), "not run: the suite ended first");
        if self.seed != self.scenario.seed() {
            report.name += &format!(" (seed {})", self.seed);
        }
        report
    }

    /// Runs it in the simulator.
    #[cfg(feature = "sim")]
    pub fn simulate(&self, options: &super::SimOptions) -> Report {
        self.run(|link| link.simulate(options), |fabric| fabric.simulate_with(options))
    }

    /// Runs a failure again, with a waveform round it in `folder`, and says where that is.
    #[cfg(feature = "sim")]
    fn keep_evidence(&self, report: &Report, folder: &Path) -> Result<Option<String>, RunError> {
        let Some(window) = report.evidence().filter(|_| report.status == Verdict::Failed) else { return Ok(None) };
        let plain = report.file.trim_start_matches(['.', '/']).trim_end_matches(".toml");
        let plain: Vec<_> =
            plain.chars().map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' }).collect();
        // The checksum keeps apart paths that differ only in what was replaced or cut.
        let (name, sum) =
            (String::from_iter(&plain[plain.len().saturating_sub(100)..]), crc32fast::hash(report.file.as_bytes()));
        let path = folder.join(format!("{name}-{sum:08x}-seed{}.fst", self.seed));
        let (wave, threads) = (Some(super::Wave::of(&path, window)), Some(std::num::NonZeroUsize::MIN));
        let failed = report.fabric.as_ref().and_then(FabricOutcome::first_failure);
        let options = super::SimOptions { wave, threads, ..Default::default() };
        let again = Case { blesses: false, ..*self }
            .run(|link| link.simulate(&options), |fabric| fabric.only(failed.unwrap_or(0)).simulate_with(&options));
        again.error.map_or(Ok(Some(path.display().to_string())), Err)
    }

    /// Runs it on a board. A failure keeps its counters and trace, which the next run would wipe.
    pub fn run_on(&self, board: &mut Board) -> Report {
        const ENTRIES_SHOWN: usize = 16;
        let mut report =
            self.run(|link| link.run_on(board), |_| Err(RunError::Unsupported(Fabric::NEEDS_SIMULATOR.into())));
        let Some(outcome) = report.outcome.as_ref().filter(|_| report.status == Verdict::Failed) else { return report };
        report.kept.extend(outcome.notes.iter().map(|note| format!("{note}\n")));
        report.kept.extend(outcome.ports.values().map(|port| port.snapshot.to_string()));
        report.traces = board.bus().ends().flat_map(|end| board.bus().read_trace_at(end)).collect();
        for mut trace in report.traces.iter().cloned() {
            trace.entries.drain(..trace.entries.len().saturating_sub(ENTRIES_SHOWN));
            report.kept += &trace.table(board.bus().info().word_clock_hz);
        }
        report
    }

    fn run(
        &self,
        run_link: impl FnOnce(&super::Scenario) -> Result<Outcome, RunError>,
        run_fabric: impl FnOnce(&Fabric) -> Result<FabricOutcome, RunError>,
    ) -> Report {
        let (began, mut report) = (Instant::now(), self.not_run());
        let mut scenario = self.scenario.clone();
        let holds_for = scenario.vary(self.seed, self.width).filter(|_| scenario.is_pinned());
        if self.blesses || holds_for.is_some() {
            scenario.unpin();
        }
        let unchecked = holds_for.map(|own| format!("The pinned digest was not checked: it holds only for {own}."));
        let failures = (|| match scenario {
            ScenarioFile::Link(link) => {
                let outcome = report.outcome.insert(run_link(&link)?);
                outcome.warnings.extend(unchecked);
                (self.blesses && outcome.passed()).then(|| bless(self.path(), outcome)).transpose()?;
                Ok(outcome.failures())
            }
            ScenarioFile::Fabric(fabric) => {
                let outcome = report.fabric.insert(run_fabric(&fabric)?);
                outcome.variants[0].notes.extend(unchecked);
                (self.blesses && outcome.passed()).then(|| outcome.bless(self.path())).transpose()?;
                Ok(outcome.failures())
            }
        })();
        (report.status, report.reason) = match failures {
            Ok(failures) if failures.is_empty() => (Verdict::Passed, None),
            Ok(failures) => (Verdict::Failed, Some(failures)),
            Err(RunError::Halted(problem)) => (Verdict::Failed, Some(problem + "\n")),
            Err(RunError::Unsupported(reason)) => (Verdict::Skipped, Some(reason)),
            Err(error) => {
                let causes: Vec<_> = anyhow::Chain::new(report.error.insert(error)).map(ToString::to_string).collect();
                (Verdict::Error, Some(causes.join(": ")))
            }
        };
        Report {
            blessed: self.blesses && report.status == Verdict::Passed,
            seconds: began.elapsed().as_secs_f64(),
            ..report
        }
    }
}

/// Simulates `cases`, `jobs` at a time or one per core, and gives `take` each report, in order. A waveform of each
/// failure goes to `wave_folder`. On the thread of a run, `around` gets its number and the call that makes it.
///
/// # Errors
/// The first of `take`.
#[cfg(feature = "sim")]
pub fn simulate_all<E: Send>(
    cases: &[Case],
    jobs: Option<std::num::NonZeroUsize>,
    mut options: super::SimOptions,
    wave_folder: Option<&Path>,
    around: impl Fn(usize, &mut dyn FnMut() -> Report) -> Report + Sync,
    take: impl FnMut(Report) -> Result<(), E> + Send,
) -> Result<(), E> {
    options.threads = if cases.len() == 1 { jobs } else { Some(std::num::NonZeroUsize::MIN) };
    let run = |case: &Case| {
        let mut report = case.simulate(&options);
        match wave_folder.map_or(Ok(None), |folder| case.keep_evidence(&report, folder)) {
            Ok(wave) => report.wave = wave,
            Err(error) => *report.reason.get_or_insert_default() += &format!("no waveform was kept: {error}\n"),
        }
        report
    };
    let numbers: Vec<_> = (0..cases.len()).collect();
    crate::parallel::in_order(&numbers, jobs, |&number| around(number, &mut || run(&cases[number])), take)
}

/// Simulates a scenario file, or every one under a folder, for use in a test.
///
/// # Panics
/// With expected against actual, if one fails or cannot be run, or if there is none.
#[cfg(feature = "sim")]
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>) {
    let path = path.as_ref();
    let files = super::find_files(&[PathBuf::from(path)]).unwrap_or_else(|error| panic!("{error}"));
    assert!(!files.is_empty(), "{} holds no scenario", path.display());
    for file in files {
        let scenario = &ScenarioFile::load(&file).unwrap_or_else(|error| panic!("{error}"));
        let report =
            Case { scenario, seed: scenario.seed(), blesses: false, width: None }.simulate(&Default::default());
        assert!(report.status == Verdict::Passed, "{} failed:\n{}", report.name, report.details());
    }
}
