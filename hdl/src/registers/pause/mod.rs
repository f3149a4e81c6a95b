//! The counters of the pause port, and the registers of the node in which the simulator runs it.
//!
//! What the credit port has too is at the same offset there.

mod table;

use super::counters::constants;
pub use super::node::{CAPABILITIES, CLEAR, COUNTERS_BUSY, IDENTITY, SNAPSHOT, VERSION};
use super::{Register, merged, node};
pub use table::*;

/// A tick of 2.5 us, in 32nds of a clock cycle. Its default is for 10 Gb/s.
pub const TICK_PERIOD: Register = Register { default: 12_500, ..node::TICK_PERIOD };

const SHARED: &[Register] = &[IDENTITY, VERSION, CAPABILITIES, COUNTERS_BUSY, TICK_PERIOD, SNAPSHOT, CLEAR];

/// Every register of the port: status, then settings, then commands.
pub const ALL: &[Register] = &merged::<{ SHARED.len() + table::ALL.len() }>(SHARED, table::ALL);

/// Hands the table to `$consumer`, as `with_counters` does.
macro_rules! with_pause_counters {
    ($consumer:ident) => {
        $consumer! {
            0 {
                /// FCoE frames received, good or not.
                0 frames_in: 1, 5 => 10 "Rx total frames" always;
                /// FCoE frames sent.
                1 frames_out: 1, 6 => 11 "Tx total frames" always;
                /// Bytes of the frames received, SOF through EOF.
                2 bytes_in: 4, 11 => 12 "Rx total bytes" always;
                /// Bytes of the frames sent.
                3 bytes_out: 4, 11 => 13 "Tx total bytes" always;
                /// Time for which the peer held the port paused, in ticks.
                6 txwait_ticks: 1, 5 => 1 "TxWait 2.5us paused by the peer" always;
                /// Ticks since the counters were cleared.
                7 elapsed_ticks: 1, 5;
            }
            1 {
                /// Sound frames that were dropped for want of room.
                5 overruns: 1, 5 => 41 "Rx Buffer overruns" always;
                /// Frames that the user read to the end.
                6 frames_delivered: 1, 5;
                /// Clock cycles since the counters were cleared.
                7 elapsed_cycles: 1, 8;
            }
            2 {
                /// Frames with a wrong CRC, or that the MAC found bad.
                0 crc_errors: 1, 5 => 42 "Rx Invalid CRCs" always;
                /// Frames longer than 2148 bytes.
                1 too_long: 1, 2 => 43 "Rx Too long frames";
                /// Frames shorter than 36 bytes.
                2 too_short: 1, 5 => 44 "Rx Too short frames";
                /// Frames with an unknown SOF or EOF, or with a part of a word.
                3 unterminated: 1, 5 => 45 "Rx Unterminated frames";
                /// Frames that arrived with EOFa or EOFni.
                4 aborted_in: 1, 5 => 46 "Rx Aborted frames";
                /// Frames that the port ended with EOFa.
                5 aborted_out: 1, 7 => 47 "Tx Aborted frames";
                /// Frames dropped after the pause time-out.
                6 timeout_discards: 1, 7 => 40 "Tx Timeout discards" always;
            }
            5 {
                /// Pause frames received for the lossless priority: XOFF and XON.
                0 pause_frames_in: 1, 5;
                /// Pause frames sent.
                1 pause_frames_out: 1, 5;
                /// Those received that were XOFF.
                2 xoff_in: 1, 5;
                /// Those sent that were XOFF.
                3 xoff_out: 1, 5;
                /// Time for which the port held its peer paused, in ticks.
                4 rxwait_ticks: 1, 5 => 2 "RxWait 2.5us with the peer paused" always;
                /// Times an unbroken pause lasted for the pause time-out.
                5 pause_timeouts: 1, 5 => 22 "Tx Pause timeouts" always;
            }
        }
    };
}
pub(crate) use with_pause_counters;

/// The pause port's counters.
pub mod counters {
    use crate::registers::counters::{Counter, FIRST_OFFSET, Line};

    use super::constants;

    with_pause_counters!(constants);

    #[test]
    fn a_name_or_an_offset_means_the_same_on_both_ports() {
        for (own, other) in ALL.iter().flat_map(|own| crate::registers::counters::ALL.iter().map(move |it| (own, it))) {
            assert_eq!(own.name == other.name, own.offset == other.offset, "{}", own.name);
        }
    }
}
