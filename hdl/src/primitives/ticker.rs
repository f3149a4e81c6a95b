use crate::prelude::*;

/// Divides the cycles in which `run` is high by a fractional period, with no error that adds up.
///
/// The first tick comes a whole period after `restart`. The caller must give a period of at least
/// 8 cycles; a new one applies from the next tick.
#[derive(LogicBlock, Default)]
pub struct Ticker {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Forgets the part of a period that has passed.
    pub restart: Signal<In, Bit>,
    /// This cycle counts.
    pub run: Signal<In, Bit>,
    /// In 32nds of a cycle.
    #[role(TickPeriod)]
    pub period: Signal<In, Bits<20>>,
    /// Strobe: a period is over.
    pub tick: Signal<Out, Bit>,
    /// Counts down to -1, so that its sign ends the period.
    count: DFF<Bits<16>>,
    reload: DFF<Bits<16>>,
    fraction: DFF<Bits<5>>,
    next_fraction: DFF<Bits<6>>,
    /// Holds the restart until `reload` is right.
    restarting: DFF<Bits<3>>,
    ticked: DFF<Bit>,
}

impl Logic for Ticker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count, reload, fraction, next_fraction, restarting, ticked);
        self.next_fraction.d.next =
            bit_cast::<6, 5>(self.fraction.q.val()) + bit_cast::<6, 5>(self.period.val().get_bits::<5>(0));
        self.reload.d.next = bit_cast::<16, 15>(self.period.val().get_bits::<15>(5))
            + (bit_cast::<16, 1>(self.next_fraction.q.val().get_bits::<1>(5)) | 0xFFFE);
        self.restarting.d.next = (self.restarting.q.val() << 1) | bit_cast::<3, 1>(self.restart.val().into());
        self.ticked.d.next = self.run.val() & self.count.q.val().get_bit(15) & !self.restart.val();
        if self.restarting.q.val().get_bit(2) | (self.run.val() & self.count.q.val().get_bit(15)) {
            self.count.d.next = self.reload.q.val();
            self.fraction.d.next = self.next_fraction.q.val().get_bits::<5>(0);
        } else if self.run.val() {
            self.count.d.next = self.count.q.val() - 1;
        }
        if self.restart.val() {
            // Far from -1, in few ones: a register is cleared for free, but set through a LUT.
            self.count.d.next = 0x4000.into();
            self.fraction.d.next = 0.into();
        }
        self.tick.next = self.ticked.q.val();
    }
}
