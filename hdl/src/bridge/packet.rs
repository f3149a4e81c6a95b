//! The numbers of the packet protocol, shared by the gateware and the host.

/// Stands before and after every packet.
pub const DELIMITER: u8 = 0xC0;
/// Starts a pair that stands for a reserved byte.
pub const ESCAPE: u8 = 0xDB;
/// After [`ESCAPE`]: the packet holds a [`DELIMITER`] here.
pub const ESCAPED_DELIMITER: u8 = 0xDC;
/// After [`ESCAPE`]: the packet holds an [`ESCAPE`] here.
pub const ESCAPED_ESCAPE: u8 = 0xDD;

/// Request: read consecutive registers.
pub const READ: u8 = 0x01;
/// Request: write one register.
pub const WRITE: u8 = 0x02;
/// Reply to [`READ`].
pub const READ_DONE: u8 = 0x81;
/// Reply to [`WRITE`].
pub const WRITE_DONE: u8 = 0x82;
/// Reply to a sound packet with an unknown operation or a count out of range.
pub const REFUSED: u8 = 0xFF;

/// Bytes in a request before escaping: operation, sequence number, address, value and CRC-32.
pub const REQUEST_BYTES: usize = 1 + 2 + 2 + 4 + 4;
/// Bytes in a reply besides its registers: status, sequence number and CRC-32.
pub const REPLY_OVERHEAD_BYTES: usize = 1 + 2 + 4;
/// The most registers in one read.
pub const MAX_BURST: usize = 60;
/// The longest reply on the line, with every byte escaped.
pub const MAX_REPLY_LINE_BYTES: usize = 2 + 2 * (REPLY_OVERHEAD_BYTES + 4 * MAX_BURST);
/// The UART's rate on every board, with 8 data bits, no parity and 1 stop bit.
pub const BAUD: u32 = 1_000_000;

// There is no flow control, and an FT231X holds 512 bytes for the host.
const _: () = assert!(MAX_REPLY_LINE_BYTES < 512);
