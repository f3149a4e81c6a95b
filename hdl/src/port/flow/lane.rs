use crate::prelude::*;

use super::common::Common;
use super::congestion::Congestion;
use super::forecast::Forecast;
use super::torn_packet::TornPacket;
use crate::buffer::{FrameIn, HeadsInitiator, PoolInitiator, ReceiveBuffer};
use crate::guest::Guest;
use crate::interfaces::{StreamIn, StreamOut};
use crate::port::bundles::{Balance, DepartureIn, FlowEvents, Offer, ReceivedIn};
use crate::port::pins::PortSettings;
use crate::primitives::constant;
use crate::{CreditEngine, PortSpec};

/// One credit engine with its receive buffer and its time-outs. A port without lanes has one.
///
/// Latency: that of the engine and the buffer. Reset empties the buffer, and `restart` loads the credit.
#[derive(LogicBlock, Default)]
pub(super) struct Lane {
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
    pub pool: Vec<PoolInitiator>,
    pooled: Constant<Bit>,
    spares: Constant<Bit>,
    slots: Constant<Bits<16>>,
    wide: Wide,
    engine: CreditEngine,
    forecast: WideOnly<Forecast>,
    buffer: ReceiveBuffer,
    congestion: Congestion,
    guard: TornPacket,
    dropped: DFF<Bit>,
    /// The last credit stands for the buffer that our accept may still hold.
    reserved: DFF<Bit>,
    idle: Signal<Local, Bit>,
}

