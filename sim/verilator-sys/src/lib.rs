//! Verilated models of the bbcredit gateware.
//!
//! The build script links the models that the simulator runs, so a binary needs no Verilator.
//! [`Blueprint::compile`] builds any other design at run time.

#![allow(unsafe_code, reason = "this crate names the linked C++")]

mod models;
mod sources;

use std::path::Path;

use bbcredit_hdl::verilog::Design;
pub use models::block;
use verilator::{Api, Library, Pin, Verilator};
pub use verilator::{BuildError, Input, Model, Output, PinError, PinValue, Variable};

/// A model's name, entry points, and each pin's name, width and whether it is an input.
type Linked = (&'static str, &'static Api, &'static [(&'static str, usize, bool)]);

include!(concat!(env!("OUT_DIR"), "/linked.rs"));

/// A compiled block of the gateware, from which any number of models are made.
#[derive(Clone)]
pub struct Blueprint(Library);

impl Blueprint {
    /// The linked model whose top module is `name`.
    pub fn linked(name: &str) -> Option<Self> {
        let (_, api, pins) = LINKED.iter().find(|(linked, ..)| *linked == name)?;
        let pins = pins.iter().map(|&(name, width, is_input)| Pin::new(name, width, is_input)).collect();
        // SAFETY: the build script wrote the table from the pins that it built each archive with.
        Some(Self(unsafe { Library::linked(api, pins) }))
    }

    /// Compiles and loads `design`. Needs Verilator and a C++ compiler.
    ///
    /// Results are kept in `cache`, which only its owner may be able to write to, since what is
    /// there gets loaded. The library stays loaded until the process ends.
    ///
    /// # Errors
    /// If a tool is missing or rejects the design.
    pub fn compile(design: &Design, cache: &Path) -> Result<Self, BuildError> {
        let (sources, pins) = sources::sources(design);
        Verilator::find(cache)?.load(&sources, &pins).map(Self)
    }

    /// A new instance, with every input low.
    pub fn instantiate(&self) -> Model {
        self.0.instantiate()
    }
}

/// Where the build left the Verilog, headers and archive of a linked model, or of `verilated`. For benchmarks.
#[doc(hidden)]
pub fn build_folder(name: &str) -> Option<&'static Path> {
    FOLDERS.iter().find(|(built, _)| *built == name).map(|(_, folder)| Path::new(folder))
}
