use crate::prelude::*;

use super::slack::SlackFinder;
use crate::crossing::CounterCrossing;
use crate::primitives::{Const, LutRam};

/// Carries received words from the recovered clock to the local one.
///
/// It holds its level by repeating or dropping the words that [`SlackFinder`] allows. It leaves two
/// fill words in a row unless it is about to overflow, as it is in a very long burst of R_RDYs; then it
/// leaves one. If it runs dry or over all the same, it reports no sync until it has refilled.
/// Latency: about eleven cycles. Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct ElasticBuffer {
    pub write_clock: Signal<In, Clock>,
    /// Data in bits 31:0, then the control, error and sync flags.
    pub word_in: Signal<In, Bits<35>>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub word_out: Signal<Out, Bits<35>>,
    pub added: Signal<Out, Bit>,
    pub dropped: Signal<Out, Bit>,
    pub slipped: Signal<Out, Bit>,
    slack: SlackFinder,
    ring: LutRam<4, 38>,
    written: CounterCrossing<4>,
    read: DFF<Bits<4>>,
    running: DFF<Bit>,
    word: DFF<Bits<35>>,
    did_add: DFF<Bit>,
    did_drop: DFF<Bit>,
    did_slip: DFF<Bit>,
    /// Words known to be waiting. Up to four more are written but not yet seen from this clock.
    level: Signal<Local, Bits<4>>,
    low: Const<4, 3>,
    high: Const<4, 4>,
    urgent: Const<4, 7>,
    full: Const<4, 10>,
}

impl Logic for ElasticBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read, running, word, did_add, did_drop, did_slip);
        self.slack.clock.next = self.write_clock.val();
        self.slack.word.next = self.word_in.val();
        self.written.source_clock.next = self.write_clock.val();
        self.written.cold.next = false;
        self.written.step.next = true;
        self.written.clock.next = self.clock.val();
        self.ring.clock.next = self.write_clock.val();
        self.ring.write.next = true;
        self.ring.write_address.next = self.written.source_count.val();
        self.ring.write_data.next = bit_cast::<38, 35>(self.slack.delayed.val())
            | (bit_cast::<38, 1>(self.slack.may_repeat.val().into()) << 35)
            | (bit_cast::<38, 1>(self.slack.next_is_spare.val().into()) << 36)
            | (bit_cast::<38, 1>(self.slack.next_is_second_fill.val().into()) << 37);
        self.ring.read_address.next = self.read.q.val();

        self.level.next = self.written.count.val() - self.read.q.val();
        self.word.d.next = 0.into();
        self.did_add.d.next = false;
        self.did_drop.d.next = false;
        self.did_slip.d.next = false;
        if self.reset.val() | (self.level.val() > self.full.val()) | !self.level.val().any() {
            self.read.d.next = self.written.count.val();
            self.running.d.next = false;
            self.did_slip.d.next = self.running.q.val() & !self.reset.val();
        } else if !self.running.q.val() {
            self.running.d.next = self.level.val() >= self.low.val();
        } else {
            self.word.d.next = self.ring.read_data.val().get_bits::<35>(0);
            // Never twice in a row, or a stopped clock would pass for endless fill.
            if (self.level.val() < self.low.val()) & self.ring.read_data.val().get_bit(35) & !self.did_add.q.val() {
                self.did_add.d.next = true;
            } else if ((self.level.val() > self.high.val()) & self.ring.read_data.val().get_bit(36))
                | ((self.level.val() > self.urgent.val()) & self.ring.read_data.val().get_bit(37))
            {
                self.did_drop.d.next = true;
                self.read.d.next = self.read.q.val() + 2;
            } else {
                self.read.d.next = self.read.q.val() + 1;
            }
        }

        self.word_out.next = self.word.q.val();
        self.added.next = self.did_add.q.val();
        self.dropped.next = self.did_drop.q.val();
        self.slipped.next = self.did_slip.q.val();
    }
}
