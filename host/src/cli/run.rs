//! `bbcredit run`

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::Ordering;

use bbcredit::files::{Destination, Kind};
use bbcredit::junit::Verdict;
use bbcredit::scenario::suite::{self, Case, Report};
use bbcredit::scenario::{RunError, ScenarioFile, Window, find_files};
use bbcredit::transport::DeviceAddress;
use bbcredit::units::{Width, parse_width};
use serde_json::json;

use super::flow::FlowArgs;
use super::journal::Journal;
use super::output::JsonList;
use super::rtl::{self, GuestArgs};
use super::{Failure, Outcome, Output, Status, cure, signals};

const EXAMPLES: &str = "\
Examples:
  bbcredit run tests/scenarios
  bbcredit run tests/scenarios --shard 2/4 --seeds 10 --junit results.xml --wave-dir waves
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
    /// Run each scenario with ports of 32 or 64 bits, and not at its own width
    #[arg(long, value_name = "BITS", value_parser = parse_width, conflicts_with = "bless")]
    width: Option<Width>,
    /// Run on a board, which is restarted each time: usb, usb:SERIAL, serial:PATH or tcp:HOST:PORT. Given twice, on two boards as ports a and b
    #[arg(long, short, conflicts_with = "sources")]
    device: Vec<DeviceAddress>,
    /// Simulations at a time [default: one per core]
    #[arg(long, short, value_name = "N", visible_alias = "threads", conflicts_with = "device")]
    jobs: Option<NonZeroUsize>,
    /// Also print each run's counters and throughput, as `sim` does
    #[arg(long, short)]
    verbose: bool,
    /// Renew the digests that the scenarios pin, or pin that of a single file
    #[arg(long, conflicts_with_all = ["device", "seed", "seeds", "sources", "FlowArgs"])]
    bless: bool,
    /// Exit 1 if any scenario is skipped, and not only if all are
    #[arg(long)]
    fail_on_skip: bool,
    /// Simulate idle time too. The result is the same
    #[arg(long, conflicts_with = "device")]
    every_cycle: bool,
    /// Keep a waveform round each failure in this folder, which is made if need be
    #[arg(long, value_name = "DIR", conflicts_with = "device")]
    wave_dir: Option<PathBuf>,
    /// List each port of a fabric with its counters
    #[arg(long, conflicts_with = "device")]
    ports: bool,
    /// Draw a single run as SVG: a link's credit and buffers, or a fabric's rates
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    plot: Option<PathBuf>,
    #[cfg(feature = "sim")]
    #[command(flatten)]
    wave: super::wave::WaveArgs,
    #[command(flatten)]
    flow: FlowArgs,
    #[command(flatten)]
    rtl: GuestArgs,
}

/// Unwraps a driver's error, so that it gets its advice and its exit status.
pub(super) fn failure(error: RunError) -> Failure {
    match error {
        RunError::Driver(error) => error.into(),
        RunError::Rtl(error) => error.into(),
        RunError::Halted(_) => Failure::from(error).status(Status::CheckFailed),
        error => error.into(),
    }
}

/// `path` as one word of a shell command, which no program takes for a flag.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    cure::quoted(&if text.starts_with('-') { format!("./{text}") } else { text.into_owned() })
}

impl Args {
    /// Reads every file before any is run. Also gives each that is wrong.
    fn load(&self, out: &Output) -> (Vec<ScenarioFile>, Vec<Report>) {
        let (mut scenarios, mut wrong) = (Vec::new(), Vec::new());
        let mut note =
            |file: &Path, error| wrong.push(Report::not_run(file, format!("{:#}", anyhow::Error::from(error))));
        for file in find_files(&self.paths).map_err(|error| note(&self.paths[0], error)).unwrap_or_default() {
            // A board skips what it is too small for.
            let check = |mut it: ScenarioFile| {
                let was_pinned = it.is_pinned();
                it.set_flow(self.flow.flow, &self.flow.settings())?;
                if was_pinned && !it.is_pinned() {
                    out.warn(format!("the digest of {} is not checked, since flags change its link", file.display()));
                }
                if !self.device.is_empty() { Ok(it) } else { it.check_settings().map(|()| it) }
            };
            scenarios.extend(ScenarioFile::load(&file).and_then(check).map_err(|error| note(&file, error)));
        }
        (scenarios, wrong)
    }

