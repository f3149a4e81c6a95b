//! The files that an integrator needs: Verilog, a FuseSoC core, constraints, the register map and a driver.

mod c_driver;
mod c_header;
mod constraints;
mod guest;
mod map;
mod markdown;
mod partner;
mod system_rdl;
mod template;

use bbcredit_hdl::board::{LabOptions, LabPort};
use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::verilog::{Design, ExportError, export, export_hosting};
use bbcredit_hdl::{
    Core, CreditEngine, Demands, Layer, LineCode, LineCode64, Node, PausePort, Port, PortSpec, Rate, Refusal,
    TransceiverAdapter, TransceiverAdapter64, Width,
};

use crate::units::Speed;
use map::RegisterMap;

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
    /// The receive buffer alone.
    Buffer,
    /// A node and a fibre, as the far end in a test bench.
    Partner,
}

/// Why a block's files cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GenerateError {
    /// There can be no such port.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The prefix is not a Verilog identifier.
    #[error(transparent)]
    Export(#[from] ExportError),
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
    /// The port. A smaller block takes from it what applies: the line code its width, and the engine nothing.
    pub spec: PortSpec,
    /// The start of every module's and file's name.
    pub prefix: &'a str,
    /// The SystemVerilog that gives the user's design our pins.
    wrapper: Option<&'a str>,
    /// The speed for which the driver sets a core up by default, and at which a partner runs.
    pub speed: Speed,
}

impl<'a> Build<'a> {
    /// For the blocks of this port.
    pub fn new(spec: PortSpec, prefix: &'a str) -> Self {
        Self { spec, prefix, wrapper: None, speed: if spec.width == Width::Bits64 { Speed::G16 } else { Speed::G2 } }
    }

    /// `block` as one Verilog file, and a FuseSoC core. A block with several clocks has XDC and SDC constraints too, and
    /// the core its registers in SystemRDL and its driver in C.
    ///
    /// # Errors
    /// If there can be no such port, or the prefix is not a Verilog identifier.
    pub fn files(&self, block: Block) -> Result<Vec<File>, GenerateError> {
        let (mut design, description) = self.design(block)?;
        let wrapper = self.wrapper.and_then(|wrapper| guest::join(&mut design, wrapper));
        let crosses = !design.manifest.crossings.is_empty();
        let mut files = Vec::from(sources(&design, &description, crosses, wrapper.as_ref()));
        files.extend(wrapper);
        files.extend(crosses.then(|| self.constraints(&design)).into_iter().flatten());
        if block == Block::Core {
            files.push(self.system_rdl(&design));
            files.extend(c_driver::files(self));
        }
        Ok(files)
    }

    /// The register map as a C header, as JSON and as Markdown.
    ///
    /// # Errors
    /// If the prefix is not an identifier.
    pub fn register_map(&self) -> Result<[File; 3], ExportError> {
        self.printed(&RegisterMap::new(self.spec.defaults))
    }

    /// The same, with only the registers that a core has.
    ///
    /// # Errors
    /// If the prefix is not an identifier.
    pub fn core_register_map(&self) -> Result<[File; 3], ExportError> {
        self.printed(&RegisterMap::of_core(self.spec))
    }

    fn printed(&self, map: &RegisterMap) -> Result<[File; 3], ExportError> {
        let prefix = self.prefix;
        check_prefix(prefix)?;
        let file = |ending, content| File { name: format!("{prefix}_registers.{ending}"), content };
        Ok([file("h", c_header::print(map, prefix)), file("json", map.to_json()), file("md", markdown::print(map))])
    }

    fn constraints(&self, design: &Design) -> [File; 2] {
        let place = design.name.replacen(self.prefix, "bbcredit", 1);
        let file = |ending, content| File { name: format!("{}.{ending}", design.name), content };
        [file("xdc", constraints::xdc(design)), file("sdc", constraints::sdc(design, &place))]
    }

    fn system_rdl(&self, core: &Design) -> File {
        let content = system_rdl::print(&RegisterMap::of_core(self.spec), &core.name);
        File { name: format!("{}_registers.rdl", self.prefix), content }
    }

    /// The block, and a few words on it.
    fn design(&self, block: Block) -> Result<(Design, String), GenerateError> {
        let Self { mut spec, prefix, .. } = *self;
        let PortSpec { buffers, width, .. } = spec;
        check_prefix(prefix)?;
        let lanes = spec.lanes.map_or(String::new(), |lanes| format!(" in each of {} lanes", lanes.get()));
        let end_to_end = if spec.end_to_end { ", end-to-end credit" } else { "" };
        let size = format!("{} bits, {buffers} buffers{lanes}{end_to_end}", width.bits());
        let hosting = |block: &dyn bbcredit_hdl::prelude::Block, name: &str| {
            export_hosting(block, &format!("{prefix}_{name}"), self.spec, &[true])
        };
        let (line_code, adapter) = (format!("{prefix}_line_code"), format!("{prefix}_transceiver"));
        Ok(match block {
            Block::Engine => (export(&CreditEngine::default(), &format!("{prefix}_engine"))?, "credit engine".into()),
            Block::Port => (hosting(&Port::of(spec), "port")?, format!("port, {size}")),
            Block::Node => (hosting(&Node::new(spec), "node")?, format!("port with lab instruments, {size}")),
            Block::Partner => (partner::design(self)?, format!("far end for a test bench, {size}")),
            Block::Lab(LabBuild { gfc, clock_hz, transceiver_words, scrambling }) => {
                let mut demands = Demands::default();
                (demands.speed, demands.free_clock_hz) = (Some(Rate::FibreChannel(gfc)), Some(clock_hz));
                spec.check(Layer::Lab, demands)?;
                let lab = LabPort::new(LabOptions { buffers, gfc, clock_hz, transceiver_words, scrambling });
                (hosting(&lab, "lab")?, format!("lab port at {gfc}GFC, {buffers} buffers"))
            }
            Block::LineCode | Block::ScramblingLineCode if width == Width::Bits64 => {
                (export(&LineCode64::default(), &line_code)?, "64b/66b line code".into())
            }
            Block::LineCode => (export(&LineCode::default(), &line_code)?, "8b/10b line code".into()),
            Block::ScramblingLineCode => {
                (export(&LineCode::scrambling(), &line_code)?, "8b/10b line code with frame scrambling".into())
            }
            Block::Core => (hosting(&Core::of(spec), "core")?, format!("port on AXI4-Lite, {size}")),
            Block::Pause(bytes) => {
                spec.pause = true;
                spec.check(Layer::Port, Demands::default())?;
                let design = export(&PausePort::new(bytes), &format!("{prefix}_pause"))?;
                (design, format!("over Ethernet port, {bytes} bytes"))
            }
            Block::Buffer => (
                export(&ReceiveBuffer::with_width(buffers.get().into(), width), &format!("{prefix}_buffer"))?,
                format!("receive buffer, {} bits, {buffers} buffers", width.bits()),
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
fn sources(design: &Design, description: &str, has_constraints: bool, wrapper: Option<&File>) -> [File; 2] {
    let wrapper = wrapper.map_or(String::new(), |it| format!(", {{{}: {{file_type: systemVerilogSource}}}}", it.name));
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
    files: [{top}.v{wrapper}]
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

fn check_prefix(prefix: &str) -> Result<(), ExportError> {
    let usable = prefix.len() <= MAX_PREFIX_LENGTH
        && prefix.starts_with(|c: char| c.is_ascii_alphabetic())
        && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if usable { Ok(()) } else { Err(ExportError::Name(prefix.to_owned())) }
}
