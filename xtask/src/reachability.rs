//! Proofs by ABC's search of the reachable states, for designs with several clocks or whose invariants nobody has written.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::support::{self, repo_root};

/// Far more than any needs, so that a change that makes one hopeless fails and does not hang.
const SECONDS: u32 = 900;

/// The names given to one of the macros of `common.svh` in this module.
pub fn labels(top: &str, macro_name: &str) -> Result<Vec<String>> {
    let text = fs::read_to_string(repo_root().join(format!("tests/formal/{top}.sv")))?;
    let opening = format!("`{macro_name}(");
    let names = text.split(&opening).skip(1).filter_map(|rest| rest.split(',').next());
    Ok(names.map(String::from).collect())
}

/// Writes a model for each of `labels`. Every clock becomes an enable on one global clock, so they tick in any order.
pub fn elaborate(folder: &Path, source: &str, top: &str, files: &str, labels: &[String]) -> Result<()> {
    fs::write(folder.join("design.v"), source.replace("always @(posedge ", "always @($global_clock) if ("))?;
    // Relative, since Yosys splits a path at its spaces.
    let work = folder.strip_prefix(repo_root())?.display();
    let mut script = format!(
        "read_verilog -formal -defer {work}/design.v; read_verilog -formal -sv -defer -overwrite -DREACHABILITY {files}; \
         hierarchy -top {top}; proc; flatten; setundef -undriven -zero; opt -fast; memory; techmap; opt -fast; \
         dffunmap; aigmap; setundef -zero; delete -output; design -save whole"
    );
    for label in labels {
        script += &format!(
            "; design -load whole; select -assert-count 1 t:$assert c:{label} %i; \
             chformal -assert -remove t:$assert c:{label} %d; opt_clean; write_aiger -zinit {work}/{label}.aig"
        );
    }
    support::run(Command::new("yosys").current_dir(repo_root()).args(["-q", "-p", &script])).map(drop)
}

/// Whether the assertion can fail: at any time, or else within `depth` cycles.
pub fn can_fail(folder: &Path, label: &str, depth: Option<u32>) -> Result<bool> {
    let search = depth.map_or(format!("pdr -nct -T {SECONDS}"), |depth| format!("bmc3 -g -F {depth} -T {SECONDS}"));
    let script = format!("read {label}.aig; fold; strash; scorr; dc2; {search}");
    let log = support::run(Command::new("yosys-abc").current_dir(folder).args(["-c", &script]))?;
    fs::write(folder.join(format!("{label}.log")), &log)?;
    let searched_all = depth.is_some_and(|depth| log.contains(&format!("No output asserted in {depth} frames")));
    if log.contains("was asserted in frame") {
        Ok(true)
    } else if searched_all || log.contains("Property proved") || log.contains("Explored all reachable states") {
        Ok(false)
    } else {
        bail!("ABC gave no answer on {label}:\n{log}")
    }
}
