//! What the checker found.

use std::path::PathBuf;

use serde::Serialize;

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
#[non_exhaustive]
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
}

/// The first thing that a design did wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// What it was.
    pub problem: String,
    /// The design hung, crashed or ended the simulation.
    pub halted: bool,
    /// When, counted from the start of the run. It begins at ten times this in the waveform.
    pub cycle: u64,
    /// The design's `tx_credits` and `rx_credits` at the time.
    pub credits: u16,
    /// Its `bb_sc_n`.
    pub bb_sc_n: u8,
    /// The last few cycles in which something happened, oldest first.
    pub trace: Vec<Event>,
    /// The waveform, if one was asked for.
    pub wave: Option<PathBuf>,
}

/// A cycle in which something happened.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Counted from the start of the run.
    pub cycle: u64,
    /// The strobes that were high, and what the link did.
    pub what: Vec<&'static str>,
    /// The frames that a correct engine could still send afterwards.
    pub credit: u32,
    /// The R_RDYs that it would owe.
    pub owed: u32,
}
