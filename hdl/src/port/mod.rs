//! The port, in four parts: framing, control, flow and stats.

mod bundles;
mod control;
mod flow;
mod framing;
mod pins;
mod stats;
mod symbol;

use std::num::NonZeroU16;

use crate::prelude::*;

use crate::buffer::{FrameOut, PoolInitiator};
use crate::end_to_end::{CreditForAcks, EndToEnd};
use crate::interfaces::{BusTarget, CounterAccess, LineRx, LineTx, StreamIn, StreamOut};
use crate::primitives::{Ticker, WarmReset};
use crate::{LaneCount, Layer, PortSpec, Width};
pub(crate) use bundles::bundles;
use bundles::{
    Agreement, Arrival, Balance, Departure, FlowEvents, FramingEvents, LinkEvents, LoginFrame, Offer, Permit,
};
use control::Control;
use flow::Flow;
pub use flow::LaneStreams;
pub(crate) use flow::{Forecast, TornPacket};
use framing::Framing;
pub(crate) use pins::{Beyond, Notices};
pub use pins::{PortSettings, PortStatus};
use stats::Stats;
pub(crate) use stats::{Sweep, counter_bank};

/// A Fibre Channel port between a line of 32 or 64 bits and two AXI4-Streams of whole frames.
///
/// It brings the link up and logs in by itself. Once a frame has begun on `s_axis` it must come on
/// every cycle; if it stalls, the port ends it with EOFa and swallows the rest.
/// Reset empties the buffer, clears the counters and goes offline for `ols_time`. Hold it for 10 cycles, with
/// the settings steady. Export this block with [`verilog::export`](crate::verilog::export).
#[derive(LogicBlock)]
#[role(Port)]
pub struct Port {
    /// The word clock. Every pin is synchronous to its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// Words to the line.
    pub line_tx: LineTx,
    /// Words from the line.
    pub line_rx: LineRx,
    /// Frames to send. The word before the EOF is replaced by the CRC.
    pub s_axis: StreamIn,
    /// Frames received.
    pub m_axis: StreamOut,
    /// Levels, normally constants or registers.
    pub setting: PortSettings,
    /// Strobe: reset the link, if it is up.
    pub link_reset: Signal<In, Bit>,
    /// Levels.
    pub status: PortStatus,
    /// The counters.
    pub counters: CounterAccess,
    /// Strobe: 2.5 us have passed.
    pub tick: Signal<Out, Bit>,
    /// The streams of lanes 1 and up, in a port that has lanes. `s_axis` and `m_axis` are lane 0's.
    pub lane: Vec<LaneStreams>,
    /// One in a port that has end-to-end credit, for the registers of [`end_to_end`](crate::registers::end_to_end).
    pub bus: Vec<BusTarget>,
    /// One for each lane, if the port's buffers are in a pool.
    #[doc(hidden)]
    pub pool: Vec<PoolInitiator>,
    /// One pin if the port is built with a return delay, and otherwise none.
    pub(crate) return_delay: Vec<Signal<In, Bits<24>>>,
    /// One if the port is behind registers.
    pub(crate) notices: Vec<Notices>,
    /// One if the user is beyond a clock crossing.
    pub(crate) beyond: Vec<Beyond>,
    /// There, for each further lane. Strobe: the user has read a frame.
    pub(crate) further_freed: Vec<Signal<In, Bit>>,
    /// One if the user is not.
    user_is_here: Vec<Constant<Bit>>,
    end_to_end: Vec<EndToEnd>,
    credit_for_acks: Vec<CreditForAcks>,
    resets: WarmReset,
    ticker: Ticker,
    // Boxed, or building a board would overflow a thread's stack.
    framing: Box<Framing>,
    control: Box<Control>,
    flow: Box<Flow>,
    stats: Box<Stats>,
}

impl Port {
    /// A port with room for `buffers` frames, which is the most credits that it can advertise.
    pub fn new(buffers: NonZeroU16) -> Self {
        Self::with_width(buffers, Width::Bits32)
    }

    /// The same, at either width.
    pub fn with_width(buffers: NonZeroU16, width: Width) -> Self {
        Self::of(PortSpec::new(buffers).at(width))
    }

    /// A port that keeps credit per lane and returns it with VC_RDY. Each lane has `buffers` buffers and the
    /// login's full credit. It offers no BB_SC, and its peer must be built with the same lanes.
    pub fn with_lanes(buffers: NonZeroU16, lanes: LaneCount) -> Self {
        Self::of(PortSpec { lanes: Some(lanes), ..PortSpec::new(buffers) })
    }

    /// The port that `spec` describes. Every option suits a port.
    pub fn of(spec: PortSpec) -> Self {
        Self::within(Layer::Port, spec, None)
    }

