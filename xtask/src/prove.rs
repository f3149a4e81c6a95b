//! `./dev prove`: runs the proofs in `tests/formal/` on freshly generated Verilog.

use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::crossing::AsyncFifo;
use bbcredit_hdl::pause::{BUFFER_BYTES, Gauge, Transmitter};
use bbcredit_hdl::verilog::{Design, export};
use bbcredit_hdl::{Core, CreditEngine, Port, Width};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::{self, attempt, in_parallel, repo_root, work_folder};
use crate::{reachability, sleep_proof};

/// A search that finds nothing grows steeply dearer with depth.
const MUTANT_SEARCH_DEPTH: u32 = 10;
const MUTANT_SEARCH_SECONDS: &str = "20";

/// Prove the gateware, reach every cover, and see each proof fail on a broken design
#[derive(clap::Args)]
pub struct Args {
    /// Only the proofs whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// Also those that take minutes
    #[arg(long)]
    long: bool,
    /// Solvers to run at once [default: one per core]
    #[arg(long, short)]
    jobs: Option<NonZero<usize>>,
}

/// An entry of `proofs.toml`, which explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub name: String,
    pub top: String,
    pub block: Block,
    pub induction_depth: Option<u32>,
    pub search_depth: u32,
    /// Yosys's arguments for what it reads besides `top`'s file.
    #[serde(default)]
    pub with: String,
}

/// The gateware under proof.
#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Block {
    Engine,
    /// With this many slots.
    Buffer(usize),
    /// The same at 64 bits.
    WideBuffer(usize),
    Port,
    Core,
    Fifo,
    Gauge,
    /// For frames of up to this many words.
    Transmitter(usize),
}

impl Block {
    pub fn design(self) -> Result<Design> {
        Ok(match self {
            Self::Engine => export(&CreditEngine::default(), "engine")?,
            Self::Buffer(slots) => export(&ReceiveBuffer::new(slots), "buffer")?,
            Self::WideBuffer(slots) => export(&ReceiveBuffer::with_width(slots, Width::Bits64), "buffer")?,
            Self::Port => export(&Port::new(NonZero::<u16>::MIN), "port")?,
            Self::Core => export(&Core::new(NonZero::<u16>::MIN), "core")?,
            Self::Fifo => export(&AsyncFifo::<3>::default(), "fifo")?,
            Self::Gauge => export(&Gauge::new(*BUFFER_BYTES.end() as usize), "gauge")?,
            Self::Transmitter(words) => export(&Transmitter::new(words), "transmitter")?,
        })
    }
}

/// An entry of `internals/faults.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    name: String,
    proof: String,
    replace: String,
    with: String,
    breaks: String,
}

/// An entry of `internals/probes.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Probe {
    before: String,
    insert: String,
}

fn read_list<T: DeserializeOwned>(file: &str, key: &str) -> Result<Vec<T>> {
    let text = fs::read_to_string(repo_root().join("tests/formal").join(file))?;
    let list = text.parse::<toml::Table>()?.remove(key).with_context(|| format!("{file} has no [[{key}]]"))?;
    list.try_into().with_context(|| format!("in {file}"))
}

pub fn proofs() -> Result<Vec<Proof>> {
    read_list("proofs.toml", "proof")
}

enum Step<'a> {
    Prove,
    Cover,
    Break(&'a Fault),
}

impl Step<'_> {
    fn name(&self) -> &str {
        match self {
            Self::Prove => "prove",
            Self::Cover => "cover",
            Self::Break(fault) => &fault.name,
        }
    }
}

impl Fault {
    fn apply(&self, source: &str) -> Result<String> {
        let Self { name, replace, with, .. } = self;
        ensure!(source.contains(replace), "{name}: the Verilog no longer has `{replace}`; update faults.toml");
        Ok(source.replace(replace, with))
    }
}

type Job<'a> = Box<dyn Fn() -> Result<String> + Sync + 'a>;

