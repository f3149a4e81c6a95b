//! `./dev profile`: traces each model at work, and writes down which of its registers wake together.

mod workloads;

use std::fs;

use anyhow::{Context, Result};
use bbcredit_hdl::verilog::flatten;

use crate::support::{in_parallel, repo_root};

/// Renew the profiles from which the simulator's Verilog is made
#[derive(clap::Args)]
pub struct Args {
    /// Only these models [default: all]
    models: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut models = workloads::MODELS.to_vec();
    models.retain(|name| args.models.is_empty() || args.models.iter().any(|it| it == name));
    anyhow::ensure!(models.len() >= args.models.len(), "the models are {}", workloads::MODELS.join(", "));
    in_parallel(&models, None, |name| {
        let netlist = flatten(&*verilator_sys::block(name).context("there is no such model")?, None)?;
        let file = format!("sim/skipping/profiles/{name}.txt");
        fs::write(repo_root().join(&file), skipping::tune(&netlist, &workloads::traces(name)?).to_string())?;
        println!("{file}");
        Ok(())
    })
    .map(drop)
}
