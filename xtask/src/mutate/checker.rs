//! Whether `bbcredit check`, with its default settings, notices a fault in the example engine.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::netlist::Netlist;
use super::{Args, Fate, try_each};
use crate::support::repo_root;

const TOP: &str = "credit_engine";

pub fn fates(args: &Args) -> Result<Vec<Fate>> {
    let example = fs::read_to_string(repo_root().join("examples/credit-engine/credit_engine.v"))?;
    let netlist = Netlist::mutated(TOP, &example, args)?;
    super::netlist::yosys(&netlist.folder, "read_rtlil sound.il; write_verilog -noattr mutant.v")?;
    ensure!(check(&netlist.folder, &[])?["passed"] == true, "the check fails with no mutation");
    try_each(&netlist, args, |number| {
        let folder = netlist.mutant(number)?;
        Ok(if netlist.is_equivalent(&folder)? {
            Fate::Equivalent
        } else if check(&folder, &[])?["passed"] == false {
            Fate::FailsTests
        } else if check(&folder, &["--prove"])?["proof"]["status"] == "proved" {
            Fate::KeepsContract
        } else {
            Fate::Survives
        })
    })
}

fn check(folder: &Path, more: &[&str]) -> Result<Value> {
    let mut command = Command::new(env::current_exe()?.with_file_name("bbcredit"));
    command.current_dir(folder).env("BBCREDIT_CACHE", repo_root().join("target/tmp"));
    let output =
        command.args(["check", "--rtl", "mutant.v", "--top", TOP, "--fail-fast", "--json"]).args(more).output()?;
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    fs::write(folder.join("report.json"), &output.stdout)?;
    Ok(serde_json::from_slice(&output.stdout)?)
}
