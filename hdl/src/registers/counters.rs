//! The counters in a port's window. Each is 64 bits wide, low half first, and changes only on a snapshot.

/// Offset of the first counter.
pub const FIRST_OFFSET: u16 = 0x100;

/// One counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// Name in lower case, which is also its JSON key.
    pub name: &'static str,
    /// Address of its low half within the port's window.
    pub offset: u16,
    /// What it counts.
    pub description: &'static str,
    /// How a port's report shows it, if that does.
    pub line: Option<Line>,
}

/// A counter's line in a port's report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Lines come in this order: credit from 1, totals from 10, congestion from 20, and errors from 40.
    pub number: u8,
    /// In a switch operator's wording.
    pub label: &'static str,
    /// It is shown while it is zero too.
    pub always: bool,
}

/// Hands the table to `$consumer`.
///
/// Counters come in numbered groups of up to eight. A row is `place name: step, accumulator`: the
/// bits that one cycle can add, and the bits that the 128 cycles between two sweeps can add. A number after `/`
/// is the fewer bits that will do at a word per cycle. Then may come the part of the port that counts it, `framing`, `link` or `flow`,
/// whose events gain a pin of that name; and after `=>` its [`Line`].
macro_rules! with_counters {
    ($consumer:ident) => {
        $consumer! {
            0 {
                /// Frames recognised by their SOF, good or not.
                0 frames_in: 1, 8, framing => 10 "Rx total frames" always;
                /// Frames sent.
                1 frames_out: 1, 5, framing => 11 "Tx total frames" always;
                /// Bytes of the frames recognised, SOF through EOF.
                2 bytes_in: 4, 11 / 10 => 12 "Rx total bytes" always;
                /// Bytes of the frames sent.
                3 bytes_out: 4, 11 / 10 => 13 "Tx total bytes" always;
                /// Times a frame took the transmit credit to zero.
                4 tx_transitions_to_zero: 1, 5, flow => 1 "Tx B2B credit transitions to zero" always;
                /// Times a frame took the receive credit to zero.
                5 rx_transitions_to_zero: 1, 6, flow => 2 "Rx B2B credit transitions to zero" always;
                /// Time with a frame ready, the line free and no credit, in ticks.
                6 txwait_ticks: 1, 5, flow => 5 "TxWait 2.5us due to lack of transmit credits" always;
                /// Ticks since the counters were cleared.
                7 elapsed_ticks: 1, 5;
            }
            1 {
                /// BB_SCs checkpoints that found frames lost.
                0 bb_scs_actions: 1, 7, flow => 25 "BB_SCs credit resend actions" always;
                /// R_RDYs sent for those frames.
                1 bb_scs_credits_resent: 15, 17, flow => 4 "BB_SCs credits resent" always;
                /// BB_SCr checkpoints that found R_RDYs lost.
                2 bb_scr_actions: 1, 7, flow => 27 "BB_SCr Tx credit increment actions" always;
                /// Credits put back for those R_RDYs.
                3 bb_scr_credits_restored: 15, 17, flow => 3 "BB_SCr credits restored" always;
                /// Surplus R_RDYs and false checkpoints.
                4 credit_excess: 2, 8 => 29 "Excess credit returns";
                /// Sound frames that found no free buffer.
                5 overruns: 1, 5 / 4, flow => 43 "Rx Buffer overruns";
                /// Frames that the user read to the end, unflagged.
                6 frames_delivered: 1, 5, flow;
                /// Word times since the counters were cleared: clock cycles, or twice that at 64 bits.
                7 elapsed_cycles: 2, 9 / 8;
            }
            2 {
                /// Frames with a wrong CRC or an invalid word.
                0 crc_errors: 1, 5 / 4, framing => 41 "Rx Invalid CRCs" always;
                /// Frames longer than the data field size allows.
                1 too_long: 1, 5 / 4, framing => 44 "Rx Too long frames";
                /// Frames shorter than 36 bytes.
                2 too_short: 1, 8 / 7, framing => 45 "Rx Too short frames";
                /// Frames that ended without an EOF.
                3 unterminated: 1, 8, framing => 46 "Rx Unterminated frames";
                /// Frames that arrived with EOFa or EOFni.
                4 aborted_in: 1, 8 / 7, framing => 47 "Rx Aborted frames";
                /// Frames sent with EOFa or EOFni, or dropped for having a single beat.
                5 aborted_out: 2, 7, framing => 48 "Tx Aborted frames";
                /// Frames dropped while waiting to be sent: for age, or by the no-credit drop.
                6 timeout_discards: 1, 7, flow => 23 "Tx Timeout discards" always;
                /// Words that broke the line code, and unknown ordered sets.
                7 invalid_words: 2, 9 / 8 => 42 "Rx Invalid transmission words" always;
            }
            3 {
                /// Times the transmit credit stayed at zero for the credit-loss time-out.
                0 credit_loss: 1, 5, flow => 24 "Tx Credit loss" always;
                /// Link resets of an active link, started by either end.
                1 link_resets: 1, 3, link => 40 "Link resets" always;
                /// Times the link failed.
                2 link_failures: 1, 3, link => 49 "Rx Link failures";
                /// Times word sync was lost.
                3 sync_losses: 1, 7, link => 50 "Rx Sync losses";
                /// Times the signal was lost.
                4 signal_losses: 1, 7, link => 51 "Rx Signal losses";
                /// Primitive sequences that made no sense in the link's state.
                5 protocol_errors: 1, 3, link => 52 "Rx Primitive sequence protocol errors";
            }
            4 {
                /// OLS sequences received.
                0 ols_in: 1, 6 / 5 => 57 "Rx Offline Sequences(OLS)";
                /// OLS sequences sent.
                1 ols_out: 1, 3 => 58 "Tx Offline Sequences(OLS)";
                /// LRR sequences received.
                2 lrr_in: 1, 6 / 5 => 55 "Rx Link Reset Responses(LRR)";
                /// LRR sequences sent.
                3 lrr_out: 1, 3 => 56 "Tx Link Reset Responses(LRR)";
                /// NOS sequences received.
                4 nos_in: 1, 6 / 5 => 59 "Rx Non-Operational Sequences(NOS)";
                /// NOS sequences sent.
                5 nos_out: 1, 3 => 60 "Tx Non-Operational Sequences(NOS)";
                /// LR sequences received.
                6 lr_in: 1, 6 / 5 => 53 "Rx Link Reset(LR)";
                /// LR sequences sent.
                7 lr_out: 1, 3 => 54 "Tx Link Reset(LR)";
            }
        }
    };
}
pub(crate) use with_counters;

macro_rules! constants {
    ($($group:tt { $(
        #[doc = $doc:literal] $place:tt $name:ident: $step:tt, $width:tt $(/ $narrow:tt)? $(, $part:ident)?
        $(=> $line:literal $label:literal $($always:ident)?)?;
    )+ })+) => { pastey::paste! {
        $($(
            #[doc = $doc]
            pub const [<$name:upper>]: Counter = Counter {
                name: stringify!($name),
                offset: FIRST_OFFSET + 16 * $group + 2 * $place,
                description: $doc.trim_ascii(),
                line: [$(Some(Line { number: $line, label: $label, always: !stringify!($($always)?).is_empty() }),)? None][0],
            };
        )+)+

        /// Every counter, in address order.
        pub const ALL: &[Counter] = &[$($([<$name:upper>],)+)+];
    }};
}
pub(super) use constants;
with_counters!(constants);
