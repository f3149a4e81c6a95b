use crate::prelude::*;

use crate::interfaces::BusTarget;
use crate::primitives::Timer;
use crate::registers::interrupts::InterruptRegisters;

/// Remembers the events that may interrupt, until each is cleared.
///
/// Latency: 2 cycles to `raised`. Reset clears and masks them all.
#[derive(LogicBlock, Default)]
pub(super) struct Interrupts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub bus: BusTarget,
    pub link_up: Signal<In, Bit>,
    pub tx_waiting: Signal<In, Bit>,
    /// Strobe: the credit-loss time-out has passed.
    pub credit_loss: Signal<In, Bit>,
    /// Strobe: a frame found no buffer.
    pub overrun: Signal<In, Bit>,
    pub raised: Signal<Out, Bit>,
    registers: InterruptRegisters,
    wait: Timer,
    was_up: DFF<Bit>,
    waited_long: DFF<Bit>,
    pending: DFF<Bits<4>>,
    raising: DFF<Bit>,
    kept: Signal<Local, Bits<4>>,
}

impl Logic for Interrupts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_up, waited_long, pending, raising);
        clock!(self, clock, registers, wait);
        self.registers.reset.next = self.reset.val();
        BusTarget::link(&mut self.bus, &mut self.registers.bus);
        self.registers.interrupt_status.next = self.pending.q.val();
        self.wait.tick.next = self.tick.val();
        self.wait.run.next = self.tx_waiting.val();
        self.wait.limit.next = self.registers.long_wait.val();

        self.was_up.d.next = self.link_up.val();
        self.waited_long.d.next = self.wait.expired.val();
        self.kept.next = self.pending.q.val();
        if self.registers.interrupt_clear.val() {
            self.kept.next = self.pending.q.val() & !self.registers.argument.val().get_bits::<4>(0);
        }
        self.pending.d.next = self.kept.val()
            | bit_cast::<4, 1>((self.link_up.val() != self.was_up.q.val()).into())
                .replace_bit(1, self.credit_loss.val())
                .replace_bit(2, self.overrun.val())
                .replace_bit(3, self.wait.expired.val() & !self.waited_long.q.val());
        if self.reset.val() {
            self.pending.d.next = 0.into();
        }
        self.raising.d.next = (self.pending.q.val() & self.registers.interrupt_mask.val()).any();
        self.raised.next = self.raising.q.val();
    }
}
