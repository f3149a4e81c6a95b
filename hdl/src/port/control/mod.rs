//! Link states, login, the terms that they lead to, and the reasons to reset the link.

mod link;
mod login;
mod name_watch;
mod reset_causes;
mod terms;

use crate::prelude::*;

use super::bundles::{Agreement, ArrivalIn, BalanceIn, DepartureIn, FlowEventsIn, LinkEvents, LoginFrame, Permit};
use super::pins::PortSettings;
use crate::Width;
use crate::buffer::{FrameIn, FrameOut};
use crate::registers::{FailureCause, LinkState, LoginFailure, LoginStatus, ResetCause};
use link::Link;
use login::Login;
use reset_causes::ResetCauses;
use terms::Terms;

/// Brings the link up, logs in, and tells framing and flow what they may do and on what terms.
///
/// Arriving frames pass through with no delay; those of login come out as bad, so that flow drops
/// them and returns their credit. Reset enters OL1.
#[derive(LogicBlock, Default)]
pub(super) struct Control {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub setting: PortSettings,
    /// Strobe: reset the link, if it is up.
    pub link_reset: Signal<In, Bit>,
    /// The most credits that flow has buffers for.
    pub buffers: Signal<In, Bits<16>>,
    /// Flow can do BB_SC.
    pub recovers: Signal<In, Bit>,
    pub arrival: ArrivalIn,
    pub departure: DepartureIn,
    pub received: FrameIn,
    pub for_user: FrameOut,
    /// The last word of the user's beat that is going out.
    pub user_word: Signal<In, Bits<32>>,
    /// The user's frame ends with that beat, or stalls.
    pub user_ends: Signal<In, Bit>,
    /// The frame that starts in the next cycle may be delivered before it has ended.
    pub cut_through: Signal<Out, Bit>,
    pub login_frame: LoginFrame,
    pub login_grant: Signal<In, Bit>,
    pub permit: Permit,
    pub agreement: Agreement,
    pub balance: BalanceIn,
    pub flow_events: FlowEventsIn,
    pub events: LinkEvents,
    pub link_state: Signal<Out, LinkState>,
    pub reset_cause: Signal<Out, ResetCause>,
    pub failure_cause: Signal<Out, FailureCause>,
    pub login_status: Signal<Out, LoginStatus>,
    pub login_failure: Signal<Out, LoginFailure>,
    pub login_reject: Signal<Out, Bits<16>>,
    pub bb_sc_refused: Signal<Out, Bit>,
    pub port_address: Signal<Out, Bits<24>>,
    /// What a PLOGI or its accept should offer.
    pub plogi_bb_sc_n: Signal<Out, Bits<4>>,
    link: Link,
    login: Login,
    terms: Terms,
    causes: ResetCauses,
    up: DFF<Bit>,
    restart: DFF<Bit>,
    receiving: DFF<Bit>,
    uncounted: DFF<Bit>,
    live: DFF<Bit>,
    has_credit: DFF<Bit>,
    tx_home: DFF<Bit>,
    rx_home: DFF<Bit>,
}

