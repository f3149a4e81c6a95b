use crate::prelude::*;

use super::gauge::Gauge;
use super::slack::SlackFinder;
use super::stage::WideStage;
use crate::Width;
use crate::crossing::CounterCrossing;
use crate::primitives::{LutRam, constant};

/// Carries received words from the recovered clock to the local one.
///
/// It holds its level by repeating the last word of a cycle or dropping the next, where [`SlackFinder`] allows.
/// It leaves two fill words in a row unless it is about to overflow, as it is in a very long burst of R_RDYs;
/// then it leaves one. If it runs dry or over all the same, it reports no sync until it has refilled.
/// Latency: about eleven cycles at 32 bits, and thirteen at 64. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct ElasticBuffer {
    pub write_clock: Signal<In, Clock>,
    /// Strobe: take `word_in`.
    pub write: Signal<In, Bit>,
    /// Data in bits 31:0, then the control, error and sync flags.
    pub word_in: Words<In, Bits<35>>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub word_out: Words<Out, Bits<35>>,
    pub added: Signal<Out, Bit>,
    pub dropped: Signal<Out, Bit>,
    pub slipped: Signal<Out, Bit>,
    wide: Wide,
    /// In half cycles' worth, as `read` is.
    one_word: Constant<Bits<5>>,
    slack: SlackFinder,
    /// The first words of the cycles written, and the second.
    #[role(Memory)]
    rings: PerWord<LutRam<4, 38>>,
    written: CounterCrossing<4>,
    gauge: Gauge,
    fetched: PerWord<WideStage<Bits<35>>>,
    was_running: WideStage<Bit>,
    /// The place of the first word to read, in half cycles' worth. When it is odd, that is a second word.
    read: DFF<Bits<5>>,
    /// One more, kept so that no adder stands before a ring.
    read_next: DFF<Bits<5>>,
    was_odd: DFF<Bit>,
    running: DFF<Bit>,
    /// The last cycles in which the level was changed on purpose. The gauge is late to show that.
    meddled: DFF<Bits<3>>,
    word: PerWord<DFF<Bits<35>>>,
    did_add: DFF<Bit>,
    did_drop: DFF<Bit>,
    did_slip: DFF<Bit>,
    marks: Signal<Local, Bits<3>>,
    entry: Signal<Local, Bits<35>>,
    newest: Signal<Local, Bits<5>>,
    step: Signal<Local, Bits<5>>,
    may_start: Signal<Local, Bit>,
    may_adjust: Signal<Local, Bit>,
    restarts: Signal<Local, Bit>,
    adds: Signal<Local, Bit>,
    drops: Signal<Local, Bit>,
}

impl ElasticBuffer {
    pub fn new(width: Width) -> Self {
        Self {
            word_in: Words::of(width),
            word_out: Words::of(width),
            wide: width.into(),
            one_word: constant(2 / width.words()),
            slack: SlackFinder::new(width),
            rings: PerWord::of(width),
            gauge: Gauge::new(width),
            fetched: PerWord::with(width, || WideStage::new(width)),
            was_running: WideStage::new(width),
            word: PerWord::of(width),
            ..Self::default()
        }
    }
}

