//! Credit and the receive buffers that it stands for.

mod checkpoint_guard;
mod common;
mod congestion;
mod forecast;
mod lane;
mod lanes;
mod late_checkpoint;
mod return_delay;
mod returns;
mod torn_packet;

use crate::prelude::*;

use super::bundles::{ArrivalIn, Balance, DepartureIn, FlowEvents, Offer, Received};
use crate::buffer::{FrameIn, PoolInitiator};
use crate::interfaces::{StreamIn, StreamOut};
use crate::primitives::constant;
use crate::{Layer, PortSpec};
use common::Common;
pub(crate) use forecast::Forecast;
use lane::Lane;
pub use lanes::LaneStreams;
use lanes::Lanes;
use returns::Returns;
pub(crate) use torn_packet::TornPacket;

/// Says what may be sent, and keeps received frames for the user: one lane or several, behind the same pins.
///
/// Latency: that of the engine and the buffer. Reset empties the buffers, and `restart` loads the credit.
#[derive(LogicBlock, Default)]
pub(super) struct Flow {
    pub clock: Signal<In, Clock>,
    pub common: Common,
    pub arrival: ArrivalIn,
    /// Strobe: a word could not be read.
    pub damaged: Signal<In, Bit>,
    pub frame: FrameIn,
    /// The frame that starts in the next cycle may be delivered before it has ended.
    pub cut_through: Signal<In, Bit>,
    pub departure: DepartureIn,
    pub offer: Offer,
    pub balance: Balance,
    pub events: FlowEvents,
    pub s_axis: StreamIn,
    pub to_line: StreamOut,
    pub m_axis: StreamOut,
    pub further: Vec<LaneStreams>,
    /// In a core, what `beyond.freed` is to lane 0.
    pub further_freed: Vec<Signal<In, Bit>>,
    /// The most credits that there are buffers for.
    pub buffers: Signal<Out, Bits<16>>,
    /// There is BB_SC.
    pub recovers: Signal<Out, Bit>,
    pub pool: Vec<PoolInitiator>,
    pub return_delay: Vec<Signal<In, Bits<24>>>,
    own_buffers: Vec<Constant<Bits<16>>>,
    returns: Returns,
    /// One of these two is built.
    single: Vec<Lane>,
    several: Vec<Lanes>,
}

impl Flow {
    /// With `delay_depth`, it has a return delay that holds that many words.
    pub fn new(layer: Layer, spec: PortSpec, delay_depth: Option<usize>) -> Self {
        let PortSpec { pooled, width, .. } = spec;
        let (buffers, lanes) = (spec.buffers.get().into(), spec.lane_count());
        let freed = || (1..lanes).filter(|_| layer == Layer::Core).map(|_| Signal::default()).collect();
        Self {
            further_freed: freed(),
            arrival: width.into(),
            frame: width.into(),
            s_axis: width.into(),
            to_line: width.into(),
            m_axis: width.into(),
            further: (1..lanes).map(|_| LaneStreams::of(width)).collect(),
            pool: (0..spec.pools()).map(|_| width.into()).collect(),
            return_delay: delay_depth.iter().map(|_| Signal::default()).collect(),
            own_buffers: (!pooled).then(|| constant(buffers)).into_iter().collect(),
            returns: Returns::new(delay_depth, width),
            single: (lanes == 0).then(|| Lane::new(spec)).into_iter().collect(),
            several: (lanes > 0).then(|| Lanes::new(spec, freed())).into_iter().collect(),
            ..Self::default()
        }
    }
}

impl Logic for Flow {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, returns);
        for i in 0..self.single.len() {
            self.single[i].clock.next = self.clock.val();
            Common::link(&mut self.common, &mut self.single[i].common);
            Received::join(&mut self.returns.received, &mut self.single[i].received);
            FrameIn::link(&mut self.frame, &mut self.single[i].frame);
            self.single[i].cut_through.next = self.cut_through.val();
            DepartureIn::link(&mut self.departure, &mut self.single[i].departure);
            Offer::link(&mut self.offer, &mut self.single[i].offer);
            Balance::link(&mut self.balance, &mut self.single[i].balance);
            FlowEvents::link(&mut self.events, &mut self.single[i].events);
            StreamIn::link(&mut self.s_axis, &mut self.single[i].s_axis);
            StreamOut::link(&mut self.to_line, &mut self.single[i].to_line);
            StreamOut::link(&mut self.m_axis, &mut self.single[i].m_axis);
            self.recovers.next = true;
            for j in 0..self.pool.len() {
                PoolInitiator::link(&mut self.pool[j], &mut self.single[i].pool[j]);
            }
        }
        for i in 0..self.several.len() {
            self.several[i].clock.next = self.clock.val();
            Common::link(&mut self.common, &mut self.several[i].common);
            Received::join(&mut self.returns.received, &mut self.several[i].received);
            FrameIn::link(&mut self.frame, &mut self.several[i].frame);
            self.several[i].cut_through.next = self.cut_through.val();
            DepartureIn::link(&mut self.departure, &mut self.several[i].departure);
            Offer::link(&mut self.offer, &mut self.several[i].offer);
            Balance::link(&mut self.balance, &mut self.several[i].balance);
            FlowEvents::link(&mut self.events, &mut self.several[i].events);
            StreamIn::link(&mut self.s_axis, &mut self.several[i].s_axis);
            StreamOut::link(&mut self.to_line, &mut self.several[i].to_line);
            StreamOut::link(&mut self.m_axis, &mut self.several[i].m_axis);
            self.recovers.next = false;
            for j in 0..self.pool.len() {
                PoolInitiator::link(&mut self.pool[j], &mut self.several[i].pool[j]);
            }
        }
        for i in 0..self.further.len() {
            LaneStreams::link(&mut self.further[i], &mut self.several[0].further[i]);
        }
        for i in 0..self.further_freed.len() {
            self.several[0].further_freed[i].next = self.further_freed[i].val();
        }
        for i in 0..self.own_buffers.len() {
            self.buffers.next = self.own_buffers[i].val();
        }
        for i in 0..self.pool.len() {
            self.buffers.next = self.pool[i].owned.val();
        }

        self.returns.restart.next = self.common.agreement.restart.val();
        self.returns.live.next = self.common.agreement.live.val();
        self.returns.bb_sc_n.next = self.common.agreement.bb_sc_n.val();
        self.returns.by_lane.next = self.offer.by_lane.val() & self.common.agreement.logged_in.val();
        ArrivalIn::link(&mut self.arrival, &mut self.returns.arrival);
        self.returns.damaged.next = self.damaged.val();
        for i in 0..self.return_delay.len() {
            self.returns.delay[i].next = self.return_delay[i].val();
        }
    }
}
