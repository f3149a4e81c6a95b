use crate::prelude::*;

use crate::Width;
use crate::interfaces::at_either_width;
use crate::primitives::{Ram, constant};

/// A frame store's way to its memory in a pool. An address is the port's own slot number over 9 bits of word.
#[derive(LogicInterface, Described, Default)]
#[join = "HeadsTarget"]
pub struct HeadsInitiator {
    pub write: Signal<Out, Bit>,
    pub write_address: Signal<Out, Bits<25>>,
    pub write_word: Words<Out, Bits<33>>,
    pub read_address: Signal<Out, Bits<25>>,
    /// One cycle later.
    pub read_word: Words<In, Bits<33>>,
}

/// The other end of [`HeadsInitiator`].
#[derive(LogicInterface, Described, Default)]
pub struct HeadsTarget {
    pub write: Signal<In, Bit>,
    pub write_address: Signal<In, Bits<25>>,
    pub write_word: Words<In, Bits<33>>,
    pub read_address: Signal<In, Bits<25>>,
    pub read_word: Words<Out, Bits<33>>,
}

at_either_width! {
    HeadsInitiator, HeadsTarget { write_word, read_word };
}

/// A port's connection to a [`BufferPool`].
#[derive(LogicInterface, Described, Default)]
#[join = "PoolTarget"]
pub struct PoolInitiator {
    pub heads: HeadsInitiator,
    pub wanted: Signal<Out, Bits<16>>,
    /// The port is down and holds no frame, so its share may change.
    pub idle: Signal<Out, Bit>,
    pub owned: Signal<In, Bits<16>>,
    /// Slots that nobody owns.
    pub spare: Signal<In, Bits<16>>,
}

/// The other end of [`PoolInitiator`].
#[derive(LogicInterface, Described, Default)]
pub struct PoolTarget {
    pub heads: HeadsTarget,
    pub wanted: Signal<In, Bits<16>>,
    pub idle: Signal<In, Bit>,
    pub owned: Signal<Out, Bits<16>>,
    pub spare: Signal<Out, Bits<16>>,
}

impl From<Width> for PoolInitiator {
    fn from(width: Width) -> Self {
        Self { heads: width.into(), ..Self::default() }
    }
}

/// The first 512 words of some slots, in a memory for each word of a cycle.
#[derive(LogicBlock, Default)]
struct Bank {
    pub clock: Signal<In, Clock>,
    pub heads: HeadsTarget,
    wide: Wide,
    #[role(Frames)]
    memory: PerWord<Ram<25, 33>>,
}

impl Bank {
    fn new(slots: usize, width: Width) -> Self {
        let memory = PerWord::with(width, || Ram::new(slots * 512 / width.words()));
        Self { heads: width.into(), wide: width.into(), memory, ..Self::default() }
    }
}

impl Logic for Bank {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.memory.words() {
            self.memory[i].clock.next = self.clock.val();
            self.memory[i].read_clock.next = self.clock.val();
            self.memory[i].write.next = self.heads.write.val();
            self.memory[i].write_data.next = self.heads.write_word[i].val();
            self.memory[i].write_address.next = self.heads.write_address.val();
            self.memory[i].read_address.next = self.heads.read_address.val();
            if self.wide.val() {
                self.memory[i].write_address.next = self.heads.write_address.val() >> 1;
                self.memory[i].read_address.next = self.heads.read_address.val() >> 1;
            }
            self.heads.read_word[i].next = self.memory[i].read_data.val();
        }
    }
}

/// Banks of block RAM that a group of ports share as receive buffers.
///
/// An idle port gives back the banks that it does not want and takes spare ones until it has enough,
/// a bank per turn. A bank has one owner register, so it cannot have two owners. Only the first 512
/// words of each slot are here; a port keeps the last 32 itself, which would not fill a bank's block.
/// Latency: a turn per cycle. Reset makes every bank spare.
#[derive(LogicBlock, Default)]
pub struct BufferPool {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub ports: Vec<PoolTarget>,
    bank_slots: Constant<Bits<16>>,
    all_slots: Constant<Bits<16>>,
    last_port: Constant<Bits<4>>,
    /// Clears the bits that count within a bank from a slot number.
    bank_mask: Constant<Bits<16>>,
    banks: Vec<Bank>,
    /// One bit per port, and at most one of them high.
    owner: Vec<DFF<Bits<16>>>,
    /// The owner's number for the bank's first slot.
    base: Vec<DFF<Bits<16>>>,
    /// The owner's last read was from this bank.
    was_read: Vec<DFF<Bit>>,
    owned: Vec<DFF<Bits<16>>>,
    spare: DFF<Bits<16>>,
    turn: DFF<Bits<4>>,
    turn_bit: Signal<Local, Bits<16>>,
    has: Signal<Local, Bits<16>>,
    takes: Signal<Local, Bit>,
    gives: Signal<Local, Bit>,
    unplaced: Signal<Local, Bit>,
}

