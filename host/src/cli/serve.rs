//! `bbcredit serve`

use anyhow::Context;
use bbcredit::serve::Server;
use bbcredit::units::Percent;
use serde_json::json;

use super::signals::stop_flag;
use super::{Advise, Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit serve &
  bbcredit show --device tcp:127.0.0.1:7878
  bbcredit serve --listen 127.0.0.1:0 --json     (picks a free port and prints it)";

/// Run a virtual board: the Verilated ULX3S design behind its UART bridge, on a TCP port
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
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let stop = stop_flag()?;
    let server = Server::bind(args.listen.as_str());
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
    server.run(args.idle_cpu, &stop);
    Ok(Status::Success)
}
