//! Building blocks with no knowledge of Fibre Channel.

mod constant;
mod memory;

pub use constant::{Const, constant, mask_for};
pub use memory::{LutRam, Ram};
