//! Proves the credit contract of an engine: Yosys makes one circuit of the two, and ABC searches it.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use engine_bench::proof::{CONTRACT_MODULE, Guesses, Problem, Run, Start, contract};
use engine_bench::{Evidence, Rule, Terms};
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;
use verilator::WatchedLibrary;

use crate::fpga::{FpgaError, tools};
use crate::rtl::{self, Rtl, RtlError};

/// ABC's commands, and their shares of each side's time. `scorr` makes one of any registers that are always equal.
type Stage = (&'static str, f64);
const SEARCH_FROM_POWER_UP: Stage = ("bmc3 -g", 0.03);
const PROOF: Stage = ("scorr -F STEPS -C 20000; dc2; pdr", 0.62);
const PROOF_WITH_GUESSES: Stage = ("scorr -C 1000; dc2; pdr", 0.5);
/// The share that goes to a proof without guesses before one with them, since it is often enough.
const QUICK_PROOF: f64 = 0.08;
const SEARCH_IN_TRAFFIC: Stage = ("dc2; bmc3 -g", 0.35);
/// With more, random runs leave out too many states for their guesses to be right.
const MOST_CREDITS_GUESSED: u16 = 16;

/// With gated clocks, falling edges or latches, a cycle takes two steps: the clock is high, and then low.
const TWO_PHASES: &str = "
module two_phases (input [46:0] wish, output [113:0] report);
  reg clock = 1;
  reg [46:0] held = 0;
  always @($global_clock) {clock, held} <= {!clock, wish};
  wire [113:0] now;
  bbcredit_contract contract (.clock(clock), .wish(clock ? wish : held), .report(now));
  assign report = clock ? 114'd0 : now;
endmodule";

/// What the prover found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// Its answer.
    #[serde(flatten)]
    pub answer: Answer,
    /// How long it took.
    pub seconds: f64,
}

/// Whether an engine keeps the contract.
#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Answer {
    /// It does, in every run of any length.
    Proved,
    /// Time ran out. It does in every run that was searched.
    #[non_exhaustive]
    Bounded {
        /// The cycles searched from power-up.
        depth: u64,
        /// Each rule whose situation and its outcome were within a search.
        reached: Vec<Reach>,
        /// The other rules that the engine is held to.
        not_reached: Vec<&'static str>,
    },
    /// It does not.
    Refuted {
        /// The rule that it breaks.
        rule: &'static str,
        /// The prover's run, as Verilator plays it.
        #[serde(flatten)]
        evidence: Box<Evidence>,
    },
}

/// A search of every run from one state, just before a rule's situation.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Reach {
    /// The rule.
    pub rule: &'static str,
    /// The cycles searched. None if no run from there, however long, breaks the contract.
    pub depth: Option<u64>,
}

impl Answer {
    pub(super) fn evidence_mut(&mut self) -> Option<&mut Evidence> {
        if let Self::Refuted { evidence, .. } = self { Some(evidence) } else { None }
    }
}

/// The name of ABC's program, if Yosys is there too.
pub(super) fn find_tools() -> Result<&'static str, RtlError> {
    rtl::yosys()?;
    ["yosys-abc", "berkeley-abc"].into_iter().find(|abc| tools::is_installed(abc)).ok_or(RtlError::ProverMissing)
}

pub(super) fn prove(
    rtl: &Rtl,
    terms: &Terms,
    library: &WatchedLibrary,
    seed: u64,
    time: Duration,
) -> Result<Proof, RtlError> {
    let (started, scratch) = (Instant::now(), tempfile::tempdir()?);
    let prover = Prover::new(rtl, terms, scratch.path(), time)?;
    let answer = match prover.answer(seed) {
        Ok(answer) => answer,
        Err(Stop::Failed(error)) => return Err(error),
        Err(Stop::Refuted(run)) => {
            let (rule, evidence) = prover.problem.replay(library, &run);
            Answer::Refuted { rule: rule.name(), evidence }
        }
    };
    Ok(Proof { answer, seconds: started.elapsed().as_secs_f64() })
}

/// Why the search ends early.
enum Stop {
    Refuted(Run),
    Failed(RtlError),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// The depth of a search that has covered all time.
const FOR_EVER: u64 = u64::MAX;

/// What ABC found.
struct Reply {
    /// One that raises an output.
    run: Option<Run>,
    /// The cycles within which none does.
    depth: Option<u64>,
    seconds: f64,
}

struct Prover<'a> {
    terms: &'a Terms,
    problem: Problem<'a>,
    abc: &'static str,
    folder: &'a Path,
    steps_per_cycle: usize,
    /// For each side.
    seconds: f64,
}

