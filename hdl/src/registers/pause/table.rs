//! The registers that only an FCoE node has.

use crate::registers::TICKS_PER_SECOND;
use crate::registers::table::register_table;

register_table! {
    block PauseRegisters, address_bits 9, rows pause under Pause;
    status {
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
    commands {}
}
