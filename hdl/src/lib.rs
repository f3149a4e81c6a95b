//! Fibre Channel buffer-to-buffer credit gateware, written in rust-hdl.
//!
//! Modules hidden from these docs are public only so that tests can reach single blocks. They may
//! change in any release.
#![allow(clippy::collapsible_if, reason = "the exporter leaves out a branch only on a plain test of a constant")]

#[doc(hidden)]
pub mod board;
pub mod bridge;
#[doc(hidden)]
pub mod buffer;
#[doc(hidden)]
pub mod core;
#[doc(hidden)]
pub mod crossing;
mod end_to_end;
mod engine;
#[doc(hidden)]
pub mod guest;
pub mod interfaces;
mod line;
mod node;
#[doc(hidden)]
pub mod pause;
mod port;
#[doc(hidden)]
pub mod prelude {
    //! The parts of `rust_hdl::prelude` that the gateware needs, which build in a fraction of the time.
    pub use bbcredit_hdl_derive::{Described, LogicBlock};
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::prelude::*;
    pub use smart_default::SmartDefault;

    pub use crate::primitives::{Constant, PerWord, Wide, WideOnly, Words};
    pub use crate::set_up_registers as dff_setup;
    pub use crate::verilog::Role;
    pub use crate::verilog::description::{self, Undescribed as _};
}
#[doc(hidden)]
pub mod primitives;
pub mod protocol;
pub mod registers;
mod service;
mod spec;
pub mod verilog;
mod width;

pub use self::core::Core;
pub use engine::CreditEngine;
pub use line::{LineCode, LineCode64, TransceiverAdapter, TransceiverAdapter64};
pub use node::{Node, NodeOptions};
pub use pause::{MacRx, MacTx, PausePort, PauseSettings, PauseStatus};
pub use port::{LaneStreams, Port, PortSettings, PortStatus};
pub use spec::{Demands, LaneCount, Layer, PortSpec, Rate, Refusal};
pub use width::Width;
