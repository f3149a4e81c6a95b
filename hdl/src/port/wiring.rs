//! How a port's blocks are connected.

use crate::prelude::*;

use super::transmitter::SlotOut;
use super::{LaneStreams, Port};
use crate::buffer::{FrameOut, HeadsInitiator};
use crate::interfaces::{CounterAccess, LineRx, LineTx, StreamIn, StreamOut};

impl Logic for Port {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, resetting, inactive, up, restart, dropped);
        clock!(self, clock, ticker, decoder, deframer, buffer, engine, scheduler, encoder);
        clock!(self, clock, link, history, causes, terms, login, congestion, bank);
        self.resetting.d.next = self.reset.val();
        self.inactive.d.next = !self.link.active.val();
        self.up.d.next = self.link.may_send.val() & self.login.done.val();
        self.restart.d.next = !self.setting.online.val() | self.terms.changed.val() | self.login.start_again.val();
        self.ticker.restart.next = self.resetting.q.val();
        self.ticker.run.next = true;
        self.ticker.period.next = self.setting.tick_period.val();
        self.tick.next = self.ticker.tick.val();

        // Receiving. Until login is done, frames go to it and need no buffer.
        LineRx::link(&mut self.line_rx, &mut self.decoder.line);
        self.deframer.reset.next = self.resetting.q.val();
        self.deframer.accepting.next = !self.inactive.q.val();
        self.deframer.max_data_words.next = self.terms.offered_data_words.val();
        self.deframer.data.next = self.decoder.data.val();
        self.deframer.sof.next = self.decoder.sof.val();
        self.deframer.eof.next = self.decoder.eof.val();
        self.deframer.aborts.next = self.decoder.aborts.val();
        self.deframer.boundary.next = self.decoder.boundary.val();
        self.deframer.damaged.next = self.decoder.damaged.val();
        FrameOut::join(&mut self.deframer.frame, &mut self.login.frame);
        FrameOut::join(&mut self.deframer.frame, &mut self.buffer.frame);
        self.buffer.frame.first.next = self.deframer.frame.first.val() & self.login.done.val();
        self.buffer.reset.next = self.resetting.q.val();
        self.buffer.limit.next = self.terms.offered_credits.val();
        self.buffer.cut_through.next = self.setting.cut_through.val();
        StreamOut::link(&mut self.m_axis, &mut self.buffer.stream);
        self.dropped.d.next = self.buffer.dropped.val() | (self.deframer.frame.last.val() & !self.login.done.val());

        // Credit.
        self.engine.reset.next = self.inactive.q.val();
        self.engine.tx_credits.next = self.terms.tx_credits.val();
        self.engine.rx_credits.next = self.terms.rx_credits.val();
        self.engine.bb_sc_n.next = self.terms.bb_sc_n.val();
        self.engine.frame_sent.next = self.scheduler.slot.first.val();
        self.engine.rrdy_sent.next = self.scheduler.rrdy_sent.val();
        self.engine.bb_scs_sent.next = self.scheduler.bb_scs_sent.val();
        self.engine.bb_scr_sent.next = self.scheduler.bb_scr_sent.val();
        self.engine.frame_received.next = self.decoder.sof.val();
        self.engine.bb_scs_received.next = self.decoder.bb_scs.val();
        self.engine.rrdy_received.next = self.decoder.rrdy.val();
        self.engine.bb_scr_received.next = self.decoder.bb_scr.val();
        self.engine.buffer_freed.next = self.buffer.freed.val();
        self.engine.frame_dropped.next = self.dropped.q.val();

        // Sending.
        self.scheduler.reset.next = self.resetting.q.val();
        self.scheduler.enabled.next = self.link.may_send.val();
        self.scheduler.logged_in.next = self.login.done.val();
        self.scheduler.fill.next = self.link.fill.val();
        self.scheduler.max_data_words.next = self.terms.tx_data_words.val();
        StreamIn::link(&mut self.s_axis, &mut self.scheduler.user);
        self.scheduler.discard.next = self.congestion.discard.val();
        self.scheduler.login_request.next = self.login.request.val();
        self.scheduler.login_leading.next = self.login.leading.val();
        self.scheduler.login_data.next = self.login.data.val();
        self.scheduler.login_last.next = self.login.last.val();
        self.scheduler.frame_allowed.next = self.engine.frame_allowed.val();
        self.scheduler.rrdy_due.next = self.engine.rrdy_due.val();
        self.scheduler.bb_scs_due.next = self.engine.bb_scs_due.val();
        self.scheduler.bb_scr_due.next = self.engine.bb_scr_due.val();
        SlotOut::join(&mut self.scheduler.slot, &mut self.encoder.slot);
        LineTx::link(&mut self.line_tx, &mut self.encoder.line);

        self.congestion.clear.next = self.bank.cleared.val();
        self.congestion.tick.next = self.ticker.tick.val();
        self.congestion.tick_period.next = self.setting.tick_period.val();
        self.congestion.credit_loss_timeout.next = self.setting.credit_loss_timeout.val();
        self.congestion.congestion_drop_timeout.next = self.setting.congestion_drop_timeout.val();
        self.congestion.no_credit_drop_timeout.next = self.setting.no_credit_drop_timeout.val();
        self.congestion.is_e_port.next = self.login.is_e_port.val();
        self.congestion.link_up.next = self.up.q.val();
        self.congestion.exhausted.next = self.engine.tx_credit_exhausted.val();
        self.congestion.frame_offered.next = self.scheduler.offered.val();
        self.congestion.line_free.next = self.scheduler.line_free.val();

        // The link.
        self.link.reset.next = self.resetting.q.val();
        self.link.tick.next = self.ticker.tick.val();
        self.link.r_t_tov.next = self.setting.r_t_tov.val();
        self.link.ols_time.next = self.setting.ols_time.val();
        self.link.drain_timeout.next = self.setting.drain_timeout.val();
        self.link.fill_arbff.next = self.setting.fill_arbff.val();
        self.link.word.next = self.decoder.repeated.val();
        self.link.lit.next = self.decoder.lit.val();
        self.link.in_sync.next = self.decoder.in_sync.val();
        self.link.go_offline.next = self.restart.q.val();
        self.link.start_reset.next = self.causes.start.val();
        self.link.buffer_empty.next = self.buffer.empty.val();
        self.link.line_quiet.next = self.scheduler.quiet.val();

        self.history.reset.next = self.resetting.q.val();
        self.history.state.next = self.link.state.val();
        self.history.holding.next = self.link.holding.val();
        self.history.fill.next = self.link.fill.val();
        self.history.lit.next = self.decoder.lit.val();
        self.history.in_sync.next = self.decoder.in_sync.val();

        self.causes.reset.next = self.resetting.q.val();
        self.causes.active.next = self.link.active.val();
        self.causes.logged_in.next = self.login.done.val();
        self.causes.link_reset.next = self.history.link_reset.val();
        self.causes.login.next = self.login.start_reset.val();
        self.causes.credit_loss.next = self.congestion.credit_lost.val() & self.setting.reset_on_credit_loss.val();
        self.causes.overrun.next = self.buffer.overrun.val() & self.setting.reset_on_overrun.val();
        self.causes.false_checkpoint.next = (self.engine.false_bb_scr.val() | self.engine.false_bb_scs.val())
            & self.setting.reset_on_false_checkpoint.val();
        self.causes.request.next = self.link_reset.val();

        // Login.
        self.terms.reset.next = self.resetting.q.val();
        self.terms.buffers.next = self.buffers.val();
        self.terms.wanted_mode.next = self.setting.login_mode.val();
        self.terms.wanted_rx_credits.next = self.setting.rx_credits.val();
        self.terms.wanted_tx_credits.next = self.setting.tx_credits.val();
        self.terms.wanted_bb_sc_n.next = self.setting.bb_sc_n.val();
        self.terms.wanted_data_field_size.next = self.setting.data_field_size.val();
        self.terms.link_offline.next = self.link.offline.val();
        self.terms.link_active.next = self.link.active.val();
        self.terms.logged_in.next = self.login.done.val();
        self.terms.login_skipped.next = self.login.skipped.val();
        self.terms.peer_credits.next = self.login.peer_credits.val();
        self.terms.peer_bb_sc_n.next = self.login.peer_bb_sc_n.val();
        self.terms.peer_data_field_size.next = self.login.peer_data_field_size.val();

        self.login.reset.next = self.resetting.q.val();
        self.login.tick.next = self.ticker.tick.val();
        self.login.timeout.next = self.setting.login_timeout.val();
        self.login.mode.next = self.terms.mode.val();
        self.login.credits.next = self.terms.offered_credits.val();
        self.login.bb_sc_n.next = self.terms.offered_bb_sc_n.val();
        self.login.data_field_size.next = bit_cast::<12, 10>(self.terms.offered_data_words.val()) << 2;
        self.login.port_name.next = self.setting.port_name.val();
        self.login.node_name.next = self.setting.node_name.val();
        self.login.link_active.next = self.link.active.val();
        self.login.link_down.next = self.link.down.val();
        self.login.grant.next = self.scheduler.login_grant.val();

        // Counters.
        self.bank.reset.next = self.resetting.q.val();
        CounterAccess::link(&mut self.counters, &mut self.bank.access);
        self.bank.events.frames_in.next = self.deframer.frame.first.val().into();
        self.bank.events.frames_out.next = self.scheduler.slot.first.val().into();
        self.bank.events.bytes_in.next = bit_cast::<3, 1>(self.deframer.counted.val().into()) << 2;
        self.bank.events.bytes_out.next = bit_cast::<3, 1>(self.scheduler.slot.in_frame.val().into()) << 2;
        self.bank.events.tx_transitions_to_zero.next = self.engine.tx_reached_zero.val().into();
        self.bank.events.rx_transitions_to_zero.next = self.engine.rx_reached_zero.val().into();
        self.bank.events.txwait_ticks.next = self.congestion.waited_tick.val().into();
        self.bank.events.elapsed_ticks.next = self.ticker.tick.val().into();
        self.bank.events.bb_scs_actions.next = self.engine.bb_scs_action.val().into();
        self.bank.events.bb_scs_credits_resent.next = self.engine.bb_scs_credits_resent.val();
        self.bank.events.bb_scr_actions.next = self.engine.bb_scr_action.val().into();
        self.bank.events.bb_scr_credits_restored.next = self.engine.bb_scr_credits_restored.val();
        self.bank.events.credit_excess.next = bit_cast::<2, 1>(self.engine.false_bb_scs.val().into())
            + (self.engine.surplus_rrdy.val() | self.engine.false_bb_scr.val());
        self.bank.events.overruns.next = self.buffer.overrun.val().into();
        self.bank.events.frames_delivered.next = self.buffer.delivered.val().into();
        self.bank.events.elapsed_cycles.next = 1.into();
        self.bank.events.crc_errors.next = self.deframer.crc_error.val().into();
        self.bank.events.too_long.next = self.deframer.too_long.val().into();
        self.bank.events.too_short.next = self.deframer.too_short.val().into();
        self.bank.events.unterminated.next = self.deframer.unterminated.val().into();
        self.bank.events.aborted_in.next = self.deframer.aborted.val().into();
        self.bank.events.aborted_out.next =
            bit_cast::<2, 1>(self.encoder.aborted.val().into()) + self.scheduler.refused.val();
        self.bank.events.timeout_discards.next = self.scheduler.discarded.val().into();
        self.bank.events.invalid_words.next = self.decoder.invalid.val().into();
        self.bank.events.credit_loss.next = self.congestion.credit_loss.val().into();
        self.bank.events.link_resets.next = self.history.link_reset.val().into();
        self.bank.events.link_failures.next = self.history.link_failure.val().into();
        self.bank.events.sync_losses.next = self.history.sync_loss.val().into();
        self.bank.events.signal_losses.next = self.history.signal_loss.val().into();
        self.bank.events.protocol_errors.next = self.history.protocol_error.val().into();
        self.bank.events.nos_in.next = self.link.received.val().get_bits::<1>(1);
        self.bank.events.ols_in.next = self.link.received.val().get_bits::<1>(2);
        self.bank.events.lr_in.next = self.link.received.val().get_bits::<1>(3);
        self.bank.events.lrr_in.next = self.link.received.val().get_bits::<1>(4);
        self.bank.events.nos_out.next = self.history.sent.val().get_bits::<1>(0);
        self.bank.events.ols_out.next = self.history.sent.val().get_bits::<1>(1);
        self.bank.events.lr_out.next = self.history.sent.val().get_bits::<1>(2);
        self.bank.events.lrr_out.next = self.history.sent.val().get_bits::<1>(3);

        self.status.link_state.next = self.link.state.val().into();
        self.status.link_up.next = self.up.q.val();
        self.status.login_status.next = self.login.status.val().into();
        self.status.reset_cause.next = self.causes.cause.val().into();
        self.status.failure_cause.next = self.history.failure_cause.val().into();
        self.status.agreed_tx_credits.next = self.terms.tx_credits.val();
        self.status.agreed_rx_credits.next = self.terms.rx_credits.val();
        self.status.agreed_bb_sc_n.next = self.terms.bb_sc_n.val();
        self.status.agreed_data_field_size.next = bit_cast::<12, 10>(self.terms.tx_data_words.val()) << 2;
        self.status.tx_credit_remaining.next = self.engine.tx_credit_remaining.val();
        self.status.rx_credit_remaining.next = self.engine.rx_credit_remaining.val();
        self.status.buffers_used.next = self.buffer.used.val();
        self.status.tx_waiting.next = self.congestion.waiting.val();
        self.status.longest_zero_credit_ticks.next = self.congestion.longest_spell.val();

        // Build options override the wiring above.
        for i in 0..self.delay.len() {
            self.delay[i].clock.next = self.clock.val();
            self.delay[i].reset.next = self.inactive.q.val();
            self.delay[i].delay.next = self.return_delay[i].val();
            self.delay[i].rrdy_in.next = self.decoder.rrdy.val();
            self.delay[i].bb_scr_in.next = self.decoder.bb_scr.val();
            self.engine.rrdy_received.next = self.delay[i].rrdy_out.val();
            self.engine.bb_scr_received.next = self.delay[i].bb_scr_out.val();
        }
        for i in 0..self.pool.len() {
            HeadsInitiator::link(&mut self.pool[i].heads, &mut self.buffer.heads[i]);
            self.pool[i].wanted.next = self.setting.rx_credits.val();
            self.pool[i].idle.next = self.link.down.val() & self.buffer.empty.val();
            self.buffer.reset.next = self.resetting.q.val() | (self.link.down.val() & self.buffer.empty.val());
            self.buffer.owned[i].next = self.pool[i].owned.val();
            self.terms.buffers.next = self.pool[i].owned.val();
        }
        for i in 0..self.lanes.len() {
            // The port's own engine serves only the login.
            self.engine.reset.next = self.inactive.q.val() | self.login.done.val();
            self.terms.wanted_bb_sc_n.next = 0.into();
            self.buffer.frame.first.next = false;
            self.buffer.stream.tready.next = false;
            self.lanes[i].clock.next = self.clock.val();
            self.lanes[i].setting.reset.next = self.resetting.q.val();
            self.lanes[i].setting.active.next = !self.inactive.q.val() & self.login.done.val();
            self.lanes[i].setting.link_up.next = self.up.q.val();
            self.lanes[i].setting.tick.next = self.ticker.tick.val();
            self.lanes[i].setting.tx_credits.next = self.terms.tx_credits.val();
            self.lanes[i].setting.rx_credits.next = self.terms.offered_credits.val();
            self.lanes[i].setting.cut_through.next = self.setting.cut_through.val();
            self.lanes[i].setting.is_e_port.next = self.login.is_e_port.val();
            self.lanes[i].setting.credit_loss_timeout.next = self.setting.credit_loss_timeout.val();
            self.lanes[i].setting.congestion_drop_timeout.next = self.setting.congestion_drop_timeout.val();
            self.lanes[i].setting.no_credit_drop_timeout.next = self.setting.no_credit_drop_timeout.val();

            StreamIn::link(&mut self.s_axis, &mut self.lanes[i].s_axis);
            StreamOut::link(&mut self.m_axis, &mut self.lanes[i].m_axis);
            FrameOut::join(&mut self.deframer.frame, &mut self.lanes[i].frame);
            self.lanes[i].frame.first.next = self.deframer.frame.first.val() & self.login.done.val();
            self.lanes[i].word.next = self.decoder.data.val();
            self.lanes[i].word_is_set.next = self.decoder.ordered.val();
            StreamOut::join(&mut self.lanes[i].stream, &mut self.scheduler.user);
            self.scheduler.frame_allowed.next = self.engine.frame_allowed.val() | self.lanes[i].frame_allowed.val();
            self.scheduler.rrdy_due.next = self.engine.rrdy_due.val() | self.lanes[i].ready_due.val();
            self.scheduler.discard.next = self.lanes[i].discard.val();
            self.lanes[i].frame_sent.next = self.scheduler.slot.first.val();
            self.lanes[i].ready_sent.next = self.scheduler.rrdy_sent.val();
            self.lanes[i].scheduler_discarded.next = self.scheduler.discarded.val();
            LineTx::join(&mut self.encoder.line, &mut self.lanes[i].encoded);
            LineTx::link(&mut self.line_tx, &mut self.lanes[i].line);

            self.congestion.exhausted.next = self.lanes[i].events.starved.val();
            self.congestion.frame_offered.next = self.lanes[i].events.starved.val();
            self.link.buffer_empty.next = !self.lanes[i].events.occupied.val();
            self.causes.credit_loss.next =
                self.lanes[i].events.credit_lost.val() & self.setting.reset_on_credit_loss.val();
            self.causes.overrun.next = self.lanes[i].events.overrun.val() & self.setting.reset_on_overrun.val();
            self.bank.events.tx_transitions_to_zero.next = self.lanes[i].events.tx_reached_zero.val().into();
            self.bank.events.rx_transitions_to_zero.next = self.lanes[i].events.rx_reached_zero.val().into();
            self.bank.events.credit_excess.next = self.lanes[i].events.surplus.val();
            self.bank.events.overruns.next = self.lanes[i].events.overrun.val().into();
            self.bank.events.frames_delivered.next = self.lanes[i].events.delivered.val().into();
            self.bank.events.timeout_discards.next = self.lanes[i].events.discarded.val().into();
            self.bank.events.credit_loss.next = self.lanes[i].events.credit_loss.val().into();
            self.bank.events.invalid_words.next =
                (self.decoder.invalid.val() & !self.lanes[i].events.understood.val()).into();
            self.status.tx_credit_remaining.next = self.lanes[i].tx_remaining.val();
            self.status.rx_credit_remaining.next = self.lanes[i].rx_remaining.val();
            self.status.buffers_used.next = self.lanes[i].used.val();
        }
        for lane in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[lane], &mut self.lanes[0].further[lane]);
        }
    }
}
