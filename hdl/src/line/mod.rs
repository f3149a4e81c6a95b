//! The line code: between a port's words and a transceiver's raw bits.

mod aligner;
mod blocks;
mod code;
mod decoder;
mod elastic;
mod encoder;
mod eof;
mod gauge;
mod receiver;
mod retimer;
mod scrambler;
mod slack;
mod stage;
mod transceiver;
mod word_sync;

use crate::prelude::*;

use crate::interfaces::{LineRxOut, LineTxIn};
use aligner::Aligner;
pub use blocks::{LineCode64, TransceiverAdapter64};
use decoder::Decoder;
use encoder::Encoder;
use receiver::WordReceiver;
use retimer::Retimer;
use scrambler::FrameScrambler;
pub use transceiver::TransceiverAdapter;

/// 8b/10b coding, comma alignment, word sync and clock compensation for one port.
///
/// Join `line_tx` and `line_rx` to the port, which runs on `clock`. Send `tx_bits` on every `clock`. Give
/// `rx_bits` on every `rx_clock`, the clock recovered from the line, cut from the stream at any bit.
/// To join two of these, one's `tx_bits` and `clock` become the other's `rx_bits` and `rx_clock`.
///
/// Latency: two cycles to `tx_bits`, and about seventeen to `line_rx`. Sync comes about 25 cycles after
/// the first ordered sets. A stopped `rx_clock` shows as a loss of sync.
/// Reset loses sync and empties the elastic buffer; the caller holds it for at least four cycles.
#[derive(LogicBlock, Default)]
pub struct LineCode {
    /// The local word clock. Every pin but the three `rx_` ones belongs to it.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// Words from the port.
    pub line_tx: LineTxIn,
    /// Words to the port.
    pub line_rx: LineRxOut,
    /// Four encoded characters. Bit 0 goes first.
    pub tx_bits: Signal<Out, Bits<40>>,
    /// The peer's word clock, as recovered from the line.
    pub rx_clock: Signal<In, Clock>,
    /// The next 40 bits from the line. Bit 0 came first.
    pub rx_bits: Signal<In, Bits<40>>,
    /// There is light. It may change at any time. Tie high if the transceiver cannot tell.
    pub rx_signal: Signal<In, Bit>,
    /// Strobe: a word was repeated, as the peer's clock is slower.
    pub word_added: Signal<Out, Bit>,
    /// Strobe: a word was dropped, as the peer's clock is faster.
    pub word_dropped: Signal<Out, Bit>,
    /// Strobe: the elastic buffer ran dry or over, so words were lost and sync is down for a moment.
    pub slipped: Signal<Out, Bit>,
    scrambler: Vec<FrameScrambler>,
    encoder: Encoder,
    aligner: Aligner,
    decoder: Decoder,
    receiver: WordReceiver,
    retimer: Retimer,
}

impl LineCode {
    /// With 8GFC's frame scrambling, which adds no latency. The default has none.
    pub fn scrambling() -> Self {
        Self { scrambler: vec![FrameScrambler::sending()], receiver: WordReceiver::descrambling(), ..Self::default() }
    }
}

impl Logic for LineCode {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, encoder, retimer);
        clock!(self, rx_clock, aligner, decoder, receiver);
        self.encoder.reset.next = self.reset.val();
        LineTxIn::link(&mut self.line_tx, &mut self.encoder.line);
        for i in 0..self.scrambler.len() {
            self.scrambler[i].clock.next = self.clock.val();
            self.scrambler[i].data.next = self.line_tx.data.val();
            self.scrambler[i].control.next = self.line_tx.control.val();
            self.encoder.line.data.next = self.scrambler[i].result.val();
        }
        self.tx_bits.next = self.encoder.code.val();

        self.aligner.reset.next = self.retimer.rx_reset.val();
        self.aligner.hunt.next = self.receiver.hunt.val();
        self.aligner.raw.next = self.rx_bits.val();
        self.decoder.code.next = self.aligner.aligned.val();
        self.receiver.reset.next = self.retimer.rx_lost.val();
        self.receiver.signal.next = self.rx_signal.val();
        self.receiver.data.next = self.decoder.data.val();
        self.receiver.control.next = self.decoder.control.val();
        self.receiver.ordered_set.next = self.decoder.ordered_set.val();
        self.receiver.invalid.next = self.decoder.invalid.val();
        LineRxOut::join(&mut self.receiver.words, &mut self.retimer.arriving);
        self.retimer.rx_clock.next = self.rx_clock.val();
        self.retimer.rx_valid.next = true;
        self.retimer.reset.next = self.reset.val();
        LineRxOut::link(&mut self.line_rx, &mut self.retimer.line_rx);
        self.word_added.next = self.retimer.word_added.val();
        self.word_dropped.next = self.retimer.word_dropped.val();
        self.slipped.next = self.retimer.slipped.val();
    }
}
