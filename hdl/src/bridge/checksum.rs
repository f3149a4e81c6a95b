use crate::prelude::*;

use crate::primitives::Const;

/// The CRC-32 of zlib and Ethernet, a byte at a time.
///
/// Latency: 1 cycle. The caller must strobe `restart` before the first byte.
#[derive(LogicBlock, Default)]
pub(super) struct Checksum {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    pub add: Signal<In, Bit>,
    pub data: Signal<In, Bits<8>>,
    pub value: Signal<Out, Bits<32>>,
    remainder: DFF<Bits<32>>,
    partial: Signal<Local, Bits<32>>,
    polynomial: Const<32, 0xEDB8_8320>,
    ones: Const<32, 0xFFFF_FFFF>,
}

impl Logic for Checksum {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, remainder);
        self.partial.next = self.remainder.q.val() ^ bit_cast::<32, 8>(self.data.val());
        if self.restart.val() {
            self.remainder.d.next = self.ones.val();
        } else if self.add.val() {
            for _bit in 0..8 {
                if self.partial.val().get_bit(0) {
                    self.partial.next = (self.partial.val() >> 1) ^ self.polynomial.val();
                } else {
                    self.partial.next = self.partial.val() >> 1;
                }
            }
            self.remainder.d.next = self.partial.val();
        }
        self.value.next = !self.remainder.q.val();
    }
}
