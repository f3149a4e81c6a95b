//! The registers of a board's emulated fibre, buffer pool, line code and instruments. They run on the word clock.
//! Their offsets are whole addresses.
//!
//! To read the trace, write [`TRACE_STOP`] and read [`TRACE_COUNT`] entries, oldest first, from
//! [`TRACE_BASE`]. An entry is [`TRACE_STRIDE`] registers: the time in cycles, which wraps; the word
//! sent; the word received; and zero. A word has the three bytes after K28.5 in bits 31:8, and
//! [`TRACE_ORDERED_SET`] and the other flags below them. With no flag, that direction had nothing new.

use super::Code;
use super::codes::codes;
use super::table::register_table;
use crate::prelude::*;
use crate::protocol::BB_SCR;

/// Address of the trace's oldest entry.
pub const TRACE_BASE: u16 = 0x800;
/// Registers from one entry to the next.
pub const TRACE_STRIDE: u16 = 4;
/// Entries that the trace holds.
pub const TRACE_DEPTH: u16 = 512;
/// R_RDYs and checkpoints that a board's return delay can hold back.
pub const RETURNS_HELD: u32 = 504;
/// An ordered set began. Repeats are left out, and so is fill unless it ends a primitive sequence.
pub const TRACE_ORDERED_SET: u32 = 1;
/// A run of words that broke the line code began.
pub const TRACE_INVALID: u32 = 2;
/// Word sync was lost.
pub const TRACE_SYNC_LOST: u32 = 4;

codes! {
    /// What triggers the trace buffer.
    TraceTrigger {
        Manual "manual" "only the `trace_force` command",
        Sent "sent" "the port sends `trace_word`",
        Received "received" "the port receives `trace_word`",
        Invalid "invalid" "the port receives an invalid word or an unknown ordered set, or loses sync",
        LinkDown "link-down" "the link goes down or is reset",
        CreditWait "credit-wait" "a frame starts to wait for credit",
    }

    /// What the trace buffer is doing.
    TraceState {
        Armed "armed" "recording over the oldest entries, and waiting for the trigger",
        Triggered "triggered" "recording what follows the trigger",
        Done "done" "stopped after the trigger",
        Stopped "stopped" "stopped with no trigger",
    }
}

register_table! {
    block LabRegisters, address_bits 11;
    status {
        /// The longest emulated fibre, in words one way. 0 on a board with a real one.
        0x100 fibre_max_words: 20;
        /// Words that the line code repeated because the peer's clock is slower. It wraps, as the next two do.
        0x101 words_added: 32;
        /// Words that it dropped because the peer's clock is faster.
        0x102 words_dropped: 32;
        /// Times its elastic buffer ran dry or over.
        0x103 elastic_slips: 16;
        /// Receive buffers in the pool that the ports share. 0 on a board with no pool.
        0x104 pool_buffers: 16;
        /// Buffers in each of its banks. A port owns whole banks.
        0x105 pool_bank_buffers: 16;

        /// Frames timed from port `a` to the fibre's far end, since `flight_clear` or a loss of sync. It stops at 1024.
        0x106 flight_count: 11;
        /// The sum of their times, in cycles. Later frames still count in the next two.
        0x107 flight_sum: 32;
        /// The shortest time.
        0x108 flight_min: 22;
        /// The longest.
        0x109 flight_max: 22;
        /// The part of each time that is the board's own line code and transceiver.
        0x10A flight_overhead: 8;
        /// 1 if the line code scrambles frames, as at 8GFC.
        0x10B scrambling: 1;
        /// 1 if the board has `cue_follow` and the `peer_` and `echo_` registers, as one with a real fibre does.
        0x10C faces_out: 1;

        /// The S_ID of the last link service frame received. A loss of sync zeroes it.
        0x130 peer_address: 24;
        /// Payload word 1 of the last FLOGI, ELP or accept that came while the link was down. A loss of sync zeroes it, and the next seven.
        0x131 peer_login_1: 32;
        /// Word 2.
        0x132 peer_login_2: 32;
        /// Word 3.
        0x133 peer_login_3: 32;
        /// Word 4.
        0x134 peer_login_4: 32;
        /// Word 5.
        0x135 peer_login_5: 32;
        /// Word 6.
        0x136 peer_login_6: 32;
        /// Word 7.
        0x137 peer_login_7: 32;
        /// Word 8.
        0x138 peer_login_8: 32;

        /// Entries that the cue list can hold.
        0x120 cue_depth: 16;
        /// 1 from `cue_start` or `cue_follow` until the last entry has been played.
        0x121 cue_busy: 1;
        /// ECHO requests that are still to be sent.
        0x122 echoes_left: 20;

        /// A `TraceState` code. Reset arms the trace.
        0x110 trace_state: 2;
        /// Entries in the trace.
        0x111 trace_count: 10;
        /// Once triggered, the entry made at the trigger, counted from the oldest.
        0x112 trace_trigger_entry: 9;
    }
    settings {
        /// Length of the emulated fibre, in words one way: 4 to `fibre_max_words`. A change darkens it until it has refilled.
        0x140 fibre_words: 20 = 2656;
        /// 1 pulls the emulated fibre, or hides a real one's light from the receiver.
        0x141 fibre_cut: 1 = 0;
        /// 1 inverts the bits sent, for a pair whose + and - are swapped.
        0x142 tx_invert: 1 = 0;
        /// 1 inverts the bits received.
        0x143 rx_invert: 1 = 0;
        /// Does nothing. A host that finds it changed knows that the board has restarted.
        0x144 run_mark: 16 = 0;

        /// The port to trace: 0 is `a`.
        0x150 trace_port: 3 = 0;
        /// A `TraceTrigger` code.
        0x151 trace_trigger: 3 = 0;
        /// The ordered set to trigger on, K28.5 in bits 7:0.
        0x152 trace_word: 32 = BB_SCR;
        /// Entries to record after the trigger's own.
        0x153 trace_after: 9 = 256;
    }
    commands {
        /// Empties the trace and starts recording.
        0x180 trace_arm: 0;
        /// Triggers an armed trace now.
        0x181 trace_force: 0;
        /// Stops recording, so that the entries hold still.
        0x182 trace_stop: 0;
        /// Forgets the frames timed so far.
        0x183 flight_clear: 0;
        /// Stops the cue list, and empties it.
        0x184 cue_clear: 0;
        /// Adds a cue: wait until this many cycles after `cue_start`.
        0x185 cue_wait: 32;
        /// Adds a cue: the writes that follow go to this address.
        0x186 cue_address: 16;
        /// Adds a cue: write this value.
        0x187 cue_write: 32;
        /// Plays the list from its first entry. An entry takes 4 cycles, and a write about 7 more.
        0x188 cue_start: 0;
        /// Lets a trace that was stopped with no trigger record again, and keeps its entries.
        0x189 trace_resume: 0;
        /// Plays the list when the fill word received next changes between Idle and ARBff, which another board's list can make it do.
        0x18A cue_follow: 0;
        /// Sets the S_ID of ECHO requests.
        0x18B echo_source: 24;
        /// Sets their D_ID.
        0x18C echo_destination: 24;
        /// Sends this many, 4096 cycles apart, while port `a` has `tx_from_user` set.
        0x18D echo_send: 20;
    }
}
