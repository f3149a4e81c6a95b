//! Our gateware with the user's design inside it, or with its own signals in view.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::io;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use bbcredit_hdl::guest::{Figures, GUEST_MODULE, Guest, GuestEngine};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::{self, Design, ExportError, export, export_hosting};
use bbcredit_hdl::{Demands, Layer, PortSpec};
use engine_bench::Terms;
use verilator::{Pin, Sources, Verilator, WatchedLibrary, user_folder};

use super::{Role, Rtl, RtlError, Source};

/// Each design that has been read, and when its files had last changed.
type Known = (Arc<Rtl>, Vec<Option<SystemTime>>);

/// The models of one design, by the name of their top module and whether all their signals are in view.
/// A build that has failed is not tried again for each run of a suite.
pub(super) type Libraries = Mutex<BTreeMap<(String, bool), Result<WatchedLibrary, String>>>;

fn loaded(
    libraries: &Libraries,
    key: (&str, bool),
    load: impl FnOnce() -> Result<WatchedLibrary, RtlError>,
) -> Result<WatchedLibrary, RtlError> {
    let (mut libraries, key) = (libraries.lock().unwrap_or_else(PoisonError::into_inner), (key.0.to_owned(), key.1));
    if let Some(known) = libraries.get(&key) {
        return known.clone().map_err(RtlError::Invalid);
    }
    let loaded = load();
    libraries.insert(key, loaded.as_ref().cloned().map_err(ToString::to_string));
    loaded
}

/// The Verilog and the pins of what `export` gives. That takes most of a second, and changes only with this program and `key`.
fn exported(
    verilator: &Verilator,
    key: impl Hash,
    export: impl FnOnce() -> Result<(String, Vec<verilog::Pin>), ExportError>,
) -> Result<(String, Vec<Pin>), RtlError> {
    let text = verilator.remember("gateware", key, || {
        let (source, pins) = export().map_err(io::Error::other)?;
        let pins: Vec<_> = pins.iter().map(|pin| (&pin.name, pin.width, pin.is_input)).collect();
        Ok(serde_json::to_string(&(source, pins))?)
    })?;
    let (source, pins): (_, Vec<(String, _, _)>) = serde_json::from_str(&text).map_err(io::Error::from)?;
    Ok((source, pins.iter().map(|(name, width, is_input)| Pin::new(name, *width, *is_input)).collect()))
}

/// A model of our own `block` whose every signal can go into a waveform.
pub(crate) fn in_view(name: &str, block: impl FnOnce() -> Box<dyn Block>) -> Result<WatchedLibrary, RtlError> {
    static LIBRARIES: Libraries = Mutex::new(BTreeMap::new());
    loaded(&LIBRARIES, (name, true), || {
        let (cache, _scratch) = user_folder()?;
        let verilator = Verilator::find(&cache)?;
        let (verilog, pins) = exported(&verilator, name, || export(&*block(), name).map(|it| (it.source, it.pins)))?;
        let mut sources = Sources::single(name, &verilog);
        sources.arguments = ["--timescale", "1ns/1ns"].map(String::from).into();
        Ok(verilator.load_watched(&sources, &pins, true)?)
    })
}

