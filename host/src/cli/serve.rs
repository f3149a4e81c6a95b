//! `bbcredit serve`

use anyhow::Context;
use bbcredit::serve::{Loop, Server, Twin};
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
  bbcredit serve --listen 127.0.0.1:0 --json     (picks a free port and prints it)";

/// Run a virtual board: a board's Verilated design behind its UART bridge, on a TCP port
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where to listen. Whoever can connect controls the board
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7878")]
    listen: String,
    /// The share of one core to use while no command is connected; 0% stops the board's time then
    #[arg(long, value_name = "PERCENT", default_value = "100%")]
    idle_cpu: Percent,
    /// Simulate idle time too, which then passes far slower than real time
    #[arg(long)]
    every_cycle: bool,
    /// The board to play: a ULX3S with two ports, or a Versa with one on a loop
    #[arg(long, default_value = "ulx3s", value_parser = ["ulx3s", "versa"], ignore_case = true)]
    board: String,
    /// The length of the Versa's loop [default: 10km]
    #[arg(long, allow_hyphen_values = true)]
    distance: Option<Distance>,
    /// The chance that a bit on that loop is flipped, such as 1e-7
    #[arg(long, value_name = "RATE")]
    ber: Option<f64>,
    /// Swap + and - on that loop
    #[arg(long)]
    swap_polarity: bool,
    #[command(flatten)]
    rtl: GuestArgs,
}

impl Args {
    fn fibre(&self) -> Result<Option<Loop>, Failure> {
        if !self.board.eq_ignore_ascii_case("versa") {
            let has_loop = self.distance.is_some() || self.ber.is_some() || self.swap_polarity;
            let help = "add --board versa; a ULX3S's fibre is set with `bbcredit set --distance`";
            return if has_loop { Err(Failure::new("only the Versa has a loop").help(help)) } else { Ok(None) };
        }
        let (distance, mut fibre) = (self.distance.unwrap_or(Distance::from_km(10)), Loop::default());
        if distance > Distance::LONGEST_SIMULATED {
            return Err(Failure::new(format!("{distance} is beyond the limit of {}", Distance::LONGEST_SIMULATED)));
        }
        fibre.words = Speed::G2.cycles(distance.one_way()) as usize;
        (fibre.bit_error_rate, fibre.swapped) = (self.ber.unwrap_or(0.0), self.swap_polarity);
        if !(0.0..=0.01).contains(&fibre.bit_error_rate) {
            return Err(Failure::new("--ber is a chance from 0 to 0.01"));
        }
        Ok(Some(fibre))
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let fibre = args.fibre()?;
    let twin = args.rtl.source()?.map(|source| Twin::build(&source, fibre)).transpose()?;
    let stop = stop_flag()?;
    let server = match Server::bind_board(args.listen.as_str(), fibre, twin) {
        // The board's model could not be built, which has advice of its own.
        Err(error) if error.kind() == std::io::ErrorKind::Other => return Err(error.into()),
        bound => bound,
    };
    let taken = server.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse);
    let mut server = (server.with_context(|| format!("cannot listen on {}", args.listen)))
        .help("give an address such as 127.0.0.1:7878; port 0 picks a free port")
        .status(if taken { Status::Unavailable } else { Status::BadInput })?;
    if args.every_cycle {
        server.simulate_every_cycle();
    }
    let address = server.address();
    if !address.ip().is_loopback() {
        out.warn(format_args!("anyone who can reach {address} controls the virtual board"));
    }
    out.result(
        &json!({"listen": address.to_string(), "device": format!("tcp:{address}")}),
        format_args!("A virtual board is listening; use --device tcp:{address}"),
    )?;
    out.flush()?;
    let halt = server.run_telling(args.idle_cpu, &stop, &|line| out.warn(format_args!("the design printed: {line}")));
    halt.map_or(Ok(Status::Success), |problem| Err(Failure::new(problem).status(Status::CheckFailed)))
}
