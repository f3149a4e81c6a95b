//! The board's own registers. They run on its free-running clock, so they answer even when the word clock is dead.

use super::Code;
use super::codes::codes;
use super::table::register_table;
use crate::prelude::*;

pub use crate::crossing::NO_ANSWER;

/// What [`IDENTITY`] reads: "BBCB".
pub const IDENTITY_VALUE: u32 = u32::from_be_bytes(*b"BBCB");
/// What [`VERSION`] reads.
pub const VERSION_VALUE: u32 = 1;

codes! {
    /// Which board the gateware was built for.
    BoardKind {
        Virtual "virtual" "a simulated ULX3S",
        Ulx3s "ulx3s" "ULX3S: two ports joined by an emulated fibre",
        Versa "versa" "ECP5-5G Versa: one port on the SERDES",
        Custom "custom" "a board of the user's own, round the lab port",
    }

    /// How the last read of the SFP's memory went.
    SfpState {
        NoAnswer "no-answer" "no module answered, or none was asked",
        Reading "reading" "the read is under way",
        Done "done" "`sfp_data` holds the bytes",
    }

    /// How far the SERDES reset sequence has got.
    SerdesState {
        NoReference "no-reference" "waiting for the reference clock's PLL to lock",
        TxUnlocked "tx-unlocked" "waiting for the transmit PLL to lock",
        NoSignal "no-signal" "sending, and waiting for a signal",
        RxReset "rx-reset" "resetting the clock recovery",
        RxSettling "rx-settling" "giving the clock recovery time to lock",
        RxChecking "rx-checking" "checking that the clock recovery stays locked",
        Ready "ready" "sending and receiving, or the board needs no SERDES",
    }
}

register_table! {
    block BoardRegisters, address_bits 8;
    status {
        /// Always 0x42424342, "BBCB".
        0x00 identity: 32;
        /// Version of the board and lab register maps.
        0x01 version: 16;
        /// A `BoardKind` code.
        0x02 board_kind: 8;
        /// Ports on the board.
        0x03 port_count: 8;
        /// The word clock rate that the gateware was built for, in Hz: 26562500 times the speed in GFC.
        0x04 word_clock_hz: 32;
        /// 1 on a board that is simulated, whose time runs behind the wall clock.
        0x05 simulated: 1;

        /// 1 when the PLL behind the word clock is locked.
        0x10 pll_locked: 1;
        /// Accesses to lab or port registers that got no answer and read as all ones. It wraps.
        0x11 bus_timeouts: 16;
        /// The local word clock in kHz, as counted over the last millisecond.
        0x12 tx_clock_khz: 20;
        /// The recovered word clock, likewise. With an emulated fibre it is the local one.
        0x13 rx_clock_khz: 20;
        /// A `SerdesState` code.
        0x14 serdes_state: 3;
        /// The SFP's RX_LOS pin: 1 for no light. Like the next two, 1 if it is not wired, and 0 on a board with no SFP.
        0x15 sfp_rx_los: 1;
        /// The SFP's MOD_ABS pin: 1 for no module.
        0x16 sfp_absent: 1;
        /// The SFP's TX_FAULT pin: 1 for a laser fault.
        0x17 sfp_tx_fault: 1;
        /// An `SfpState` code.
        0x18 sfp_state: 2;
        /// The four bytes that `sfp_read` asked for, the first in bits 31:24.
        0x19 sfp_data: 32;
        /// On a ULX3S, the levels of balls L2 (bit 0) and F1. One of them is `wifi_gpio0`, which must be high.
        0x1A esp32_pins: 2;
    }
    settings {
        /// Does nothing. For testing the way to the board.
        0x40 scratch: 32 = 0;
        /// 1 turns the SFP's laser off.
        0x41 sfp_tx_disable: 1 = 0;
    }
    commands {
        /// Resets all that runs on the word clock: the SERDES, the ports, and their and the lab's registers.
        0x80 restart: 0;
        /// Reads four bytes of the SFP's memory: from this offset at I2C address 0x50, or 256 less at 0x51.
        0x81 sfp_read: 9;
    }
}
