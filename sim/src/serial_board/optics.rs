//! What is plugged into the virtual Versa: a loop of fibre, and an SFP with its memory.

use std::collections::VecDeque;

use verilator_sys::{Input, Model, Output};

use super::PINS;

const WORD_BITS: u32 = 40;
const WORD: u64 = (1 << WORD_BITS) - 1;
const LIT: u64 = 1 << WORD_BITS;
/// The receiver cuts the stream this many bits from a word's start, as a real one may.
const SKEW_BITS: u32 = 7;

/// A loop of fibre.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Loop {
    /// Its length.
    pub words: usize,
    /// The chance that a bit arrives flipped.
    pub bit_error_rate: f64,
    /// The + and - of one pair are swapped.
    pub swapped: bool,
}

pub(super) struct Optics {
    options: Loop,
    sent: Output<u64>,
    dark: Output<u8>,
    received: Input<u64>,
    light: Input<u8>,
    scl: Output<u8>,
    sda_out: Output<u8>,
    sda_in: Input<u8>,
    fibre: VecDeque<u64>,
    last_word: u64,
    random: fastrand::Rng,
    memory: SfpMemory,
}

impl Optics {
    pub fn new(model: &Model, options: Loop) -> Self {
        Self {
            options,
            sent: model.output("tx_bits").expect(PINS),
            dark: model.output("sfp_tx_disable").expect(PINS),
            received: model.input("rx_bits").expect(PINS),
            light: model.input("light").expect(PINS),
            scl: model.output("sfp_scl").expect(PINS),
            sda_out: model.output("sfp_sda_out").expect(PINS),
            sda_in: model.input("sfp_sda_in").expect(PINS),
            fibre: vec![0; options.words].into(),
            last_word: 0,
            random: fastrand::Rng::with_seed(1),
            memory: SfpMemory::default(),
        }
    }

    /// Moves on by one word.
    pub fn step(&mut self, model: &mut Model) {
        let is_lit = model.read(self.dark) == 0;
        self.fibre.push_back(if is_lit { model.read(self.sent) | LIT } else { 0 });
        let arrived = self.fibre.pop_front().unwrap_or_default();
        let mut word = (arrived ^ if self.options.swapped { WORD } else { 0 }) & WORD;
        if self.random.f64() < self.options.bit_error_rate * f64::from(WORD_BITS) {
            word ^= 1 << self.random.u32(..WORD_BITS);
        }
        let earlier = std::mem::replace(&mut self.last_word, word);
        model.write(self.received, (word << SKEW_BITS | earlier >> (WORD_BITS - SKEW_BITS)) & WORD);
        model.write(self.light, u8::from(arrived & LIT != 0));

        let lines = (model.read(self.scl) != 0, model.read(self.sda_out) != 0 && !self.memory.pulls_low);
        if lines != self.memory.lines {
            // 0.35 dB a km, at 266 words a km, and the connectors.
            let loss_db = 0.35 * self.options.words as f64 / 265.625 + 0.5;
            let sent = if is_lit { 5000.0 } else { 0.0 };
            let received = if arrived & LIT != 0 { 5000.0 * 10_f64.powf(-loss_db / 10.0) } else { 0.0 };
            self.memory.hear(lines, [sent as u16, received as u16]);
        }
        model.write(self.sda_in, u8::from(lines.1));
    }
}

/// The I2C side of an SFP, with invented contents.
#[derive(Default)]
struct SfpMemory {
    /// SCL and SDA.
    lines: (bool, bool),
    pulls_low: bool,
    /// Clock pulses since the start, unless it has not been addressed.
    pulses: Option<usize>,
    heard: u8,
    address: u8,
    offset: u8,
}

impl SfpMemory {
    /// `powers` are those sent and received, in units of 0.1 uW.
    fn byte(&self, powers: [u16; 2]) -> u8 {
        let levels = [40 << 8, 33_000, 3000, powers[0], powers[1]].map(u16::to_be_bytes).concat();
        let identity: [(usize, &[u8]); 5] = [
            (20, b"BBCREDIT        "),
            (40, b"VIRTUAL-SFP     "),
            (60, &[0x05, 0x1E]),
            (68, b"0001            "),
            (92, &[0x60]),
        ];
        let fields = if self.address & 2 == 0 { &identity[..] } else { &[(96, &levels[..])] };
        let at = |&(start, bytes): &(usize, &[u8])| bytes.get(usize::from(self.offset).checked_sub(start)?).copied();
        fields.iter().find_map(at).unwrap_or(0)
    }

    fn hear(&mut self, (scl, sda): (bool, bool), powers: [u16; 2]) {
        let (was_high, _) = std::mem::replace(&mut self.lines, (scl, sda));
        if was_high && scl {
            // A start or a stop.
            self.pulses = (!sda).then_some(0);
        }
        let Some(pulses) = self.pulses else { return };
        let (index, bit, is_read) = (pulses / 9, pulses % 9, pulses >= 9 && self.address & 1 == 1);
        if scl && !was_high {
            self.heard = self.heard << 1 | u8::from(sda);
            self.pulses = (!(is_read && bit == 8 && sda)).then_some(pulses + 1);
            self.offset = self.offset.wrapping_add(u8::from(is_read && bit == 8));
        } else if was_high && !scl {
            match (index, bit) {
                (0, 8) if self.heard & 0xFC != 0xA0 => self.pulses = None,
                (0, 8) => self.address = self.heard,
                (1, 8) if !is_read => self.offset = self.heard,
                _ => {}
            }
            let sends_zero = is_read && bit < 8 && self.byte(powers) << bit & 0x80 == 0;
            self.pulls_low = self.pulses.is_some() && (sends_zero || (bit == 8 && !is_read));
        }
    }
}
