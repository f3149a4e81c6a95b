//! Fields and sizes of FCoE and of priority flow control. A field holds its first byte on the wire in bits 7:0.

use crate::protocol as fc;

/// What the line spends on a frame besides its SOF through EOF: preamble, header with a VLAN tag, FCS and gap.
pub const OVERHEAD_BYTES: u32 = 8 + 28 + 4 + 12;
/// What a full frame takes of the line, and of the buffer.
pub const FULL_FRAME_BYTES: u32 = 4 * fc::MAX_FRAME_WORDS as u32 + OVERHEAD_BYTES;

pub(super) const VLAN_TYPE: u64 = u16::from_le_bytes([0x81, 0x00]) as u64;
/// The bit of a VLAN tag that lets a switch drop the frame first.
pub(super) const DROP_ELIGIBLE: u64 = 0x10;
pub(super) const FCOE_TYPE: u64 = u16::from_le_bytes([0x89, 0x06]) as u64;
/// The type of a MAC control frame, and the opcode of a priority pause.
pub(super) const PAUSE_TYPE: u64 = u32::from_le_bytes([0x88, 0x08, 0x01, 0x01]) as u64;
pub(super) const PAUSE_ADDRESS: u64 = u64::from_le_bytes([0x01, 0x80, 0xC2, 0x00, 0x00, 0x01, 0, 0]);
/// Priority 0's time is this 16-bit field of a pause frame, and the others follow.
pub(super) const FIRST_TIME_FIELD: u64 = 9;

pub(super) const EOF_A_CODE: u32 = 0x50;
/// Each SOF with its code, which is FCIP's too. The first stands in for one that is unknown.
pub const SOFS: &[(u32, u32)] =
    &[(fc::SOF_N3, 0x36), (fc::SOF_I3, 0x2E), (fc::SOF_I2, 0x2D), (fc::SOF_N2, 0x35), (fc::SOF_F, 0x28)];
/// The same for each EOF.
pub const EOFS: &[(u32, u32)] = &[(fc::EOF_A, EOF_A_CODE), (fc::EOF_N, 0x41), (fc::EOF_T, 0x42), (fc::EOF_NI, 0x49)];
