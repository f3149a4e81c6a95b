//! The line-code path: the Verilated 8b/10b or 64b/66b layer, bit errors and a clock of the port's own.
//!
//! A fibre slot holds one word time of the line: 40 bits or 33.

use bbcredit_hdl::Width;
use verilator_sys::{Input, Model, Output, PinError, Recipe};

use crate::gateware::{instantiate, pins};
use crate::leap::Dozing;
use crate::two_words::{WordsIn, WordsOut};
use crate::{SimError, Word};

pub(crate) const LIGHT: u64 = 1 << 40;
/// A fibre slot for a cycle in which the sender's slower clock had no edge.
pub(crate) const NO_EDGE: u64 = 1 << 41;
const MILLION: u32 = 1_000_000;
const RESET_CYCLES: usize = 8;

pins!(Pins {
    inputs {
        clock: u8,
        reset: u8,
        rx_clock: u8,
        rx_bits: u64,
        rx_signal: u8,
        line_tx_control: u8,
    }
    outputs {
        tx_bits: u64,
        line_rx_control: u8,
        line_rx_error: u8,
        line_rx_sync: u8,
        line_rx_signal: u8,
        word_added: u8,
        word_dropped: u8,
    }
});

struct Ends {
    pins: Pins,
    tx_data: WordsIn,
    rx_data: WordsOut,
}

impl Ends {
    #[inline]
    fn send(&self, model: &mut Model, [first, second]: [Word; 2]) {
        self.tx_data.write(model, [first.data(), second.data()]);
        model.write(self.pins.line_tx_control, u8::from(second.is_control()) << 1 | u8::from(first.is_control()));
    }

    /// One of the words for the port. The cycle's strobes are counted with the first.
    #[inline]
    fn received(&self, model: &Model, half: usize, counts: &mut LineCounts) -> Word {
        let (pins, high) = (&self.pins, |pin, bit: usize| model.read::<u8>(pin) >> bit & 1 != 0);
        counts.words_added += u64::from(high(pins.word_added, half));
        counts.words_dropped += u64::from(high(pins.word_dropped, half));
        let (control, error) = (high(pins.line_rx_control, half), high(pins.line_rx_error, half));
        let (sync, signal) = (high(pins.line_rx_sync, 0), high(pins.line_rx_signal, 0));
        Word::received(self.rx_data.read(model, half), control, error, sync, signal)
    }
}

/// What a port's line code has met since it was last cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCounts {
    /// Bits flipped on the way in.
    pub bit_errors: u64,
    /// Words that the elastic buffer repeated.
    pub words_added: u64,
    /// Words that it dropped.
    pub words_dropped: u64,
}

/// Flips each bit with the same chance, by drawing the distance to the next flip.
struct Noise {
    random: fastrand::Rng,
    rate: f64,
    clean_bits: u64,
}

impl Noise {
    fn draw(&mut self) -> u64 {
        if self.rate > 0.0 { ((1.0 - self.random.f64()).ln() / (-self.rate).ln_1p()) as u64 } else { u64::MAX }
    }

    #[inline]
    fn flips(&mut self, bits: u64) -> u64 {
        let mut flips = 0;
        while self.clean_bits < bits {
            flips |= 1 << self.clean_bits;
            self.clean_bits = self.draw().saturating_add(self.clean_bits + 1);
        }
        self.clean_bits -= bits;
        flips
    }
}

/// A serializer or a deserializer: bits in one size of piece, and out in another.
#[derive(Default)]
struct BitQueue {
    bits: u128,
    length: u64,
}

impl BitQueue {
    #[inline]
    fn push(&mut self, bits: u64, count: u64) {
        self.bits |= u128::from(bits & u64::MAX >> (64 - count)) << self.length;
        self.length += count;
    }

    #[inline]
    fn pop(&mut self, count: u64) -> Option<u64> {
        self.length = self.length.checked_sub(count)?;
        let bits = self.bits as u64 & u64::MAX >> (64 - count);
        self.bits >>= count;
        Some(bits)
    }
}

enum Code {
    /// 8b/10b, with what its inputs were last given: the bits, the light and the port's word.
    Words { given: (u64, bool, Word) },
    /// 64b/66b, which is clocked at every second word. It never stands still, as it scrambles idles too.
    Pairs { tx_clock: Input<u8>, first_sent: Option<Word>, leaving: BitQueue },
}

pub(crate) struct LineCoder {
    pub dozing: Dozing,
    ends: Ends,
    code: Code,
    slot_bits: u64,
    /// Bits in a cycle of the recovered clock.
    raw_bits: u64,
    noise: Noise,
    arriving: BitQueue,
    slow_ppm: u32,
    lag: u32,
    pub counts: LineCounts,
}

