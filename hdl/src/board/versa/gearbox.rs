use crate::prelude::*;

use crate::crossing::PhaseBuffer;

/// Between 40-bit words and a SERDES that moves 20 bits at twice the rate, low bits first.
///
/// The caller makes each word clock by halving the matching SERDES clock. Received words are cut from the
/// stream at either half. Latency: about seven words each way. No reset: every state is valid.
#[derive(LogicBlock, Default)]
pub struct Gearbox {
    /// Half of `tx_clock`.
    pub tx_word_clock: Signal<In, Clock>,
    /// To send.
    pub tx_word: Signal<In, Bits<40>>,
    /// The transmitter's clock.
    pub tx_clock: Signal<In, Clock>,
    /// To the transmitter.
    pub tx_bits: Signal<Out, Bits<20>>,
    /// The receiver's clock.
    pub rx_clock: Signal<In, Clock>,
    /// From the receiver.
    pub rx_bits: Signal<In, Bits<20>>,
    /// Half of `rx_clock`.
    pub rx_word_clock: Signal<In, Clock>,
    /// Received.
    pub rx_word: Signal<Out, Bits<40>>,
    outgoing: PhaseBuffer<40>,
    tx_second: DFF<Bit>,
    tx_half: DFF<Bits<20>>,
    incoming: PhaseBuffer<40>,
    rx_second: DFF<Bit>,
    rx_halves: DFF<Bits<40>>,
}

impl Logic for Gearbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, tx_clock, tx_second, tx_half);
        dff_setup!(self, rx_clock, rx_second, rx_halves);
        self.outgoing.write_clock.next = self.tx_word_clock.val();
        self.outgoing.write.next = true;
        self.outgoing.write_data.next = self.tx_word.val();
        self.outgoing.clock.next = self.tx_clock.val();
        self.outgoing.read.next = self.tx_second.q.val();
        self.tx_second.d.next = !self.tx_second.q.val();
        self.tx_half.d.next = self.outgoing.read_data.val().get_bits::<20>(0);
        if self.tx_second.q.val() {
            self.tx_half.d.next = self.outgoing.read_data.val().get_bits::<20>(20);
        }
        self.tx_bits.next = self.tx_half.q.val();

        self.rx_second.d.next = !self.rx_second.q.val();
        self.rx_halves.d.next = (self.rx_halves.q.val() >> 20) | (bit_cast::<40, 20>(self.rx_bits.val()) << 20);
        self.incoming.write_clock.next = self.rx_clock.val();
        self.incoming.write.next = self.rx_second.q.val();
        self.incoming.write_data.next = self.rx_halves.q.val();
        self.incoming.clock.next = self.rx_word_clock.val();
        self.incoming.read.next = true;
        self.rx_word.next = self.incoming.read_data.val();
    }
}