impl Rtl {
    /// The design as a link or a board takes it. It is read once for all the runs of a program, unless a file changes.
    pub fn for_link(source: &Source) -> Result<Arc<Self>, RtlError> {
        static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());
        let times =
            |rtl: &Self| rtl.inputs.iter().map(|file| file.metadata().and_then(|it| it.modified()).ok()).collect();
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|(rtl, then): &Known| rtl.source != *source || *then == (times(rtl) as Vec<_>));
        if let Some((rtl, _)) = known.iter().find(|(rtl, _)| rtl.source == *source) {
            return Ok(Arc::clone(rtl));
        }
        let rtl = Arc::new(Self::read_any(source, true)?);
        known.push((Arc::clone(&rtl), times(&rtl)));
        Ok(rtl)
    }

    /// What our gateware must know of it.
    pub(crate) fn guest(&self) -> Result<Guest, RtlError> {
        let (Terms { latency, max_credits, max_bb_sc_n, transmits, receives, drops, interface, .. }, width) =
            (self.terms()?, self.wiring.data_width);
        let shows = Figures {
            tx_credit_remaining: transmits && self.has_pin("tx_credit_remaining"),
            tx_reached_zero: transmits && self.has_pin("tx_reached_zero"),
            rx_reached_zero: receives && self.has_pin("rx_reached_zero"),
            bb_scr_credits_restored: transmits && self.has_pin("bb_scr_credits_restored"),
            bb_scs_credits_resent: receives && self.has_pin("bb_scs_credits_resent"),
        };
        let further_lanes = (0..3).filter(|lane| self.has_pin(&format!("lane_{lane}_s_axis_tdata")));
        Ok(match self.role() {
            Role::Engine => {
                let (latency, word_spacing, reset_cycles) =
                    (latency as u8, interface.word_spacing as u8, interface.reset_cycles as u16);
                Guest::Engine(GuestEngine {
                    latency,
                    word_spacing,
                    reset_cycles,
                    max_credits,
                    max_bb_sc_n,
                    transmits,
                    receives,
                    drops,
                    shows,
                })
            }
            Role::Buffer => Guest::Buffer { width, max_credits },
            Role::Port => Guest::Port { width, lanes: 1 + further_lanes.count() },
        })
    }

    /// The same, where it must be a part of our port.
    pub(crate) fn as_part(&self) -> Result<Guest, RtlError> {
        if self.role() == Role::Port {
            let top = &self.source.top;
            return Err(RtlError::Invalid(format!(
                "{top} is a whole port, and only an engine or a buffer fits in ours"
            )));
        }
        self.guest()
    }

    /// The module that gives it our pins.
    pub(crate) fn wrapper(&self) -> &str {
        self.sources.files.last().map_or("", |(_, text)| text)
    }

    /// Whether some port of the design serves as our pin of this name.
    pub(crate) fn has_pin(&self, name: &str) -> bool {
        self.wiring.has(name)
    }

    /// `spec` with this design in it. Without one, it is a board's port, of which only the sizes differ.
    fn hosted_in(&self, spec: Option<PortSpec>) -> Result<PortSpec, RtlError> {
        let mut spec = spec.unwrap_or(PortSpec::new(NonZeroU16::MIN));
        spec.guest = Some(self.guest()?);
        Ok(spec)
    }

    /// The model of `recipe`, with this design at each port that is `chosen`. Its waveform has the design's signals, and
    /// with `in_view` ours too.
    #[cfg(feature = "sim")]
    pub(crate) fn model_in(
        &self,
        recipe: bbcredit_sim::Recipe,
        chosen: &[bool],
        in_view: bool,
    ) -> Result<WatchedLibrary, RtlError> {
        let (name, block) = (&recipe.name(), || recipe.block());
        loaded(&self.libraries, (name, in_view), || {
            let spec = if let bbcredit_sim::Recipe::Node(spec) = recipe { Some(spec) } else { None };
            let (top, spec) = (format!("bbcredit_{name}"), self.hosted_in(spec)?);
            use bbcredit_sim::Form;
            use skipping::{Drive, Profile};
            let skips = !in_view && Form::chosen() == Form::Skipping;
            let export = || {
                if !skips {
                    return export_hosting(&*block(), &top, spec, chosen).map(|it| (it.source, it.pins));
                }
                let netlist = verilog::flatten(&*block(), Some((spec, chosen)))?;
                let design = skipping::skipping(&netlist, &Profile::of_model(recipe.nearest()), &top, Drive::Clock);
                Ok((design.source, design.pins))
            };
            let (verilog, pins) = exported(&self.verilator, (&top, spec, chosen, skips), export)?;
            let mut sources = Sources { top, ..self.sources.clone() };
            sources.arguments.extend(skipping::VERILATOR_ARGUMENTS.iter().filter(|_| skips).map(ToString::to_string));
            // Of our own signals, Verilator then keeps only those that the logic needs.
            let scopes = format!("tracing_on -scope \"*.{GUEST_MODULE}.*\"\ntracing_on -scope \"clock\"\n");
            let view = format!("`verilator_config\ntracing_off -scope \"*\"\n{scopes}");
            sources.files.splice(0..0, (!in_view).then(|| ("view.vlt".into(), view)));
            sources.files.push(("ours.v".into(), format!("`timescale 1ns/1ps\n{verilog}")));
            self.verilator.load_watched(&sources, &pins, true).map_err(|error| self.files.with_whole_names(error))
        })
    }

    /// A board's design with this one at the ports that its source names, as Verilog that needs nothing else.
    pub fn synthesized_in(&self, block: &dyn Block, name: &str, ports: usize) -> Result<Design, RtlError> {
        let chosen = self.board_ports(ports)?;
        let design = export_hosting(block, name, self.hosted_in(None)?, &chosen);
        let (mut design, scratch) = (design.map_err(crate::fpga::FpgaError::from)?, tempfile::tempdir()?);
        // State starts at zero, as it does in the simulation.
        let script = "delete t:$print t:$check; proc; opt_clean; memory -nomap; setundef -zero -init; bwmuxmap; write_verilog -noattr guest.v";
        self.run_yosys(scratch.path(), GUEST_MODULE, "", script)?;
        design.source += &std::fs::read_to_string(scratch.path().join("guest.v"))?;
        Ok(design)
    }

    /// For each of a board's `ports`, whether it gets this design.
    pub(crate) fn board_ports(&self, ports: usize) -> Result<Vec<bool>, RtlError> {
        let invalid = |problem: String| Err(RtlError::Invalid(problem));
        self.as_part()?;
        let refusal = self.hosted_in(None)?.check(Layer::Lab, Demands::default());
        refusal.map_err(|refusal| RtlError::Invalid(refusal.to_string()))?;
        let names = &["a", "b"][..ports];
        let places: Vec<_> = self.source.places().collect();
        if let Some(unknown) = places.iter().find(|place| **place != "all" && !names.contains(place)) {
            return invalid(format!("the board has no port {unknown:?}"));
        }
        Ok(names.iter().map(|name| places.contains(name) || places.contains(&"all")).collect())
    }
}
