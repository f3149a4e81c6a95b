//! `bbcredit qualify`

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use bbcredit::driver::TrafficPattern;
use bbcredit::files::{Destination, Kind};
use bbcredit::qualify::{Options, QualifyError, qualify};
use bbcredit::units::{Distance, FrameSize, TimeSpan};

use super::board::DeviceArg;
use super::{Failure, Outcome, Output, Status, signals};

const EXAMPLES: &str = "\
It measures the loop, so it needs to be told nothing about it. The board's settings are put back at the end.

Examples:
  bbcredit qualify --report loop.html
  bbcredit qualify --duration 25min --max-ber 1e-12 --pattern cjtpat --max-distance 40km";

/// Measure a loop's length, the credits it needs, its errors and its recovery, and say whether it passes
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

    /// Fail with more errors than this [default: 0, or any number with --max-ber]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_errors: Option<u64>,
    /// Fail unless the error rate is below this at 95% confidence, such as 1e-12
    #[arg(long, value_name = "RATE", value_parser = rate, help_heading = "Limits")]
    max_ber: Option<f64>,
    /// Fail if the loop is longer
    #[arg(long, value_name = "DISTANCE", help_heading = "Limits")]
    max_distance: Option<Distance>,
    /// Fail if the largest frames need more credits
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_credits: Option<u32>,
    /// Fail if the SFP receives less light, such as -14dBm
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

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    if args.duration.is_some_and(|duration| duration < TimeSpan::from_micros(10)) {
        return Err(Failure::new("the error test must last 10us or more"));
    }
    let page = args.report.as_ref().map(|path| Destination::open(path, Kind::LoopReport, &[])).transpose()?;
    let mut board = bbcredit::transport::open(&args.board.device)?;
    let usual = if board.bus().info().simulated { TimeSpan::from_millis(20) } else { TimeSpan::from_secs(10) };
    let options = Options {
        frame_bytes: args.frame_bytes,
        duration: args.duration.unwrap_or(usual),
        pattern: args.pattern,
        max_errors: args.max_errors.or(args.max_ber.is_none().then_some(0)),
        max_ber: args.max_ber,
        max_distance: args.max_distance,
        max_credits: args.max_credits,
        min_rx_power_dbm: args.min_rx_power,
    };

    let (stop, spinner, last_step) =
        (signals::stop_flag()?, indicatif::ProgressBar::new_spinner(), RefCell::new(String::new()));
    let progress = |step: &str, done: f64| {
        spinner.set_message(format!("{step}: {:.0}%", done * 100.0));
        if last_step.replace(step.into()) != step && !std::io::stderr().is_terminal() {
            let _ = writeln!(std::io::stderr(), "{step} ...");
        }
        !stop.load(Ordering::Relaxed)
    };
    let report = qualify(&mut board, &options, &progress);
    spinner.finish_and_clear();
    let report = report.map_err(|error| match error {
        QualifyError::Driver(error) => Failure::from(error),
        QualifyError::Interrupted => Failure::from(error).status(Status::CheckFailed),
        _ => Failure::from(error).help("load a bitstream built by this version").status(Status::Unavailable),
    })?;
    out.result(&report, &report)?;
    if let Some(page) = page {
        page.write(report.html()?)?;
    }
    Ok(Status::of_check(report.passed))
}
