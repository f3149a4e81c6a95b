use crate::prelude::*;

use super::code::{FLIPPING_FOURS, FLIPPING_SIXES};
use super::eof::EofDetector;
use super::receiver::WordReceiver;
use super::retimer::Retimer;
use super::scrambler::FrameScrambler;
use crate::interfaces::{LineRxOut, LineTxIn};
use crate::primitives::Const;
use crate::protocol::{EOF_POSITIVE_FORM, K28_5};

/// Joins a port to a transceiver that does its own 8b/10b, four characters at a time, first in bits 7:0.
///
/// It follows the running disparity to pick each EOF's form, and forces the disparity at each ordered
/// set so that the transceiver agrees. It finds the word boundary among the four byte lanes, judges
/// word sync, and makes up the difference between the clocks. Turn the transceiver's own buffer off.
///
/// Latency: two cycles to `tx_data`, and about fifteen to `line_rx`. Reset loses sync and empties the
/// elastic buffer; the caller holds it for at least four cycles.
#[derive(LogicBlock, Default)]
pub struct TransceiverAdapter {
    /// The local word clock. Every pin but the `rx_` ones belongs to it.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// Words from the port.
    pub line_tx: LineTxIn,
    /// Words to the port.
    pub line_rx: LineRxOut,
    /// Four characters to encode.
    pub tx_data: Signal<Out, Bits<32>>,
    /// Which are control characters.
    pub tx_is_k: Signal<Out, Bits<4>>,
    /// Which are to be encoded from the disparity in `tx_disparity`, and not from the running one.
    pub tx_force_disparity: Signal<Out, Bits<4>>,
    /// 1 for a positive disparity.
    pub tx_disparity: Signal<Out, Bits<4>>,
    /// The peer's word clock, as recovered from the line.
    pub rx_clock: Signal<In, Clock>,
    /// Four decoded characters. A word may start at any of them.
    pub rx_data: Signal<In, Bits<32>>,
    /// Which are control characters.
    pub rx_is_k: Signal<In, Bits<4>>,
    /// Which had the wrong disparity.
    pub rx_disparity_error: Signal<In, Bits<4>>,
    /// Which were no code at all.
    pub rx_code_error: Signal<In, Bits<4>>,
    /// The transceiver has found the characters' boundary. Tie high if it cannot tell.
    pub rx_aligned: Signal<In, Bit>,
    /// There is no word sync, so the transceiver should align to commas.
    pub rx_align_enable: Signal<Out, Bit>,
    /// There is light. It may change at any time. Tie high if the transceiver cannot tell.
    pub rx_signal: Signal<In, Bit>,
    /// Strobe: a word was repeated, as the peer's clock is slower.
    pub word_added: Signal<Out, Bit>,
    /// Strobe: a word was dropped, as the peer's clock is faster.
    pub word_dropped: Signal<Out, Bit>,
    /// Strobe: the elastic buffer ran dry or over, so words were lost and sync is down for a moment.
    pub slipped: Signal<Out, Bit>,
    flipping_sixes: Const<32, FLIPPING_SIXES>,
    flipping_fours: Const<8, FLIPPING_FOURS>,
    positive_form: Const<32, { EOF_POSITIVE_FORM as u64 }>,
    comma: Const<8, { K28_5 as u64 }>,
    detector: EofDetector,
    scrambler: Vec<FrameScrambler>,
    receiver: WordReceiver,
    retimer: Retimer,
    data_1: DFF<Bits<32>>,
    control_1: DFF<Bit>,
    eof_1: DFF<Bit>,
    /// Which of the word's characters flip the disparity.
    flips_1: DFF<Bits<4>>,
    positive: DFF<Bit>,
    data_2: DFF<Bits<32>>,
    control_2: DFF<Bit>,
    positive_2: DFF<Bit>,
    /// The last eight characters, the oldest lowest, with their flags.
    characters: DFF<Bits<64>>,
    controls: DFF<Bits<8>>,
    errors: DFF<Bits<8>>,
    lane: DFF<Bits<2>>,
    word: DFF<Bits<32>>,
    word_controls: DFF<Bits<4>>,
    word_errors: DFF<Bits<4>>,
    sent: Signal<Local, Bits<32>>,
    character: Signal<Local, Bits<8>>,
    flips: Signal<Local, Bits<4>>,
}

