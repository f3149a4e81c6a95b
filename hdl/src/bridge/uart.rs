//! An 8N1 UART.

use crate::prelude::*;

use crate::primitives::{constant, mask_for};

/// Samples each bit once, in its middle.
///
/// Latency: `valid` strobes in the middle of the stop bit. A byte with no stop bit is dropped,
/// and the next one starts only at a falling edge, so a break yields nothing.
#[derive(LogicBlock, Default)]
pub(super) struct UartReceiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// May change at any time.
    pub line: Signal<In, Bit>,
    pub data: Signal<Out, Bits<8>>,
    pub valid: Signal<Out, Bit>,
    #[role(SamplesLevel)]
    unsettled: DFF<Bit>,
    #[role(Settles)]
    level: DFF<Bit>,
    previous: DFF<Bit>,
    timer: DFF<Bits<16>>,
    bits_left: DFF<Bits<4>>,
    shift: DFF<Bits<8>>,
    complete: DFF<Bit>,
    whole_bit: Constant<Bits<16>>,
    half_bit: Constant<Bits<16>>,
    timer_mask: Constant<Bits<16>>,
}

impl UartReceiver {
    pub fn new(cycles_per_bit: usize) -> Self {
        Self {
            whole_bit: constant(cycles_per_bit - 1),
            half_bit: constant(cycles_per_bit / 2 - 1),
            timer_mask: mask_for(cycles_per_bit - 1),
            ..Self::default()
        }
    }
}

impl Logic for UartReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unsettled, level, previous, timer, bits_left, shift, complete);
        self.unsettled.d.next = self.line.val();
        self.level.d.next = self.unsettled.q.val();
        self.previous.d.next = self.level.q.val();
        self.complete.d.next = false;
        if self.bits_left.q.val() == 0 {
            self.timer.d.next = self.half_bit.val();
            if self.previous.q.val() & !self.level.q.val() {
                self.bits_left.d.next = 10.into();
            }
        } else if self.timer.q.val().any() {
            self.timer.d.next = (self.timer.q.val() - 1) & self.timer_mask.val();
        } else {
            self.timer.d.next = self.whole_bit.val();
            self.bits_left.d.next = self.bits_left.q.val() - 1;
            if self.bits_left.q.val() == 1 {
                self.complete.d.next = self.level.q.val();
            } else if (self.bits_left.q.val() == 10) & self.level.q.val() {
                // The start bit was only a glitch.
                self.bits_left.d.next = 0.into();
            } else {
                self.shift.d.next = self.shift.q.val() >> 1;
                if self.level.q.val() {
                    self.shift.d.next = (self.shift.q.val() >> 1) | 0x80;
                }
            }
        }
        if self.reset.val() {
            self.bits_left.d.next = 0.into();
            self.complete.d.next = false;
        }
        self.data.next = self.shift.q.val();
        self.valid.next = self.complete.q.val();
    }
}

/// Sends bytes back to back, with one idle cycle between them.
///
/// The line is high from power-up and in reset. The caller must strobe `send` only while `ready`.
#[derive(LogicBlock, Default)]
pub(super) struct UartTransmitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub data: Signal<In, Bits<8>>,
    pub send: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub line: Signal<Out, Bit>,
    timer: DFF<Bits<16>>,
    bits_left: DFF<Bits<4>>,
    shift: DFF<Bits<8>>,
    low: DFF<Bit>,
    whole_bit: Constant<Bits<16>>,
    timer_mask: Constant<Bits<16>>,
}

impl UartTransmitter {
    pub fn new(cycles_per_bit: usize) -> Self {
        Self { whole_bit: constant(cycles_per_bit - 1), timer_mask: mask_for(cycles_per_bit - 1), ..Self::default() }
    }
}

impl Logic for UartTransmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, timer, bits_left, shift, low);
        if self.bits_left.q.val() == 0 {
            self.timer.d.next = self.whole_bit.val();
            if self.send.val() {
                self.shift.d.next = self.data.val();
                self.low.d.next = true;
                self.bits_left.d.next = 10.into();
            }
        } else if self.timer.q.val().any() {
            self.timer.d.next = (self.timer.q.val() - 1) & self.timer_mask.val();
        } else {
            self.timer.d.next = self.whole_bit.val();
            self.bits_left.d.next = self.bits_left.q.val() - 1;
            self.low.d.next = !self.shift.q.val().get_bit(0);
            self.shift.d.next = (self.shift.q.val() >> 1) | 0x80;
        }
        if self.reset.val() {
            self.bits_left.d.next = 0.into();
            self.low.d.next = false;
        }
        self.ready.next = self.bits_left.q.val() == 0;
        self.line.next = !self.low.q.val();
    }
}
