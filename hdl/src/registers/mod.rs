//! The register map: one description yields the hardware decode, the host's constants, the C
//! header and the manual's page.
//!
//! Addresses count 32-bit registers. The board's own come first, then one window per port.

pub mod board;
mod codes;
pub mod counters;
pub mod end_to_end;
pub mod interrupts;
mod key;
pub mod lab;
pub mod node;
pub mod pause;
mod splitter;
mod table;
mod wires;

pub use codes::{
    Code, FailureCause, FaultKind, LinkState, LoginFailure, LoginMode, LoginStatus, ResetCause, TrafficPattern,
};
pub use key::{Key, Under, Unit};
pub(crate) use splitter::BusSplitter;
pub(crate) use wires::{level, settings_bundle, wires};

/// Address of port `a`'s window.
pub const FIRST_PORT_BASE: u16 = 0x1000;
/// Registers in a port's window.
pub const PORT_WINDOW: u16 = 0x200;
/// Timers count in ticks of 2.5 us.
pub const TICKS_PER_SECOND: u32 = 400_000;

/// What a register does with a read or a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read only.
    Status,
    /// Reads back what was written.
    Setting,
    /// A write makes something happen once. Reads as zero.
    Command,
}

/// One register. Each holds a single value, in its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Register {
    /// Name in lower case.
    pub name: &'static str,
    /// Address within its window.
    pub offset: u16,
    /// Bits in use.
    pub width: u32,
    /// How it is used.
    pub access: Access,
    /// A setting's value after reset.
    pub default: u32,
    /// What it means.
    pub description: &'static str,
}

impl Register {
    /// The largest value that it holds.
    pub const fn max(&self) -> u32 {
        ((1_u64 << self.width) - 1) as u32
    }
}

/// The registers of two tables: status, then settings, then commands, each by offset.
const fn merged<const COUNT: usize>(first: &[Register], second: &[Register]) -> [Register; COUNT] {
    const fn rank(register: &Register) -> u32 {
        (register.access as u32) << 16 | register.offset as u32
    }
    let (mut all, mut sorted) = ([first[0]; COUNT], 0);
    while sorted < COUNT {
        let next = if sorted < first.len() { first[sorted] } else { second[sorted - first.len()] };
        let mut place = sorted;
        while place > 0 && rank(&all[place - 1]) > rank(&next) {
            all[place] = all[place - 1];
            place -= 1;
        }
        all[place] = next;
        sorted += 1;
    }
    all
}
