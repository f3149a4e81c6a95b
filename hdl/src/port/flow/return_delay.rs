use crate::prelude::*;

use crate::primitives::{Fifo, constant};

/// Delays arriving R_RDYs, VC_RDYs and BB_SCrs, in order, as more fibre would.
///
/// Latency: `delay` cycles, at least 4, or none at all when `delay` is zero. They leave at least 3
/// cycles apart, as they arrive from a real port. When the queue fills, the oldest leaves early.
/// Reset empties it.
#[derive(LogicBlock, Default)]
pub(super) struct ReturnDelay {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub delay: Signal<In, Bits<24>>,
    pub rrdy_in: Signal<In, Bit>,
    pub lane_in: Signal<In, Bits<2>>,
    pub bb_scr_in: Signal<In, Bit>,
    pub rrdy_out: Signal<Out, Bit>,
    pub lane_out: Signal<Out, Bits<2>>,
    pub bb_scr_out: Signal<Out, Bit>,
    nearly_full: Constant<Bits<16>>,
    /// When each is due, under a bit that marks a BB_SCr, under its lane.
    queue: Fifo<16, 28>,
    bypassed: DFF<Bit>,
    now: DFF<Bits<25>>,
    due: DFF<Bits<25>>,
    head_valid: DFF<Bit>,
    crowded: DFF<Bit>,
    leaving: DFF<Bit>,
    is_checkpoint: DFF<Bit>,
    lane: DFF<Bits<2>>,
    is_still: Signal<Local, Bit>,
}

impl ReturnDelay {
    /// `depth` is a power of two from 16 to 32768.
    pub fn new(depth: usize) -> Self {
        Self { nearly_full: constant(depth - 8), queue: Fifo::deep(depth), ..Self::default() }
    }
}

impl Logic for ReturnDelay {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, bypassed, now, due, head_valid, crowded, leaving, is_checkpoint, lane);
        clock!(self, clock, queue);
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = !self.bypassed.q.val() & (self.rrdy_in.val() | self.bb_scr_in.val());
        self.queue.newest.next = (bit_cast::<28, 2>(self.lane_in.val()) << 26)
            | (bit_cast::<28, 1>(self.bb_scr_in.val().into()) << 25)
            | bit_cast::<28, 25>(self.due.q.val());
        self.queue.pop.next = self.leaving.q.val();

        self.is_still.next = !self.queue.push.val() & !self.queue.any.val();
        self.bypassed.d.next = !self.delay.val().any() & self.is_still.val();
        if self.delay.val().any() | !self.bypassed.q.val() {
            self.now.d.next = self.now.q.val() + 1;
            self.due.d.next = self.now.q.val() + bit_cast::<25, 24>(self.delay.val());
            // Time stands still while nothing waits, which keeps an idle port still.
            if self.is_still.val() {
                self.now.d.next = 1.into();
                self.due.d.next = bit_cast::<25, 24>(self.delay.val());
            }
            self.crowded.d.next = self.queue.level.val() >= self.nearly_full.val();
            self.head_valid.d.next = self.queue.any.val() & !self.leaving.q.val();
            self.leaving.d.next = self.head_valid.q.val()
                & !self.leaving.q.val()
                & (self.crowded.q.val() | !(self.now.q.val() - self.queue.oldest.val().get_bits::<25>(0)).get_bit(24));
            self.is_checkpoint.d.next = self.queue.oldest.val().get_bit(25);
            self.lane.d.next = self.queue.oldest.val().get_bits::<2>(26);
        }
        if self.reset.val() {
            self.head_valid.d.next = false;
            self.leaving.d.next = false;
        }

        self.rrdy_out.next =
            (self.bypassed.q.val() & self.rrdy_in.val()) | (self.leaving.q.val() & !self.is_checkpoint.q.val());
        self.lane_out.next = self.lane.q.val();
        if self.bypassed.q.val() {
            self.lane_out.next = self.lane_in.val();
        }
        self.bb_scr_out.next =
            (self.bypassed.q.val() & self.bb_scr_in.val()) | (self.leaving.q.val() & self.is_checkpoint.q.val());
    }
}
