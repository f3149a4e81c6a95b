//! What a design has, how it is driven, and what it is held to.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::strobes::{RRDY_SENT, SENT, Strobes};
use crate::{Rule, Rules};

/// More credits than this are the business of `wide-counts`.
pub(crate) const NARROW_CREDITS: u16 = 8;
/// Words closer than this are that of `close-words`.
pub(crate) const USUAL_SPACING: u32 = 3;

/// What a design has, and what it is held to. The default is a whole engine on the usual terms.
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
    /// How its pins work.
    pub interface: Interface,
}

/// How a design's pins work.
#[derive(Clone, Debug)]
pub struct Interface {
    /// How a word is taken from it.
    pub handshake: Handshake,
    /// The sender starts with no credit, and the receiver hands out its credits after reset.
    pub initial_grant: bool,
    /// The fewest cycles between words on a line.
    pub word_spacing: u32,
    /// The shortest reset.
    pub reset_cycles: u32,
    /// An owed R_RDY may be held this many cycles, if that is more than the latency.
    pub max_hold: u32,
    /// What registers with no initial value start as.
    pub power_up: PowerUp,
    /// The `*_sent` pins that are one port, as bits in the order of [`STROBE_PINS`](crate::STROBE_PINS).
    pub shared_ready: u16,
    /// Which of [`FIGURE_PINS`](crate::FIGURE_PINS) it has.
    pub figures: [bool; 5],
}

/// How a word is taken from a design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Handshake {
    /// A `*_sent` pin is high only beside its offer, which then has the latency bound to follow.
    #[default]
    Strobe,
    /// It may be high at any time. An offer stays until taken, and counts again in the next cycle.
    Ready,
    /// `rrdy_due` is high for one cycle for each credit, and there is no `rrdy_sent`. The other pins are strobes.
    Pulse,
}

/// What registers with no initial value start as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PowerUp {
    /// As in a chip.
    #[default]
    Random,
    /// As in most FPGAs.
    Zero,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            transmits: true,
            receives: true,
            drops: true,
            max_bb_sc_n: 15,
            max_credits: u16::MAX,
            fixed_credits: false,
            latency: 16,
            waived: Rules::default(),
            assertions: true,
            timeout: Duration::from_secs(10),
            interface: Interface {
                handshake: Handshake::Strobe,
                initial_grant: false,
                word_spacing: USUAL_SPACING,
                reset_cycles: 17,
                max_hold: 0,
                power_up: PowerUp::Random,
                shared_ready: 0,
                figures: [false; 5],
            },
        }
    }
}

impl Handshake {
    /// The offers that count in every cycle, with no time to follow a word.
    pub(crate) fn prompt(self) -> Strobes {
        match self {
            Self::Strobe => 0,
            Self::Ready => SENT,
            Self::Pulse => RRDY_SENT,
        }
    }
}

impl Terms {
    /// The most credits and the largest BB_SC_N that are tried while `open` is.
    pub fn limits(&self, open: Rules) -> (u16, u8) {
        let is_wide = self.fixed_credits || open.has(Rule::WideCounts);
        let has_checkpoints = open.has(Rule::BbScsPlace) || open.has(Rule::BbScrPlace);
        let credits = if is_wide { self.max_credits } else { self.max_credits.min(NARROW_CREDITS) };
        (credits, if has_checkpoints { self.max_bb_sc_n } else { 0 })
    }

    /// The fewest cycles between words while `open` is.
    pub fn word_spacing(&self, open: Rules) -> u32 {
        self.interface.word_spacing.max(if open.has(Rule::CloseWords) { 1 } else { USUAL_SPACING })
    }

    /// The shortest reset while `open` is.
    pub fn reset_cycles(&self, open: Rules) -> u32 {
        self.interface.reset_cycles.max(if open.has(Rule::ShortReset) { 1 } else { self.latency + 1 })
    }

    /// The rules that are about such a design.
    pub(crate) fn applying_rules(&self) -> Rules {
        Rule::ALL.iter().copied().filter(|rule| rule.is_asked_of(self) && rule.exemption(self).is_none()).collect()
    }

    /// The rules whose situations may be brought about.
    pub fn open_rules(&self) -> Rules {
        self.waived.iter().fold(self.applying_rules(), Rules::without)
    }

    pub(crate) fn pulses(&self) -> bool {
        self.interface.handshake == Handshake::Pulse
    }
}
