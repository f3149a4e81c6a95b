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
mod renames;
mod source;
mod synthesis;
mod tables;
mod wiring;
mod wrapper;

use std::path::PathBuf;

use engine_bench::{ENGINE_MODULE, FIGURE_PINS, Interface, Rule, STROBE_PINS, Terms};
use tempfile::TempDir;
use verilator::{Model, Pin, Sources, Verilator, Watch, WatchedLibrary, user_folder};

pub use engine_bench::{Handshake, PowerUp};
pub use error::{Misfit, Remedy, RtlError};
#[cfg(feature = "sim")]
pub(crate) use hosting::in_view;
pub use pins::Role;
#[cfg(feature = "sim")]
pub(crate) use renames::parse_rename;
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
    is_for_link: bool,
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

    /// For a link, an engine with no `tx_credits` need not state its depth, and its interface is adapted to our port's.
    fn read_any(source: &Source, is_for_link: bool) -> Result<Self, RtlError> {
        source.validate()?;
        let files = Files::of(source)?;
        let (cache, scratch) = user_folder()?;
        let verilator = Verilator::find(&cache)?;
        let purpose = Purpose::Simulation { assertions: !source.no_assertions };
        let (mut texts, inputs) = files.flatten(&verilator, purpose)?;

        // A design's own `timescale comes later, and so wins.
        let mut arguments: Vec<_> =
            ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--timing", "--timescale", "1ns/1ps"].map(String::from).into();
        // It is legal to clock some bits of a variable and assign others.
        arguments.push("-Wno-BLKANDNBLK".into());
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

        let wiring = Wiring::of(&ports, source, is_for_link || source.credits.is_some())?;
        texts.push(("bbcredit_rtl.sv".into(), wrapper::verilog(source, &parameters, &wiring, is_for_link)));
        let sources = Sources {
            top: ENGINE_MODULE.into(),
            guest: Some(ENGINE_MODULE.into()),
            files: texts,
            arguments,
            ..Sources::default()
        };
        let rtl = Self {
            source: source.clone(),
            files,
            wiring,
            is_for_link,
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
        let (transmits, receives) = (wiring.has("frame_allowed"), wiring.has("rrdy_due"));
        if source.initial_grant
            && receives
            && !wiring.has("rx_credits")
            && source.credits.is_none()
            && !self.is_for_link
        {
            let problem =
                "an initial grant needs an `rx_credits` port, or else the one number of credits that is granted";
            return Err(RtlError::Ports(vec![Misfit { problem: problem.into(), remedy: Some(Remedy::FixedDepth) }]));
        }
        // In a link the login stands for the grant, which the peer's checkpoints would therefore not count.
        let has_bb_sc = wiring.has("bb_sc_n") && !(source.initial_grant && self.is_for_link);
        let sides = [transmits, transmits, receives, transmits, receives];
        let readies = STROBE_PINS.iter().enumerate().filter(|(_, pin)| wiring.is_shared(pin));
        Ok(Terms {
            transmits,
            receives,
            drops: wiring.has("frame_dropped"),
            max_bb_sc_n: if has_bb_sc { max_bb_sc_n } else { 0 },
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
            interface: Interface {
                handshake: source.handshake,
                initial_grant: source.initial_grant,
                word_spacing: source.word_spacing,
                reset_cycles: source.reset_cycles.unwrap_or(source.max_latency + 1),
                max_hold: source.max_hold.unwrap_or(0),
                power_up: source.power_up,
                shared_ready: readies.map(|(bit, _)| 1 << bit).sum(),
                figures: std::array::from_fn(|pin| sides[pin] && wiring.has(FIGURE_PINS[pin])),
            },
        })
    }

    /// A model from `library`, which holds this design, with its unknown values drawn from `seed`.
    pub fn power_up(&self, library: &WatchedLibrary, seed: u64) -> (Model, Watch) {
        let patience = std::time::Duration::from_secs_f64(self.source.timeout.seconds());
        // From a random state a design is not let stop itself, so this one shows whether it refuses its parameters.
        let (mut model, watch) = library.instantiate(patience);
        model.settle();
        if watch.take_news(&mut model, &mut Default::default()).is_some() {
            return library.instantiate(patience);
        }
        library.power_up(patience, &library.draw(seed, self.source.power_up == PowerUp::Zero))
    }

    /// Compiles the design under the module `top`, whose text is `verilog`, with counts of its lines and branches.
    pub(crate) fn load(&self, top: &str, verilog: &str, pins: &[Pin]) -> Result<WatchedLibrary, RtlError> {
        let mut sources = Sources { top: top.into(), ..self.sources.clone() };
        // Verilator would otherwise move a branch's count past the assignments that its condition reads.
        sources.arguments.extend(["--coverage-line", "-fno-split", "-fno-reorder"].map(String::from));
        sources.files.push((format!("{top}.sv"), format!("`timescale 1ns/1ps\n{verilog}")));
        self.verilator.load_watched(&sources, pins, false).map_err(|error| self.files.with_whole_names(error))
    }
}
