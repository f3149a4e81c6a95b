//! `bbcredit trace`

use std::time::{Duration, Instant};

use bbcredit::driver::{Bus, BusError, PortId};
use bbcredit::lab::{TraceState, TraceTrigger};
use bbcredit::transport::BoardBus;
use bbcredit::units::TimeSpan;
use serde_json::json;

use super::board::DeviceArg;
use super::{Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit trace --trigger now --after 20
  bbcredit trace --port b --trigger sent:BB_SCr
  bbcredit trace --trigger link-down --arm     (and later: bbcredit trace)";

const POLL: Duration = Duration::from_millis(100);
/// Link time allowed for the entries after the trigger. A quiet line may never yield them all.
const TAIL_MILLISECONDS: u32 = 20;

/// Print the ordered sets that a board's port sent and received round a trigger
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    board: DeviceArg,
    /// Record anew until: now, invalid, link-down, credit-wait, sent:SET or received:SET, such as
    /// received:BB_SCr [default: print what the buffer holds]
    #[arg(long)]
    trigger: Option<TraceTrigger>,
    /// The port to record or, of two boards, to print [default: a]
    #[arg(long, short)]
    port: Option<PortId>,
    /// Entries to record after the trigger: 0 to 511
    #[arg(long, value_name = "N", default_value_t = 256, requires = "trigger")]
    after: u16,
    /// Print at most this many entries before the trigger, or before the end if there was none
    #[arg(long, value_name = "N")]
    before: Option<usize>,
    /// Exit 1 if the trigger has not come by then. Other commands can use the board meanwhile
    #[arg(long, value_name = "TIME", default_value = "10s", requires = "trigger")]
    timeout: TimeSpan,
    /// Only arm the trigger, and return
    #[arg(long, requires = "trigger", conflicts_with_all = ["timeout", "before"])]
    arm: bool,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut board = args.board.open()?;
    let (bus, port) = (board.bus(), args.port.unwrap_or(PortId::A));
    if let Some(trigger) = args.trigger {
        bus.arm_trace(port, trigger, args.after)?;
        if args.arm {
            let text = format!("The trace of port {port} is armed; `bbcredit trace` prints it");
            out.result(&json!({"device": bus.address(), "port": port, "armed": true}), text)?;
            return Ok(Status::Success);
        }
        await_trigger(bus, port, args.timeout.into())?;
    }
    let mut trace = bus.read_trace_at(port)?;
    let before = trace.entries.partition_point(|entry| entry.cycle < 0);
    trace.entries.drain(..before.saturating_sub(args.before.unwrap_or(before)));

    let hertz = bus.info().word_clock_hz;
    let mut body = json!(trace);
    (body["device"], body["word_clock_hz"]) = (bus.address().into(), hertz.into());
    out.result(&body, trace.table(hertz))?;
    let missed = args.trigger.is_some() && !trace.triggered;
    if missed {
        out.warn(format_args!("the trigger did not come within {}; the trace stays armed", args.timeout));
    }
    Ok(Status::of_check(!missed))
}

fn await_trigger(bus: &mut BoardBus, port: PortId, timeout: Duration) -> Result<(), BusError> {
    let start = Instant::now();
    while bus.end(port)?.trace_state()? == TraceState::Armed && start.elapsed() < timeout {
        bus.release();
        std::thread::sleep(POLL);
    }
    for _ in 0..TAIL_MILLISECONDS {
        if bus.end(port)?.trace_state()? != TraceState::Triggered {
            break;
        }
        bus.wait(TimeSpan::from_millis(1))?;
    }
    Ok(())
}