impl BufferPool {
    /// For 1 to 16 ports, with a power of two of slots in each bank.
    pub fn new(ports: usize, banks: usize, bank_slots: usize, width: Width) -> Self {
        fn each<T: Default>(count: usize) -> Vec<T> {
            (0..count).map(|_| T::default()).collect()
        }
        Self {
            ports: (0..ports).map(|_| PoolTarget { heads: width.into(), ..PoolTarget::default() }).collect(),
            bank_slots: constant(bank_slots),
            all_slots: constant(banks * bank_slots),
            last_port: constant(ports - 1),
            bank_mask: constant((banks * bank_slots).next_power_of_two() - bank_slots),
            banks: (0..banks).map(|_| Bank::new(bank_slots, width)).collect(),
            owner: each(banks),
            base: each(banks),
            was_read: each(banks),
            owned: each(ports),
            ..Self::default()
        }
    }

    pub fn slots(&self) -> usize {
        self.all_slots.val().index()
    }

    pub fn slots_per_bank(&self) -> usize {
        self.bank_slots.val().index()
    }
}

impl Logic for BufferPool {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, spare, turn);
        self.turn.d.next = self.turn.q.val() + 1;
        if self.turn.q.val() == self.last_port.val() {
            self.turn.d.next = 0.into();
        }

        self.turn_bit.next = 0.into();
        self.has.next = 0.into();
        self.takes.next = false;
        self.gives.next = false;
        for p in 0..self.ports.len() {
            if (self.turn.q.val().index() == p) & self.ports[p].idle.val() {
                self.turn_bit.next = bits::<16>(1) << p.to_bits::<16>();
                self.has.next = self.owned[p].q.val();
                self.takes.next = (self.owned[p].q.val() < self.ports[p].wanted.val()) & self.spare.q.val().any();
                self.gives.next = self.owned[p].q.val().any()
                    & ((self.owned[p].q.val() - self.bank_slots.val()) >= self.ports[p].wanted.val());
            }
        }
        if self.reset.val() {
            self.turn.d.next = 0.into();
            self.spare.d.next = self.all_slots.val();
        } else if self.takes.val() {
            self.spare.d.next = self.spare.q.val() - self.bank_slots.val();
        } else if self.gives.val() {
            self.spare.d.next = self.spare.q.val() + self.bank_slots.val();
        }
        for p in 0..self.ports.len() {
            self.owned[p].clock.next = self.clock.val();
            self.owned[p].d.next = self.owned[p].q.val();
            if self.reset.val() {
                self.owned[p].d.next = 0.into();
            } else if self.turn_bit.val().get_bit(p) & self.takes.val() {
                self.owned[p].d.next = self.has.val() + self.bank_slots.val();
            } else if self.turn_bit.val().get_bit(p) & self.gives.val() {
                self.owned[p].d.next = self.has.val() - self.bank_slots.val();
            }
            self.ports[p].owned.next = self.owned[p].q.val();
            self.ports[p].spare.next = self.spare.q.val();
            for i in 0..self.ports[0].heads.read_word.words() {
                self.ports[p].heads.read_word[i].next = 0.into();
            }
        }

        self.unplaced.next = self.takes.val();
        for b in 0..self.banks.len() {
            self.owner[b].clock.next = self.clock.val();
            self.owner[b].d.next = self.owner[b].q.val();
            self.base[b].clock.next = self.clock.val();
            self.base[b].d.next = self.base[b].q.val();
            self.was_read[b].clock.next = self.clock.val();
            self.was_read[b].d.next = self.was_read[b].q.val();
            if self.reset.val() {
                self.owner[b].d.next = 0.into();
            } else if self.unplaced.val() & !self.owner[b].q.val().any() {
                self.owner[b].d.next = self.turn_bit.val();
                self.base[b].d.next = self.has.val() & self.bank_mask.val();
            } else if self.gives.val()
                & (self.owner[b].q.val() & self.turn_bit.val()).any()
                & (self.base[b].q.val() == ((self.has.val() - self.bank_slots.val()) & self.bank_mask.val()))
            {
                self.owner[b].d.next = 0.into();
            }
            self.unplaced.next = self.unplaced.val() & self.owner[b].q.val().any();

            self.banks[b].clock.next = self.clock.val();
            self.banks[b].heads.write.next = false;
            self.banks[b].heads.write_address.next = self.ports[0].heads.write_address.val();
            self.banks[b].heads.read_address.next = self.ports[0].heads.read_address.val();
            for i in 0..self.ports[0].heads.write_word.words() {
                self.banks[b].heads.write_word[i].next = self.ports[0].heads.write_word[i].val();
            }
            for p in 0..self.ports.len() {
                if self.owner[b].q.val().get_bit(p) {
                    self.banks[b].heads.write_address.next = self.ports[p].heads.write_address.val();
                    self.banks[b].heads.read_address.next = self.ports[p].heads.read_address.val();
                    for i in 0..self.ports[0].heads.write_word.words() {
                        self.banks[b].heads.write_word[i].next = self.ports[p].heads.write_word[i].val();
                    }
                    self.banks[b].heads.write.next = self.ports[p].heads.write.val()
                        & ((self.ports[p].heads.write_address.val().get_bits::<16>(9) & self.bank_mask.val())
                            == self.base[b].q.val());
                    self.was_read[b].d.next = (self.ports[p].heads.read_address.val().get_bits::<16>(9)
                        & self.bank_mask.val())
                        == self.base[b].q.val();
                    if self.was_read[b].q.val() {
                        for i in 0..self.ports[0].heads.read_word.words() {
                            self.ports[p].heads.read_word[i].next = self.banks[b].heads.read_word[i].val();
                        }
                    }
                }
            }
        }
    }
}
