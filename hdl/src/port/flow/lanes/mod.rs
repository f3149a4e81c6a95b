//! Credit per lane, returned by VC_RDY. A build option of the port.

mod arbiter;
mod summary;
mod tally;

use crate::prelude::*;

use super::common::Common;
use super::congestion::Congestion;
use super::lane::Lane;
use crate::buffer::{FrameIn, PoolInitiator};
use crate::interfaces::{StreamIn, StreamOut};
use crate::port::bundles::{Balance, DepartureIn, FlowEvents, Offer, ReceivedIn};
use crate::port::pins::PortSettings;
use crate::{PortSpec, Width};
use arbiter::Arbiter;
use summary::Summary;
use tally::Tally;

/// A further lane's streams.
#[derive(LogicInterface, Described, Default)]
pub struct LaneStreams {
    /// Frames to send.
    pub s_axis: StreamIn,
    /// Frames received.
    pub m_axis: StreamOut,
}

impl LaneStreams {
    /// The bundle at that width.
    pub fn of(width: Width) -> Self {
        Self { s_axis: width.into(), m_axis: width.into() }
    }
}

/// Two to four lanes, each with its own streams, buffers and the login's full credit.
///
/// To framing they look like one stream and one credit engine. A frame's lane is in the low two bits
/// of its CS_CTL; one that we lack means lane 0. Login runs on lane 0, with R_RDY.
/// Latency: 3 more cycles for a frame in, and up to 3 for a frame out.
#[derive(LogicBlock, Default)]
pub(super) struct Lanes {
    pub clock: Signal<In, Clock>,
    pub common: Common,
    pub received: ReceivedIn,
    pub frame: FrameIn,
    pub cut_through: Signal<In, Bit>,
    pub departure: DepartureIn,
    pub offer: Offer,
    pub balance: Balance,
    pub events: FlowEvents,
    pub s_axis: StreamIn,
    pub to_line: StreamOut,
    pub m_axis: StreamOut,
    pub further: Vec<LaneStreams>,
    pub further_freed: Vec<Signal<In, Bit>>,
    /// One for each lane, or none.
    pub pool: Vec<PoolInitiator>,
    wide: Wide,
    lanes: Vec<Lane>,
    /// Each is of the lane with its number and those above.
    summaries: Vec<Summary>,
    arbiter: Arbiter,
    /// Times the waits of all lanes together.
    congestion: Congestion,
    deliveries: Tally,
    discards: Tally,
    /// A frame's words, and what comes with them, wait here for its CS_CTL.
    data_1: DFF<Bits<32>>,
    data_2: DFF<Bits<32>>,
    data_3: DFF<Bits<32>>,
    /// The same for the second word of a cycle, under `half` and `nearly`.
    second_1: DFF<Bits<34>>,
    second_2: DFF<Bits<34>>,
    second_3: DFF<Bits<34>>,
    first: DFF<Bits<3>>,
    last: DFF<Bits<3>>,
    good: DFF<Bits<3>>,
    cutting: DFF<Bits<3>>,
    arriving_lane: DFF<Bits<2>>,
    /// At 64 bits an R_RDY goes to the lane that was owed it when the scheduler chose.
    was_served: DFF<Bits<2>>,
    by_lane: DFF<Bit>,
    /// Of the lane that has the line.
    frame_allowed: DFF<Bit>,
    discard: DFF<Bit>,
    /// The line could have taken a frame, and had none.
    line_empty: DFF<Bit>,
    /// What the arbiter was allowed in the last 3 cycles, which a frame takes to pass it. The oldest is highest.
    was_allowed: DFF<Bits<12>>,
    /// In the last 2 cycles, a frame waited for credit or was catching up.
    starved: DFF<Bits<2>>,
    /// The lane had credit for two frames, so it has some left even while the engine counts one. This and the next
    /// six have a bit for each lane.
    plenty: DFF<Bits<4>>,
    has_plenty: Signal<Local, Bits<4>>,
    due: Signal<Local, Bits<4>>,
    allowed: Signal<Local, Bits<4>>,
    stale: Signal<Local, Bits<4>>,
    delivered: Signal<Local, Bits<5>>,
    charged: Signal<Local, Bits<4>>,
    served: Signal<Local, Bits<2>>,
    idle: Signal<Local, Bit>,
}

