//! The meaning of registers that hold one of a few values.

use crate::prelude::*;

/// A value that a register holds as a small number.
pub trait Code: Copy + PartialEq + 'static {
    /// Every value with its name and meaning. Its place in this list is its number.
    const ALL: &'static [(Self, &'static str, &'static str)];

    /// The number in the register.
    fn code(self) -> u32 {
        Self::ALL.iter().position(|row| row.0 == self).unwrap_or_default() as u32
    }

    /// The value that `code` stands for.
    fn from_code(code: u32) -> Option<Self> {
        Self::ALL.get(code as usize).map(|row| row.0)
    }

    /// Short name, as the command line spells it.
    fn name(self) -> &'static str {
        Self::ALL[self.code() as usize].1
    }

    /// The meaning, in a phrase.
    fn meaning(self) -> &'static str {
        Self::ALL[self.code() as usize].2
    }
}

/// rust-hdl numbers variants in declaration order too, so new ones go last.
macro_rules! codes {
    ($($(#[$attribute:meta])* $type:ident { $($variant:ident $name:literal $meaning:literal,)+ })+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, LogicState)]
        #[non_exhaustive]
        pub enum $type { $(#[doc = $meaning] $variant,)+ }

        impl Code for $type {
            const ALL: &'static [(Self, &'static str, &'static str)] = &[$((Self::$variant, $name, $meaning),)+];
        }
    )+};
}
pub(super) use codes;

codes! {
    /// Where the link state machine is.
    LinkState {
        Lf2 "LF2" "link failure, sending NOS",
        Lf1 "LF1" "link failure, NOS received",
        Ol1 "OL1" "offline, sending OLS",
        Ol2 "OL2" "offline, OLS received",
        Ol3 "OL3" "offline, waiting for OLS",
        Lr1 "LR1" "link reset, sending LR",
        Lr2 "LR2" "link reset, LR received",
        Lr3 "LR3" "link reset, LRR received",
        Active "AC" "active",
    }

    /// How a port learns its peer's credits.
    LoginMode {
        Off "none" "no login: credits and BB_SC_N come from registers",
        EPort "e" "E port: sends and answers ELP",
        NPort "n" "N port: sends FLOGI, and answers one from another N port",
        NpPort "np" "NP port: an N port that asks for NPIV",
        FPort "f" "F port: answers FLOGI",
    }

    /// How far login has got.
    LoginStatus {
        Waiting "waiting" "not logged in yet",
        Done "done" "logged in, or no login is needed",
        TimedOut "timed-out" "the last login was not completed in time, so the link starts again",
        ZeroCredits "zero-credits" "the peer offers no credits",
    }

    /// Why the last login could not be used.
    LoginFailure {
        Never "none" "no login has failed since the last that succeeded",
        Rejected "rejected" "the peer rejected our request",
        FlowControl "flow-control" "the peer names a flow control mode other than R_RDY",
    }

    /// Why the link was last reset.
    ResetCause {
        Never "none" "no link reset yet",
        Login "login" "a login was completed",
        CreditLoss "credit-loss" "transmit credit stayed at zero for the credit-loss time-out",
        Overrun "overrun" "a frame found no free buffer",
        FalseCheckpoint "false-checkpoint" "a checkpoint, or a lane's VC_RDY, claimed more credit than can be missing",
        Request "request" "a link reset was asked for",
        Peer "peer" "the peer started a link reset",
    }

    /// Why the link last failed.
    FailureCause {
        Never "none" "no link failure yet",
        SignalLoss "signal-loss" "the signal was lost",
        SyncLoss "sync-loss" "word sync was lost for longer than R_T_TOV",
        PeerFailed "peer-failed" "the peer sent NOS",
        Timeout "timeout" "the peer did not answer within R_T_TOV",
        BufferNotDrained "buffer-not-drained" "frames stayed in the receive buffer during a link reset",
        ProtocolError "protocol-error" "LR or LRR arrived while waiting for OLS",
    }

    /// What the generator puts in its frames.
    TrafficPattern {
        Counting "counting" "a header, and words that the sink can check",
        Cjtpat "cjtpat" "CJTPAT: runs of few and of many transitions, which stress clock recovery",
        Crpat "crpat" "CRPAT: a flat spectrum",
    }

    /// What the fault injector can do to the words that its port sends.
    FaultKind {
        RrdyLost "rrdy-lost" "damages an R_RDY",
        RrdyExtra "rrdy-extra" "follows an R_RDY with another",
        SofLost "sof-lost" "damages an SOF",
        BbScrLost "bbscr-lost" "damages a BB_SCr",
        BbScsLost "bbscs-lost" "damages a BB_SCs",
        Crc "crc" "flips a bit in a frame",
        XoffLost "xoff-lost" "damages an XOFF, under pause",
        XonLost "xon-lost" "damages an XON, under pause",
    }
}
