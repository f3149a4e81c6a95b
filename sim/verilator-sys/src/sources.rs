//! What Verilator needs of a design. The build script includes this file too.

use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::idle::Idle;
use bbcredit_hdl::verilog::netlist::Signal;
use bbcredit_hdl::verilog::{self, Design, ExportError, export, flatten};
use skipping::{Drive, Profile, Skipping};
use verilator::{Pin, Sources};

use crate::models::Recipe;

/// Which Verilog of the gateware a model runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// One that skips the logic whose inputs stood still.
    Skipping,
    /// The very text that is synthesized. It gives the same results, much more slowly.
    Plain,
}

fn pins(pins: &[verilog::Pin]) -> Vec<Pin> {
    pins.iter().map(|pin| Pin::new(&pin.name, pin.width, pin.is_input)).collect()
}

pub fn plain(design: &Design) -> (Sources, Vec<Pin>) {
    (Sources::single(&design.name, &design.source), pins(&design.pins))
}

pub fn skipping(design: &Skipping) -> (Sources, Vec<Pin>) {
    let (called_clocks, paths) = (design.clocks.clone(), design.paths.clone());
    let arguments = skipping::VERILATOR_ARGUMENTS.map(String::from).into();
    (Sources { called_clocks, paths, arguments, ..Sources::single(&design.name, &design.source) }, pins(&design.pins))
}

/// `block` with its manifest, so that the simulator can leap over its idle time.
pub fn of_block(
    block: &dyn Block,
    name: &str,
    form: Form,
    profile: &Profile,
) -> Result<(Sources, Vec<Pin>), ExportError> {
    let netlist = flatten(block, None)?;
    let (sources, pins) = match form {
        Form::Plain => {
            // Verilator keeps some nets too, which move with the timers. A memory may be in columns, named for their low bits.
            let columns = |it: &Signal| {
                it.depth.map_or(0..0, |_| 0..it.width).map(|low| format!("{}_{low}", it.name)).collect::<Vec<_>>()
            };
            let state = netlist.signals.iter().flat_map(|it| columns(it).into_iter().chain([it.name.clone()]));
            let (sources, pins) = plain(&export(block, name)?);
            (Sources { paths: state.map(|path| (path.clone(), path)).collect(), ..sources }, pins)
        }
        Form::Skipping => skipping(&skipping::skipping(&netlist, profile, name, Drive::Calls)),
    };
    let manifest = serde_json::to_string(&Idle::of(&netlist)).expect("its keys are strings");
    Ok((Sources { manifest, ..sources }, pins))
}

pub fn of_model(recipe: Recipe, form: Form) -> (Sources, Vec<Pin>) {
    let profile = Profile::of_model(recipe.nearest());
    of_block(&*recipe.block(), &recipe.name(), form, &profile).expect("the tests export every model")
}
