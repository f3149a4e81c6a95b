//! `bbcredit inject`

use bbcredit::driver::{Code, DriverError, Fault, PortId, Trigger, injector};
use bbcredit::transport::Board;
use serde_json::{Map, json};

use super::board::DeviceArg;
use super::{Outcome, Output, Status};

const EXAMPLES: &str = "\
A fault is KIND@next=N, KIND@5,6,21 or KIND@rate=1e-3. Kinds: rrdy-lost, rrdy-extra, sof-lost, bbscr-lost, \
bbscs-lost, crc. Listed occurrences count from this command, which then also cancels earlier faults.

Examples:
  bbcredit inject rrdy-lost@next=3
  bbcredit inject sof-lost@5,6,21 crc@rate=1e-4
  bbcredit inject --clear
  bbcredit inject               (prints what is armed, and how often each kind has struck)";

/// Damage R_RDYs, frames or checkpoints on a board's link
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    board: DeviceArg,
    /// What to damage, and when
    #[arg(value_name = "FAULT")]
    faults: Vec<Fault>,
    /// The same, spelled as for `sim`; repeatable
    #[arg(long, value_name = "FAULT")]
    fault: Vec<Fault>,
    /// The faults hit the credit loop of the traffic that this port sends
    #[arg(long, short, default_value = "a")]
    port: PortId,
    /// First cancel every fault on the board
    #[arg(long)]
    clear: bool,
    /// Seed for faults with a rate
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut board = args.board.open()?;
    let ids: Vec<_> = board.port_ids().collect();
    let faults = [args.faults, args.fault].concat();
    let sending = board.port(args.port)?.status()?.traffic_busy;
    let far_end = board.far_end(args.port);
    let share_of = |id| -> Vec<_> {
        faults.iter().filter(|fault| injector(fault.kind, args.port, far_end) == id).cloned().collect()
    };

    ids.iter().try_for_each(|&id| board.port(id)?.check_faults(&share_of(id)))?;
    if args.clear || faults.iter().any(|fault| matches!(fault.trigger, Trigger::At(_))) {
        ids.iter().try_for_each(|&id| board.port(id)?.clear_faults())?;
    }
    ids.iter().try_for_each(|&id| board.port(id)?.inject(&share_of(id), args.seed))?;
    if faults.iter().any(|fault| fault.trigger != Trigger::Rate(0.0)) && !sending {
        let port = args.port;
        out.warn(format_args!("port {port} is not sending; start it with `bbcredit set --port {port} --traffic on`"));
    }

    let (mut text, mut ports) = (String::new(), Map::new());
    if args.clear {
        text += "Every earlier fault is cancelled\n";
    }
    for &id in &ids {
        let ((armed, listed), strikes) = (armed(&mut board, id, share_of(id))?, strikes(&mut board, id)?);
        armed.iter().for_each(|fault| text += &format!("Armed {fault} on the words that port {id} sends\n"));
        for (kind, count) in listed.iter().filter(|_| !faults.iter().any(|it| matches!(it.trigger, Trigger::At(_)))) {
            text += &format!("Armed {kind} for {count} more listed occurrences on the words that port {id} sends\n");
        }
        if faults.is_empty() && !args.clear {
            let counts: Vec<_> = strikes.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
            text += &format!("Struck in the words that port {id} sent: {}\n", counts.join(", "));
        }
        ports.insert(id.to_string(), json!({"armed": armed, "listed_to_come": listed, "strikes": strikes}));
    }
    if text.is_empty() {
        text += "Nothing is armed";
    }
    out.result(&json!({"device": board.bus().name(), "ports": ports}), text)?;
    Ok(Status::Success)
}

/// What the port says is armed, and how many listed occurrences of each kind are to come. Of what was just `given`,
/// it cannot say the lists, and a count may already be spent.
fn armed(
    board: &mut Board,
    id: PortId,
    given: Vec<Fault>,
) -> Result<(Vec<Fault>, Map<String, serde_json::Value>), DriverError> {
    let mut all: Vec<_> = given.into_iter().filter(|fault| !matches!(fault.trigger, Trigger::Rate(_))).collect();
    let mut listed = Map::new();
    for kind in board.port(id)?.info().flow().faults() {
        let (faults, count) = board.port(id)?.armed(kind)?;
        let is_count = |fault: &Fault| fault.kind == kind && matches!(fault.trigger, Trigger::Next(_));
        let has_count = all.iter().any(is_count);
        all.extend(faults.into_iter().filter(|fault| !(has_count && is_count(fault))));
        listed.extend((count > 0).then(|| (kind.name().into(), count.into())));
    }
    Ok((all, listed))
}

fn strikes(board: &mut Board, id: PortId) -> Result<Map<String, serde_json::Value>, DriverError> {
    let mut port = board.port(id)?;
    port.info().flow().faults().map(|kind| Ok((kind.name().into(), port.fault_strikes(kind)?.into()))).collect()
}
