//! The host's end of a board's UART.

use std::collections::VecDeque;

use bbcredit_hdl::board::VirtualBoard;

const CYCLES_PER_BIT: u32 = VirtualBoard::CYCLES_PER_BIT as u32;
/// A start bit, eight data bits and a stop bit.
const CYCLES_PER_BYTE: u32 = 10 * CYCLES_PER_BIT;

#[derive(Default)]
pub(super) struct Uart {
    pub input: VecDeque<u8>,
    /// Cycles for which the first byte of `input` has been on the line.
    input_cycle: u32,
    pub output: Vec<u8>,
    /// Cycles since the start bit of the byte now arriving, and its bits so far.
    arriving: Option<(u32, u8)>,
    quiet_cycles: u32,
}

impl Uart {
    pub fn is_talking(&self) -> bool {
        !self.input.is_empty() || self.quiet_cycles < 4 * CYCLES_PER_BYTE
    }

    /// The level to give the board in the next cycle.
    #[inline]
    pub fn speak(&mut self) -> u8 {
        self.quiet_cycles = self.quiet_cycles.saturating_add(1);
        let Some(&byte) = self.input.front() else { return 1 };
        let level = (0x200 | u16::from(byte) << 1) >> (self.input_cycle / CYCLES_PER_BIT) & 1;
        (self.input_cycle, self.quiet_cycles) = ((self.input_cycle + 1) % CYCLES_PER_BYTE, 0);
        if self.input_cycle == 0 {
            self.input.pop_front();
        }
        level as u8
    }

    #[inline]
    pub fn listen(&mut self, level: u8) {
        let Some((cycle, bits)) = self.arriving.or((level == 0).then_some((0, 0))) else { return };
        self.quiet_cycles = 0;
        self.arriving = match (cycle / CYCLES_PER_BIT, cycle % CYCLES_PER_BIT == CYCLES_PER_BIT / 2) {
            (9, true) => {
                self.output.extend((level == 1).then_some(bits));
                None
            }
            (_, true) => Some((cycle + 1, bits >> 1 | level << 7)),
            (_, false) => Some((cycle + 1, bits)),
        };
    }
}
