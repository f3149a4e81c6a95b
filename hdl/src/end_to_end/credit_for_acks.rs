use crate::prelude::*;

/// In a core the user's reading frees a buffer, and no user reads an ACK. This frees the buffers of those.
///
/// Neither strobe may come in two cycles running. Latency: none for the user's, and 1 or 2 cycles for an ACK. It needs no reset.
#[derive(LogicBlock, Default)]
pub(crate) struct CreditForAcks {
    pub clock: Signal<In, Clock>,
    /// Strobes: the user has read a frame; an ACK has been taken.
    pub read: Signal<In, Bit>,
    pub swallowed: Signal<In, Bit>,
    /// The user has read every frame that has been handed over whole.
    pub all_read: Signal<In, Bit>,
    /// A word is on offer to the user.
    pub offering: Signal<In, Bit>,
    pub freed: Signal<Out, Bit>,
    pub empty: Signal<Out, Bit>,
    owed: DFF<Bit>,
    /// Covers the cycles before `all_read` knows of a frame.
    recent: DFF<Bits<3>>,
}

impl Logic for CreditForAcks {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owed, recent);
        self.owed.d.next = self.swallowed.val() | (self.owed.q.val() & self.read.val());
        self.recent.d.next = (self.recent.q.val() << 1).replace_bit(0, self.offering.val() | self.swallowed.val());
        self.freed.next = self.read.val() | self.owed.q.val();
        self.empty.next = self.all_read.val() & !self.recent.q.val().any();
    }
}
