//! The registers in a port's window.

use super::table::register_table;
use super::{LoginMode, TICKS_PER_SECOND};

/// What [`IDENTITY`] reads: "BBCN".
pub const IDENTITY_VALUE: u32 = u32::from_be_bytes(*b"BBCN");
/// What [`VERSION`] reads.
pub const VERSION_VALUE: u32 = 1;
/// The bit of [`CAPABILITIES`] for the registers of [`end_to_end`](super::end_to_end).
pub const HAS_END_TO_END: u32 = 1;
/// The bit of [`CAPABILITIES`] for buffers that come from a pool.
pub const HAS_POOL: u32 = 2;
/// [`DRAIN_RATE`] for a sink that keeps up with the line.
pub const FULL_DRAIN_RATE: u32 = 1 << 16;
/// Parts of a cycle in which [`TICK_PERIOD`] counts.
pub const TICK_PERIOD_SCALE: u32 = 32;

const MILLISECOND: u32 = TICKS_PER_SECOND / 1000;

register_table! {
    block NodeRegisters, address_bits 9;
    status {
        /// Always 0x4242434E, "BBCN".
        0x00 identity: 32;
        /// Version of this register map.
        0x01 version: 16;
        /// Build options: bit 0 for end-to-end credit, bit 1 for a share in a buffer pool.
        0x02 capabilities: 32;
        /// Receive buffers that the port has, per lane. In a pool: its own and those that are spare.
        0x03 buffers: 16;
        /// Occurrences that can be scheduled for each kind of fault.
        0x04 fault_schedule_depth: 16;
        /// Lanes: 1 for a port that returns credit with R_RDY.
        0x05 lanes: 3;

        /// A `LinkState` code.
        0x10 link_state: 4;
        /// 1 when the link is active and logged in, so that user frames flow.
        0x11 link_up: 1;
        /// A `LoginStatus` code.
        0x12 login_status: 2;
        /// A `ResetCause` code: why the link was last reset.
        0x13 reset_cause: 3;
        /// A `FailureCause` code: why the link last failed.
        0x14 failure_cause: 3;
        /// The peer's receive credits, in force as our transmit credits.
        0x15 agreed_tx_credits: 16;
        /// The receive credits in force.
        0x16 agreed_rx_credits: 16;
        /// The BB_SC_N in force.
        0x17 agreed_bb_sc_n: 4;
        /// The largest data field that the peer takes, in bytes.
        0x18 agreed_data_field_size: 12;
        /// Receive buffers that hold a frame.
        0x19 buffers_used: 16;
        /// 1 while a frame waits for credit.
        0x1A tx_waiting: 1;
        /// 1 until the last `snapshot` or `clear` has taken effect.
        0x1B counters_busy: 1;

        /// 1 while the generator has frames left to offer.
        0x20 traffic_busy: 1;
        /// Frames that the port has taken from the generator since `traffic_start`.
        0x21 traffic_taken: 32;
        /// Frames that the sink found right.
        0x22 sink_good_frames: 32;
        /// Frames that were delivered as good with the wrong content or length.
        0x23 sink_content_errors: 32;
        /// Frames that came again, or after a later one.
        0x24 sink_order_errors: 32;
        /// Frames missing before the last one that arrived.
        0x25 sink_missing_frames: 32;
        /// Faults of kind `fault_kind` injected since `fault_clear`.
        0x26 fault_strikes: 32;

        /// Transmit credit remaining at the last snapshot.
        0xFD tx_credit_remaining: 16;
        /// Receive credit remaining at the last snapshot.
        0xFE rx_credit_remaining: 16;
        /// The longest spell at zero transmit credit as of the last snapshot, in ticks.
        0xFF longest_zero_credit_ticks: 24;
    }
    settings {
        /// 0 takes the link offline.
        0x40 online: 1 = 1;
        /// A `LoginMode` code. Changing it, or any of the next four, starts the link again.
        0x41 login_mode: 3 = LoginMode::EPort as u32;
        /// Receive credits to advertise. The port never advertises more than `buffers`.
        0x42 rx_credits: 16 = 32;
        /// Transmit credits when there is no login.
        0x43 tx_credits: 16 = 32;
        /// BB_SC_N to offer; 0 turns recovery off.
        0x44 bb_sc_n: 4 = 4;
        /// The largest data field to accept, in bytes: 256 to 2112.
        0x45 data_field_size: 12 = 2112;
        /// Port name, first four bytes.
        0x46 port_name_high: 32 = 0x3000_0000;
        /// Port name, last four bytes.
        0x47 port_name_low: 32 = 0x0000_0001;
        /// Node or switch name, first four bytes. When ELPs cross, the higher name's is accepted.
        0x48 node_name_high: 32 = 0x3100_0000;
        /// Node or switch name, last four bytes.
        0x49 node_name_low: 32 = 0x0000_0001;
        /// 1 sends ARBff as the fill word on an active link.
        0x4A fill_arbff: 1 = 0;
        /// 1 starts to deliver a frame before its CRC is known, and flags a bad one on its last word.
        0x4B cut_through: 1 = 0;
        /// 1 resets the link after the credit-loss time-out.
        0x4C reset_on_credit_loss: 1 = 1;
        /// 1 resets the link on an overrun.
        0x4D reset_on_overrun: 1 = 1;
        /// 1 resets the link on a provably false checkpoint.
        0x4E reset_on_false_checkpoint: 1 = 1;
        /// 1 lets the `link_reset` command act.
        0x4F reset_on_request: 1 = 1;

        /// A tick of 2.5 us, in 32nds of a clock cycle: 2125 times the speed in GFC, and at least 256.
        0x50 tick_period: 20 = 4250;
        /// R_T_TOV in ticks. As for the timers below, 0 means never.
        0x51 r_t_tov: 24 = 100 * MILLISECOND;
        /// Ticks for which OLS is sent before the peer is heard. 0 is no wait.
        0x52 ols_time: 24 = 5 * MILLISECOND;
        /// Ticks for which a link reset waits for the receive buffer to empty.
        0x53 drain_timeout: 24 = 90 * MILLISECOND;
        /// Ticks after which an unfinished login starts the link again.
        0x54 login_timeout: 24 = 2000 * MILLISECOND;
        /// Ticks at zero credit that count as credit loss. 0 picks 1.5 s on an E port and 1 s on others.
        0x55 credit_loss_timeout: 24 = 0;
        /// Ticks for which a frame may wait for credit before it is dropped.
        0x56 congestion_drop_timeout: 24 = 500 * MILLISECOND;
        /// Ticks at zero credit after which every frame is dropped until credit returns.
        0x57 no_credit_drop_timeout: 24 = 0;
        /// Cycles by which arriving R_RDYs and BB_SCrs are delayed, as more fibre would. 0, or 4 and up.
        0x58 return_delay: 24 = 0;

        /// 1 sends the user's stream, and 0 the generator's frames. Change it only between frames.
        0x60 tx_from_user: 1 = 0;
        /// 1 delivers to the user's stream, and 0 to the sink. Change it only between frames.
        0x61 rx_to_user: 1 = 0;
        /// Frames to offer after `traffic_start`; 0 is no limit.
        0x62 traffic_frames: 32 = 0;
        /// Words in the smallest frame, SOF through EOF: 9 to 537.
        0x63 traffic_min_words: 10 = 537;
        /// Words in the largest. Sizes are spread evenly, and cut to what the peer takes.
        0x64 traffic_max_words: 10 = 537;
        /// Words to leave between frames. The port always leaves 6.
        0x65 traffic_gap: 24 = 0;
        /// Seed of the frame sizes.
        0x66 traffic_seed: 32 = 1;
        /// S_ID of generated frames.
        0x67 traffic_source: 24 = 0x01_0100;
        /// D_ID of generated frames.
        0x68 traffic_destination: 24 = 0x01_0200;
        /// The share of line rate at which the sink reads, out of 65536. 0 stops it.
        0x69 drain_rate: 17 = FULL_DRAIN_RATE;
        /// Ticks for which the sink leaves each frame waiting before it reads it.
        0x6A drain_hold: 24 = 0;
        /// A `FaultKind` code: the kind to which the other fault registers apply.
        0x6B fault_kind: 3 = 0;
    }
    commands {
        /// Copies every counter, as of one clock cycle, to where it can be read.
        0x80 snapshot: 0;
        /// Zeroes every counter, and the sink's.
        0x81 clear: 0;
        /// Resets the link, if it is up.
        0x82 link_reset: 0;
        /// Starts the generator.
        0x83 traffic_start: 0;
        /// Stops the generator after the frame that it is offering.
        0x84 traffic_stop: 0;
        /// Cancels every kind of fault, and counts occurrences from 1 again.
        0x85 fault_clear: 0;
        /// Strikes this many of the next occurrences.
        0x86 fault_burst: 16;
        /// Strikes the occurrence with this number. Write numbers in rising order.
        0x87 fault_schedule: 32;
        /// Strikes each occurrence with this chance, out of 2^32 - 1.
        0x88 fault_rate: 32;
        /// Seeds that chance. Use a well-mixed number.
        0x89 fault_seed: 32;
    }
}
