//! Clock rate and area of each block, after place and route.

use std::num::{NonZero, NonZeroU16};

use anyhow::{Result, ensure};
use bbcredit::fpga::{Job, Part, Report, Toolchain};
use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::protocol::MAX_FRAME_WORDS;
use bbcredit_hdl::registers::pause::BUFFER_BYTES;
use bbcredit_hdl::verilog::{Design, export};
use bbcredit_hdl::{Core, CreditEngine, LaneCount, LineCode64, PausePort, Port, PortSpec, TransceiverAdapter, Width};
use clap::ValueEnum;

use super::harness;
use crate::support::{in_parallel, work_folder};

const BUFFERS: NonZeroU16 = NonZeroU16::new(32).unwrap();
const BITS_PER_BLOCK_RAM: f64 = 18.0 * 1024.0;
const MOST_RAM_PER_STORED_BIT: f64 = 1.25;
/// What the port must reach on the plain part, whose block RAM is slower.
const PLAIN_PART_MHZ: f64 = 150.0;
const MOST_LUT4_AT_64_AGAINST_32: f64 = 1.7;
/// What verilog-axis `axis_fifo` reaches at 64 bits on this flow.
const AXIS_FIFO_MHZ: f64 = 160.5;
/// What CI builds. Only these are built for the plain part too.
const BASIC: [Block; 3] = [Block::Port, Block::Buffer, Block::Engine];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Block {
    Engine,
    Buffer,
    Port,
    Buffer64,
    Port64,
    Core,
    Transceiver,
    /// 64b/66b, with its gearboxes
    LineCode64,
    /// The FCoE port
    Pause,
    /// A port with two lanes and end-to-end credit
    Options,
    Options64,
}

fn with_options(width: Width) -> Port {
    let mut spec = PortSpec::new(BUFFERS).at(width);
    (spec.lanes, spec.end_to_end) = (Some(LaneCount::Two), true);
    Port::of(spec)
}

impl Block {
    fn design(self) -> Result<Design> {
        Ok(match self {
            Self::Engine => export(&CreditEngine::default(), "engine")?,
            Self::Buffer => export(&ReceiveBuffer::new(BUFFERS.get().into()), "buffer")?,
            Self::Port => export(&Port::new(BUFFERS), "port")?,
            Self::Buffer64 => export(&ReceiveBuffer::with_width(BUFFERS.get().into(), Width::Bits64), "buffer_64")?,
            Self::Port64 => export(&Port::with_width(BUFFERS, Width::Bits64), "port_64")?,
            Self::Core => export(&Core::new(BUFFERS), "core")?,
            Self::Transceiver => export(&TransceiverAdapter::default(), "transceiver")?,
            Self::Pause => export(&PausePort::new(BUFFER_BYTES.default), "pause")?,
            Self::LineCode64 => export(&LineCode64::default(), "line_code_64")?,
            Self::Options => export(&with_options(Width::Bits32), "options")?,
            Self::Options64 => export(&with_options(Width::Bits64), "options_64")?,
        })
    }

    /// The clock rate to reach on `part`, if any, and the most LUT4 to use.
    fn target(self, part: Part) -> (Option<f64>, u32) {
        let (mhz, lut4) = match self {
            Self::Engine => (250.0, 500),
            Self::Buffer => (230.0, 420),
            Self::Port => (212.5, 4200),
            Self::Buffer64 => (1.3 * AXIS_FIFO_MHZ, 700),
            Self::Port64 => (212.5, 6500),
            Self::Core => (212.5, 4200 + 2000),
            Self::Transceiver => (106.25, 1000),
            Self::Pause => (156.25, 3500),
            // The gearboxes' clocks are a thirty-second faster than the port's.
            Self::LineCode64 => (212.5 * 33.0 / 32.0, 3000),
            Self::Options => (212.5, 7000),
            Self::Options64 => (212.5, 9500),
        };
        (if part == Part::VERSA { Some(mhz) } else { (self == Self::Port).then_some(PLAIN_PART_MHZ) }, lut4)
    }
}