impl TransceiverAdapter {
    /// With 8GFC's frame scrambling, which adds no latency. The default has none.
    pub fn scrambling() -> Self {
        Self { scrambler: vec![FrameScrambler::sending()], receiver: WordReceiver::descrambling(), ..Self::default() }
    }
}

impl Logic for TransceiverAdapter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data_1, control_1, eof_1, flips_1, positive, data_2, control_2, positive_2);
        dff_setup!(self, rx_clock, characters, controls, errors, lane, word, word_controls, word_errors);
        clock!(self, clock, retimer);
        clock!(self, rx_clock, receiver);
        self.sent.next = self.line_tx.data.val();
        for i in 0..self.scrambler.len() {
            self.scrambler[i].clock.next = self.clock.val();
            self.scrambler[i].data.next = self.line_tx.data.val();
            self.scrambler[i].control.next = self.line_tx.control.val();
            self.sent.next = self.scrambler[i].result.val();
        }
        self.flips.next = 0.into();
        for i in 0..4 {
            self.character.next = self.sent.val().get_bits::<8>(8 * i);
            self.flips.next = self.flips.val().replace_bit(
                i,
                (self.flipping_sixes.val() >> bit_cast::<32, 8>(self.character.val() & 31)).get_bit(0)
                    ^ (self.flipping_fours.val() >> (self.character.val() >> 5)).get_bit(0),
            );
        }
        self.detector.data.next = self.line_tx.data.val();
        self.data_1.d.next = self.sent.val();
        self.control_1.d.next = self.line_tx.control.val();
        self.eof_1.d.next = self.line_tx.control.val() & self.detector.is_eof.val();
        // K28.5 flips, where D28.5 does not.
        self.flips_1.d.next = self.flips.val() ^ bit_cast::<4, 1>(self.line_tx.control.val().into());

        // An ordered set starts from a negative disparity, or as an EOF has the form that ends as if it did.
        self.positive.d.next =
            ((self.positive.q.val() & !self.control_1.q.val()) ^ self.flips_1.q.val().xor()) & !self.reset.val();
        self.positive_2.d.next = self.eof_1.q.val() & self.positive.q.val();
        self.control_2.d.next = self.control_1.q.val();
        self.data_2.d.next = self.data_1.q.val();
        if self.eof_1.q.val() & self.positive.q.val() {
            self.data_2.d.next = self.data_1.q.val() | self.positive_form.val();
        }
        self.tx_data.next = self.data_2.q.val();
        self.tx_is_k.next = bit_cast::<4, 1>(self.control_2.q.val().into());
        self.tx_force_disparity.next = bit_cast::<4, 1>(self.control_2.q.val().into());
        self.tx_disparity.next = bit_cast::<4, 1>(self.positive_2.q.val().into());

        self.characters.d.next = (self.characters.q.val() >> 32) | (bit_cast::<64, 32>(self.rx_data.val()) << 32);
        self.controls.d.next = (self.controls.q.val() >> 4) | (bit_cast::<8, 4>(self.rx_is_k.val()) << 4);
        self.errors.d.next = (self.errors.q.val() >> 4)
            | (bit_cast::<8, 4>(self.rx_disparity_error.val() | self.rx_code_error.val()) << 4);
        if !self.rx_aligned.val() {
            self.errors.d.next = (self.errors.q.val() >> 4) | 0xF0;
        }
        for i in 0..4 {
            if self.receiver.hunt.val()
                & self.controls.q.val().get_bit(4 + i)
                & (self.characters.q.val().get_bits::<8>(32 + 8 * i) == self.comma.val())
            {
                self.lane.d.next = i.to_bits();
            }
            if self.lane.q.val().index() == i {
                self.word.d.next = self.characters.q.val().get_bits::<32>(8 * i);
                self.word_controls.d.next = self.controls.q.val().get_bits::<4>(i);
                self.word_errors.d.next = self.errors.q.val().get_bits::<4>(i);
            }
        }

        self.receiver.reset.next = self.retimer.rx_lost.val();
        self.receiver.signal.next = self.rx_signal.val();
        self.receiver.data.next = self.word.q.val();
        self.receiver.control.next = self.word_controls.q.val().get_bit(0);
        self.receiver.ordered_set.next =
            self.word_controls.q.val().get_bit(0) & (self.word.q.val().get_bits::<8>(0) == self.comma.val());
        self.receiver.invalid.next = self.word_errors.q.val().any() | self.word_controls.q.val().get_bits::<3>(1).any();
        self.rx_align_enable.next = self.receiver.hunt.val();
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
