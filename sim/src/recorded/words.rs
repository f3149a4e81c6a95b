//! From a line's pins to its words, in whichever order the design holds their bytes.

use crate::Word;
use crate::word::Meaning;

/// One direction's pins.
#[derive(Clone, Copy, Default)]
pub(super) struct Unpacker {
    words: u32,
    control_bits: u32,
    error_bits: u32,
    /// The first byte is the highest. The first ordered set tells.
    swaps_bytes: Option<bool>,
    /// The first of two words is the high one. The first frame tells.
    swaps_words: Option<bool>,
}

fn is_set(word: Word) -> bool {
    !matches!(word.meaning(), Meaning::Data | Meaning::Invalid | Meaning::Dark)
}

impl Unpacker {
    /// From the pins' widths. A flag may have a bit for the cycle, for each word or for each byte.
    pub fn new(data_bits: u32, control_bits: u32, error_bits: u32) -> Self {
        Self { words: data_bits / 32, control_bits, error_bits, ..Self::default() }
    }

    pub fn swaps_bytes(&self) -> bool {
        self.swaps_bytes == Some(true)
    }

    /// The cycle's word, or its two, in the order of the wire.
    pub fn words(&mut self, data: u64, control: u64, error: u64, sync: bool, signal: bool) -> [Word; 2] {
        let words = self.words;
        let flag = |value: u64, bits: u32, half: u32| match bits / words {
            0 => value != 0,
            each => (value >> (each * half)) << (64 - each) != 0,
        };
        let word = |half: u32, swaps: bool| {
            let bytes = (data >> (32 * half)) as u32;
            let (control, error) = (flag(control, self.control_bits, half), flag(error, self.error_bits, half));
            Word::received(if swaps { bytes.swap_bytes() } else { bytes }, control, error, sync, signal)
        };
        let swaps = self.swaps_bytes.or_else(|| [false, true].into_iter().find(|&swaps| is_set(word(0, swaps))));
        let (low, high) = (word(0, swaps == Some(true)), word(words - 1, swaps == Some(true)));
        self.swaps_bytes = swaps;
        if words == 2 && self.swaps_words.is_none() {
            let precedes = |first: Word, second: Word| {
                use Meaning::{Data, Eof, Fill, Sof};
                matches!(
                    (first.meaning(), second.meaning()),
                    (Sof, Data) | (Data, Eof { .. }) | (Fill, Sof) | (Eof { .. }, Fill)
                )
            };
            self.swaps_words = precedes(low, high).then_some(false).or(precedes(high, low).then_some(true));
        }
        if self.swaps_words.or(swaps) == Some(true) { [high, low] } else { [low, high] }
    }
}
