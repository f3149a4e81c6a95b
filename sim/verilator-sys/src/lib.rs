//! Verilated models of the bbcredit gateware, behind a safe interface.
//!
//! The build script links the models that the simulator runs, so a binary needs no Verilator.
//! [`Blueprint::compile`] builds any other design at run time. This is the workspace's only
//! `unsafe` code.

#![allow(unsafe_code, reason = "this crate is the boundary to C++")]

mod blueprint;
mod compile;
mod model;
mod verilate;

pub use blueprint::Blueprint;
pub use model::{Input, Model, Output, PinError, PinValue};
pub use verilate::BuildError;

/// Where the build left each linked model's Verilog, headers and archive. For benchmarks.
#[doc(hidden)]
pub const BUILD_FOLDER: &str = env!("OUT_DIR");
