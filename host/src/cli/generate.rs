//! `bbcredit generate`

use super::{Advise, Failure, Outcome, Output, Status};
use anyhow::Context;
use bbcredit::check::STARTER;
use bbcredit::files::{Kind, write_all_as};
use bbcredit::generate::{Block, Build, GenerateError, LabBuild};
use bbcredit::units::{Speed, Width, parse_width};
use bbcredit_hdl::registers::node::Defaults;
use bbcredit_hdl::registers::pause::BUFFER_BYTES;
use bbcredit_hdl::verilog::ExportError;
use bbcredit_hdl::{Demands, LaneCount, Layer, PortSpec, Refusal, pause};
use clap::builder::BoolishValueParser;
use serde_json::json;
use std::num::NonZeroU16;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  bbcredit generate --out rtl
  bbcredit generate --out rtl --block node --block line-code --buffers 96 --prefix fc0
  bbcredit generate --out rtl --block core --block transceiver --speed 8G
  bbcredit generate --out rtl --block core --block line-code --speed 16G
  bbcredit generate --out rtl --block node --lanes 4 --end-to-end
  bbcredit generate --out . --block starter";

const STARTER_FILE: &str = "my_credit.v";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Choice {
    /// Credit and BB_SC alone
    Engine,
    /// The receive buffer alone
    Buffer,
    /// The engine with framing, a receive buffer, link states, login and counters
    Port,
    /// The port with the lab instruments and registers
    Node,
    /// 8b/10b or 64b/66b, alignment and an elastic buffer
    LineCode,
    /// The node, the line code, the instruments and a UART, for a board of your own
    Lab,
    /// The port behind AXI4-Lite, on your clocks, with SystemRDL
    Core,
    /// The adapter for a transceiver that does its own 8b/10b, or has its own gearboxes
    Transceiver,
    /// The FCoE port, with priority pause, for a 64-bit Ethernet MAC
    Pause,
    /// A start for your own credit engine, for `bbcredit check`
    Starter,
}

impl Choice {
    fn block(self, lab: LabBuild, buffer_bytes: u32) -> Option<Block> {
        match self {
            Self::Engine => Some(Block::Engine),
            Self::Buffer => Some(Block::Buffer),
            Self::Port => Some(Block::Port),
            Self::Node => Some(Block::Node),
            Self::LineCode if lab.scrambling => Some(Block::ScramblingLineCode),
            Self::LineCode => Some(Block::LineCode),
            Self::Lab => Some(Block::Lab(lab)),
            Self::Core => Some(Block::Core),
            Self::Transceiver if lab.scrambling => Some(Block::ScramblingTransceiver),
            Self::Transceiver => Some(Block::Transceiver),
            Self::Pause => Some(Block::Pause(buffer_bytes)),
            Self::Starter => None,
        }
    }
}

/// Write Verilog, a FuseSoC core, constraints and the register map
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Folder to write to; made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What to write; repeatable
    #[arg(long, default_value = "port")]
    block: Vec<Choice>,
    /// Receive buffers, of each lane: 1 to 65535, each about one block RAM
    #[arg(long, value_name = "N", default_value = "32", value_parser = buffer_count)]
    buffers: NonZeroU16,
    /// Bits of line and stream in a cycle: 32 or 64 [default: 64 from 16G on, and 32 below]
    #[arg(long, value_name = "BITS", value_parser = parse_width)]
    width: Option<Width>,
    /// Lanes, each with its own streams, buffers and credit: 1 to 4
    #[arg(long, value_name = "N", default_value_t = 1)]
    lanes: usize,
    /// Add class 2 end-to-end credit
    #[arg(long)]
    end_to_end: bool,
    /// Start of every module's and file's name
    #[arg(long, value_name = "NAME", default_value = "bbcredit")]
    prefix: String,
    /// Chooses the width and the line code, and sets the registers' defaults [default: 2G, or 16G at 64 bits]
    #[arg(long)]
    speed: Option<Speed>,
    /// Scramble frames in the 8b/10b line code, adapter or lab port [default: on at 8G]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    scrambling: Option<bool>,
    /// The free-running clock: 16MHz to 250MHz
    #[arg(long, value_name = "RATE", default_value = "100MHz", value_parser = clock_hz, help_heading = "For --block lab")]
    clock: u32,
    /// Word times that the transceiver takes out and in, which a measured loop leaves out
    #[arg(long, value_name = "WORDS", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=200))]
    #[arg(help_heading = "For --block lab")]
    transceiver_latency: u8,
    /// The receive buffer: 2200 to 16777216 bytes, each 2048 about one block RAM
    #[arg(long, value_name = "BYTES", default_value_t = BUFFER_BYTES.default, value_parser = buffer_bytes)]
    #[arg(help_heading = "For --block pause")]
    buffer_bytes: u32,
}

