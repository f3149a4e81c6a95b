//! Verilog export.
//!
//! rust-hdl's own printer emits every literal 32 bits wide and adds no brackets, so some kernels
//! mean one thing in Rust and another in Verilog. This exporter prints the same syntax tree with
//! every operand at its Rust width, turns `DFF`s into plain registers, refuses latches, and names
//! modules for their type, after a prefix so that they cannot collide in a user's design. Doc comments
//! become the modules' and pins' comments.

#[doc(hidden)]
pub mod description;
mod design;
mod duties;
mod expression;
mod flatten;
mod hosting;
#[doc(hidden)]
pub mod idle;
mod instance;
mod kernel;
mod manifest;
mod module;
mod names;
#[doc(hidden)]
pub mod netlist;
mod nets;
mod role;
mod scope;
mod statement;
mod term;

use crate::PortSpec;
use crate::prelude::Block;
pub use design::{Design, ExportError, Pin};
#[doc(hidden)]
pub use manifest::{Crossing, Manifest, Socket};
#[doc(hidden)]
pub use role::Role;

/// Longest module name accepted. Tools shorten or refuse much longer ones once suffixes are added.
const MAX_NAME_LENGTH: usize = 64;

/// Exports `block` as Verilog whose top module is called `name`.
///
/// # Errors
/// If `name` is not an identifier of at most 64 letters, digits and underscores, or a kernel
/// infers a latch, reads a signal before writing it, or uses an unsupported construct.
pub fn export(block: &dyn Block, name: &str) -> Result<Design, ExportError> {
    print(&instance::Instance::of(block, name), name)
}

/// As [`export`], with the guest of `spec` in each of the block's ports that is `chosen`. They count from 0.
///
/// # Errors
/// As [`export`].
#[doc(hidden)]
pub fn export_hosting(block: &dyn Block, name: &str, spec: PortSpec, chosen: &[bool]) -> Result<Design, ExportError> {
    let mut top = instance::Instance::of(block, name);
    top.host(spec, chosen);
    print(&top, name)
}

/// `block` as one graph, from which the simulator's Verilog is made. `guest` is as in [`export_hosting`].
///
/// # Errors
/// As [`export`], or if a clock is not a pin.
#[doc(hidden)]
pub fn flatten(block: &dyn Block, guest: Option<(PortSpec, &[bool])>) -> Result<netlist::Netlist, ExportError> {
    let mut top = instance::Instance::of(block, "top");
    guest.inspect(|(spec, chosen)| top.host(*spec, chosen));
    flatten::flatten(&top)
}

fn print(top: &instance::Instance, name: &str) -> Result<Design, ExportError> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || name.len() > MAX_NAME_LENGTH || names::is_keyword(name) {
        return Err(ExportError::Name(name.to_owned()));
    }
    Ok(Design {
        name: name.to_owned(),
        source: module::Library::print(top)?,
        pins: top.pins().map(instance::Atom::pin).collect(),
        manifest: Manifest::of(top),
    })
}
