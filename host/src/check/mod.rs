//! Judges someone's own credit engine or receive buffer: by simulation, and an engine by proof too.

mod buffer;
mod prove;
mod text;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use engine_bench::{CodeCoverage, Evidence, Findings, Interface, Place, Rule, RuleReport, Terms, Verdict};
pub use prove::{Answer, Proof, Reach};
use verilator::WatchedLibrary;

use crate::files::{Destination, Kind, WriteError};
use crate::rtl::{Role, Rtl, RtlError, Source};
use crate::text::did_you_mean;
use crate::units::FrameSize;

/// A Verilog module, `my_credit`, with the ports that the checker expects and plain credit logic.
pub const STARTER: &str = include_str!("starter.v");

const MOST_SEEDS: u64 = 1000;

/// How hard to look.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Seeds the traffic and the faults.
    pub seed: u64,
    /// How many seeds to try, from that one on: 1 to 1000.
    pub seeds: u64,
    /// Stop at the first rule that fails.
    pub fail_fast: bool,
    /// The time that a proof may take, if there is to be one.
    pub prove: Option<Duration>,
    /// Where to write a waveform for each failure. It is made if need be.
    pub wave_folder: Option<PathBuf>,
    /// The longest sound frame that a buffer is given. By default, the longest that there is.
    pub frame_bytes: Option<FrameSize>,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 1, seeds: 1, fail_fast: false, prove: None, wave_folder: None, frame_bytes: None }
    }
}

/// All that a check found. It prints as a table, and serializes as the command's JSON.
#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The engine's module.
    pub top: String,
    /// No rule failed, and no proof was refuted.
    pub passed: bool,
    /// Whether the design has the BB_SC ports.
    pub bb_sc: bool,
    /// The latency bound.
    pub max_latency: u32,
    /// The most credits that were tried.
    pub max_credits: u16,
    /// The largest BB_SC_N that was.
    pub max_bb_sc_n: u8,
    /// The first seed.
    pub seed: u64,
    /// How many there were.
    pub seeds: u64,
    /// What the simulation found.
    #[serde(flatten)]
    pub findings: Findings,
    /// What the prover found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// An engine, built and ready to be judged.
pub struct Checker {
    rtl: Rtl,
    terms: Terms,
    library: WatchedLibrary,
    options: Options,
    seeds: Range<u64>,
}

impl Checker {
    /// Reads and compiles the design, once sure that all the tools needed are there.
    pub fn build(source: &Source, options: &Options) -> Result<Self, RtlError> {
        let invalid = |problem: String| Err(RtlError::Invalid(problem));
        let last = options.seed.checked_add(options.seeds).filter(|_| (1..=MOST_SEEDS).contains(&options.seeds));
        let Some(last) = last else {
            return invalid(format!("the seeds must be 1 to {MOST_SEEDS} in number, and under 2^64 - 1"));
        };
        if options.prove.is_some() {
            prove::find_tools()?;
        }
        let rtl = Rtl::read(source)?;
        let (terms, top) = (rtl.terms()?, &source.top);
        let names = match rtl.role() {
            Role::Engine => Rule::ALL.iter().map(|rule| rule.name()).collect(),
            Role::Buffer => buffer::rule_names(),
            Role::Port => {
                return invalid(format!(
                    "{top} is a whole port: the checker judges an engine or a buffer, and a link judges a port"
                ));
            }
        };
        if let Some(name) = source.waive.iter().find(|name| !names.contains(&name.as_str())) {
            return invalid(format!("there is no rule {name:?} to waive{}", did_you_mean(name, &names)));
        }
        let library = if rtl.role() == Role::Buffer {
            buffer::build(&rtl, options)?
        } else if options.frame_bytes.is_some() {
            return invalid(format!("{top} is an engine, to which the length of a frame means nothing"));
        } else if ![Rule::CreditLimit, Rule::RrdyPerBuffer].into_iter().any(|rule| terms.open_rules().has(rule)) {
            return invalid("with those rules waived, nothing is left to judge".into());
        } else {
            rtl.load(engine_bench::TOP_MODULE, engine_bench::TOP_SOURCE, &engine_bench::top_pins())?
        };
        Ok(Self { rtl, terms, library, options: options.clone(), seeds: options.seed..last })
    }

    /// Every file that was read.
    pub fn inputs(&self) -> &[PathBuf] {
        self.rtl.inputs()
    }

    /// Judges every rule, and then tries the proof if one was asked for.
    pub fn judge(&self) -> Result<Report, RtlError> {
        let Self { rtl, terms, library, options, seeds } = self;
        let (mut findings, max_credits) = match rtl.role() {
            Role::Buffer => buffer::judge(rtl, library, options, seeds.clone())?,
            _ => (engine_bench::judge(library, terms, seeds.clone(), options.fail_fast), terms.max_credits),
        };
        for rule in &mut findings.rules {
            if rule.name == Rule::UnknownValues.name()
                && matches!(rule.verdict, Verdict::Passed { .. })
                && self.may_float()
            {
                rule.verdict = Verdict::Skipped { reason: "the design drives Z, which Verilator takes for 0".into() };
            }
            let evidence = if let Verdict::Failed(evidence) = &mut rule.verdict { Some(&mut **evidence) } else { None };
            self.save_wave(rule.name, evidence)?;
        }
        let mut proof = options.prove.map(|time| prove::prove(rtl, terms, library, options.seed, time)).transpose()?;
        let mut refutation = proof.as_mut().map(|proof| proof.answer.evidence_mut());
        let is_refuted = matches!(refutation, Some(Some(_)));
        refutation.take().map_or(Ok(()), |evidence| self.save_wave("proof", evidence))?;
        Ok(Report {
            top: rtl.source().top.clone(),
            passed: findings.passed() && !is_refuted,
            bb_sc: terms.max_bb_sc_n > 0,
            max_latency: terms.latency,
            max_credits,
            max_bb_sc_n: terms.max_bb_sc_n,
            seed: options.seed,
            seeds: options.seeds,
            findings,
            proof,
        })
    }

    /// Whether a source assigns a literal with a Z in it. One in a `casez` label is only a wildcard.
    fn may_float(&self) -> bool {
        let assigns_z = |text: String| {
            text.match_indices('\'').any(|(at, _)| {
                let mut digits = text[at + 1..].chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_');
                let before = text[..at].trim_end_matches(|c: char| c.is_ascii_digit() || c.is_whitespace() || c == '{');
                digits.any(|c| c.eq_ignore_ascii_case(&'z'))
                    && before.ends_with(['=', '?', ':'])
                    && !before.ends_with("==")
                    && !before.ends_with("=?")
            })
        };
        self.inputs().iter().flat_map(std::fs::read).any(|bytes| assigns_z(String::from_utf8_lossy(&bytes).into()))
    }

    fn save_wave(&self, name: &str, evidence: Option<&mut Evidence>) -> Result<(), WriteError> {
        let Some((folder, evidence)) = self.options.wave_folder.as_deref().zip(evidence) else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| WriteError::Io(folder.into(), error))?;
        let path = Path::join(folder, format!("{}-{name}.vcd", self.rtl.source().top));
        let vcd = String::from_utf8_lossy(&evidence.vcd).replacen("Generated by VerilatedVcd", "bbcredit", 1);
        Destination::open(&path, Kind::Wave, self.inputs())?.write(vcd)?;
        evidence.wave = Some(path);
        Ok(())
    }
}
