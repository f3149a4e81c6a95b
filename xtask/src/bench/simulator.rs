//! The simulator's speed beside other ways to run the same design, and how its cost grows.

use std::ops::RangeBounds;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::support::{repo_root, run, work_folder};

/// A shared machine's speed drifts within seconds, so each ratio is taken within a short round, and the median counts.
const ROUNDS: usize = 31;
/// For whole runs of the binary, which take seconds.
const LONG_ROUNDS: usize = 7;

#[derive(Default)]
struct Table {
    misses: Vec<String>,
}

impl Table {
    fn row(&mut self, name: &str, value: f64, target: &str, wanted: impl RangeBounds<f64>) {
        println!("| {name} | {value:.*} | {target} |", if value < 100.0 { 2 } else { 0 });
        self.misses.extend((!wanted.contains(&value)).then(|| name.to_owned()));
    }
}

#[derive(clap::Args, Default)]
pub struct Args {
    /// Another release's binary, which a busy link must keep up with
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// Only the figures of a user's own RTL
    #[arg(long)]
    rtl: bool,
}

pub fn bench(args: &Args) -> Result<()> {
    ensure!(!cfg!(debug_assertions), "this needs a release build: use `./dev bench`");
    let folder = work_folder("bench/simulator")?;
    let mut table = Table::default();
    println!("| Measure | Value | Target |\n|---|---|---|");
    if !args.rtl {
        widths(&mut table, &folder)?;
        growth(&mut table, &folder)?;
        leaps(&mut table, &folder)?;
    }
    guests(&mut table, &folder)?;
    if let Some(other) = &args.against {
        let flags = "--threads 1 --speed 2G --duration 20ms";
        let ratio =
            paired(ROUNDS, || Ok(cost_of(other, &folder, flags)?.cpu_seconds / cost(&folder, flags)?.cpu_seconds))?;
        table.row("A busy link against the other binary", ratio, "1 or more", 1.0..);
    }
    ensure!(table.misses.is_empty(), "targets missed: {}", table.misses.join("; "));
    Ok(())
}

fn paired(rounds: usize, round: impl Fn() -> Result<f64>) -> Result<f64> {
    Ok(median((0..rounds).map(|_| round()).collect::<Result<_>>()?))
}

/// The same link time is the same number of words at either width.
fn widths(table: &mut Table, folder: &Path) -> Result<()> {
    let seconds = |width| {
        Ok::<_, anyhow::Error>(cost(folder, &format!("--threads 1 --duration 20ms --width {width}"))?.cpu_seconds)
    };
    let ratio = paired(LONG_ROUNDS, || Ok(seconds(32)? / seconds(64)?))?;
    table.row("Words per second at width 64, against 32", ratio, "1.3 or more", 1.3..);
    Ok(())
}

