//! Building blocks with no knowledge of Fibre Channel.

mod constant;
mod memory;
mod table;

pub use constant::{Const, constant, mask_for};
pub use memory::{LutRam, Ram};
pub(crate) use table::Table;
