//! `bbcredit sweep`

mod chart;
mod lists;
mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bbcredit::files::{Destination, Kind};
use bbcredit::measure::{self, Point, SIMULATED_BUFFERS, Sweep, SweepError};
use bbcredit::rtl::Source;
use bbcredit::scenario::ScenarioFile;
use bbcredit::units::TimeSpan;
use bbcredit_hdl::pause::BUFFER_BYTES;

use super::progress::Bar;
use super::rtl::{self, GuestArgs};
use super::{Failure, Outcome, Output, Status, signals};
use lists::{Given, LinkLists, Target};
use report::{Report, Row};

const EXAMPLES: &str = "\
Each flag of the link, each --vary and each -G takes a value, a list (8,16,32) or a range: 1..64 for about 16
values, 1..64:4 in steps of 4, or 1..64:x2 doubling. Every combination is run. If nothing varies, the
credits do, or under pause the buffer. A run lasts as long as a steady figure needs, unless it is given an
amount. Under pause, --drain is 50% by default.

Examples:
  bbcredit sweep --speed 8G --distance 20km
  bbcredit sweep --distance 0km..100km --credits 16,32,64 --plot reach.svg
  bbcredit sweep --loss-rate 1e-3..1e-1 --bb-sc-n 0,2,4 --csv losses.csv
  bbcredit sweep --vary ports.b.drain_hold=0s..20us:5us
  bbcredit sweep tests/scenarios/fabric/speed-mismatch.toml --vary links.edge:host.speed=1G..4G
  bbcredit sweep --flow pause --distance 1km..8km:1km --buffer-bytes 152000 --pause-threshold 103360";

/// Measure throughput against any flag of `sim`, or any key of a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct Args {
    /// A scenario to start from, in place of the link's flags
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Give a key of the scenario these values, as in ports.b.drain=20%,50%; repeatable
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Runs at a time; the result is the same [default: one per core]
    #[arg(long, short, visible_alias = "threads", value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Write the points as CSV; - prints that in place of the table
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    csv: Option<PathBuf>,
    /// Draw the points over the ideal curve, as SVG
    #[arg(long, visible_alias = "svg", value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// The flag, key or parameter along the horizontal axis [default: the one with most values]
    #[arg(long, value_name = "NAME", help_heading = "Output")]
    against: Option<String>,
    /// With --rtl, also run every point with our own gateware
    #[arg(long, requires = "sources", help_heading = "Output")]
    beside_ours: bool,

    #[command(flatten)]
    link: LinkLists,
    #[command(flatten)]
    rtl: GuestArgs,
}

/// The place of each varied value in its list, and the scenario that those make.
type Run = (Vec<usize>, ScenarioFile);

impl Args {
    /// Each flag, key and parameter, with its values.
    fn given(&self, design: Option<&Source>) -> Result<Vec<Given>, Failure> {
        let mut given = self.link.given()?;
        let parameters = design.iter().flat_map(|it| &it.parameter).filter(|it| it.contains('=') && !it.contains('"'));
        for (target, text) in
            self.vary.iter().map(|it| (Target::Key, it)).chain(parameters.map(|it| (Target::Parameter, it)))
        {
            let wrong =
                || Failure::new(format!("--vary {text} gives no values")).help("write it like ports.b.drain=20%,50%");
            let (name, values) = text.split_once('=').ok_or_else(wrong)?;
            // A parameter's last setting holds, as in any other command.
            given.retain(|it| (it.target, &*it.name) != (Target::Parameter, name.trim()));
            if target == Target::Key && given.iter().any(|it| it.name == name.trim() && it.target == target) {
                return Err(Failure::new(format!("--vary names {name} twice")).help("list its values in one"));
            }
            given.push(Given::parse(target, name.trim(), values)?);
        }
        if self.file.is_none() && given.iter().all(|it| it.values.each.len() == 1) {
            given.extend(self.usual(&given)?);
        }
        Ok(given)
    }

