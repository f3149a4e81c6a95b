use crate::prelude::*;

use super::LaneSettings;
use crate::CreditEngine;
use crate::buffer::{FrameIn, ReceiveBuffer};
use crate::interfaces::StreamOut;
use crate::port::congestion::Congestion;

/// One lane's credit, receive buffer and time-outs. It has no BB_SC.
#[derive(LogicBlock)]
pub(super) struct Lane {
    pub clock: Signal<In, Clock>,
    pub setting: LaneSettings,
    pub frame: FrameIn,
    pub stream: StreamOut,
    pub frame_offered: Signal<In, Bit>,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub discard: Signal<Out, Bit>,
    pub ready_due: Signal<Out, Bit>,
    pub ready_sent: Signal<In, Bit>,
    pub ready_received: Signal<In, Bit>,
    /// Strobes and levels that the port takes from all lanes together, in the order of [`super::LaneEvents`].
    pub flags: Signal<Out, Bits<8>>,
    pub delivered: Signal<Out, Bit>,
    pub tx_remaining: Signal<Out, Bits<16>>,
    pub rx_remaining: Signal<Out, Bits<16>>,
    pub used: Signal<Out, Bits<16>>,
    engine: CreditEngine,
    buffer: ReceiveBuffer,
    congestion: Congestion,
}

impl Lane {
    pub fn new(buffers: usize) -> Self {
        Self {
            clock: Signal::default(),
            setting: LaneSettings::default(),
            frame: FrameIn::default(),
            stream: StreamOut::default(),
            frame_offered: Signal::default(),
            frame_allowed: Signal::default(),
            frame_sent: Signal::default(),
            discard: Signal::default(),
            ready_due: Signal::default(),
            ready_sent: Signal::default(),
            ready_received: Signal::default(),
            flags: Signal::default(),
            delivered: Signal::default(),
            tx_remaining: Signal::default(),
            rx_remaining: Signal::default(),
            used: Signal::default(),
            engine: CreditEngine::default(),
            buffer: ReceiveBuffer::new(buffers),
            congestion: Congestion::default(),
        }
    }
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, engine, buffer, congestion);
        self.buffer.reset.next = self.setting.reset.val();
        self.buffer.limit.next = self.setting.rx_credits.val();
        self.buffer.cut_through.next = self.setting.cut_through.val();
        FrameIn::link(&mut self.frame, &mut self.buffer.frame);
        StreamOut::link(&mut self.stream, &mut self.buffer.stream);

        self.engine.reset.next = !self.setting.active.val();
        self.engine.tx_credits.next = self.setting.tx_credits.val();
        self.engine.rx_credits.next = self.setting.rx_credits.val();
        self.engine.bb_sc_n.next = 0.into();
        self.engine.frame_sent.next = self.frame_sent.val();
        self.engine.rrdy_sent.next = self.ready_sent.val();
        self.engine.bb_scs_sent.next = false;
        self.engine.bb_scr_sent.next = false;
        self.engine.frame_received.next = self.frame.first.val();
        self.engine.rrdy_received.next = self.ready_received.val();
        self.engine.bb_scs_received.next = false;
        self.engine.bb_scr_received.next = false;
        self.engine.buffer_freed.next = self.buffer.freed.val();
        self.engine.frame_dropped.next = self.buffer.dropped.val();

        self.congestion.clear.next = false;
        self.congestion.tick.next = self.setting.tick.val();
        self.congestion.tick_period.next = 0.into();
        self.congestion.credit_loss_timeout.next = self.setting.credit_loss_timeout.val();
        self.congestion.congestion_drop_timeout.next = self.setting.congestion_drop_timeout.val();
        self.congestion.no_credit_drop_timeout.next = self.setting.no_credit_drop_timeout.val();
        self.congestion.is_e_port.next = self.setting.is_e_port.val();
        self.congestion.link_up.next = self.setting.link_up.val();
        self.congestion.exhausted.next = self.engine.tx_credit_exhausted.val();
        self.congestion.frame_offered.next = self.frame_offered.val();
        self.congestion.line_free.next = true;

        self.frame_allowed.next = self.engine.frame_allowed.val();
        self.discard.next = self.congestion.discard.val();
        self.ready_due.next = self.engine.rrdy_due.val();
        self.delivered.next = self.buffer.delivered.val();
        self.tx_remaining.next = self.engine.tx_credit_remaining.val();
        self.rx_remaining.next = self.engine.rx_credit_remaining.val();
        self.used.next = self.buffer.used.val();
        self.flags.next = bit_cast::<8, 1>(self.engine.tx_reached_zero.val().into())
            .replace_bit(1, self.engine.rx_reached_zero.val())
            .replace_bit(2, self.engine.surplus_rrdy.val())
            .replace_bit(3, self.buffer.overrun.val())
            .replace_bit(4, self.congestion.credit_loss.val())
            .replace_bit(5, self.congestion.credit_lost.val())
            .replace_bit(6, self.congestion.waiting.val())
            .replace_bit(7, !self.buffer.empty.val());
    }
}
