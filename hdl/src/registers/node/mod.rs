//! The registers in a port's window.

mod instruments;
mod port;

use super::{Register, TICKS_PER_SECOND, merged};
use crate::Width;
use crate::guest::Guest;
pub use instruments::*;
pub use port::*;

/// What [`IDENTITY`] reads: "BBCN".
pub const IDENTITY_VALUE: u32 = u32::from_be_bytes(*b"BBCN");
/// What [`VERSION`] reads.
pub const VERSION_VALUE: u32 = 1;
/// The bit of [`CAPABILITIES`] for the registers of [`end_to_end`](super::end_to_end).
pub const HAS_END_TO_END: u32 = 1;
/// The bit of [`CAPABILITIES`] for buffers that come from a pool.
pub const HAS_POOL: u32 = 2;
/// The bit of [`CAPABILITIES`] for a core: it has the registers of [`interrupts`](super::interrupts), and only those of [`OF_PORT`] here.
pub const IS_CORE: u32 = 4;
/// The bit of [`CAPABILITIES`] for a pause port: it has the registers of [`pause`](super::pause), and the instruments'.
pub const IS_PAUSE: u32 = 16;
/// The bit of [`CAPABILITIES`] for a port that is 64 bits wide: each of its cycles is two words.
pub const IS_WIDE: u32 = 32;
/// [`DRAIN_RATE`] for a sink that keeps up with the line.
pub const FULL_DRAIN_RATE: u32 = 1 << 16;
/// Parts of a cycle in which [`TICK_PERIOD`] counts.
pub const TICK_PERIOD_SCALE: u32 = 32;

/// The defaults that depend on the link's speed, or on a guest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Defaults {
    tick_period: u32,
    fill_arbff: bool,
    guest: Option<Guest>,
}

impl Defaults {
    /// Those in the table, for 2GFC at 32 bits.
    pub const TABLE: Self = Self { tick_period: TICK_PERIOD.default, fill_arbff: FILL_ARBFF.default != 0, guest: None };

    /// Those of an FCoE port at 10 Gb/s.
    pub(crate) const PAUSE: Self = Self { tick_period: super::pause::TICK_PERIOD.default, ..Self::TABLE };

    /// For a line of this many words a second. Only 8GFC fills with ARBff.
    pub fn new(word_rate_hz: u32, width: Width, fill_arbff: bool) -> Self {
        let hertz_per_step = TICKS_PER_SECOND / TICK_PERIOD_SCALE * width.words() as u32;
        Self { tick_period: word_rate_hz.saturating_add(hertz_per_step / 2) / hertz_per_step, fill_arbff, guest: None }
    }

    /// The same, and none beyond what `guest` takes.
    #[doc(hidden)]
    #[must_use]
    pub fn fitting(self, guest: Guest) -> Self {
        Self { guest: Some(guest), ..self }
    }

    /// What `register` holds after a reset.
    pub fn of(self, register: &Register) -> u32 {
        match *register {
            TICK_PERIOD => self.tick_period,
            FILL_ARBFF => self.fill_arbff.into(),
            _ => self.guest.and_then(|guest| guest.default_of(*register)).unwrap_or(register.default),
        }
    }
}

/// The registers that a core has too.
pub const OF_PORT: &[Register] = port::ALL;

/// Every register of a node: status, then settings, then commands.
pub const ALL: &[Register] = &merged::<{ port::ALL.len() + instruments::ALL.len() }>(port::ALL, instruments::ALL);
