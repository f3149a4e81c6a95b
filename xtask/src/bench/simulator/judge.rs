//! `judge` beside the Icarus run that made its dump, and how its cost grows with a dump's size.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::cost::{Binary, Cost};
use super::{Args, Table};
use crate::support::{repo_root, run, work_folder};

pub fn bench(args: &Args) -> Result<()> {
    let (folder, ours) = (work_folder("bench/judge")?, Binary(std::env::current_exe()?.with_file_name("bbcredit")));
    let mut table = Table { args, misses: Vec::new() };
    println!("| Measure | Value | Target |\n|---|---|---|");
    run(ours.command("generate --block partner --buffers 8 --out").arg(&folder))?;
    let judge = |dump: &Path| Cost::of(ours.command("judge").arg(dump));
    // Two nodes send each other full frames, and one of them is dumped to this depth.
    let icarus = |depth: u32| {
        let parameters = ["FRAMES=30".into(), "BYTES=2148".into(), format!("DEPTH={depth}")];
        let mut build = Command::new("iverilog");
        build.current_dir(&folder).args(parameters.map(|it| format!("-Ppartners_tb.{it}"))).args(["-o", "bench"]);
        run(build.arg(repo_root().join("tests/fixtures/dumps/partners_tb.v")).arg("bbcredit_partner.v"))?;
        Cost::of(Command::new("vvp").current_dir(&folder).arg("bench"))
    };
    let (dump, long) = (folder.join("partners.vcd"), folder.join("long.vcd"));
    for (what, depth) in [("a node's pins", 1), ("every signal of a node", 0)] {
        table.paired(&format!("Times faster than Icarus, on a dump of {what}"), 10.0.., || {
            Ok(icarus(depth)?.cpu_seconds / judge(&dump)?.cpu_seconds)
        })?;
    }

    // A dump of pins has the most cycles for its size.
    icarus(1)?;
    let of_size = |bytes| repeat(&dump, &long, bytes).and_then(|()| judge(&long));
    let (small, large) = (of_size(100_000_000)?, of_size(1_000_000_000)?);
    fs::remove_file(long)?;
    table.row("MB of memory for a VCD of 1 GB", ..200.0, || Ok(large.megabytes))?;
    table.row("Seconds for that", .., || Ok(large.cpu_seconds))?;
    table.row("That against 100 MB", ..=11.0, || Ok(large.cpu_seconds / small.cpu_seconds))?;
    ensure!(table.misses.is_empty(), "targets missed: {}", table.misses.join("; "));
    Ok(())
}

/// Writes the run in the VCD `once` again and again, each from its reset, until `to` has that many bytes.
fn repeat(once: &Path, to: &Path, bytes: usize) -> Result<()> {
    let text = fs::read_to_string(once)?;
    let mut steps = text.split("\n#");
    let mut out = BufWriter::new(File::create(to)?);
    write!(out, "{}", steps.next().unwrap_or_default())?;
    let timed = |step: &'_ str| {
        step.split_once('\n').and_then(|(time, changes)| Some((time.parse::<u64>().ok()?, changes.to_owned())))
    };
    let steps: Vec<_> = steps.filter_map(timed).collect();
    let length = steps.last().context("the dump is empty")?.0 + steps[1].0;
    for round in 0..bytes.div_ceil(text.len()) as u64 {
        steps.iter().try_for_each(|(time, changes)| write!(out, "\n#{}\n{changes}", round * length + time))?;
    }
    Ok(out.flush()?)
}
