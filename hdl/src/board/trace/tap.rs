use crate::prelude::*;

use crate::interfaces::LineRx;
use crate::primitives::{Const, constant};
use crate::protocol::{ARB_FF, BB_SCR, BB_SCS, EOF_POSITIVE_FORM, EOFS, IDLE, LR, LRR, NOS, OLS, R_RDY, SOFS};
use crate::registers::lab::{TRACE_INVALID, TRACE_ORDERED_SET, TRACE_SYNC_LOST};

/// Says whether a word is an ordered set that a port without lanes knows. Latency: none.
#[derive(LogicBlock)]
struct KnownSets {
    pub word: Signal<In, Bits<32>>,
    pub is_known: Signal<Out, Bit>,
    sets: Vec<Constant<Bits<24>>>,
}

impl Default for KnownSets {
    fn default() -> Self {
        let others = [IDLE, ARB_FF, R_RDY, BB_SCS, BB_SCR, NOS, OLS, LR, LRR];
        let sets = others.into_iter().chain(SOFS).chain(EOFS).chain(EOFS.map(|eof| eof | EOF_POSITIVE_FORM));
        Self {
            word: Signal::default(),
            is_known: Signal::default(),
            sets: sets.map(|set| constant(set as usize >> 8)).collect(),
        }
    }
}

impl Logic for KnownSets {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_known.next = false;
        for i in 0..self.sets.len() {
            if self.word.val().get_bits::<24>(8) == self.sets[i].val() {
                self.is_known.next = true;
            }
        }
    }
}

/// Picks out what is worth tracing in one direction of a line.
///
/// Latency: two cycles. No reset: it remembers only the last two words.
#[derive(LogicBlock, Default)]
pub(super) struct Tap {
    pub clock: Signal<In, Clock>,
    pub line: LineRx,
    pub wanted: Signal<In, Bits<32>>,
    /// The word as a trace entry holds it, or zero.
    pub note: Signal<Out, Bits<32>>,
    /// `note` is the ordered set `wanted`.
    pub matched: Signal<Out, Bit>,
    /// `note` is an invalid word, an unknown ordered set or a loss of sync.
    pub broken: Signal<Out, Bit>,
    word: DFF<Bits<32>>,
    ordered_set: DFF<Bit>,
    invalid: DFF<Bit>,
    sync: DFF<Bit>,
    last_word: DFF<Bits<32>>,
    was_sequence: DFF<Bit>,
    was_invalid: DFF<Bit>,
    had_sync: DFF<Bit>,
    noted: DFF<Bits<32>>,
    did_match: DFF<Bit>,
    known: KnownSets,
    was_unknown: DFF<Bit>,
    is_fill: Signal<Local, Bit>,
    is_repeat: Signal<Local, Bit>,
    idle: Const<32, { IDLE as u64 }>,
    arb_ff: Const<32, { ARB_FF as u64 }>,
    nos: Const<32, { NOS as u64 }>,
    ols: Const<32, { OLS as u64 }>,
    lr: Const<32, { LR as u64 }>,
    lrr: Const<32, { LRR as u64 }>,
    ordered_set_flag: Const<32, { TRACE_ORDERED_SET as u64 }>,
    invalid_flag: Const<32, { TRACE_INVALID as u64 }>,
    sync_lost_flag: Const<32, { TRACE_SYNC_LOST as u64 }>,
}

impl Logic for Tap {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, word, ordered_set, invalid, sync);
        dff_setup!(self, clock, last_word, was_sequence, was_invalid, had_sync, noted, did_match, was_unknown);
        self.known.word.next = self.word.q.val();
        self.was_unknown.d.next = self.ordered_set.q.val() & !self.known.is_known.val();
        self.word.d.next = self.line.data.val();
        self.ordered_set.d.next = self.line.sync.val() & self.line.control.val() & !self.line.error.val();
        self.invalid.d.next = self.line.sync.val() & self.line.error.val();
        self.sync.d.next = self.line.sync.val();

        self.is_fill.next = (self.word.q.val() == self.idle.val()) | (self.word.q.val() == self.arb_ff.val());
        self.is_repeat.next = self.word.q.val() == self.last_word.q.val();
        self.last_word.d.next = self.word.q.val();
        self.was_invalid.d.next = self.invalid.q.val();
        self.had_sync.d.next = self.sync.q.val();
        self.was_sequence.d.next = false;
        self.noted.d.next = 0.into();
        self.did_match.d.next = false;
        if self.ordered_set.q.val() {
            self.was_sequence.d.next = (self.word.q.val() == self.nos.val())
                | (self.word.q.val() == self.ols.val())
                | (self.word.q.val() == self.lr.val())
                | (self.word.q.val() == self.lrr.val());
            if (self.was_sequence.q.val() & !self.is_repeat.val()) | (!self.was_sequence.q.val() & !self.is_fill.val())
            {
                self.noted.d.next = (self.word.q.val() & 0xFFFF_FF00_u64) | self.ordered_set_flag.val();
                self.did_match.d.next = self.word.q.val() == self.wanted.val();
            }
        } else if self.invalid.q.val() & !self.was_invalid.q.val() {
            self.noted.d.next = (self.word.q.val() & 0xFFFF_FF00_u64) | self.invalid_flag.val();
        } else if self.had_sync.q.val() & !self.sync.q.val() {
            self.noted.d.next = self.sync_lost_flag.val();
        }
        self.note.next = self.noted.q.val();
        self.matched.next = self.did_match.q.val();
        self.broken.next = self.was_unknown.q.val()
            | (self.noted.q.val() & (self.invalid_flag.val() | self.sync_lost_flag.val())).any();
    }
}
