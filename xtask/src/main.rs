//! Developer tasks, one file each. `./dev TASK` installs their tools and runs them.

mod bench;
mod dist;
mod mutate;
mod profile;
mod prove;
mod reachability;
#[cfg(test)]
mod rules;
mod sleep_proof;
mod support;
mod tables;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "./dev")]
enum Task {
    Bench(bench::Args),
    Dist(dist::Args),
    Profile(profile::Args),
    Prove(prove::Args),
    Mutate(mutate::Args),
    Tables(tables::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Dist(args) => dist::build(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Profile(args) => profile::run(&args),
        Task::Prove(args) => prove::run(&args),
        Task::Mutate(args) => mutate::run(&args),
        Task::Tables(args) => tables::run(&args),
    }
}
