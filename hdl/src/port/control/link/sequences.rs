use crate::prelude::*;

use crate::Width;

/// Recognises fill and primitive sequences after three in a row. Bits are as the decoder gives them.
///
/// Latency: 1 cycle from the third word. Reset forgets what was heard.
#[derive(LogicBlock, Default)]
pub(super) struct Sequences {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub word: Words<In, Bits<5>>,
    /// High while the run lasts.
    pub heard: Signal<Out, Bits<5>>,
    /// Strobe: it differs from the last one heard. A damaged word does not make a run count twice.
    pub began: Signal<Out, Bits<5>>,
    wide: Wide,
    once: DFF<Bits<5>>,
    twice: DFF<Bits<5>>,
    thrice: DFF<Bits<5>>,
    latest: DFF<Bits<5>>,
}

impl Sequences {
    pub fn new(width: Width) -> Self {
        Self { word: width.into(), wide: width.into(), ..Self::default() }
    }
}

impl Logic for Sequences {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, once, twice, thrice, latest);
        self.once.d.next = self.word.val();
        self.twice.d.next = self.word.val() & self.once.q.val();
        self.thrice.d.next = self.word.val() & self.twice.q.val();
        if self.wide.val() {
            self.once.d.next = self.word[1].val();
            self.twice.d.next = self.word[0].val() & self.word[1].val();
            self.thrice.d.next = self.word[0].val() & (self.twice.q.val() | (self.once.q.val() & self.word[1].val()));
        }
        if self.reset.val() {
            self.latest.d.next = 0.into();
        } else if self.thrice.q.val().any() {
            self.latest.d.next = self.thrice.q.val();
        }
        self.heard.next = self.thrice.q.val();
        self.began.next = self.thrice.q.val() & !self.latest.q.val();
    }
}
