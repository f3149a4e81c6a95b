//! `./dev bench`

mod gateware;
mod harness;
mod simulator;

use anyhow::Result;

/// Measure the gateware and the simulator against their targets
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    only: Option<Part>,
}

#[derive(clap::Subcommand)]
enum Part {
    Gateware(gateware::Args),
    /// Time the simulator beside other ways to run the design. Needs a quiet machine
    Simulator(simulator::Args),
    /// Time `judge` beside Icarus, and on a dump of 1 GB
    Judge(simulator::Args),
}

pub fn run(args: &Args) -> Result<()> {
    match &args.only {
        Some(Part::Gateware(args)) => gateware::run(args),
        Some(Part::Simulator(args)) => simulator::bench(args),
        Some(Part::Judge(args)) => simulator::judge::bench(args),
        None => {
            let all = clap::Parser::parse_from(["simulator"]);
            simulator::bench(&all).and(simulator::judge::bench(&all)).and(gateware::run(&gateware::Args::default()))
        }
    }
}
