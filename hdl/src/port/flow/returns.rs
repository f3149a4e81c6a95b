use crate::prelude::*;

use super::checkpoint_guard::CheckpointGuard;
use super::late_checkpoint::LateCheckpoint;
use super::return_delay::ReturnDelay;
use crate::Width;
use crate::port::bundles::{ArrivalIn, Received};
use crate::primitives::Const;

/// What stands between the line and any engine: the end of a login on a live link, the guards against false
/// checkpoints, and the lab's return delay.
///
/// Latency: none but the delay. `restart` forgets what is held back.
#[derive(LogicBlock, Default)]
pub(super) struct Returns {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    /// With `restart`: the link stays active, and our accept is yet to be answered.
    pub live: Signal<In, Bit>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    /// Credit comes back as VC_RDY, so an R_RDY can only be that of the accept.
    pub by_lane: Signal<In, Bit>,
    /// One pin if the delay is built.
    pub delay: Vec<Signal<In, Bits<24>>>,
    pub arrival: ArrivalIn,
    /// Strobe: a word could not be read.
    pub damaged: Signal<In, Bit>,
    pub received: Received,
    all_ones: Const<15, 0x7FFF>,
    queue: Vec<ReturnDelay>,
    late: LateCheckpoint,
    rrdy_guard: CheckpointGuard,
    frame_guard: CheckpointGuard,
    period_mask: DFF<Bits<15>>,
    credit: Signal<Local, Bit>,
    lane: Signal<Local, Bits<2>>,
}

impl Returns {
    pub fn new(delay_depth: Option<usize>, width: Width) -> Self {
        Self {
            arrival: width.into(),
            late: LateCheckpoint::new(width),
            delay: delay_depth.iter().map(|_| Signal::default()).collect(),
            queue: delay_depth.map(ReturnDelay::new).into_iter().collect(),
            ..Self::default()
        }
    }
}

impl Logic for Returns {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, period_mask);
        clock!(self, clock, late, rrdy_guard, frame_guard);
        if self.restart.val() {
            self.period_mask.d.next = !(self.all_ones.val() << bit_cast::<15, 4>(self.bb_sc_n.val()));
        }
        self.credit.next = self.arrival.vc_rdy.val()
            | (self.arrival.rrdy.val() & (!self.by_lane.val() | self.late.accept_unanswered.val()));
        self.lane.next = 0.into();
        if self.arrival.vc_rdy.val() {
            self.lane.next = self.arrival.lane.val();
        }

        self.late.restart.next = self.restart.val();
        self.late.live.next = self.live.val();
        self.late.one_short.next = self.rrdy_guard.one_short.val();
        self.late.rrdy_in.next = self.credit.val();
        self.late.bb_scr_in.next = self.arrival.bb_scr.val();

        self.rrdy_guard.restart.next = self.restart.val();
        self.rrdy_guard.period_mask.next = self.period_mask.q.val();
        self.rrdy_guard.arrival.next = self.late.rrdy_out.val();
        self.rrdy_guard.checkpoint.next = self.late.bb_scr_out.val();
        self.rrdy_guard.damaged.next = self.damaged.val();
        self.frame_guard.restart.next = self.restart.val();
        self.frame_guard.period_mask.next = self.period_mask.q.val();
        self.frame_guard.arrival.next = self.arrival.sof.val();
        self.frame_guard.checkpoint.next = self.arrival.bb_scs.val();
        self.frame_guard.damaged.next = self.damaged.val();

        self.received.sof.next = self.arrival.sof.val();
        self.received.bb_scs.next = self.frame_guard.believed.val();
        self.received.false_bb_scs.next = self.frame_guard.refused.val();
        self.received.false_bb_scr.next = self.rrdy_guard.refused.val();
        self.received.accept_unanswered.next = self.late.accept_unanswered.val();
        self.received.rrdy.next = self.late.rrdy_out.val();
        self.received.lane.next = self.lane.val();
        self.received.bb_scr.next = self.rrdy_guard.believed.val();
        for i in 0..self.queue.len() {
            self.queue[i].clock.next = self.clock.val();
            self.queue[i].reset.next = self.restart.val();
            self.queue[i].delay.next = self.delay[i].val();
            self.queue[i].rrdy_in.next = self.late.rrdy_out.val();
            self.queue[i].lane_in.next = self.lane.val();
            self.queue[i].bb_scr_in.next = self.rrdy_guard.believed.val();
            self.received.rrdy.next = self.queue[i].rrdy_out.val();
            self.received.lane.next = self.queue[i].lane_out.val();
            self.received.bb_scr.next = self.queue[i].bb_scr_out.val();
        }
    }
}