    /// With `delay_depth` it has the lab's delay on returning credit, with room for that many words.
    pub(crate) fn within(layer: Layer, spec: PortSpec, delay_depth: Option<usize>) -> Self {
        let (flow, width, hands_over) = (Flow::new(layer, spec, delay_depth), spec.width, layer == Layer::Core);
        // A node has it outside the port, so that a guest port gets it too.
        let end_to_end = spec.end_to_end && layer != Layer::Node;
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: width.into(),
            line_rx: width.into(),
            s_axis: width.into(),
            m_axis: width.into(),
            setting: PortSettings::default(),
            link_reset: Signal::default(),
            status: PortStatus::default(),
            counters: CounterAccess::default(),
            tick: Signal::default(),
            lane: flow.further.iter().map(|_| LaneStreams::of(width)).collect(),
            pool: flow.pool.iter().map(|_| width.into()).collect(),
            return_delay: flow.return_delay.iter().map(|_| Signal::default()).collect(),
            notices: (layer != Layer::Port).then(Notices::default).into_iter().collect(),
            beyond: hands_over.then(Beyond::default).into_iter().collect(),
            user_is_here: (!hands_over).then(|| Constant::new(true)).into_iter().collect(),
            further_freed: flow.further_freed.iter().map(|_| Signal::default()).collect(),
            bus: end_to_end.then(BusTarget::default).into_iter().collect(),
            end_to_end: end_to_end.then(|| EndToEnd::new(width)).into_iter().collect(),
            credit_for_acks: (end_to_end && hands_over).then(CreditForAcks::default).into_iter().collect(),
            resets: WarmReset::default(),
            ticker: Ticker::default(),
            framing: Framing::new(spec.lane_count(), width).into(),
            control: Control::new(width).into(),
            flow: flow.into(),
            stats: Stats::new(width).into(),
        }
    }
}

