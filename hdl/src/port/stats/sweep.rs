use crate::prelude::*;

use crate::interfaces::CounterAccess;
use crate::primitives::Ram;

/// Two block RAMs: the running totals, and their copy at the last snapshot.
#[derive(LogicBlock, Default)]
struct Totals {
    clock: Signal<In, Clock>,
    write_address: Signal<In, Bits<7>>,
    write_data: Signal<In, Bits<32>>,
    write_copy: Signal<In, Bit>,
    running_address: Signal<In, Bits<7>>,
    running_data: Signal<Out, Bits<32>>,
    copy_address: Signal<In, Bits<7>>,
    copy_data: Signal<Out, Bits<32>>,
    #[role(Totals)]
    running: Ram<7, 32>,
    copy: Ram<7, 32>,
}

impl Logic for Totals {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, running, copy);
        self.running.write.next = true;
        self.running.write_address.next = self.write_address.val();
        self.running.write_data.next = self.write_data.val();
        self.running.read_clock.next = self.clock.val();
        self.running.read_address.next = self.running_address.val();
        self.running_data.next = self.running.read_data.val();
        self.copy.write.next = self.write_copy.val();
        self.copy.write_address.next = self.write_address.val();
        self.copy.write_data.next = self.write_data.val();
        self.copy.read_clock.next = self.clock.val();
        self.copy.read_address.next = self.copy_address.val();
        self.copy_data.next = self.copy.read_data.val();
    }
}

/// The totals. One adder sweeps them every 128 cycles, half a counter per cycle.
///
/// A snapshot or a clear takes effect at the start of a sweep, for all counters in one cycle.
/// Both at once read and clear, losing nothing. Reset clears.
#[derive(LogicBlock, Default)]
pub(crate) struct Sweep {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe: the accumulators are cut.
    pub rolls: Signal<Out, Bit>,
    /// Strobe: that of `slot` is wanted.
    pub fetch: Signal<Out, Bit>,
    pub slot: Signal<Out, Bits<6>>,
    /// Its sum, 2 cycles later.
    pub gain: Signal<In, Bits<17>>,
    pub access: CounterAccess,
    /// Strobe: a clear is taking effect.
    pub cleared: Signal<Out, Bit>,
    totals: Totals,
    #[role(SweepPhase)]
    phase: DFF<Bits<7>>,
    /// The half that the adder has just finished: `phase`, 3 cycles ago.
    #[role(Unseen)]
    summed_phase: DFF<Bits<7>>,
    #[role(Unseen)]
    roll: DFF<Bit>,
    wants_snapshot: DFF<Bit>,
    wants_clear: DFF<Bit>,
    /// This sweep is copied. The higher bits follow it down the pipeline.
    copying: DFF<Bits<4>>,
    /// This sweep adds what came before a clear, so the next one starts from zero.
    stale: DFF<Bit>,
    from_zero: DFF<Bits<2>>,
    #[role(Unseen)]
    old: DFF<Bits<32>>,
    #[role(Unseen)]
    sum: DFF<Bits<33>>,
    occupied: DFF<Bit>,
    taking: DFF<Bit>,
    clearing: DFF<Bit>,
    read_data: DFF<Bits<32>>,
}

impl Logic for Sweep {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, summed_phase, roll, wants_snapshot, wants_clear, copying, stale, from_zero);
        dff_setup!(self, clock, old, sum, occupied, taking, clearing, read_data);
        clock!(self, clock, totals);
        self.rolls.next = self.roll.q.val();
        self.fetch.next = !self.phase.q.val().get_bit(0);
        self.slot.next = self.phase.q.val().get_bits::<6>(1);

        self.phase.d.next = self.phase.q.val() + 1;
        self.summed_phase.d.next = self.phase.q.val() - 2;
        self.roll.d.next = self.phase.q.val() == 126;
        self.copying.d.next = (self.copying.q.val() << 1) | (self.copying.q.val() & 1);
        self.from_zero.d.next = (self.from_zero.q.val() << 1) | (self.from_zero.q.val() & 1);
        self.wants_snapshot.d.next = self.access.snapshot.val() | (self.wants_snapshot.q.val() & !self.roll.q.val());
        self.wants_clear.d.next = self.access.clear.val() | (self.wants_clear.q.val() & !self.roll.q.val());
        self.taking.d.next = self.roll.q.val() & self.wants_snapshot.q.val();
        self.clearing.d.next = self.roll.q.val() & self.wants_clear.q.val();
        if self.roll.q.val() {
            self.copying.d.next = (self.copying.q.val() << 1) | bit_cast::<4, 1>(self.wants_snapshot.q.val().into());
            self.stale.d.next = self.wants_clear.q.val();
            self.from_zero.d.next = (self.from_zero.q.val() << 1) | bit_cast::<2, 1>(self.stale.q.val().into());
        }
        self.occupied.d.next = self.wants_snapshot.q.val() | self.wants_clear.q.val() | self.copying.q.val().any();

        self.totals.running_address.next = self.phase.q.val();
        self.old.d.next = self.totals.running_data.val();
        if self.from_zero.q.val().get_bit(1) {
            self.old.d.next = 0.into();
        }
        // Only a low half, whose address is even, passes its carry on.
        self.sum.d.next = bit_cast::<33, 32>(self.old.q.val())
            + bit_cast::<33, 17>(self.gain.val())
            + (self.sum.q.val().get_bit(32) & !self.summed_phase.q.val().get_bit(0));
        self.totals.write_address.next = self.summed_phase.q.val();
        self.totals.write_data.next = self.sum.q.val().get_bits::<32>(0);
        self.totals.write_copy.next = self.copying.q.val().get_bit(3);
        self.totals.copy_address.next = self.access.address.val();
        self.read_data.d.next = self.totals.copy_data.val();

        if self.reset.val() {
            self.phase.d.next = 127.into();
            self.roll.d.next = true;
            self.wants_snapshot.d.next = false;
            self.wants_clear.d.next = true;
            self.copying.d.next = 0.into();
        }

        self.access.data.next = self.read_data.q.val();
        self.access.busy.next = self.occupied.q.val();
        self.access.sampled.next = self.taking.q.val();
        self.cleared.next = self.clearing.q.val();
    }
}