impl Lanes {
    pub fn new(spec: PortSpec, further_freed: Vec<Signal<In, Bit>>) -> Self {
        let (count, width) = (spec.lane_count(), spec.width);
        Self {
            pool: (0..spec.pools()).map(|_| width.into()).collect(),
            further_freed,
            frame: width.into(),
            s_axis: width.into(),
            to_line: width.into(),
            m_axis: width.into(),
            wide: width.into(),
            further: (1..count).map(|_| LaneStreams::of(width)).collect(),
            lanes: (0..count).map(|_| Lane::new(spec)).collect(),
            summaries: (1..count).map(|_| Summary::default()).collect(),
            arbiter: Arbiter::new(count, width),
            deliveries: Tally::new(width),
            discards: Tally::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Lanes {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, data_1, data_2, data_3, first, last, good, cutting, arriving_lane, by_lane);
        dff_setup!(self, clock, second_1, second_2, second_3, was_served, was_allowed, frame_allowed, discard);
        dff_setup!(self, clock, line_empty, starved, plenty);
        clock!(self, clock, arbiter, congestion, deliveries, discards);
        self.data_1.d.next = self.frame.data.val();
        self.data_2.d.next = self.data_1.q.val();
        self.data_3.d.next = self.data_2.q.val();
        if self.wide.val() {
            self.second_1.d.next = bit_cast::<34, 32>(self.frame.data[1].val())
                .replace_bit(32, self.frame.half.val())
                .replace_bit(33, self.frame.nearly.val());
            self.second_2.d.next = self.second_1.q.val();
            self.second_3.d.next = self.second_2.q.val();
        }
        self.first.d.next = (self.first.q.val() << 1).replace_bit(0, self.frame.first.val());
        self.last.d.next = (self.last.q.val() << 1).replace_bit(0, self.frame.last.val());
        self.good.d.next = (self.good.q.val() << 1).replace_bit(0, self.frame.good.val());
        self.cutting.d.next = (self.cutting.q.val() << 1).replace_bit(0, self.cut_through.val());
        self.arriving_lane.d.next = 0.into();
        if self.common.agreement.restart.val() {
            self.by_lane.d.next = self.common.agreement.logged_in.val();
        }

        // What holds of any lane.
        self.due.next = 0.into();
        self.allowed.next = 0.into();
        self.stale.next = 0.into();
        self.delivered.next = 0.into();
        self.served.next = 0.into();
        self.has_plenty.next = 0.into();
        self.events.tx_transitions_to_zero.next = false;
        self.events.rx_transitions_to_zero.next = false;
        self.events.surplus_rrdy.next = false;
        self.events.overruns.next = false;
        self.events.credit_loss.next = false;
        for i in 0..self.lanes.len() {
            if self.wide.val() {
                if self.data_1.q.val().get_bits::<2>(0).index() == i {
                    self.arriving_lane.d.next = i.to_bits();
                }
            } else if self.frame.data.val().get_bits::<2>(0).index() == i {
                self.arriving_lane.d.next = i.to_bits();
            }
            if self.lanes[i].offer.rrdy_due.val() {
                self.served.next = i.to_bits();
            }
            self.due.next = self.due.val().replace_bit(i, self.lanes[i].offer.rrdy_due.val());
            self.allowed.next = self.allowed.val().replace_bit(i, self.lanes[i].offer.frame_allowed.val());
            self.stale.next = self.stale.val().replace_bit(i, self.lanes[i].offer.discard.val());
            self.delivered.next = self.delivered.val().replace_bit(i, self.lanes[i].events.frames_delivered.val());
            self.has_plenty.next =
                self.has_plenty.val().replace_bit(i, self.lanes[i].balance.tx_remaining.val().get_bits::<15>(1).any());
            self.events.tx_transitions_to_zero.next =
                self.events.tx_transitions_to_zero.val() | self.lanes[i].events.tx_transitions_to_zero.val();
            self.events.rx_transitions_to_zero.next =
                self.events.rx_transitions_to_zero.val() | self.lanes[i].events.rx_transitions_to_zero.val();
            self.events.surplus_rrdy.next = self.events.surplus_rrdy.val() | self.lanes[i].events.surplus_rrdy.val();
            self.events.overruns.next = self.events.overruns.val() | self.lanes[i].events.overruns.val();
            self.events.credit_loss.next = self.events.credit_loss.val() | self.lanes[i].events.credit_loss.val();
        }
        self.plenty.d.next = self.has_plenty.val();
        for i in 0..self.summaries.len() {
            self.summaries[i].clock.next = self.clock.val();
            Balance::join(&mut self.lanes[i].balance, &mut self.summaries[i].lane);
            Balance::join(&mut self.lanes[i + 1].balance, &mut self.summaries[i].others);
        }
        for i in 1..self.summaries.len() {
            self.summaries[i - 1].others.tx_remaining.next = self.summaries[i].all.tx_remaining.val();
            self.summaries[i - 1].others.rx_remaining.next = self.summaries[i].all.rx_remaining.val();
            self.summaries[i - 1].others.buffers_used.next = self.summaries[i].all.buffers_used.val();
            self.summaries[i - 1].others.empty.next = self.summaries[i].all.empty.val();
            self.summaries[i - 1].others.credit_lost.next = self.summaries[i].all.credit_lost.val();
        }
        Balance::link(&mut self.balance, &mut self.summaries[0].all);

        if self.wide.val() {
            self.was_served.d.next = self.served.val();
            self.served.next = self.was_served.q.val();
        }

        // Each lane's share of what comes and goes.
        self.charged.next = self.arbiter.chosen.val();
        if self.departure.of_login.val() {
            self.charged.next = 1.into();
        }
        for i in 0..self.lanes.len() {
            self.lanes[i].clock.next = self.clock.val();
            Common::link(&mut self.common, &mut self.lanes[i].common);
            self.lanes[i].frame.data.next = self.data_3.q.val();
            if self.wide.val() {
                self.lanes[i].frame.data[1].next = self.second_3.q.val().get_bits::<32>(0);
                self.lanes[i].frame.half.next = self.second_3.q.val().get_bit(32);
                self.lanes[i].frame.nearly.next = self.second_3.q.val().get_bit(33);
            }
            self.lanes[i].frame.first.next = self.first.q.val().get_bit(2) & (self.arriving_lane.q.val().index() == i);
            self.lanes[i].frame.last.next = self.last.q.val().get_bit(2);
            self.lanes[i].frame.good.next = self.good.q.val().get_bit(2);
            self.lanes[i].cut_through.next = self.cutting.q.val().get_bit(2);
            self.lanes[i].received.sof.next = self.lanes[i].frame.first.val();
            self.lanes[i].received.rrdy.next = self.received.rrdy.val() & (self.received.lane.val().index() == i);
            self.lanes[i].received.lane.next = 0.into();
            self.lanes[i].received.bb_scs.next = false;
            self.lanes[i].received.bb_scr.next = false;
            self.lanes[i].received.false_bb_scs.next = false;
            self.lanes[i].received.false_bb_scr.next = false;
            self.lanes[i].received.accept_unanswered.next = self.received.accept_unanswered.val();
            self.lanes[i].departure.sof.next = self.departure.sof.val() & self.charged.val().get_bit(i);
            self.lanes[i].departure.rrdy.next = self.departure.rrdy.val() & (self.served.val().index() == i);
            self.lanes[i].departure.offered.next = self.arbiter.offered.val().get_bit(i);
            self.lanes[i].departure.line_free.next = true;
            self.lanes[i].departure.of_login.next = false;
            self.lanes[i].departure.login_waits.next = false;
            self.lanes[i].departure.bb_scs.next = false;
            self.lanes[i].departure.bb_scr.next = false;
            self.lanes[i].departure.quiet.next = false;
            self.lanes[i].departure.discarded.next = false;
            StreamOut::join(&mut self.lanes[i].to_line, &mut self.arbiter.sources[i]);
        }
        StreamOut::link(&mut self.m_axis, &mut self.lanes[0].m_axis);
        StreamIn::link(&mut self.s_axis, &mut self.lanes[0].s_axis);
        for i in 0..self.further.len() {
            StreamOut::link(&mut self.further[i].m_axis, &mut self.lanes[i + 1].m_axis);
            StreamIn::link(&mut self.further[i].s_axis, &mut self.lanes[i + 1].s_axis);
        }
        for i in 0..self.further_freed.len() {
            self.lanes[i + 1].common.beyond.freed.next = self.further_freed[i].val();
        }
        // The lanes' shares change together, so that they stay equal.
        self.idle.next = true;
        for i in 0..self.pool.len() {
            self.idle.next = self.idle.val() & self.lanes[i].pool[0].idle.val();
        }
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.lanes[i].pool[0]);
            self.pool[i].idle.next = self.idle.val();
        }