pub fn run(args: &Args) -> Result<()> {
    let (proofs, faults) = (proofs()?, read_list::<Fault>("internals/faults.toml", "fault")?);
    let mut steps: Vec<(&str, Job)> = Vec::new();
    for name in [sleep_proof::ENGINE]
        .into_iter()
        .chain(args.long.then_some(sleep_proof::PORT))
        .filter(|name| name.contains(&args.filter))
    {
        steps.push((name, Box::new(|| sleep_proof::prove(name))));
    }
    for proof in proofs.iter().filter(|proof| proof.name.contains(&args.filter)) {
        let own: Vec<_> = faults.iter().filter(|fault| fault.proof == proof.name).map(Step::Break).collect();
        ensure!(!own.is_empty(), "no fault shows that the proof {} can fail", proof.name);
        for step in [Step::Prove, Step::Cover].into_iter().chain(own) {
            steps.push((&proof.name, Box::new(move || proof.take(&step))));
        }
    }
    ensure!(!steps.is_empty(), "no proof's name contains {:?}", args.filter);

    let passed = in_parallel(&steps, args.jobs, |(name, step)| {
        let started = Instant::now();
        let outcome = step();
        let (word, text) = match &outcome {
            Ok(text) => ("ok", text.clone()),
            Err(error) => ("FAILED", format!("{error:#}")),
        };
        println!("{word:6} {name:22} {:5.1} s  {text}", started.elapsed().as_secs_f64());
        Ok(outcome.is_ok())
    })?;
    let failures = passed.iter().filter(|passed| !**passed).count();
    ensure!(failures == 0, "{failures} of {} steps failed", steps.len());
    Ok(())
}

impl Proof {
    fn take(&self, step: &Step) -> Result<String> {
        let source = self.block.design()?.source;
        let folder = |step: &str| work_folder(&format!("formal/{}/{}", self.name, step.replace(' ', "-")));
        let Some(induction_depth) = self.induction_depth else {
            return self.explore(step, &source, &folder(step.name())?);
        };
        match step {
            Step::Prove => {
                let folder = folder("prove")?;
                let add =
                    |source: String, Probe { before, insert }| source.replace(&before, &format!("{insert}\n{before}"));
                let source = read_list("internals/probes.toml", "probe")?.into_iter().fold(source, add);
                let model = self.elaborate(&folder, &source, "INDUCTION")?;
                let assertions = assertion_numbers(&model);
                ensure!(!assertions.is_empty(), "nothing is asserted");
                // The base case covers the cycle before reset takes hold as well.
                solve(&folder, induction_depth + 1, &[])?.passed("from reset", &folder)?;
                // One query for each assertion: the solver takes far longer over them all at once.
                for number in &assertions {
                    fs::write(folder.join("model.smt2"), with_goal(&model, &self.top, number)?)?;
                    solve(&folder, induction_depth, &["-i", "--noincr"])?.passed("in the induction step", &folder)?;
                }
                Ok(format!("{} assertions hold for all time", assertions.len()))
            }
            Step::Cover => {
                let folder = folder("cover")?;
                self.elaborate(&folder, &source, "COVER")?;
                let log = solve(&folder, self.search_depth, &["-c"])?.passed("to be reached", &folder)?;
                let reached = log.matches("Reached cover statement").count();
                ensure!(reached > 0, "nothing is covered");
                Ok(format!("{reached} covers reached"))
            }
            Step::Break(fault) => {
                let Fault { name, breaks, .. } = fault;
                let folder = folder(name)?;
                self.elaborate(&folder, &fault.apply(&source)?, "SEARCH")?;
                // Only the named assertion is left in, or another might fail first.
                write_model(&folder, &format!("chformal -assert -remove t:$assert c:*{breaks} %d"))?;
                let failed = solve(&folder, self.search_depth, &[])?.failed;
                ensure!(!failed.is_empty(), "{name}: {breaks} still holds");
                Ok(format!("{name}: {breaks} fails, as it should"))
            }
        }
    }

    /// Takes a step of a proof that has no induction.
    fn explore(&self, step: &Step, source: &str, folder: &Path) -> Result<String> {
        let (source, labels) = match step {
            Step::Prove => (source.to_owned(), reachability::labels(&self.top, "HOLDS")?),
            Step::Cover => (source.to_owned(), reachability::labels(&self.top, "REACHES")?),
            Step::Break(fault) => (fault.apply(source)?, vec![fault.breaks.clone()]),
        };
        ensure!(!labels.is_empty(), "nothing is asserted");
        let files = format!("{} tests/formal/{}.sv", self.with, self.top);
        reachability::elaborate(folder, &source, &self.top, &files, &labels)?;
        let must_hold = matches!(step, Step::Prove);
        for label in &labels {
            let depth = (!must_hold).then_some(self.search_depth);
            let wrong = if must_hold { "fails" } else { "is never reached or broken" };
            ensure!(
                reachability::can_fail(folder, label, depth)? != must_hold,
                "{label} {wrong}; see {}",
                folder.display()
            );
        }
        Ok(match step {
            Step::Prove => format!("{} assertions hold for all time", labels.len()),
            Step::Cover => format!("{} covers reached", labels.len()),
            Step::Break(fault) => format!("{}: {} fails, as it should", fault.name, fault.breaks),
        })
    }

