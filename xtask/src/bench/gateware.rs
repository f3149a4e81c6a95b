//! Clock rate and area of each block, after place and route.

use std::num::{NonZero, NonZeroU16};

use anyhow::{Result, ensure};
use bbcredit::fpga::{Job, Part, Report, Toolchain};
use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::protocol::MAX_FRAME_WORDS;
use bbcredit_hdl::registers::pause::BUFFER_BYTES;
use bbcredit_hdl::verilog::{Design, export};
use bbcredit_hdl::{Core, CreditEngine, LaneCount, LineCode64, Node, NodeOptions, PausePort, Port, TransceiverAdapter};

use super::harness;
use crate::support::{in_parallel, work_folder};

const BUFFERS: NonZeroU16 = NonZeroU16::new(32).unwrap();
const BITS_PER_BLOCK_RAM: f64 = 18.0 * 1024.0;
const MOST_RAM_PER_STORED_BIT: f64 = 1.25;
/// What the port must reach on the plain part, whose block RAM is slower.
const PLAIN_PART_MHZ: f64 = 150.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Block {
    Engine,
    Buffer,
    Port,
    Core,
    Transceiver,
    /// 64b/66b, with its gearboxes
    LineCode64,
    /// The FCoE port
    Pause,
    /// A port with two lanes
    Lanes,
    /// A node with end-to-end credit
    EndToEnd,
}

impl Block {
    fn design(self) -> Result<Design> {
        Ok(match self {
            Self::Engine => export(&CreditEngine::default(), "engine")?,
            Self::Buffer => export(&ReceiveBuffer::new(BUFFERS.get().into()), "buffer")?,
            Self::Port => export(&Port::new(BUFFERS), "port")?,
            Self::Core => export(&Core::new(BUFFERS), "core")?,
            Self::Transceiver => export(&TransceiverAdapter::default(), "transceiver")?,
            Self::Pause => export(&PausePort::new(BUFFER_BYTES.default), "pause")?,
            Self::LineCode64 => export(&LineCode64::default(), "line_code_64")?,
            Self::Lanes => export(&Port::with_lanes(BUFFERS, LaneCount::Two), "lanes")?,
            Self::EndToEnd => {
                let mut options = NodeOptions::new(BUFFERS);
                options.end_to_end = true;
                export(&Node::new(options), "end_to_end")?
            }
        })
    }

    /// The clock rate to reach on `part`, if any, and the most LUT4 to use.
    fn target(self, part: Part) -> (Option<f64>, u32) {
        let (mhz, lut4) = match self {
            Self::Engine => (250.0, 500),
            Self::Buffer => (230.0, 420),
            Self::Port => (212.5, 4200),
            Self::Core => (212.5, 4200 + 2000),
            Self::Transceiver => (106.25, 1000),
            Self::Pause => (156.25, 3500),
            // The gearboxes' clocks are a thirty-second faster than the port's.
            Self::LineCode64 => (212.5 * 33.0 / 32.0, 3000),
            Self::Lanes | Self::EndToEnd => return (None, u32::MAX),
        };
        (if part == Part::VERSA { Some(mhz) } else { (self == Self::Port).then_some(PLAIN_PART_MHZ) }, lut4)
    }
}

/// Place and route each block, and fail if one misses its clock rate or area
#[derive(clap::Args, Default)]
pub struct Args {
    /// These blocks, and not the port, its buffer and its engine
    blocks: Vec<Block>,
    /// One seed on the 5G part, as CI does, and not the median of three on both parts
    #[arg(long)]
    quick: bool,
    /// Builds to run at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

pub fn run(args: &Args) -> Result<()> {
    let tools = Toolchain::find()?;
    let blocks = if args.blocks.is_empty() { &[Block::Port, Block::Buffer, Block::Engine][..] } else { &args.blocks };
    let (parts, seeds) = if args.quick { (&[Part::VERSA][..], 1) } else { (&[Part::VERSA, Part::PLAIN_45F][..], 3) };
    let builds: Vec<_> = blocks.iter().flat_map(|&block| parts.iter().map(move |&part| (block, part))).collect();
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
    if block == Block::Buffer && ratio > MOST_RAM_PER_STORED_BIT {
        misses.push(format!("{ratio:.2} bits of block RAM per stored bit is over {MOST_RAM_PER_STORED_BIT}"));
    }
    misses
}
