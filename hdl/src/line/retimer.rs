use crate::prelude::*;

use super::elastic::ElasticBuffer;
use crate::Width;
use crate::crossing::Synchronizer;
use crate::interfaces::{LineRx, LineRxOut};

/// Takes decoded words on the recovered clock, and hands them to the port on its own clock.
///
/// Latency: that of the elastic buffer, which reset empties.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Retimer {
    pub rx_clock: Signal<In, Clock>,
    /// Its `signal` may be on any clock.
    pub arriving: LineRx,
    /// `arriving` holds new words.
    pub rx_valid: Signal<In, Bit>,
    /// `reset`, on `rx_clock`.
    pub rx_reset: Signal<Out, Bit>,
    /// On `rx_clock`: that, or there is no light.
    pub rx_lost: Signal<Out, Bit>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_rx: LineRxOut,
    pub word_added: Signal<Out, Bit>,
    pub word_dropped: Signal<Out, Bit>,
    pub slipped: Signal<Out, Bit>,
    #[default(ElasticBuffer::new(Width::Bits32))]
    elastic: ElasticBuffer,
    reset_seen: Synchronizer,
    light: Synchronizer,
    rx_light: Synchronizer,
    data: Signal<Local, Bits<32>>,
    control: Signal<Local, Bit>,
    error: Signal<Local, Bit>,
    sync: Signal<Local, Bit>,
}

impl Retimer {
    pub fn new(width: Width) -> Self {
        Self {
            arriving: LineRx::of(width),
            line_rx: LineRxOut::of(width),
            elastic: ElasticBuffer::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Retimer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, elastic, light);
        clock!(self, rx_clock, reset_seen, rx_light);
        self.reset_seen.level.next = self.reset.val();
        self.rx_light.level.next = self.arriving.signal.val();
        self.light.level.next = self.arriving.signal.val();
        self.rx_reset.next = self.reset_seen.synchronized.val();
        self.rx_lost.next = self.reset_seen.synchronized.val() | !self.rx_light.synchronized.val();

        self.elastic.write_clock.next = self.rx_clock.val();
        self.elastic.write.next = self.rx_valid.val();
        self.elastic.reset.next = self.reset.val();
        self.sync.next = true;
        for i in 0..self.arriving.data.words() {
            self.data.next = self.arriving.data[i].val();
            self.control.next = self.arriving.control[i].val();
            self.error.next = self.arriving.error[i].val();
            self.elastic.word_in[i].next = bit_cast::<35, 32>(self.data.val())
                | (bit_cast::<35, 1>(self.control.val().into()) << 32)
                | (bit_cast::<35, 1>(self.error.val().into()) << 33)
                | (bit_cast::<35, 1>(self.arriving.sync.val().into()) << 34);
            self.line_rx.data[i].next = self.elastic.word_out[i].val().get_bits::<32>(0);
            self.line_rx.control[i].next = self.elastic.word_out[i].val().get_bit(32);
            self.line_rx.error[i].next = self.elastic.word_out[i].val().get_bit(33);
            self.sync.next = self.sync.val() & self.elastic.word_out[i].val().get_bit(34);
        }
        self.line_rx.sync.next = self.sync.val();
        self.line_rx.signal.next = self.light.synchronized.val();
        self.word_added.next = self.elastic.added.val();
        self.word_dropped.next = self.elastic.dropped.val();
        self.slipped.next = self.elastic.slipped.val();
    }
}
