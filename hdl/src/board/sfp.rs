use crate::prelude::*;

use crate::crossing::Synchronizer;
use crate::primitives::{Const, constant};
use crate::registers::board::SfpState;

/// Four steps make a bit, at 50 kHz.
pub(super) const STEPS_PER_SECOND: u32 = 200_000;

/// Reads four bytes of an SFP's memory over I2C. It writes nothing but the offset.
///
/// A read is a start, the address and the offset, a second start, the address again, four bytes, and a stop.
/// Nine idle bits come first, which free a module that a reset left in mid-byte. It takes 1.5 ms, and as much
/// more as the module holds the clock low.
#[derive(LogicBlock, Default)]
pub(super) struct SfpReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    /// The offset, under a bit that picks the second I2C address.
    pub place: Signal<In, Bits<9>>,
    pub state: Signal<Out, Bits<2>>,
    pub data: Signal<Out, Bits<32>>,
    /// High lets the line go.
    pub scl: Signal<Out, Bit>,
    pub sda: Signal<Out, Bit>,
    pub sda_level: Signal<In, Bit>,
    pub scl_level: Signal<In, Bit>,
    step_cycles: Constant<Bits<12>>,
    write_address: Const<8, 0xA0>,
    level: Synchronizer,
    clock_level: Synchronizer,
    outcome: DFF<SfpState>,
    asked: DFF<Bits<9>>,
    timer: DFF<Bits<12>>,
    step: DFF<Bits<2>>,
    /// Eight data bits, the acknowledgement, and after some bytes a start or a stop.
    slot: DFF<Bits<4>>,
    /// The idle bits, three bytes sent, and four received.
    stage: DFF<Bits<3>>,
    outgoing: DFF<Bits<8>>,
    incoming: DFF<Bits<32>>,
    refused: DFF<Bit>,
    scl_low: DFF<Bit>,
    sda_low: DFF<Bit>,
    is_last: Signal<Local, Bit>,
    is_received: Signal<Local, Bit>,
    ends_in_condition: Signal<Local, Bit>,
}

impl SfpReader {
    pub fn new(step_cycles: u32) -> Self {
        Self { step_cycles: constant(step_cycles as usize), ..Self::default() }
    }
}

impl Logic for SfpReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, outcome, asked, timer, step, slot, stage, outgoing, incoming, refused, scl_low, sda_low
        );
        clock!(self, clock, level, clock_level);
        self.clock_level.level.next = self.scl_level.val();
        self.level.level.next = self.sda_level.val();
        self.is_last.next = self.stage.q.val() == 7;
        self.is_received.next = self.stage.q.val().get_bit(2);
        self.ends_in_condition.next = (self.stage.q.val() == 0) | (self.stage.q.val() == 2) | self.is_last.val();

        if self.step.q.val().all() & !self.clock_level.synchronized.val() {
            self.timer.d.next = self.step_cycles.val();
        } else if self.outcome.q.val() == SfpState::Reading {
            self.timer.d.next = self.timer.q.val() - 1;
            if !self.timer.q.val().any() {
                self.timer.d.next = self.step_cycles.val();
                self.step.d.next = self.step.q.val() + 1;
                match self.step.q.val().index() {
                    0 => self.scl_low.d.next = true,
                    1 => {
                        self.sda_low.d.next = !self.outgoing.q.val().get_bit(7);
                        if self.slot.q.val() == 8 {
                            self.sda_low.d.next = self.is_received.val() & !self.is_last.val();
                        } else if self.slot.q.val() == 9 {
                            self.sda_low.d.next = self.is_last.val();
                        }
                    }
                    2 => self.scl_low.d.next = false,
                    _ => {
                        self.slot.d.next = self.slot.q.val() + 1;
                        self.outgoing.d.next = (self.outgoing.q.val() << 1) | 1;
                        if self.slot.q.val() == 9 {
                            self.sda_low.d.next = !self.is_last.val();
                        } else if self.slot.q.val() != 8 {
                            self.incoming.d.next =
                                (self.incoming.q.val() << 1).replace_bit(0, self.level.synchronized.val());
                        } else if self.stage.q.val().any() & !self.is_received.val() {
                            self.refused.d.next = self.refused.q.val() | self.level.synchronized.val();
                        } else if !self.stage.q.val().any() {
                            // A line that stays low would pass for a module full of zeros.
                            self.refused.d.next = !self.level.synchronized.val();
                        }
                        if (self.slot.q.val() == 9) | ((self.slot.q.val() == 8) & !self.ends_in_condition.val()) {
                            self.slot.d.next = 0.into();
                            self.stage.d.next = self.stage.q.val() + 1;
                            self.outgoing.d.next = 0xFF.into();
                            if self.stage.q.val() == 1 {
                                self.outgoing.d.next = self.asked.q.val().get_bits::<8>(0);
                            } else if self.is_last.val() & self.refused.q.val() {
                                self.outcome.d.next = SfpState::NoAnswer;
                            } else if self.is_last.val() {
                                self.outcome.d.next = SfpState::Done;
                            } else if self.ends_in_condition.val() {
                                self.outgoing.d.next = self
                                    .write_address
                                    .val()
                                    .replace_bit(1, self.asked.q.val().get_bit(8))
                                    .replace_bit(0, self.stage.q.val().get_bit(1));
                            }
                        }
                    }
                }
            }
        }
        if self.start.val() {
            self.outcome.d.next = SfpState::Reading;
            self.asked.d.next = self.place.val();
            self.timer.d.next = self.step_cycles.val();
            self.step.d.next = 0.into();
            self.slot.d.next = 0.into();
            self.stage.d.next = 0.into();
            self.outgoing.d.next = 0xFF.into();
        }
        if self.reset.val() {
            self.outcome.d.next = SfpState::NoAnswer;
            self.scl_low.d.next = false;
            self.sda_low.d.next = false;
        }
        self.state.next = self.outcome.q.val().into();
        self.data.next = self.incoming.q.val();
        self.scl.next = !self.scl_low.q.val();
        self.sda.next = !self.sda_low.q.val();
    }
}