impl Logic for Port {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, resets, ticker, framing, control, flow, stats);
        self.resets.reset.next = self.reset.val();
        self.ticker.restart.next = self.resets.resetting.val();
        self.ticker.run.next = true;
        self.ticker.period.next = self.setting.tick_period.val();
        self.tick.next = self.ticker.tick.val();

        self.framing.reset.next = self.resets.resetting.val();
        LineRx::link(&mut self.line_rx, &mut self.framing.line_rx);
        LineTx::link(&mut self.line_tx, &mut self.framing.line_tx);
        Permit::join(&mut self.control.permit, &mut self.framing.permit);
        LoginFrame::join(&mut self.control.login_frame, &mut self.framing.login);
        Offer::join(&mut self.flow.offer, &mut self.framing.offer);
        StreamOut::join(&mut self.flow.to_line, &mut self.framing.user);

        self.control.reset.next = self.resets.resetting.val();
        self.control.tick.next = self.ticker.tick.val();
        PortSettings::link(&mut self.setting, &mut self.control.setting);
        self.control.link_reset.next = self.link_reset.val();
        self.control.buffers.next = self.flow.buffers.val();
        self.control.recovers.next = self.flow.recovers.val();
        self.control.login_grant.next = self.framing.login_grant.val();
        Arrival::join(&mut self.framing.arrival, &mut self.control.arrival);
        Departure::join(&mut self.framing.departure, &mut self.control.departure);
        FrameOut::join(&mut self.framing.frame, &mut self.control.received);
        for i in 0..self.s_axis.tdata.words() {
            self.control.user_word.next = self.flow.to_line.tdata[i].val();
        }
        self.control.user_ends.next = self.flow.to_line.tlast.val() | !self.flow.to_line.tvalid.val();
        Balance::join(&mut self.flow.balance, &mut self.control.balance);
        FlowEvents::join(&mut self.flow.events, &mut self.control.flow_events);

        self.flow.common.reset.next = self.resets.resetting.val();
        self.flow.common.warm.next = self.resets.warm.val();
        self.flow.common.tick.next = self.ticker.tick.val();
        self.flow.common.clear.next = self.stats.cleared.val();
        for i in 0..self.user_is_here.len() {
            self.flow.common.hands_over.next = false;
            self.flow.common.beyond.freed.next = false;
            self.flow.common.beyond.warm.next = false;
            self.flow.common.beyond.empty.next = self.user_is_here[i].val();
        }
        for i in 0..self.beyond.len() {
            self.flow.common.hands_over.next = true;
            self.flow.common.warm.next = self.beyond[i].warm.val();
            Beyond::link(&mut self.beyond[i], &mut self.flow.common.beyond);
        }
        PortSettings::link(&mut self.setting, &mut self.flow.common.setting);
        Agreement::join(&mut self.control.agreement, &mut self.flow.common.agreement);
        Arrival::join(&mut self.framing.arrival, &mut self.flow.arrival);
        self.flow.damaged.next = self.framing.damaged.val();
        Departure::join(&mut self.framing.departure, &mut self.flow.departure);
        FrameOut::join(&mut self.control.for_user, &mut self.flow.frame);
        self.flow.cut_through.next = self.control.cut_through.val();
        StreamIn::link(&mut self.s_axis, &mut self.flow.s_axis);
        StreamOut::link(&mut self.m_axis, &mut self.flow.m_axis);
        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.flow.further[i]);
        }
        for i in 0..self.further_freed.len() {
            self.flow.further_freed[i].next = self.further_freed[i].val();
        }
        for i in 0..self.end_to_end.len() {
            self.end_to_end[i].clock.next = self.clock.val();
            self.end_to_end[i].reset.next = self.resets.resetting.val();
            self.end_to_end[i].warm.next = self.flow.common.warm.val();
            self.end_to_end[i].tick.next = self.ticker.tick.val();
            self.end_to_end[i].clear.next = self.stats.cleared.val();
            BusTarget::link(&mut self.bus[i], &mut self.end_to_end[i].bus);
            StreamIn::link(&mut self.s_axis, &mut self.end_to_end[i].from_user);
            StreamOut::join(&mut self.end_to_end[i].to_port, &mut self.flow.s_axis);
            StreamOut::join(&mut self.flow.m_axis, &mut self.end_to_end[i].from_port);
            StreamOut::link(&mut self.m_axis, &mut self.end_to_end[i].to_user);
        }
        for i in 0..self.credit_for_acks.len() {
            self.credit_for_acks[i].clock.next = self.clock.val();
            self.credit_for_acks[i].read.next = self.beyond[i].freed.val();
            self.credit_for_acks[i].all_read.next = self.beyond[i].empty.val();
            self.credit_for_acks[i].swallowed.next = self.end_to_end[i].swallowed.val();
            self.credit_for_acks[i].offering.next = self.end_to_end[i].to_user.tvalid.val();
            self.flow.common.beyond.freed.next = self.credit_for_acks[i].freed.val();
            self.flow.common.beyond.empty.next = self.credit_for_acks[i].empty.val();
        }
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.flow.pool[i]);
        }
        for i in 0..self.return_delay.len() {
            self.flow.return_delay[i].next = self.return_delay[i].val();
        }

        self.stats.reset.next = self.resets.resetting.val();
        self.stats.tick.next = self.ticker.tick.val();
        FramingEvents::join(&mut self.framing.events, &mut self.stats.framing);
        LinkEvents::join(&mut self.control.events, &mut self.stats.link);
        FlowEvents::join(&mut self.flow.events, &mut self.stats.flow);
        CounterAccess::link(&mut self.counters, &mut self.stats.access);

        self.status.link_state.next = self.control.link_state.val().into();
        self.status.link_up.next = self.control.agreement.link_up.val();
        self.status.login_status.next = self.control.login_status.val().into();
        self.status.reset_cause.next = self.control.reset_cause.val().into();
        self.status.failure_cause.next = self.control.failure_cause.val().into();
        self.status.agreed_tx_credits.next = self.control.agreement.tx_credits.val();
        self.status.agreed_rx_credits.next = self.control.agreement.rx_credits.val();
        self.status.agreed_bb_sc_n.next = self.control.agreement.bb_sc_n.val();
        self.status.agreed_data_field_size.next = bit_cast::<12, 10>(self.control.permit.tx_data_words.val()) << 2;
        self.status.tx_credit_remaining.next = self.flow.balance.tx_remaining.val();
        self.status.rx_credit_remaining.next = self.flow.balance.rx_remaining.val();
        self.status.buffers_used.next = self.flow.balance.buffers_used.val();
        self.status.tx_waiting.next = self.flow.balance.waiting.val();
        self.status.longest_zero_credit_ticks.next = self.flow.balance.longest_spell.val();
        self.status.port_address.next = self.control.port_address.val();
        self.status.login_failure.next = bit_cast::<3, 2>(self.control.login_failure.val().into());
        self.status.login_reject.next = self.control.login_reject.val();
        for i in 0..self.notices.len() {
            self.notices[i].bb_sc_refused.next = self.control.bb_sc_refused.val();
            self.notices[i].plogi_bb_sc_n.next = self.control.plogi_bb_sc_n.val();
            self.notices[i].credit_loss.next = self.flow.events.credit_loss.val();
            self.notices[i].overrun.next = self.flow.events.overruns.val();
        }
    }
}
