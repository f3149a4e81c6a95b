use crate::prelude::*;

use super::decoder::BlockDecoder;
use super::encoder::BlockEncoder;
use super::lock::BlockLock;
use crate::Width;
use crate::crossing::PhaseBuffer;
use crate::interfaces::{LineRxOut, LineTxIn};
use crate::line::retimer::Retimer;

/// Joins a 64-bit port to a transceiver that has its own 64b/66b gearboxes. Bit 0 of a header or payload goes first.
///
/// It does the coding, scrambling, block lock and clock compensation. Turn the transceiver's own compensation off.
/// `clock` and `tx_clock` must come from one source, so that blocks are taken exactly as fast as they are made.
///
/// Latency: about eleven cycles to `tx_data`, and seventeen to `line_rx`. Reset loses lock and empties the
/// elastic buffer; the caller holds it for at least four cycles.
#[derive(LogicBlock, SmartDefault)]
pub struct TransceiverAdapter64 {
    /// The port's clock. Every pin but the `tx_` and `rx_` ones belongs to it.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// Words from the port.
    #[default(Width::Bits64.into())]
    pub line_tx: LineTxIn,
    /// Words to the port.
    #[default(Width::Bits64.into())]
    pub line_rx: LineRxOut,
    /// The clock of the transceiver's transmitter. It may be `clock`.
    pub tx_clock: Signal<In, Clock>,
    /// The transceiver takes the block. Low while its gearbox pauses; tie it high if that never does.
    pub tx_ready: Signal<In, Bit>,
    /// The sync header: 2'b10 for data, and 2'b01 for control.
    pub tx_header: Signal<Out, Bits<2>>,
    /// The scrambled payload.
    pub tx_data: Signal<Out, Bits<64>>,
    /// The clock recovered from the line.
    pub rx_clock: Signal<In, Clock>,
    /// The header and the payload are a new block.
    pub rx_valid: Signal<In, Bit>,
    /// The sync header.
    pub rx_header: Signal<In, Bits<2>>,
    /// The scrambled payload.
    pub rx_data: Signal<In, Bits<64>>,
    /// Strobe: move the blocks' boundary by one bit. The next 32 blocks are ignored.
    pub rx_slip: Signal<Out, Bit>,
    /// There is light. It may change at any time. Tie high if the transceiver cannot tell.
    pub rx_signal: Signal<In, Bit>,
    /// Strobe: a word was repeated, as the peer's clock is slower.
    pub word_added: Signal<Out, Bit>,
    /// Strobe: a word was dropped, as the peer's clock is faster.
    pub word_dropped: Signal<Out, Bit>,
    /// Strobe: the elastic buffer ran dry or over, so words were lost and sync is down for a moment.
    pub slipped: Signal<Out, Bit>,
    encoder: BlockEncoder,
    outgoing: PhaseBuffer<66>,
    lock: BlockLock,
    decoder: BlockDecoder,
    #[default(Retimer::new(Width::Bits64))]
    retimer: Retimer,
}

impl Logic for TransceiverAdapter64 {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, encoder, retimer);
        clock!(self, tx_clock, outgoing);
        clock!(self, rx_clock, lock, decoder);
        self.encoder.reset.next = self.reset.val();
        LineTxIn::link(&mut self.line_tx, &mut self.encoder.line);
        self.outgoing.write_clock.next = self.clock.val();
        self.outgoing.write.next = true;
        self.outgoing.write_data.next = self.encoder.block.val();
        self.outgoing.read.next = self.tx_ready.val();
        self.tx_header.next = self.outgoing.read_data.val().get_bits::<2>(0);
        self.tx_data.next = self.outgoing.read_data.val().get_bits::<64>(2);

        self.lock.reset.next = self.retimer.rx_lost.val();
        self.lock.valid.next = self.rx_valid.val();
        self.lock.header.next = self.rx_header.val();
        self.rx_slip.next = self.lock.slip.val();
        self.decoder.valid.next = self.rx_valid.val();
        self.decoder.header.next = self.rx_header.val();
        self.decoder.payload.next = self.rx_data.val();

        self.retimer.rx_clock.next = self.rx_clock.val();
        self.retimer.reset.next = self.reset.val();
        self.retimer.rx_valid.next = self.decoder.decoded.val();
        for i in 0..2 {
            self.retimer.arriving.data[i].next = self.decoder.data[i].val();
            self.retimer.arriving.control[i].next = self.decoder.control[i].val();
            self.retimer.arriving.error[i].next = self.decoder.invalid.val();
        }
        self.retimer.arriving.sync.next = self.lock.lock.val();
        self.retimer.arriving.signal.next = self.rx_signal.val();
        LineRxOut::link(&mut self.line_rx, &mut self.retimer.line_rx);
        self.word_added.next = self.retimer.word_added.val();
        self.word_dropped.next = self.retimer.word_dropped.val();
        self.slipped.next = self.retimer.slipped.val();
    }
}
