//! A flattened design, and the mutations that Yosys draws for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Args;
use crate::support::{self, work_folder};

pub fn yosys(folder: &Path, script: &str) -> Result<()> {
    support::run(Command::new("yosys").current_dir(folder).args(["-q", "-p", script])).map(drop)
}

pub struct Netlist {
    /// Of the top module.
    pub name: &'static str,
    /// Holds `sound.il`.
    pub folder: PathBuf,
    pub mutations: Vec<String>,
}

impl Netlist {
    pub fn mutated(name: &'static str, verilog: &str, args: &Args) -> Result<Self> {
        let folder = work_folder(&format!("mutate/{name}"))?;
        fs::write(folder.join("design.v"), verilog)?;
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
        Ok(Self { name, folder, mutations })
    }

    /// A new folder, in which `mutant.v` and `mutant.il` have the one mutation.
    pub fn mutant(&self, number: usize) -> Result<PathBuf> {
        let folder = work_folder(&format!("mutate/{}/{number}", self.name))?;
        let mutation = &self.mutations[number - 1];
        yosys(
            &folder,
            &format!(
                "read_rtlil ../sound.il; {mutation}; write_rtlil mutant.il; memory -nomap; write_verilog -noattr mutant.v"
            ),
        )?;
        Ok(folder)
    }

    /// Whether ABC proves that, from power-up and for all inputs, the mutant drives every output and
    /// every memory port exactly as the sound netlist does.
    pub fn is_equivalent(&self, folder: &Path) -> Result<bool> {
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
