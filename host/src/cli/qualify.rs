//! `bbcredit qualify`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bbcredit::driver::TrafficPattern;
use bbcredit::files::{Destination, Kind};
use bbcredit::qualify::{Observer, Options, Progress, QualifyError, Verdict, qualify};
use bbcredit::text::counted;
use bbcredit::units::{Distance, FrameSize, Speed, TimeSpan};
use bbcredit::watch::Reading;
use indicatif::ProgressBar;

use super::board::{DeviceArg, parse_address};
use super::watch::outputs::{Files, Outputs};
use super::{Failure, Outcome, Output, Status, signals};

const EXAMPLES: &str = "\
It measures the fibre, so it needs to be told nothing about it. The board's settings are put back at the end.
Ctrl-C gives the report so far, with exit status 130 if nothing had failed.

Examples:
  bbcredit qualify --report loop.html
  bbcredit qualify --device usb:K001 --device usb:K002 --for-speed 32G --circuit 'DC1 to DC2'
  bbcredit qualify --duration 72h --max-ber 1e-12 --log soak.csv --junit soak.xml
  bbcredit qualify --disturb     (facing a switch or an adapter)";

/// With no terminal, the least and the most time between two lines on how a phase is going.
const LINE_GAP: (Duration, Duration) = (Duration::from_secs(3), Duration::from_secs(600));

/// Test a loop, a span or someone else's port for its length, credits, recovery, errors and outages, and say whether it passes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    board: DeviceArg,
    /// Link time of the error test [default: 10s, or 20ms on a virtual board]
    #[arg(long, value_name = "TIME")]
    duration: Option<TimeSpan>,
    /// What the error test sends: counting, cjtpat or crpat
    #[arg(long, default_value = "counting", value_parser = super::set::parse_pattern)]
    pattern: TrafficPattern,
    /// The frame sizes to find the credits for
    #[arg(long, value_name = "BYTES", value_delimiter = ',', default_value = "2148,1024,512,128")]
    frame_bytes: Vec<FrameSize>,
    /// Also write the report to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Also write the checks and outages as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Keep the log of `watch` through the error test, in this .csv or .jsonl file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The circuit's name, for the report
    #[arg(long, value_name = "TEXT")]
    circuit: Option<String>,
    /// Also give the credits that this fibre needs at this speed, such as 32G
    #[arg(long, value_name = "SPEED")]
    for_speed: Option<Speed>,

    /// Test a switch or an adapter. This disturbs its port: it logs in, sends frames, damages some and resets the link
    #[arg(long, help_heading = "Someone else's device")]
    disturb: bool,
    /// The D_ID of those frames [default: on a fabric the port's own, and otherwise the device's]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address, requires = "disturb", help_heading = "Someone else's device")]
    destination: Option<u32>,

    /// Fail with more errors than this [default: 0, or any number with --max-ber]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_errors: Option<u64>,
    /// Fail unless the error rate is below this at 95% confidence, such as 1e-12
    #[arg(long, value_name = "RATE", value_parser = rate, help_heading = "Limits")]
    max_ber: Option<f64>,
    /// Fail if the fibre is longer
    #[arg(long, value_name = "DISTANCE", help_heading = "Limits")]
    max_distance: Option<Distance>,
    /// Fail if the largest frames need more credits, at --for-speed if that is given
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_credits: Option<u32>,
    /// Fail if the SFP receives less light, such as -14dBm. Its own alarms always apply
    #[arg(long, value_name = "DBM", value_parser = dbm, allow_hyphen_values = true, help_heading = "Limits")]
    min_rx_power: Option<f64>,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&rate| rate > 0.0 && rate <= 1.0).ok_or("give a rate above 0 and up to 1, such as 1e-12")
}

fn dbm(text: &str) -> Result<f64, &'static str> {
    let number = text.to_ascii_lowercase().trim_end_matches("dbm").trim().parse::<f64>();
    number.ok().filter(|dbm| dbm.is_finite()).ok_or("give a power such as -14dBm")
}

