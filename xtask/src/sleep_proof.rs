//! Proves of the simulator's Verilog that a cluster which sleeps would not have changed.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::flatten;
use bbcredit_hdl::{CreditEngine, Port};
use skipping::{Drive, Profile, skipping};

use crate::prove::{assertion_numbers, solve, with_goal};
use crate::support::{in_parallel, run, work_folder};

pub const ENGINE: &str = "skipping-engine";
/// It takes minutes.
pub const PORT: &str = "skipping-port";

/// The block with the clusters that it has in the node.
fn design(name: &str) -> Result<String> {
    let (block, path): (Box<dyn Block>, _) = match name {
        ENGINE => (Box::new(CreditEngine::default()), "u_port.u_port_0.u_flow.u_single_0.u_engine."),
        _ => (Box::new(Port::new(std::num::NonZero::<u16>::MIN)), "u_port.u_port_0."),
    };
    let profile = Profile::of_model("node").to_string();
    ensure!(profile.contains(path), "the node's profile has nothing in {path}");
    Ok(skipping(&flatten(&*block, None)?, &profile.replace(path, "").parse()?, "top", Drive::Proof).source)
}

/// The assertions that fail, from power-up or in the induction step.
fn failures(name: &str, source: &str) -> Result<Vec<String>> {
    let folder = work_folder(&format!("formal/{name}"))?;
    fs::write(folder.join("design.sv"), source)?;
    let script = "read_verilog -formal -sv -nomem2reg design.sv; proc; opt_clean; memory -nomap -nordff; \
                  setundef -zero -params; opt -keepdc -fast; dffunmap; write_smt2 model.smt2";
    run(Command::new("yosys").current_dir(&folder).args(["-q", "-p", script]))?;
    let (model, from_power_up) = (fs::read_to_string(folder.join("model.smt2"))?, solve(&folder, 1, &[])?.failed);
    let in_the_step = in_parallel(&assertion_numbers(&model), None, |number| {
        let folder = work_folder(&format!("formal/{name}/{number}"))?;
        fs::write(folder.join("model.smt2"), with_goal(&model, "top", number)?)?;
        Ok(solve(&folder, 1, &["-i", "--noincr"])?.failed)
    })?;
    Ok([from_power_up, in_the_step.concat()].concat())
}

pub fn prove(name: &str) -> Result<String> {
    let (mut source, input) = (design(name)?, "rrdy_received");
    let failed = failures(name, &source)?;
    ensure!(failed.is_empty(), "{} failed", failed.join(", "));

    let proved = format!("{} clusters sleep only when they may", source.matches("_may_sleep").count());
    if name == PORT {
        return Ok(proved);
    }
    let change = source.find(&format!(" = {input};\nnext_")).with_context(|| format!("{input} wakes nothing"))?;
    let wake = change + source[change..].find("next_").unwrap_or_default();
    source.insert_str(wake, "// ");
    ensure!(!failures(&format!("{name}-broken"), &source)?.is_empty(), "it still holds without the wake from {input}");
    Ok(format!("{proved}, and not without the wake from {input}"))
}
