//! Someone else's logic inside our gateware: a credit engine, or a whole port.
//!
//! [`export_hosting`](crate::verilog::export_hosting) puts it in place of ours. The result instantiates the module
//! [`GUEST_MODULE`], which the caller supplies.

mod backlog;
mod engine;
mod hold_off;
mod intake;
mod return_queue;

pub(crate) use engine::HostedEngine;

/// The guest's module. It has all the pins of its kind, under our names.
pub const GUEST_MODULE: &str = "bbcredit_rtl";

/// What stands in for ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guest {
    /// An engine, inside our port.
    Engine(GuestEngine),
    /// A port with only the line and the streams. Its status and counters read as zero.
    Port,
}

/// What a guest engine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuestEngine {
    /// Cycles within which its outputs answer a strobe: 1 to 64.
    pub latency: u8,
    /// It counts transmit credit. Otherwise ours does.
    pub transmits: bool,
    /// It counts the R_RDYs that it owes. Otherwise ours does.
    pub receives: bool,
    /// It has `frame_dropped`.
    pub drops: bool,
}
