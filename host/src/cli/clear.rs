//! `bbcredit clear`

use serde_json::json;

use super::board::{Target, by_port, snapshots};
use super::{Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit clear
  bbcredit clear --device tcp:127.0.0.1:7878 --port a";

/// Zero the counters of a board's ports
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (mut board, ids) = args.target.open()?;
    ids.iter().try_for_each(|&port| board.port(port)?.clear_counters())?;
    let ports = snapshots(&mut board, &ids)?;
    let text: String = ids.iter().map(|port| format!("Port {port}: counters cleared\n")).collect();
    out.result(&json!({"device": board.bus().name(), "ports": by_port(&ports)}), text)?;
    Ok(Status::Success)
}
