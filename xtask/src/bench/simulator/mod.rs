//! The simulator's speed beside the last release and plain Verilator, and how its cost grows.

mod cost;
mod fabrics;
mod gains;
pub mod judge;

use std::num::NonZero;
use std::ops::{Bound, RangeBounds};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::support::{repo_root, work_folder};
use cost::{Binary, Cost};
use gains::BUSY;

#[derive(clap::Parser)]
pub struct Args {
    /// Only the rows whose names contain one of these
    rows: Vec<String>,
    /// The binary of release 0.2.0. Without it that is built from git, which also times the first run
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// A shared machine's speed drifts, so each ratio is taken within a round, and the median of this many counts
    #[arg(long, default_value = "5")]
    rounds: NonZero<usize>,
}

struct Table<'a> {
    args: &'a Args,
    misses: Vec<String>,
}

impl Table<'_> {
    fn row(&mut self, name: &str, wanted: impl RangeBounds<f64>, measure: impl FnOnce() -> Result<f64>) -> Result<()> {
        if !self.args.rows.is_empty() && !self.args.rows.iter().any(|part| name.contains(part)) {
            return Ok(());
        }
        let target = match (wanted.start_bound(), wanted.end_bound()) {
            (Bound::Included(least), _) => format!("{least} or more"),
            (_, Bound::Included(most)) => format!("{most} or less"),
            (_, Bound::Excluded(limit)) => format!("Under {limit}"),
            _ => String::new(),
        };
        let value = measure()?;
        println!("| {name} | {value:.*} | {target} |", if value < 100.0 { 2 } else { 0 });
        self.misses.extend((!wanted.contains(&value)).then(|| name.to_owned()));
        Ok(())
    }

    /// The median also passes over a first round that has to build a model.
    fn paired(&mut self, name: &str, wanted: impl RangeBounds<f64>, round: impl Fn() -> Result<f64>) -> Result<()> {
        let rounds = self.args.rounds.get();
        self.row(name, wanted, || {
            let mut values = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
            values.sort_by(f64::total_cmp);
            Ok(values[rounds / 2])
        })
    }
}

pub fn bench(args: &Args) -> Result<()> {
    ensure!(!cfg!(debug_assertions), "this needs a release build: use `./dev bench`");
    let (folder, ours) = (work_folder("bench/simulator")?, Binary(env::current_exe()?.with_file_name("bbcredit")));
    let (mut table, released) = (Table { args, misses: Vec::new() }, gains::released(&folder)?);
    println!("| Measure | Value | Target |\n|---|---|---|");
    if args.against.is_none() {
        let (theirs, head) = (gains::first_run(&released)?, gains::checkout("HEAD", folder.join("head"))?);
        table.row("CPU time of the first run, against 0.2.0", ..=0.4, || {
            Ok(gains::first_run(&head)?.cpu_seconds / theirs.cpu_seconds)
        })?;
    }
    let theirs = Binary(args.against.clone().unwrap_or_else(|| released.join("target/release/bbcredit")));
    gains::bench(&mut table, &ours, &theirs, &released.join("tests/scenarios"))?;
    speed(&mut table, &ours)?;
    leaps(&mut table, &ours)?;
    growth(&mut table, &ours)?;
    fabrics::bench(&mut table, &ours, &folder)?;
    guests(&mut table, &ours, &folder)?;
    ensure!(table.misses.is_empty(), "targets missed: {}", table.misses.join("; "));
    Ok(())
}