impl LineCoder {
    /// `scrambles` is 8GFC's frame scrambling, and means nothing at 64 bits.
    pub fn new(width: Width, scrambles: bool, slow_ppm: u32, seed: u64) -> Result<Self, SimError> {
        let (recipe, slot_bits, raw_bits) = match width {
            Width::Bits32 if scrambles => (Recipe::ScramblingLineCode, 40, 40),
            Width::Bits32 => (Recipe::LineCode, 40, 40),
            Width::Bits64 => (Recipe::LineCode64, 33, 64),
        };
        let mut model = instantiate(recipe)?;
        let pins = Pins::find(&model, "")?;
        let code = match width {
            Width::Bits32 => Code::Words { given: (0, false, Word::DARK) },
            Width::Bits64 => {
                let (tx_clock, leaving) = (model.input("tx_clock")?, BitQueue::default());
                Code::Pairs { tx_clock, first_sent: None, leaving }
            }
        };
        let tx_data = WordsIn::find(&model, "line_tx_data", width)?;
        let rx_data = WordsOut::find(&model, "line_rx_data", width)?;
        model.write(pins.reset, 1);
        for _ in 0..RESET_CYCLES {
            model.pulse(pins.clock);
            model.pulse(pins.rx_clock);
        }
        model.write(pins.reset, 0);
        let mut random = fastrand::Rng::with_seed(seed);
        // Where the deserializer happens to cut the stream.
        let (arriving, lag) = (BitQueue { bits: 0, length: random.u64(0..raw_bits) }, random.u32(0..MILLION));
        let noise = Noise { random, rate: 0.0, clean_bits: u64::MAX };
        let (dozing, counts) = (Dozing::new(model, pins.clock, Some(pins.rx_clock)), LineCounts::default());
        let ends = Ends { pins, tx_data, rx_data };
        Ok(Self { dozing, ends, code, slot_bits, raw_bits, noise, arriving, slow_ppm, lag, counts })
    }

    pub fn set_bit_error_rate(&mut self, rate: f64) {
        self.noise.rate = rate;
        self.noise.clean_bits = self.noise.draw();
    }

    /// Whether the port's own clock has an edge in the next cycle of the network's.
    pub fn edge_is_due(&self) -> bool {
        self.lag + self.slow_ppm < MILLION
    }

    /// The cycles before its next bit error, missing edge or other change.
    pub fn slack(&self) -> u64 {
        let edges = (MILLION - 1 - self.lag).checked_div(self.slow_ppm).map_or(u64::MAX, u64::from);
        self.dozing.slack().min(edges).min(self.noise.clean_bits / self.slot_bits)
    }

    pub fn rest(&mut self, cycles: u64) {
        self.dozing.rest(cycles);
        self.lag += (cycles * u64::from(self.slow_ppm)) as u32;
        self.noise.clean_bits -= cycles * self.slot_bits;
    }

    /// Takes one slot of the fibre. If the port's clock has an edge, returns the word that the port samples at it,
    /// and the slot for the fibre.
    #[inline]
    pub fn step(&mut self, slot: u64, sent: Word) -> Option<(Word, u64)> {
        let (has_edge, is_lit) = (self.edge_is_due(), slot & LIGHT != 0);
        self.lag = (self.lag + self.slow_ppm) % MILLION;
        if slot & NO_EDGE == 0 {
            let flips = self.noise.flips(self.slot_bits);
            if flips != 0 {
                self.counts.bit_errors += u64::from(flips.count_ones());
            }
            self.arriving.push(slot ^ flips, self.slot_bits);
        }
        let (raw, ends, pins) = (self.arriving.pop(self.raw_bits), &self.ends, &self.ends.pins);
        match &mut self.code {
            Code::Words { given } => {
                let inputs = raw.map_or((given.0, given.1, sent), |raw| (raw, is_lit, sent));
                if inputs != *given {
                    let model = self.dozing.disturb();
                    model.write(pins.rx_bits, inputs.0);
                    model.write(pins.rx_signal, inputs.1.into());
                    ends.send(model, [sent, Word::DARK]);
                    *given = inputs;
                }
                if !has_edge {
                    let model = self.dozing.disturb();
                    if raw.is_some() {
                        model.pulse(pins.rx_clock);
                    }
                    return None;
                }
                let received = ends.received(self.dozing.model(), 0, &mut self.counts);
                if raw.is_some() {
                    self.dozing.pulse()
                } else {
                    self.dozing.disturb().pulse(pins.clock)
                }
                Some((received, self.dozing.model().read(pins.tx_bits) | LIGHT))
            }
            Code::Pairs { tx_clock, first_sent, leaving } => {
                let model = self.dozing.disturb();
                if let Some(raw) = raw {
                    model.write(pins.rx_bits, raw);
                    model.write(pins.rx_signal, is_lit.into());
                    model.pulse(pins.rx_clock);
                }
                has_edge.then_some(())?;
                // The node pairs its words in the same way, so one cycle of this model is one of that.
                let received = ends.received(model, usize::from(first_sent.is_some()), &mut self.counts);
                if let Some(first) = first_sent.take() {
                    ends.send(model, [first, sent]);
                    model.pulse(pins.clock);
                } else {
                    *first_sent = Some(sent);
                }
                if leaving.length < self.slot_bits {
                    leaving.push(model.read(pins.tx_bits), self.raw_bits);
                    model.pulse(*tx_clock);
                }
                Some((received, leaving.pop(self.slot_bits)? | LIGHT))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_flip_at_the_rate_asked_for() {
        for (rate, expected) in [(0.0, 0.0), (1e-3, 8_000.0), (0.5, 4e6), (1.0, 8e6)] {
            let mut noise = Noise { random: fastrand::Rng::with_seed(1), rate, clean_bits: 0 };
            noise.clean_bits = noise.draw();
            let flipped: f64 = (0..200_000).map(|_| f64::from(noise.flips(40).count_ones())).sum();
            assert!((flipped - expected).abs() <= 0.04 * expected, "{flipped} flips at {rate}");
        }
    }
}
