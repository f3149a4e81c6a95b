//! The counters of the pause port, and the registers of the node in which the simulator runs it.
//!
//! What the credit port has too is at the same offset there.

use super::TICKS_PER_SECOND;
use super::counters::constants;
use super::table::register_table;

register_table! {
    block PauseRegisters, address_bits 9, rows pause under Pause;
    status {
        /// Always 0x4242434E, "BBCN".
        0x00 identity: 32;
        /// Version of this register map.
        0x01 version: 16;
        /// Bit 4 alone, for pause.
        0x02 capabilities: 32;
        /// 1 until the last `snapshot` or `clear` has taken effect.
        0x1B counters_busy: 1;
        /// The buffer's level.
        0xD0 buffered_bytes: 25;
        /// Its highest since `clear`.
        0xD1 peak_buffered_bytes: 25;
        /// 1 while the peer has paused the port.
        0xD2 paused: 1;
        /// 1 if the last pause frame that the port sent was an XOFF.
        0xD3 holding_peer: 1;
    }
    settings {
        /// A tick of 2.5 us, in 32nds of a clock cycle.
        0x50 tick_period: 20 = 12_500;
        /// The receive buffer, in bytes, up to the size built. A lower value waits until the level is below the pause threshold.
        0xD8 buffer_bytes: 25 = 79_360, pin => Bytes from 2200 to 16777216;
        /// The level at which the port sends XOFF, in bytes.
        0xD9 pause_threshold: 25 = 40_320, pin => Bytes from 1 to 16777216;
        /// The lower level at which it sends XON.
        0xDA resume_threshold: 25 = 20_480, pin => Bytes from 0 to 16777216;
        /// The time in each XOFF, in 512 bit times: at least 128. It is sent again after half of that.
        // With fewer, a full frame could delay the next XOFF until the last had run out.
        0xDB pause_quanta: 16 = 0xFFFF, pin => Count from 128;
        /// Time of unbroken pause after which every frame is dropped until it ends. Zero is never.
        0xDC pause_timeout: 24 = TICKS_PER_SECOND / 2, pin => Ticks;
    }
    commands {
        /// Copies every counter, as of one clock cycle, to where it can be read.
        0x80 snapshot: 0;
        /// Zeroes every counter, and the sink's.
        0x81 clear: 0;
    }
}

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
                6 txwait_ticks: 1, 5 => 20 "TxWait 2.5us paused by the peer" always;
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
                4 rxwait_ticks: 1, 5 => 21 "RxWait 2.5us with the peer paused" always;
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
