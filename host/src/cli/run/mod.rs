//! `bbcredit run`

mod case;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use bbcredit::files::{Destination, Kind};
use bbcredit::junit::{self, Verdict};
use bbcredit::scenario::{Fabric, FabricOutcome, RunError, ScenarioFile, find_files};
use bbcredit::transport::DeviceAddress;
use serde_json::json;

use super::{Failure, Outcome, Output, Status};
use case::{Case, Report};

const EXAMPLES: &str = "\
Examples:
  bbcredit run tests/scenarios
  bbcredit run tests/scenarios --shard 2/4 --seeds 10 --junit results.xml
  bbcredit run my.toml --bless
  bbcredit run tests/scenarios/fabric/victim.toml --ports --plot victim.svg
  bbcredit run tests/scenarios --device usb";

const MAX_RUNS: usize = 1_000_000;

/// Every Nth run, starting from the Kth.
#[derive(Clone, Copy)]
struct Shard {
    first: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        let shard = numbers.map(|(first, count)| Self { first, count });
        shard.filter(|it| (1..=it.count).contains(&it.first)).ok_or("write K/N with K from 1 to N, such as 2/4")
    }
}

/// Run scenario files in the simulator or on a board, and check what they expect
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Scenario files, or folders to search for .toml files
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Do only the Kth of N equal parts, counted from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Run each scenario with this many seeds: its own, and the ones after it
    #[arg(long, value_name = "N", default_value = "1")]
    seeds: NonZeroU32,
    /// Start from this seed, and not each scenario's own
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run on a board, which is restarted each time: usb, usb:SERIAL or tcp:HOST:PORT
    #[arg(long, short)]
    device: Option<DeviceAddress>,
    /// Simulations at a time [default: one per core]
    #[arg(long, short, value_name = "N", visible_alias = "threads", conflicts_with = "device")]
    jobs: Option<NonZeroUsize>,
    /// Also print each run's counters and throughput, as `sim` does
    #[arg(long, short)]
    verbose: bool,
    /// Renew the digests that the scenarios pin, or pin that of a single file
    #[arg(long, conflicts_with_all = ["device", "seed", "seeds"])]
    bless: bool,
    /// List each port of a fabric with its counters
    #[arg(long, conflicts_with = "device")]
    ports: bool,
    /// Draw the rates of a single fabric as SVG
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    plot: Option<PathBuf>,
    #[cfg(feature = "sim")]
    #[command(flatten)]
    wave: super::wave::WaveArgs,
}

/// Unwraps a driver's error, so that it gets its advice and its exit status.
pub(super) fn failure(error: RunError) -> Failure {
    match error {
        RunError::Driver(error) => error.into(),
        error => error.into(),
    }
}

/// Reads every file before any is run, and names every one that is wrong.
fn load(files: &[PathBuf]) -> Result<Vec<ScenarioFile>, Failure> {
    let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
    for file in files {
        match ScenarioFile::load(file) {
            Ok(scenario) => scenarios.push(scenario),
            Err(error) => problems.push(format!("{:#}", anyhow::Error::from(error))),
        }
    }
    if !problems.is_empty() {
        return Err(Failure::new(problems.join("\nerror: ")));
    }
    if scenarios.is_empty() {
        return Err(
            Failure::new("there is no scenario to run").help("folders are searched for files that end in .toml")
        );
    }
    Ok(scenarios)
}