        self.arbiter.reset.next = self.common.reset.val();
        self.arbiter.allowed.next = 0.into();
        if self.by_lane.q.val() {
            self.arbiter.allowed.next = self.allowed.val() | self.plenty.q.val();
        }
        self.arbiter.discard.next = self.stale.val();
        StreamOut::link(&mut self.to_line, &mut self.arbiter.stream);
        self.frame_allowed.d.next = (self.allowed.val() & self.arbiter.chosen.val()).any();
        self.discard.d.next = (self.stale.val() & self.arbiter.chosen.val()).any();
        self.offer.frame_allowed.next = self.frame_allowed.q.val();
        if self.departure.login_waits.val() {
            self.offer.frame_allowed.next = self.allowed.val().get_bit(0);
        }
        self.offer.discard.next = self.discard.q.val();
        self.offer.rrdy_due.next = self.due.val().any();
        self.offer.more_due.next = false;
        if self.wide.val() {
            for i in 0..self.lanes.len() {
                // Another lane above this one.
                self.offer.more_due.next = self.offer.more_due.val()
                    | (self.due.val().get_bit(i) & (self.due.val() >> (i + 1).to_bits::<4>()).any());
                self.offer.more_due.next = self.offer.more_due.val() | self.lanes[i].offer.more_due.val();
            }
        }
        self.offer.by_lane.next = self.by_lane.q.val();
        self.offer.lane.next = self.served.val();
        self.offer.bb_scs_due.next = false;
        self.offer.bb_scr_due.next = false;