/// Place and route each block, and fail if one misses its clock rate or area
#[derive(clap::Args, Default)]
pub struct Args {
    /// Only these blocks
    blocks: Vec<Block>,
    /// One seed on the 5G part, and not the median of three. With no block named: the port, its buffer and its engine, as CI does
    #[arg(long)]
    quick: bool,
    /// Builds to run at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

pub fn run(args: &Args) -> Result<()> {
    let tools = Toolchain::find()?;
    let blocks = match &args.blocks[..] {
        [] if args.quick => &BASIC,
        [] => Block::value_variants(),
        named => named,
    };
    let on_plain = blocks.iter().filter(|block| !args.quick && BASIC.contains(block));
    let on_versa = blocks.iter().map(|&block| (block, Part::VERSA));
    let builds: Vec<_> = on_versa.chain(on_plain.map(|&block| (block, Part::PLAIN_45F))).collect();
    let seeds = if args.quick { 1 } else { 3 };
    let results = in_parallel(&builds, args.jobs, |&(block, part)| {
        let design = block.design()?;
        let name = design.name.clone();
        let folder = work_folder(&format!("bench/{name}-{}", part.name()))?;
        let aim = block.target(part).0.unwrap_or(PLAIN_PART_MHZ);
        let flow = tools.synthesize(&Job::block(harness::registered(design), part, aim), &folder)?;
        let mut reports = (1..=seeds).map(|seed| flow.place_and_route(seed)).collect::<Result<Vec<_>, _>>()?;
        reports.sort_by(|a, b| mhz(a).total_cmp(&mhz(b)));
        Ok((name, reports))
    })?;

    println!("| Block | Part | MHz | Seeds | LUT4 | Flip-flops | Block RAMs |\n|---|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    let lut4 = |block| {
        let at = builds.iter().position(|&build| build == (block, Part::VERSA))?;
        Some(f64::from(results[at].1[0].area.lut4.used))
    };
    if let (Some(wide), Some(narrow)) = (lut4(Block::Port64), lut4(Block::Port))
        && wide > MOST_LUT4_AT_64_AGAINST_32 * narrow
    {
        misses.push(format!("port_64 takes {:.2} times the port's LUT4", wide / narrow));
    }
    for ((block, part), (name, reports)) in builds.into_iter().zip(results) {
        let median = &reports[reports.len() / 2];
        let seeds: Vec<_> = reports.iter().map(|report| format!("{:.0}", mhz(report))).collect();
        let area = median.area;
        println!(
            "| {name} | {} | {:.1} | {} | {} | {} | {} |",
            part.name(),
            mhz(median),
            seeds.join(", "),
            area.lut4.used,
            area.flip_flops.used,
            area.block_rams.used
        );
        misses.extend(
            shortfalls(block, part, median).into_iter().map(|miss| format!("{name} on {}: {miss}", part.name())),
        );
    }
    ensure!(misses.is_empty(), "targets missed:\n  {}", misses.join("\n  "));
    Ok(())
}

fn mhz(report: &Report) -> f64 {
    report.clocks.first().map_or(0.0, |clock| clock.achieved_mhz)
}

fn shortfalls(block: Block, part: Part, report: &Report) -> Vec<String> {
    let (required_mhz, most_lut4) = block.target(part);
    let mut misses = if required_mhz.is_some() { report.problems() } else { Vec::new() };
    if report.area.lut4.used > most_lut4 {
        misses.push(format!("{} LUT4 is over {most_lut4}", report.area.lut4.used));
    }
    let stored_bits = f64::from(BUFFERS.get()) * MAX_FRAME_WORDS as f64 * 32.0;
    let ratio = f64::from(report.area.block_rams.used) * BITS_PER_BLOCK_RAM / stored_bits;
    if matches!(block, Block::Buffer | Block::Buffer64) && ratio > MOST_RAM_PER_STORED_BIT {
        misses.push(format!("{ratio:.2} bits of block RAM per stored bit is over {MOST_RAM_PER_STORED_BIT}"));
    }
    misses
}
