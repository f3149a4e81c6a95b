//! Synthesis, place and route for the Lattice ECP5, with Yosys, nextpnr and ecppack.
//!
//! ```no_run
//! use bbcredit::fpga::{Job, Part, Toolchain};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let design = bbcredit_hdl::verilog::export(&bbcredit_hdl::CreditEngine::default(), "engine")?;
//! let job = Job::block(design, Part::VERSA, 250.0);
//! let flow = Toolchain::find()?.synthesize(&job, "build".as_ref())?;
//! for seed in 1..=3 {
//!     let report = flow.place_and_route(seed)?;
//!     println!("{} LUT4, {} MHz", report.area.lut4.used, report.clocks[0].achieved_mhz);
//! }
//! # Ok(()) }
//! ```

mod boards;
mod flow;
mod report;
pub(crate) mod tools;

use std::io;
use std::path::PathBuf;

pub use boards::{Board, MODELS, Model, NoSuchBuild};
pub use flow::{Flow, Job, Part};
pub use report::{Area, ClockRate, Report, Usage};
pub use tools::Toolchain;

/// Why a design could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FpgaError {
    /// Neither a recent native build of a tool nor its YoWASP build is on the path.
    #[error("neither {wanted} nor yowasp-{tool} is installed")]
    ToolMissing {
        /// The native program.
        tool: &'static str,
        /// The same, with the oldest version that will do.
        wanted: String,
    },
    /// A tool ended with an error.
    #[error("{tool} failed: {problem} (see {})", log.display())]
    ToolFailed {
        /// The program.
        tool: String,
        /// Its own words.
        problem: String,
        /// All that it printed.
        log: PathBuf,
    },
    /// nextpnr's report is not as expected.
    #[error("cannot understand {}", .0.display())]
    Report(PathBuf, #[source] serde_json::Error),
    /// A working file could not be used.
    #[error("cannot use {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// A working file is not ours to replace.
    #[error(transparent)]
    Write(#[from] crate::files::WriteError),
    /// The gateware has no Verilog form.
    #[error(transparent)]
    Export(#[from] bbcredit_hdl::verilog::ExportError),
}
