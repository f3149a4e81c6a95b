//! `./dev bench`

mod gateware;
mod harness;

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
}

pub fn run(args: &Args) -> Result<()> {
    match &args.only {
        Some(Part::Gateware(args)) => gateware::run(args),
        None => gateware::run(&gateware::Args::default()),
    }
}
