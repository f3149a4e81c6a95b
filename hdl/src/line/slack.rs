use crate::prelude::*;

use crate::Width;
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
/// At 64 bits a word carries the marks of the word two after it, which gives their reader a cycle to decide.
/// Latency: two steps, or three at 64 bits. No reset: it remembers only the last few words.
#[derive(LogicBlock, Default)]
pub(super) struct SlackFinder {
    pub clock: Signal<In, Clock>,
    /// Strobe: take `word`, and move on.
    pub step: Signal<In, Bit>,
    /// Data in bits 31:0, then the control, error and sync flags.
    pub word: Words<In, Bits<35>>,
    /// An earlier word, and above it three marks. The first: it is a fill word, or at least the third of a primitive
    /// sequence or of a loss of sync. The second: the next word can go, leaving two fill words in a row or three of
    /// such a run. The third: it and the next are both fill words.
    pub marked: Words<Out, Bits<38>>,
    wide: Wide,
    next_word: PerWord<DFF<Bits<35>>>,
    next_kind: PerWord<DFF<Kind>>,
    this_word: PerWord<DFF<Bits<35>>>,
    this_kind: PerWord<DFF<Kind>>,
    last_word: PerWord<DFF<Bits<35>>>,
    earlier: DFF<Bits<2>>,
    /// Which words are of the same kind as the one before them. Bit 1 is the first of `this_word`.
    alike: Signal<Local, Bits<5>>,
    round: Signal<Local, Bits<4>>,
    is_fill: Signal<Local, Bit>,
    in_run: Signal<Local, Bit>,
    is_spare: Signal<Local, Bit>,
    data: Signal<Local, Bits<32>>,
    kind: Signal<Local, Kind>,
    delayed: Signal<Local, Bits<35>>,
    idle: Const<32, { IDLE as u64 }>,
    arb_ff: Const<32, { ARB_FF as u64 }>,
    nos: Const<32, { NOS as u64 }>,
    ols: Const<32, { OLS as u64 }>,
    lr: Const<32, { LR as u64 }>,
    lrr: Const<32, { LRR as u64 }>,
}

impl SlackFinder {
    pub fn new(width: Width) -> Self {
        Self {
            word: width.into(),
            marked: width.into(),
            wide: width.into(),
            next_word: width.into(),
            next_kind: width.into(),
            this_word: width.into(),
            this_kind: width.into(),
            last_word: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for SlackFinder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, earlier);
        for i in 0..self.word.words() {
            dff_setup!(self, clock, next_word[i], next_kind[i], this_word[i], this_kind[i], last_word[i]);
            self.data.next = self.word[i].val().get_bits::<32>(0);
            self.kind.next = Kind::Other;
            if !self.word[i].val().get_bit(34) {
                self.kind.next = Kind::NoSync;
            } else if self.word[i].val().get_bit(32) & !self.word[i].val().get_bit(33) {
                // IDLE, or any ARB(x).
                if (self.data.val() == self.idle.val())
                    | ((self.data.val().get_bits::<16>(0) == self.arb_ff.val().get_bits::<16>(0))
                        & (self.data.val().get_bits::<8>(16) == self.data.val().get_bits::<8>(24)))
                {
                    self.kind.next = Kind::Fill;
                } else if self.data.val() == self.nos.val() {
                    self.kind.next = Kind::NotOperational;
                } else if self.data.val() == self.ols.val() {
                    self.kind.next = Kind::Offline;
                } else if self.data.val() == self.lr.val() {
                    self.kind.next = Kind::LinkReset;
                } else if self.data.val() == self.lrr.val() {
                    self.kind.next = Kind::LinkResetResponse;
                }
            }
            if self.step.val() {
                self.next_word[i].d.next = self.word[i].val();
                self.next_kind[i].d.next = self.kind.val();
                self.this_word[i].d.next = self.next_word[i].q.val();
                self.this_kind[i].d.next = self.next_kind[i].q.val();
            }
        }

        if self.wide.val() {
            self.alike.next = bit_cast::<5, 2>(self.earlier.q.val())
                .replace_bit(
                    2,
                    (self.this_kind[1].q.val() == self.this_kind[0].q.val())
                        & (self.this_kind[0].q.val() != Kind::Other),
                )
                .replace_bit(
                    3,
                    (self.next_kind[0].q.val() == self.this_kind[1].q.val())
                        & (self.this_kind[1].q.val() != Kind::Other),
                )
                .replace_bit(4, self.next_kind[1].q.val() == self.next_kind[0].q.val());
        } else {
            self.alike.next = bit_cast::<5, 2>(self.earlier.q.val()).replace_bit(
                2,
                (self.next_kind.q.val() == self.this_kind.q.val()) & (self.this_kind.q.val() != Kind::Other),
            );
        }

        for i in 0..self.word.words() {
            // Of the word before this one, of this one, and of the next two.
            self.round.next = self.alike.val().get_bits::<4>(i);
            self.is_fill.next = self.this_kind[i].q.val() == Kind::Fill;
            self.in_run.next = self.round.val().get_bits::<2>(0).all();
            self.is_spare.next = self.round.val().get_bit(2)
                & (self.in_run.val()
                    | (self.is_fill.val() & (self.round.val().get_bit(1) | self.round.val().get_bit(3))));
            self.delayed.next = self.this_word[i].q.val();
            if self.wide.val() {
                self.delayed.next = self.last_word[i].q.val();
                if self.step.val() {
                    self.last_word[i].d.next = self.this_word[i].q.val();
                }
            }
            self.marked[i].next = bit_cast::<38, 35>(self.delayed.val())
                | (bit_cast::<38, 1>((self.is_fill.val() | self.in_run.val()).into()) << 35)
                | (bit_cast::<38, 1>(self.is_spare.val().into()) << 36)
                | (bit_cast::<38, 1>((self.is_fill.val() & self.round.val().get_bit(2)).into()) << 37);
        }
        if self.step.val() {
            self.earlier.d.next = self.round.val().get_bits::<2>(1);
        }
    }
}
