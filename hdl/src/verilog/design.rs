//! What an export gives, or why it cannot.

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
    /// What its blocks say of themselves.
    #[doc(hidden)]
    pub manifest: super::Manifest,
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
