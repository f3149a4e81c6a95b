//! One scenario at one seed, and what came of it.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use bbcredit::scenario::{Outcome, RunError, Scenario, bless};
use bbcredit::units::TimeSpan;
use serde::Serialize;

use crate::cli::Status;

/// Cycles of waveform that a replay shows on each side of the trouble.
const CONTEXT_CYCLES: u64 = 5_000;

pub(super) struct Case<'a> {
    pub scenario: &'a Scenario,
    pub seed: u64,
    pub blesses: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Passed,
    Failed,
    Skipped,
    Error,
}

impl Verdict {
    pub fn count(self, reports: &[Report]) -> usize {
        reports.iter().filter(|report| report.status == self).count()
    }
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
        self.scenario.path.as_deref().unwrap_or(Path::new(""))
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

    pub fn run(&self, run: impl FnOnce(&Scenario) -> Result<Outcome, RunError>) -> Report {
        let (began, has_own_seed) = (Instant::now(), self.seed == self.scenario.seed());
        let mut scenario = self.scenario.clone();
        scenario.seed = Some(self.seed);
        // A digest holds for one seed only.
        scenario.digest.take_if(|_| self.blesses || !has_own_seed);
        let result = run(&scenario).and_then(|outcome| {
            let blessed = self.blesses && outcome.passed();
            if blessed {
                bless(self.path(), &outcome)?;
            }
            Ok((outcome, blessed))
        });

        let file = self.path().display().to_string();
        let name = if has_own_seed { file.clone() } else { format!("{file} (seed {})", self.seed) };
        let seconds = began.elapsed().as_secs_f64();
        let (reason, replay, outcome, error) = (None, None, None, None);
        let blank =
            Report { name, file, status: Verdict::Passed, seconds, reason, replay, blessed: false, outcome, error };
        match result {
            Ok((outcome, blessed)) if outcome.passed() => Report { blessed, outcome: Some(outcome), ..blank },
            Ok((outcome, _)) => Report {
                status: Verdict::Failed,
                reason: Some(outcome.failures()),
                replay: Some(self.replay_command(&outcome)),
                outcome: Some(outcome),
                ..blank
            },
            Err(RunError::Unsupported(reason)) => Report { status: Verdict::Skipped, reason: Some(reason), ..blank },
            Err(error) => {
                let causes: Vec<_> = anyhow::Chain::new(&error).map(ToString::to_string).collect();
                Report { status: Verdict::Error, reason: Some(causes.join(": ")), error: Some(error), ..blank }
            }
        }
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
