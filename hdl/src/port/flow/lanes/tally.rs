use crate::prelude::*;

use crate::Width;

/// Passes on strobes that may coincide, one every 8 cycles, so that a counter's small accumulator keeps up.
///
/// Reset forgets those not yet passed on.
#[derive(LogicBlock, Default)]
pub(super) struct Tally {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub strobes: Signal<In, Bits<5>>,
    pub strobe: Signal<Out, Bit>,
    wide: Wide,
    arrived: DFF<Bits<3>>,
    backlog: DFF<Bits<18>>,
    phase: DFF<Bits<3>>,
    leaving: DFF<Bit>,
    count: Signal<Local, Bits<3>>,
}

impl Tally {
    pub fn new(width: Width) -> Self {
        Self { wide: width.into(), ..Self::default() }
    }
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arrived, backlog, phase, leaving);
        self.count.next = 0.into();
        for i in 0..5 {
            self.count.next = self.count.val() + self.strobes.val().get_bit(i);
        }
        self.arrived.d.next = self.count.val();
        self.phase.d.next = self.phase.q.val() + self.backlog.q.val().any();
        // At 64 bits frames come faster than that, so it is every 6.
        if self.wide.val() {
            if self.phase.q.val().all() & self.backlog.q.val().any() {
                self.phase.d.next = 2.into();
            }
        }
        self.leaving.d.next = self.phase.q.val().all() & self.backlog.q.val().any();
        self.backlog.d.next = self.backlog.q.val() + bit_cast::<18, 3>(self.arrived.q.val())
            - bit_cast::<18, 1>(self.leaving.q.val().into());
        if self.reset.val() {
            self.backlog.d.next = 0.into();
            self.phase.d.next = 0.into();
            self.leaving.d.next = false;
        }
        self.strobe.next = self.leaving.q.val();
    }
}
