//! Proves of the simulator's Verilog that a cluster which sleeps would not have changed.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::flatten;
use bbcredit_hdl::{CreditEngine, Port};
use skipping::{Drive, Profile, skipping};

use crate::prove::solve;
use crate::support::{run, work_folder};

pub const NAMES: [&str; 2] = ["skipping-engine", "skipping-port"];

/// The block with the clusters that it has in the node, and an input that wakes some of those.
fn design(name: &str) -> Result<(String, &'static str)> {
    let (block, path, input): (Box<dyn Block>, _, _) = match name {
        "skipping-engine" => {
            (Box::new(CreditEngine::default()), "u_port.u_port.u_flow.u_single_0.u_engine.", "rrdy_received")
        }
        _ => (Box::new(Port::new(std::num::NonZero::<u16>::MIN)), "u_port.u_port.", "line_rx_control"),
    };
    let profile = Profile::of_model("node").to_string();
    ensure!(profile.contains(path), "the node's profile has nothing in {path}");
    Ok((skipping(&flatten(&*block, None)?, &profile.replace(path, "").parse()?, "top", Drive::Proof).source, input))
}

/// The assertions that fail, from power-up or in the induction step.
fn failures(name: &str, source: &str) -> Result<Vec<String>> {
    let folder = work_folder(&format!("formal/{name}"))?;
    fs::write(folder.join("design.sv"), source)?;
    let script = "read_verilog -formal -sv -nomem2reg design.sv; proc; opt_clean; memory -nomap -nordff; \
                  setundef -zero -params; opt -keepdc -fast; dffunmap; write_smt2 model.smt2";
    run(Command::new("yosys").current_dir(&folder).args(["-q", "-p", script]))?;
    Ok([solve(&folder, 1, &[])?.failed, solve(&folder, 1, &["-i"])?.failed].concat())
}

pub fn prove(name: &str) -> Result<String> {
    let (mut source, input) = design(name)?;
    let failed = failures(name, &source)?;
    ensure!(failed.is_empty(), "{} failed", failed.join(", "));

    let change = source.find(&format!(" = {input};\nnext_")).with_context(|| format!("{input} wakes nothing"))?;
    let wake = change + source[change..].find("next_").unwrap_or_default();
    source.insert_str(wake, "// ");
    ensure!(!failures(&format!("{name}-broken"), &source)?.is_empty(), "it still holds without the wake from {input}");
    Ok(format!(
        "{} clusters sleep only when they may, and not without the wake from {input}",
        source.matches("_may_sleep").count()
    ))
}
