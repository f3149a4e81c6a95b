//! Verilog export.
//!
//! rust-hdl's own printer emits every literal 32 bits wide and adds no brackets, so some kernels
//! mean one thing in Rust and another in Verilog. This exporter prints the same syntax tree with
//! every operand at its Rust width, turns `DFF`s into plain registers, refuses latches, and names
//! modules after a prefix so that they cannot collide in a user's design.

mod expression;
mod hosting;
mod instance;
mod kernel;
mod module;
mod nets;
mod statement;

use crate::guest::Guest;
use crate::prelude::Block;

/// Verilog-2005 source for one block and everything below it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Design {
    /// Name of the top module. Every other module's name starts with it.
    pub name: String,
    /// All modules, children first.
    pub source: String,
    /// The top module's ports, in order.
    pub pins: Vec<Pin>,
}

/// A port of a top module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pin {
    /// Verilog name.
    pub name: String,
    /// Width in bits.
    pub width: usize,
    /// True for an input.
    pub is_input: bool,
}

/// Why a block cannot be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The module name would not be a plain Verilog identifier.
    #[error("{0:?} is not a usable Verilog module name")]
    Name(String),
    /// A kernel has no faithful Verilog form.
    #[error("in {block}: {problem}")]
    Kernel {
        /// Instance path of the block.
        block: String,
        /// What is wrong.
        problem: String,
    },
}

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

/// As [`export`], with `guest` in each of the block's ports for which `is_chosen` holds. They count from 0.
///
/// # Errors
/// As [`export`].
#[doc(hidden)]
pub fn export_hosting(
    block: &dyn Block,
    name: &str,
    guest: Guest,
    is_chosen: &dyn Fn(usize) -> bool,
) -> Result<Design, ExportError> {
    let mut top = instance::Instance::of(block, name);
    top.host(guest, is_chosen);
    print(&top, name)
}

fn print(top: &instance::Instance, name: &str) -> Result<Design, ExportError> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || name.len() > MAX_NAME_LENGTH || nets::is_keyword(name) {
        return Err(ExportError::Name(name.to_owned()));
    }
    Ok(Design {
        name: name.to_owned(),
        source: module::Library::print(top)?,
        pins: top.pins().map(instance::Atom::pin).collect(),
    })
}