        self.congestion.clear.next = self.common.clear.val();
        self.congestion.tick.next = self.common.tick.val();
        PortSettings::link(&mut self.common.setting, &mut self.congestion.setting);
        self.congestion.is_e_port.next = self.common.agreement.is_e_port.val();
        self.congestion.link_up.next = self.common.agreement.link_up.val();
        self.was_allowed.d.next = (self.was_allowed.q.val() << 4) | bit_cast::<12, 4>(self.arbiter.allowed.val());
        self.starved.d.next = (self.starved.q.val() << 1).replace_bit(
            0,
            (self.arbiter.offered.val() & !(self.arbiter.allowed.val() & self.was_allowed.q.val().get_bits::<4>(8)))
                .any(),
        );
        self.line_empty.d.next = self.departure.line_free.val() & !self.departure.offered.val();
        self.congestion.exhausted.next = self.starved.q.val().get_bit(0);
        self.congestion.frame_offered.next = self.starved.q.val().get_bit(1);
        self.congestion.line_free.next = self.line_empty.q.val();
        self.balance.waiting.next = self.congestion.waiting.val();
        self.balance.longest_spell.next = self.congestion.longest_spell.val();

        self.deliveries.reset.next = self.common.reset.val();
        self.deliveries.strobes.next = self.delivered.val();
        self.discards.reset.next = self.common.reset.val();
        self.discards.strobes.next =
            bit_cast::<5, 4>(self.arbiter.discarded.val()).replace_bit(4, self.departure.discarded.val());
        self.events.txwait_ticks.next = self.congestion.waited_tick.val();
        self.events.frames_delivered.next = self.deliveries.strobe.val();
        self.events.timeout_discards.next = self.discards.strobe.val();
        self.events.bb_scs_actions.next = false;
        self.events.bb_scs_credits_resent.next = 0.into();
        self.events.bb_scr_actions.next = false;
        self.events.bb_scr_credits_restored.next = 0.into();
        self.events.false_bb_scs.next = false;
        // A frame whose lane bits were hit is answered on the wrong lane. One lane's surplus is then another's loss,
        // which only a link reset gives back, so it is treated as a false checkpoint is.
        self.events.false_bb_scr.next = self.events.surplus_rrdy.val() & self.by_lane.q.val();
    }
}
