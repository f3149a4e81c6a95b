//! The register map: one description yields the hardware decode, the host's constants, the C
//! header and the manual's page.
//!
//! Addresses count 32-bit registers. The board's own come first, then one window per port.

pub mod board;
mod codes;
pub mod counters;
pub mod end_to_end;
pub mod interrupts;
pub mod lab;
pub mod node;
pub mod pause;
mod table;

pub use codes::{
    Code, FailureCause, FaultKind, LinkState, LoginFailure, LoginMode, LoginStatus, ResetCause, TrafficPattern,
};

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
