//! What happens at an engine's pins.

use crate::Rule;

/// The strobes of one cycle, as bits in the order of `top.v`.
pub(crate) type Strobes = u16;

pub(crate) const FRAME_SENT: Strobes = 1 << 0;
pub(crate) const RRDY_SENT: Strobes = 1 << 1;
pub(crate) const BB_SCS_SENT: Strobes = 1 << 2;
pub(crate) const BB_SCR_SENT: Strobes = 1 << 3;
pub(crate) const RRDY_RECEIVED: Strobes = 1 << 4;
pub(crate) const FRAME_RECEIVED: Strobes = 1 << 5;
pub(crate) const BB_SCR_RECEIVED: Strobes = 1 << 6;
pub(crate) const BB_SCS_RECEIVED: Strobes = 1 << 7;
pub(crate) const BUFFER_FREED: Strobes = 1 << 8;
pub(crate) const FRAME_DROPPED: Strobes = 1 << 9;
/// Not a pin: the word received is one that no peer sent.
pub(crate) const INVENTED: Strobes = 1 << 10;
/// Not strobes: under valid/ready, the `*_sent` pins that are high with nothing on offer, shifted by [`IDLE_SHIFT`].
pub(crate) const IDLE: Strobes = SENT << IDLE_SHIFT;
pub(crate) const IDLE_SHIFT: u32 = 11;

/// The design's outputs are these bits too: each is high while that strobe may come.
pub(crate) const SENT: Strobes = 0x0F;
pub(crate) const RECEIVED: Strobes = 0xF0;

/// An engine's offers, from bit 0 up.
pub const OFFER_PINS: [&str; 4] = ["frame_allowed", "rrdy_due", "bb_scs_due", "bb_scr_due"];
/// Its strobes.
pub const STROBE_PINS: [&str; 10] = [
    "frame_sent",
    "rrdy_sent",
    "bb_scs_sent",
    "bb_scr_sent",
    "rrdy_received",
    "frame_received",
    "bb_scr_received",
    "bb_scs_received",
    "buffer_freed",
    "frame_dropped",
];

pub(crate) fn names(strobes: Strobes) -> impl Iterator<Item = &'static str> {
    // In the order in which they take effect.
    const IDLE_NAMES: [&str; 4] =
        ["(frame_sent alone)", "(rrdy_sent alone)", "(bb_scs_sent alone)", "(bb_scr_sent alone)"];
    let all = STROBE_PINS.into_iter().chain(["(invented by the link)"]).chain(IDLE_NAMES).enumerate();
    let in_order = all.clone().take(11).skip(4).chain(all.clone().take(4)).chain(all.skip(11));
    in_order.filter(move |(bit, _)| strobes >> bit & 1 == 1).map(|(_, name)| name)
}

/// One of the two things that an engine sends, and the words that come back for it.
pub(crate) struct Side {
    pub sent: Strobes,
    pub checkpoint_sent: Strobes,
    pub received: Strobes,
    pub checkpoint_received: Strobes,
    pub offer_pin: &'static str,
    pub due_pin: &'static str,
    pub items: &'static str,
    pub answer: &'static str,
    pub none_left: &'static str,
    pub some_left: &'static str,
    pub basic_rule: Rule,
    pub place_rule: Rule,
    pub loss_rule: Rule,
}

pub(crate) const TX: usize = 0;
pub(crate) const RX: usize = 1;

pub(crate) const SIDES: [Side; 2] = [
    Side {
        sent: FRAME_SENT,
        checkpoint_sent: BB_SCS_SENT,
        received: RRDY_RECEIVED,
        checkpoint_received: BB_SCR_RECEIVED,
        offer_pin: "frame_allowed",
        due_pin: "bb_scs_due",
        items: "frames",
        answer: "R_RDY",
        none_left: "no credit is left",
        some_left: "there has been credit",
        basic_rule: Rule::CreditLimit,
        place_rule: Rule::BbScsPlace,
        loss_rule: Rule::LostRrdy,
    },
    Side {
        sent: RRDY_SENT,
        checkpoint_sent: BB_SCR_SENT,
        received: FRAME_RECEIVED,
        checkpoint_received: BB_SCS_RECEIVED,
        offer_pin: "rrdy_due",
        due_pin: "bb_scr_due",
        items: "R_RDYs",
        answer: "frame",
        none_left: "no R_RDY is owed",
        some_left: "an R_RDY has been owed",
        basic_rule: Rule::RrdyPerBuffer,
        place_rule: Rule::BbScrPlace,
        loss_rule: Rule::LostFrame,
    },
];

impl Side {
    pub const fn strobes(&self) -> Strobes {
        let buffers = if self.sent == RRDY_SENT { BUFFER_FREED | FRAME_DROPPED } else { 0 };
        self.sent | self.checkpoint_sent | self.received | self.checkpoint_received | buffers
    }
}

/// What a login agreed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    /// `tx_credits` and `rx_credits`.
    pub credits: [u16; 2],
    pub bb_sc_n: u8,
}

/// A link reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reset {
    pub settings: Settings,
    /// Beyond the least.
    pub extra_cycles: u8,
    /// The cycle, counted back from the last, in which the step's strobes come.
    pub strobes_at: u8,
}

/// Some idle cycles, and then a cycle with strobes, or a reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step {
    pub idle: u32,
    pub strobes: Strobes,
    pub reset: Option<Reset>,
}
