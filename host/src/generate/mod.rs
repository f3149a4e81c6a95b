//! The files that an integrator needs: Verilog, a FuseSoC core, and the register map.

mod c_header;
mod constraints;
mod map;
mod markdown;
mod system_rdl;

use std::num::NonZeroU16;

use bbcredit_hdl::board::{LabOptions, LabPort};
use bbcredit_hdl::verilog::{ExportError, export};
use bbcredit_hdl::{
    Core, CreditEngine, LineCode, LineCode64, Node, NodeOptions, PausePort, Port, TransceiverAdapter,
    TransceiverAdapter64, Width,
};

/// Leaves room for the block's name within the exporter's limit.
const MAX_PREFIX_LENGTH: usize = 48;

/// A layer of the gateware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Block {
    /// Credit and BB_SC alone.
    Engine,
    /// The engine with framing, a receive buffer, link states, login and counters.
    Port,
    /// The port with the lab instruments and registers.
    Node,
    /// 8b/10b, alignment and an elastic buffer, for a raw transceiver. At 64 bits it is 64b/66b.
    LineCode,
    /// The same, with 8GFC's frame scrambling.
    ScramblingLineCode,
    /// The port behind AXI4-Lite, with its streams and registers on the user's clocks.
    Core,
    /// The adapter for a transceiver that does its own 8b/10b, or at 64 bits has its own gearboxes.
    Transceiver,
    /// The same, with 8GFC's frame scrambling.
    ScramblingTransceiver,
    /// The node with the line code, the lab's instruments and a UART, for a board of the user's own.
    Lab(LabBuild),
    /// The FCoE port, with a buffer of this many bytes.
    Pause(u32),
}

/// What a lab port must know of its board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabBuild {
    /// The link speed, in GFC.
    pub gfc: u32,
    /// The free-running clock.
    pub clock_hz: u32,
    /// The transceiver's latency, both ways together.
    pub transceiver_words: u8,
    /// Frames are scrambled and the fill word is ARBff, as at 8GFC.
    pub scrambling: bool,
}

/// A file to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// Its name, with no folder.
    pub name: String,
    /// Its text.
    pub content: String,
}

/// `block` as one Verilog file, whose module names all start with `prefix`, and a FuseSoC core for it.
///
/// # Errors
/// If `prefix` is not a Verilog identifier.
pub fn verilog(block: Block, buffers: NonZeroU16, prefix: &str) -> Result<[File; 2], ExportError> {
    verilog_at_width(block, buffers, prefix, Width::Bits32)
}

/// The same at either width. The engine, the lab port and the pause port have one form each, whatever `width` says.
///
/// # Errors
/// As [`verilog`].
pub fn verilog_at_width(
    block: Block,
    buffers: NonZeroU16,
    prefix: &str,
    width: Width,
) -> Result<[File; 2], ExportError> {
    check_prefix(prefix)?;
    let size = format!("{} bits, {buffers} buffers", width.bits());
    let (line_code, adapter) = (format!("{prefix}_line_code"), format!("{prefix}_transceiver"));
    let (design, description) = match block {
        Block::Engine => (export(&CreditEngine::default(), &format!("{prefix}_engine"))?, "credit engine".into()),
        Block::Port => (export(&Port::with_width(buffers, width), &format!("{prefix}_port"))?, format!("port, {size}")),
        Block::Node => {
            let mut options = NodeOptions::new(buffers);
            options.width = width;
            (export(&Node::new(options), &format!("{prefix}_node"))?, format!("port with lab instruments, {size}"))
        }
        Block::Lab(LabBuild { gfc, clock_hz, transceiver_words, scrambling }) => {
            let lab = LabPort::new(LabOptions { buffers, gfc, clock_hz, transceiver_words, scrambling });
            (export(&lab, &format!("{prefix}_lab"))?, format!("lab port at {gfc}GFC, {buffers} buffers"))
        }
        Block::LineCode | Block::ScramblingLineCode if width == Width::Bits64 => {
            (export(&LineCode64::default(), &line_code)?, "64b/66b line code".into())
        }
        Block::LineCode => (export(&LineCode::default(), &line_code)?, "8b/10b line code".into()),
        Block::ScramblingLineCode => {
            (export(&LineCode::scrambling(), &line_code)?, "8b/10b line code with frame scrambling".into())
        }
        Block::Core => (
            export(&Core::with_width(buffers, width), &format!("{prefix}_core"))?,
            format!("port on AXI4-Lite, {size}"),
        ),
        Block::Pause(bytes) => {
            (export(&PausePort::new(bytes), &format!("{prefix}_pause"))?, format!("over Ethernet port, {bytes} bytes"))
        }
        Block::Transceiver | Block::ScramblingTransceiver if width == Width::Bits64 => {
            (export(&TransceiverAdapter64::default(), &adapter)?, "64b/66b transceiver adapter".into())
        }
        Block::Transceiver => (export(&TransceiverAdapter::default(), &adapter)?, "transceiver adapter".into()),
        Block::ScramblingTransceiver => {
            (export(&TransceiverAdapter::scrambling(), &adapter)?, "transceiver adapter with frame scrambling".into())
        }
    };
    let (top, version) = (&design.name, env!("CARGO_PKG_VERSION"));
    let (fileset, used) = if block == Block::Core {
        let files = format!(
            "  constraints:\n    files:\n      - {top}.xdc: {{file_type: user}}\n      - {top}.sdc: {{file_type: user}}\n"
        );
        (files, "rtl, constraints")
    } else {
        (String::new(), "rtl")
    };
    let core = format!(
        "CAPI=2:
name: bbcredit:gateware:{top}:{version}
description: Fibre Channel {description}

filesets:
  rtl:
    files: [{top}.v]
    file_type: verilogSource
{fileset}
targets:
  default:
    filesets: [{used}]
  lint:
    filesets: [rtl]
    toplevel: {top}
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall]
"
    );
    Ok([File { name: format!("{top}.v"), content: design.source }, File { name: format!("{top}.core"), content: core }])
}

/// The register map as a C header, as JSON and as Markdown.
///
/// # Errors
/// If `prefix` is not an identifier.
pub fn register_map(prefix: &str) -> Result<[File; 3], ExportError> {
    check_prefix(prefix)?;
    let map = map::RegisterMap::new();
    let file = |ending, content| File { name: format!("{prefix}_registers.{ending}"), content };
    Ok([file("h", c_header::print(&map, prefix)), file("json", map.to_json()), file("md", markdown::print(&map))])
}

/// What goes with [`Block::Core`]: XDC and SDC constraints for its clock crossings, and its registers in SystemRDL.
///
/// # Errors
/// If `prefix` is not an identifier.
pub fn core_files(prefix: &str) -> Result<[File; 3], ExportError> {
    check_prefix(prefix)?;
    let top = format!("{prefix}_core");
    Ok([
        File { name: format!("{top}.xdc"), content: constraints::xdc(&top) },
        File { name: format!("{top}.sdc"), content: constraints::sdc() },
        File { name: format!("{prefix}_registers.rdl"), content: system_rdl::print(&map::RegisterMap::new(), &top) },
    ])
}

fn check_prefix(prefix: &str) -> Result<(), ExportError> {
    let usable = prefix.len() <= MAX_PREFIX_LENGTH
        && prefix.starts_with(|c: char| c.is_ascii_alphabetic())
        && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if usable { Ok(()) } else { Err(ExportError::Name(prefix.to_owned())) }
}
