use crate::prelude::*;

use crate::port::pins::PortSettings;
use crate::primitives::{Const, Ticker, Timer};
use crate::registers::TICKS_PER_SECOND;

/// Times how long the port and its next frame wait for credit.
///
/// Only the frame at the head of the user's stream has an age. Latency: 2 or 3 cycles. `clear`
/// forgets the longest spell and the part of a tick waited so far.
#[derive(LogicBlock, Default)]
pub(super) struct Congestion {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub setting: PortSettings,
    pub is_e_port: Signal<In, Bit>,
    pub link_up: Signal<In, Bit>,
    pub exhausted: Signal<In, Bit>,
    pub frame_offered: Signal<In, Bit>,
    pub line_free: Signal<In, Bit>,
    pub waiting: Signal<Out, Bit>,
    pub waited_tick: Signal<Out, Bit>,
    /// The frame on offer should be dropped.
    pub discard: Signal<Out, Bit>,
    /// High from the credit-loss time-out to the end of the spell.
    pub credit_lost: Signal<Out, Bit>,
    /// Strobe: that began.
    pub credit_loss: Signal<Out, Bit>,
    pub longest_spell: Signal<Out, Bits<24>>,
    f_port_timeout: Const<24, { TICKS_PER_SECOND as u64 }>,
    e_port_timeout: Const<24, { TICKS_PER_SECOND as u64 * 3 / 2 }>,
    wait_ticker: Ticker,
    spell: Timer,
    age: Timer,
    starved: DFF<Bit>,
    blocked: DFF<Bit>,
    uses_default: DFF<Bit>,
    timeout: DFF<Bits<24>>,
    was_lost: DFF<Bit>,
    drop_enabled: DFF<Bit>,
    drop_due: DFF<Bit>,
    ticked: DFF<Bit>,
    record_broken: DFF<Bit>,
    #[role(Time)]
    longest: DFF<Bits<24>>,
}

impl Logic for Congestion {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, starved, blocked, uses_default, timeout, was_lost, drop_enabled, drop_due);
        dff_setup!(self, clock, ticked, record_broken, longest);
        clock!(self, clock, wait_ticker, spell, age);
        self.starved.d.next = self.link_up.val() & self.exhausted.val();
        // The other two tell of the cycle before, in which a frame that had credit would have been chosen.
        self.blocked.d.next = self.starved.q.val() & self.frame_offered.val() & self.line_free.val();

        self.wait_ticker.restart.next = self.clear.val();
        self.wait_ticker.run.next = self.blocked.q.val();
        self.wait_ticker.period.next = self.setting.tick_period.val();
        self.spell.tick.next = self.tick.val();
        self.spell.run.next = self.starved.q.val();
        self.spell.limit.next = self.timeout.q.val();
        self.age.tick.next = self.tick.val();
        self.age.run.next = self.frame_offered.val();
        self.age.limit.next = self.setting.congestion_drop_timeout.val();

        self.ticked.d.next = self.tick.val();
        self.record_broken.d.next = false;
        if self.tick.val() {
            self.uses_default.d.next = !self.setting.credit_loss_timeout.val().any();
            self.drop_enabled.d.next = self.setting.no_credit_drop_timeout.val().any();
            self.drop_due.d.next = self.spell.elapsed.val().get_bit(24)
                | !((self.spell.elapsed.val() & 0xFF_FFFF)
                    - bit_cast::<25, 24>(self.setting.no_credit_drop_timeout.val()))
                .get_bit(24);
        }
        if self.ticked.q.val() {
            self.timeout.d.next = self.setting.credit_loss_timeout.val();
            if self.uses_default.q.val() & self.is_e_port.val() {
                self.timeout.d.next = self.e_port_timeout.val();
            } else if self.uses_default.q.val() {
                self.timeout.d.next = self.f_port_timeout.val();
            }
            self.record_broken.d.next =
                (bit_cast::<25, 24>(self.longest.q.val()) - (self.spell.elapsed.val() & 0xFF_FFFF)).get_bit(24);
        }
        if !self.starved.q.val() {
            self.drop_due.d.next = false;
        }
        if self.clear.val() {
            self.longest.d.next = 0.into();
        } else if self.record_broken.q.val() {
            // By one, not to the spell's length: what came before a clear does not count.
            self.longest.d.next = self.longest.q.val() + 1;
        }
        self.was_lost.d.next = self.spell.expired.val();

        self.waiting.next = self.blocked.q.val();
        self.waited_tick.next = self.wait_ticker.tick.val();
        self.discard.next = self.age.expired.val() | (self.drop_due.q.val() & self.drop_enabled.q.val());
        self.credit_lost.next = self.spell.expired.val();
        self.credit_loss.next = self.spell.expired.val() & !self.was_lost.q.val();
        self.longest_spell.next = self.longest.q.val();
    }
}
