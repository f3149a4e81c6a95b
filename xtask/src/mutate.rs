//! `./dev mutate`: breaks the engine's and the buffer's netlists, one bit at a time, and sees whether
//! the tests and proofs notice.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::prove::{Block, Proof, proofs};
use crate::support::{self, attempt, in_parallel, repo_root, work_folder};

const TARGET_PERCENT: f64 = 98.0;
/// As in `sim/tests/gateware/buffer.rs`.
const TESTED_SLOTS: usize = 5;
/// A mutant may keep a test waiting for ever. The sound netlist must pass within this too.
const TEST_CPU_SECONDS: u32 = 20;

/// Inject mutations into the netlists, and count those that the tests and proofs catch
#[derive(clap::Args)]
pub struct Args {
    /// Only this block: engine or buffer
    #[arg(value_parser = ["engine", "buffer"])]
    block: Option<String>,
    /// Mutations per block
    #[arg(long, default_value_t = 160)]
    count: usize,
    /// Seeds Yosys's choice of mutations
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Try only the mutants with these numbers
    #[arg(long, value_delimiter = ',', requires = "block")]
    only: Vec<usize>,
    /// Mutants to try at once [default: one per core]
    #[arg(long, short)]
    jobs: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    FailsTests,
    FailsProof,
    Equivalent,
    Survives,
}

pub fn run(args: &Args) -> Result<()> {
    let tests = test_program()?;
    let (mut caught, mut survivors) = (0, 0);
    for (name, block) in [("engine", Block::Engine), ("buffer", Block::Buffer(TESTED_SLOTS))] {
        if args.block.as_ref().is_some_and(|wanted| wanted != name) {
            continue;
        }
        let netlist = Netlist::mutated(name, block, args)?;
        // The first run builds the model, and so has no time limit.
        let (passed, log) = netlist.run_tests(&tests, 0, "unlimited")?;
        ensure!(passed && !log.contains("running 0 tests"), "the tests fail with no mutation:\n{log}");
        ensure!(netlist.passes_tests(&tests, 0)?, "the tests are too slow with no mutation");
        let proof = proofs()?.into_iter().find(|proof| proof.name == name).context("no proof for this block")?;
        let proof = Proof { block, ..proof };

        let chosen = |number: &usize| args.only.is_empty() || args.only.contains(number);
        let numbers: Vec<_> = (1..=netlist.mutations.len()).filter(chosen).collect();
        let fates = in_parallel(&numbers, args.jobs, |&number| {
            let fate = netlist.fate(number, &tests, &proof)?;
            eprintln!("{name} {number}: {fate:?}");
            Ok(fate)
        })?;
        for (number, _) in numbers.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Survives) {
            println!("survivor: {name} {number}: {}", netlist.mutations[number - 1]);
        }
        let [by_tests, by_proof, equivalent, left] =
            [Fate::FailsTests, Fate::FailsProof, Fate::Equivalent, Fate::Survives]
                .map(|wanted| fates.iter().filter(|fate| **fate == wanted).count());
        println!(
            "{name}: {} mutants, {equivalent} equivalent, {by_tests} caught by tests, {by_proof} by the proof, {left} survive",
            fates.len()
        );
        caught += by_tests + by_proof;
        survivors += left;
    }
    let percent = 100.0 * caught as f64 / (caught + survivors).max(1) as f64;
    println!("caught {caught} of the {} not shown equivalent: {percent:.1} %", caught + survivors);
    ensure!(survivors == 0 || percent >= TARGET_PERCENT, "that is under {TARGET_PERCENT} %");
    Ok(())
}

fn test_program() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    let log = support::run(
        cargo.current_dir(repo_root()).args("test -p bbcredit-sim --test gateware --no-run --color never".split(' ')),
    )?;
    let path = log.lines().rfind(|line| line.contains("Executable")).and_then(|line| line.split(['(', ')']).nth(1));
    Ok(repo_root().join(path.context("cargo named no test program")?))
}

fn yosys(folder: &Path, script: &str) -> Result<()> {
    support::run(Command::new("yosys").current_dir(folder).args(["-q", "-p", script])).map(drop)
}

/// A flattened block, and a copy of it in which the input `mutant` selects one of `mutations`.
struct Netlist {
    name: &'static str,
    folder: PathBuf,
    mutations: Vec<String>,
}

