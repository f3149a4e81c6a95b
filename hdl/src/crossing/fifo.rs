use crate::prelude::*;

use super::CounterCrossing;
use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};
use crate::primitives::Ram;

/// Carries a stream to another clock, in a memory of 2^`ADDRESS` beats, of which it leaves up to 4 unused.
///
/// Latency: about five cycles of `read_clock`, and then a word every cycle. The two `cold` resets
/// empty it, and must overlap. It has no other, so the logic on either side may be reset alone.
#[derive(LogicBlock, Default)]
pub struct AsyncFifo<const ADDRESS: usize> {
    /// The clock of `source`.
    pub write_clock: Signal<In, Clock>,
    /// Empties it, on `write_clock`.
    pub write_cold: Signal<In, Bit>,
    /// Words in. One more may be written in the cycle after `tready` falls, or any later.
    pub source: StreamIn,
    /// Strobe: write that one, whatever `tready` says.
    pub squeeze: Signal<In, Bit>,
    /// The clock of `stream`.
    pub read_clock: Signal<In, Clock>,
    /// Empties it, on `read_clock`.
    pub read_cold: Signal<In, Bit>,
    /// Words out.
    pub stream: StreamOut,
    wide: Wide,
    #[role(Memory)]
    ram: Ram<ADDRESS, 34>,
    /// The second word, under a bit that says it is kept.
    #[role(Memory)]
    second_ram: WideOnly<Ram<ADDRESS, 33>>,
    second_word: DFF<Bits<33>>,
    written: CounterCrossing<ADDRESS>,
    fetched: CounterCrossing<ADDRESS>,
    level: DFF<Bits<ADDRESS>>,
    roomy: DFF<Bit>,
    /// The address after that of `fetched`.
    following: DFF<Bits<ADDRESS>>,
    /// The memory shows a word that has not been fetched.
    has_word: DFF<Bit>,
    word: DFF<Bits<34>>,
    valid: DFF<Bit>,
    loads: Signal<Local, Bit>,
}

impl<const ADDRESS: usize> AsyncFifo<ADDRESS> {
    /// For a stream of that width.
    pub fn new(width: Width) -> Self {
        Self {
            source: width.into(),
            stream: width.into(),
            wide: width.into(),
            second_ram: width.into(),
            ..Self::default()
        }
    }
}

impl<const ADDRESS: usize> Logic for AsyncFifo<ADDRESS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, write_clock, level, roomy);
        dff_setup!(self, read_clock, following, has_word, word, second_word, valid);
        self.written.source_clock.next = self.write_clock.val();
        self.written.cold.next = self.write_cold.val();
        self.written.clock.next = self.read_clock.val();
        self.fetched.source_clock.next = self.read_clock.val();
        self.fetched.cold.next = self.read_cold.val();
        self.fetched.clock.next = self.write_clock.val();

        self.written.step.next = (self.source.tvalid.val() & self.roomy.q.val()) | self.squeeze.val();
        self.ram.clock.next = self.write_clock.val();
        self.ram.write.next = self.written.step.val();
        self.ram.write_address.next = self.written.source_count.val();
        self.ram.write_data.next = bit_cast::<34, 32>(self.source.tdata.val())
            .replace_bit(32, self.source.tlast.val())
            .replace_bit(33, self.source.tuser.val());
        self.level.d.next = self.written.source_count.val() - self.fetched.count.val();
        self.roomy.d.next = !(self.level.q.val() | 3).all() & !self.write_cold.val();
        self.source.tready.next = self.roomy.q.val();

        self.loads.next = !self.valid.q.val() | self.stream.tready.val();
        self.fetched.step.next = self.loads.val() & self.has_word.q.val();
        self.ram.read_clock.next = self.read_clock.val();
        self.ram.read_address.next = self.fetched.source_count.val();
        self.has_word.d.next = self.fetched.source_count.val() != self.written.count.val();
        if self.fetched.step.val() {
            self.ram.read_address.next = self.following.q.val();
            self.has_word.d.next = self.following.q.val() != self.written.count.val();
            self.following.d.next = self.following.q.val() + 1;
        }
        if self.loads.val() {
            self.word.d.next = self.ram.read_data.val();
            self.valid.d.next = self.has_word.q.val();
        }
        if self.read_cold.val() {
            self.following.d.next = 1.into();
            self.has_word.d.next = false;
            self.valid.d.next = false;
        }
        self.stream.tdata.next = self.word.q.val().get_bits::<32>(0);
        self.stream.tlast.next = self.word.q.val().get_bit(32);
        self.stream.tuser.next = self.word.q.val().get_bit(33);
        self.stream.tvalid.next = self.valid.q.val();

        if self.wide.val() {
            self.second_ram.clock.next = self.write_clock.val();
            self.second_ram.write.next = self.written.step.val();
            self.second_ram.write_address.next = self.written.source_count.val();
            self.second_ram.write_data.next =
                bit_cast::<33, 32>(self.source.tdata[1].val()).replace_bit(32, self.source.tkeep[1].val().get_bit(0));
            self.second_ram.read_clock.next = self.read_clock.val();
            self.second_ram.read_address.next = self.ram.read_address.val();
            if self.loads.val() {
                self.second_word.d.next = self.second_ram.read_data.val();
            }
            self.stream.tdata[1].next = self.second_word.q.val().get_bits::<32>(0);
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = 0.into();
            if self.second_word.q.val().get_bit(32) {
                self.stream.tkeep[1].next = 0xF.into();
            }
        }
    }
}
