//! The simulator's form of the gateware: Verilog that skips logic whose inputs stood still.
//!
//! In a busy cycle only a few in a hundred of a node's registers change. So the registers are put in clusters, each
//! with a wake bit, and a register that changes sets the bits of its readers. A [`Profile`] says which registers go
//! together. It decides only the speed: with any profile, or none, every pin has the plain Verilog's value in every cycle.

mod graph;
mod logic;
mod plan;
mod print;
mod profile;
mod simplify;
mod tune;

use bbcredit_hdl::verilog::netlist::Netlist;

pub use print::{Drive, Skipping};
pub use profile::{Profile, ProfileError};
pub use tune::{Trace, tune};

/// Verilator would otherwise take most of a minute to split and sort the one long process, and slow it by that.
pub const VERILATOR_ARGUMENTS: [&str; 6] =
    ["-fno-split", "-fno-reorder", "--output-split", "0", "--output-split-cfuncs", "0"];

/// `netlist` as the one module `name`.
pub fn skipping(netlist: &Netlist, profile: &Profile, name: &str, drive: Drive) -> Skipping {
    print::module(&mut plan::Plan::new(netlist, profile), name, drive)
}
