use crate::prelude::*;

use super::pool::HeadsInitiator;
use crate::Width;
use crate::primitives::Ram;

/// Slots of 544 words in block RAM: 512 in one memory and 32 in another, since a slot of 1024 would
/// waste half. Registers on both sides leave a whole cycle for the routes to far-flung RAMs.
///
/// A word is 32 bits of data under a mark for the frame's last word. At 64 bits, each half of a cycle has a
/// store of half the depth, which ignores bit 0 of an index. Latency: 4 cycles from a read address
/// to `read_data`. A word can be read from the cycle after it is written.
#[derive(LogicBlock, Default)]
pub(super) struct FrameStore {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, Bit>,
    pub write_slot: Signal<In, Bits<16>>,
    pub write_index: Signal<In, Bits<10>>,
    pub write_data: Signal<In, Bits<32>>,
    pub write_mark: Signal<In, Bit>,
    pub read_slot: Signal<In, Bits<16>>,
    pub read_index: Signal<In, Bits<10>>,
    pub read_data: Signal<Out, Bits<33>>,
    /// The first 512 words of each slot are in a pool or in `heads`. The other is empty.
    pub pool: Vec<HeadsInitiator>,
    #[role(Frames)]
    heads: Vec<Ram<25, 33>>,
    #[role(Frames)]
    tails: Ram<21, 33>,
    wide: Wide,
    write_head: DFF<Bit>,
    write_tail: DFF<Bit>,
    write_address: DFF<Bits<25>>,
    write_word: DFF<Bits<33>>,
    read_address: DFF<Bits<25>>,
    /// Whether each read in flight is from a tail, newest lowest.
    from_tail: DFF<Bits<3>>,
    head_word: DFF<Bits<33>>,
    tail_word: DFF<Bits<33>>,
    read_word: DFF<Bits<33>>,
}

impl FrameStore {
    pub fn new(slots: usize, pooled: bool, width: Width) -> Self {
        let depth = slots * 512 / width.words();
        // At these sizes a column fills a 16-kbit block RAM exactly, for the cost of one more block.
        let column_bits = if matches!(depth, 8192 | 16384) { 16384 / depth } else { 33 };
        Self {
            pool: pooled.then(HeadsInitiator::default).into_iter().collect(),
            heads: (!pooled).then(|| Ram::in_columns(depth, column_bits)).into_iter().collect(),
            tails: Ram::new(depth / 16),
            wide: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for FrameStore {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, write_head, write_tail, write_address, write_word);
        dff_setup!(self, clock, read_address, from_tail, head_word, tail_word, read_word);
        clock!(self, clock, tails);

        self.write_head.d.next = self.write.val() & !self.write_index.val().get_bit(9);
        self.write_tail.d.next = self.write.val() & self.write_index.val().get_bit(9);
        self.write_address.d.next = (bit_cast::<25, 16>(self.write_slot.val()) << 9)
            | bit_cast::<25, 9>(self.write_index.val().get_bits::<9>(0));
        self.write_word.d.next =
            (bit_cast::<33, 1>(self.write_mark.val().into()) << 32) | bit_cast::<33, 32>(self.write_data.val());
        self.read_address.d.next =
            (bit_cast::<25, 16>(self.read_slot.val()) << 9) | bit_cast::<25, 9>(self.read_index.val().get_bits::<9>(0));
        self.from_tail.d.next =
            (self.from_tail.q.val() << 1) | bit_cast::<3, 1>(self.read_index.val().get_bits::<1>(9));

        for i in 0..self.heads.len() {
            self.heads[i].clock.next = self.clock.val();
            self.heads[i].write.next = self.write_head.q.val();
            self.heads[i].write_address.next = self.write_address.q.val();
            self.heads[i].write_data.next = self.write_word.q.val();
            self.heads[i].read_clock.next = self.clock.val();
            self.heads[i].read_address.next = self.read_address.q.val();
            self.head_word.d.next = self.heads[i].read_data.val();
            if self.wide.val() {
                self.heads[i].write_address.next = self.write_address.q.val() >> 1;
                self.heads[i].read_address.next = self.read_address.q.val() >> 1;
            }
        }
        for i in 0..self.pool.len() {
            self.pool[i].write.next = self.write_head.q.val();
            self.pool[i].write_address.next = self.write_address.q.val();
            self.pool[i].write_word.next = self.write_word.q.val();
            self.pool[i].read_address.next = self.read_address.q.val();
            self.head_word.d.next = self.pool[i].read_word.val();
        }
        self.tails.write.next = self.write_tail.q.val();
        self.tails.write_address.next = (bit_cast::<21, 16>(self.write_address.q.val().get_bits::<16>(9)) << 5)
            | bit_cast::<21, 5>(self.write_address.q.val().get_bits::<5>(0));
        self.tails.write_data.next = self.write_word.q.val();
        self.tails.read_clock.next = self.clock.val();
        self.tails.read_address.next = (bit_cast::<21, 16>(self.read_address.q.val().get_bits::<16>(9)) << 5)
            | bit_cast::<21, 5>(self.read_address.q.val().get_bits::<5>(0));
        if self.wide.val() {
            self.tails.write_address.next = (bit_cast::<21, 16>(self.write_address.q.val().get_bits::<16>(9)) << 4)
                | bit_cast::<21, 4>(self.write_address.q.val().get_bits::<4>(1));
            self.tails.read_address.next = (bit_cast::<21, 16>(self.read_address.q.val().get_bits::<16>(9)) << 4)
                | bit_cast::<21, 4>(self.read_address.q.val().get_bits::<4>(1));
        }

        self.tail_word.d.next = self.tails.read_data.val();
        if self.from_tail.q.val().get_bit(2) {
            self.read_word.d.next = self.tail_word.q.val();
        } else {
            self.read_word.d.next = self.head_word.q.val();
        }
        self.read_data.next = self.read_word.q.val();
    }
}
