//! Drives a Verilated credit engine at its pins, and holds it to a ledger.
//!
//! ```text
//! plans ─► traffic ─► wishes ─► bench ◄─► the design
//!                       ▲         │
//!                    shrink ◄─ ledger ─► coverage
//! ```
//!
//! Each [`Rule`] has a situation, and trials that bring it about. The bench grants a wish for a strobe only
//! where the protocol allows it and its situation is open, so any list of wishes is a fair test. That lets a
//! failing run be cut down freely, and a rule be waived by closing its situation.

mod bench;
pub mod buffer;
mod coverage;
mod design;
mod judge;
mod ledger;
mod plans;
mod replay;
mod report;
mod rule;
mod shrink;
mod strobes;
mod traffic;

use std::time::Duration;

pub use design::{ENGINE_MODULE, TOP_MODULE, TOP_SOURCE, top_pins};
pub use judge::judge;
pub use replay::{Cycle, replay};
pub use report::{CoverGroup, Event, Evidence, Findings, Message, RuleReport, Verdict};
pub use rule::{Rule, Rules};

/// What a design has, and what it is held to.
#[derive(Clone, Debug)]
pub struct Terms {
    /// It counts transmit credit.
    pub transmits: bool,
    /// It counts the R_RDYs that it owes.
    pub receives: bool,
    /// It has the `frame_dropped` pin.
    pub drops: bool,
    /// The largest BB_SC_N that it supports, or zero if it has no BB_SC.
    pub max_bb_sc_n: u8,
    /// The most credits that it supports.
    pub max_credits: u16,
    /// It supports only that many.
    pub fixed_credits: bool,
    /// Cycles within which every output must answer a strobe.
    pub latency: u32,
    /// Rules whose situations are never brought about.
    pub waived: Rules,
    /// Whether its own assertions are on.
    pub assertions: bool,
    /// If it takes longer than this over a thousand cycles, it has hung.
    pub timeout: Duration,
}