impl Args {
    /// The port that the flags describe.
    fn spec(&self, speed: Speed, scrambling: bool) -> Result<PortSpec, Failure> {
        let mut spec = PortSpec::new(self.buffers).at(self.width.unwrap_or(speed.width()));
        (spec.lanes, spec.end_to_end) = (LaneCount::of(self.lanes)?, self.end_to_end);
        spec.defaults = Defaults::new(speed.word_rate_hz() as u32, spec.width, scrambling && speed <= Speed::G8);
        let is_port =
            |choice: &_| matches!(choice, Choice::Port | Choice::Core | Choice::Node | Choice::Lab | Choice::Pause);
        if (spec.lanes.is_some() || spec.end_to_end) && !self.block.iter().any(is_port) {
            return Err(Failure::new("--lanes and --end-to-end are options of a port").help("add --block node"));
        }
        self.check_line(spec.width).map(|()| spec)
    }

    /// Refuses a line code that no link of the speed has.
    fn check_line(&self, width: Width) -> Result<(), Failure> {
        let is_wide = width == Width::Bits64;
        if self.block.contains(&Choice::Lab) && self.speed > Some(Speed::G8) {
            return Err(Refusal::Lab.into());
        }
        let has_timers = self.block.iter().any(|choice| matches!(choice, Choice::Core | Choice::Node));
        if let Some(speed) = self.speed.filter(|speed| speed.is_ethernet() && has_timers) {
            return Err(Failure::new(format!("{speed} is a speed of Ethernet")).help("the FCoE port is --block pause"));
        }
        if !self.block.iter().any(|choice| matches!(choice, Choice::LineCode | Choice::Transceiver)) {
            return Ok(());
        }
        let mut demands = Demands::default();
        demands.no_scrambling = self.scrambling == Some(false);
        PortSpec::new(self.buffers).at(width).check(Layer::Port, demands).help("leave out --scrambling")?;
        match self.speed {
            Some(speed @ (Speed::G10 | Speed::G16)) if !is_wide => {
                Err(Failure::new(format!("{speed} uses 64b/66b, which is 64 bits wide")).help("give --width 64"))
            }
            Some(speed) if speed <= Speed::G8 && is_wide => {
                Err(Failure::new(format!("{speed} uses 8b/10b, which is 32 bits wide")).help("leave out --width 64"))
            }
            Some(speed) if speed > Speed::G16 => Err(Failure::new(format!("there is no line code here for {speed}"))),
            _ => Ok(()),
        }
    }
}

/// From 16 cycles a bit, the UART is within 3% of its rate.
fn clock_hz(text: &str) -> Result<u32, &'static str> {
    let megahertz = text.to_ascii_lowercase().strip_suffix("mhz").and_then(|number| number.trim().parse::<f64>().ok());
    let in_range = megahertz.filter(|it| (16.0..=250.0).contains(it));
    in_range.map(|it| (it * 1e6).round() as u32).ok_or("give a rate from 16MHz to 250MHz")
}

fn buffer_bytes(text: &str) -> Result<u32, String> {
    let (least, most) = pause::BUFFER_BYTES.into_inner();
    text.parse()
        .ok()
        .filter(|it| (least..=most).contains(it))
        .ok_or(format!("give a whole number from {least} to {most}"))
}

fn buffer_count(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse().map_err(|_| "give a whole number from 1 to 65535")
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let advice = "--prefix takes up to 48 letters, digits and underscores, starting with a letter";
    let speed = args.speed.unwrap_or(if args.width == Some(Width::Bits64) { Speed::G16 } else { Speed::G2 });
    let (gfc, scrambling) = (speed.gfc(), args.scrambling.unwrap_or(speed.scrambles_frames()));
    let lab = LabBuild { gfc, clock_hz: args.clock, transceiver_words: args.transceiver_latency, scrambling };
    let build = Build::new(args.spec(speed, scrambling)?, &args.prefix);
    let mut files = Vec::new();
    // The pause port has pins, and no registers.
    if args.block.iter().any(|choice| !matches!(choice, Choice::Pause | Choice::Starter)) {
        files.extend(build.register_map().help(advice)?);
    }
    for block in args.block.iter().filter_map(|choice| choice.block(lab, args.buffer_bytes)) {
        let mut build = build;
        if matches!(block, Block::Pause(_)) {
            build.spec.width = args.width.unwrap_or(Speed::E10.width());
        }
        files.extend(match build.files(block) {
            Err(GenerateError::Export(error @ ExportError::Name(_))) => Err(error).help(advice),
            other => other.map_err(Failure::from),
        }?);
    }
    let mut files: Vec<_> = files.into_iter().map(|file| (args.out.join(file.name), file.content)).collect();
    if args.block.contains(&Choice::Starter) {
        files.push((args.out.join(STARTER_FILE), STARTER.to_owned()));
    }
    files.sort();
    files.dedup();

    std::fs::create_dir_all(&args.out).with_context(|| format!("cannot make the folder {}", args.out.display()))?;
    write_all_as(Kind::Generated, &files)?;
    let paths: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
    out.result(&json!({ "files": paths }), paths.join("\n"))?;
    Ok(Status::Success)
}
