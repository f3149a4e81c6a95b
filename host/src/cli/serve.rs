//! `bbcredit serve`

use anyhow::Context;
use bbcredit::serve::{FarEnd, Loop, Server, Socket, Twin};
use bbcredit::units::{Distance, Percent, Speed};
use serde_json::json;

use super::rtl::GuestArgs;
use super::signals::stop_flag;
use super::{Advise, Failure, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit serve &
  bbcredit show --device tcp:127.0.0.1:7878
  bbcredit serve --board versa --distance 25km
  bbcredit serve --board versa --listen 127.0.0.1:7878 --listen 127.0.0.1:7879
  bbcredit serve --board versa --far-end switch
  bbcredit serve --listen 127.0.0.1:0 --json     (picks a free port and prints it)";

/// Run a virtual board: a board's Verilated design behind its UART bridge, on a TCP port
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to listen. Whoever can connect controls the board. Given twice, two Versas are cabled together, 200 ppm apart
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7878")]
    listen: Vec<String>,
    /// The share of one core to use while no command is connected; 0% stops the board's time then
    #[arg(long, value_name = "PERCENT", default_value = "100%")]
    idle_cpu: Percent,
    /// Simulate idle time too, which then passes far slower than real time
    #[arg(long)]
    every_cycle: bool,
    /// The board to play: a ULX3S with two ports, or a Versa with one on a loop
    #[arg(long, default_value = "ulx3s", value_parser = ["ulx3s", "versa"], ignore_case = true)]
    board: String,
    /// The length of the Versa's fibre [default: 10km]
    #[arg(long, allow_hyphen_values = true)]
    distance: Option<Distance>,
    /// The chance that a bit on that fibre is flipped, such as 1e-7
    #[arg(long, value_name = "RATE")]
    ber: Option<f64>,
    /// Swap + and - at the first board's receiver
    #[arg(long)]
    swap_polarity: bool,
    /// The fibre's loss, such as 3dB for one with amplifiers. Beyond 27dB the link is dark [default: 0.35dB a km, and 0.5dB]
    #[arg(long, value_name = "DB", value_parser = decibels)]
    loss: Option<f64>,
    /// Put a model of someone else's device at the fibre's far end
    #[arg(long, value_name = "DEVICE", ignore_case = true)]
    far_end: Option<Device>,
    #[command(flatten)]
    rtl: GuestArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    /// A switch's F port
    Switch,
    /// One that repairs no lost credit
    BrokenSwitch,
    /// One that offers BB_SC and sends no checkpoint
    SilentSwitch,
    /// An adapter, point to point
    Adapter,
}

fn decibels(text: &str) -> Result<f64, &'static str> {
    let number = text.to_ascii_lowercase().trim_end_matches("db").trim().parse::<f64>();
    number.ok().filter(|loss| (0.0..=1000.0).contains(loss)).ok_or("give a loss from 0dB to 1000dB")
}

impl Args {
    fn far_end(&self) -> Result<FarEnd, Failure> {
        Ok(match (self.listen.len(), self.far_end) {
            (1, None) => FarEnd::Itself,
            (1, Some(Device::Switch)) => FarEnd::Switch,
            (1, Some(Device::BrokenSwitch)) => FarEnd::BrokenSwitch,
            (1, Some(Device::SilentSwitch)) => FarEnd::SilentSwitch,
            (1, Some(Device::Adapter)) => FarEnd::Adapter,
            (2, None) => FarEnd::Board,
            _ => return Err(Failure::new("a fibre has one far end").help("give a second --listen, or --far-end")),
        })
    }

    fn fibre(&self) -> Result<Option<Loop>, Failure> {
        let far_end = self.far_end()?;
        if !self.board.eq_ignore_ascii_case("versa") {
            let is_real = self.distance.is_some() || self.ber.or(self.loss).is_some() || self.swap_polarity;
            let help = "add --board versa; a ULX3S's fibre is set with `bbcredit set --distance`";
            let refusal = Failure::new("only the Versa has a loop, or a fibre to something else").help(help);
            return if is_real || far_end != FarEnd::Itself { Err(refusal) } else { Ok(None) };
        }
        let (distance, mut fibre) = (self.distance.unwrap_or(Distance::from_km(10)), Loop::default());
        if distance > Distance::LONGEST_SIMULATED {
            return Err(Failure::new(format!("{distance} is beyond the limit of {}", Distance::LONGEST_SIMULATED)));
        }
        fibre.words = Speed::G2.cycles(distance.one_way()) as usize;
        (fibre.bit_error_rate, fibre.swapped) = (self.ber.unwrap_or(0.0), self.swap_polarity);
        (fibre.loss, fibre.far_end) = (self.loss, far_end);
        if !(0.0..=0.01).contains(&fibre.bit_error_rate) {
            return Err(Failure::new("--ber is a chance from 0 to 0.01"));
        }
        Ok(Some(fibre))
    }
}

fn bind(address: &str) -> Result<Socket, Failure> {
    let socket = Socket::bind(address);
    let taken = socket.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse);
    (socket.with_context(|| format!("cannot listen on {address}")))
        .help("give an address such as 127.0.0.1:7878; port 0 picks a free port")
        .status(if taken { Status::Unavailable } else { Status::BadInput })
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let fibre = args.fibre()?;
    let twin = args.rtl.source()?.map(|source| Twin::build(&source, fibre)).transpose()?;
    let stop = stop_flag()?;
    let sockets = args.listen.iter().map(|address| bind(address)).collect::<Result<Vec<_>, _>>()?;
    let addresses: Vec<_> = sockets.iter().map(Socket::address).collect();
    let mut server = Server::start(sockets, fibre, twin)?;
    if args.every_cycle {
        server.simulate_every_cycle();
    }
    for address in addresses.iter().filter(|address| !address.ip().is_loopback()) {
        out.warn(format_args!("anyone who can reach {address} controls the virtual board"));
    }
    let devices: Vec<_> = addresses.iter().map(|address| format!("tcp:{address}")).collect();
    let boards = if devices.len() == 1 { "A virtual board is" } else { "Two virtual boards are" };
    out.result(
        &json!({"listen": addresses[0].to_string(), "device": devices[0], "devices": devices}),
        format_args!("{boards} listening; use --device {}", devices.join(" --device ")),
    )?;
    out.flush()?;
    let halt = server.run_telling(args.idle_cpu, &stop, &|line| out.warn(format_args!("the design printed: {line}")));
    halt.map_or(Ok(Status::Success), |problem| Err(Failure::new(problem).status(Status::CheckFailed)))
}
