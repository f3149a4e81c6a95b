//! The steps from Verilog to a bitstream.

use std::fs;
use std::path::{Path, PathBuf};

use bbcredit_hdl::verilog::Design;

use super::report::{Report, UNCONSTRAINED_MHZ};
use super::tools::run;
use super::{FpgaError, Toolchain};
use crate::files::{Kind, WriteError, write_all_as};

/// What the tools write into the working folder.
const TOOL_FILES: [&str; 8] = [
    "yosys.log",
    "netlist.json",
    "nextpnr.log",
    "routed.config",
    "report.json",
    "ecppack.log",
    "packed.bit",
    "packed.svf",
];

/// An ECP5 in the 381-ball package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub(super) name: &'static str,
    pub(super) flag: &'static str,
    pub(super) grade: &'static str,
}

impl Part {
    /// The Versa's FPGA.
    pub const VERSA: Self = Self { name: "LFE5UM5G-45F-8", flag: "--um5g-45k", grade: "8" };
    /// The same size and speed grade, of the plain family.
    pub const PLAIN_45F: Self = Self { name: "LFE5U-45F-8", flag: "--45k", grade: "8" };

    /// Its part number, with the speed grade.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// A design and where it is to go.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The Verilog.
    pub design: Design,
    /// The FPGA.
    pub part: Part,
    /// Pins and clocks, in Lattice's LPF format.
    pub constraints: String,
    /// Whether a port with no pin in the constraints may go anywhere.
    pub free_pins: bool,
    /// Give up some clock rate for fewer LUTs and a quicker placement.
    pub compact: bool,
}

impl Job {
    /// A block on its own, with pins anywhere and each input named `...clock` aiming at `mhz`.
    ///
    /// Only paths between its own registers are timed, and it cannot have more ports than the package has pins.
    pub fn block(design: Design, part: Part, mhz: f64) -> Self {
        let clocks = design.pins.iter().filter(|pin| pin.is_input && pin.name.ends_with("clock"));
        let constraints = clocks.map(|pin| format!("FREQUENCY PORT \"{}\" {mhz} MHZ;\n", pin.name)).collect();
        Self { design, part, constraints, free_pins: true, compact: false }
    }
}

/// A synthesized design in its working folder.
#[derive(Debug)]
pub struct Flow {
    tools: Toolchain,
    folder: PathBuf,
    part: Part,
    free_pins: bool,
}

impl Toolchain {
    /// Synthesizes `job` in `folder`, which is made if need be and keeps the sources and logs.
    ///
    /// # Errors
    /// If the folder cannot be written, holds files of the user's by those names, or Yosys fails.
    pub fn synthesize(&self, job: &Job, folder: &Path) -> Result<Flow, FpgaError> {
        fs::create_dir_all(folder).map_err(|error| FpgaError::Io(folder.into(), error))?;
        let sources = [("design.v", &job.design.source), ("design.lpf", &job.constraints)];
        let sources = sources.map(|(name, text)| (folder.join(name), text));
        // The tools' files have no mark. They are ours if our sources are beside them.
        let foreign = TOOL_FILES.iter().map(|name| folder.join(name)).find(|path| path.exists());
        if let Some(path) = foreign.filter(|_| !sources.iter().any(|(path, _)| path.exists())) {
            return Err(WriteError::IsForeign(path, "working file").into());
        }
        write_all_as(Kind::Generated, &sources)?;
        let effort = if job.compact { "-nowidelut" } else { "" };
        let script = format!("read_verilog design.v; synth_ecp5 {effort} -top {} -json netlist.json", job.design.name);
        run(&self.yosys, &["-p", &script], folder, "yosys.log")?;
        Ok(Flow { tools: self.clone(), folder: folder.into(), part: job.part, free_pins: job.free_pins })
    }
}

impl Flow {
    /// Places and routes. Missed timing is no error here: see [`Report::problems`].
    ///
    /// # Errors
    /// If nextpnr fails, as when the design does not fit.
    pub fn place_and_route(&self, seed: u32) -> Result<Report, FpgaError> {
        let Part { flag, grade, .. } = self.part;
        let free_pins = if self.free_pins { "--lpf-allow-unconstrained" } else { "" };
        let arguments = format!(
            "{flag} --package CABGA381 --speed {grade} --seed {seed} --freq {UNCONSTRAINED_MHZ} --timing-allow-fail \
             {free_pins} --json netlist.json --lpf design.lpf --textcfg routed.config --report report.json"
        );
        run(&self.tools.nextpnr, &arguments.split_whitespace().collect::<Vec<_>>(), &self.folder, "nextpnr.log")?;
        Report::parse(&self.read("report.json")?).map_err(|e| FpgaError::Report(self.folder.join("report.json"), e))
    }

    /// Packs what was last routed, and returns the contents of a `.bit` file and of an `.svf` file.
    ///
    /// # Errors
    /// If ecppack fails.
    pub fn pack(&self) -> Result<(Vec<u8>, Vec<u8>), FpgaError> {
        let arguments = ["--compress", "--svf", "packed.svf", "routed.config", "packed.bit"];
        run(&self.tools.ecppack, &arguments, &self.folder, "ecppack.log")?;
        Ok((marked(&self.read("packed.bit")?), self.read("packed.svf")?))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, FpgaError> {
        let path = self.folder.join(name);
        fs::read(&path).map_err(|error| FpgaError::Io(path, error))
    }
}

/// A bitstream opens with comments, each ended by a zero, between FF 00 and FF. Ours comes first.
fn marked(bitstream: &[u8]) -> Vec<u8> {
    let rest = bitstream.strip_prefix(b"\xff\0").map_or_else(|| [b"\xff", bitstream].concat(), Vec::from);
    [&b"\xff\0Built by bbcredit\0"[..], &rest].concat()
}
