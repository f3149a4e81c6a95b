//! `bbcredit devices`

use bbcredit::transport::{self, BoardBus, BoardInfo, DeviceAddress, TransportError, UsbDevice};
use serde_json::{Value, json};

use super::board::{by_port, snapshots};
use super::{Outcome, Output, Status, cure};

const EXAMPLES: &str = "\
Examples:
  bbcredit devices
  bbcredit devices --probe
  bbcredit devices --device tcp:127.0.0.1:7878";

/// List the USB devices that could be boards
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Ask each one for its identity. This takes its serial port for a moment and sends it a request
    #[arg(long)]
    probe: bool,
    /// Ask only this one: usb:SERIAL, serial:PATH or tcp:HOST:PORT
    #[arg(long, short, conflicts_with = "probe")]
    device: Option<DeviceAddress>,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    if let Some(address) = &args.device {
        return describe_one(address, out);
    }
    let (mut listed, mut text) = (Vec::new(), String::new());
    for mut device in transport::usb_devices()? {
        let answer = match device.problem.take() {
            Some(problem) => Some(Err(problem)),
            None => args.probe.then(|| BoardBus::open(&device.address).map(|bus| bus.info())),
        };
        text += &entry_text(&device, answer.as_ref());
        listed.push(entry_json(&device, answer.as_ref()));
    }
    if listed.is_empty() {
        text = format!("{}\n{}", TransportError::NoBoard, help_lines(&TransportError::NoBoard));
    }
    out.result(&json!({"devices": listed, "ports": {}}), text)?;
    Ok(Status::Success)
}

fn describe_one(address: &DeviceAddress, out: &Output) -> Outcome {
    let mut board = transport::open(address)?;
    let ids: Vec<_> = board.port_ids().collect();
    let ports = snapshots(&mut board, &ids)?;
    let (device, info) = (board.bus().address().to_owned(), board.bus().info());
    let mut text = format!("{device}  {info}\n");
    for port in &ports {
        let state = if port.status.link_up { "up" } else { "down" };
        text += &format!("  port {}: {state}, {} receive buffers\n", port.port, board.port(port.port)?.info().buffers);
    }
    out.result(&json!({"devices": [{"device": device, "board": info}], "ports": by_port(&ports)}), text)?;
    Ok(Status::Success)
}

type Answer<'a> = Option<&'a Result<BoardInfo, TransportError>>;

fn help_lines(error: &TransportError) -> String {
    cure::for_transport(error).iter().map(|line| format!("  help: {line}\n")).collect()
}

fn entry_text(device: &UsbDevice, answer: Answer) -> String {
    let product = device.product.as_ref().map_or(String::new(), |product| format!(", \"{product}\""));
    let heading = format!("{}  {} at socket {}{product}", device.address, device.chip_name(), device.socket);
    match answer {
        None => format!("{heading}\n  not asked: --probe tells whether it is a board\n"),
        Some(Ok(info)) => format!("{heading}\n  {info}\n"),
        Some(Err(error)) => format!("{heading}\n  {error}\n{}", help_lines(error)),
    }
}

fn entry_json(device: &UsbDevice, answer: Answer) -> Value {
    let problem = answer.and_then(|answer| answer.as_ref().err());
    json!({
        "device": device.address.to_string(),
        "chip": device.chip_name(),
        "socket": device.socket,
        "serial": device.serial,
        "product": device.product,
        "board": answer.and_then(|answer| answer.as_ref().ok()),
        "problem": problem.map(ToString::to_string),
        "help": problem.map_or(&[][..], cure::for_transport),
    })
}