fn speed(table: &mut Table, ours: &Binary) -> Result<()> {
    let busy = |threads: u32| ours.sim(&format!("{BUSY} --threads {threads}"));
    table.paired("Million link cycles per second, busy", .., || {
        busy(1).and_then(|it| Ok(it.cycles()? / it.cpu_seconds / 1e6))
    })?;
    table.paired("That against the plain Verilog in Verilator", 10.0.., || {
        let plain =
            Cost::of(ours.command(&format!("sim --json {BUSY} --threads 1")).env("BBCREDIT_PLAIN_VERILOG", "1"))?;
        let skipping = busy(1)?;
        ensure!(plain.json()?["ports"] == skipping.json()?["ports"], "the plain Verilog gave another result");
        Ok(plain.cpu_seconds / skipping.cpu_seconds)
    })?;
    table.paired("The default against one thread, by the wall clock", 0.9.., || {
        Ok(busy(1)?.seconds / ours.sim(BUSY)?.seconds)
    })?;
    table.paired("Two threads against one, by the wall clock", 1.6.., || {
        let (alone, together) = (busy(1)?, busy(2)?);
        ensure!(alone.json()?["ports"] == together.json()?["ports"], "two threads gave another result");
        Ok(alone.seconds / together.seconds)
    })
}

/// The rate of a stall cycle by cycle comes from its first milliseconds.
fn leaps(table: &mut Table, ours: &Binary) -> Result<()> {
    for (speed, start, least) in [("2G", "200ms", 50.0), ("16G", "25ms", 200.0)] {
        let stall = format!("--threads 1 --speed {speed} --credits 4 --frames 20 --fault rrdy-lost@1-4 --patience 2s");
        table.paired(&format!("A stall of 1.5 s at {speed}, against every cycle"), least.., || {
            let (whole, part) =
                (ours.sim(&stall)?, ours.sim(&format!("{stall} --every-cycle --credit-loss-timeout {start}"))?);
            Ok(part.cpu_seconds / part.cycles()? * whole.cycles()? / whole.cpu_seconds)
        })?;
    }
    Ok(())
}

/// The example engine as port a's, and under `check`. Each edit is new to every cache.
fn guests(table: &mut Table, ours: &Binary, folder: &Path) -> Result<()> {
    let example = fs::read_to_string(repo_root().join("examples/credit-engine/credit_engine.v"))?;
    let (file, stamp) = (folder.join("engine.v"), SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() % (1 << 24));
    let rtl = format!("--rtl {} --top credit_engine", file.display());
    let edit =
        |edit: u64| fs::write(&file, example.replace("endmodule", &format!("  wire [31:0] edit = {edit};\nendmodule")));
    let trivial = || Ok(ours.sim(&format!("{rtl} --frames 1 --distance 0m"))?.seconds);
    edit(2 * stamp)?;
    table.row("Seconds for a run after an edit to a user's engine", ..30.0, || {
        // The first also builds what all designs share.
        trivial()?;
        edit(2 * stamp + 1)?;
        trivial()
    })?;
    table.paired("Seconds for the next", ..1.0, trivial)?;
    let check = || Cost::of(&mut ours.command(&format!("check {rtl}")));
    table.row("Seconds for its check, after the build", ..15.0, || Ok(check().and(check())?.seconds))
}

fn growth(table: &mut Table, ours: &Binary) -> Result<()> {
    let run = |flags: &str| ours.sim(&format!("--threads 1 {flags}"));
    let (usual, longer) = (|| run("--duration 10ms"), || run("--duration 100ms"));
    table.paired("Time for 100 ms against 10 ms", ..=11.0, || Ok(longer()?.seconds / usual()?.seconds))?;
    table.paired("Memory for 100 ms against 10 ms", ..=1.05, || Ok(longer()?.megabytes / usual()?.megabytes))?;
    table.paired("Time per cycle with 10 times the credits and distance", ..=1.15, || {
        let (wider, longer) = (run("--duration 100ms --credits 320 --distance 100km")?, longer()?);
        Ok((wider.seconds / wider.cycles()?) / (longer.seconds / longer.cycles()?))
    })?;
    let largest = || ours.sim("--speed 64G --distance 100km --credits 4095 --duration 1ms");
    table.row("MB at 64G, 100 km and 4095 credits", ..200.0, || Ok(largest()?.megabytes))?;
    table.paired("Seconds for one frame over no fibre", ..0.2, || Ok(ours.sim("--frames 1 --distance 0m")?.seconds))
}
