//! What Verilator needs of a design. The build script includes this file too.

use bbcredit_hdl::verilog::{self, Design, export, flatten};
use skipping::{Drive, Profile, Skipping};
use verilator::{Pin, Sources};

use crate::models::Recipe;

/// The leap reads each timer's limit, which Verilator would otherwise merge with whatever drives it.
const KEPT_NETS: &str = "`verilator_config\npublic_flat_rd -module \"*_timer*\" -var \"limit\"\n";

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
    let mut sources = Sources::single(&design.name, &design.source);
    sources.files.insert(0, ("kept.vlt".into(), KEPT_NETS.into()));
    (sources, pins(&design.pins))
}

pub fn skipping(design: &Skipping) -> (Sources, Vec<Pin>) {
    let (called_clocks, paths) = (design.clocks.clone(), design.paths.clone());
    let arguments = skipping::VERILATOR_ARGUMENTS.map(String::from).into();
    (Sources { called_clocks, paths, arguments, ..Sources::single(&design.name, &design.source) }, pins(&design.pins))
}

pub fn of_model(recipe: Recipe, form: Form) -> (Sources, Vec<Pin>) {
    let (block, name, tested) = (recipe.block(), &recipe.name(), "the tests export every model");
    match form {
        Form::Plain => plain(&export(&*block, name).expect(tested)),
        Form::Skipping => {
            let netlist = flatten(&*block, None).expect(tested);
            skipping(&skipping::skipping(&netlist, &Profile::of_model(recipe.nearest()), name, Drive::Calls))
        }
    }
}
