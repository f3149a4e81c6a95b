use crate::prelude::*;

use super::frames;
use crate::Width;
use crate::port::bundles::LoginFrame;
use crate::primitives::Const;
use crate::service::{Echo, OwnParameters, Sender};

/// The frames that login owes, sent one at a time.
///
/// A debt is a bit: from bit 0, the ACK of a reply, our request, the ACK of a request, and the answer
/// to it. They go in that order, and each stands until its frame has gone whole.
/// Latency: 2 cycles from a debt to the request for the line. Reset abandons a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Outbox {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub ours: OwnParameters,
    pub echo: Echo,
    pub generation: Signal<In, Bits<4>>,
    pub is_e_port: Signal<In, Bit>,
    pub is_f_port: Signal<In, Bit>,
    pub asks_for_npiv: Signal<In, Bit>,
    /// Strobes: new debts.
    pub owe: Signal<In, Bits<4>>,
    /// Cancels the others.
    pub forget: Signal<In, Bit>,
    /// The answer is decided, and may go.
    pub answer_ready: Signal<In, Bit>,
    /// It is a reject, for the flow control mode.
    pub refuses_mode: Signal<In, Bit>,
    /// It is a reject, since our own ELP stands.
    pub refuses_crossing: Signal<In, Bit>,
    pub debts: Signal<Out, Bits<4>>,
    pub sending: LoginFrame,
    pub grant: Signal<In, Bit>,
    /// Strobe: the frame's SOF is going out.
    pub began: Signal<In, Bit>,
    /// From the grant to the EOF.
    pub busy: Signal<Out, Bit>,
    /// While `busy`: the debt that the frame settles.
    pub settling: Signal<Out, Bits<4>>,
    /// While `busy`: it is an accept.
    pub is_accept: Signal<Out, Bit>,
    elp: Const<9, { frames::ELP }>,
    sw_acc: Const<9, { frames::SW_ACC }>,
    sw_rjt_crossing: Const<9, { frames::SW_RJT_CROSSING }>,
    sw_rjt_flow_control: Const<9, { frames::SW_RJT_FLOW_CONTROL }>,
    ack_of_elp: Const<9, { frames::ACK_OF_ELP }>,
    ack_of_reply: Const<9, { frames::ACK_OF_REPLY }>,
    flogi: Const<9, { frames::FLOGI }>,
    flogi_npiv: Const<9, { frames::FLOGI_NPIV }>,
    ls_acc_of_n_port: Const<9, { frames::LS_ACC_OF_N_PORT }>,
    ls_acc_of_f_port: Const<9, { frames::LS_ACC_OF_F_PORT }>,
    ack_of_flogi: Const<9, { frames::ACK_OF_FLOGI }>,
    sender: Sender,
    owed: DFF<Bits<4>>,
    /// The next frame to send, and the debt that it settles.
    template: DFF<Bits<9>>,
    debt: DFF<Bits<4>>,
    accepting: DFF<Bit>,
    wants_line: DFF<Bit>,
    starting: DFF<Bit>,
    on_line: DFF<Bit>,
    idle: Signal<Local, Bit>,
    due: Signal<Local, Bit>,
    ending: Signal<Local, Bit>,
}

impl Outbox {
    pub fn new(width: Width) -> Self {
        Self { sending: width.into(), sender: Sender::new(&frames::templates(), width), ..Self::default() }
    }
}

impl Logic for Outbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owed, template, debt, accepting, wants_line, starting, on_line);
        clock!(self, clock, sender);
        self.sender.reset.next = self.reset.val();
        self.sender.start.next = self.starting.q.val();
        self.sender.template.next = self.template.q.val();
        self.sender.generation.next = self.generation.val();
        self.sender.asking.next = self.debt.q.val().get_bit(1);
        OwnParameters::link(&mut self.ours, &mut self.sender.ours);
        Echo::link(&mut self.echo, &mut self.sender.echo);

        self.ending.next = self.sender.last.val();
        for i in 1..self.sender.last.words() {
            self.ending.next = self.sender.last.val() | self.sender.last[i].val();
        }
        self.idle.next = !self.sender.busy.val() & !self.starting.q.val();
        self.due.next =
            self.owed.q.val().get_bits::<3>(0).any() | (self.owed.q.val().get_bit(3) & self.answer_ready.val());
        self.wants_line.d.next = self.idle.val() & self.due.val();
        self.starting.d.next = self.idle.val() & self.grant.val();
        self.on_line.d.next = self.began.val() | (self.on_line.q.val() & self.sender.busy.val());
        if self.idle.val() & self.due.val() {
            self.accepting.d.next = false;
            if self.owed.q.val().get_bit(0) {
                self.debt.d.next = 1.into();
                self.template.d.next = self.ack_of_reply.val();
            } else if self.owed.q.val().get_bit(1) {
                self.debt.d.next = 2.into();
                self.template.d.next = self.flogi.val();
                if self.is_e_port.val() {
                    self.template.d.next = self.elp.val();
                } else if self.asks_for_npiv.val() {
                    self.template.d.next = self.flogi_npiv.val();
                }
            } else if self.owed.q.val().get_bit(2) {
                self.debt.d.next = 4.into();
                self.template.d.next = self.ack_of_flogi.val();
                if self.is_e_port.val() {
                    self.template.d.next = self.ack_of_elp.val();
                }
            } else {
                self.debt.d.next = 8.into();
                self.accepting.d.next = !self.refuses_mode.val() & !self.refuses_crossing.val();
                self.template.d.next = self.ls_acc_of_n_port.val();
                if self.refuses_mode.val() {
                    self.template.d.next = self.sw_rjt_flow_control.val();
                } else if self.refuses_crossing.val() {
                    self.template.d.next = self.sw_rjt_crossing.val();
                } else if self.is_e_port.val() {
                    self.template.d.next = self.sw_acc.val();
                } else if self.is_f_port.val() {
                    self.template.d.next = self.ls_acc_of_f_port.val();
                }
            }
        }
        self.owed.d.next = self.owed.q.val() | self.owe.val();
        if self.forget.val() {
            self.owed.d.next = self.owe.val();
        } else if self.ending.val() & self.on_line.q.val() {
            self.owed.d.next = (self.owed.q.val() & !self.debt.q.val()) | self.owe.val();
        }

        self.debts.next = self.owed.q.val();
        self.busy.next = !self.idle.val() | self.grant.val();
        self.settling.next = self.debt.q.val();
        self.is_accept.next = self.accepting.q.val();
        self.sending.request.next = self.wants_line.q.val();
        self.sending.leading.next = self.sender.leading.val();
        for i in 0..self.sending.data.words() {
            self.sending.data[i].next = self.sender.data[i].val();
            self.sending.last[i].next = self.sender.last[i].val();
        }
    }
}
