//! What a run found, as a link shows it.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::path::Path;

use serde::Serialize;

use crate::driver::{FlowControl, PortId, SCREEN, side_by_side};
use crate::scenario::record::Mark;
use crate::scenario::report::listed;
use crate::scenario::{
    FabricViolation, Miss, PortReport, Scenario, ScenarioError, Stall, VariantOutcome, Violation, Window, golden,
};
use crate::units::{Distance, Speed};

/// The result of running a scenario. It displays as a report for a person, with `{:#}` with every counter.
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
}

impl Scenario {
    /// Runs the scenario on the Verilated gateware.
    ///
    /// # Errors
    /// If the scenario is not valid, or a file cannot be read or written.
    #[cfg(feature = "sim")]
    pub fn simulate(&self, options: &crate::scenario::SimOptions) -> Result<Outcome, crate::scenario::RunError> {
        let mut outcome = self.fabric().simulate_with(options)?;
        Ok(self.view(outcome.variants.remove(0), outcome.marks))
    }

    pub(super) fn view(&self, it: VariantOutcome, marks: Vec<Mark>) -> Outcome {
        let violation = |FabricViolation { port, cycle, rule, detail, words }| {
            // A sink does not say when.
            let cycle = (!words.is_empty()).then_some(cycle);
            Violation { port: port.parse().unwrap_or(PortId::A), cycle, rule, detail, words }
        };
        Outcome {
            flow: self.link.flow,
            speed: it.speed,
            distance: self.link.distance(),
            seed: self.seed(),
            cycles: it.cycles,
            cycles_simulated: it.cycles_simulated,
            traffic_start_cycle: it.traffic_start_cycle,
            came_up: it.came_up,
            summary: it.limits,
            stall: it.stall,
            violations: it.violations.into_iter().map(violation).collect(),
            misses: it.misses,
            evidence: (!it.digest.is_empty()).then_some(it.evidence),
            digest: Some(it.digest).filter(|digest| !digest.is_empty()),
            notes: it.notes.into_iter().filter(|note| !it.warnings.contains(note)).collect(),
            warnings: it.warnings,
            ports: self.port_ids().zip(it.ports.into_values()).collect(),
            marks,
        }
    }

    /// Expects the stall, the lost frames and the faults that never struck in `outcome`, so that such a run passes.
    #[doc(hidden)]
    pub fn expect_as_in(&mut self, outcome: &Outcome) {
        self.expect_stall = outcome.stall.is_some();
        for miss in &outcome.misses {
            let what = if miss.what == "faults" { "a.faults_injected" } else { &miss.what };
            let Some((port, key)) = what.split_once('.') else { continue };
            if let Some((port, key)) = port.parse().ok().zip(crate::scenario::Key::named(key)) {
                let count = outcome.ports[&port].values().remove(key.name()).unwrap_or_default();
                self.expect.entry(port).or_default().insert(key, crate::scenario::Expected::Exactly(count));
            }
        }
    }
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
        text + &listed(&self.violations)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (speed, distance) = (self.speed, self.distance);
        let kind = if self.flow == FlowControl::Pause { "FCoE at " } else { "" };
        let mut text =
            format!("{kind}{speed} over {distance} (round trip {}), {} cycles\n", distance.round_trip(), self.cycles);
        let stall = self.stall.as_ref().map(|stall| &stall.message);
        text.extend(self.summary.iter().chain(stall).chain(&self.warnings).flat_map(|sentence| [sentence, "\n"]));
        match (&self.violations[..], &self.digest) {
            ([], Some(_)) => text += "The wire monitor saw no violation.\n",
            _ => text += &listed(&self.violations),
        }
        text.extend(self.notes.iter().flat_map(|note| [note, "\n"]));

        let column = |report: &PortReport| {
            let (mut column, line) = (report.snapshot.column(), report.line.unwrap_or_default());
            if let Some(needed) = report.credits_needed {
                column.rare(9, "Credits needed to fill the link", needed);
            }
            column.rare(80, "Faults injected", report.faults_injected);
            column.rare(81, "Rx Bit errors injected", line.bit_errors);
            column.rare(82, "Rx Fill words added for clock drift", line.words_added);
            column.rare(82, "Rx Fill words dropped for clock drift", line.words_dropped);
            column
        };
        let room = (!f.alternate()).then(|| SCREEN.saturating_sub(text.lines().count() + 1));
        write!(f, "{text}\n{}", side_by_side(&self.ports.values().map(column).collect::<Vec<_>>(), room))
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
