//! Finds, runs and caches Verilator, and drives the models that it builds. It knows no particular design.
//!
//! [`Verilator`] turns [`Sources`] into an archive for a build script to link, or into a [`Library`] that it
//! loads at once. Someone else's design is built as a [`WatchedLibrary`], whose models report a `$fatal`
//! or an endless loop instead of ending or holding up the program.

#![allow(unsafe_code, reason = "this crate is the boundary to C++")]

mod build;
mod cache;
mod coverage;
mod error;
mod inventory;
mod library;
mod messages;
mod model;
mod tools;
mod translate;
mod unknowns;
mod variables;
mod watched;

pub use cache::user_folder;
pub use coverage::CoverPoint;
pub use error::BuildError;
pub use library::{Api, Library, Pin};
pub use messages::Messages;
pub use model::{Input, Model, Output, PinError, PinValue};
pub use tools::Verilator;
pub use translate::{Direction, Port, Sources};
pub use unknowns::{Cause, Draw, Unknown};
pub use variables::{Held, Variable};
pub use watched::{Halt, Watch, WatchedLibrary};
