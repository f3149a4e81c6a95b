//! What a run found.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};

use serde::Serialize;
use serde_json::{Map, Value};

use super::golden::Mark;
use super::{Limit, Miss, Stall};
use crate::driver::{PortId, Snapshot};
use crate::units::{Distance, Speed, TimeSpan};

/// What a port's line code met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LineReport {
    /// Bits flipped on the way in.
    pub bit_errors: u64,
    /// Words that the elastic buffer repeated.
    pub words_added: u64,
    /// Words that it dropped.
    pub words_dropped: u64,
}

/// One port at the end of a run. It serializes as one flat object, whose keys a scenario can expect.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PortReport {
    /// Its counters and status.
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// Faults that struck the credit loop of its traffic.
    pub faults_injected: u64,
    /// What held its traffic back, if it sent any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_by: Option<Limit>,
    /// Only for a link that runs through the line code.
    #[serde(flatten)]
    pub line: Option<LineReport>,
}

impl PortReport {
    /// A report with every key.
    pub(super) fn example() -> Self {
        let mut snapshot = Snapshot::blank(PortId::A);
        snapshot.utilization = Some(0.0);
        Self { snapshot, faults_injected: 0, limited_by: Some(Limit::LineRate), line: Some(LineReport::default()) }
    }

    /// Every key with its value.
    pub fn values(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(values)) => values,
            _ => Map::new(),
        }
    }
}

/// What a port sent and received in one cycle, decoded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Moment {
    /// Cycles since power-up.
    pub cycle: u64,
    /// The port's own word, before any injected fault.
    pub sent: String,
    /// The word that arrived.
    pub received: String,
}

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
            writeln!(f, "  {:>12}  {:<10} received", "cycle", "sent")?;
            for Moment { cycle, sent, received } in &self.words {
                writeln!(
                    f,
                    "{} {cycle:>12}  {sent:<10} {received}",
                    if Some(*cycle) == self.cycle { '>' } else { ' ' }
                )?;
            }
        }
        Ok(())
    }
}

/// The result of running a scenario. It displays as a report for a person.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The link's speed.
    pub speed: Speed,
    /// Its length.
    pub distance: Distance,
    /// The seed used.
    pub seed: u64,
    /// Cycles simulated from power-up, or on a board counted from the start of traffic.
    pub cycles: u64,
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
        writeln!(f, "{speed} over {distance} (round trip {}), {} cycles", distance.round_trip(), self.cycles)?;
        for note in &self.notes {
            writeln!(f, "{note}")?;
        }
        for report in self.ports.values() {
            write!(f, "\n{}", report.snapshot)?;
            let line = report.line.unwrap_or_default();
            for (label, count) in [
                ("Faults injected in its credit loop:", report.faults_injected),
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
        for sentence in self.summary.iter().chain(self.stall.as_ref().map(|stall| &stall.message)) {
            writeln!(f, "{sentence}")?;
        }
        match (&self.violations[..], &self.digest) {
            ([], Some(_)) => writeln!(f, "The wire monitor saw no violation."),
            _ => f.write_str(&self.violations_text()),
        }
    }
}
