//! Login: how two ports learn each other's credits.

mod frames;
mod parser;
mod sender;
mod terms;

use crate::prelude::*;

use crate::buffer::FrameIn;
use crate::primitives::{Const, Timer};
use crate::registers::{LoginMode, LoginStatus};
use parser::Parser;
use sender::Sender;
pub(super) use terms::Terms;

/// Exchanges login frames on an active link.
///
/// The port whose request is accepted starts a link reset, and that reset completes the login at
/// both ends, so their checkpoint counters start together. When ELPs cross, the one with the higher
/// switch name is accepted; with equal names, as on a loopback, both are. A login that is not done in
/// time starts again from offline, since only that is sure to end the peer's half of it too.
/// Reset, like a link that is down, ends a login.
#[derive(LogicBlock, Default)]
pub(super) struct Login {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub timeout: Signal<In, Bits<24>>,
    pub mode: Signal<In, Bits<3>>,
    pub credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub data_field_size: Signal<In, Bits<12>>,
    pub port_name: Signal<In, Bits<64>>,
    pub node_name: Signal<In, Bits<64>>,
    pub link_active: Signal<In, Bit>,
    pub link_down: Signal<In, Bit>,
    pub frame: FrameIn,
    pub request: Signal<Out, Bit>,
    pub grant: Signal<In, Bit>,
    pub leading: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<32>>,
    pub last: Signal<Out, Bit>,
    pub start_reset: Signal<Out, Bit>,
    pub start_again: Signal<Out, Bit>,
    /// Changes only while the link is not active.
    pub done: Signal<Out, Bit>,
    /// The mode is one without login.
    pub skipped: Signal<Out, Bit>,
    pub is_e_port: Signal<Out, Bit>,
    pub status: Signal<Out, LoginStatus>,
    pub peer_credits: Signal<Out, Bits<16>>,
    pub peer_bb_sc_n: Signal<Out, Bits<4>>,
    pub peer_data_field_size: Signal<Out, Bits<12>>,
    e_mode: Const<3, { LoginMode::EPort as u64 }>,
    n_mode: Const<3, { LoginMode::NPort as u64 }>,
    np_mode: Const<3, { LoginMode::NpPort as u64 }>,
    f_mode: Const<3, { LoginMode::FPort as u64 }>,
    elp: Const<3, { frames::ELP }>,
    ack_of_request: Const<3, { frames::ACK_OF_REQUEST }>,
    sw_acc: Const<3, { frames::SW_ACC }>,
    ack_of_accept: Const<3, { frames::ACK_OF_ACCEPT }>,
    flogi: Const<3, { frames::FLOGI }>,
    flogi_npiv: Const<3, { frames::FLOGI_NPIV }>,
    ls_acc_of_n_port: Const<3, { frames::LS_ACC_OF_N_PORT }>,
    ls_acc_of_f_port: Const<3, { frames::LS_ACC_OF_F_PORT }>,
    parser: Parser,
    sender: Sender,
    timer: Timer,
    e_port: DFF<Bit>,
    f_port: DFF<Bit>,
    asks: DFF<Bit>,
    listening: DFF<Bit>,
    owes_request: DFF<Bit>,
    owes_request_ack: DFF<Bit>,
    owes_accept: DFF<Bit>,
    owes_accept_ack: DFF<Bit>,
    /// The next frame to send, and a bit for which of the four above it settles.
    next_frame: DFF<Bits<3>>,
    next_debt: DFF<Bits<4>>,
    wants_line: DFF<Bit>,
    starting: DFF<Bit>,
    no_credits: DFF<Bit>,
    asked: DFF<Bit>,
    accepted: DFF<Bit>,
    has_terms: DFF<Bit>,
    agreed: DFF<Bit>,
    finished: DFF<Bit>,
    timing: DFF<Bit>,
    logged_in: DFF<Bit>,
    outcome: DFF<LoginStatus>,
    owes: Signal<Local, Bit>,
}

