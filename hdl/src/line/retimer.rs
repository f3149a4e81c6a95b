use crate::prelude::*;

use super::elastic::ElasticBuffer;
use super::word_sync::WordSync;
use crate::crossing::Synchronizer;
use crate::interfaces::LineRxOut;

/// Takes decoded words on the recovered clock, judges word sync, and hands them to the port on its own clock.
///
/// Latency: about twelve cycles. Reset loses sync and empties the elastic buffer.
#[derive(LogicBlock, Default)]
pub(super) struct Retimer {
    pub rx_clock: Signal<In, Clock>,
    pub data: Signal<In, Bits<32>>,
    pub control: Signal<In, Bit>,
    /// The word starts with K28.5.
    pub ordered_set: Signal<In, Bit>,
    pub invalid: Signal<In, Bit>,
    /// On any clock.
    pub rx_signal: Signal<In, Bit>,
    /// `reset`, on `rx_clock`.
    pub rx_reset: Signal<Out, Bit>,
    /// There is no sync, so the word boundary may move.
    pub hunt: Signal<Out, Bit>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_rx: LineRxOut,
    pub word_added: Signal<Out, Bit>,
    pub word_dropped: Signal<Out, Bit>,
    pub slipped: Signal<Out, Bit>,
    word_sync: WordSync,
    elastic: ElasticBuffer,
    reset_seen: Synchronizer,
    light: Synchronizer,
    rx_light: Synchronizer,
}

impl Logic for Retimer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, elastic, light);
        clock!(self, rx_clock, word_sync, reset_seen, rx_light);
        self.reset_seen.level.next = self.reset.val();
        self.rx_light.level.next = self.rx_signal.val();
        self.light.level.next = self.rx_signal.val();
        self.rx_reset.next = self.reset_seen.synchronized.val();
        self.hunt.next = !self.word_sync.sync.val();
        self.word_sync.reset.next = self.reset_seen.synchronized.val() | !self.rx_light.synchronized.val();
        self.word_sync.ordered_set.next = self.ordered_set.val();
        self.word_sync.invalid.next = self.invalid.val();

        self.elastic.write_clock.next = self.rx_clock.val();
        self.elastic.reset.next = self.reset.val();
        self.elastic.word_in.next = bit_cast::<35, 32>(self.data.val())
            | (bit_cast::<35, 1>(self.control.val().into()) << 32)
            | (bit_cast::<35, 1>(self.invalid.val().into()) << 33)
            | (bit_cast::<35, 1>(self.word_sync.sync.val().into()) << 34);
        self.line_rx.data.next = self.elastic.word_out.val().get_bits::<32>(0);
        self.line_rx.control.next = self.elastic.word_out.val().get_bit(32);
        self.line_rx.error.next = self.elastic.word_out.val().get_bit(33);
        self.line_rx.sync.next = self.elastic.word_out.val().get_bit(34);
        self.line_rx.signal.next = self.light.synchronized.val();
        self.word_added.next = self.elastic.added.val();
        self.word_dropped.next = self.elastic.dropped.val();
        self.slipped.next = self.elastic.slipped.val();
    }
}