/// The whole stall would take minutes cycle by cycle, so that rate comes from its first milliseconds.
fn leaps(table: &mut Table, folder: &Path) -> Result<()> {
    for (speed, start, least) in [("2G", "20ms", 50.0), ("16G", "2.5ms", 200.0)] {
        let stall = format!("--threads 1 --speed {speed} --credits 4 --frames 20 --fault rrdy-lost@1-4 --patience 2s");
        let gain = paired(LONG_ROUNDS, || {
            let (whole, part) =
                (cost(folder, &stall)?, cost(folder, &format!("{stall} --every-cycle --credit-loss-timeout {start}"))?);
            Ok(part.cpu_seconds / part.cycles * whole.cycles / whole.cpu_seconds)
        })?;
        table.row(
            &format!("A stall of 1.5 s at {speed}, against every cycle"),
            gain,
            &format!("{least} or more"),
            least..,
        );
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    cycles: f64,
    megabytes: f64,
}

/// One run of `bbcredit sim`.
fn cost(folder: &Path, flags: &str) -> Result<Cost> {
    cost_of(&env::current_exe()?.with_file_name("bbcredit"), folder, flags)
}

fn cost_of(binary: &Path, folder: &Path, flags: &str) -> Result<Cost> {
    let usage = folder.join("usage");
    let start = Instant::now();
    let mut command = Command::new("time");
    command.args(["-f", "%M %U %S", "-o"]).arg(&usage).arg(binary).args(["sim", "--json"]).args(flags.split(' '));
    let printed = run(&mut command)?;
    let seconds = start.elapsed().as_secs_f64();
    let result = serde_json::Deserializer::from_str(&printed).into_iter::<serde_json::Value>().next();
    let cycles = result.context("no result")??["cycles"].as_f64().context("no cycle count")?;
    let used = fs::read_to_string(&usage)?.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok(Cost { seconds, cpu_seconds: used[1] + used[2], cycles, megabytes: used[0] / 1e3 })
}

/// The example engine as port a's, and under `check`. Each edit is new to every cache.
fn guests(table: &mut Table, folder: &Path) -> Result<()> {
    let example = fs::read_to_string(repo_root().join("examples/credit-engine/credit_engine.v"))?;
    let (file, stamp) = (folder.join("engine.v"), SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() % (1 << 24));
    let rtl = format!("--rtl {} --top credit_engine", file.display());
    let (trivial, busy) = (format!("{rtl} --frames 1 --distance 0m"), "--threads 1 --duration 20ms");
    let mut after_edit = 0.0;
    // The first also builds what all designs share.
    for edit in [2 * stamp, 2 * stamp + 1] {
        fs::write(&file, example.replace("endmodule", &format!("  wire [31:0] edit = {edit};\nendmodule")))?;
        after_edit = cost(folder, &trivial)?.seconds;
    }
    table.row("Seconds for a run after an edit to a user's engine", after_edit, "under 30", ..30.0);
    let again = paired(LONG_ROUNDS, || Ok(cost(folder, &trivial)?.seconds))?;
    table.row("Seconds for the next", again, "under 1", ..1.0);
    let ratio = paired(LONG_ROUNDS, || {
        let theirs =
            cost(folder, &format!("{rtl} --rtl-on all {busy}"))?.cpu_seconds - cost(folder, &trivial)?.cpu_seconds;
        Ok(cost(folder, busy)?.cpu_seconds / theirs)
    })?;
    table.row("A busy link with that engine at both ends, against ours", ratio, "0.7 or more", 0.7..);

    let mut check = Command::new(env::current_exe()?.with_file_name("bbcredit"));
    run(check.arg("check").args(rtl.split(' ')))?;
    let start = Instant::now();
    run(&mut check)?;
    table.row("Seconds for its check, after the build", start.elapsed().as_secs_f64(), "under 15", ..15.0);
    Ok(())
}

fn growth(table: &mut Table, folder: &Path) -> Result<()> {
    let [mut time, mut memory, mut per_cycle, mut trivial] = [const { Vec::new() }; 4];
    for _ in 0..LONG_ROUNDS {
        let usual = cost(folder, "--threads 1 --duration 10ms")?;
        let longer = cost(folder, "--threads 1 --duration 100ms")?;
        let wider = cost(folder, "--threads 1 --duration 100ms --credits 320 --distance 100km")?;
        time.push(longer.seconds / usual.seconds);
        memory.push(longer.megabytes / usual.megabytes);
        per_cycle.push((wider.seconds / wider.cycles) / (longer.seconds / longer.cycles));
        trivial.push(cost(folder, "--frames 1 --distance 0m")?.seconds);
    }
    table.row("Time for 100 ms against 10 ms", median(time), "11 or less", ..=11.0);
    table.row("Memory for 100 ms against 10 ms", median(memory), "1.05 or less", ..=1.05);
    table.row("Time per cycle with 10 times the credits and distance", median(per_cycle), "1.15 or less", ..=1.15);
    let largest = cost(folder, "--speed 64G --distance 100km --credits 4095 --duration 1ms")?;
    table.row("MB at 64G, 100 km and 4095 credits", largest.megabytes, "under 200", ..200.0);
    table.row("Seconds for one frame over no fibre", median(trivial), "under 0.2", ..0.2);
    Ok(())
}
