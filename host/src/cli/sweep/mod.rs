//! `bbcredit sweep`

mod report;
mod values;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bbcredit::files::{Destination, Kind};
use bbcredit::measure::{Point, SIMULATED_BUFFERS, Trial, sweep};
use bbcredit::units::TimeSpan;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{Failure, Outcome, Output, Status};
use report::Report;
use values::{Axis, MAX_RUNS, Values};

const EXAMPLES: &str = "\
Each figure takes a value, a list (8,16,32) or a range: 1..64 for about 16 values, 1..64:4 in steps
of 4, or 1..64:x2 doubling. Every combination is run. If nothing varies, the credits do.

Examples:
  bbcredit sweep --speed 8G --distance 20km
  bbcredit sweep --distance 0km..100km --credits 16,32,64 --plot reach.svg
  bbcredit sweep --loss-rate 1e-3..1e-1 --bb-sc-n 0,2,4 --csv losses.csv";

/// Measure throughput against credits, distance, frame size, loss rate or BB_SC_N
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct Args {
    /// The receiver's credits [default: 32]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::Credits.parse(text))]
    credits: Option<Values>,
    /// One-way fibre length, 0m to 1000km [default: 10km]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::Distance.parse(text))]
    distance: Option<Values>,
    /// Frame size, 36 to 2148 [default: 2148]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::FrameBytes.parse(text))]
    frame_bytes: Option<Values>,
    /// The chance that an R_RDY is lost [default: 0]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::LossRate.parse(text))]
    loss_rate: Option<Values>,
    /// 0 (off) to 15 [default: 4]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::BbScN.parse(text))]
    bb_sc_n: Option<Values>,
    /// Link speed: 1, 2, 4, 8, 16, 32 or 64G [default: 4G]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::Speed.parse(text))]
    speed: Option<Values>,
    /// Deliver each frame as it arrives
    #[arg(long)]
    cut_through: bool,
    /// Link time for each run [default: as long as a steady figure needs]
    #[arg(long, value_name = "TIME")]
    duration: Option<TimeSpan>,
    /// Seed of the losses
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Runs at a time; the result is the same [default: one per core]
    #[arg(long, short, visible_alias = "threads", value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Write the points as CSV; - prints that in place of the table
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    csv: Option<PathBuf>,
    /// Draw the points over the ideal curve, as SVG
    #[arg(long, visible_alias = "svg", value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// The figure along the horizontal axis [default: the one with most values]
    #[arg(long, value_name = "FIGURE", help_heading = "Output")]
    against: Option<Axis>,
}

impl Args {
    /// The figures that vary, and a trial for each combination of their values.
    fn plan(&self) -> Result<(Vec<Axis>, Vec<Trial>), Failure> {
        let mut base = Trial::default();
        (base.cut_through, base.duration, base.seed) = (self.cut_through, self.duration, self.seed);
        let flags = [
            (Axis::Speed, &self.speed),
            (Axis::BbScN, &self.bb_sc_n),
            (Axis::LossRate, &self.loss_rate),
            (Axis::FrameBytes, &self.frame_bytes),
            (Axis::Distance, &self.distance),
            (Axis::Credits, &self.credits),
        ];
        let mut varied = Vec::new();
        for (axis, values) in flags {
            match values.as_ref().map(|values| &values.0[..]) {
                Some(&[value]) => base = axis.set(base, value),
                Some(values) => varied.push((axis, values.to_vec())),
                None => {}
            }
        }
        if varied.is_empty() {
            if self.credits.is_some() {
                return Err(Failure::new("nothing varies").help("give a list or a range, such as --credits 1..64"));
            }
            let most = (f64::from(base.calculated_credits()) * 1.25).ceil().min(SIMULATED_BUFFERS.into());
            varied.push((Axis::Credits, Axis::Credits.tidy(Axis::Credits.spread(1.0, most)).0));
        }
        if let Some(axis) = self.against.filter(|&wanted| varied.iter().all(|(axis, _)| *axis != wanted)) {
            return Err(Failure::new(format!("--against names a figure that does not vary: {}", axis.label())));
        }
        varied.sort_by_key(|(axis, values)| (Some(*axis) == self.against, values.len()));
        let runs = varied.iter().fold(1_usize, |runs, (_, values)| runs.saturating_mul(values.len()));
        if runs > MAX_RUNS {
            return Err(
                Failure::new(format!("that is {runs} runs, and the limit is {MAX_RUNS}")).help("use larger steps")
            );
        }
        let trials = varied.iter().fold(vec![base], |trials, (axis, values)| {
            trials.iter().flat_map(|&trial| values.iter().map(move |&value| axis.set(trial, value))).collect()
        });
        Ok((varied.into_iter().map(|(axis, _)| axis).collect(), trials))
    }
}

/// Shows a bar on a terminal, and elsewhere a line now and then.
fn measure(trials: &[Trial], jobs: Option<NonZeroUsize>) -> Result<Vec<Point>, Failure> {
    let bar = ProgressBar::new(trials.len() as u64);
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos} of {len} runs, {elapsed}")?);
    bar.enable_steady_tick(Duration::from_millis(500));
    let reported = Mutex::new(Instant::now());
    let points = sweep(trials, jobs, &|| {
        bar.inc(1);
        if let Some(mut last) = reported.lock().ok().filter(|last| bar.is_hidden() && last.elapsed().as_secs() >= 5) {
            *last = Instant::now();
            let _ = writeln!(std::io::stderr(), "{} of {} runs", bar.position(), trials.len());
        }
    });
    bar.finish_and_clear();
    points.map_err(super::measure::failure)
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (varied, trials) = args.plan()?;
    let prints_csv = args.csv.as_deref() == Some(Path::new("-"));
    let is_svg = |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    if let Some(path) = args.plot.as_ref().filter(|path| !is_svg(path)) {
        return Err(Failure::new(format!("{}: a picture's name must end in .svg", path.display())));
    }
    if let Some(steady) = trials.iter().map(Trial::steady_duration).max()
        && args.duration.is_some_and(|duration| duration < steady)
    {
        let micros = TimeSpan::from_micros((steady.seconds() * 1e6).ceil() as u64);
        out.warn(format!("in under {micros}, the first burst of credits flatters the rates; leave --duration out"));
    }
    let csv = args.csv.as_ref().map(|path| Destination::open(path, Kind::Sweep, &[])).transpose()?;
    let plot = args.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, &[])).transpose()?;

    let report = Report { varied, points: measure(&trials, args.jobs)? };
    if let Some(file) = csv {
        file.write(report.csv()?)?;
    }
    if let Some(file) = plot {
        file.write(report.svg()?)?;
    }
    if !prints_csv {
        out.result(&json!({"points": report.points}), &report)?;
    }
    Ok(Status::Success)
}
