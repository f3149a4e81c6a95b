//! The files that an integrator needs: Verilog, a FuseSoC core, constraints and the register map.

mod c_header;
mod constraints;
mod map;
mod markdown;
mod system_rdl;

use std::num::NonZeroU16;

use bbcredit_hdl::board::{LabOptions, LabPort};
use bbcredit_hdl::registers::node::Defaults;
use bbcredit_hdl::verilog::{Design, ExportError, export};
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

/// What the files of one design have in common.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Build<'a> {
    /// Receive buffers of a port, core or node.
    pub buffers: NonZeroU16,
    /// The start of every module's and file's name.
    pub prefix: &'a str,
    /// The engine, the lab port and the pause port have one form each, whatever this says.
    pub width: Width,
    /// Those of a core's or a node's registers.
    pub defaults: Defaults,
}

impl<'a> Build<'a> {
    /// At 32 bits, with the defaults for 2GFC.
    pub fn new(buffers: NonZeroU16, prefix: &'a str) -> Self {
        Self { buffers, prefix, width: Width::Bits32, defaults: Defaults::TABLE }
    }

    /// `block` as one Verilog file, and a FuseSoC core. A block with several clocks has XDC and SDC constraints too, and
    /// the core its registers in SystemRDL.
    ///
    /// # Errors
    /// If the prefix is not a Verilog identifier.
    pub fn files(&self, block: Block) -> Result<Vec<File>, ExportError> {
        let (design, description) = self.design(block)?;
        let crosses = !design.manifest.crossings.is_empty();
        let mut files = Vec::from(sources(&design, &description, crosses));
        files.extend(crosses.then(|| self.constraints(&design)).into_iter().flatten());
        files.extend((block == Block::Core).then(|| self.system_rdl(&design)));
        Ok(files)
    }

    /// The register map as a C header, as JSON and as Markdown.
    ///
    /// # Errors
    /// As [`Self::files`].
    pub fn register_map(&self) -> Result<[File; 3], ExportError> {
        let (prefix, map) = (self.prefix, map::RegisterMap::new(self.defaults));
        check_prefix(prefix)?;
        let file = |ending, content| File { name: format!("{prefix}_registers.{ending}"), content };
        Ok([file("h", c_header::print(&map, prefix)), file("json", map.to_json()), file("md", markdown::print(&map))])
    }

    fn constraints(&self, design: &Design) -> [File; 2] {
        let place = design.name.replacen(self.prefix, "bbcredit", 1);
        let file = |ending, content| File { name: format!("{}.{ending}", design.name), content };
        [file("xdc", constraints::xdc(design)), file("sdc", constraints::sdc(design, &place))]
    }

    fn system_rdl(&self, core: &Design) -> File {
        let content = system_rdl::print(&map::RegisterMap::new(self.defaults), &core.name);
        File { name: format!("{}_registers.rdl", self.prefix), content }
    }

    /// The block, and a few words on it.
    fn design(&self, block: Block) -> Result<(Design, String), ExportError> {
        let Self { buffers, prefix, width, defaults } = *self;
        check_prefix(prefix)?;
        let size = format!("{} bits, {buffers} buffers", width.bits());
        let (line_code, adapter) = (format!("{prefix}_line_code"), format!("{prefix}_transceiver"));
        Ok(match block {
            Block::Engine => (export(&CreditEngine::default(), &format!("{prefix}_engine"))?, "credit engine".into()),
            Block::Port => {
                (export(&Port::with_width(buffers, width), &format!("{prefix}_port"))?, format!("port, {size}"))
            }
            Block::Node => {
                let mut options = NodeOptions::new(buffers);
                (options.width, options.defaults) = (width, defaults);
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
                export(&Core::with_defaults(buffers, width, defaults), &format!("{prefix}_core"))?,
                format!("port on AXI4-Lite, {size}"),
            ),
            Block::Pause(bytes) => (
                export(&PausePort::new(bytes), &format!("{prefix}_pause"))?,
                format!("over Ethernet port, {bytes} bytes"),
            ),
            Block::Transceiver | Block::ScramblingTransceiver if width == Width::Bits64 => {
                (export(&TransceiverAdapter64::default(), &adapter)?, "64b/66b transceiver adapter".into())
            }
            Block::Transceiver => (export(&TransceiverAdapter::default(), &adapter)?, "transceiver adapter".into()),
            Block::ScramblingTransceiver => (
                export(&TransceiverAdapter::scrambling(), &adapter)?,
                "transceiver adapter with frame scrambling".into(),
            ),
        })
    }
}

/// The Verilog, and a FuseSoC core.
fn sources(design: &Design, description: &str, has_constraints: bool) -> [File; 2] {
    let (top, version) = (&design.name, env!("CARGO_PKG_VERSION"));
    let (fileset, used) = if has_constraints {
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
    [
        File { name: format!("{top}.v"), content: design.source.clone() },
        File { name: format!("{top}.core"), content: core },
    ]
}

/// `block` as one Verilog file, whose module names all start with `prefix`, and a FuseSoC core for it.
/// [`Build::files`] gives its constraints too.
///
/// # Errors
/// If `prefix` is not a Verilog identifier.
pub fn verilog(block: Block, buffers: NonZeroU16, prefix: &str) -> Result<[File; 2], ExportError> {
    verilog_at_width(block, buffers, prefix, Width::Bits32)
}

/// The same at either width.
///
/// # Errors
/// As [`verilog`].
pub fn verilog_at_width(
    block: Block,
    buffers: NonZeroU16,
    prefix: &str,
    width: Width,
) -> Result<[File; 2], ExportError> {
    let (design, description) = Build { width, ..Build::new(buffers, prefix) }.design(block)?;
    Ok(sources(&design, &description, block == Block::Core))
}

/// [`Build::register_map`], with the defaults for 2GFC.
///
/// # Errors
/// If `prefix` is not an identifier.
pub fn register_map(prefix: &str) -> Result<[File; 3], ExportError> {
    Build::new(NonZeroU16::MIN, prefix).register_map()
}

/// What goes with [`Block::Core`] at either width: XDC and SDC constraints, and its registers in SystemRDL.
///
/// # Errors
/// If `prefix` is not an identifier.
pub fn core_files(prefix: &str) -> Result<[File; 3], ExportError> {
    // The wider core has every crossing of the other.
    let build = Build { width: Width::Bits64, ..Build::new(NonZeroU16::MIN, prefix) };
    let core = build.design(Block::Core)?.0;
    let [xdc, sdc] = build.constraints(&core);
    Ok([xdc, sdc, build.system_rdl(&core)])
}

fn check_prefix(prefix: &str) -> Result<(), ExportError> {
    let usable = prefix.len() <= MAX_PREFIX_LENGTH
        && prefix.starts_with(|c: char| c.is_ascii_alphabetic())
        && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if usable { Ok(()) } else { Err(ExportError::Name(prefix.to_owned())) }
}
