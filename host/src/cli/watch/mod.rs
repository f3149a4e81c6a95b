//! `bbcredit watch`

pub(super) mod outputs;
mod view;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bbcredit::driver::{DriverError, PortId};
use bbcredit::transport::Board;
use bbcredit::units::TimeSpan;
use bbcredit::watch::{RESTARTED, Reading, Restarts};

use super::board::Target;
use super::signals::stop_flag;
use super::{Failure, Outcome, Output, Status};
use outputs::{Files, Outputs};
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
    #[command(flatten)]
    files: Files,
    /// Graph this log instead of watching a board
    #[arg(long, value_name = "FILE", requires = "plot")]
    #[arg(conflicts_with_all = ["interval", "count", "duration", "log", "prometheus"])]
    from_log: Option<PathBuf>,
}

/// A board that may come and go.
struct Source {
    board: Board,
    is_lost: bool,
    ports: Vec<PortId>,
    restarts: Restarts,
}

impl Source {
    /// A reading, and whether a board has restarted since the last.
    fn read(&mut self) -> Result<(Reading, bool), DriverError> {
        if std::mem::replace(&mut self.is_lost, true) {
            self.board.reopen()?;
        }
        let reading = Reading::take(&mut self.board, &self.ports)?;
        let has_restarted = self.restarts.has_restarted(&mut self.board)?;
        self.is_lost = false;
        Ok((reading, has_restarted))
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    if let (Some(log), Some(plot)) = (&args.from_log, &args.files.plot) {
        return outputs::plot_log(log, plot, &args.target.port, out);
    }
    if args.interval < SHORTEST_INTERVAL {
        return Err(Failure::new(format!("the interval must be {SHORTEST_INTERVAL} or more")));
    }
    let mut outputs = Outputs::open(&args.files, args.target.board.name(), out)?;
    let outcome = watch(&args, &mut outputs, out);
    outputs.finish();
    outcome
}

fn watch(args: &Args, outputs: &mut Outputs, out: &Output) -> Outcome {
    let (mut board, ports) = args.target.open()?;
    let device = board.bus().name();
    outputs.start(&args.files, &device)?;
    let mut view = View::new(board.bus(), out);
    let mut source = Source { board, is_lost: false, ports, restarts: Restarts::default() };

    let stop = stop_flag()?;
    let (start, interval) = (Instant::now(), Duration::from(args.interval));
    let end = args.duration.map(|duration| start + duration.into());
    let (mut due, mut missing) = (start, None);
    loop {
        let began = Instant::now();
        let read = source.read();
        source.board.bus().release();
        match read {
            Ok((reading, has_restarted)) => {
                let pause = began.elapsed().clamp(SHORTEST_PAUSE, RETRY_PAUSE);
                if has_restarted {
                    outputs.gap(RESTARTED, reading.ports.first().map(|(sample, _)| sample.time));
                    view.restart();
                }
                outputs.sample(&reading);
                view.sample(reading);
                missing = None;
                due = (due + interval).max(Instant::now() + pause);
            }
            Err(error) => {
                if missing.is_none() {
                    outputs.gap(&error.to_string(), None);
                    view.gap(&error.to_string());
                }
                missing = Some(error);
                due = Instant::now() + RETRY_PAUSE;
            }
        }
        let counted = args.count.is_some_and(|count| view.samples() >= count.get());
        let unread = view.is_unread() && outputs.is_empty();
        if counted || unread || end.is_some_and(|end| Instant::now() >= end) {
            break;
        }
        if !sleep_until(end.map_or(due, |end| due.min(end)), &stop) {
            break;
        }
    }
    let clock_error = view.finish()?;
    missing.map_or(Ok(()), Err)?;
    clock_error.map_or(Ok(Status::Success), |error| Err(super::board::wrong_clock(error)))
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
