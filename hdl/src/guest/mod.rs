//! Someone else's logic inside our gateware: a credit engine, a receive buffer, or a whole port.
//!
//! Each of those blocks of ours says by its role that it is a socket.
//! [`export_hosting`](crate::verilog::export_hosting) puts a stand-in there, which instantiates the module
//! [`GUEST_MODULE`]. The caller supplies that.

mod engine;
mod hold_off;
mod intake;
mod port;
mod return_queue;

use crate::Width;
use crate::registers::Register;
use crate::registers::node::{BB_SC_N, RX_CREDITS, TX_CREDITS};
pub(crate) use engine::HostedEngine;
pub(crate) use port::HostedPort;

/// The guest's module. It has all the pins of its kind, under our names.
pub const GUEST_MODULE: &str = "bbcredit_rtl";

/// What stands in for ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guest {
    /// An engine. A port has one for each lane.
    Engine(GuestEngine),
    /// A receive buffer. A port has one for each lane.
    Buffer {
        /// Of its frames and its stream.
        width: Width,
        /// The most frames that it holds.
        max_credits: u16,
    },
    /// A port with only the line and the streams.
    Port {
        /// Of its line and its streams.
        width: Width,
        /// The pairs of streams that it has.
        lanes: usize,
    },
}

impl Guest {
    /// The only width that it fits. An engine has no data path, and fits either.
    pub fn width(self) -> Option<Width> {
        match self {
            Self::Engine(_) => None,
            Self::Buffer { width, .. } | Self::Port { width, .. } => Some(width),
        }
    }

    /// The settings that it may limit.
    pub(crate) const LIMITED: [Register; 3] = [RX_CREDITS, TX_CREDITS, BB_SC_N];

    /// The default of a setting that it limits, lowered to the most that it takes.
    pub(crate) fn default_of(self, register: Register) -> Option<u32> {
        let most = match (self, register) {
            (Self::Engine(engine), RX_CREDITS | TX_CREDITS) => engine.max_credits,
            (Self::Engine(engine), BB_SC_N) => engine.max_bb_sc_n.into(),
            (Self::Buffer { max_credits, .. }, RX_CREDITS) => max_credits,
            _ => return None,
        };
        Some(register.default.min(most.into()))
    }
}

/// What a guest engine has, and what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuestEngine {
    /// Cycles within which its outputs answer a strobe.
    pub latency: u8,
    /// The fewest cycles between two words in one direction. It is given 3 or more.
    pub word_spacing: u8,
    /// The shortest reset that it takes. It is given more than its latency.
    pub reset_cycles: u16,
    /// The most credits that it supports.
    pub max_credits: u16,
    /// The largest BB_SC_N that it supports, or zero.
    pub max_bb_sc_n: u8,
    /// It counts transmit credit. Otherwise ours does.
    pub transmits: bool,
    /// It counts the R_RDYs that it owes. Otherwise ours does.
    pub receives: bool,
    /// It has `frame_dropped`.
    pub drops: bool,
    /// The figures for which it has an output.
    pub shows: Figures,
}

impl GuestEngine {
    /// The idle cycles that it is given between two words.
    fn gap(self) -> usize {
        usize::from(self.word_spacing.max(3)) - 1
    }
}

/// The optional outputs of an engine, by the names of [`CreditEngine`](crate::CreditEngine)'s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are pins")]
pub struct Figures {
    pub tx_credit_remaining: bool,
    pub tx_reached_zero: bool,
    pub rx_reached_zero: bool,
    pub bb_scr_credits_restored: bool,
    pub bb_scs_credits_resent: bool,
}
