//! What a run found.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::path::Path;

use serde::Serialize;

use crate::driver::{FlowControl, PortId};
use crate::scenario::record::Mark;
use crate::scenario::{Miss, Moment, PortReport, ScenarioError, Stall, Window, golden};
use crate::text::table;
use crate::units::{Distance, Speed, TimeSpan};

/// A rule that a port broke.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// The port.
    pub port: PortId,
    /// Cycles since power-up, where the wire monitor saw it happen.
    pub cycle: Option<u64>,
    /// The rule's name.
    pub rule: &'static str,
    /// What the port did.
    pub detail: String,
    /// The cycles round it.
    pub words: Vec<Moment>,
}

/// With `{:#}`, the words round it follow.
impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let when = self.cycle.map_or(String::new(), |cycle| format!(" at cycle {cycle}"));
        writeln!(f, "port {} broke the rule `{}`{when}: {}", self.port, self.rule, self.detail)?;
        if f.alternate() && !self.words.is_empty() {
            let row = |Moment { cycle, sent, received }: &Moment| {
                [
                    if Some(*cycle) == self.cycle { ">" } else { " " }.into(),
                    cycle.to_string(),
                    sent.clone(),
                    received.clone(),
                ]
            };
            let heading = [" ", "cycle", "sent", "received"].map(String::from);
            f.write_str(&table("<><", [heading].into_iter().chain(self.words.iter().map(row))))?;
        }
        Ok(())
    }
}

/// The result of running a scenario. It displays as a report for a person.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Its flow control.
    pub flow: FlowControl,
    /// The link's speed.
    pub speed: Speed,
    /// Its length.
    pub distance: Distance,
    /// The seed used.
    pub seed: u64,
    /// Cycles simulated from power-up, or on a board counted from the start of traffic.
    pub cycles: u64,
    /// Those of them that had to be run one by one, and were not leapt over.
    pub cycles_simulated: u64,
    /// The cycle at which traffic started.
    pub traffic_start_cycle: u64,
    /// Whether the link came up, so that traffic could start.
    pub came_up: bool,
    /// A sentence for each sender on what limited it.
    pub summary: Vec<String>,
    /// Set if the run ended with frames stuck or the link down.
    pub stall: Option<Stall>,
    /// The first rules broken, earliest first.
    pub violations: Vec<Violation>,
    /// Expectations not met.
    pub misses: Vec<Miss>,
    /// The digest of the wire from the start of traffic. A board has none.
    pub digest: Option<String>,
    /// How the run differs from a plain link, such as shortened timers.
    pub notes: Vec<String>,
    /// What was asked for and did not happen, such as a fault that never struck.
    pub warnings: Vec<String>,
    /// Where a waveform shows a failure. A board has none.
    #[serde(skip)]
    pub evidence: Option<Window>,
    /// Each port.
    pub ports: BTreeMap<PortId, PortReport>,
    #[serde(skip)]
    pub(super) marks: Vec<Mark>,
    /// Where the wire first left its pinned trace, in cycles since power-up.
    #[serde(skip)]
    pub(super) first_change: Option<u64>,
}

impl Outcome {
    /// Whether no rule was broken and every expectation was met.
    pub fn passed(&self) -> bool {
        self.violations.is_empty() && self.misses.is_empty()
    }

    /// Expected against actual, and the words round the first violation.
    pub fn failures(&self) -> String {
        let mut text = String::new();
        for miss in &self.misses {
            let _ = writeln!(text, "{miss}");
        }
        text + &self.violations_text()
    }

    /// When the first violation or change of the trace came, counted from the start of traffic.
    /// `Some(None)` is before traffic started.
    pub fn first_trouble(&self) -> Option<Option<TimeSpan>> {
        let cycle = self.violations.iter().filter_map(|violation| violation.cycle).chain(self.first_change).min();
        let since_start =
            |cycle: u64| cycle.checked_sub(self.traffic_start_cycle).map(|cycles| self.speed.time(cycles));
        if self.came_up { cycle.map(since_start) } else { Some(None) }
    }

    fn violations_text(&self) -> String {
        const LISTED: usize = 3;
        let shown = |(index, violation)| if index == 0 { format!("{violation:#}") } else { format!("{violation}") };
        let more = self
            .violations
            .get(LISTED..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| format!("and {} more\n", rest.len()));
        self.violations.iter().take(LISTED).enumerate().map(shown).chain(more).collect()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (speed, distance) = (self.speed, self.distance);
        let kind = if self.flow == FlowControl::Pause { "FCoE at " } else { "" };
        writeln!(f, "{kind}{speed} over {distance} (round trip {}), {} cycles", distance.round_trip(), self.cycles)?;
        for note in &self.notes {
            writeln!(f, "{note}")?;
        }
        for report in self.ports.values() {
            write!(f, "\n{}", report.snapshot)?;
            let line = report.line.unwrap_or_default();
            for (label, count) in [
                (
                    if kind.is_empty() {
                        "Faults injected in its credit loop:"
                    } else {
                        "Faults injected in its traffic and pauses:"
                    },
                    report.faults_injected,
                ),
                ("Rx Bit errors injected:", line.bit_errors),
                ("Rx Fill words added for clock drift:", line.words_added),
                ("Rx Fill words dropped for clock drift:", line.words_dropped),
            ] {
                if count > 0 {
                    writeln!(f, "    {label:<46} {count}")?;
                }
            }
        }
        writeln!(f)?;
        for sentence in self.summary.iter().chain(&self.warnings).chain(self.stall.as_ref().map(|stall| &stall.message))
        {
            writeln!(f, "{sentence}")?;
        }
        match (&self.violations[..], &self.digest) {
            ([], Some(_)) => writeln!(f, "The wire monitor saw no violation."),
            _ => f.write_str(&self.violations_text()),
        }
    }
}

/// Pins `outcome`'s digest in the scenario file at `path`, and writes the trace file beside it.
///
/// # Errors
/// If the outcome is not from the simulator, the file is not UTF-8, or a file cannot be written.
pub fn bless(path: &Path, outcome: &Outcome) -> Result<(), ScenarioError> {
    let digest = outcome.digest.as_ref().ok_or_else(|| ScenarioError::invalid("only a simulation has a digest"))?;
    golden::pin(path, digest, &outcome.marks)
}
