//! `bbcredit generate`

use super::rtl::RtlArgs;
use super::{Advise, Failure, Outcome, Output, Status};
use anyhow::Context;
use bbcredit::check::STARTER;
use bbcredit::files::{Kind, write_all_as};
use bbcredit::generate::{Block, Build, GenerateError, LabBuild};
use bbcredit::rtl::Rtl;
use bbcredit::units::{LinkSpeed, Speed, Width, parse_width};
use bbcredit_hdl::registers::node::Defaults;
use bbcredit_hdl::registers::pause::BUFFER_BYTES;
use bbcredit_hdl::verilog::ExportError;
use bbcredit_hdl::{Demands, LaneCount, Layer, PortSpec, Refusal, pause};
use clap::builder::BoolishValueParser;
use serde_json::json;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

const EXAMPLES: &str = "\
Examples:
  bbcredit generate --out rtl
  bbcredit generate --out rtl --block node --block line-code --buffers 96 --prefix fc0
  bbcredit generate --out rtl --block core --block transceiver --speed 8G
  bbcredit generate --out rtl --block core --block line-code --speed 16G
  bbcredit generate --out rtl --block node --lanes 4 --end-to-end
  bbcredit generate --out rtl --block core --rtl my_credit.v --top my_credit
  bbcredit generate --out bench --block partner --speed 4G --buffers 128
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
    /// The port behind AXI4-Lite, on your clocks, with SystemRDL and a C driver
    Core,
    /// The adapter for a transceiver that does its own 8b/10b, or has its own gearboxes
    Transceiver,
    /// The FCoE port, with priority pause, for a 64-bit Ethernet MAC
    Pause,
    /// A far end and a fibre, for your own test bench
    Partner,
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
            Self::Partner => Some(Block::Partner),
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
    speed: Option<LinkSpeed>,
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
    #[command(flatten)]
    rtl: RtlArgs,
}

impl Args {
    /// The port that the flags describe.
    fn spec(&self, speed: Speed) -> Result<PortSpec, Failure> {
        let mut spec = PortSpec::new(self.buffers).at(self.width.unwrap_or(speed.width()));
        (spec.lanes, spec.end_to_end) = (LaneCount::of(self.lanes)?, self.end_to_end);
        spec.defaults = Defaults::new(speed.word_rate_hz() as u32, spec.width, speed.scrambles_frames());
        let is_port = |choice: &_| {
            matches!(choice, Choice::Port | Choice::Core | Choice::Node | Choice::Lab | Choice::Pause | Choice::Partner)
        };
        if (spec.lanes.is_some() || spec.end_to_end) && !self.block.iter().any(is_port) {
            return Err(Failure::new("--lanes and --end-to-end are options of a port").help("add --block node"));
        }
        Ok(spec)
    }

    /// The user's engine or buffer, if one is named.
    fn design(&self) -> Result<Option<Arc<Rtl>>, Failure> {
        let Some(source) = self.rtl.source()? else { return Ok(None) };
        let is_port = |it: &_| matches!(it, Choice::Port | Choice::Core | Choice::Node | Choice::Lab | Choice::Pause);
        if !self.block.iter().any(is_port) {
            return Err(Failure::new("--rtl is an option of a port").help("add --block port"));
        }
        Ok(Some(Rtl::for_link(&source)?))
    }

    /// The port as a block takes it, if there can be such a block.
    fn spec_of(&self, choice: Choice, mut spec: PortSpec) -> Result<PortSpec, Refusal> {
        let mut speed = self.speed.map(|it| it.0);
        if choice == Choice::Pause {
            (spec.pause, spec.width) = (true, self.width.unwrap_or(PortSpec::PAUSE.width));
            // Beside other blocks, the speed is theirs.
            speed = speed.filter(|_| self.block.iter().all(|&it| it == choice)).map(Speed::on_ethernet);
        }
        let layer = match choice {
            Choice::LineCode | Choice::Transceiver => Layer::Line,
            Choice::Lab => Layer::Lab,
            _ => Layer::Port,
        };
        let mut demands = Demands::default();
        demands.speed = speed.map(Into::into);
        demands.no_scrambling = layer == Layer::Line && self.scrambling == Some(false);
        spec.check(layer, demands).map(|()| spec)
    }
}

fn clock_hz(text: &str) -> Result<u32, &'static str> {
    let megahertz = text.to_ascii_lowercase().strip_suffix("mhz").and_then(|number| number.trim().parse::<f64>().ok());
    megahertz.map(|it| (it * 1e6).round() as u32).ok_or("give a rate from 16MHz to 250MHz")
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
    let speed = args.speed.map_or(if args.width == Some(Width::Bits64) { Speed::G16 } else { Speed::G2 }, |it| it.0);
    let (gfc, scrambling) = (speed.gfc(), args.scrambling.unwrap_or(speed.scrambles_frames()));
    let lab = LabBuild { gfc, clock_hz: args.clock, transceiver_words: args.transceiver_latency, scrambling };
    let rtl = args.design()?;
    let build = Build::new(args.spec(speed)?, &args.prefix);
    let mut build = rtl.as_ref().map_or(Ok(build), |rtl| build.hosting(rtl))?;
    build.speed = speed;
    let mut files = Vec::new();
    let has = |choice| args.block.contains(&choice);
    if has(Choice::Core) && ![Choice::Node, Choice::Lab, Choice::Partner].into_iter().any(has) {
        files.extend(build.core_register_map().help(advice)?);
    } else if args.block.iter().any(|choice| !matches!(choice, Choice::Pause | Choice::Starter)) {
        // The pause port has pins, and no registers.
        files.extend(build.register_map().help(advice)?);
    }
    for &choice in &args.block {
        let Some(block) = choice.block(lab, args.buffer_bytes) else { continue };
        let mut build = build;
        build.spec = args.spec_of(choice, build.spec)?;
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
