//! Judges someone's own credit engine.
//!
//! [`Checker::build`] compiles the design with Verilator into a bench program, in which it faces our
//! engine across a faulty link. [`Checker::judge`] runs that program as a child process, so that a
//! design that hangs or crashes takes only the child with it, and holds the design's pins to a ledger.

mod build;
mod judge;
mod ports;
mod report;
mod rules;
mod run;
mod trial;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use report::{Event, Evidence, RuleReport, Verdict};

use crate::files::{Destination, Kind, WriteError};
use ports::Wiring;
use rules::{RULES, Rule};
use run::Bench;
use trial::Trial;

/// A Verilog module, `my_credit`, with the ports that the checker expects and plain credit logic.
pub const STARTER: &str = include_str!("starter.v");

/// The design to judge. Its source runs with the user's rights, as in any simulator.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Source {
    /// Verilog or SystemVerilog files, packages first.
    pub files: Vec<PathBuf>,
    /// The engine's module.
    pub top: String,
    /// Where `` `include `` looks, besides the folders of `files`.
    pub include_folders: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Parameters of the top module, as `NAME=VALUE`.
    pub parameters: Vec<String>,
    /// Ports under other names, as `clock=clk`, or inverted too, as `reset=!rst_n`.
    pub renames: Vec<String>,
}

/// What the design is held to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Cycles within which every output must answer a strobe: 1 to 64.
    pub max_latency: u32,
    /// The most credits that the design supports.
    pub max_credits: u16,
    /// The largest BB_SC_N that it supports: 1 to 15.
    pub max_bb_sc_n: u8,
    /// Seeds the traffic and the faults.
    pub seed: u64,
    /// A design that takes longer than this over a thousand cycles has hung.
    pub timeout: Duration,
    /// Where to write a waveform for each failed rule. It is made if need be.
    pub wave_folder: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_latency: 16,
            max_credits: u16::MAX,
            max_bb_sc_n: 15,
            seed: 1,
            timeout: Duration::from_secs(10),
            wave_folder: None,
        }
    }
}

/// Why a design could not be judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// A field of [`Source`] or [`Options`] makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A source file cannot be read.
    #[error("cannot read {}", .0.display())]
    Unreadable(PathBuf, #[source] io::Error),
    /// Verilator refused the design, in these words.
    #[error("Verilator cannot build the design:\n{0}")]
    Rejected(String),
    /// The module's ports do not fit, in each of these ways.
    #[error("the module's ports do not fit:\n  {}", .0.join("\n  "))]
    Ports(Vec<String>),
    /// This program is not on the path.
    #[error("`{0}` is not installed")]
    ToolMissing(String),
    /// This program failed, with this output, through no fault of the design.
    #[error("`{0}` failed:\n{1}")]
    ToolFailed(String, String),
    /// A waveform cannot be written.
    #[error(transparent)]
    Wave(#[from] WriteError),
    /// The build folder cannot be used.
    #[error("cannot use the build folder")]
    Io(#[from] io::Error),
}

/// A design, built and ready to be judged.
pub struct Checker {
    bench: Bench,
    wiring: Wiring,
    source: Source,
    options: Options,
}

impl Checker {
    /// Compiles the design. Needs Verilator 5 and a C++ compiler.
    ///
    /// The parts that every design shares are kept in `cache`, which only its owner may be able to
    /// write to.
    pub fn build(source: &Source, options: &Options, cache: &Path) -> Result<Self, CheckError> {
        let limits = [
            ((1..=64).contains(&options.max_latency), "the latency bound must be 1 to 64 cycles"),
            (options.max_credits > 0, "the most credits must be 1 to 65535"),
            ((1..=15).contains(&options.max_bb_sc_n), "the largest BB_SC_N must be 1 to 15"),
            (options.timeout >= Duration::from_millis(100), "the time-out must be at least 100ms"),
        ];
        if let Some((_, problem)) = limits.iter().find(|(kept, _)| !kept) {
            return Err(CheckError::Invalid((*problem).into()));
        }
        let (bench, wiring) = build::bench(source, cache)?;
        Ok(Self { bench, wiring, source: source.clone(), options: options.clone() })
    }

    /// Whether the design has the BB_SC ports.
    pub fn has_bb_sc(&self) -> bool {
        self.wiring.has("bb_sc_n")
    }

    /// The design's inputs that the checker does not know, and holds low.
    pub fn unknown_inputs(&self) -> &[String] {
        &self.wiring.unknown_inputs
    }

    /// Judges every rule, the most basic first. A rule that builds on a failed one is skipped, so
    /// that one bug fails one rule.
    pub fn judge(&self) -> Result<Vec<RuleReport>, CheckError> {
        let mut reports = Vec::new();
        // Each rule that failed or could not be judged, with the failed rule to blame.
        let mut blamed: Vec<(&str, &str)> = Vec::new();
        let mut halted_in = None;
        for rule in &RULES {
            let culprit = blamed.iter().find(|(name, _)| rule.builds_on.contains(name)).map(|&(_, culprit)| culprit);
            let verdict = if let Some(port) = rule.needs_port.filter(|port| !self.wiring.has(port)) {
                Verdict::Skipped { reason: format!("no {port} port") }
            } else if let Some(culprit) = halted_in.or(culprit) {
                blamed.push((rule.name, culprit));
                Verdict::Skipped { reason: format!("{culprit} must pass first") }
            } else {
                self.judge_rule(rule)?
            };
            if let Verdict::Failed(evidence) = &verdict {
                blamed.push((rule.name, rule.name));
                halted_in = evidence.halted.then_some(rule.name);
            }
            reports.push(RuleReport { name: rule.name, statement: rule.statement, verdict });
        }
        Ok(reports)
    }

    fn judge_rule(&self, rule: &Rule) -> Result<Verdict, CheckError> {
        let mut cases = 0;
        for trial in rule.trials(&self.options, &self.wiring) {
            match self.bench.judge(&trial, &self.options)? {
                Ok(tally) => cases += (rule.cases)(&tally),
                Err(mut evidence) => {
                    evidence.wave = self.write_wave(rule, &trial, evidence.cycle)?;
                    return Ok(Verdict::Failed(evidence));
                }
            }
        }
        Ok(if cases == 0 {
            Verdict::Skipped { reason: "the case never arose".into() }
        } else {
            Verdict::Passed { cases }
        })
    }

    fn write_wave(&self, rule: &Rule, trial: &Trial, cycle: u64) -> Result<Option<PathBuf>, CheckError> {
        let Some(folder) = &self.options.wave_folder else { return Ok(None) };
        std::fs::create_dir_all(folder).map_err(|error| WriteError::Io(folder.clone(), error))?;
        let path = folder.join(format!("{}-{}.vcd", self.source.top, rule.name));
        let file = Destination::open(&path, Kind::RuleWave, &self.source.files)?.start()?;
        self.bench.record(trial, &self.options, cycle, file.temporary_path())?;
        file.commit()?;
        Ok(Some(path))
    }
}
