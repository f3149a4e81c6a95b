use crate::prelude::*;

use super::Const;
use super::rom::Table;
use crate::Width;

const POLYNOMIAL: u32 = 0xEDB8_8320;

/// The CRC register after 32 more zero bits.
fn advance(register: u32) -> u32 {
    (0..32).fold(register, |crc, _| (crc >> 1) ^ (POLYNOMIAL * (crc & 1)))
}

/// The register that [`advance`] takes to the CRC's start value of all ones.
const BEFORE_START: u32 = {
    let (mut crc, mut steps) = (u32::MAX, 0);
    while steps < 32 {
        crc = if crc >> 31 == 1 { ((crc ^ POLYNOMIAL) << 1) | 1 } else { crc << 1 };
        steps += 1;
    }
    crc
};

/// Takes a CRC register past some zero words. Latency: none.
#[derive(LogicBlock, Default)]
struct CrcAdvance {
    pub before: Signal<In, Bits<32>>,
    pub after: Signal<Out, Bits<32>>,
    /// One table per four bits: a single LUT deep, and a look-up in the simulator.
    nibbles: [Table<4, 32>; 8],
}

impl CrcAdvance {
    fn by(words: usize) -> Self {
        let past = |register| (0..words).fold(register, |crc, _| advance(crc));
        let table = |at: usize| Table::new((0..16).map(|nibble| past(nibble << (4 * at)).into()).collect());
        Self { nibbles: std::array::from_fn(table), ..Self::default() }
    }
}

impl Logic for CrcAdvance {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..8 {
            self.nibbles[i].address.next = self.before.val().get_bits::<4>(4 * i);
        }
        self.after.next = (self.nibbles[0].word.val() ^ self.nibbles[1].word.val())
            ^ (self.nibbles[2].word.val() ^ self.nibbles[3].word.val())
            ^ (self.nibbles[4].word.val() ^ self.nibbles[5].word.val())
            ^ (self.nibbles[6].word.val() ^ self.nibbles[7].word.val());
    }
}

/// CRC-32, of one word or two per clock.
///
/// A word's state is the CRC register XORed with that word, one step short of the textbook form,
/// which halves the logic. So after a zero word it is the CRC register, and after a frame's own CRC
/// word it is all ones. Latency: 1 cycle at 32 bits, and 2 at 64, where a pair of words is folded
/// into one before it enters the loop. It needs no reset.
#[derive(LogicBlock, SmartDefault)]
pub struct Crc {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The next word is the first to cover.
    pub start: Words<In, Bit>,
    /// First byte in bits 7:0.
    pub word: Words<In, Bits<32>>,
    /// The state after each word.
    pub state: Words<Out, Bits<32>>,
    /// One pin if it is built to stall: this cycle does not count.
    pub hold: Vec<Signal<In, Bit>>,
    wide: Wide,
    before_start: Const<32, { BEFORE_START as u64 }>,
    #[default(CrcAdvance::by(1))]
    past_cycle: CrcAdvance,
    /// At 64 bits: for the first word, and for the register.
    past_word: Vec<CrcAdvance>,
    first_word: DFF<Bits<32>>,
    first_starts: DFF<Bit>,
    folded: DFF<Bits<32>>,
    afresh: DFF<Bit>,
    halfway: DFF<Bits<32>>,
    register: DFF<Bits<32>>,
}

impl Crc {
    /// For cycles of that width.
    pub fn new(width: Width) -> Self {
        Self {
            start: Words::of(width),
            word: Words::of(width),
            state: Words::of(width),
            wide: width.into(),
            past_cycle: CrcAdvance::by(width.words()),
            past_word: (2..2 * width.words()).map(|_| CrcAdvance::by(1)).collect(),
            ..Self::default()
        }
    }

    /// The same, for a stream that can stall.
    pub fn stalling(width: Width) -> Self {
        Self { hold: vec![Signal::default()], ..Self::new(width) }
    }
}

impl Logic for Crc {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first_word, first_starts, folded, afresh, halfway, register);
        self.past_cycle.before.next = self.register.q.val();
        self.state.next = self.register.q.val();
        if !self.wide.val() {
            if self.start.val() {
                self.register.d.next = self.before_start.val();
            } else {
                self.register.d.next = self.word.val() ^ self.past_cycle.after.val();
            }
        }
        for i in 1..self.word.words() {
            self.past_word[0].before.next = self.word[0].val();
            self.first_word.d.next = self.word[0].val();
            self.first_starts.d.next = self.start[0].val();
            self.afresh.d.next = self.start[0].val() | self.start[i].val();
            if self.start[i].val() {
                self.folded.d.next = self.before_start.val();
            } else if self.start[0].val() {
                self.folded.d.next = !self.word[i].val();
            } else {
                self.folded.d.next = self.word[i].val() ^ self.past_word[0].after.val();
            }

            self.past_word[i].before.next = self.register.q.val();
            if self.first_starts.q.val() {
                self.halfway.d.next = self.before_start.val();
            } else {
                self.halfway.d.next = self.first_word.q.val() ^ self.past_word[i].after.val();
            }
            if self.afresh.q.val() {
                self.register.d.next = self.folded.q.val();
            } else {
                self.register.d.next = self.folded.q.val() ^ self.past_cycle.after.val();
            }
            self.state[0].next = self.halfway.q.val();
            self.state[i].next = self.register.q.val();
        }
        for i in 0..self.hold.len() {
            if self.hold[i].val() {
                self.first_word.d.next = self.first_word.q.val();
                self.first_starts.d.next = self.first_starts.q.val();
                self.folded.d.next = self.folded.q.val();
                self.afresh.d.next = self.afresh.q.val();
                self.halfway.d.next = self.halfway.q.val();
                self.register.d.next = self.register.q.val();
            }
        }
    }
}
