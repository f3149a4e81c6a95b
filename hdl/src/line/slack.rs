use crate::prelude::*;

use crate::primitives::Const;
use crate::protocol::{ARB_FF, IDLE, LR, LRR, NOS, OLS};

#[derive(LogicState, Copy, Clone, Debug, PartialEq)]
enum Kind {
    Other,
    Fill,
    NoSync,
    NotOperational,
    Offline,
    LinkReset,
    LinkResetResponse,
}

/// Marks the words that clock compensation may repeat or drop.
///
/// Latency: two cycles. No reset: it remembers only the last four words.
#[derive(LogicBlock, Default)]
pub(super) struct SlackFinder {
    pub clock: Signal<In, Clock>,
    /// Data in bits 31:0, then the control, error and sync flags.
    pub word: Signal<In, Bits<35>>,
    pub delayed: Signal<Out, Bits<35>>,
    /// `delayed` is a fill word, or at least the third of a primitive sequence or of a loss of sync.
    pub may_repeat: Signal<Out, Bit>,
    /// The word after `delayed` is at least the third fill word in a row, or the fourth of such a run.
    pub next_is_spare: Signal<Out, Bit>,
    /// `delayed` and the word after it are both fill words.
    pub next_is_second_fill: Signal<Out, Bit>,
    next_word: DFF<Bits<35>>,
    next_kind: DFF<Kind>,
    this_word: DFF<Bits<35>>,
    this_kind: DFF<Kind>,
    /// Words of the same kind just before `this_word`, up to two.
    run: DFF<Bits<2>>,
    continues: Signal<Local, Bit>,
    is_fill: Signal<Local, Bit>,
    data: Signal<Local, Bits<32>>,
    idle: Const<32, { IDLE as u64 }>,
    arb_ff: Const<32, { ARB_FF as u64 }>,
    nos: Const<32, { NOS as u64 }>,
    ols: Const<32, { OLS as u64 }>,
    lr: Const<32, { LR as u64 }>,
    lrr: Const<32, { LRR as u64 }>,
}

impl Logic for SlackFinder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_word, next_kind, this_word, this_kind, run);
        self.data.next = self.word.val().get_bits::<32>(0);
        self.next_word.d.next = self.word.val();
        self.next_kind.d.next = Kind::Other;
        if !self.word.val().get_bit(34) {
            self.next_kind.d.next = Kind::NoSync;
        } else if self.word.val().get_bit(32) & !self.word.val().get_bit(33) {
            // IDLE, or any ARB(x).
            if (self.data.val() == self.idle.val())
                | ((self.data.val().get_bits::<16>(0) == self.arb_ff.val().get_bits::<16>(0))
                    & (self.data.val().get_bits::<8>(16) == self.data.val().get_bits::<8>(24)))
            {
                self.next_kind.d.next = Kind::Fill;
            } else if self.data.val() == self.nos.val() {
                self.next_kind.d.next = Kind::NotOperational;
            } else if self.data.val() == self.ols.val() {
                self.next_kind.d.next = Kind::Offline;
            } else if self.data.val() == self.lr.val() {
                self.next_kind.d.next = Kind::LinkReset;
            } else if self.data.val() == self.lrr.val() {
                self.next_kind.d.next = Kind::LinkResetResponse;
            }
        }

        self.continues.next =
            (self.next_kind.q.val() == self.this_kind.q.val()) & (self.this_kind.q.val() != Kind::Other);
        self.this_word.d.next = self.next_word.q.val();
        self.this_kind.d.next = self.next_kind.q.val();
        if !self.continues.val() {
            self.run.d.next = 0.into();
        } else if !self.run.q.val().get_bit(1) {
            self.run.d.next = self.run.q.val() + 1;
        }

        self.is_fill.next = self.this_kind.q.val() == Kind::Fill;
        self.delayed.next = self.this_word.q.val();
        self.may_repeat.next = self.is_fill.val() | self.run.q.val().get_bit(1);
        self.next_is_second_fill.next = self.continues.val() & self.is_fill.val();
        self.next_is_spare.next =
            self.continues.val() & (self.run.q.val().get_bit(1) | (self.is_fill.val() & self.run.q.val().any()));
    }
}
