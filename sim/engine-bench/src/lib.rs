//! Drives a Verilated credit engine at its pins, and holds it to a ledger.
//!
//! ```text
//! plans ─► traffic ─► wishes ─► bench ◄─► the design
//!   ▲                   ▲         │
//!   │                shrink ◄─ ledger ─► coverage
//!   └────────────── search ◄────────────────┘
//! ```
//!
//! Each [`Rule`] has a situation, and trials that bring it about. The bench grants a wish for a strobe only
//! where the protocol allows it and its situation is open, so any list of wishes is a fair test. That lets a
//! failing run be cut down freely, and a rule be waived by closing its situation.

mod bench;
pub mod buffer;
mod code;
mod coverage;
mod design;
mod figures;
mod grants;
mod judge;
mod ledger;
mod plans;
pub mod proof;
mod record;
mod recorded;
mod referee;
mod report;
mod routes;
mod rule;
mod search;
mod shrink;
mod strobes;
mod terms;
mod tours;
mod traffic;

pub use code::{CodeCoverage, Place};
pub use design::{ENGINE_MODULE, TOP_MODULE, TOP_SOURCE, top_pins};
pub use figures::FIGURE_PINS;
pub use judge::judge;
pub use ledger::Breach;
pub use recorded::{EngineCounts, RecordedEngine, recorded_pins};
pub use report::{CoverGroup, Event, Evidence, Findings, Message, RuleReport, Verdict};
pub use rule::{Rule, Rules};
pub use strobes::{OFFER_PINS, STROBE_PINS};
pub use terms::{Handshake, Interface, PowerUp, Terms};