    /// What varies if nothing else does: from the least to a little more than the link needs.
    fn usual(&self, given: &[Given]) -> Result<Option<Given>, Failure> {
        let is_given =
            |name: &str| given.iter().any(|it| it.name.rsplit('.').next().is_some_and(|it| it.starts_with(name)));
        let ScenarioFile::Link(link) = self.scenario(given, |it| &it.values.each[0], None)? else { return Ok(None) };
        let (point, frame) = (Point::of(&link), *BUFFER_BYTES.start());
        let (name, least, needed, limit) = match point.pause {
            Some(it) => {
                let levels = [("pause_threshold", it.pause_threshold), ("resume_threshold", it.resume_threshold)];
                let level = levels.into_iter().find(|it| is_given(it.0)).map_or(0, |it| it.1);
                ("buffer_bytes", level + frame, it.buffer_bytes, *BUFFER_BYTES.end())
            }
            None => {
                let buffers = link.ports.values().filter_map(|it| it.buffers).min();
                ("credits", 1, point.link.calculated_credits(), buffers.unwrap_or(SIMULATED_BUFFERS))
            }
        };
        let most = needed.saturating_add(needed.div_ceil(4)).min(limit);
        (least < most && !is_given(name))
            .then(|| Given::parse(Target::Flag, name, &format!("{least}..{most}")))
            .transpose()
    }

    /// The scenario in which each of `given` has the value that `pick` gives.
    fn scenario<'a>(
        &self,
        given: &'a [Given],
        pick: impl Fn(&'a Given) -> &'a str,
        design: Option<&Source>,
    ) -> Result<ScenarioFile, Failure> {
        let of = |target| given.iter().filter(move |it| it.target == target).map(|it| (&*it.name, pick(it)));
        let assignments: String = of(Target::Key).map(|(key, value)| measure::assignment(key, value)).collect();
        let mut link = self.link.scenario(of(Target::Flag))?;
        link.rtl = design.cloned();
        if let Some(design) = &mut link.rtl {
            *design = design.seen_from(&std::env::current_dir()?);
            for (name, value) in of(Target::Parameter) {
                design.parameter.retain(|it| it.split('=').next().map(str::trim) != Some(name));
                design.parameter.push(format!("{name}={value}"));
            }
        }
        let mut scenario = measure::changed(self.file.as_deref(), &link, &assignments).map_err(|error| {
            if self.file.is_none() && assignments.is_empty() { super::flow::in_flags(error) } else { error.into() }
        })?;
        // Flags describe a link for the design, as in `sim`. A file was written for another, as in `run`.
        link.rtl.iter().filter(|_| self.file.is_some()).for_each(|design| scenario.set_rtl(design));
        Ok(scenario)
    }

