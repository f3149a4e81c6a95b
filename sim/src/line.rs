//! The line-code path: the Verilated 8b/10b layer, bit errors and a clock of the port's own.

use verilator_sys::{Input, Model, Output, PinError};

use crate::gateware::{instantiate, pins};
use crate::leap::Dozing;
use crate::{SimError, Word};

const WORD_BITS: u64 = 40;
const CODE_MASK: u64 = (1 << WORD_BITS) - 1;
const LIGHT: u64 = 1 << 40;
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
        line_tx_data: u32,
        line_tx_control: u8,
    }
    outputs {
        tx_bits: u64,
        line_rx_data: u32,
        line_rx_control: u8,
        line_rx_error: u8,
        line_rx_sync: u8,
        line_rx_signal: u8,
        word_added: u8,
        word_dropped: u8,
    }
});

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
    fn flips(&mut self) -> u64 {
        let mut flips = 0;
        while self.clean_bits < WORD_BITS {
            flips |= 1 << self.clean_bits;
            self.clean_bits = self.draw().saturating_add(self.clean_bits + 1);
        }
        self.clean_bits -= WORD_BITS;
        flips
    }
}

pub(crate) struct LineCoder {
    pub dozing: Dozing,
    /// What its inputs were last given: the bits with their light, and the port's word.
    given: (u64, Word),
    pins: Pins,
    noise: Noise,
    /// Where the deserializer happens to cut the stream.
    bit_offset: u64,
    previous_code: u64,
    slow_ppm: u32,
    lag: u32,
    pub counts: LineCounts,
}

impl LineCoder {
    pub fn new(slow_ppm: u32, seed: u64) -> Result<Self, SimError> {
        let mut model = instantiate("line_code")?;
        let pins = Pins::find(&model, "")?;
        model.write(pins.reset, 1);
        for _ in 0..RESET_CYCLES {
            model.pulse(pins.clock);
            model.pulse(pins.rx_clock);
        }
        model.write(pins.reset, 0);
        let mut random = fastrand::Rng::with_seed(seed);
        let (bit_offset, lag) = (random.u64(0..WORD_BITS), random.u32(0..MILLION));
        let noise = Noise { random, rate: 0.0, clean_bits: u64::MAX };
        let (dozing, given) = (Dozing::new(model, &[pins.rx_clock, pins.clock]), (0, Word::DARK));
        Ok(Self {
            dozing,
            given,
            pins,
            noise,
            bit_offset,
            previous_code: 0,
            slow_ppm,
            lag,
            counts: LineCounts::default(),
        })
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
        self.dozing.slack().min(edges).min(self.noise.clean_bits / WORD_BITS)
    }

    pub fn rest(&mut self, cycles: u64) {
        self.dozing.rest(cycles);
        self.lag += (cycles * u64::from(self.slow_ppm)) as u32;
        self.noise.clean_bits -= cycles * WORD_BITS;
    }

    /// Takes one slot of the fibre. If the port's clock has an edge, returns the word that the port samples at it,
    /// and the slot for the fibre.
    #[inline]
    pub fn step(&mut self, slot: u64, sent: Word) -> Option<(Word, u64)> {
        let (has_arrived, has_edge) = (slot & NO_EDGE == 0, self.edge_is_due());
        self.lag = (self.lag + self.slow_ppm) % MILLION;
        let (mut arriving, pins) = (self.given.0, &self.pins);
        if has_arrived {
            let flips = self.noise.flips();
            if flips != 0 {
                self.counts.bit_errors += u64::from(flips.count_ones());
            }
            let code = (slot & CODE_MASK) ^ flips;
            arriving = (code << self.bit_offset | self.previous_code >> (WORD_BITS - self.bit_offset)) & CODE_MASK
                | slot & LIGHT;
            self.previous_code = code;
        }
        if (arriving, sent) != self.given {
            let model = self.dozing.disturb();
            model.write(pins.rx_bits, arriving);
            model.write(pins.rx_signal, (arriving & LIGHT != 0).into());
            model.write(pins.line_tx_data, sent.data());
            model.write(pins.line_tx_control, sent.is_control().into());
            self.given = (arriving, sent);
        }
        if !has_edge {
            let model = self.dozing.disturb();
            if has_arrived {
                model.pulse(pins.rx_clock);
            }
            return None;
        }
        let model = self.dozing.model();
        let high = |pin| model.read::<u8>(pin) != 0;
        let received = Word::received(
            model.read(pins.line_rx_data),
            high(pins.line_rx_control),
            high(pins.line_rx_error),
            high(pins.line_rx_sync),
            high(pins.line_rx_signal),
        );
        self.counts.words_added += u64::from(high(pins.word_added));
        self.counts.words_dropped += u64::from(high(pins.word_dropped));
        if has_arrived {
            self.dozing.pulse()
        } else {
            self.dozing.disturb().pulse(pins.clock)
        }
        Some((received, self.dozing.model().read(pins.tx_bits) | LIGHT))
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
            let flipped: f64 = (0..200_000).map(|_| f64::from(noise.flips().count_ones())).sum();
            assert!((flipped - expected).abs() <= 0.04 * expected, "{flipped} flips at {rate}");
        }
    }
}
