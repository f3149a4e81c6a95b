//! Fibre Channel buffer-to-buffer credit gateware, written in rust-hdl.
//!
//! Modules hidden from these docs are public only so that tests can reach single blocks. They may
//! change in any release.

#[doc(hidden)]
pub mod crossing;
pub mod bridge;
mod engine;
pub mod interfaces;
mod line;
#[doc(hidden)]
pub mod primitives;
pub mod protocol;
pub mod registers;
pub mod verilog;

pub use engine::CreditEngine;
pub use line::LineCode;