impl Logic for ElasticBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read, read_next, was_odd, running, meddled, did_add, did_drop, did_slip);
        clock!(self, clock, written, gauge, was_running);
        self.slack.clock.next = self.write_clock.val();
        self.slack.step.next = self.write.val();
        self.written.source_clock.next = self.write_clock.val();
        self.written.cold.next = false;
        self.written.step.next = self.write.val();
        for i in 0..self.word.words() {
            self.slack.word[i].next = self.word_in[i].val();
            self.rings[i].clock.next = self.write_clock.val();
            self.rings[i].write.next = self.write.val();
            self.rings[i].write_address.next = self.written.source_count.val();
            self.rings[i].write_data.next = self.slack.marked[i].val();
            self.rings[i].read_address.next = self.read.q.val().get_bits::<4>(1);
            self.fetched[i].clock.next = self.clock.val();
            self.fetched[i].before.next = self.rings[i].read_data.val().get_bits::<35>(0);
        }
        self.newest.next = bit_cast::<5, 4>(self.written.count.val()) << 1;
        self.gauge.level.next = self.newest.val() - self.read.q.val();

        self.marks.next = self.rings[0].read_data.val().get_bits::<3>(35);
        self.restarts.next = self.reset.val() | self.gauge.is_astray.val();
        self.may_start.next = !self.gauge.is_low.val();
        self.may_adjust.next = self.running.q.val() & !self.restarts.val();
        if self.wide.val() {
            self.rings[0].read_address.next = self.read_next.q.val().get_bits::<4>(1);
            if !self.read.q.val().get_bit(0) {
                self.marks.next = self.rings[1].read_data.val().get_bits::<3>(35);
            }
            // By the time that the gauge shows anything, the level has risen far enough.
            self.may_start.next = !self.meddled.q.val().get_bits::<2>(0).any();
            self.restarts.next =
                self.reset.val() | (self.gauge.is_astray.val() & (self.running.q.val() | self.may_start.val()));
            self.may_adjust.next = self.may_adjust.val() & !self.meddled.q.val().any();
        }
        // Never twice in a row, or a stopped clock would pass for endless fill.
        self.adds.next =
            self.may_adjust.val() & self.gauge.is_low.val() & self.marks.val().get_bit(0) & !self.did_add.q.val();
        self.drops.next = self.may_adjust.val()
            & ((self.gauge.is_high.val() & self.marks.val().get_bit(1))
                | (self.gauge.is_urgent.val() & self.marks.val().get_bit(2)));
        self.did_add.d.next = self.adds.val();
        self.did_drop.d.next = self.drops.val();
        self.did_slip.d.next = self.restarts.val() & self.running.q.val() & !self.reset.val();
        if self.wide.val() {
            self.meddled.d.next = (self.meddled.q.val() << 1)
                | bit_cast::<3, 1>((self.restarts.val() | self.adds.val() | self.drops.val()).into());
            // The marks were those of the next cycle's words.
            self.adds.next = self.did_add.q.val();
            self.drops.next = self.did_drop.q.val();
        }

        self.step.next = 2.into();
        if self.adds.val() {
            self.step.next = 2 - self.one_word.val();
        } else if self.drops.val() {
            self.step.next = 2 + self.one_word.val();
        }
        if self.restarts.val() {
            self.read.d.next = self.newest.val();
            self.running.d.next = false;
        } else if self.running.q.val() {
            self.read.d.next = self.read.q.val() + self.step.val();
        } else {
            self.running.d.next = self.may_start.val();
        }
        if self.wide.val() {
            self.was_odd.d.next = self.read.q.val().get_bit(0);
            if self.restarts.val() {
                self.read_next.d.next = self.newest.val() | 1;
            } else if self.running.q.val() {
                self.read_next.d.next = self.read_next.q.val() + self.step.val();
            }
        }

        self.was_running.before.next = self.running.q.val();
        for i in 0..self.word.words() {
            dff_setup!(self, clock, word[i]);
            self.entry.next = self.fetched[i].after.val();
            if self.wide.val() {
                if self.was_odd.q.val() {
                    self.entry.next = self.fetched[1 - i].after.val();
                }
            }
            self.word[i].d.next = self.entry.val();
            if !self.was_running.after.val() {
                self.word[i].d.next = 0.into();
            } else if self.gauge.unsafe_to_read.val() | self.reset.val() {
                self.word[i].d.next = self.entry.val() & 0xFFFF_FFFF_u64;
            }
            self.word_out[i].next = self.word[i].q.val();
        }
        self.added.next = self.did_add.q.val();
        self.dropped.next = self.did_drop.q.val();
        self.slipped.next = self.did_slip.q.val();
    }
}
