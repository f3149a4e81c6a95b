//! Whether our own tests and proofs notice a fault in the gateware.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::netlist::{Netlist, yosys};
use super::{Args, Fate, try_each};
use crate::prove::{Block, Proof, proofs};
use crate::support::{self, attempt, repo_root};

/// A mutant may keep a test waiting for ever. The sound netlist must pass within this too.
const TEST_CPU_SECONDS: u32 = 20;

pub fn fates(name: &'static str, block: Block, args: &Args) -> Result<Vec<Fate>> {
    let tests = test_program()?;
    let netlist = Netlist::mutated(name, &block.design()?.source, args)?;
    netlist.write_all()?;
    // The first run builds the model, and so has no time limit.
    let (passed, log) = netlist.run_tests(&tests, 0, "unlimited")?;
    ensure!(passed && !log.contains("running 0 tests"), "the tests fail with no mutation:\n{log}");
    ensure!(netlist.passes_tests(&tests, 0)?, "the tests are too slow with no mutation");
    let proof = proofs()?.into_iter().find(|proof| proof.name == name).context("no proof for this block")?;
    let proof = Proof { block, ..proof };
    try_each(&netlist, args, |number| netlist.fate(number, &tests, &proof))
}

fn test_program() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    let log = support::run(
        cargo.current_dir(repo_root()).args("test --workspace --test gateware --no-run --color never".split(' ')),
    )?;
    let path = log.lines().rfind(|line| line.contains("Executable")).and_then(|line| line.split(['(', ')']).nth(1));
    Ok(repo_root().join(path.context("cargo named no test program")?))
}

impl Netlist {
    /// Writes `all.v`, in which the input `mutant` selects one of the mutations.
    fn write_all(&self) -> Result<()> {
        let Self { folder, mutations, .. } = self;
        let numbered =
            mutations.iter().zip(1..).map(|(mutation, number)| format!("{mutation} -ctrl mutant 16 {number}\n"));
        fs::write(folder.join("mutate.ys"), numbered.collect::<String>())?;
        yosys(folder, "read_rtlil sound.il; script mutate.ys; opt_clean; memory -nomap; write_verilog -noattr all.v")?;
        let waivers = ["WIDTH", "UNOPTFLAT", "CASEINCOMPLETE", "CASEOVERLAP", "CMPCONST", "UNSIGNED"];
        let waivers = waivers.map(|warning| format!("/* verilator lint_off {warning} */\n")).concat();
        fs::write(folder.join("all.v"), waivers + &fs::read_to_string(folder.join("all.v"))?)?;
        Ok(())
    }

    fn fate(&self, number: usize, tests: &Path, proof: &Proof) -> Result<Fate> {
        if !self.passes_tests(tests, number)? {
            return Ok(Fate::FailsTests);
        }
        let folder = self.mutant(number)?;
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
}
