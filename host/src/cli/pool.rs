//! `bbcredit pool`

use super::{Advise, Failure, Outcome, Output, Status};
use anyhow::Context;
use bbcredit::files::read_text;
use bbcredit::pool::{Allocation, Plan, PortChange, RateMode, Resources};
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 1 << 20;

const EXAMPLES: &str = "\
Examples:
  bbcredit pool tests/pools/extended-800.toml
  bbcredit pool plan.toml --resources port-resources.txt";

/// Plan a port group's buffers and bandwidth, and print the switch commands
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A TOML plan, or saved `show port-resources` output to show as it is
    file: PathBuf,
    /// Saved `show port-resources` output that the plan starts from
    #[arg(long, value_name = "FILE")]
    resources: Option<PathBuf>,
    /// Which port group of that output [default: the one with the plan's ports, or the first]
    #[arg(long, value_name = "N")]
    port_group: Option<u32>,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let text = read_text(&args.file, MAX_FILE_BYTES)?;
    let in_file = || format!("cannot use {}", args.file.display());
    let (plan, resources) = match (&args.resources, Resources::parse(&text).with_context(in_file)?) {
        (None, Some(pasted)) => {
            if args.port_group.is_none() && pasted.group_numbers().len() > 1 {
                out.warn("this is the first of several port groups; pick another with --port-group");
            }
            (Plan::default(), Some(pasted))
        }
        (path, _) => {
            let plan = text.parse::<Plan>().with_context(in_file).help("docs/pools.md describes a plan")?;
            (plan, path.as_deref().map(read_resources).transpose()?)
        }
    };
    let allocation = plan.allocate(resources.as_ref(), args.port_group).with_context(in_file)?;
    out.result(&allocation, report(&allocation))?;
    Ok(Status::of_check(allocation.fits))
}

fn read_resources(path: &Path) -> Result<Resources, Failure> {
    let found = Resources::parse(&read_text(path, MAX_FILE_BYTES)?)?;
    (found.with_context(|| format!("{} has no port group", path.display())))
        .help("save the output of `show port-resources module N`")
}

fn report(allocation: &Allocation) -> String {
    let heading = ["Port", "Mode", "Speed", "Rate mode", "Credits now", "Planned"].map(String::from);
    let mut text = bbcredit::text::table("<<<<>", [heading].into_iter().chain(allocation.ports.iter().map(port_row)));
    text.push('\n');
    if let Some(pool) = allocation.buffers {
        text += &format!("Buffers: {} of {} allocated, {} left\n", pool.allocated, pool.total, pool.left);
    }
    if let Some(budget) = allocation.bandwidth {
        let [taken, total, left] = [budget.allocated, budget.total, budget.left].map(|bits| bits as f64 / 1e9);
        text += &format!("Bandwidth: {taken} of {total}Gbps reserved, {left} left\n");
    }
    text += if allocation.fits { "The plan fits.\n" } else { "The plan does not fit.\n" };
    for (heading, lines) in [
        ("Problems", &allocation.problems),
        ("Ways to make it fit", &allocation.remedies),
        ("Warnings", &allocation.warnings),
        ("Commands", &allocation.commands),
    ] {
        if !lines.is_empty() {
            text += &format!("\n{heading}:\n  {}\n", lines.join("\n  "));
        }
    }
    text
}

fn port_row(PortChange { name, now, planned, .. }: &PortChange) -> [String; 6] {
    let [before, after] = [now, planned].map(|port| match port.credits {
        _ if !port.in_service => "out of service".into(),
        Some(credits) => credits.to_string(),
        None => "-".into(),
    });
    let speed = planned.speed.map_or("-".into(), |speed| speed.to_string());
    [name.as_str(), planned.mode.name(), &speed, planned.rate_mode.map_or("-", RateMode::name), &before, &after]
        .map(String::from)
}