    fn cases<'a>(&self, scenarios: &'a [ScenarioFile]) -> Result<Vec<Case<'a>>, Failure> {
        let cases = suite::cases(scenarios, self.seed, self.seeds, (self.shard.first - 1, self.shard.count));
        if cases.len() > MAX_RUNS {
            return Err(Failure::new(format!("that is {} runs, and the limit is {MAX_RUNS}", cases.len()))
                .help("use fewer --seeds, or --shard"));
        }
        let is_single_file = matches!(&self.paths[..], [path] if !path.is_dir());
        Ok(cases
            .map(|case| Case {
                blesses: self.bless && (is_single_file || case.scenario.is_pinned()),
                width: self.width,
                ..case
            })
            .collect())
    }

    fn replay(&self, case: &Case, report: &Report) -> String {
        let flags = super::replay::kept_flags();
        let start = format!("bbcredit run {} --seed {}{flags}", quoted(case.path()), case.seed);
        if !self.device.is_empty() {
            let devices = self.device.iter().map(|device| format!(" --device {}", quoted(device.to_string().as_ref())));
            return format!("{start} --verbose{}", devices.collect::<String>());
        }
        let Window { from, to, .. } = report.evidence().unwrap_or_default();
        let from = from.map_or("--wave-bring-up".into(), |from| format!("--wave-from {from}"));
        let more = if report.fabric.is_some() { " --ports --plot failure.svg" } else { "" };
        format!("{start}{more} --wave failure.fst {from} --wave-to {to}")
    }

    fn execute(
        &self,
        cases: &[Case],
        journal: &Journal,
        mut take: impl FnMut(Report) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        // A run is entered as it ends, since an earlier one may never do so.
        let around = |number, make: &mut dyn FnMut() -> Report| {
            signals::RUN.set(Some(number));
            let mut report = make();
            signals::RUN.set(None);
            report.replay = (report.status == Verdict::Failed).then(|| self.replay(&cases[number], &report));
            journal.enter(number, &report);
            report
        };
        #[cfg(feature = "sim")]
        if self.device.is_empty() {
            let mut options = bbcredit::scenario::SimOptions::default();
            (options.wave, options.plot) = (self.wave.wave(), self.plot.clone());
            if (options.wave.is_some() || options.plot.is_some()) && cases.len() != 1 {
                let problem = format!("--wave and --plot record one run, and there are {}", cases.len());
                return Err(Failure::new(problem).help("name a single file"));
            }
            options.every_cycle = self.every_cycle;
            if let Some(folder) = &self.wave_dir {
                std::fs::create_dir_all(folder)
                    .map_err(|error| bbcredit::files::WriteError::Io(folder.clone(), error))?;
            }
            return suite::simulate_all(cases, self.jobs, options, self.wave_dir.as_deref(), around, take);
        } else if self.wave.wave().is_some() {
            return Err(Failure::new("a board has no waveform").help("`bbcredit trace` shows its ordered sets"));
        }
        let no_simulator =
            || Failure::new("this build has no simulator").help("add --device usb").status(Status::Unavailable);
        let mut board =
            bbcredit::transport::open_link(Some(&self.device).filter(|it| !it.is_empty()).ok_or_else(no_simulator)?)?;
        let (stop, busy) = signals::stop_before_ending();
        board.bus().interrupt_on(stop.clone());
        for (number, case) in cases.iter().enumerate() {
            let report = around(number, &mut || case.run_on(&mut board));
            if stop.load(Ordering::Relaxed) {
                // The board is disarmed, so the signal may now end the program.
                drop(busy);
                loop {
                    std::thread::park();
                }
            }
            let is_lost = exit_status(&report) == Status::Unavailable;
            take(report)?;
            if is_lost {
                break;
            }
        }
        Ok(())
    }

    /// A run's line, and what stands under it.
    fn text(&self, report: &Report) -> String {
        let (name, details) = (&report.name, report.details());
        let indented = |text: &str| text.lines().flat_map(|line| ["      ", line, "\n"]).collect::<String>();
        let mut text = match report.status {
            Verdict::Passed => format!("pass  {name}{}\n", if report.blessed { ": digest pinned" } else { "" }),
            Verdict::Skipped => format!("skip  {name}: {details}\n"),
            Verdict::Error => format!("ERROR {name}: {details}\n"),
            Verdict::Failed => format!("FAIL  {name}\n{}", indented(&details)),
        };
        if let Some(fabric) = &report.fabric {
            text += &indented(&if self.ports || self.verbose { format!("{fabric:#}") } else { fabric.to_string() });
        }
        text.extend(
            report
                .outcome
                .as_ref()
                .map(|it| if self.verbose { it.to_string() } else { indented(&it.warnings.join("\n")) }),
        );
        text
    }
}

