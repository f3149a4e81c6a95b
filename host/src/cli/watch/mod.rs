//! `bbcredit watch`

mod outputs;
mod view;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bbcredit::driver::{DriverError, PortId, Snapshot};
use bbcredit::transport::{self, Board, DeviceAddress};
use bbcredit::units::TimeSpan;
use bbcredit::watch::Sample;
use jiff::Timestamp;

use super::board::{Target, snapshots};
use super::signals::stop_flag;
use super::{Failure, Outcome, Output, Status};
use outputs::Outputs;
use view::View;

const EXAMPLES: &str = "\
Other commands can use the board between samples. If it goes, the watch marks a gap and waits for it.

Examples:
  bbcredit watch
  bbcredit watch --interval 10s --duration 72h --log soak.csv --plot soak.svg
  bbcredit watch --prometheus /var/lib/node_exporter/bbcredit.prom
  bbcredit watch --from-log soak.csv --plot soak.svg";

const SHORTEST_INTERVAL: TimeSpan = TimeSpan::from_millis(10);
/// Between samples the board is left free for this long, or as long as a sample took, so that others get their turn.
const SHORTEST_PAUSE: Duration = Duration::from_millis(30);
/// How soon a missing board is looked for again, and how soon Ctrl-C is noticed.
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const STOP_POLL: Duration = Duration::from_millis(50);

/// Follow a board's rates, credit levels and TxWait live, and log or graph them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Time from one sample to the next
    #[arg(long, value_name = "TIME", default_value = "1s")]
    interval: TimeSpan,
    /// Stop after this many samples [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    /// Stop after this long
    #[arg(long, value_name = "TIME")]
    duration: Option<TimeSpan>,
    /// Add every sample to this .csv or .jsonl file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Keep a graph of the whole watch in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Keep the latest sample in this file, in Prometheus's text format
    #[arg(long, value_name = "FILE")]
    prometheus: Option<PathBuf>,
    /// Graph this log instead of watching a board
    #[arg(long, value_name = "FILE", requires = "plot")]
    #[arg(conflicts_with_all = ["interval", "count", "duration", "log", "prometheus"])]
    from_log: Option<PathBuf>,
}

/// Every watched port at one moment.
type Reading = Vec<(Sample, Snapshot)>;

/// A board that may come and go.
struct Source {
    /// Picks the board first opened, so that another cannot take its place after a replug.
    address: DeviceAddress,
    board: Option<Board>,
    ports: Vec<PortId>,
}

impl Source {
    fn read(&mut self) -> Result<Reading, DriverError> {
        let mut board = self.board.take().map_or_else(|| transport::open(&self.address), Ok)?;
        let (speed, fibre) = (board.bus().info().speed, board.bus().fibre()?);
        let time = Timestamp::now();
        let snapshots = snapshots(&mut board, &self.ports)?;
        board.bus().release();
        self.board = Some(board);
        let with_sample = |snapshot| {
            let mut sample = Sample::of(&snapshot, time);
            (sample.speed, sample.distance) = (speed, fibre.map(|fibre| fibre.distance));
            (sample, snapshot)
        };
        Ok(snapshots.into_iter().map(with_sample).collect())
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    if let (Some(log), Some(plot)) = (&args.from_log, &args.plot) {
        return outputs::plot_log(log, plot, &args.target.port, out);
    }
    if args.interval < SHORTEST_INTERVAL {
        return Err(Failure::new(format!("the interval must be {SHORTEST_INTERVAL} or more")));
    }
    let mut outputs = Outputs::open(&args)?;
    let (mut board, ports) = args.target.open()?;
    let device = board.bus().address().to_owned();
    outputs.start(&args, &device)?;
    let mut view = View::new(&device, board.bus().info(), out);
    let mut source = Source { address: device.parse()?, board: Some(board), ports };

    let stop = stop_flag()?;
    let (start, interval) = (Instant::now(), Duration::from(args.interval));
    let end = args.duration.map(|duration| start + duration.into());
    let (mut due, mut missing) = (start, None);
    loop {
        let began = Instant::now();
        match source.read() {
            Ok(reading) => {
                let pause = began.elapsed().clamp(SHORTEST_PAUSE, RETRY_PAUSE);
                outputs.sample(&reading)?;
                view.sample(reading)?;
                missing = None;
                due = (due + interval).max(Instant::now() + pause);
            }
            Err(error) => {
                if missing.is_none() {
                    outputs.gap(&error.to_string())?;
                    view.gap(&error.to_string())?;
                }
                missing = Some(error);
                due = Instant::now() + RETRY_PAUSE;
            }
        }
        let counted = args.count.is_some_and(|count| view.samples() >= count.get());
        let unread = out.is_closed() && outputs.is_empty();
        if counted || unread || end.is_some_and(|end| Instant::now() >= end) {
            break;
        }
        if !sleep_until(end.map_or(due, |end| due.min(end)), &stop) {
            break;
        }
    }
    outputs.finish()?;
    view.finish()?;
    missing.map_or(Ok(Status::Success), |error| Err(error.into()))
}

/// False if asked to stop.
fn sleep_until(due: Instant, stop: &AtomicBool) -> bool {
    while !stop.load(Ordering::Relaxed) {
        match due.checked_duration_since(Instant::now()) {
            Some(left) => std::thread::sleep(left.min(STOP_POLL)),
            None => return true,
        }
    }
    false
}
