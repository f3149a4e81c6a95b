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
}

/// Hands the table to `$consumer`.
///
/// Counters come in numbered groups of up to eight. A row is `place name: step, accumulator`: the
/// bits that one cycle can add, and the bits that the 128 cycles between two sweeps can add. A number after `/`
/// is the fewer bits that will do at a word per cycle.
macro_rules! with_counters {
    ($consumer:ident) => {
        $consumer! {
            0 {
                /// Frames recognised by their SOF, good or not.
                0 frames_in: 1, 8;
                /// Frames sent.
                1 frames_out: 1, 5;
                /// Bytes of the frames recognised, SOF through EOF.
                2 bytes_in: 4, 11 / 10;
                /// Bytes of the frames sent.
                3 bytes_out: 4, 11 / 10;
                /// Times a frame took the transmit credit to zero.
                4 tx_transitions_to_zero: 1, 5;
                /// Times a frame took the receive credit to zero.
                5 rx_transitions_to_zero: 1, 6;
                /// Time with a frame ready, the line free and no credit, in ticks.
                6 txwait_ticks: 1, 5;
                /// Ticks since the counters were cleared.
                7 elapsed_ticks: 1, 5;
            }
            1 {
                /// BB_SCs checkpoints that found frames lost.
                0 bb_scs_actions: 1, 7;
                /// R_RDYs sent for those frames.
                1 bb_scs_credits_resent: 15, 17;
                /// BB_SCr checkpoints that found R_RDYs lost.
                2 bb_scr_actions: 1, 7;
                /// Credits put back for those R_RDYs.
                3 bb_scr_credits_restored: 15, 17;
                /// Surplus R_RDYs and false checkpoints.
                4 credit_excess: 2, 8;
                /// Sound frames that found no free buffer.
                5 overruns: 1, 5 / 4;
                /// Frames that the user read to the end, unflagged.
                6 frames_delivered: 1, 5;
                /// Word times since the counters were cleared: clock cycles, or twice that at 64 bits.
                7 elapsed_cycles: 2, 9 / 8;
            }
            2 {
                /// Frames with a wrong CRC or an invalid word.
                0 crc_errors: 1, 5 / 4;
                /// Frames longer than the data field size allows.
                1 too_long: 1, 5 / 4;
                /// Frames shorter than 36 bytes.
                2 too_short: 1, 8 / 7;
                /// Frames that ended without an EOF.
                3 unterminated: 1, 8;
                /// Frames that arrived with EOFa or EOFni.
                4 aborted_in: 1, 8 / 7;
                /// Frames sent with EOFa or EOFni, or dropped for having a single beat.
                5 aborted_out: 2, 7;
                /// Frames dropped while waiting to be sent: for age, or by the no-credit drop.
                6 timeout_discards: 1, 7;
                /// Words that broke the line code, and unknown ordered sets.
                7 invalid_words: 2, 9 / 8;
            }
            3 {
                /// Times the transmit credit stayed at zero for the credit-loss time-out.
                0 credit_loss: 1, 5;
                /// Link resets of an active link, started by either end.
                1 link_resets: 1, 3;
                /// Times the link failed.
                2 link_failures: 1, 3;
                /// Times word sync was lost.
                3 sync_losses: 1, 7;
                /// Times the signal was lost.
                4 signal_losses: 1, 7;
                /// Primitive sequences that made no sense in the link's state.
                5 protocol_errors: 1, 3;
            }
            4 {
                /// OLS sequences received.
                0 ols_in: 1, 6 / 5;
                /// OLS sequences sent.
                1 ols_out: 1, 3;
                /// LRR sequences received.
                2 lrr_in: 1, 6 / 5;
                /// LRR sequences sent.
                3 lrr_out: 1, 3;
                /// NOS sequences received.
                4 nos_in: 1, 6 / 5;
                /// NOS sequences sent.
                5 nos_out: 1, 3;
                /// LR sequences received.
                6 lr_in: 1, 6 / 5;
                /// LR sequences sent.
                7 lr_out: 1, 3;
            }
        }
    };
}
pub(crate) use with_counters;

macro_rules! constants {
    ($($group:tt { $(#[doc = $doc:literal] $place:tt $name:ident: $step:tt, $width:tt $(/ $narrow:tt)?;)+ })+) => { pastey::paste! {
        $($(
            #[doc = $doc]
            pub const [<$name:upper>]: Counter = counter(stringify!($name), $group, $place, $doc);
        )+)+

        /// Every counter, in address order.
        pub const ALL: &[Counter] = &[$($([<$name:upper>],)+)+];
    }};
}
pub(super) use constants;
with_counters!(constants);

pub(super) const fn counter(name: &'static str, group: u16, place: u16, description: &'static str) -> Counter {
    Counter { name, offset: FIRST_OFFSET + 16 * group + 2 * place, description: description.trim_ascii() }
}
