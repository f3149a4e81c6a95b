use crate::prelude::*;

use crate::interfaces::{LineRxOut, LineTxIn};
use crate::primitives::{Ram, constant, mask_for};

/// Both strands of a fibre, in block RAM.
///
/// Latency: exactly `words` cycles, kept between 4 and the length built. After a reset, a cut or a change
/// of length there is no light until the fibre has refilled.
#[derive(LogicBlock, Default)]
#[role(Fibre)]
pub struct Fibre {
    /// The word clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// The length.
    pub words: Signal<In, Bits<20>>,
    /// The fibre is pulled.
    pub cut: Signal<In, Bit>,
    /// From each end's transmitter.
    pub sent: [LineTxIn; 2],
    /// To each end's receiver.
    pub received: [LineRxOut; 2],
    #[role(Strand)]
    strands: [Ram<20, 33>; 2],
    arrived: [DFF<Bits<33>>; 2],
    length: DFF<Bits<20>>,
    changed: DFF<Bit>,
    #[role(StrandEnd)]
    last: DFF<Bits<20>>,
    #[role(StrandAddress)]
    write_address: DFF<Bits<20>>,
    #[role(StrandAddress)]
    read_address: DFF<Bits<20>>,
    /// Shifts in a one once the addresses have wrapped, to keep step with the memory's latency.
    #[role(StrandFilled)]
    filled: DFF<Bits<3>>,
    longest: Constant<Bits<20>>,
    mask: Constant<Bits<20>>,
}

impl Fibre {
    /// A fibre of up to `max_words`.
    pub fn new(max_words: usize) -> Self {
        Self {
            strands: [Ram::new(max_words), Ram::new(max_words)],
            longest: constant(max_words),
            mask: mask_for(max_words - 1),
            ..Self::default()
        }
    }
}

impl Logic for Fibre {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, length, changed, last, write_address, read_address, filled);
        self.length.d.next = self.words.val();
        self.changed.d.next = self.reset.val() | self.cut.val() | (self.length.q.val() != self.words.val());
        self.write_address.d.next = self.read_address.q.val();
        self.read_address.d.next = (self.read_address.q.val() + 1) & self.mask.val();
        self.filled.d.next = (self.filled.q.val() << 1) | (self.filled.q.val() & 1);
        if self.changed.q.val() {
            self.last.d.next = (self.length.q.val() - 2) & self.mask.val();
            if self.length.q.val() > self.longest.val() {
                self.last.d.next = self.longest.val() - 2;
            } else if self.length.q.val() < 4 {
                self.last.d.next = 2.into();
            }
            self.read_address.d.next = 0.into();
            self.filled.d.next = 0.into();
        } else if self.read_address.q.val() == self.last.q.val() {
            self.read_address.d.next = 0.into();
            self.filled.d.next = (self.filled.q.val() << 1) | 1;
        }

        for i in 0..2 {
            self.strands[i].clock.next = self.clock.val();
            self.strands[i].read_clock.next = self.clock.val();
            self.strands[i].write.next = true;
            self.strands[i].write_address.next = self.write_address.q.val();
            self.strands[i].read_address.next = self.read_address.q.val();
            self.arrived[i].clock.next = self.clock.val();
            self.arrived[i].d.next = self.strands[i].read_data.val();
            self.received[i].data.next = self.arrived[i].q.val().get_bits::<32>(0);
            self.received[i].control.next = self.arrived[i].q.val().get_bit(32);
            self.received[i].error.next = false;
            self.received[i].sync.next = self.filled.q.val().get_bit(2);
            self.received[i].signal.next = self.filled.q.val().get_bit(2);
        }
        self.strands[0].write_data.next =
            bit_cast::<33, 32>(self.sent[1].data.val()).replace_bit(32, self.sent[1].control.val());
        self.strands[1].write_data.next =
            bit_cast::<33, 32>(self.sent[0].data.val()).replace_bit(32, self.sent[0].control.val());
    }
}