impl Netlist {
    fn mutated(name: &'static str, block: Block, args: &Args) -> Result<Self> {
        let folder = work_folder(&format!("mutate/{name}"))?;
        fs::write(folder.join("design.v"), block.design()?.source)?;
        // Memories stay whole, and logic that a constant makes dead is gone before the draw.
        yosys(
            &folder,
            &format!(
                "read_verilog design.v; hierarchy -top {name}; proc; setattr -mod -set keep_hierarchy 1 m:* %m; flatten; \
             opt -full; wreduce; opt -full; wreduce; opt_clean; write_rtlil sound.il; \
             mutate -list {} -seed {} -o list.txt {name}/t:$*",
                2 * args.count,
                args.seed
            ),
        )?;
        let list = fs::read_to_string(folder.join("list.txt"))?;
        // A cycle simulator cannot show what a fault in the clock tree does.
        let usable = list.lines().filter(|line| !line.contains("-port CLK"));
        let mutations: Vec<_> =
            usable.take(args.count).map(|line| line.split(" -src ").next().unwrap_or(line).to_owned()).collect();
        ensure!(mutations.len() == args.count, "Yosys found only {} mutations", mutations.len());

        let numbered =
            mutations.iter().zip(1..).map(|(mutation, number)| format!("{mutation} -ctrl mutant 16 {number}\n"));
        fs::write(folder.join("mutate.ys"), numbered.collect::<String>())?;
        yosys(&folder, "read_rtlil sound.il; script mutate.ys; opt_clean; memory -nomap; write_verilog -noattr all.v")?;
        let waivers = ["WIDTH", "UNOPTFLAT", "CASEINCOMPLETE", "CASEOVERLAP", "CMPCONST", "UNSIGNED"];
        let waivers = waivers.map(|warning| format!("/* verilator lint_off {warning} */\n")).concat();
        fs::write(folder.join("all.v"), waivers + &fs::read_to_string(folder.join("all.v"))?)?;
        Ok(Self { name, folder, mutations })
    }

    fn fate(&self, number: usize, tests: &Path, proof: &Proof) -> Result<Fate> {
        if !self.passes_tests(tests, number)? {
            return Ok(Fate::FailsTests);
        }
        let folder = work_folder(&format!("mutate/{}/{number}", self.name))?;
        let mutation = &self.mutations[number - 1];
        yosys(
            &folder,
            &format!(
                "read_rtlil ../sound.il; {mutation}; write_rtlil mutant.il; memory -nomap; write_verilog -noattr mutant.v"
            ),
        )?;
        Ok(if self.is_equivalent(&folder)? {
            Fate::Equivalent
        } else if proof.finds_counterexample(&folder, &fs::read_to_string(folder.join("mutant.v"))?)? {
            Fate::FailsProof
        } else {
            Fate::Survives
        })
    }

    fn passes_tests(&self, tests: &Path, number: usize) -> Result<bool> {
        Ok(self.run_tests(tests, number, &TEST_CPU_SECONDS.to_string())?.0)
    }

    /// Leaves out the comparison with rust-hdl's simulator. It would see any mutation of the netlist
    /// alone, but no mistake in the source, which is what a mutation stands for.
    fn run_tests(&self, tests: &Path, number: usize, cpu_seconds: &str) -> Result<(bool, String)> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -c 0; ulimit -t {cpu_seconds}; exec \"$@\""), "sh"]).arg(tests);
        shell.args([
            &format!("{}::", self.name),
            "--skip",
            "agree",
            "--skip",
            &format!("_{}::", self.name),
            "--test-threads",
            "1",
        ]);
        attempt(shell.env("MUTANT_VERILOG", self.folder.join("all.v")).env("MUTANT_NUMBER", number.to_string()))
    }

    /// Whether ABC proves that, from power-up and for all inputs, the mutant drives every output and
    /// every memory port exactly as the sound netlist does.
    fn is_equivalent(&self, folder: &Path) -> Result<bool> {
        let name = self.name;
        for (netlist, graph) in [("../sound.il", "sound.aig"), ("mutant.il", "mutant.aig")] {
            yosys(
                folder,
                &format!(
                    "read_rtlil {netlist}; expose -evert {name}/t:{name}_*; hierarchy -top {name}; dffunmap; techmap; \
                 opt_clean; aigmap; setundef -zero; write_aiger -zinit -symbols {graph}"
                ),
            )?;
        }
        let check = "miter sound.aig mutant.aig; scorr; dc2; pdr -T 10";
        let log = support::run(Command::new("yosys-abc").current_dir(folder).args(["-c", check]))?;
        fs::write(folder.join("equivalence.log"), &log)?;
        Ok(log.contains("Property proved"))
    }
}
