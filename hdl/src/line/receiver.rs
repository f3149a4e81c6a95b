use crate::prelude::*;

use super::scrambler::FrameScrambler;
use super::word_sync::WordSync;
use crate::interfaces::LineRxOut;

/// Takes words from an 8b/10b decoder, judges word sync, and undoes any frame scrambling.
///
/// Latency: none for a word, and one cycle for sync. Reset loses sync.
#[derive(LogicBlock, Default)]
pub(super) struct WordReceiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub data: Signal<In, Bits<32>>,
    pub control: Signal<In, Bit>,
    /// The word starts with K28.5.
    pub ordered_set: Signal<In, Bit>,
    pub invalid: Signal<In, Bit>,
    /// It is only passed on.
    pub signal: Signal<In, Bit>,
    /// There is no sync, so the word boundary may move.
    pub hunt: Signal<Out, Bit>,
    pub words: LineRxOut,
    word_sync: WordSync,
    descrambler: Vec<FrameScrambler>,
}

impl WordReceiver {
    pub fn descrambling() -> Self {
        Self { descrambler: vec![FrameScrambler::receiving()], ..Self::default() }
    }
}

impl Logic for WordReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, word_sync);
        self.word_sync.reset.next = self.reset.val();
        self.word_sync.ordered_set.next = self.ordered_set.val();
        self.word_sync.invalid.next = self.invalid.val();
        self.hunt.next = !self.word_sync.sync.val();

        self.words.data.next = self.data.val();
        for i in 0..self.descrambler.len() {
            self.descrambler[i].clock.next = self.clock.val();
            self.descrambler[i].data.next = self.data.val();
            self.descrambler[i].control.next = self.control.val();
            self.words.data.next = self.descrambler[i].result.val();
        }
        self.words.control.next = self.control.val();
        self.words.error.next = self.invalid.val();
        self.words.sync.next = self.word_sync.sync.val();
        self.words.signal.next = self.signal.val();
    }
}
