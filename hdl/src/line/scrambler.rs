use crate::prelude::*;

use crate::primitives::Const;

/// Bit 0 stands for the newest bit on the line.
const SEED: u64 = 0x029_4387_9832_7338;

/// 8GFC's frame scrambling, or its undoing: x^58 + x^39 + 1 over the data words, each byte from its top bit down.
///
/// An ordered set passes as it is and loads the seed, so every frame starts from that.
/// Latency: none, since both taps lie in earlier words. It needs no reset.
#[derive(LogicBlock, Default)]
pub(super) struct FrameScrambler {
    pub clock: Signal<In, Clock>,
    pub data: Signal<In, Bits<32>>,
    pub control: Signal<In, Bit>,
    pub result: Signal<Out, Bits<32>>,
    undoes: Constant<Bit>,
    seed: Const<58, SEED>,
    /// The last bits on the line, the newest in bit 0.
    history: DFF<Bits<58>>,
    key: Signal<Local, Bits<32>>,
    mixed: Signal<Local, Bits<32>>,
    scrambled: Signal<Local, Bits<32>>,
}

impl FrameScrambler {
    pub fn sending() -> Self {
        Self { undoes: Constant::new(false), ..Self::default() }
    }

    pub fn receiving() -> Self {
        Self { undoes: Constant::new(true), ..Self::sending() }
    }
}

impl Logic for FrameScrambler {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, history);
        // The key and the history have the first byte highest, where a word has it lowest.
        self.key.next = self.history.q.val().get_bits::<32>(39 - 32) ^ self.history.q.val().get_bits::<32>(58 - 32);
        self.mixed.next = self.data.val()
            ^ ((self.key.val() << 24)
                | ((self.key.val() & 0xFF00) << 8)
                | ((self.key.val() >> 8) & 0xFF00)
                | (self.key.val() >> 24));
        self.scrambled.next = self.mixed.val();
        if self.undoes.val() {
            self.scrambled.next = self.data.val();
        }
        if self.control.val() {
            self.result.next = self.data.val();
            self.history.d.next = self.seed.val();
        } else {
            self.result.next = self.mixed.val();
            self.history.d.next = (self.history.q.val() << 32)
                | bit_cast::<58, 32>(
                    (self.scrambled.val() << 24)
                        | ((self.scrambled.val() & 0xFF00) << 8)
                        | ((self.scrambled.val() >> 8) & 0xFF00)
                        | (self.scrambled.val() >> 24),
                );
        }
    }
}
