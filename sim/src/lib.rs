//! Cycle-accurate simulation of the gateware.

mod serial_board;

pub use serial_board::SerialBoard;
