//! The 64b/66b code. A header and a payload have their first bit on the wire in bit 0.

use crate::prelude::*;

pub const DATA_HEADER: u64 = 0b10;
pub const CONTROL_HEADER: u64 = 0b01;

/// What half of a block holds, one bit for each kind.
pub const DATA: u64 = 1;
pub const IDLE: u64 = 1 << 1;
pub const SOF: u64 = 1 << 2;
pub const EOF: u64 = 1 << 3;
/// A primitive signal or sequence.
pub const PRIMITIVE: u64 = 1 << 4;

/// The first byte of a control block, and what its halves hold. No other pair can be coded.
const TYPES: [(u64, u64, u64); 9] = [
    (0x1E, IDLE, IDLE),
    (0x33, IDLE, SOF),
    (0x2D, IDLE, PRIMITIVE),
    (0x4B, PRIMITIVE, IDLE),
    (0x55, PRIMITIVE, PRIMITIVE),
    (0x66, PRIMITIVE, SOF),
    (0x78, SOF, DATA),
    (0xFF, DATA, EOF),
    (0xB4, EOF, IDLE),
];

/// Eight control codes of error.
pub const ERROR_BLOCK: u64 = u64::from_le_bytes([0x1E, 0x1E, 0x8F, 0xC7, 0xE3, 0xF1, 0x78, 0x3C]);
/// A control code that is taken as idle, which is 0.
pub const LOW_POWER_IDLE: u64 = 0x06;

/// Each control block's type in bits 7:0, and then the five bits of each half.
pub fn types() -> Vec<Constant<Bits<18>>> {
    TYPES.iter().map(|(code, first, second)| Constant::new((code | first << 8 | second << 13).into())).collect()
}
