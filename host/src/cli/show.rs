//! `bbcredit show`

use bbcredit::driver::{Code, PortId};
use bbcredit::transport::Board;
use bbcredit::watch::{Reading, port_keys, prometheus_text};
use bbcredit_hdl::registers::lab;
use serde_json::{Map, Value, json};

use super::board::{Target, wrong_clock};
use super::{Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit show
  bbcredit show --device tcp:127.0.0.1:7878 --port a --brief
  bbcredit show --device usb:K001 --device usb:K002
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
    let reading = Reading::take(&mut board, &ids)?;
    if args.prometheus {
        out.text(prometheus_text(&board.bus().name(), Some(&reading), true))?;
        return Ok(Status::Success);
    }
    let (mut boards, mut text, mut ports) = (Vec::new(), String::new(), Map::new());
    for end in board.bus().ends() {
        let (about, heading) = describe(&mut board, end, &reading)?;
        text += &format!("{}{heading}", if boards.is_empty() { "" } else { "\n" });
        boards.push(about);
        for (sample, port) in reading.ports.iter().filter(|(_, port)| port.port == end || !board.bus().is_pair()) {
            text += &if args.brief { format!("\n{port}") } else { format!("\n{port:#}") };
            let delay = sample.return_delay.filter(|delay| !args.brief || delay.picos() > 0);
            text.extend(delay.map(|delay| line("Return delay", delay)));
            ports.insert(port.port.to_string(), port_keys(sample, port).into());
        }
    }
    let (device, uart) = (board.bus().name(), board.bus().statistics());
    out.result(&json!({"device": device, "board": boards[0], "boards": boards, "uart": uart, "ports": ports}), text)?;
    reading.clock_error().map_or(Ok(Status::Success), |error| Err(wrong_clock(error)))
}

fn line(label: &str, value: impl std::fmt::Display) -> String {
    format!("    {:<46} {value}\n", format!("{label}:"))
}

/// The board that has the port `end`.
fn describe(board: &mut Board, end: PortId, reading: &Reading) -> Result<(Map<String, Value>, String), Failure> {
    let (peer, is_pair, bus) = (board.peer_login(end)?, board.bus().is_pair(), board.bus().end(end)?);
    let (info, health, fibre, sfp, light) =
        (bus.info(), reading.health(end), bus.fibre()?, bus.sfp()?, bus.has_light()?);
    let mut text = format!("{}: {info}\n{health}", bus.address());
    let mut line = |label: &str, value: String| text += &line(label, value);
    let mut about = Map::new();
    let more = json!({"device": bus.address(), "peer": peer, "fibre": fibre, "distance": reading.distance, "light": light, "sfp": sfp, "clock_error": health.clock_error()});
    for part in [json!(info), json!(health), more] {
        about.extend(part.as_object().cloned().unwrap_or_default());
    }
    if let Some(fibre) = fibre {
        line("Emulated fibre", format!("{}{}", fibre.distance, if fibre.cut { ", cut" } else { "" }));
    } else {
        line("Light", if light { "on" } else { "off" }.into());
        line("SFP", sfp.as_ref().map_or("no answer, or I2C is not wired".into(), ToString::to_string));
        reading.levels(end).into_iter().for_each(|levels| line("SFP levels", levels.to_string()));
        if !is_pair {
            line("Measured loop", reading.distance.map_or("not known".into(), |distance| distance.to_string()));
        }
        peer.into_iter().for_each(|peer| line("Last login heard", peer.to_string()));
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