impl Logic for Login {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, e_port, f_port, asks, listening, owes_request, owes_request_ack, owes_accept);
        dff_setup!(self, clock, owes_accept_ack, next_frame, next_debt, wants_line, starting, no_credits, asked);
        dff_setup!(self, clock, accepted, has_terms, agreed, finished, timing, logged_in, outcome);
        clock!(self, clock, parser, sender, timer);
        self.parser.enabled.next = self.listening.q.val();
        self.parser.is_e_port.next = self.e_port.q.val();
        self.parser.node_name.next = self.node_name.val();
        self.parser.keep_terms.next = self.has_terms.q.val();
        self.parser.keep_request.next = self.asked.q.val();
        self.parser.keep_accept.next = self.accepted.q.val();
        FrameIn::link(&mut self.frame, &mut self.parser.frame);

        self.sender.reset.next = self.reset.val();
        self.sender.start.next = self.starting.q.val();
        self.sender.frame.next = self.next_frame.q.val();
        self.sender.credits.next = self.credits.val();
        self.sender.bb_sc_n.next = self.bb_sc_n.val();
        self.sender.data_field_size.next = self.data_field_size.val();
        self.sender.port_name.next = self.port_name.val();
        self.sender.node_name.next = self.node_name.val();
        self.sender.request_sequence.next = self.parser.request_sequence.val();
        self.sender.request_ox_id.next = self.parser.request_ox_id.val();
        self.sender.accept_sequence.next = self.parser.accept_sequence.val();
        self.sender.accept_rx_id.next = self.parser.accept_rx_id.val();

        self.timer.tick.next = self.tick.val();
        self.timer.run.next = self.timing.q.val();
        self.timer.limit.next = self.timeout.val();

        self.owes.next = self.owes_request.q.val()
            | self.owes_request_ack.q.val()
            | self.owes_accept.q.val()
            | self.owes_accept_ack.q.val();
        self.listening.d.next = self.link_active.val() & !self.logged_in.q.val();
        if self.listening.q.val() {
            self.timing.d.next = self.asks.q.val() | self.asked.q.val();
            self.no_credits.d.next = !self.parser.credits.val().any();
            self.wants_line.d.next = self.owes.val() & !self.sender.busy.val() & !self.starting.q.val();
            self.starting.d.next = self.grant.val() & !self.sender.busy.val() & !self.starting.q.val();
            self.finished.d.next = self.accepted.q.val() & !self.owes.val() & !self.sender.busy.val();

            if self.owes_request.q.val() {
                self.next_debt.d.next = 1.into();
                self.next_frame.d.next = self.flogi.val();
                if self.e_port.q.val() {
                    self.next_frame.d.next = self.elp.val();
                } else if self.mode.val() == self.np_mode.val() {
                    self.next_frame.d.next = self.flogi_npiv.val();
                }
            } else if self.owes_request_ack.q.val() {
                self.next_debt.d.next = 2.into();
                self.next_frame.d.next = self.ack_of_request.val();
            } else if self.owes_accept.q.val() {
                self.next_debt.d.next = 4.into();
                self.next_frame.d.next = self.ls_acc_of_n_port.val();
                if self.e_port.q.val() {
                    self.next_frame.d.next = self.sw_acc.val();
                } else if self.f_port.q.val() {
                    self.next_frame.d.next = self.ls_acc_of_f_port.val();
                }
            } else {
                self.next_debt.d.next = 8.into();
                self.next_frame.d.next = self.ack_of_accept.val();
            }
            if self.starting.q.val() {
                self.owes_request.d.next = false;
                self.owes_request_ack.d.next = self.owes_request_ack.q.val() & !self.next_debt.q.val().get_bit(1);
                self.owes_accept.d.next = self.owes_accept.q.val() & !self.next_debt.q.val().get_bit(2);
                self.owes_accept_ack.d.next = self.owes_accept_ack.q.val() & !self.next_debt.q.val().get_bit(3);
                self.agreed.d.next = self.agreed.q.val() | self.next_debt.q.val().get_bit(2);
            }

            if self.parser.request.val() & !self.asked.q.val() {
                self.asked.d.next = true;
                self.owes_request_ack.d.next = self.e_port.q.val();
                if !self.no_credits.q.val() & !(self.e_port.q.val() & self.parser.outranked.val()) {
                    self.owes_accept.d.next = true;
                    self.has_terms.d.next = true;
                }
            }
            if self.parser.accept.val() & self.asks.q.val() & !self.accepted.q.val() & !self.no_credits.q.val() {
                self.accepted.d.next = true;
                self.owes_accept_ack.d.next = self.e_port.q.val();
                self.has_terms.d.next = true;
                self.agreed.d.next = true;
            }
            if (self.parser.request.val() | self.parser.accept.val()) & self.no_credits.q.val() {
                self.outcome.d.next = LoginStatus::ZeroCredits;
            } else if self.timer.expired.val() & (self.outcome.q.val() == LoginStatus::Waiting) {
                self.outcome.d.next = LoginStatus::TimedOut;
            }
        } else {
            self.owes_request.d.next = self.asks.q.val();
            self.owes_request_ack.d.next = false;
            self.owes_accept.d.next = false;
            self.owes_accept_ack.d.next = false;
            self.wants_line.d.next = false;
            self.starting.d.next = false;
            self.asked.d.next = false;
            self.accepted.d.next = false;
            self.has_terms.d.next = false;
            self.agreed.d.next = false;
            self.finished.d.next = false;
            self.timing.d.next = false;
            if self.logged_in.q.val() & self.link_active.val() {
                self.outcome.d.next = LoginStatus::Done;
            } else if self.link_down.val() & (self.outcome.q.val() == LoginStatus::Done) {
                self.outcome.d.next = LoginStatus::Waiting;
            }
        }

        self.skipped.next = !self.asks.q.val() & !self.f_port.q.val();
        if self.link_down.val() {
            self.e_port.d.next = self.mode.val() == self.e_mode.val();
            self.f_port.d.next = self.mode.val() == self.f_mode.val();
            self.asks.d.next = (self.mode.val() == self.e_mode.val())
                | (self.mode.val() == self.n_mode.val())
                | (self.mode.val() == self.np_mode.val());
            self.logged_in.d.next = self.skipped.val();
        } else if !self.link_active.val() & self.agreed.q.val() {
            self.logged_in.d.next = true;
        }
        if self.reset.val() {
            self.outcome.d.next = LoginStatus::Waiting;
        }

        self.request.next = self.wants_line.q.val();
        self.leading.next = self.sender.leading.val();
        self.data.next = self.sender.data.val();
        self.last.next = self.sender.last.val();
        self.start_reset.next = self.finished.q.val();
        self.start_again.next = self.timer.expired.val();
        self.done.next = self.logged_in.q.val();
        self.is_e_port.next = self.e_port.q.val();
        self.status.next = self.outcome.q.val();
        self.peer_credits.next = self.parser.credits.val();
        self.peer_bb_sc_n.next = self.parser.bb_sc_n.val();
        self.peer_data_field_size.next = self.parser.data_field_size.val();
    }
}