impl<'a> Prover<'a> {
    fn new(rtl: &Rtl, terms: &'a Terms, folder: &'a Path, time: Duration) -> Result<Self, RtlError> {
        let convert = |clocking: &str| {
            // No pass may choose a value for an X. Each becomes an input, as does each undriven wire.
            let script = format!(
                "delete t:$print t:$check; proc; memory_map -keepdc; opt_expr -keepdc; opt_clean
                 tee -q -o unusual.txt select -list t:$*ff* w:clock %a %co1:+[CLK] %d t:$*latch* r:CLK_POLARITY=1'0 r:CLK_POLARITY=0
                 {clocking}; dffunmap; setundef -undriven -anyseq; techmap; aigmap; setundef -undriven -anyseq; opt_clean
                 write_aiger -ascii -symbols circuit.aag"
            );
            rtl.run_yosys(folder, CONTRACT_MODULE, &contract(terms), &script)
        };
        convert("async2sync")?;
        let is_usual = fs::read_to_string(folder.join("unusual.txt"))?.trim().is_empty();
        if !is_usual {
            fs::write(folder.join("two_phases.v"), TWO_PHASES)?;
            convert(
                "clk2fflogic; read_verilog -formal two_phases.v; hierarchy -top two_phases; proc; flatten; opt_clean",
            )?;
        }
        let steps_per_cycle = if is_usual { 1 } else { 2 };
        let problem = Problem::read(&fs::read_to_string(folder.join("circuit.aag"))?, steps_per_cycle, terms);
        let problem =
            problem.ok_or_else(|| failed("yosys", "its circuit cannot be read", &folder.join("yosys.log")))?;
        Ok(Self { terms, problem, abc: find_tools()?, folder, steps_per_cycle, seconds: time.as_secs_f64() })
    }

    fn answer(&self, seed: u64) -> Result<Answer, Stop> {
        let mut walks = self.problem.walks(seed).map_err(Stop::Refuted)?;
        let guesses = (self.terms.max_credits <= MOST_CREDITS_GUESSED).then(|| self.problem.guesses(&walks)).flatten();
        let from_power_up = |&side: &usize| {
            let mut seconds = PROOF.1 * self.seconds;
            if let Some(guesses) = guesses.clone() {
                seconds -= QUICK_PROOF * self.seconds;
                let quick = self.search(&Start::POWER_UP, &[side], PROOF.0, QUICK_PROOF * self.seconds)?;
                if quick == Some(FOR_EVER) || self.proves_with(guesses, side, &mut seconds)? {
                    return Ok(Some(FOR_EVER));
                }
            }
            match self.search(&Start::POWER_UP, &[side], PROOF.0, seconds)? {
                Some(FOR_EVER) => Ok(Some(FOR_EVER)),
                _ => self.search(
                    &Start::POWER_UP,
                    &[side],
                    SEARCH_FROM_POWER_UP.0,
                    SEARCH_FROM_POWER_UP.1 * self.seconds,
                ),
            }
        };
        let depths: Vec<_> = [0, 1].par_iter().map(from_power_up).collect::<Result<_, Stop>>()?;
        let sides: Vec<_> = (0..depths.len()).filter(|&side| depths[side] != Some(FOR_EVER)).collect();
        let depth = match depths.into_iter().min().flatten() {
            Some(FOR_EVER) => return Ok(Answer::Proved),
            Some(depth) => depth,
            None => return Err(Stop::Failed(failed(self.abc, "it gave no answer", self.folder))),
        };

        // ABC counts whole seconds. If there are too few, they go to the rules that lie furthest from power-up.
        let (starts, seconds) = (&mut walks.starts, 2.0 * SEARCH_IN_TRAFFIC.1 * self.seconds);
        starts.sort_by_key(|start| !(Rule::LostRrdy..=Rule::FalseCheckpoint).contains(&start.rule));
        starts.truncate(seconds.ceil() as usize);
        starts.sort_by_key(|start| start.rule);
        let search = |start: &Start| {
            let sides: Vec<_> =
                sides.iter().copied().filter(|&side| start.side().is_none_or(|it| it == side)).collect();
            match sides[..] {
                [] => Ok(Some(FOR_EVER)),
                _ => self.search(start, &sides, SEARCH_IN_TRAFFIC.0, seconds / starts.len() as f64),
            }
        };
        let depths: Vec<_> = starts.par_iter().map(search).collect::<Result<_, _>>()?;
        let power_up = Start::POWER_UP;
        let searches = starts.iter().zip(depths).chain([(&power_up, Some(depth))]);
        let reach = |(start, depth): (&Start, Option<u64>)| {
            let depth = depth.filter(|&depth| depth >= start.reach(self.terms))?;
            Some(Reach { rule: start.rule.name(), depth: (depth != FOR_EVER).then_some(depth) })
        };
        let open = || Rule::ALL.iter().filter(|&&rule| self.terms.open_rules().has(rule)).map(|rule| rule.name());
        let reached: Vec<_> = searches.filter_map(reach).filter(|it| open().any(|rule| rule == it.rule)).collect();
        let not_reached = open().filter(|&rule| reached.iter().all(|it| it.rule != rule)).collect();
        Ok(Answer::Bounded { depth, reached, not_reached })
    }

