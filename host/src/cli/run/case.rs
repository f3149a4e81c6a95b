//! One scenario at one seed, and what came of it.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use bbcredit::junit::{self, Verdict};
use bbcredit::scenario::{Fabric, FabricOutcome, Outcome, RunError, Scenario, ScenarioFile, bless};
use bbcredit::units::TimeSpan;
use serde::Serialize;

use crate::cli::Status;

/// Cycles of waveform that a replay shows on each side of the trouble.
const CONTEXT_CYCLES: u64 = 5_000;

pub(super) struct Case<'a> {
    pub scenario: &'a ScenarioFile,
    pub seed: u64,
    pub blesses: bool,
}

#[derive(Serialize)]
pub(super) struct Report {
    /// The file, and the seed unless it is the file's own.
    pub name: String,
    pub file: String,
    pub status: Verdict,
    pub seconds: f64,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// The command that runs a failure again with a waveform.
    pub replay: Option<String>,
    pub blessed: bool,
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
    #[serde(flatten)]
    pub fabric: Option<FabricOutcome>,
    #[serde(skip)]
    pub error: Option<RunError>,
}

/// `path` as one word of a shell command, which no program takes for a flag.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}") } else { text.into_owned() };
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+".contains(letter));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl Case<'_> {
    fn path(&self) -> &Path {
        self.scenario.path().unwrap_or(Path::new(""))
    }

    fn replay_command(&self, outcome: &Outcome) -> String {
        let margin = outcome.speed.time(CONTEXT_CYCLES);
        let window = match outcome.first_trouble() {
            None => String::new(),
            Some(None) => " --wave-bring-up".into(),
            Some(Some(time)) => {
                let whole = |span: TimeSpan| TimeSpan::from_picos(span.picos() / 1_000_000 * 1_000_000);
                format!(" --wave-from {} --wave-to {}", whole(time - margin), whole(time + margin))
            }
        };
        format!("bbcredit run {} --seed {} --wave failure.fst{window}", quoted(self.path()), self.seed)
    }

    pub fn run(
        &self,
        run_link: impl FnOnce(&Scenario) -> Result<Outcome, RunError>,
        run_fabric: impl FnOnce(&Fabric) -> Result<FabricOutcome, RunError>,
    ) -> Report {
        let began = Instant::now();
        let result = match self.scenario {
            ScenarioFile::Link(scenario) => self.link(scenario.as_ref().clone(), run_link),
            ScenarioFile::Fabric(fabric) => self.fabric(fabric.clone(), run_fabric),
            _ => Err(RunError::Unsupported("this tool cannot run its kind".into())),
        };
        let report = result.unwrap_or_else(|error| match error {
            RunError::Unsupported(reason) => Report { status: Verdict::Skipped, reason: Some(reason), ..self.passed() },
            error => {
                let causes: Vec<_> = anyhow::Chain::new(&error).map(ToString::to_string).collect();
                Report { status: Verdict::Error, reason: Some(causes.join(": ")), error: Some(error), ..self.passed() }
            }
        });
        Report { seconds: began.elapsed().as_secs_f64(), ..report }
    }

    fn has_own_seed(&self) -> bool {
        self.seed == self.scenario.seed()
    }

    fn passed(&self) -> Report {
        let file = self.path().display().to_string();
        let name = if self.has_own_seed() { file.clone() } else { format!("{file} (seed {})", self.seed) };
        let (reason, replay, outcome, fabric, error) = Default::default();
        Report {
            name,
            file,
            status: Verdict::Passed,
            seconds: 0.0,
            reason,
            replay,
            blessed: false,
            outcome,
            fabric,
            error,
        }
    }

    fn failed(&self, reason: String, replay: String) -> Report {
        Report { status: Verdict::Failed, reason: Some(reason), replay: Some(replay), ..self.passed() }
    }

    fn link(
        &self,
        mut scenario: Scenario,
        run: impl FnOnce(&Scenario) -> Result<Outcome, RunError>,
    ) -> Result<Report, RunError> {
        scenario.seed = Some(self.seed);
        // A digest holds for one seed only.
        scenario.digest.take_if(|_| self.blesses || !self.has_own_seed());
        let outcome = run(&scenario)?;
        let blessed = self.blesses && outcome.passed();
        if blessed {
            bless(self.path(), &outcome)?;
        }
        let report = if outcome.passed() {
            self.passed()
        } else {
            self.failed(outcome.failures(), self.replay_command(&outcome))
        };
        Ok(Report { blessed, outcome: Some(outcome), ..report })
    }

    fn fabric(
        &self,
        mut fabric: Fabric,
        run: impl FnOnce(&Fabric) -> Result<FabricOutcome, RunError>,
    ) -> Result<Report, RunError> {
        fabric.seed = self.seed;
        let outcome = run(&fabric)?;
        let replay = format!("bbcredit run {} --seed {} --ports --plot failure.svg", quoted(self.path()), self.seed);
        let report = if outcome.passed() { self.passed() } else { self.failed(outcome.failures(), replay) };
        Ok(Report { fabric: Some(outcome), ..report })
    }
}

impl Report {
    pub fn exit_status(&self) -> Status {
        match &self.error {
            Some(RunError::Driver(error)) if !error.is_bad_input() => Status::Unavailable,
            Some(_) => Status::BadInput,
            None => Status::of_check(self.status != Verdict::Failed),
        }
    }

    pub fn junit(&self) -> quick_junit::TestCase {
        let folders = Path::new(&self.file).parent().into_iter().flatten().filter_map(|part| part.to_str());
        let group = ["run"].into_iter().chain(folders.filter(|part| !["/", ".", ".."].contains(part)));
        let time = std::time::Duration::from_secs_f64(self.seconds);
        let mut case = junit::case(&self.name, group, self.status, &self.details(), time);
        case.extra.insert("file".into(), self.file.as_str().into());
        case
    }

    /// The reason, and how to see it again.
    pub fn details(&self) -> String {
        let replay = self.replay.as_ref().map_or(String::new(), |command| format!("replay: {command}\n"));
        format!("{}{replay}", self.reason.as_deref().unwrap_or_default())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, details) = (&self.name, self.details());
        match self.status {
            Verdict::Passed => writeln!(f, "pass  {name}{}", if self.blessed { ": digest pinned" } else { "" }),
            Verdict::Skipped => writeln!(f, "skip  {name}: {details}"),
            Verdict::Error => writeln!(f, "ERROR {name}: {details}"),
            Verdict::Failed => {
                writeln!(f, "FAIL  {name}")?;
                details.lines().try_for_each(|line| writeln!(f, "      {line}"))
            }
        }
    }
}
