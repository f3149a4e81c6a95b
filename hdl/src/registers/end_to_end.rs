//! More registers in the window of a node that is built with end-to-end credit.

use super::TICKS_PER_SECOND;
use super::table::register_table;

/// Destinations that can have frames outstanding at once. A frame to a further one waits.
pub const DESTINATIONS: usize = 8;

register_table! {
    block EndToEndRegisters, address_bits 9;
    status {
        /// Class 2 frames not yet acknowledged, to all destinations.
        0xA0 ee_outstanding: 11;
        /// ACK_1 frames received since `clear`.
        0xA1 acks_in: 32;
        /// ACK_1 frames sent.
        0xA2 acks_out: 32;
        /// ACKs given up on, whose credit was taken back.
        0xA3 ack_timeouts: 32;
        /// Ticks for which a frame waited for end-to-end credit.
        0xA4 ee_wait_ticks: 32;
    }
    settings {
        /// Class 2 frames that each destination may have unacknowledged.
        0xB0 ee_credits: 8 = 16;
        /// Ticks to wait for an ACK; 0 is for ever. A lost one is given up on after twice this.
        0xB1 ack_timeout: 24 = 2 * TICKS_PER_SECOND;
        /// 1 makes the generator's frames class 2.
        0xB2 traffic_class_2: 1 = 0;
    }
    commands {}
}
