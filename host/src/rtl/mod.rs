//! Someone's own Verilog or SystemVerilog: a credit engine, a receive buffer or a whole port.
//!
//! [`Rtl::read`] turns the files into one self-contained design, under a top module with our pin names.
//! Checks, links, proofs and bitstreams all start from that.

mod error;
mod file_list;
mod filter;
mod flatten;
mod hosting;
mod pins;
mod source;
mod synthesis;
mod wiring;
mod wrapper;

use std::path::PathBuf;

use engine_bench::{Rule, Terms};
use tempfile::TempDir;
use verilator::{Pin, Sources, Verilator, WatchedLibrary, user_folder};

pub use error::{Misfit, Remedy, RtlError};
#[cfg(feature = "sim")]
pub(crate) use hosting::in_view;
pub use pins::Role;
pub use source::Source;
pub(crate) use synthesis::yosys;
pub use verilator::{BuildError, Halt};

use file_list::Files;
use filter::Purpose;
use wiring::Wiring;

/// A design whose ports fit.
pub struct Rtl {
    source: Source,
    files: Files,
    wiring: Wiring,
    /// The design's own files, ready for Verilator, and last the module with our pin names.
    sources: Sources,
    inputs: Vec<PathBuf>,
    verilator: Verilator,
    cache: PathBuf,
    libraries: hosting::Libraries,
    _scratch: Option<TempDir>,
}

impl Rtl {
    /// Reads the design. Needs Verilator 5 and a C++ compiler, whose work is kept in the user's cache folder.
    pub fn read(source: &Source) -> Result<Self, RtlError> {
        Self::read_any(source, false)
    }

    /// With `any_depth`, an engine with no `tx_credits` need not state its depth.
    fn read_any(source: &Source, any_depth: bool) -> Result<Self, RtlError> {
        source.validate()?;
        let files = Files::of(source)?;
        let (cache, scratch) = user_folder()?;
        let verilator = Verilator::find(&cache)?;
        let purpose = Purpose::Simulation { assertions: !source.no_assertions };
        let (mut texts, inputs) = files.flatten(&verilator, purpose)?;

        // A design's own `timescale comes later, and so wins.
        let mut arguments: Vec<_> =
            ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--timing", "--timescale", "1ns/1ps"].map(String::from).into();
        arguments.extend((!source.no_assertions).then(|| "--assert".into()));
        arguments.extend(files.arguments.iter().cloned());
        let parameters = source::parameters(&files.parameters)?;
        let mut alone = Sources {
            top: source.top.clone(),
            files: texts.clone(),
            arguments: arguments.clone(),
            ..Sources::default()
        };
        alone.arguments.extend(parameters.iter().map(|(name, value)| format!("-G{name}={value}")));
        let ports = verilator.ports(&alone).map_err(|error| files.with_whole_names(error))?;

        let wiring = Wiring::of(&ports, source, any_depth || source.credits.is_some())?;
        texts.push(("bbcredit_rtl.sv".into(), wrapper::verilog(&source.top, &parameters, &wiring)));
        let sources =
            Sources { top: engine_bench::ENGINE_MODULE.into(), files: texts, arguments, ..Sources::default() };
        let rtl = Self {
            source: source.clone(),
            files,
            wiring,
            sources,
            inputs,
            verilator,
            cache,
            libraries: Default::default(),
            _scratch: scratch,
        };
        rtl.terms()?;
        Ok(rtl)
    }

    /// What it was read from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Every file that was read, included ones too.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// What its pins make it.
    pub fn role(&self) -> Role {
        self.wiring.role
    }

    /// What an engine has, and what it is held to. Limits that were not given follow from its ports' widths.
    pub fn terms(&self) -> Result<Terms, RtlError> {
        let Self { source, wiring, .. } = self;
        let limit = |pins: &[&str], given: Option<u16>, most: u16| {
            let holds =
                |pin: &&str| wiring.width(pin).map(|width| (u16::MAX >> 16u32.saturating_sub(width), pin.to_string()));
            match (pins.iter().filter_map(holds).min(), given) {
                (Some((holds, pin)), Some(given)) if given > holds => Err(RtlError::Invalid(format!(
                    "the port for {pin} holds no more than {holds}, so it cannot take {given}"
                ))),
                (holds, given) => Ok(given.unwrap_or(holds.map_or(most, |(holds, _)| holds.min(most)))),
            }
        };
        let max_bb_sc_n = limit(&["bb_sc_n"], source.max_bb_sc_n.map(u16::from), 15)? as u8;
        Ok(Terms {
            transmits: wiring.has("frame_allowed"),
            receives: wiring.has("rrdy_due"),
            drops: wiring.has("frame_dropped"),
            max_bb_sc_n: if wiring.has("bb_sc_n") { max_bb_sc_n } else { 0 },
            max_credits: limit(&["tx_credits", "rx_credits"], source.credits.or(source.max_credits), u16::MAX)?,
            fixed_credits: source.credits.is_some(),
            latency: source.max_latency,
            waived: Rule::ALL
                .iter()
                .copied()
                .filter(|rule| source.waive.iter().any(|name| name == rule.name()))
                .collect(),
            assertions: !source.no_assertions,
            timeout: std::time::Duration::from_secs_f64(source.timeout.seconds()),
        })
    }

    /// Compiles the design under the module `top`, whose text is `verilog`.
    pub(crate) fn load(&self, top: &str, verilog: &str, pins: &[Pin]) -> Result<WatchedLibrary, RtlError> {
        let mut sources = Sources { top: top.into(), ..self.sources.clone() };
        sources.files.push((format!("{top}.sv"), format!("`timescale 1ns/1ps\n{verilog}")));
        self.verilator.load_watched(&sources, pins, false).map_err(|error| self.files.with_whole_names(error))
    }
}
