use crate::prelude::*;

/// Tells a 64-bit scheduler what the engine will ask for next, since a gap is over before the engine could.
///
/// A checkpoint is taken from the engine as soon as it is due, and held until it has gone. R_RDYs are counted as they are
/// earned, so that one which is owed behind another is known of. Latency: 1 cycle, and none from `sent`. `restart` forgets all.
#[derive(LogicBlock, Default)]
#[role(Forecast)]
pub(crate) struct Forecast {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    /// The three ways in which the engine comes to owe R_RDYs.
    pub freed: Signal<In, Bit>,
    pub dropped: Signal<In, Bit>,
    pub resent: Signal<In, Bits<15>>,
    pub engine_rrdy_due: Signal<In, Bit>,
    pub engine_bb_scs_due: Signal<In, Bit>,
    pub engine_bb_scr_due: Signal<In, Bit>,
    pub rrdy_sent: Signal<In, Bit>,
    pub bb_scs_sent: Signal<In, Bit>,
    pub bb_scr_sent: Signal<In, Bit>,
    pub rrdy_due: Signal<Out, Bit>,
    /// So is another after it.
    pub more_due: Signal<Out, Bit>,
    pub bb_scs_due: Signal<Out, Bit>,
    pub bb_scr_due: Signal<Out, Bit>,
    /// What `freed` and `dropped` earned, less one.
    earned_1: DFF<Bits<2>>,
    earned_2: DFF<Bits<17>>,
    owed: DFF<Bits<17>>,
    one_owed: DFF<Bit>,
    two_owed: DFF<Bit>,
    bb_scs_held: DFF<Bit>,
    bb_scr_held: DFF<Bit>,
    widened: Signal<Local, Bits<17>>,
    /// One beside a guest's engine.
    is_guests: Vec<Constant<Bit>>,
}

impl Forecast {
    /// It promises no R_RDY that the engine has not offered, since a guest may withhold one.
    pub fn for_guest() -> Self {
        Self { is_guests: vec![Constant::new(true)], ..Self::default() }
    }
}

impl Logic for Forecast {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, earned_1, earned_2, owed, one_owed, two_owed, bb_scs_held, bb_scr_held);
        // The one comes back as the carry, unless an R_RDY goes.
        self.earned_1.d.next = bits::<2>(3) + self.freed.val() + self.dropped.val();
        self.widened.next = bit_cast::<17, 2>(self.earned_1.q.val());
        if self.earned_1.q.val().get_bit(1) {
            self.widened.next = 0x1_FFFF.into();
        }
        self.earned_2.d.next = bit_cast::<17, 15>(self.resent.val()) + self.widened.val();
        self.owed.d.next = self.owed.q.val() + self.earned_2.q.val() + !self.rrdy_sent.val();

        self.one_owed.d.next = self.engine_rrdy_due.val();
        self.two_owed.d.next = self.owed.q.val().get_bits::<16>(1).any();
        if self.rrdy_sent.val() {
            self.one_owed.d.next = self.owed.q.val().get_bits::<16>(1).any();
            self.two_owed.d.next = self.owed.q.val().get_bits::<15>(2).any() | self.owed.q.val().get_bits::<2>(0).all();
        }
        self.bb_scs_held.d.next = self.engine_bb_scs_due.val() | (self.bb_scs_held.q.val() & !self.bb_scs_sent.val());
        self.bb_scr_held.d.next = self.engine_bb_scr_due.val() | (self.bb_scr_held.q.val() & !self.bb_scr_sent.val());
        if self.restart.val() {
            self.earned_1.d.next = 3.into();
            self.earned_2.d.next = 0x1_FFFF.into();
            self.owed.d.next = 0.into();
            self.one_owed.d.next = false;
            self.two_owed.d.next = false;
            self.bb_scs_held.d.next = false;
            self.bb_scr_held.d.next = false;
        }

        self.rrdy_due.next = self.one_owed.q.val();
        self.more_due.next = self.two_owed.q.val();
        for i in 0..self.is_guests.len() {
            self.rrdy_due.next = self.is_guests[i].val() & self.engine_rrdy_due.val();
            self.more_due.next = self.two_owed.q.val() & self.engine_rrdy_due.val();
        }
        self.bb_scs_due.next = self.bb_scs_held.q.val();
        self.bb_scr_due.next = self.bb_scr_held.q.val() | self.engine_bb_scr_due.val();
    }
}
