//! The interrupt registers, which a core has in its port's window.

use super::table::register_table;

/// The bit for a link that came up or went down.
pub const LINK_CHANGE: u32 = 1;
/// The bit for the credit-loss time-out.
pub const CREDIT_LOSS: u32 = 2;
/// The bit for a frame that found no buffer.
pub const OVERRUN: u32 = 4;
/// The bit for a frame that has waited [`LONG_WAIT`] for credit.
pub const WAITED_LONG: u32 = 8;

register_table! {
    block InterruptRegisters, address_bits 9;
    status {
        /// What has happened since it was last cleared: bit 0 a link change, 1 credit loss, 2 an overrun, 3 a long wait.
        0xC0 interrupt_status: 4;
    }
    settings {
        /// The bits of `interrupt_status` that raise the `interrupt` pin.
        0xC1 interrupt_mask: 4 = 0;
        /// Ticks for which a frame may wait for credit before that counts as long. 0 means never.
        0xC2 long_wait: 24 = 40_000;
    }
    commands {
        /// Clears the bits of `interrupt_status` that are 1 here.
        0xC3 interrupt_clear: 4;
    }
}