    /// Whether some run of `source` from reset breaks a property. Unlike a failed induction step,
    /// which may only mean that the insides changed, that shows a real fault.
    pub fn finds_counterexample(&self, folder: &Path, source: &str) -> Result<bool> {
        self.elaborate(folder, source, "SEARCH")?;
        let answer = solve(folder, MUTANT_SEARCH_DEPTH, &["--timeout", MUTANT_SEARCH_SECONDS]);
        Ok(answer.is_ok_and(|answer| !answer.failed.is_empty()))
    }

    /// Reads `source` and the properties with `mode` defined, and returns the solver's model.
    fn elaborate(&self, folder: &Path, source: &str, mode: &str) -> Result<String> {
        fs::write(folder.join("design.v"), source)?;
        let mut yosys = Command::new("yosys");
        let size = match self.block {
            Block::Buffer(slots) => format!(" -DSLOTS={slots} -DWORDS=1"),
            Block::WideBuffer(slots) => format!(" -DSLOTS={slots} -DWORDS=2 -DWIDE"),
            _ => String::new(),
        };
        // Relative, since Yosys splits a path at its spaces.
        let work = folder.strip_prefix(repo_root())?.display();
        let script = format!(
            "read_verilog {work}/design.v; read_verilog -formal -sv -D{mode}{size} tests/formal/{top}.sv; \
             hierarchy -check -top {top}; proc; flatten; memory -nomap -nordff; memory_map r:SIZE<=16; opt_clean; check -assert; \
             opt -keepdc -fast; write_rtlil {work}/model.il",
            top = self.top
        );
        support::run(yosys.current_dir(repo_root()).args(["-q", "-p", &script]))?;
        write_model(folder, "")
    }
}

fn write_model(folder: &Path, edit: &str) -> Result<String> {
    let script = format!("read_rtlil model.il; {edit}; opt_clean; dffunmap; write_smt2 -wires model.smt2");
    support::run(Command::new("yosys").current_dir(folder).args(["-q", "-p", &script]))?;
    Ok(fs::read_to_string(folder.join("model.smt2"))?)
}

pub fn assertion_numbers(model: &str) -> Vec<&str> {
    model.lines().filter_map(|line| line.strip_prefix("; yosys-smt2-assert ")?.split(' ').next()).collect()
}

/// `model`, with one assertion as its only goal. The conjunction of them all becomes a condition on
/// the state that a transition leaves, so it is assumed of earlier cycles and never of the last.
pub fn with_goal(model: &str, top: &str, number: &str) -> Result<String> {
    let state = format!("(state |{top}_s|)");
    let all = format!("(define-fun |{top}_a| ({state}) Bool");
    let transition = format!("(define-fun |{top}_t| ({state} (next_state |{top}_s|)) Bool (and");
    ensure!(model.contains(&all) && model.contains(&transition), "this Yosys writes its models in an unknown form");
    Ok(model
        .replace(&all, &format!("{all} (|{top}_a {number}| state))\n(define-fun |{top}_history| ({state}) Bool"))
        .replace(&transition, &format!("{transition} (|{top}_history| state)")))
}

pub struct Answer {
    log: String,
    /// Assertions that failed, or covers that were not reached.
    pub failed: Vec<String>,
}

impl Answer {
    fn passed(self, when: &str, folder: &Path) -> Result<String> {
        ensure!(self.failed.is_empty(), "{} failed {when}; see {}", self.failed.join(", "), folder.display());
        Ok(self.log)
    }
}

pub fn solve(folder: &Path, depth: u32, mode: &[&str]) -> Result<Answer> {
    let mut solver = Command::new("yosys-smtbmc");
    solver.current_dir(folder).args(["-s", "yices", "--unroll", "--noprogress", "--dump-vcd", "trace.vcd"]);
    let (succeeded, log) = attempt(solver.args(mode).args(["-t", &depth.to_string(), "model.smt2"]))?;
    fs::write(folder.join("solver.log"), &log)?;
    let failures = log.lines().filter(|line| line.contains("Assert failed") || line.contains("Unreached cover"));
    let failed: Vec<_> =
        failures.filter_map(|line| line.trim_end_matches('.').rsplit(' ').next()).map(String::from).collect();
    if failed.is_empty() && !(succeeded && log.contains("Status: PASSED")) {
        bail!("the solver gave no answer:\n{log}");
    }
    Ok(Answer { log, failed })
}