impl Control {
    pub fn new(width: Width) -> Self {
        Self {
            arrival: width.into(),
            received: width.into(),
            for_user: width.into(),
            login_frame: width.into(),
            link: Link::new(width),
            login: Login::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Control {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, up, restart, receiving, uncounted, live, has_credit, tx_home, rx_home);
        clock!(self, clock, link, login, terms, causes);
        self.up.d.next = self.link.may_send.val() & self.login.settled.val();
        self.restart.d.next = !self.setting.online.val() | self.terms.changed.val() | self.login.start_again.val();
        self.receiving.d.next = self.link.open.val() | self.login.lingering.val();
        self.uncounted.d.next = !self.link.open.val() | self.login.reloading.val();
        self.live.d.next = self.link.open.val() & self.login.reloading.val();
        self.has_credit.d.next = self.balance.tx_remaining.val().any();
        self.tx_home.d.next = self.balance.tx_remaining.val() == self.terms.tx_credits.val();
        self.rx_home.d.next = self.balance.rx_remaining.val() == self.terms.rx_credits.val();

        self.link.reset.next = self.reset.val();
        self.link.tick.next = self.tick.val();
        self.link.r_t_tov.next = self.setting.r_t_tov.val();
        self.link.ols_time.next = self.setting.ols_time.val();
        self.link.drain_timeout.next = self.setting.drain_timeout.val();
        self.link.fill_arbff.next = self.setting.fill_arbff.val();
        ArrivalIn::link(&mut self.arrival, &mut self.link.arrival);
        self.link.go_offline.next = self.restart.q.val();
        self.link.start_reset.next = self.causes.start.val();
        self.link.buffer_empty.next = self.balance.empty.val();
        self.link.line_quiet.next = self.departure.quiet.val();
        self.link.stalled.next = self.login.stalled.val();
        LinkEvents::link(&mut self.events, &mut self.link.events);

        self.causes.reset.next = self.reset.val();
        self.causes.active.next = self.link.active.val();
        self.causes.logged_in.next = self.login.done.val();
        self.causes.link_reset.next = self.link.events.link_resets.val();
        self.causes.login.next = self.login.start_reset.val();
        self.causes.credit_loss.next = self.balance.credit_lost.val() & self.setting.reset_on_credit_loss.val();
        self.causes.overrun.next = self.flow_events.overruns.val() & self.setting.reset_on_overrun.val();
        self.causes.false_checkpoint.next = (self.flow_events.false_bb_scr.val() | self.flow_events.false_bb_scs.val())
            & self.setting.reset_on_false_checkpoint.val();
        self.causes.request.next = self.link_reset.val();

        self.terms.reset.next = self.reset.val();
        self.terms.buffers.next = self.buffers.val();
        self.terms.wanted_mode.next = self.setting.login_mode.val();
        self.terms.wanted_rx_credits.next = self.setting.rx_credits.val();
        self.terms.wanted_tx_credits.next = self.setting.tx_credits.val();
        self.terms.wanted_bb_sc_n.next = 0.into();
        if self.recovers.val() {
            self.terms.wanted_bb_sc_n.next = self.setting.bb_sc_n.val();
        }
        self.terms.wanted_data_field_size.next = self.setting.data_field_size.val();
        self.terms.port_name.next = self.setting.port_name.val();
        self.terms.node_name.next = self.setting.node_name.val();
        self.terms.link_offline.next = self.link.offline.val();
        self.terms.link_active.next = self.link.active.val();
        self.terms.adopt.next = self.login.adopt.val();
        self.terms.agreed.next = self.login.agreed.val();
        self.terms.bb_sc_refused.next = self.login.bb_sc_refused.val();
        self.terms.login_skipped.next = self.login.skipped.val();
        self.terms.plogi_settled.next = self.login.plogi_settled.val();
        self.terms.plogi_bb_sc_n.next = self.login.plogi_bb_sc_n.val();
        self.terms.peer_credits.next = self.login.peer_credits.val();
        self.terms.peer_bb_sc_n.next = self.login.peer_bb_sc_n.val();
        self.terms.peer_data_field_size.next = self.login.peer_data_field_size.val();

        self.login.reset.next = self.reset.val();
        self.login.tick.next = self.tick.val();
        self.login.timeout.next = self.setting.login_timeout.val();
        self.login.mode.next = self.terms.mode.val();
        self.login.ours.credits.next = self.terms.offered_credits.val();
        self.login.ours.bb_sc_n.next = self.terms.offered_bb_sc_n.val();
        self.login.ours.data_field_size.next = bit_cast::<12, 10>(self.terms.offered_data_words.val()) << 2;
        self.login.ours.port_name.next = self.setting.port_name.val();
        self.login.ours.node_name.next = self.setting.node_name.val();
        self.login.link_open.next = self.link.open.val();
        self.login.link_interrupted.next = self.link.interrupted.val();
        self.login.link_broken.next = self.link.broken.val();
        self.login.accept_unanswered.next = self.balance.accept_unanswered.val();
        self.login.overdue.next = self.link.overdue.val();
        self.login.has_credit.next = self.has_credit.q.val();
        self.login.credit_home.next =
            self.tx_home.q.val() & self.rx_home.q.val() & !self.balance.accept_unanswered.val();
        ArrivalIn::link(&mut self.arrival, &mut self.login.arrival);
        FrameIn::link(&mut self.received, &mut self.login.frame);
        LoginFrame::link(&mut self.login_frame, &mut self.login.sending);
        self.login.grant.next = self.login_grant.val();
        self.login.began.next = self.departure.sof.val() & self.departure.of_login.val();
        self.login.user_began.next = self.departure.sof.val() & !self.departure.of_login.val();
        self.login.user_word.next = self.user_word.val();
        self.login.user_ends.next = self.user_ends.val();
        self.login.counts_restart.next = self.terms.counts_restart.val();
        self.login.false_checkpoint.next = self.causes.false_checkpoint.val();

        for i in 0..self.received.data.words() {
            self.for_user.data[i].next = self.received.data[i].val();
        }
        for i in 0..self.received.half.words() {
            self.for_user.half[i].next = self.received.half[i].val();
            self.for_user.nearly[i].next = self.received.nearly[i].val();
        }
        self.for_user.first.next = self.received.first.val();
        self.for_user.last.next = self.received.last.val();
        self.for_user.good.next = self.received.good.val() & !self.login.withheld.val();

        self.permit.receive.next = self.receiving.q.val();
        self.permit.send.next = self.link.may_send.val();
        self.permit.send_user.next = self.login.user_may_send.val();
        self.permit.fill.next = self.link.fill.val();
        self.permit.rx_data_words.next = self.terms.offered_data_words.val();
        self.permit.tx_data_words.next = self.terms.tx_data_words.val();

        self.agreement.restart.next = self.uncounted.q.val();
        self.agreement.tx_credits.next = self.terms.tx_credits.val();
        self.agreement.rx_credits.next = self.terms.rx_credits.val();
        self.agreement.bb_sc_n.next = self.terms.bb_sc_n.val();
        self.agreement.live.next = self.live.q.val();
        self.agreement.buffers.next = self.terms.offered_credits.val();
        self.agreement.logged_in.next = self.login.done.val();
        self.agreement.link_up.next = self.up.q.val();
        self.agreement.is_e_port.next = self.login.is_e_port.val();
        self.agreement.link_down.next = self.link.down.val();
        self.cut_through.next = self.setting.cut_through.val() & !self.login.may_withhold.val();

        self.link_state.next = self.link.state.val();
        self.reset_cause.next = self.causes.cause.val();
        self.failure_cause.next = self.link.failure_cause.val();
        self.login_status.next = self.login.status.val();
        self.login_failure.next = self.login.failure.val();
        self.login_reject.next = self.login.reject.val();
        self.bb_sc_refused.next = self.login.bb_sc_refused.val();
        self.port_address.next = self.login.address.val();
        self.plogi_bb_sc_n.next = 0.into();
        if self.login.point_to_point.val() {
            self.plogi_bb_sc_n.next = self.terms.offered_bb_sc_n.val();
        }
    }
}
