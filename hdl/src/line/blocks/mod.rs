//! 64b/66b, the line code of a 64-bit port.

mod adapter;
mod code;
mod decoder;
mod encoder;
mod gearbox;
mod lock;
mod sorter;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{LineRxOut, LineTxIn};
pub use adapter::TransceiverAdapter64;
use gearbox::{RxGearbox, TxGearbox};

/// 64b/66b coding, scrambling, gearboxes, block lock and clock compensation for one 64-bit port.
///
/// Join `line_tx` and `line_rx` to the port, which runs on `clock`. `tx_clock` comes from the same source, and has 33
/// cycles for each 32 of those. To join two of these, one's `tx_bits` and `tx_clock` become the other's `rx_bits` and
/// `rx_clock`.
///
/// Latency: about fifteen cycles to `tx_bits`, and twenty-two to `line_rx`. Lock takes up to about 2,600 cycles, and
/// shows as sync. A stopped `rx_clock` shows as a loss of sync.
/// Reset loses lock and empties the elastic buffer; the caller holds it for at least four cycles.
#[derive(LogicBlock, SmartDefault)]
pub struct LineCode64 {
    /// The port's clock: the line rate over 66. Every pin but the `tx_` and `rx_` ones belongs to it.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// Words from the port.
    #[default(Width::Bits64.into())]
    pub line_tx: LineTxIn,
    /// Words to the port.
    #[default(Width::Bits64.into())]
    pub line_rx: LineRxOut,
    /// The line rate over 64.
    pub tx_clock: Signal<In, Clock>,
    /// The next 64 bits for the line. Bit 0 goes first.
    pub tx_bits: Signal<Out, Bits<64>>,
    /// The peer's `tx_clock`, as recovered from the line.
    pub rx_clock: Signal<In, Clock>,
    /// The next 64 bits from the line, cut from the stream anywhere. Bit 0 came first.
    pub rx_bits: Signal<In, Bits<64>>,
    /// There is light. It may change at any time. Tie high if the transceiver cannot tell.
    pub rx_signal: Signal<In, Bit>,
    /// Strobe: a word was repeated, as the peer's clock is slower.
    pub word_added: Signal<Out, Bit>,
    /// Strobe: a word was dropped, as the peer's clock is faster.
    pub word_dropped: Signal<Out, Bit>,
    /// Strobe: the elastic buffer ran dry or over, so words were lost and sync is down for a moment.
    pub slipped: Signal<Out, Bit>,
    adapter: TransceiverAdapter64,
    tx_gearbox: TxGearbox,
    rx_gearbox: RxGearbox,
}

impl Logic for LineCode64 {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, adapter);
        clock!(self, tx_clock, tx_gearbox);
        clock!(self, rx_clock, rx_gearbox);
        self.adapter.reset.next = self.reset.val();
        LineTxIn::link(&mut self.line_tx, &mut self.adapter.line_tx);
        self.adapter.tx_clock.next = self.tx_clock.val();
        self.adapter.tx_ready.next = self.tx_gearbox.ready.val();
        self.tx_gearbox.header.next = self.adapter.tx_header.val();
        self.tx_gearbox.payload.next = self.adapter.tx_data.val();
        self.tx_bits.next = self.tx_gearbox.bits.val();

        self.rx_gearbox.bits.next = self.rx_bits.val();
        self.rx_gearbox.slip.next = self.adapter.rx_slip.val();
        self.adapter.rx_clock.next = self.rx_clock.val();
        self.adapter.rx_valid.next = self.rx_gearbox.valid.val();
        self.adapter.rx_header.next = self.rx_gearbox.header.val();
        self.adapter.rx_data.next = self.rx_gearbox.payload.val();
        self.adapter.rx_signal.next = self.rx_signal.val();
        LineRxOut::link(&mut self.line_rx, &mut self.adapter.line_rx);
        self.word_added.next = self.adapter.word_added.val();
        self.word_dropped.next = self.adapter.word_dropped.val();
        self.slipped.next = self.adapter.slipped.val();
    }
}
