//! The registers of the lab instruments.

use super::FULL_DRAIN_RATE;
use crate::registers::table::register_table;

register_table! {
    block InstrumentRegisters, address_bits 9, rows instrument under Either;
    status {
        /// Occurrences that can be scheduled for each kind of fault.
        0x04 fault_schedule_depth: 16;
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
        /// The `fault_rate` in force for that kind.
        0x27 fault_armed_rate: 32;
        /// What is left of its `fault_burst`.
        0x28 fault_armed_burst: 16;
        /// Its scheduled occurrences that are still to come.
        0x29 fault_armed_listed: 16;
    }
    settings {
        /// Delay added to arriving R_RDYs and BB_SCrs, as more fibre would: 10 us for each km.
        0x58 return_delay: 24 = 0 => Cycles under Credit;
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
        /// S_ID of generated frames. Left at its default, it gives way to a `port_address` that is not 0.
        0x67 traffic_source: 24 = 0x01_0100;
        /// D_ID of generated frames.
        0x68 traffic_destination: 24 = 0x01_0200;
        /// The share of line rate at which the sink empties the receive buffer. Zero stops it.
        0x69 drain_rate: 17 = FULL_DRAIN_RATE => Share as drain;
        /// How long the sink leaves each frame waiting before it reads it.
        0x6A drain_hold: 24 = 0 => Ticks;
        /// A `FaultKind` code: the kind to which the other fault registers apply.
        0x6B fault_kind: 3 = 0;
        /// A `TrafficPattern` code. A test pattern has a size of its own. Change it only between frames.
        0x6C traffic_pattern: 2 = 0;
        /// 1 answers ECHO and PLOGI, and rejects other link service requests, while the sink has the frames.
        0x6F answer_requests: 1 = 1;
    }
    commands {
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
