use crate::prelude::*;

use crate::primitives::Const;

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

/// CRC-32, a word per clock.
///
/// The state is the CRC register XORed with the newest word, one step short of the textbook form,
/// which halves the logic. So after a zero word it is the CRC register, and after a frame's own CRC
/// word it is all ones. Latency: 1 cycle. `start` comes with the word before the first to cover.
#[derive(LogicBlock)]
pub(super) struct Crc {
    pub clock: Signal<In, Clock>,
    pub start: Signal<In, Bit>,
    pub word: Signal<In, Bits<32>>,
    pub state: Signal<Out, Bits<32>>,
    before_start: Const<32, { BEFORE_START as u64 }>,
    /// One table per four bits of state: a single LUT deep, and a look-up in the simulator.
    nibbles: [ROM<Bits<32>, 4>; 8],
    register: DFF<Bits<32>>,
}

impl Default for Crc {
    fn default() -> Self {
        Self {
            clock: Signal::default(),
            start: Signal::default(),
            word: Signal::default(),
            state: Signal::default(),
            before_start: Const,
            nibbles: std::array::from_fn(|at| (0..16).map(|nibble| advance(nibble << (4 * at)).to_bits()).into()),
            register: DFF::default(),
        }
    }
}

impl Logic for Crc {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, register);
        for i in 0..8 {
            self.nibbles[i].address.next = self.register.q.val().get_bits::<4>(4 * i);
        }
        if self.start.val() {
            self.register.d.next = self.before_start.val();
        } else {
            self.register.d.next = self.word.val()
                ^ (self.nibbles[0].data.val() ^ self.nibbles[1].data.val())
                ^ (self.nibbles[2].data.val() ^ self.nibbles[3].data.val())
                ^ (self.nibbles[4].data.val() ^ self.nibbles[5].data.val())
                ^ (self.nibbles[6].data.val() ^ self.nibbles[7].data.val());
        }
        self.state.next = self.register.q.val();
    }
}
