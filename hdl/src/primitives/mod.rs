//! Building blocks with no knowledge of Fibre Channel.

mod constant;
mod crc;
mod fifo;
mod memory;
mod per_word;
mod random;
mod rom;
mod shifter;
mod stage;
mod ticker;
mod timer;
mod warm_reset;

pub(crate) use constant::Preset;
pub use constant::{Const, Constant, constant, mask_for};
pub use crc::Crc;
pub(crate) use fifo::{Fifo, Places};
pub(crate) use memory::CELLS;
pub use memory::{LutRam, Ram};
pub(crate) use per_word::SECOND_WORD;
pub use per_word::{PerWord, Wide, WideOnly, Words};
pub use random::Random;
pub(crate) use rom::Rom;
pub(crate) use shifter::Shifter;
pub(crate) use stage::SkidBuffer;
pub use stage::Stage;
pub use ticker::Ticker;
pub use timer::Timer;
pub(crate) use warm_reset::WarmReset;