/// Shows the progress, and keeps the log.
struct Follower<'a> {
    stop: Arc<AtomicBool>,
    spinner: ProgressBar,
    outputs: Outputs<'a>,
    began: Instant,
    /// The phase last named in a line, and when.
    told: (String, Instant),
}

impl Observer for Follower<'_> {
    fn progress(&mut self, Progress { phase, done, errors, outages, rate_below }: Progress) -> bool {
        let (errors, outages) = (counted(errors, "error"), counted(outages as u64, "outage"));
        let mut state = format!("{phase}: {:.0}%; {errors}, {outages}", done * 100.0);
        state.extend((rate_below < 1.0).then(|| format!(", error rate below {rate_below:.1e}")));
        let is_new = self.told.0 != phase;
        if self.spinner.is_hidden()
            && (is_new || self.told.1.elapsed() > (self.began.elapsed() / 10).clamp(LINE_GAP.0, LINE_GAP.1))
        {
            let _ = writeln!(std::io::stderr(), "{}", if is_new { format!("{phase} ...") } else { state.clone() });
            self.told = (phase.into(), Instant::now());
        }
        self.spinner.set_message(state);
        !self.stop.load(Ordering::Relaxed)
    }

    fn reading(&mut self, reading: &Reading) {
        self.outputs.sample(reading);
    }

    fn gap(&mut self, cause: &str) {
        self.outputs.gap(cause, None);
    }
}

fn failure(error: QualifyError) -> Failure {
    match error {
        QualifyError::Driver(error) => error.into(),
        QualifyError::NotOurs(_) => Failure::from(error)
            .help("add --disturb to log in to it, send it frames and damage its credit")
            .help("if it is a second board, give --device twice"),
        QualifyError::InUse => Failure::from(error).status(Status::Unavailable),
        _ => Failure::from(error).help("load a bitstream built by this version").status(Status::Unavailable),
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    if args.duration.is_some_and(|duration| duration < TimeSpan::from_micros(10)) {
        return Err(Failure::new("the error test must last 10us or more"));
    }
    let open = |path: &Option<PathBuf>, kind| {
        path.as_ref().map(|path| Destination::open(path, kind, args.log.as_slice())).transpose()
    };
    let (page, junit) = (open(&args.report, Kind::LoopReport)?, open(&args.junit, Kind::Junit)?);
    let files = Files { log: args.log, ..Files::default() };
    let (mut outputs, mut board) = (Outputs::open(&files, args.board.name(), out)?, args.board.open()?);
    outputs.start(&files, &board.bus().name())?;
    let usual = if board.bus().info().simulated { TimeSpan::from_millis(20) } else { TimeSpan::from_secs(10) };
    let options = Options {
        frame_bytes: args.frame_bytes,
        duration: args.duration.unwrap_or(usual),
        pattern: Some(args.pattern).filter(|&pattern| pattern != TrafficPattern::Counting),
        circuit: args.circuit,
        for_speed: args.for_speed,
        disturb: args.disturb,
        destination: args.destination,
        max_errors: args.max_errors.or(args.max_ber.is_none().then_some(0)),
        max_ber: args.max_ber,
        max_distance: args.max_distance,
        max_credits: args.max_credits,
        min_rx_power_dbm: args.min_rx_power,
    };

    let (stop, spinner, began) = (signals::stop_flag()?, ProgressBar::new_spinner(), Instant::now());
    let mut follower = Follower { stop, spinner, outputs, began, told: (String::new(), began) };
    let report = qualify(&mut board, &options, &mut follower);
    follower.spinner.finish_and_clear();
    let report = report.map_err(failure)?;
    // None of the three may be lost for a fault of another's.
    let printed = out.result(&report, &report);
    let tests = junit.map_or(Ok(()), |file| file.write(report.junit()));
    page.map_or(Ok(()), |page| Ok::<_, Failure>(page.write(report.html()?)?))?;
    printed.and(tests.map_err(Into::into))?;
    Ok(match report.verdict {
        Verdict::Incomplete if report.is_board_lost => Status::Unavailable,
        Verdict::Incomplete => Status::Interrupted,
        _ => Status::of_check(report.passed),
    })
}
