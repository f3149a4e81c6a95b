//! Proves `contract.sv` of an engine: Yosys makes one circuit of the two, and ABC searches it.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use engine_bench::{Cycle, Evidence, Rule, Terms};
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;
use verilator::WatchedLibrary;

use crate::fpga::{FpgaError, tools};
use crate::rtl::{self, Rtl, RtlError};

const CONTRACT: &str = include_str!("contract.sv");
const WISH_BITS: usize = 47;

/// ABC's commands, and their shares of the time: a short search for a fault, a thorough and a quick attempt at a proof
/// for all time, and a longer search. `scorr` makes one of any registers that are always equal, and `cone` keeps one side.
const STAGES: [(&str, f64); 4] = [
    ("CONE; bmc3", 0.02),
    ("strash; scorr -F STEPS -C 20000; CONE; dc2; pdr", 0.45),
    ("CONE; scorr -F STEPS -C 1500; dc2; pdr", 0.25),
    ("CONE; scorr -F STEPS -C 100; dc2; bmc3", 0.28),
];

/// With gated clocks, falling edges or latches, a cycle takes two steps: the clock is high, and then low.
const TWO_PHASES: &str = "
module two_phases (input [46:0] wish, output [1:0] broken);
  reg clock = 0, started = 0;
  reg [46:0] held = 0;
  always @($global_clock) {clock, started, held} <= {!clock, 1'b1, wish};
  wire [1:0] now;
  bbcredit_contract contract (.clock(clock), .wish(clock || !started ? wish : held), .broken(now));
  assign broken = clock ? 2'd0 : now;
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
    /// It does in every run up to a length. Time ran out on longer ones.
    Bounded {
        /// In cycles from power-up.
        depth: u64,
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

pub(super) fn prove(rtl: &Rtl, terms: &Terms, library: &WatchedLibrary, time: Duration) -> Result<Proof, RtlError> {
    let (started, scratch) = (Instant::now(), tempfile::tempdir()?);
    let circuit = Circuit::of(rtl, terms, scratch.path())?;
    let outcomes: Vec<_> = [0, 1].par_iter().map(|&side| circuit.search(side, time)).collect::<Result<_, _>>()?;
    let answer = match outcomes.into_iter().min().expect("there are two") {
        Outcome::Holds => Answer::Proved,
        Outcome::HoldsFor(steps) => Answer::Bounded { depth: steps / circuit.steps_per_cycle as u64 },
        Outcome::Fails(_, wishes) => {
            let (rule, evidence) = engine_bench::replay(library, terms, &cycles(&wishes, terms));
            Answer::Refuted { rule: rule.name(), evidence }
        }
    };
    Ok(Proof { answer, seconds: started.elapsed().as_secs_f64() })
}

/// From the worst to the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// The number of cycles, and the wish of each.
    Fails(usize, Vec<u64>),
    HoldsFor(u64),
    Holds,
}

/// The engine under the contract, as an and-inverter graph.
struct Circuit<'a> {
    folder: &'a Path,
    steps_per_cycle: usize,
}

impl<'a> Circuit<'a> {
    fn of(rtl: &Rtl, terms: &Terms, folder: &'a Path) -> Result<Self, RtlError> {
        let convert = |clocking: &str| {
            // State starts at zero, as it does in the simulation.
            let script = format!(
                "delete t:$print t:$check; proc; memory -nordff; opt_expr; opt_clean; setundef -undriven -zero -init
                 tee -q -o unusual.txt select -list t:$*ff* w:clock %a %co1:+[CLK] %d t:$*latch* r:CLK_POLARITY=1'0 r:CLK_POLARITY=0
                 {clocking}; setundef -undriven -zero -init; dffunmap; techmap; aigmap; write_aiger -zinit -symbols circuit.aig"
            );
            rtl.run_yosys(folder, "bbcredit_contract", &(package(terms) + CONTRACT), &script)
        };
        convert("async2sync")?;
        let is_usual = fs::read_to_string(folder.join("unusual.txt"))?.trim().is_empty();
        if !is_usual {
            fs::write(folder.join("two_phases.v"), TWO_PHASES)?;
            convert(
                "clk2fflogic; read_verilog -formal two_phases.v; hierarchy -top two_phases; proc; flatten; opt_clean",
            )?;
        }
        Ok(Self { folder, steps_per_cycle: if is_usual { 1 } else { 2 } })
    }

