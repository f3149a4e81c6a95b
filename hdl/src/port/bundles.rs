//! What the four parts of a port tell each other.

use crate::prelude::*;

use super::stats::Events;
use crate::interfaces::at_either_width;
use crate::registers::counters::with_counters;
use crate::registers::{level, wires};

/// Defines a bundle of outputs, and the bundle of inputs that it joins. A pin has one word unless it is widened below.
macro_rules! bundles {
    ($(
        $(#[doc = $doc:literal])+
        #[join = $join:literal]
        struct $name:ident { $($(#[doc = $pin_doc:literal])* $pin:ident: $type:ty,)+ }
    )+) => { pastey::paste! { $(
        $(#[doc = $doc])+
        #[derive(LogicInterface, Described, Default)]
        #[join = $join]
        pub(crate) struct $name { $($(#[doc = $pin_doc])* pub $pin: Words<Out, $type>,)+ }

        $(#[doc = $doc])+
        #[derive(LogicInterface, Described, Default)]
        pub(crate) struct [<$name In>] { $($(#[doc = $pin_doc])* pub $pin: Words<In, $type>,)+ }
    )+ }};
}

pub(crate) use bundles;

at_either_width! {
    Arrival, ArrivalIn { repeated };
    LoginFrame, LoginFrameIn { data, last };
    FramingEvents, FramingEventsIn { words_in, words_out, invalid_words };
}

bundles! {
    /// The word that has just arrived, from framing. At most one strobe is high.
    #[join = "ArrivalIn"]
    struct Arrival {
        /// Strobe: an SOF.
        sof: Bit,
        /// Strobe: an R_RDY.
        rrdy: Bit,
        /// Strobe: a VC_RDY of a lane that the port has.
        vc_rdy: Bit,
        /// With `vc_rdy`: its lane.
        lane: Bits<2>,
        /// Strobe: a BB_SCs.
        bb_scs: Bit,
        /// Strobe: a BB_SCr.
        bb_scr: Bit,
        /// For each word: one bit each for fill, NOS, OLS, LR and LRR, from bit 0.
        repeated: Bits<5>,
        /// In the cycle before a frame starts: the word after its SOF.
        data: Bits<32>,
        /// There is light.
        lit: Bit,
        /// There is light and word sync.
        in_sync: Bit,
    }

    /// What of that reaches an engine, and when.
    #[join = "ReceivedIn"]
    struct Received {
        /// Strobe: an SOF.
        sof: Bit,
        /// Strobe: a credit has come back.
        rrdy: Bit,
        /// With `rrdy`: its lane.
        lane: Bits<2>,
        /// Strobe: a BB_SCs.
        bb_scs: Bit,
        /// Strobe: a BB_SCr.
        bb_scr: Bit,
        /// Strobe: a BB_SCs has been kept from the engine.
        false_bb_scs: Bit,
        /// Strobe: a BB_SCr has.
        false_bb_scr: Bit,
        /// The accept that ended a login on the live link has not earned its R_RDY yet.
        accept_unanswered: Bit,
    }

    /// What flow would have sent next.
    #[join = "OfferIn"]
    struct Offer {
        /// A frame may start.
        frame_allowed: Bit,
        /// A credit is owed.
        rrdy_due: Bit,
        /// At 64 bits: so is another after it.
        more_due: Bit,
        /// It goes back as a VC_RDY.
        by_lane: Bit,
        /// The lane to which it is owed.
        lane: Bits<2>,
        /// A BB_SCs must go before the next frame.
        bb_scs_due: Bit,
        /// A BB_SCr must go before the next R_RDY.
        bb_scr_due: Bit,
        /// Drop the user's frame if it cannot go.
        discard: Bit,
    }

    /// What framing is putting on the line.
    #[join = "DepartureIn"]
    struct Departure {
        /// Strobe: an SOF.
        sof: Bit,
        /// With `sof`: the frame is login's.
        of_login: Bit,
        /// Login wants the line, and goes before the user.
        login_waits: Bit,
        /// Strobe: an R_RDY or VC_RDY.
        rrdy: Bit,
        /// Strobe: a BB_SCs.
        bb_scs: Bit,
        /// Strobe: a BB_SCr.
        bb_scr: Bit,
        /// Nothing but fill or a primitive sequence.
        quiet: Bit,
        /// The gap after the last frame is over.
        line_free: Bit,
        /// The user offers a frame that is not being taken.
        offered: Bit,
        /// Strobe: that frame is being dropped, as flow asked.
        discarded: Bit,
    }

    /// What control lets framing do.
    #[join = "PermitIn"]
    struct Permit {
        /// Arriving frames count.
        receive: Bit,
        /// Frames and primitives may start.
        send: Bit,
        /// So may the user's frames.
        send_user: Bit,
        /// The fill word or primitive sequence.
        fill: super::symbol::Symbol,
        /// The largest data field that we take.
        rx_data_words: Bits<10>,
        /// The largest data field that the peer takes.
        tx_data_words: Bits<10>,
    }

    /// A frame that control has to send.
    #[join = "LoginFrameIn"]
    struct LoginFrame {
        /// It waits for the line.
        request: Bit,
        /// Strobe: its words follow, in every cycle.
        leading: Bit,
        /// The word.
        data: Bits<32>,
        /// It is the EOF.
        last: Bit,
    }

    /// The terms to which control holds flow.
    #[join = "AgreementIn"]
    struct Agreement {
        /// Credit starts afresh from the next three.
        restart: Bit,
        /// The peer's receive credits.
        tx_credits: Bits<16>,
        /// Our receive credits.
        rx_credits: Bits<16>,
        /// BB_SC_N.
        bb_sc_n: Bits<4>,
        /// With `restart`: the link stays active, and our accept is yet to be answered.
        live: Bit,
        /// Receive buffers to use, in a port that has no spares.
        buffers: Bits<16>,
        /// The terms are those of a login, or need none.
        logged_in: Bit,
        /// User frames flow.
        link_up: Bit,
        /// The port is an E port.
        is_e_port: Bit,
        /// The link has failed or is offline.
        link_down: Bit,
    }

    /// How credit stands, from flow.
    #[join = "BalanceIn"]
    struct Balance {
        /// Transmit credit; with lanes, of the lane that has least.
        tx_remaining: Bits<16>,
        /// Receive credit, likewise.
        rx_remaining: Bits<16>,
        /// Receive buffers that hold a frame.
        buffers_used: Bits<16>,
        /// None does.
        empty: Bit,
        /// The accept that ended a login on the live link has not earned its R_RDY yet.
        accept_unanswered: Bit,
        /// A frame waits for credit.
        waiting: Bit,
        /// The longest spell at zero credit, in ticks.
        longest_spell: Bits<24>,
        /// Credit has stayed at zero for the credit-loss time-out.
        credit_lost: Bit,
    }
}

/// Defines what each part has to count: a pin for each counter whose row names the part, with what it gains in this
/// cycle, and the pins from which [`Stats`](super::Stats) works out the others.
macro_rules! events {
    // A repetition needs a variable, so each part has one that never matches.
    ($($group:tt { $(
        #[doc = $doc:literal] $place:tt $name:ident: $step:tt, $width:tt $(/ $narrow:tt)?
        $(, framing $($framing:lifetime)?)? $(, link $($link:lifetime)?)? $(, flow $($flow:lifetime)?)?
        $(=> $line:literal $label:literal $($always:ident)?)?;
    )+ })+) => {
        bundles! {
            /// What framing has to count.
            #[join = "FramingEventsIn"]
            struct FramingEvents {
                $($($($($framing)? $name: level!($step),)?)+)+
                words_in: Bit,
                words_out: Bit,
                invalid_words: Bit,
            }

            /// What control has to count.
            #[join = "LinkEventsIn"]
            struct LinkEvents {
                $($($($($link)? $name: level!($step),)?)+)+
                /// NOS, OLS, LR and LRR, from bit 0.
                sequences_in: Bits<4>,
                /// Likewise.
                sequences_out: Bits<4>,
            }

            /// What flow has to count.
            #[join = "FlowEventsIn"]
            struct FlowEvents {
                $($($($($flow)? $name: level!($step),)?)+)+
                surplus_rrdy: Bit,
                false_bb_scs: Bit,
                false_bb_scr: Bit,
            }
        }

        wires!(FramingEventsIn: FramingEventsIn => Events { $($($($($framing)? $name)?)+)+ });
        wires!(LinkEventsIn: LinkEventsIn => Events { $($($($($link)? $name)?)+)+ });
        wires!(FlowEventsIn: FlowEventsIn => Events { $($($($($flow)? $name)?)+)+ });
    };
}
with_counters!(events);
