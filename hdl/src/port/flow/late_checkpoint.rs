use crate::prelude::*;

use crate::Width;

/// Keeps the R_RDY that answers our accept from the engine, whose counts start after that frame.
///
/// A peer may or may not count that R_RDY toward its first BB_SCr. If that checkpoint comes short
/// of a whole period, the peer is taken to have counted it, and from then on each BB_SCr is passed on
/// one R_RDY late. So the doubt never grants a credit. At 64 bits, words that are properly spaced may come in
/// consecutive cycles. Latency: none, but 1 cycle for an R_RDY that meets a late BB_SCr. `restart` begins afresh.
#[derive(LogicBlock, Default)]
pub(super) struct LateCheckpoint {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    /// With `restart`: an accept is going out.
    pub live: Signal<In, Bit>,
    /// The next `rrdy_out` completes a period.
    pub one_short: Signal<In, Bit>,
    pub rrdy_in: Signal<In, Bit>,
    pub bb_scr_in: Signal<In, Bit>,
    pub rrdy_out: Signal<Out, Bit>,
    pub bb_scr_out: Signal<Out, Bit>,
    pub accept_unanswered: Signal<Out, Bit>,
    wide: Wide,
    awaiting: DFF<Bit>,
    /// The first BB_SCr is yet to come.
    unsure: DFF<Bit>,
    defers: DFF<Bit>,
    deferred: DFF<Bit>,
    released: DFF<Bit>,
    /// An R_RDY has given way to a late BB_SCr.
    postponed: DFF<Bit>,
}

impl LateCheckpoint {
    pub fn new(width: Width) -> Self {
        Self { wide: width.into(), ..Self::default() }
    }
}

impl Logic for LateCheckpoint {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, awaiting, unsure, defers, deferred, released, postponed);
        self.rrdy_out.next = self.rrdy_in.val() & !self.awaiting.q.val();
        if self.wide.val() {
            self.postponed.d.next = self.rrdy_in.val() & (self.released.q.val() | self.postponed.q.val());
            self.rrdy_out.next =
                (self.rrdy_in.val() & !self.awaiting.q.val() & !self.released.q.val()) | self.postponed.q.val();
        }
        self.bb_scr_out.next = (self.bb_scr_in.val() & !self.defers.q.val()) | self.released.q.val();
        self.accept_unanswered.next = self.awaiting.q.val();

        self.released.d.next = self.deferred.q.val() & self.rrdy_in.val();
        if self.rrdy_in.val() {
            self.awaiting.d.next = false;
            self.deferred.d.next = false;
        } else if self.bb_scr_in.val() {
            self.unsure.d.next = false;
            self.deferred.d.next = self.defers.q.val();
        }
        if self.unsure.q.val() & self.rrdy_out.val() {
            self.defers.d.next = !self.one_short.val();
        }
        if self.restart.val() {
            self.awaiting.d.next = self.live.val();
            self.unsure.d.next = self.live.val();
            self.defers.d.next = false;
            self.deferred.d.next = false;
        }
    }
}
