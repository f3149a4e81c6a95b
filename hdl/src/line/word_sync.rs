use crate::prelude::*;

/// Decides whether the receiver has word sync.
///
/// Three ordered sets with no invalid word between them gain it. From then on each invalid word raises
/// an error level and two valid words in a row lower it; the fourth level loses sync.
/// Latency: one cycle. Reset loses sync.
#[derive(LogicBlock, Default)]
pub(super) struct WordSync {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub ordered_set: Signal<In, Bit>,
    pub invalid: Signal<In, Bit>,
    pub sync: Signal<Out, Bit>,
    locked: DFF<Bit>,
    /// Ordered sets seen while out of sync; the error level while in sync.
    level: DFF<Bits<2>>,
    one_valid: DFF<Bit>,
}

impl Logic for WordSync {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, locked, level, one_valid);
        if !self.locked.q.val() {
            if self.invalid.val() {
                self.level.d.next = 0.into();
            } else if self.ordered_set.val() & (self.level.q.val() == 2) {
                self.level.d.next = 0.into();
                self.locked.d.next = true;
            } else if self.ordered_set.val() {
                self.level.d.next = self.level.q.val() + 1;
            }
        } else if self.invalid.val() {
            self.one_valid.d.next = false;
            self.level.d.next = self.level.q.val() + 1;
            self.locked.d.next = !self.level.q.val().all();
        } else if self.level.q.val().any() {
            self.one_valid.d.next = !self.one_valid.q.val();
            if self.one_valid.q.val() {
                self.level.d.next = self.level.q.val() - 1;
            }
        }
        if self.reset.val() {
            self.locked.d.next = false;
            self.level.d.next = 0.into();
            self.one_valid.d.next = false;
        }
        self.sync.next = self.locked.q.val();
    }
}
