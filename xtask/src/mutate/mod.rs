//! `./dev mutate`: breaks a netlist, one bit at a time, and sees whether that is noticed.

mod checker;
mod gateware;
mod netlist;

use std::num::NonZero;

use anyhow::{Result, ensure};

use crate::prove::Block;
use crate::support::in_parallel;
use netlist::Netlist;

/// As in `sim/tests/gateware/buffer.rs`.
const TESTED_SLOTS: usize = 5;

/// Inject mutations into the netlists, and count those that the tests and proofs catch
#[derive(clap::Args)]
pub struct Args {
    /// Only this: engine or buffer, against our tests; or check, the example engine against `bbcredit check`
    #[arg(value_parser = ["engine", "buffer", "check"])]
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
    /// It is proved to be a correct engine, though another.
    KeepsContract,
    Survives,
}

pub fn run(args: &Args) -> Result<()> {
    let is_wanted = |name: &str| args.block.as_ref().is_none_or(|wanted| wanted == name);
    let mut fates = Vec::new();
    for (name, block) in [("engine", Block::Engine), ("buffer", Block::Buffer(TESTED_SLOTS))] {
        if is_wanted(name) {
            fates.extend(gateware::fates(name, block, args)?);
        }
    }
    let gateware = score("our tests and proofs", &fates, 98.0);
    let fates = if is_wanted("check") { checker::fates(args)? } else { Vec::new() };
    gateware.and(score("`bbcredit check`", &fates, 99.0))
}

fn count(fates: &[Fate], wanted: Fate) -> usize {
    fates.iter().filter(|fate| **fate == wanted).count()
}

fn try_each(netlist: &Netlist, args: &Args, fate: impl Fn(usize) -> Result<Fate> + Sync) -> Result<Vec<Fate>> {
    let name = netlist.name;
    let chosen = |number: &usize| args.only.is_empty() || args.only.contains(number);
    let numbers: Vec<_> = (1..=netlist.mutations.len()).filter(chosen).collect();
    let fates =
        in_parallel(&numbers, args.jobs, |&number| fate(number).inspect(|it| eprintln!("{name} {number}: {it:?}")))?;
    for (number, _) in numbers.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Survives) {
        println!("survivor: {name} {number}: {}", netlist.mutations[number - 1]);
    }
    let [by_tests, by_proof, equivalent, correct, left] =
        [Fate::FailsTests, Fate::FailsProof, Fate::Equivalent, Fate::KeepsContract, Fate::Survives]
            .map(|it| count(&fates, it));
    println!(
        "{name}: {} mutants, {equivalent} equivalent, {correct} proved correct, {by_tests} caught by tests, \
         {by_proof} by the proof, {left} survive",
        fates.len()
    );
    Ok(fates)
}

fn score(judge: &str, fates: &[Fate], target_percent: f64) -> Result<()> {
    let caught = count(fates, Fate::FailsTests) + count(fates, Fate::FailsProof);
    let faulty = caught + count(fates, Fate::Survives);
    if faulty > 0 {
        let percent = 100.0 * caught as f64 / faulty as f64;
        println!("{judge} caught {caught} of the {faulty} not shown harmless: {percent:.1} %");
        ensure!(percent >= target_percent, "that is under {target_percent} %");
    }
    Ok(())
}