fn exit_status(report: &Report) -> Status {
    match &report.error {
        Some(RunError::Driver(error)) if !error.is_bad_input() => Status::Unavailable,
        Some(RunError::Rtl(error)) => cure::for_rtl(error).0,
        Some(_) => Status::BadInput,
        None => Status::of_check(report.status != Verdict::Failed),
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (source, (mut scenarios, wrong)) = (args.rtl.source()?, args.load(out));
    if let Some(source) = source {
        if scenarios.iter().any(ScenarioFile::is_pinned) {
            out.warn("pinned digests are not checked with --rtl, since they pin another design");
        }
        let source = source.seen_from(&std::env::current_dir()?);
        scenarios.iter_mut().for_each(|scenario| scenario.set_rtl(&source));
    } else if args.device.is_empty() && scenarios.iter().any(ScenarioFile::has_rtl) {
        rtl::isolate()?;
    }
    let cases = args.cases(&scenarios)?;
    let problems: Vec<_> = wrong.iter().map(Report::details).collect();
    let inputs = scenarios.iter().flat_map(ScenarioFile::inputs).chain(wrong.iter().map(|it| it.file.clone().into()));
    let inputs: Vec<_> = inputs.collect();
    // Claimed until the report has its file, since the report is written at once.
    let plot = args.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, &inputs)).transpose()?;
    let journal = Journal::open(args.junit.as_deref(), &inputs, cases.iter().map(Case::not_run).chain(wrong))?;
    drop(plot);

    let (mut reports, mut listed) = (Vec::new(), JsonList::default());
    let executed = if !problems.is_empty() {
        Err(Failure::new(problems.join("\nerror: ")))
    } else if scenarios.is_empty() {
        Err(Failure::new("there is no scenario to run").help("folders are searched for files that end in .toml"))
    } else {
        if args.bless && !cases.iter().any(|case| case.blesses) {
            out.warn("no scenario here pins a digest; name a single file to pin its own");
        }
        args.execute(&cases, &journal, |mut report| {
            if out.is_json() { listed.push(&report) } else { out.text(args.text(&report)) }?;
            (report.outcome, report.fabric) = (None, None);
            reports.push(report);
            Ok(())
        })
    };
    journal.close().and(executed)?;

    let [passed, failed, skipped, errors] = [Verdict::Passed, Verdict::Failed, Verdict::Skipped, Verdict::Error]
        .map(|verdict| reports.iter().filter(|it| it.status == verdict).count());
    let rest = [("could not be run", errors), ("not reached", cases.len() - reports.len())];
    let rest: String = rest.iter().filter(|it| it.1 > 0).map(|(what, count)| format!(", {count} {what}")).collect();
    if out.is_json() {
        let counts = json!({"passed": passed, "failed": failed, "skipped": skipped, "errors": errors});
        out.json_with_list(&counts, "scenarios", listed)?;
    } else {
        out.text(format_args!("\n{passed} passed, {failed} failed, {skipped} skipped{rest}"))?;
    }
    let worst = reports.iter().map(exit_status).max_by_key(|&status| status as u8).unwrap_or(Status::Success);
    match reports.into_iter().filter(|report| exit_status(report) == worst).find_map(|report| report.error) {
        Some(error) => Err(failure(error)),
        None if worst == Status::Success && skipped > 0 && (args.fail_on_skip || skipped == cases.len()) => {
            let which = if args.fail_on_skip {
                format!("{skipped} of {} runs were", cases.len())
            } else {
                "every run was".into()
            };
            Err(Failure::new(format!("{which} skipped")).status(Status::CheckFailed))
        }
        None => Ok(worst),
    }
}