impl Lane {
    pub fn new(PortSpec { buffers, spares, pooled, width, guest, .. }: PortSpec) -> Self {
        let slots = buffers.get().into();
        Self {
            frame: width.into(),
            s_axis: width.into(),
            to_line: width.into(),
            m_axis: width.into(),
            pool: pooled.then(|| width.into()).into_iter().collect(),
            pooled: Constant::new(pooled),
            // A guest's buffer has a size of its own.
            spares: Constant::new(spares && !matches!(guest, Some(Guest::Buffer { .. }))),
            slots: constant(slots),
            wide: width.into(),
            forecast: width.into(),
            buffer: ReceiveBuffer::with_store(slots, pooled, width),
            guard: TornPacket::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, dropped, reserved);
        clock!(self, clock, engine, buffer, congestion, guard);
        self.guard.reset.next = self.common.reset.val();
        self.guard.warm.next = self.common.warm.val();
        StreamIn::link(&mut self.s_axis, &mut self.guard.source);
        StreamOut::link(&mut self.to_line, &mut self.guard.stream);

        // A share of a pool changes only while the link is down and the buffer empty.
        self.idle.next = self.common.agreement.link_down.val() & self.buffer.empty.val();
        self.buffer.reset.next = self.common.reset.val() | (self.pooled.val() & self.idle.val());
        self.buffer.warm.next = self.common.warm.val();
        self.buffer.limit.next = self.slots.val();
        self.buffer.cut_through.next = self.cut_through.val();
        FrameIn::link(&mut self.frame, &mut self.buffer.frame);
        StreamOut::link(&mut self.m_axis, &mut self.buffer.stream);
        for i in 0..self.pool.len() {
            HeadsInitiator::link(&mut self.pool[i].heads, &mut self.buffer.heads[i]);
            self.pool[i].wanted.next = self.common.setting.rx_credits.val();
            self.pool[i].idle.next = self.idle.val();
            self.buffer.owned[i].next = self.pool[i].owned.val();
            self.buffer.limit.next = self.pool[i].owned.val();
        }
        if !self.spares.val() {
            self.buffer.limit.next = self.common.agreement.buffers.val();
        }
        self.dropped.d.next = self.buffer.dropped.val();

        self.engine.reset.next = self.common.agreement.restart.val();
        self.engine.tx_credits.next = self.common.agreement.tx_credits.val();
        self.engine.rx_credits.next = self.common.agreement.rx_credits.val();
        self.engine.bb_sc_n.next = self.common.agreement.bb_sc_n.val();
        self.engine.frame_sent.next = self.departure.sof.val();
        self.engine.rrdy_sent.next = self.departure.rrdy.val();
        self.engine.bb_scs_sent.next = self.departure.bb_scs.val();
        self.engine.bb_scr_sent.next = self.departure.bb_scr.val();
        self.engine.frame_received.next = self.received.sof.val();
        self.engine.rrdy_received.next = self.received.rrdy.val();
        self.engine.bb_scs_received.next = self.received.bb_scs.val();
        self.engine.bb_scr_received.next = self.received.bb_scr.val();
        self.engine.buffer_freed.next =
            self.common.beyond.freed.val() | (self.buffer.freed.val() & !self.common.hands_over.val());
        self.engine.frame_dropped.next = self.dropped.q.val();
        self.reserved.d.next =
            self.received.accept_unanswered.val() & !self.engine.tx_credit_remaining.val().get_bits::<15>(1).any();

        self.congestion.clear.next = self.common.clear.val();
        self.congestion.tick.next = self.common.tick.val();
        PortSettings::link(&mut self.common.setting, &mut self.congestion.setting);
        self.congestion.is_e_port.next = self.common.agreement.is_e_port.val();
        self.congestion.link_up.next = self.common.agreement.link_up.val();
        self.congestion.exhausted.next = self.engine.tx_credit_exhausted.val() | self.reserved.q.val();
        self.congestion.frame_offered.next = self.departure.offered.val();
        self.congestion.line_free.next = self.departure.line_free.val();

        self.offer.frame_allowed.next = self.engine.frame_allowed.val() & !self.reserved.q.val();
        self.offer.rrdy_due.next = self.engine.rrdy_due.val();
        self.offer.by_lane.next = false;
        self.offer.lane.next = 0.into();
        self.offer.bb_scs_due.next = self.engine.bb_scs_due.val();
        self.offer.bb_scr_due.next = self.engine.bb_scr_due.val();
        self.offer.discard.next = self.congestion.discard.val();
        self.offer.more_due.next = false;
        if self.wide.val() {
            self.forecast.clock.next = self.clock.val();
            self.forecast.restart.next = self.common.agreement.restart.val();
            self.forecast.freed.next = self.engine.buffer_freed.val();
            self.forecast.dropped.next = self.dropped.q.val();
            self.forecast.resent.next = self.engine.bb_scs_credits_resent.val();
            self.forecast.engine_rrdy_due.next = self.engine.rrdy_due.val();
            self.forecast.engine_bb_scs_due.next = self.engine.bb_scs_due.val();
            self.forecast.engine_bb_scr_due.next = self.engine.bb_scr_due.val();
            self.forecast.rrdy_sent.next = self.departure.rrdy.val();
            self.forecast.bb_scs_sent.next = self.departure.bb_scs.val();
            self.forecast.bb_scr_sent.next = self.departure.bb_scr.val();
            self.engine.bb_scs_sent.next = self.engine.bb_scs_due.val();
            self.engine.bb_scr_sent.next = self.engine.bb_scr_due.val();
            self.offer.rrdy_due.next = self.forecast.rrdy_due.val();
            self.offer.more_due.next = self.forecast.more_due.val();
            self.offer.bb_scs_due.next = self.forecast.bb_scs_due.val();
            self.offer.bb_scr_due.next = self.forecast.bb_scr_due.val();
        }

        self.balance.tx_remaining.next = self.engine.tx_credit_remaining.val();
        self.balance.rx_remaining.next = self.engine.rx_credit_remaining.val();
        self.balance.buffers_used.next = self.buffer.used.val();
        self.balance.empty.next = self.buffer.empty.val() & self.common.beyond.empty.val();
        self.balance.accept_unanswered.next = self.received.accept_unanswered.val();
        self.balance.waiting.next = self.congestion.waiting.val();
        self.balance.longest_spell.next = self.congestion.longest_spell.val();
        self.balance.credit_lost.next = self.congestion.credit_lost.val();

        self.events.tx_transitions_to_zero.next = self.engine.tx_reached_zero.val();
        self.events.rx_transitions_to_zero.next = self.engine.rx_reached_zero.val();
        self.events.txwait_ticks.next = self.congestion.waited_tick.val();
        self.events.bb_scs_actions.next = self.engine.bb_scs_action.val();
        self.events.bb_scs_credits_resent.next = self.engine.bb_scs_credits_resent.val();
        self.events.bb_scr_actions.next = self.engine.bb_scr_action.val();
        self.events.bb_scr_credits_restored.next = self.engine.bb_scr_credits_restored.val();
        self.events.surplus_rrdy.next = self.engine.surplus_rrdy.val();
        self.events.false_bb_scs.next = self.engine.false_bb_scs.val() | self.received.false_bb_scs.val();
        self.events.false_bb_scr.next = self.engine.false_bb_scr.val() | self.received.false_bb_scr.val();
        self.events.overruns.next = self.buffer.overrun.val();
        self.events.frames_delivered.next = self.buffer.delivered.val();
        self.events.timeout_discards.next = self.departure.discarded.val();
        self.events.credit_loss.next = self.congestion.credit_loss.val();
    }
}
