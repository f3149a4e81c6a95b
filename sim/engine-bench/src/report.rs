//! What the bench found.

use std::path::PathBuf;

use serde::Serialize;

use crate::CodeCoverage;

/// All that was found of a design.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// Every rule, the most basic first.
    pub rules: Vec<RuleReport>,
    /// What the trials met.
    pub coverage: Vec<CoverGroup>,
    /// What ran of the design's own source.
    pub code_coverage: CodeCoverage,
    /// The cycles of all trials.
    pub cycles: u64,
    /// What the design printed.
    pub messages: Vec<Message>,
}

impl Findings {
    /// Whether some rule was judged, and none failed.
    pub fn passed(&self) -> bool {
        let any = |test: fn(&Verdict) -> bool| self.rules.iter().any(|rule| test(&rule.verdict));
        any(|it| matches!(it, Verdict::Passed { .. })) && !any(|it| matches!(it, Verdict::Failed(_)))
    }
}

/// One rule, and how the design did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleReport {
    /// Such as `surplus-rrdy`.
    pub name: &'static str,
    /// The rule in a sentence.
    pub statement: &'static str,
    /// How the design did.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// How a design did on one rule.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Verdict {
    /// It kept the rule.
    Passed {
        /// How often the situation that the rule is about arose. Never zero.
        cases: u64,
    },
    /// It broke the rule.
    Failed(Box<Evidence>),
    /// The rule was not judged.
    Skipped {
        /// Why not.
        reason: String,
    },
    /// The user asked that its situation never arise.
    Waived,
}

/// A short run in which a design goes wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// What it did.
    pub problem: String,
    /// The unknown values without which it does not, where they could be told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknowns: Vec<String>,
    /// The design hung, or stopped the simulation.
    pub halted: bool,
    /// When, counted from power-up. It begins at ten times this in the waveform.
    pub cycle: u64,
    /// When it went wrong in the trial from which this run was cut.
    pub found_at_cycle: u64,
    /// That trial's seed.
    pub seed: u64,
    /// The design's `tx_credits` at the time.
    pub credits: u16,
    /// Its `rx_credits`.
    pub rx_credits: u16,
    /// Its `bb_sc_n`.
    pub bb_sc_n: u8,
    /// The cycles in which something happened, oldest first. Of a long run, the first and the last few.
    pub trace: Vec<Event>,
    /// How many such cycles the trace leaves out, after its first [`Self::FIRST_EVENTS`].
    pub events_omitted: usize,
    /// The run's waveform, as VCD text.
    #[serde(skip)]
    pub vcd: Vec<u8>,
    /// Where that was saved, if it was.
    pub wave: Option<PathBuf>,
}

impl Evidence {
    /// A trace always begins with this many events.
    pub const FIRST_EVENTS: usize = 10;
}

/// A cycle in which something happened.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Counted from power-up.
    pub cycle: u64,
    /// The strobes that were high, and what the link did.
    pub what: Vec<String>,
    /// The frames that a correct engine could still send afterwards.
    pub credit: u32,
    /// The R_RDYs that it would owe.
    pub owed: u32,
}

/// Situations of one kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CoverGroup {
    /// The kind.
    pub name: &'static str,
    /// How many of them the design's terms allow.
    pub bins: usize,
    /// How many of those arose.
    pub hit: usize,
    /// The others.
    pub missed: Vec<String>,
}

impl CoverGroup {
    pub(crate) fn of(name: &'static str, bins: impl Iterator<Item = (bool, String)>) -> Self {
        let (hit, missed): (Vec<_>, Vec<_>) = bins.partition(|(hit, _)| *hit);
        Self {
            name,
            bins: hit.len() + missed.len(),
            hit: hit.len(),
            missed: missed.into_iter().map(|bin| bin.1).collect(),
        }
    }
}

/// A line that the design printed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// As it was first printed.
    pub text: String,
    /// How often it was, with these numbers in it or others.
    pub count: u64,
}
