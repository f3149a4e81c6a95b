//! A 64b/66b sender that works bit by bit, and the gateware's receiver behind it.

use std::collections::VecDeque;

use bbcredit_hdl::Width;
use bbcredit_hdl::protocol::{ARB_FF, EOFS, IDLE, LR, LRR, NOS, OLS, SOFS};

use super::reference::Word;
use super::{FILL, Outcome, Received, lit};
use crate::bench::Bench;

/// A header and a payload, each with its first bit lowest.
pub type Block = (u8, u64);

pub const DATA: u8 = 0b10;
pub const CONTROL: u8 = 0b01;
pub const IDLES: Block = (CONTROL, 0x1E);
/// More blocks than it takes to find lock at any offset.
pub const HUNT: usize = 2700;

pub fn block([first, second]: [Word; 2]) -> Block {
    let kind = |(data, control): Word| match data {
        _ if !control => 'd',
        IDLE | ARB_FF => 'i',
        _ if SOFS.contains(&data) => 's',
        _ if EOFS.contains(&data) => 'e',
        _ => 'p',
    };
    let bytes = |word: Word| if kind(word) == 'i' { 0 } else { u64::from(word.0 >> 8) };
    let order = |word: Word| if kind(word) == 'p' && ![NOS, OLS, LR, LRR].contains(&word.0) { 15 } else { 0 };
    let sets = bytes(first) << 8 | order(first) << 32 | order(second) << 36 | bytes(second) << 40;
    match [kind(first), kind(second)] {
        ['d', 'd'] => (DATA, u64::from(first.0) | u64::from(second.0) << 32),
        ['d', 'e'] => (CONTROL, 0xFF | u64::from(first.0) << 8 | bytes(second) << 40),
        ['s', 'd'] => (CONTROL, 0x78 | bytes(first) << 8 | u64::from(second.0) << 32),
        ['i', 'i'] => (CONTROL, 0x1E | sets),
        ['i', 's'] => (CONTROL, 0x33 | sets),
        ['i', 'p'] => (CONTROL, 0x2D | sets),
        ['p', 'i'] => (CONTROL, 0x4B | sets),
        ['p', 'p'] => (CONTROL, 0x55 | sets),
        ['p', 's'] => (CONTROL, 0x66 | sets),
        ['e', 'i'] => (CONTROL, 0xB4 | sets),
        _ => (CONTROL, (0..8).fold(0x1E, |block, at| block | 0x1E << (8 + 7 * at))),
    }
}

/// With an idle to fill the last.
pub fn blocks(words: &[Word]) -> Vec<Block> {
    words.chunks(2).map(|pair| block([pair[0], *pair.get(1).unwrap_or(&FILL)])).collect()
}

/// The last bits sent, the newest in bit 0.
pub struct Scrambler(u64);

impl Default for Scrambler {
    fn default() -> Self {
        Self(0x37F_8073_8501_4B57)
    }
}

impl Scrambler {
    pub fn scramble(&mut self, (header, payload): Block) -> Block {
        (0..64).for_each(|at| self.0 = self.0 << 1 | (payload >> at ^ self.0 >> 38 ^ self.0 >> 57) & 1);
        (header, self.0.reverse_bits())
    }
}

pub struct Receiver {
    pub bench: Bench,
    /// How much faster the sender's clock is.
    pub ppm: i64,
    /// Bits on their way. Its length decides where the stream is cut.
    pub fibre: VecDeque<bool>,
    scrambler: Scrambler,
    phase: i64,
}

impl Receiver {
    pub fn new() -> Self {
        Self { bench: lit("line_code_64"), ppm: 0, fibre: VecDeque::new(), scrambler: Scrambler::default(), phase: 0 }
    }

    pub fn locked() -> Self {
        let mut receiver = Self::new();
        assert_eq!(receiver.send(&[IDLES; HUNT]).out.pop(), Some(Received::Valid(FILL)));
        receiver
    }

    /// Returns what came out meanwhile.
    pub fn send(&mut self, blocks: &[Block]) -> Outcome {
        let mut outcome = Outcome::default();
        for &block in blocks {
            let (header, payload) = self.scrambler.scramble(block);
            self.fibre.extend((0..66).map(|at| (u128::from(payload) << 2 | u128::from(header)) >> at & 1 == 1));
            while self.fibre.len() >= 64 {
                self.bench.set("rx_bits", self.fibre.drain(..64).rfold(0, |bits, bit| bits << 1 | u64::from(bit)));
                self.bench.pulse("rx_clock");
                self.phase += 32 * 1_000_000;
                while self.phase >= 33 * (1_000_000 + self.ppm) {
                    self.phase -= 33 * (1_000_000 + self.ppm);
                    outcome.tick(&mut self.bench, Width::Bits64);
                }
            }
        }
        outcome
    }

    /// The same, with idles until all has come out.
    pub fn flush(&mut self, blocks: &[Block]) -> Outcome {
        self.send(&[blocks, &[IDLES; 40]].concat())
    }

    pub fn carry(&mut self, words: &[Word]) -> Outcome {
        self.flush(&blocks(words))
    }
}
