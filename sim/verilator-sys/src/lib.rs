//! Verilated models of the bbcredit gateware.
//!
//! A model that the simulator runs is built when it is first used, and kept in the user's cache folder. With the
//! feature `linked` those of [`NAMED`] are built into the program, and need no Verilator.
//! [`Blueprint::compile`] builds any other design.

#![cfg_attr(feature = "linked", allow(unsafe_code, reason = "this crate names the linked C++"))]

mod models;
mod sources;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::Design;
pub use models::{NAMED, Recipe};
use skipping::{Profile, Skipping};
pub use sources::Form;
use verilator::{Api, Library, Verilator};
pub use verilator::{BuildError, Held, Input, Model, Output, Pin, PinError, PinValue, Variable};

#[cfg(feature = "linked")]
include!(concat!(env!("OUT_DIR"), "/linked.rs"));
#[cfg(not(feature = "linked"))]
static LINKED: &[(&str, &Api)] = &[];

static ON_BUILD: OnceLock<fn(&str)> = OnceLock::new();

/// Has `tell` called with a model's name before that is built, which takes some seconds.
pub fn on_build(tell: fn(&str)) {
    ON_BUILD.get_or_init(|| tell);
}

/// The block of the model `name`, which is one of [`NAMED`].
pub fn block(name: &str) -> Option<Box<dyn Block>> {
    Recipe::named(name).map(Recipe::block)
}

impl Form {
    /// Plain if the variable `BBCREDIT_PLAIN_VERILOG` is set to 1.
    pub fn chosen() -> Self {
        if std::env::var_os("BBCREDIT_PLAIN_VERILOG").is_some_and(|it| it == "1") {
            Self::Plain
        } else {
            Self::Skipping
        }
    }
}

/// A compiled block of the gateware, from which any number of models are made.
#[derive(Clone)]
pub struct Blueprint(Library);

impl Blueprint {
    /// The model `name`, if it is built into the program.
    pub fn linked(name: &str) -> Option<Self> {
        LINKED.iter().find(|(linked, _)| *linked == name).map(|(_, api)| Self(Library::linked(api)))
    }

    /// The model of `recipe`. Unless it is linked or has been built before, this needs Verilator
    /// and a C++ compiler.
    ///
    /// # Errors
    /// If a tool is missing or fails.
    pub fn of(recipe: Recipe, form: Form) -> Result<Self, BuildError> {
        type Slot = Arc<Mutex<Option<Blueprint>>>;
        static LOADED: LazyLock<Mutex<HashMap<(Recipe, Form), Slot>>> = LazyLock::new(Mutex::default);
        if let Some(linked) = recipe.short_name().and_then(Self::linked).filter(|_| form == Form::Skipping) {
            return Ok(linked);
        }
        let slot = Arc::clone(LOADED.lock().unwrap_or_else(PoisonError::into_inner).entry((recipe, form)).or_default());
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = &*slot {
            return Ok(loaded.clone());
        }
        let name = &recipe.name();
        let tell = || ON_BUILD.get().into_iter().for_each(|tell| tell(name));
        let library = Verilator::load_own(name, (recipe, form), || sources::of_model(recipe, form), tell)?;
        Ok(slot.insert(Self(library)).clone())
    }

    /// Compiles and loads `design`. Needs Verilator and a C++ compiler.
    ///
    /// Results are kept in `cache`, which only its owner may be able to write to, since what is
    /// there gets loaded. The library stays loaded until the process ends.
    ///
    /// # Errors
    /// If a tool is missing or rejects the design.
    pub fn compile(design: &Design, cache: &Path) -> Result<Self, BuildError> {
        let (sources, pins) = sources::plain(design);
        Verilator::find(cache)?.load(&sources, &pins).map(Self)
    }

    /// The same, for a design in its skipping form.
    #[doc(hidden)]
    pub fn compile_skipping(design: &Skipping, cache: &Path) -> Result<Self, BuildError> {
        let (sources, pins) = sources::skipping(design);
        Verilator::find(cache)?.load(&sources, &pins).map(Self)
    }

    /// The same, for a block in either form, with its manifest.
    ///
    /// # Panics
    /// If it cannot be exported.
    #[doc(hidden)]
    pub fn compile_block(block: &dyn Block, name: &str, form: Form, cache: &Path) -> Result<Self, BuildError> {
        let (sources, pins) = sources::of_block(block, name, form, &Profile::default()).expect("it can be exported");
        Verilator::find(cache)?.load(&sources, &pins).map(Self)
    }

    /// Its pins.
    pub fn pins(&self) -> &[Pin] {
        self.0.pins()
    }

    /// A new instance, with every input low.
    pub fn instantiate(&self) -> Model {
        self.0.instantiate()
    }
}