    /// Tries each of [`STAGES`] on one side's promises, until one has an answer.
    fn search(&self, side: usize, time: Duration) -> Result<Outcome, RtlError> {
        let (abc, log_name, mut holds_for) = (find_tools()?, format!("abc{side}.log"), None);
        let depth = Regex::new(r"No output asserted in (\d+) frames").expect("valid");
        for (commands, share) in STAGES {
            let seconds = (time.as_secs_f64() * share).ceil();
            let commands = commands.replace("STEPS", &self.steps_per_cycle.to_string());
            let commands = commands.replace("CONE", &format!("cone -a -s -O {side}"));
            let script = format!("read circuit.aig; {commands} -T {seconds}; print_status; write_cex -n {side}.cex");
            // `scorr` takes no time limit, so a stage may have to be cut short, and then has no answer.
            let limited = format!("ulimit -c 0; ulimit -t {}; exec \"$@\"", (1.2 * seconds).ceil() + 2.0);
            let _ = tools::run("sh", &["-c", &limited, "sh", abc, "-c", &script], self.folder, &log_name);
            let log = fs::read_to_string(self.folder.join(&log_name))?;
            if log.contains("Status = 1") {
                return Ok(Outcome::Holds);
            } else if log.contains("Status = 0") {
                let wishes = self.wishes(&fs::read_to_string(self.folder.join(format!("{side}.cex")))?);
                return Ok(Outcome::Fails(wishes.len(), wishes));
            }
            holds_for = holds_for.max(depth.captures(&log).and_then(|found| found[1].parse().ok()));
        }
        let log = self.folder.join(log_name);
        let silent = || FpgaError::ToolFailed { tool: abc.into(), problem: "it gave no answer".into(), log };
        Ok(Outcome::HoldsFor(holds_for.ok_or_else(silent)?))
    }

    /// The wish of each cycle, from lines such as `wish[3]@17=1`.
    fn wishes(&self, counterexample: &str) -> Vec<u64> {
        let mut steps = Vec::new();
        for found in Regex::new(r"wish\[(\d+)\]@(\d+)=([01])").expect("valid").captures_iter(counterexample) {
            let [bit, step, value] = found.extract().1.map(|digits| digits.parse::<usize>().unwrap_or(0));
            steps.resize(steps.len().max(step + 1), 0);
            steps[step] |= (value as u64) << bit.min(WISH_BITS);
        }
        let begins_a_cycle = |step: usize| self.steps_per_cycle == 1 || step == 0 || step % 2 == 1;
        steps.into_iter().enumerate().filter(|(step, _)| begins_a_cycle(*step)).map(|(_, wish)| wish).collect()
    }
}

/// The package `bbcredit_terms`.
fn package(terms: &Terms) -> String {
    let open = terms.open_rules();
    let flag =
        |rule: &Rule| format!("{} = {}", rule.name().replace('-', "_").to_uppercase(), u8::from(open.has(*rule)));
    let (most, max_n) = terms.limits(open);
    format!(
        "package bbcredit_terms;\n  localparam int unsigned LATENCY = {}, MAX_CREDITS = {most}, BITS = {}, MAX_N = {max_n};\n  \
         localparam bit FIXED = {}, {};\nendpackage\n",
        terms.latency,
        most.ilog2() + 1,
        u8::from(terms.fixed_credits),
        Rule::ALL.iter().map(flag).collect::<Vec<_>>().join(", "),
    )
}

/// What `contract.sv` makes of these wishes, in a run that it does not void.
fn cycles(wishes: &[u64], terms: &Terms) -> Vec<Cycle> {
    let open = terms.open_rules();
    let (most, _) = terms.limits(open);
    let (mut reset_left, mut was_reset) = (0, false);
    let cycle = |(number, &wish): (usize, &u64)| {
        let reset = number == 0 || reset_left > 0 || wish >> 46 & 1 == 1 && (open.has(Rule::LinkReset) || was_reset);
        reset_left = if reset && !was_reset { terms.latency } else { reset_left.saturating_sub(1) };
        was_reset = reset;
        let credits = |shift: u32| Some((wish >> shift) as u16).filter(|it| (1..=most).contains(it)).unwrap_or(most);
        let rx_credits = credits(if open.has(Rule::UnequalCredits) { 26 } else { 10 });
        Cycle {
            reset,
            tx_credits: credits(10),
            rx_credits,
            bb_sc_n: (wish >> 42 & 15) as u8,
            strobes: wish as u16 & 0x3FF,
        }
    };
    wishes.iter().enumerate().map(cycle).collect()
}
