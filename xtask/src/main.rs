//! Developer tasks, one file each. `./dev TASK` installs their tools and runs them.

mod prove;
mod support;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "./dev")]
enum Task {
    Prove(prove::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Prove(args) => prove::run(&args),
    }
}
