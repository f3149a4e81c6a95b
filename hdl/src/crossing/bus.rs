use crate::prelude::*;

use super::{Deadline, Synchronizer};
use crate::interfaces::{BusInitiator, BusTarget};
use crate::primitives::Const;

/// What a read gives when the clock of its register is stopped or held in reset.
pub const NO_ANSWER: u32 = u32::MAX;

/// Carries the register bus to another clock, and answers by itself if that clock is dead.
///
/// An access that is not answered in 1024 cycles ends with `timed_out` and reads as [`NO_ANSWER`]. Later ones
/// fail at once, until the far side is back.
///
/// A write that fails has no effect. What has been offered to a stopped clock cannot be taken back, so a write first
/// crosses as a read, which must change nothing. Only when that is answered is the write offered, and from then on it
/// cannot fail: if the far side stops just then, it takes effect before any later access.
///
/// Latency: about four cycles of each clock, plus the far target's own; twice that for a write.
/// Either side may be reset alone: only `cold` and `far_cold` touch the two toggles, and those two must overlap.
#[derive(LogicBlock, Default)]
pub struct BusCrossing {
    /// The caller's clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset of the caller's side.
    pub reset: Signal<In, Bit>,
    /// Forgets what is on offer. Tie low where registers have initial values.
    pub cold: Signal<In, Bit>,
    /// No access is under way or on offer.
    pub free: Signal<Out, Bit>,
    /// From the caller.
    pub near: BusTarget,
    /// Strobe, with `done`: the far side did not answer.
    pub timed_out: Signal<Out, Bit>,
    /// The target's clock.
    pub far_clock: Signal<In, Clock>,
    /// Synchronous reset of the target's side.
    pub far_reset: Signal<In, Bit>,
    /// As `cold`, with `far_reset`.
    pub far_cold: Signal<In, Bit>,
    /// To the target.
    pub far: BusInitiator,
    request: DFF<Bit>,
    #[role(Held)]
    address: DFF<Bits<16>>,
    #[role(Held)]
    write_data: DFF<Bits<32>>,
    #[role(Held)]
    offers_write: DFF<Bit>,
    is_write: DFF<Bit>,
    /// The read that goes before a write is under way.
    probing: DFF<Bit>,
    waiting: DFF<Bit>,
    was_cold: DFF<Bit>,
    deadline: Deadline,
    done: DFF<Bit>,
    failed: DFF<Bit>,
    read_data: DFF<Bits<32>>,
    request_seen: Synchronizer,
    answer_seen: Synchronizer,
    answer: DFF<Bit>,
    far_busy: DFF<Bit>,
    reading: DFF<Bit>,
    writing: DFF<Bit>,
    taken_address: DFF<Bits<16>>,
    taken_data: DFF<Bits<32>>,
    #[role(Held)]
    reply_data: DFF<Bits<32>>,
    answered: Signal<Local, Bit>,
    started: Signal<Local, Bit>,
    no_answer: Const<32, { NO_ANSWER as u64 }>,
}

impl Logic for BusCrossing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, request, address, write_data, offers_write, is_write, probing, waiting);
        dff_setup!(self, clock, was_cold, done, failed, read_data);
        dff_setup!(self, far_clock, answer, far_busy, reading, writing, taken_address, taken_data, reply_data);
        clock!(self, clock, answer_seen, deadline);
        clock!(self, far_clock, request_seen);
        self.request_seen.level.next = self.request.q.val();
        self.answer_seen.level.next = self.answer.q.val();

        self.was_cold.d.next = self.cold.val();
        self.answered.next = (self.answer_seen.synchronized.val() == self.request.q.val()) & !self.was_cold.q.val();
        self.deadline.waiting.next = self.waiting.q.val() & !self.answered.val();
        self.started.next = self.near.read.val() | self.near.write.val();
        self.done.d.next = false;
        self.failed.d.next = false;
        if self.reset.val() {
            self.waiting.d.next = false;
        } else if self.started.val() & self.answered.val() {
            self.request.d.next = !self.request.q.val();
            self.address.d.next = self.near.address.val();
            self.write_data.d.next = self.near.write_data.val();
            self.is_write.d.next = self.near.write.val();
            self.probing.d.next = self.near.write.val();
            self.offers_write.d.next = false;
            self.waiting.d.next = true;
        } else if self.started.val() | self.waiting.q.val() {
            if self.answered.val() & self.probing.q.val() {
                self.request.d.next = !self.request.q.val();
                self.probing.d.next = false;
                self.offers_write.d.next = true;
            } else if self.answered.val() {
                self.waiting.d.next = false;
                self.done.d.next = true;
            } else if self.started.val() | self.deadline.passed.val() | self.was_cold.q.val() {
                self.waiting.d.next = false;
                self.done.d.next = true;
                self.failed.d.next =
                    self.started.val() | self.was_cold.q.val() | self.probing.q.val() | !self.is_write.q.val();
            }
        }
        if self.started.val() | self.waiting.q.val() {
            self.read_data.d.next = self.no_answer.val();
            if self.answered.val() {
                self.read_data.d.next = self.reply_data.q.val();
            }
        }

        self.reading.d.next = false;
        self.writing.d.next = false;
        if self.far_reset.val() {
            self.far_busy.d.next = false;
        } else if self.far_busy.q.val() {
            if self.far.done.val() {
                self.far_busy.d.next = false;
                self.reply_data.d.next = self.far.read_data.val();
                self.answer.d.next = !self.answer.q.val();
            }
        } else if self.request_seen.synchronized.val() != self.answer.q.val() {
            self.far_busy.d.next = true;
            self.reading.d.next = !self.offers_write.q.val();
            self.writing.d.next = self.offers_write.q.val();
            self.taken_address.d.next = self.address.q.val();
            self.taken_data.d.next = self.write_data.q.val();
        }

        if self.cold.val() {
            self.request.d.next = false;
        }
        if self.far_cold.val() {
            self.answer.d.next = false;
        }

        self.free.next = self.answered.val();
        self.near.done.next = self.done.q.val();
        self.near.read_data.next = self.read_data.q.val();
        self.timed_out.next = self.failed.q.val();
        self.far.read.next = self.reading.q.val();
        self.far.write.next = self.writing.q.val();
        self.far.address.next = self.taken_address.q.val();
        self.far.write_data.next = self.taken_data.q.val();
    }
}
