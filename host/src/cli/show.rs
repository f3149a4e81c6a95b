//! `bbcredit show`

use bbcredit::diagnose::{Port, TextReader, judge_with_peer};
use bbcredit::driver::{Code, Column, PortId, SCREEN, side_by_side};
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

/// Print a board's counters, and what they mean
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Leave out the board's clocks and optics
    #[arg(long)]
    brief: bool,
    /// Give every counter a line, even at zero
    #[arg(long, conflicts_with = "brief")]
    all: bool,
    /// Print Prometheus's text format
    #[arg(long, conflicts_with_all = ["brief", "all", "json"])]
    prometheus: bool,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let (mut board, ids) = args.target.open()?;
    let reading = Reading::take(&mut board, &ids)?;
    if args.prometheus {
        out.text(prometheus_text(&board.bus().name(), Some(&reading), true))?;
        return Ok(Status::Success);
    }
    let mut columns: Vec<_> = reading.ports.iter().map(|(_, port)| port.column()).collect();
    for (column, (sample, _)) in columns.iter_mut().zip(&reading.ports) {
        column.rare(9, "Return delay", sample.return_delay.unwrap_or_default());
    }
    let (mut boards, mut details) = (Vec::new(), String::new());
    for end in board.bus().ends() {
        let column = ids.iter().position(|&id| id == end).map(|at| &mut columns[at]);
        let (about, lines) = describe(&mut board, end, &reading, column)?;
        let side = if board.bus().is_pair() { format!("At {end}, ") } else { String::new() };
        details.extend(lines.iter().filter(|_| !args.brief).map(|line| format!("{side}{line}\n")));
        boards.push(about);
    }
    let (device, uart) = (board.bus().name(), board.bus().statistics());
    let heading = format!("{device}: {}\n", board.bus().description());
    let fibre = match board.bus().end(PortId::A)?.fibre()? {
        Some(fibre) => format!("Emulated fibre: {}{}\n", fibre.distance, if fibre.cut { ", cut" } else { "" }),
        None => format!("Measured fibre: {}\n", reading.distance.map_or("not known".into(), |it| it.to_string())),
    };
    let answer = diagnosis(&format!("{heading}{fibre}{}", side_by_side(&columns, None)))?;
    let text = format!("{heading}{answer}{fibre}{details}\n");
    let table = side_by_side(&columns, (!args.all).then(|| SCREEN.saturating_sub(text.lines().count())));
    let ports: Map<_, _> =
        reading.ports.iter().map(|(sample, port)| (port.port.to_string(), port_keys(sample, port).into())).collect();
    out.result(
        &json!({"device": device, "board": boards[0], "boards": boards, "uart": uart, "ports": ports}),
        text + &table,
    )?;
    reading.clock_error().map_or(Ok(Status::Success), |error| Err(wrong_clock(error)))
}

/// A line for each port, with what `diagnose` makes of `report`.
fn diagnosis(report: &str) -> Result<String, Failure> {
    let mut reader = TextReader::default();
    reader.read(report.as_bytes())?;
    let ports = reader.finish(None).ports;
    let line = |port: &Port| {
        let peer = ports.iter().find(|peer| peer.name != port.name).map(|peer| peer.figures.clone());
        let found = judge_with_peer(&port.figures, &peer.unwrap_or_default());
        let step = found.next_step.map(|step| format!("; {step}")).unwrap_or_default();
        let verdict =
            if port.figures.link_up == Some(false) { "its link is down".into() } else { found.verdict.to_string() };
        format!("Diagnosis of {}: {verdict}{step}\n", port.name)
    };
    Ok(ports.iter().map(line).collect())
}

/// The board that has the port `end`, as JSON and as lines. Its line code's counters go to that port's `column`.
fn describe(
    board: &mut Board,
    end: PortId,
    reading: &Reading,
    mut column: Option<&mut Column>,
) -> Result<(Map<String, Value>, Vec<String>), Failure> {
    let (peer, is_pair, bus) = (board.peer_login(end)?, board.bus().is_pair(), board.bus().end(end)?);
    let (info, health, fibre, sfp, light) =
        (bus.info(), reading.health(end), bus.fibre()?, bus.sfp()?, bus.has_light()?);
    let (mut about, mut lines) = (Map::new(), vec![health.to_string()]);
    let more = json!({"device": bus.address(), "peer": peer, "fibre": fibre, "distance": reading.distance, "light": light, "sfp": sfp, "clock_error": health.clock_error()});
    for part in [json!(info), json!(health), more] {
        about.extend(part.as_object().cloned().unwrap_or_default());
    }
    if fibre.is_none() {
        let module = sfp.as_ref().map_or("no answer, or I2C is not wired".into(), ToString::to_string);
        let levels = reading.levels(end).map(|levels| format!("; {levels}")).unwrap_or_default();
        lines.push(format!("SFP: {module}; laser {}{levels}", if light { "on" } else { "off" }));
        lines.extend(peer.filter(|_| !is_pair).map(|peer| format!("Last login heard: {peer}")));
        for (label, register) in [
            ("Elastic buffer slips", lab::ELASTIC_SLIPS),
            ("Fill words added", lab::WORDS_ADDED),
            ("Fill words dropped", lab::WORDS_DROPPED),
        ] {
            let count = bus.get(register)?;
            column.iter_mut().for_each(|column| column.rare(80, label, count));
            about.insert(register.name.into(), count.into());
        }
    }
    about.insert("trace_state".into(), bus.trace_state()?.name().into());
    Ok((about, lines))
}
