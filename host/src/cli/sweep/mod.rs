//! `bbcredit sweep`

mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bbcredit::driver::FlowControl;
use bbcredit::files::{Destination, Kind};
use bbcredit::measure::{Axis, PauseTrial, Sweep, SweepError, Trial, Values};
use bbcredit::units::{Speed, TimeSpan, Width, parse_width};

use super::progress::Bar;
use super::rtl::GuestArgs;
use super::{Failure, Outcome, Output, Status, signals};
use report::Report;

const EXAMPLES: &str = "\
Each figure takes a value, a list (8,16,32) or a range: 1..64 for about 16 values, 1..64:4 in steps
of 4, or 1..64:x2 doubling. Every combination is run. If nothing varies, the credits do.

Examples:
  bbcredit sweep --speed 8G --distance 20km
  bbcredit sweep --distance 0km..100km --credits 16,32,64 --plot reach.svg
  bbcredit sweep --loss-rate 1e-3..1e-1 --bb-sc-n 0,2,4 --csv losses.csv
  bbcredit sweep --flow pause --distance 1km..8km:1km --buffer-bytes 152000 --pause-threshold 103360";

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
    /// The chance that an R_RDY is lost, or under pause an XOFF or XON [default: 0]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::LossRate.parse(text))]
    loss_rate: Option<Values>,
    /// 0 (off) to 15 [default: 4]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::BbScN.parse(text))]
    bb_sc_n: Option<Values>,
    /// Link speed: 1, 2, 4, 8, 16, 32 or 64G [default: 4G, or under pause 10G]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::Speed.parse(text))]
    speed: Option<Values>,
    /// Bits that each port takes in a cycle of its clock: 32 or 64 [default: 64 from 16G on, and 32 below]
    #[arg(long, value_name = "BITS", value_parser = parse_width)]
    width: Option<Width>,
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

    /// With pause, the link is FCoE at 10, 25 or 40G, and if nothing varies the buffer does [default: credit]
    #[arg(long, value_name = "KIND", ignore_case = true, help_heading = "FCoE")]
    flow: Option<FlowControl>,
    /// The receiver's buffer [default: as in `sim`]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::BufferBytes.parse(text), help_heading = "FCoE")]
    buffer_bytes: Option<Values>,
    /// The level at which it sends XOFF [default: as in `sim`]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::PauseThreshold.parse(text), help_heading = "FCoE")]
    pause_threshold: Option<Values>,
    /// The level at which it sends XON [default: as in `sim`]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::ResumeThreshold.parse(text), help_heading = "FCoE")]
    resume_threshold: Option<Values>,
    /// The share of line rate at which it reads, 1% to 100% [default: 50%]
    #[arg(long, value_name = "VALUES", value_parser = |text: &str| Axis::Drain.parse(text), help_heading = "FCoE")]
    drain: Option<Values>,

    /// Write the points as CSV; - prints that in place of the table
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    csv: Option<PathBuf>,
    /// Draw the points over the ideal curve, as SVG
    #[arg(long, visible_alias = "svg", value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// The figure along the horizontal axis [default: the one with most values]
    #[arg(long, value_name = "FIGURE", help_heading = "Output")]
    against: Option<Axis>,
    /// With --rtl, also run every point with our own gateware
    #[arg(long, requires = "sources", help_heading = "Output")]
    beside_ours: bool,

    #[command(flatten)]
    rtl: GuestArgs,
}

impl Args {
    fn plan(&self) -> Result<Sweep, Failure> {
        let mut base = Trial::default();
        (base.cut_through, base.duration, base.seed) = (self.cut_through, self.duration, self.seed);
        base.width = self.width;
        if self.flow == Some(FlowControl::Pause) {
            (base.speed, base.pause) = (Speed::E10, Some(PauseTrial::default()));
        }
        let flags = [
            (Axis::Speed, &self.speed),
            (Axis::BbScN, &self.bb_sc_n),
            (Axis::LossRate, &self.loss_rate),
            (Axis::FrameBytes, &self.frame_bytes),
            (Axis::Distance, &self.distance),
            (Axis::Credits, &self.credits),
            (Axis::Drain, &self.drain),
            (Axis::ResumeThreshold, &self.resume_threshold),
            (Axis::PauseThreshold, &self.pause_threshold),
            (Axis::BufferBytes, &self.buffer_bytes),
        ];
        let figures: Vec<_> = flags.iter().filter_map(|(axis, values)| Some((*axis, values.as_ref()?))).collect();
        Sweep::plan(base, &figures, self.against).map_err(|error| {
            let help = match error {
                SweepError::Invalid(error) => return super::flow::in_flags(error),
                SweepError::NothingVaries if base.pause.is_some() => {
                    "give a list or a range, such as --distance 1km..5km"
                }
                SweepError::NothingVaries => "give a list or a range, such as --credits 1..64",
                SweepError::Fixed(_) => "give it several values, or leave --against out",
                SweepError::TooLarge(_) => "use larger steps",
            };
            Failure::from(error).help(help)
        })
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (mut sweep, source) = (args.plan()?, args.rtl.source()?);
    let top = source.as_ref().map(|source| source.top.clone());
    sweep.designs = args.beside_ours.then_some(None).into_iter().chain([source]).collect();
    if let Some(steady) = sweep.trials.iter().filter(|it| it.pause.is_none()).map(Trial::steady_duration).max()
        && args.duration.is_some_and(|duration| duration < steady)
    {
        let micros = TimeSpan::from_micros((steady.seconds() * 1e6).ceil() as u64);
        out.warn(format!("in under {micros}, the first burst of credits flatters the rates; leave --duration out"));
    }
    let csv = args.csv.as_ref().map(|path| Destination::open(path, Kind::Sweep, &[])).transpose()?;
    let plot = args.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, &[])).transpose()?;

    let report = Arc::new(Mutex::new(Report { varied: sweep.varied.clone(), top, points: Vec::new() }));
    let files = Mutex::new((csv, plot));
    let finished = Arc::clone(&report);
    let save = Arc::new(move || -> Result<(), Failure> {
        let (report, mut files) = (
            finished.lock().unwrap_or_else(PoisonError::into_inner),
            files.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if let Some(file) = files.0.take().filter(|_| !report.points.is_empty()) {
            file.write(report.csv()?)?;
        }
        if let Some(file) = files.1.take().filter(|_| !report.points.is_empty()) {
            file.write(report.svg()?)?;
        }
        Ok(())
    });
    let (last_save, so_far) = (Arc::clone(&save), Arc::clone(&report));
    signals::before_ending(move || {
        let _ = last_save();
        so_far.lock().iter().filter(|report| !report.points.is_empty()).for_each(|report| eprint!("\n{report}"));
    });

    let (bar, runs) = (Bar::new(), sweep.trials.len() * sweep.designs.len());
    let measured = sweep.run(args.jobs, |point| {
        let points = &mut report.lock().unwrap_or_else(PoisonError::into_inner).points;
        points.push(point);
        bar.show(points.len() as f64 / runs as f64, || format!("{} of {runs} runs", points.len()));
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
