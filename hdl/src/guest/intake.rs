use crate::prelude::*;

use super::GuestEngine;
use super::return_queue::ReturnQueue;
use crate::primitives::{Fifo, constant};

/// Gives a guest engine its reset, its settings and what arrives, on the terms that `bbcredit check` keeps.
///
/// The port's reset may be short, and its settings may change during it. The guest's is as long as it needs,
/// with the settings steady, and what arrives meanwhile waits. A return delay can let an R_RDY out beside a
/// frame. The guest hears one word at a time, so the frame then goes first.
/// Latency: 2 cycles for a word, which gives a guest with none of its own the timing of our engine.
#[derive(LogicBlock, Default)]
pub(super) struct Intake {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// BB_SC_N, the receive credits and the transmit credits.
    pub settings: Signal<In, Bits<36>>,
    pub frame: Signal<In, Bit>,
    pub rrdy: Signal<In, Bit>,
    pub bb_scs: Signal<In, Bit>,
    pub bb_scr: Signal<In, Bit>,
    pub freed: Signal<In, Bit>,
    pub dropped: Signal<In, Bit>,
    pub guest_reset: Signal<Out, Bit>,
    pub guest_settings: Signal<Out, Bits<36>>,
    /// Strobes, from bit 0 up: an R_RDY, a frame, a BB_SCr and a BB_SCs.
    pub word: Signal<Out, Bits<4>>,
    pub guest_freed: Signal<Out, Bit>,
    pub guest_dropped: Signal<Out, Bit>,
    /// The guest is out of reset, and so is the port.
    pub running: Signal<Out, Bit>,
    reset_cycles: Constant<Bits<16>>,
    /// The cycles before the first word after a reset, and between two words.
    lead: Constant<Bits<9>>,
    gap: Constant<Bits<9>>,
    /// Otherwise a dropped frame counts as a freed buffer.
    takes_drops: Constant<Bit>,
    /// A one for each BB_SCs, and a zero for each frame.
    arrivals: Fifo<6, 1>,
    returns: ReturnQueue,
    was_reset: DFF<Bit>,
    resetting: DFF<Bit>,
    reset_left: DFF<Bits<16>>,
    held: DFF<Bits<36>>,
    strobes: DFF<Bits<4>>,
    pause: DFF<Bits<9>>,
    /// A frame may have been kept waiting.
    behind: DFF<Bit>,
    waiting_buffers: DFF<Bits<16>>,
    may_tell: Signal<Local, Bit>,
    tells_freed: Signal<Local, Bit>,
    tells_dropped: Signal<Local, Bit>,
}

impl Intake {
    /// Behind a return delay that holds this many words.
    pub fn new(guest: GuestEngine, delayed: usize) -> Self {
        let latency = usize::from(guest.latency);
        Self {
            reset_cycles: constant(usize::from(guest.reset_cycles).max(latency + 1)),
            lead: constant(latency + 8),
            gap: constant(guest.gap()),
            takes_drops: Constant::new(guest.drops),
            arrivals: Fifo::small(),
            returns: ReturnQueue::new(delayed),
            ..Self::default()
        }
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_reset, resetting, reset_left, held, strobes, pause, behind, waiting_buffers);
        clock!(self, clock, arrivals, returns);
        self.was_reset.d.next = self.reset.val();
        self.resetting.d.next = self.reset.val() | self.reset_left.q.val().any();
        if self.reset.val() & (!self.was_reset.q.val() | (self.settings.val() != self.held.q.val())) {
            // New settings need a reset that begins anew.
            self.resetting.d.next = !self.resetting.q.val();
            self.reset_left.d.next = self.reset_cycles.val();
            self.held.d.next = self.settings.val();
        } else if self.reset_left.q.val().any() {
            self.reset_left.d.next = self.reset_left.q.val() - 1;
        }
        self.running.next = !self.reset.val() & !self.resetting.q.val() & !self.reset_left.q.val().any();

        self.may_tell.next = self.running.val() & !self.pause.q.val().any();
        self.arrivals.reset.next = self.reset.val();
        self.arrivals.push.next = (self.frame.val() | self.bb_scs.val()) & !self.arrivals.level.val().all();
        self.arrivals.newest.next = self.bb_scs.val().into();
        self.arrivals.pop.next = self.may_tell.val() & self.arrivals.any.val();
        self.returns.reset.next = self.reset.val();
        self.returns.rrdy.next = self.rrdy.val();
        self.returns.bb_scr.next = self.bb_scr.val();
        self.returns.pop.next = self.may_tell.val() & !self.arrivals.any.val() & self.returns.any.val();

        self.strobes.d.next = 0.into();
        if self.arrivals.pop.val() & self.arrivals.oldest.val().any() {
            self.strobes.d.next = 8.into();
        } else if self.arrivals.pop.val() {
            self.strobes.d.next = 2.into();
        } else if self.returns.pop.val() & self.returns.oldest_is_bb_scr.val() {
            self.strobes.d.next = 4.into();
        } else if self.returns.pop.val() {
            self.strobes.d.next = 1.into();
        }
        if !self.running.val() {
            self.pause.d.next = self.lead.val();
        } else if self.arrivals.pop.val() | self.returns.pop.val() {
            self.pause.d.next = self.gap.val();
        } else if self.pause.q.val().any() {
            self.pause.d.next = self.pause.q.val() - 1;
        }

        // A buffer must not be freed before its frame has come.
        self.behind.d.next =
            !self.running.val() | (self.arrivals.any.val() & (self.behind.q.val() | !self.may_tell.val()));
        self.tells_freed.next = !self.behind.q.val() & (self.freed.val() | self.waiting_buffers.q.val().any());
        self.tells_dropped.next = !self.behind.q.val() & self.dropped.val() & self.takes_drops.val();
        self.waiting_buffers.d.next =
            self.waiting_buffers.q.val() + self.freed.val() + (self.dropped.val() & !self.tells_dropped.val())
                - bit_cast::<16, 1>(self.tells_freed.val().into());
        if self.reset.val() {
            self.waiting_buffers.d.next = 0.into();
        }

        self.guest_reset.next = self.resetting.q.val();
        self.guest_settings.next = self.held.q.val();
        self.word.next = self.strobes.q.val();
        self.guest_freed.next = self.tells_freed.val();
        self.guest_dropped.next = self.tells_dropped.val();
    }
}
