//! What is plugged into a virtual Versa: an SFP, and the strand of fibre that ends in it.

use std::collections::VecDeque;

use verilator_sys::{Input, Model, Output};

use super::sfp::{LEAST_POWER, SENT_POWER, Sfp};
use super::{FarEnd, PINS};
use crate::line::{LIGHT, NO_EDGE};

const WORD_BITS: u32 = 40;
const WORD: u64 = (1 << WORD_BITS) - 1;
/// The receiver cuts the stream this many bits from a word's start, as a real one may.
const SKEW_BITS: u32 = 7;
const WORDS_PER_KM: f64 = 265.625;
const LOSS_DB_PER_KM: f64 = 0.35;
const CONNECTORS_DB: f64 = 0.5;

/// A Versa's fibre: a loop, unless it has another far end.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Loop {
    /// Its length.
    pub words: usize,
    /// The chance that a bit arrives flipped.
    pub bit_error_rate: f64,
    /// The + and - of one pair are swapped.
    pub swapped: bool,
    /// In decibels. Without it, that of plain fibre of this length.
    pub loss: Option<f64>,
    /// What it leads to.
    pub far_end: FarEnd,
}

/// One direction of a fibre. It carries the slots of [`crate::line`].
pub(super) struct Strand {
    options: Loop,
    slots: VecDeque<u64>,
    random: fastrand::Rng,
    /// What is left of a laser's light at its end.
    power: f64,
}

impl Strand {
    pub fn new(options: Loop, seed: u64) -> Self {
        let loss = options.loss.unwrap_or(LOSS_DB_PER_KM * options.words as f64 / WORDS_PER_KM + CONNECTORS_DB);
        let power = SENT_POWER * 10_f64.powf(-loss / 10.0);
        Self { options, slots: vec![0; options.words].into(), random: fastrand::Rng::with_seed(seed), power }
    }

    #[inline]
    pub fn carry(&mut self, slot: u64) -> u64 {
        self.slots.push_back(slot);
        let mut slot = self.slots.pop_front().unwrap_or_default() ^ if self.options.swapped { WORD } else { 0 };
        if self.options.bit_error_rate > 0.0 && self.random.f64() < self.options.bit_error_rate * f64::from(WORD_BITS) {
            slot ^= 1 << self.random.u32(..WORD_BITS);
        }
        if self.power < LEAST_POWER { slot & !WORD } else { slot }
    }
}

pub(super) struct Optics {
    sent: Output<u64>,
    dark: Output<u8>,
    rx_clock: Input<u8>,
    received: Input<u64>,
    light: Input<u8>,
    i2c_out: [Output<u8>; 2],
    i2c_in: [Input<u8>; 2],
    strand: Strand,
    last_word: u64,
    is_lit: bool,
    sfp: Sfp,
}

impl Optics {
    pub fn new(model: &Model, options: Loop, serial: u32) -> Self {
        Self {
            sent: model.output("tx_bits").expect(PINS),
            dark: model.output("sfp_tx_disable").expect(PINS),
            rx_clock: model.input("rx_clock").expect(PINS),
            received: model.input("rx_bits").expect(PINS),
            light: model.input("light").expect(PINS),
            i2c_out: ["sfp_scl", "sfp_sda_out"].map(|name| model.output(name).expect(PINS)),
            i2c_in: ["sfp_scl_in", "sfp_sda_in"].map(|name| model.input(name).expect(PINS)),
            strand: Strand::new(options, serial.into()),
            last_word: 0,
            is_lit: false,
            sfp: Sfp::new(serial),
        }
    }

    /// The slot that the laser puts into the fibre.
    #[inline]
    pub fn sent(&self, model: &Model) -> u64 {
        if model.read(self.dark) == 0 { model.read(self.sent) | LIGHT } else { 0 }
    }

    /// Takes the far end's next slot, and clocks the receiver with the one that arrives.
    #[inline]
    pub fn receive(&mut self, model: &mut Model, slot: u64) {
        let arrived = self.strand.carry(slot);
        if arrived & NO_EDGE == 0 {
            self.is_lit = arrived & LIGHT != 0;
            let earlier = std::mem::replace(&mut self.last_word, arrived & WORD);
            model.write(self.received, (self.last_word << SKEW_BITS | earlier >> (WORD_BITS - SKEW_BITS)) & WORD);
            model.write(self.light, u8::from(self.is_lit && self.strand.power >= LEAST_POWER));
            model.pulse(self.rx_clock);
        }
        let powers = || {
            [(model.read(self.dark) == 0, SENT_POWER), (self.is_lit, self.strand.power)]
                .map(|(is_on, power)| if is_on { power } else { 0.0 })
        };
        let (scl, sda) = self.sfp.step(self.i2c_out.map(|pin| model.read(pin) != 0).into(), powers);
        model.write(self.i2c_in[0], scl.into());
        model.write(self.i2c_in[1], sda.into());
    }
}
