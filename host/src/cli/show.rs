//! `bbcredit show`

use bbcredit::driver::Code;
use bbcredit::transport::BoardBus;
use bbcredit::watch::prometheus_text;
use bbcredit_hdl::registers::lab;
use serde_json::{Map, Value, json};

use super::board::{Target, by_port, snapshots};
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit show
  bbcredit show --device tcp:127.0.0.1:7878 --port a --brief
  bbcredit show --prometheus";

/// Print every counter of a board's ports
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Leave out rare counters while they are zero
    #[arg(long)]
    brief: bool,
    /// Print Prometheus's text format
    #[arg(long, conflicts_with_all = ["brief", "json"])]
    prometheus: bool,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (mut board, ids) = args.target.open()?;
    let ports = snapshots(&mut board, &ids)?;
    let bus = board.bus();
    if args.prometheus {
        out.text(prometheus_text(bus.address(), &ports))?;
        return Ok(Status::Success);
    }
    let (about, mut text) = describe(bus)?;
    for port in &ports {
        text += &if args.brief { format!("\n{port}") } else { format!("\n{port:#}") };
    }
    let body = json!({"device": bus.address(), "board": about, "uart": bus.statistics(), "ports": by_port(&ports)});
    out.result(&body, text)?;
    Ok(Status::Success)
}

fn describe(bus: &mut BoardBus) -> Result<(Map<String, Value>, String), Failure> {
    let (info, health, fibre) = (bus.info(), bus.health()?, bus.fibre()?);
    let mut text = format!("{}: {info}\n{health}", bus.address());
    let mut line = |label: &str, value: String| text += &format!("    {:<46} {value}\n", format!("{label}:"));
    let mut about = Map::new();
    for part in [json!(info), json!(health), json!({"fibre": fibre})] {
        about.extend(part.as_object().cloned().unwrap_or_default());
    }
    if let Some(fibre) = fibre {
        line("Emulated fibre", format!("{}{}", fibre.distance, if fibre.cut { ", cut" } else { "" }));
    } else {
        for (label, register) in [
            ("Fill words added", lab::WORDS_ADDED),
            ("Fill words dropped", lab::WORDS_DROPPED),
            ("Elastic buffer slips", lab::ELASTIC_SLIPS),
        ] {
            let count = bus.get(register)?;
            line(label, count.to_string());
            about.insert(register.name.into(), count.into());
        }
    }
    about.insert("trace_state".into(), bus.trace_state()?.name().into());
    Ok((about, text))
}
