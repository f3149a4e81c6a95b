use crate::prelude::*;

use crate::interfaces::{BusInitiator, BusTarget};
use crate::primitives::{Ram, constant};

/// Plays a list of register writes at set times, between the host's own accesses.
///
/// The entries are those of [`crate::registers::lab`]. Times count from `start`, so the few cycles by which a host's
/// access may delay a write do not add up. It adds 2 cycles to that access. Reset empties the list.
#[derive(LogicBlock, Default)]
pub(super) struct Cues {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub clear: Signal<In, Bit>,
    pub add_wait: Signal<In, Bit>,
    pub add_address: Signal<In, Bit>,
    pub add_write: Signal<In, Bit>,
    pub argument: Signal<In, Bits<32>>,
    pub start: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    pub depth: Signal<Out, Bits<16>>,
    pub host: BusTarget,
    pub bus: BusInitiator,
    capacity: Constant<Bits<16>>,
    /// A value, under a bit that marks a wait and one that marks a write.
    list: Ram<10, 34>,
    entries: DFF<Bits<10>>,
    place: DFF<Bits<10>>,
    entry: DFF<Bits<34>>,
    /// Fills with ones as `entry`, and then `is_due`, catch up with `place`.
    fetched: DFF<Bits<3>>,
    playing: DFF<Bit>,
    now: DFF<Bits<32>>,
    is_due: DFF<Bit>,
    is_past_end: DFF<Bit>,
    target: DFF<Bits<16>>,
    host_reads: DFF<Bit>,
    host_writes: DFF<Bit>,
    in_use: DFF<Bit>,
    is_ours: DFF<Bit>,
    address: DFF<Bits<16>>,
    data: DFF<Bits<32>>,
    reading: DFF<Bit>,
    writing: DFF<Bit>,
    is_free: Signal<Local, Bit>,
}

impl Cues {
    /// `depth` is at most 512.
    pub fn new(depth: usize) -> Self {
        Self { capacity: constant(depth), list: Ram::new(depth), ..Self::default() }
    }
}

impl Logic for Cues {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, entries, place, entry, fetched, playing, now, is_due, is_past_end, target);
        dff_setup!(self, clock, host_reads, host_writes, in_use, is_ours, address, data, reading, writing);
        clock!(self, clock, list);
        self.list.write.next = self.add_wait.val() | self.add_address.val() | self.add_write.val();
        self.list.write_address.next = self.entries.q.val();
        self.list.write_data.next = bit_cast::<34, 32>(self.argument.val())
            .replace_bit(32, self.add_write.val())
            .replace_bit(33, self.add_wait.val());
        self.list.read_clock.next = self.clock.val();
        self.list.read_address.next = self.place.q.val();
        self.entries.d.next = self.entries.q.val() + self.list.write.val();

        self.reading.d.next = false;
        self.writing.d.next = false;
        self.host_reads.d.next = self.host_reads.q.val() | self.host.read.val();
        self.host_writes.d.next = self.host_writes.q.val() | self.host.write.val();
        self.is_free.next = !self.in_use.q.val() & !self.host_reads.q.val() & !self.host_writes.q.val();
        if self.in_use.q.val() {
            self.in_use.d.next = !self.bus.done.val();
        } else if !self.is_free.val() {
            self.in_use.d.next = true;
            self.is_ours.d.next = false;
            self.address.d.next = self.host.address.val();
            self.data.d.next = self.host.write_data.val();
            self.reading.d.next = self.host_reads.q.val();
            self.writing.d.next = self.host_writes.q.val();
            self.host_reads.d.next = false;
            self.host_writes.d.next = false;
        }

        if self.playing.q.val() {
            self.now.d.next = self.now.q.val() + 1;
            self.entry.d.next = self.list.read_data.val();
            self.fetched.d.next = (self.fetched.q.val() << 1) | 1;
            self.is_past_end.d.next = self.place.q.val() == self.entries.q.val();
            self.is_due.d.next = !self.entry.q.val().get_bit(33)
                | !(bit_cast::<33, 32>(self.now.q.val()) - bit_cast::<33, 32>(self.entry.q.val().get_bits::<32>(0)))
                    .get_bit(32);
            if self.fetched.q.val().get_bit(2) & self.is_free.val() {
                if self.is_past_end.q.val() {
                    self.playing.d.next = false;
                } else if self.is_due.q.val() {
                    self.place.d.next = self.place.q.val() + 1;
                    self.fetched.d.next = 0.into();
                    if self.entry.q.val().get_bit(32) {
                        self.in_use.d.next = true;
                        self.is_ours.d.next = true;
                        self.address.d.next = self.target.q.val();
                        self.data.d.next = self.entry.q.val().get_bits::<32>(0);
                        self.writing.d.next = true;
                    } else if !self.entry.q.val().get_bit(33) {
                        self.target.d.next = self.entry.q.val().get_bits::<16>(0);
                    }
                }
            }
        }
        if self.start.val() {
            self.playing.d.next = true;
            self.place.d.next = 0.into();
            self.fetched.d.next = 0.into();
            self.now.d.next = 0.into();
        }
        if self.reset.val() | self.clear.val() {
            self.playing.d.next = false;
            self.entries.d.next = 0.into();
        }
        if self.reset.val() {
            self.in_use.d.next = false;
            self.host_reads.d.next = false;
            self.host_writes.d.next = false;
            self.reading.d.next = false;
            self.writing.d.next = false;
        }

        self.bus.address.next = self.address.q.val();
        self.bus.write_data.next = self.data.q.val();
        self.bus.read.next = self.reading.q.val();
        self.bus.write.next = self.writing.q.val();
        self.host.done.next = self.bus.done.val() & self.in_use.q.val() & !self.is_ours.q.val();
        self.host.read_data.next = self.bus.read_data.val();
        self.busy.next = self.playing.q.val();
        self.depth.next = self.capacity.val();
    }
}
