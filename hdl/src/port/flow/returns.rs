use crate::prelude::*;

use super::late_checkpoint::LateCheckpoint;
use super::return_delay::ReturnDelay;
use crate::Width;
use crate::port::bundles::{ArrivalIn, Received};

/// What stands between the line and any engine: the lab's return delay, and the end of a login on a live link.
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
    pub received: Received,
    queue: Vec<ReturnDelay>,
    late: LateCheckpoint,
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
        clock!(self, clock, late);
        self.credit.next = self.arrival.vc_rdy.val()
            | (self.arrival.rrdy.val() & (!self.by_lane.val() | self.late.accept_unanswered.val()));
        self.lane.next = 0.into();
        if self.arrival.vc_rdy.val() {
            self.lane.next = self.arrival.lane.val();
        }

        self.late.rrdy_in.next = self.credit.val();
        self.late.bb_scr_in.next = self.arrival.bb_scr.val();
        self.received.lane.next = self.lane.val();
        for i in 0..self.queue.len() {
            self.queue[i].clock.next = self.clock.val();
            self.queue[i].reset.next = self.restart.val();
            self.queue[i].delay.next = self.delay[i].val();
            self.queue[i].rrdy_in.next = self.credit.val();
            self.queue[i].lane_in.next = self.lane.val();
            self.queue[i].bb_scr_in.next = self.arrival.bb_scr.val();
            self.late.rrdy_in.next = self.queue[i].rrdy_out.val();
            self.late.bb_scr_in.next = self.queue[i].bb_scr_out.val();
            self.received.lane.next = self.queue[i].lane_out.val();
        }

        self.late.restart.next = self.restart.val();
        self.late.live.next = self.live.val();
        self.late.bb_sc_n.next = self.bb_sc_n.val();
        self.received.sof.next = self.arrival.sof.val();
        self.received.bb_scs.next = self.arrival.bb_scs.val();
        self.received.rrdy.next = self.late.rrdy_out.val();
        self.received.bb_scr.next = self.late.bb_scr_out.val();
        self.received.accept_unanswered.next = self.late.accept_unanswered.val();
    }
}