    /// A flag whose values would head the rows, although a key has the last word on what it sets.
    fn overridden<'a>(&self, given: &'a [Given]) -> Option<&'a Given> {
        let flags: Vec<_> = given.iter().filter(|it| it.target == Target::Flag).cloned().collect();
        let matters = |flag: &Given, among: &[Given]| {
            let at = |place: usize| match self.scenario(
                among,
                |it| &it.values.each[if it.name == flag.name { place } else { 0 }],
                None,
            ) {
                Ok(ScenarioFile::Link(link)) => Some(Point::of(&link)),
                _ => None,
            };
            at(0).zip(at(flag.values.each.len() - 1)).map(|(first, last)| first != last)
        };
        given.iter().find(|it| {
            it.target == Target::Flag && matters(it, &flags) == Some(true) && matters(it, given) == Some(false)
        })
    }

    /// What varies, and each run.
    fn plan(&self, design: Option<&Source>) -> Result<(Sweep, Vec<Run>), Failure> {
        // Read alone, its mistakes are given with their lines.
        let file_has_rtl = self.file.as_ref().map(ScenarioFile::load).transpose()?.is_some_and(|it| it.has_rtl());
        if file_has_rtl && self.beside_ours {
            return Err(Failure::new("--beside-ours needs a scenario with no [rtl] of its own"));
        }
        let names_rtl = file_has_rtl || self.vary.iter().any(|it| it.trim_start().starts_with("rtl"));
        if names_rtl && design.is_none() {
            rtl::isolate()?;
        }
        let given = self.given(design)?;
        if let Some(flag) = self.overridden(&given) {
            let clash = format!("--vary sets what --{} would vary", flag.name.replace('_', "-"));
            return Err(Failure::new(clash).help("leave one of them out"));
        }
        let named = given.iter().map(|it| (it.name.clone(), it.values.clone()));
        let sweep = Sweep::new(named, self.against.as_deref()).map_err(|error| {
            let help = match error {
                SweepError::NothingVaries if self.file.is_some() => {
                    "add --vary, such as --vary ports.all.credits=1..64"
                }
                SweepError::NothingVaries => "give a list or a range, such as --distance 1km..5km",
                SweepError::Fixed(_) => "give it several values, or leave --against out",
                SweepError::TooLarge(_) => "use larger steps",
            };
            Failure::from(error).help(help)
        })?;
        let mut runs = Vec::new();
        for design in self.beside_ours.then_some(None).into_iter().chain([design]) {
            for places in sweep.combinations() {
                let place = |name: &str| sweep.0.iter().position(|it| it.0 == name).map_or(0, |at| places[at]);
                let scenario = self.scenario(&given, |it| &it.values.each[place(&it.name)], design)?;
                runs.push((places, scenario));
            }
        }
        Ok((sweep, runs))
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let design = args.rtl.source()?;
    let (sweep, runs) = args.plan(design.as_ref())?;
    let scenarios: Vec<_> = runs.iter().map(|(_, scenario)| scenario).collect();
    let wanted =
        |it: &&ScenarioFile| if let ScenarioFile::Link(link) = it { Point::of(link).wants_duration() } else { None };
    if let Some(steady) = scenarios.iter().filter_map(wanted).max() {
        let micros = TimeSpan::from_micros((steady.seconds() * 1e6).ceil() as u64);
        out.warn(format!("in under {micros}, the first burst of credits flatters the rates; leave the duration out"));
    }
    let inputs: Vec<_> = scenarios.iter().flat_map(|it| it.inputs()).collect();
    let csv = args.csv.as_ref().map(|path| Destination::open(path, Kind::Sweep, &inputs)).transpose()?;
    let plot = args.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, &inputs)).transpose()?;

    let report = Arc::new(Mutex::new(Report { varied: sweep.0, rows: Vec::new() }));
    let files = Mutex::new((csv, plot));
    let finished = Arc::clone(&report);
    let save = Arc::new(move || -> Result<(), Failure> {
        let (report, mut files) = (
            finished.lock().unwrap_or_else(PoisonError::into_inner),
            files.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if let Some(file) = files.0.take().filter(|_| !report.rows.is_empty()) {
            file.write(report.csv()?)?;
        }
        if let Some(file) = files.1.take().filter(|_| !report.rows.is_empty()) {
            file.write(report.svg()?)?;
        }
        Ok(())
    });
    let (last_save, so_far) = (Arc::clone(&save), Arc::clone(&report));
    signals::before_ending(move || {
        let _ = last_save();
        so_far.lock().iter().filter(|report| !report.rows.is_empty()).for_each(|report| eprint!("\n{report}"));
    });

    let bar = Bar::new();
    let measured = measure::measure_all(&scenarios, args.jobs, |run, measured| {
        let (places, scenario) = &runs[run];
        let design = design.as_ref().map(|it| if scenario.has_rtl() { it.top.clone() } else { "ours".into() });
        report.lock().unwrap_or_else(PoisonError::into_inner).rows.push(Row {
            places: places.clone(),
            design,
            measured,
        });
        bar.show((run + 1) as f64 / runs.len() as f64, || format!("{} of {} runs", run + 1, runs.len()));
    });
    drop(bar);
    save()?;
    measured.map_err(super::measure::failure)?;
    if args.csv.as_deref() != Some(Path::new("-")) {
        let report = report.lock().unwrap_or_else(PoisonError::into_inner);
        out.result(&report.json(), &report)?;
    }
    Ok(Status::Success)
}