    /// Takes the time that it spends from `seconds`.
    fn proves_with(&self, mut guesses: Guesses, side: usize, seconds: &mut f64) -> Result<bool, Stop> {
        let ((commands, share), given) = (PROOF_WITH_GUESSES, *seconds);
        while given - *seconds < share * self.seconds {
            let (question, left) = (guesses.question(&self.problem, side), share * self.seconds - (given - *seconds));
            let reply = self.ask(&format!("guesses{side}"), &question, &Start::POWER_UP, commands, left)?;
            *seconds -= reply.seconds;
            match reply.run.map(|run| guesses.learn(run)).transpose().map_err(Stop::Refuted)? {
                Some(true) => {}
                _ => return Ok(reply.depth == Some(FOR_EVER)),
            }
        }
        Ok(false)
    }

    /// For how many cycles from `start` the promises of `sides` hold, if `commands` find that out in `seconds`.
    fn search(&self, start: &Start, sides: &[usize], commands: &str, seconds: f64) -> Result<Option<u64>, Stop> {
        let (name, question) = (format!("{}{}", start.rule.name(), sides[0]), self.problem.question(start, sides));
        let reply = self.ask(&name, &question, start, commands, seconds)?;
        reply.run.map_or(Ok(reply.depth), |run| Err(Stop::Refuted(run)))
    }

    fn ask(&self, name: &str, question: &[u8], start: &Start, commands: &str, seconds: f64) -> io::Result<Reply> {
        let (file, seconds) = (|ending: &str| self.folder.join(format!("{name}.{ending}")), seconds.round().max(1.0));
        fs::write(file("aig"), question)?;
        let commands = commands.replace("STEPS", &self.steps_per_cycle.to_string());
        let script =
            format!("read {name}.aig; scleanup; {commands} -T {seconds}; print_status; write_cex -n {name}.cex; time");
        // `scorr` takes no time limit, so a stage may have to be cut short, and then has no answer.
        let limited = format!("ulimit -c 0; ulimit -t {}; exec \"$@\"", (1.2 * seconds).ceil() + 2.0);
        let _ = tools::run("sh", &["-c", &limited, "sh", self.abc, "-c", &script], self.folder, &format!("{name}.log"));
        let log = fs::read_to_string(file("log"))?;
        let number = |pattern| Regex::new(pattern).expect("valid").captures(&log)?[1].parse::<f64>().ok();
        let depth = number(r"No output asserted in (\d+) frames").map(|steps| self.problem.cycles(steps as u64));
        let run = log.contains("Status = 0").then(|| fs::read_to_string(file("cex"))).transpose()?.map(|text| {
            let choice = Regex::new(r"pi(\d+)@(\d+)=([01])").expect("valid");
            let choices =
                choice.captures_iter(&text).map(|it| it.extract().1.map(|digits| digits.parse().unwrap_or(0)));
            self.problem.continued(start, choices.map(|[input, step, value]| (step, input, value == 1)))
        });
        let depth = if log.contains("Status = 1") { Some(FOR_EVER) } else { depth };
        Ok(Reply { run, depth, seconds: number(r"total: ([\d.]+) seconds").unwrap_or(seconds) })
    }
}

fn failed(tool: &str, problem: &str, log: &Path) -> RtlError {
    FpgaError::ToolFailed { tool: tool.into(), problem: problem.into(), log: log.into() }.into()
}