impl Args {
    fn cases<'a>(&self, scenarios: &'a [ScenarioFile]) -> Result<Vec<Case<'a>>, Failure> {
        let runs = scenarios.len().saturating_mul(self.seeds.get() as usize);
        if runs / self.shard.count > MAX_RUNS {
            return Err(Failure::new(format!("that is {runs} runs, and the limit is {MAX_RUNS}"))
                .help("use fewer --seeds, or --shard"));
        }
        let is_single_file = matches!(&self.paths[..], [path] if !path.is_dir());
        // Seed by seed, so that each shard gets a fair mix of slow and quick scenarios.
        let case = |index: usize| {
            let scenario = &scenarios[index % scenarios.len()];
            let seed = self.seed.unwrap_or(scenario.seed()).wrapping_add((index / scenarios.len()) as u64);
            let pins = matches!(scenario, ScenarioFile::Link(link) if link.digest.is_some() || is_single_file);
            Case { scenario, seed, blesses: self.bless && pins }
        };
        Ok((self.shard.first - 1..runs).step_by(self.shard.count).map(case).collect())
    }

    /// Simulates on every core, and reports in order.
    #[cfg(feature = "sim")]
    fn simulate(&self, cases: &[Case], mut report: impl FnMut(Report) -> Result<(), Failure>) -> Result<(), Failure> {
        use std::sync::atomic::{AtomicUsize, Ordering};

        let mut options = bbcredit::scenario::SimOptions::default();
        options.wave = self.wave.wave();
        if options.wave.is_some() && cases.len() > 1 {
            return Err(Failure::new(format!("--wave records one run, and there are {}", cases.len()))
                .help("name a single file"));
        }
        if options.wave.is_some() && cases.iter().any(is_fabric) {
            return Err(Failure::new("--wave records one link, and this is a fabric").help("use --ports or --plot"));
        }
        let cores = std::thread::available_parallelism().ok();
        let jobs = self.jobs.or(cores).map_or(1, NonZeroUsize::get).min(cases.len()).min(256);
        options.threads = if cases.len() == 1 { self.jobs } else { Some(NonZeroUsize::MIN) };

        let (next, (sender, receiver)) = (AtomicUsize::new(0), std::sync::mpsc::channel());
        std::thread::scope(|scope| {
            for sender in vec![sender; jobs] {
                let (next, options) = (&next, &options);
                scope.spawn(move || {
                    let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let mut taken = turns.map_while(|index| Some((index, cases.get(index)?)));
                    taken.try_for_each(|(index, case)| {
                        sender.send((index, case.run(|it| it.simulate(options), Fabric::simulate))).ok()
                    })
                });
            }
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (index, finished) in receiver {
                early.insert(index, finished);
                while let Some(finished) = early.remove(&due) {
                    report(finished)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    #[cfg(not(feature = "sim"))]
    fn simulate(&self, _: &[Case], _: impl FnMut(Report) -> Result<(), Failure>) -> Result<(), Failure> {
        Err(Failure::new("this build has no simulator").help("add --device usb").status(Status::Unavailable))
    }
}

fn is_fabric(case: &Case) -> bool {
    matches!(case.scenario, ScenarioFile::Fabric(_))
}

/// A fabric's findings, to stand under its line.
fn findings(outcome: &FabricOutcome, with_ports: bool) -> String {
    let text = if with_ports { format!("{outcome:#}") } else { outcome.to_string() };
    text.lines().flat_map(|line| ["      ", line, "\n"]).collect()
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let files = find_files(&args.paths)?;
    let scenarios = load(&files)?;
    let cases = args.cases(&scenarios)?;
    let junit_file = args.junit.as_ref().map(|path| Destination::open(path, Kind::Junit, &files)).transpose()?;
    if args.plot.is_some() && !matches!(&cases[..], [case] if is_fabric(case)) {
        return Err(
            Failure::new("--plot draws one run of a fabric").help("name a single file that has a [fabric] table")
        );
    }
    let mut plot_file = args.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, &files)).transpose()?;
    if args.bless && !cases.iter().any(|case| case.blesses) {
        out.warn("no scenario here pins a digest; name a single file to pin its own");
    }

    let mut reports = Vec::new();
    let mut report = |mut finished: Report| {
        if let Some((file, outcome)) = plot_file.take().zip(finished.fabric.as_ref()) {
            file.write(outcome.chart().svg()?)?;
        }
        if !out.is_json() {
            let findings = finished.fabric.take().map(|outcome| findings(&outcome, args.ports || args.verbose));
            out.text(format_args!("{finished}{}", findings.unwrap_or_default()))?;
            finished.outcome.take().filter(|_| args.verbose).map_or(Ok(()), |outcome| out.text(outcome))?;
        }
        reports.push(finished);
        Ok(())
    };
    match &args.device {
        None => args.simulate(&cases, report)?,
        Some(device) => {
            #[cfg(feature = "sim")]
            if args.wave.wave().is_some() {
                return Err(Failure::new("a board has no waveform").help("`bbcredit trace` shows its ordered sets"));
            }
            let mut board = bbcredit::transport::open(device)?;
            for case in &cases {
                let finished = case.run(
                    |scenario| scenario.run_on(&mut board),
                    |_| Err(RunError::Unsupported(Fabric::NEEDS_SIMULATOR.into())),
                );
                let is_lost = finished.exit_status() == Status::Unavailable;
                report(finished)?;
                if is_lost {
                    break;
                }
            }
        }
    }

    if let Some(file) = junit_file {
        file.write(junit::xml(reports.iter().map(Report::junit)))?;
    }
    let [passed, failed, skipped, errors] = [Verdict::Passed, Verdict::Failed, Verdict::Skipped, Verdict::Error]
        .map(|verdict| reports.iter().filter(|it| it.status == verdict).count());
    let counts = BTreeMap::from([("could not be run", errors), ("not reached", cases.len() - reports.len())]);
    let rest: String =
        counts.iter().filter(|(_, count)| **count > 0).map(|(what, count)| format!(", {count} {what}")).collect();
    out.result(
        &json!({"passed": passed, "failed": failed, "skipped": skipped, "errors": errors, "scenarios": reports}),
        format_args!("\n{passed} passed, {failed} failed, {skipped} skipped{rest}"),
    )?;
    let worst =
        reports.iter().max_by_key(|report| report.exit_status() as u8).map_or(Status::Success, Report::exit_status);
    match reports.into_iter().filter(|report| report.exit_status() == worst).find_map(|report| report.error) {
        Some(error) => Err(failure(error)),
        None => Ok(worst),
    }
}
