//! `bbcredit sim`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bbcredit::driver::FlowControl;
use bbcredit::files::{Destination, Kind};
use bbcredit::scenario::{Progress, ScenarioFile, SimOptions};

use super::link::LinkArgs;
use super::progress::Bar;
use super::rtl::GuestArgs;
use super::wave::WaveArgs;
use super::{Outcome, Output, Status};

const EXAMPLES: &str = "\
Examples:
  bbcredit sim --speed 8G --distance 50km --credits 100
  bbcredit sim --speed 16G --distance 100km --credits 785
  bbcredit sim --frames 64 --fault rrdy-lost@5,6,21 --plot credits.svg
  bbcredit sim --credits 4 --frames 20 --fault rrdy-lost@1-4 --credit-loss-timeout 1ms
  bbcredit sim --ber 1e-7 --ppm 200 --duplex
  bbcredit sim --flow pause --distance 3km --drain 50% --duration 1ms --wire-pcap fcoe.pcapng
  bbcredit sim --replay frames.pcap --pcap delivered.pcap --wave link.fst";

/// Run two ports over a fibre, cycle by cycle: port a sends to port b
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Threads, at most one per port; the result is the same [default: automatic]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Simulate idle time too. The result is the same
    #[arg(long)]
    every_cycle: bool,
    /// Give every counter a line, even at zero
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    wave: WaveArgs,
    /// Write the frames that b delivered to its user, as pcap of link type 225
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    pcap: Option<PathBuf>,
    /// Write every frame on the wire, both ways and login included, as pcapng
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    wire_pcap: Option<PathBuf>,
    /// Draw a's credit and b's buffer fill against time, with losses, checkpoints and resets, as SVG
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    plot: Option<PathBuf>,
    /// Draw the first 24 frames and their R_RDYs crossing the fibre, as SVG
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    diagram: Option<PathBuf>,
    /// Write these flags as a scenario file for `bbcredit run`
    #[arg(long, value_name = "FILE", conflicts_with = "replay", help_heading = "Recording")]
    save_scenario: Option<PathBuf>,

    #[command(flatten)]
    rtl: GuestArgs,
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let mut scenario = args.link.scenario();
    if scenario.link.flow == FlowControl::Pause {
        scenario.validate()?;
        ScenarioFile::Link(Box::new(scenario.clone())).check_settings().map_err(super::flow::in_flags)?;
    }
    scenario.rtl = args.rtl.source()?;
    let saved = args.save_scenario.as_ref().map(|path| Destination::open(path, Kind::Scenario, &[])).transpose()?;
    let bar = Bar::new();
    let mut options = SimOptions::default();
    (options.threads, options.every_cycle, options.wave) = (args.threads, args.every_cycle, args.wave.wave());
    (options.pcap, options.wire_pcap) = (args.pcap, args.wire_pcap);
    (options.plot, options.diagram) = (args.plot, args.diagram);
    options.progress = Some(Box::new(move |Progress { phase, time, fraction, .. }| {
        bar.show(fraction, || format!("{phase}, {:.1}ms of link time", time.seconds() * 1e3));
    }));
    let outcome = scenario.simulate(&options);
    drop(options);

    let mut outcome = outcome.map_err(super::run::failure)?;
    if let Some(file) = saved {
        scenario.expect_as_in(&outcome);
        let folder = args.save_scenario.as_deref().and_then(Path::parent).unwrap_or("".as_ref());
        scenario.rtl = scenario.rtl.map(|source| source.relative_to(folder)).transpose()?;
        file.write(scenario.to_toml()?)?;
    }
    // With no expectations, a stall or an overrun is a finding and not a failure.
    outcome.misses.clear();
    out.result(&outcome, if args.all { format!("{outcome:#}") } else { outcome.to_string() })?;
    Ok(Status::of_check(outcome.came_up && outcome.passed()))
}
