//! Words and sizes of the Fibre Channel link.
//!
//! A word holds its first byte on the wire in bits 7:0, everywhere in this crate.

const fn ordered_set(second: u8, third: u8, fourth: u8) -> u32 {
    u32::from_le_bytes([K28_5, second, third, fourth])
}

/// The control character that starts every ordered set.
pub const K28_5: u8 = 0xBC;

/// Fill word.
pub const IDLE: u32 = ordered_set(0x95, 0xB5, 0xB5);
/// The other fill word, used from 8GFC on.
pub const ARB_FF: u32 = ordered_set(0x94, 0xFF, 0xFF);
/// Returns one credit.
pub const R_RDY: u32 = ordered_set(0x95, 0x4A, 0x4A);
/// Checkpoint after every 2^N frames.
pub const BB_SCS: u32 = ordered_set(0x95, 0x96, 0x96);
/// Checkpoint after every 2^N R_RDYs.
pub const BB_SCR: u32 = ordered_set(0x95, 0xD6, 0xD6);

/// Returns one credit of a lane.
pub const fn vc_rdy(lane: u8) -> u32 {
    ordered_set(0xF5, lane, lane)
}

/// Starts a class 3 sequence.
pub const SOF_I3: u32 = ordered_set(0xB5, 0x56, 0x56);
/// Continues a class 3 sequence.
pub const SOF_N3: u32 = ordered_set(0xB5, 0x36, 0x36);
/// Starts a class 2 sequence.
pub const SOF_I2: u32 = ordered_set(0xB5, 0x55, 0x55);
/// Continues a class 2 sequence.
pub const SOF_N2: u32 = ordered_set(0xB5, 0x35, 0x35);
/// Starts a frame between switches.
pub const SOF_F: u32 = ordered_set(0xB5, 0x58, 0x58);
/// Every start-of-frame delimiter that a port knows.
pub const SOFS: [u32; 5] = [SOF_I3, SOF_N3, SOF_I2, SOF_N2, SOF_F];

/// Ends a frame. Like the other EOFs, this is the form for a negative running disparity.
pub const EOF_N: u32 = ordered_set(0x95, 0xD5, 0xD5);
/// Ends a frame and its sequence.
pub const EOF_T: u32 = ordered_set(0x95, 0x75, 0x75);
/// Ends a frame that was cut short.
pub const EOF_A: u32 = ordered_set(0x95, 0xF5, 0xF5);
/// Ends a frame whose content is known to be bad.
pub const EOF_NI: u32 = ordered_set(0x8A, 0xD5, 0xD5);
/// Every end-of-frame delimiter that a port knows.
pub const EOFS: [u32; 4] = [EOF_N, EOF_T, EOF_A, EOF_NI];
/// The bit that turns an EOF into its form for a positive running disparity.
pub const EOF_POSITIVE_FORM: u32 = 0x2000;

/// Primitive sequence: not operational.
pub const NOS: u32 = ordered_set(0x55, 0xBF, 0x45);
/// Primitive sequence: offline.
pub const OLS: u32 = ordered_set(0x35, 0x8A, 0x55);
/// Primitive sequence: link reset.
pub const LR: u32 = ordered_set(0x49, 0xBF, 0x49);
/// Primitive sequence: link reset response.
pub const LRR: u32 = ordered_set(0x35, 0xBF, 0x49);

/// Words in a frame with no data field: SOF, header, CRC and EOF.
pub const MIN_FRAME_WORDS: usize = 9;
/// Words in a frame with a full data field.
pub const MAX_FRAME_WORDS: usize = 537;
/// Bytes in a full data field.
pub const MAX_DATA_FIELD_BYTES: usize = 2112;
/// Fewest words between an EOF and the next SOF.
pub const GAP_WORDS: usize = 6;
/// Fill words that must come before and after an R_RDY or a checkpoint.
pub const FILL_ROUND_PRIMITIVE: usize = 2;
