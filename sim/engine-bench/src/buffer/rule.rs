//! The rules of a receive buffer, from the most basic on.

use super::Terms;

crate::rule::rules! {
    WholeFrames "whole-frames" "A sound frame of any length comes out whole, and unflagged",
    InOrder "in-order" "Frames that follow each other closely come out in order",
    OneCredit "one-credit" "Each frame earns one credit: `freed` as its last word is taken, or `dropped`",
    Occupancy "occupancy" "`used` and `empty` count the frames that have not earned theirs",
    SlowReader "slow-reader" "A word stays on offer until it is taken",
    HoldsLimit "holds-limit" "It holds as many frames as it gives credits, whatever their lengths",
    BadFrame "bad-frame" "A bad frame of any length is dropped, and harms no other",
    Overrun "overrun" "A frame beyond the credits is kept whole, or dropped as an `overrun`, and harms no other",
    CutThrough "cut-through" "With `cut_through`, a bad frame that comes out ends in EOFni, flagged",
    OtherLane "other-lane" "Words with no `frame_first` before them, as of another lane, are ignored",
    Reset "reset" "Reset empties it, and earns no credit",
    WarmReset "warm-reset" "With `warm`, a packet that reset cuts short ends, flagged",
    LongRun "long-run" "All of this holds at once, and no running total goes wrong when it wraps",
}

impl Rule {
    /// The rule without which this one's trials cannot pass.
    pub(super) fn builds_on(self) -> Option<Self> {
        use Rule::*;
        Some(match self {
            WholeFrames => return None,
            InOrder => WholeFrames,
            OneCredit | Occupancy | SlowReader | BadFrame | OtherLane => InOrder,
            HoldsLimit | Reset => SlowReader,
            Overrun | LongRun => HoldsLimit,
            CutThrough => BadFrame,
            WarmReset => Reset,
        })
    }

    /// Why the rule is not about such a design.
    pub(super) fn exemption(self, terms: &Terms) -> Option<&'static str> {
        match self {
            Self::CutThrough if !terms.cuts_through => Some("no cut_through port"),
            Self::WarmReset if !terms.has_warm_reset => Some("no warm port"),
            _ => None,
        }
    }
}
