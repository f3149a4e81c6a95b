//! Building blocks with no knowledge of Fibre Channel.

mod constant;
mod memory;
mod random;
mod rom;
mod table;
mod ticker;
mod timer;
mod warm_reset;

pub use constant::{Const, constant, mask_for};
pub use memory::{LutRam, Ram};
pub use random::Random;
pub(crate) use rom::Rom;
pub(crate) use table::Table;
pub use ticker::Ticker;
pub use timer::Timer;
pub(crate) use warm_reset::WarmReset;
