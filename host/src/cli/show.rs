//! `bbcredit show`

use bbcredit::driver::Code;
use bbcredit::transport::BoardBus;
use bbcredit::watch::{Reading, port_keys, prometheus_text};
use bbcredit_hdl::registers::lab;
use serde_json::{Map, Value, json};

use super::board::{Target, wrong_clock};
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
    let reading = Reading::take(&mut board, &ids)?;
    if args.prometheus {
        out.text(prometheus_text(board.bus().address(), Some(&reading), true))?;
        return Ok(Status::Success);
    }
    let ((about, mut text), mut ports) = (describe(board.bus(), &reading)?, Map::new());
    for (sample, port) in &reading.ports {
        text += &if args.brief { format!("\n{port}") } else { format!("\n{port:#}") };
        let delay = sample.return_delay.filter(|delay| !args.brief || delay.picos() > 0);
        text.extend(delay.map(|delay| line("Return delay", delay)));
        ports.insert(port.port.to_string(), port_keys(sample, port).into());
    }
    let bus = board.bus();
    out.result(&json!({"device": bus.address(), "board": about, "uart": bus.statistics(), "ports": ports}), text)?;
    reading.health.clock_error().map_or(Ok(Status::Success), |error| Err(wrong_clock(error)))
}

fn line(label: &str, value: impl std::fmt::Display) -> String {
    format!("    {:<46} {value}\n", format!("{label}:"))
}

fn describe(bus: &mut BoardBus, reading: &Reading) -> Result<(Map<String, Value>, String), Failure> {
    let (info, health, fibre, sfp, light) = (bus.info(), reading.health, bus.fibre()?, bus.sfp()?, bus.has_light()?);
    let mut text = format!("{}: {info}\n{health}", bus.address());
    let mut line = |label: &str, value: String| text += &line(label, value);
    let mut about = Map::new();
    let more = json!({"fibre": fibre, "distance": reading.distance, "light": light, "sfp": sfp, "clock_error": health.clock_error()});
    for part in [json!(info), json!(health), more] {
        about.extend(part.as_object().cloned().unwrap_or_default());
    }
    if let Some(fibre) = fibre {
        line("Emulated fibre", format!("{}{}", fibre.distance, if fibre.cut { ", cut" } else { "" }));
    } else {
        line("Light", if light { "on" } else { "off" }.into());
        line("SFP", sfp.as_ref().map_or("no answer, or I2C is not wired".into(), ToString::to_string));
        reading.levels.into_iter().for_each(|levels| line("SFP levels", levels.to_string()));
        line("Measured loop", reading.distance.map_or("not known".into(), |distance| distance.to_string()));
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
