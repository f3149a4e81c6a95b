//! Login: how two ports learn each other's credits.

mod classifier;
mod exchange;
mod frames;
mod outbox;
mod outcome;
mod overheard;
mod parser;
mod plogi;

use crate::prelude::*;

use crate::Width;
use crate::buffer::FrameIn;
use crate::port::bundles::{ArrivalIn, LoginFrame};
use crate::primitives::{Const, Timer};
use crate::registers::{LoginFailure, LoginMode, LoginStatus};
use crate::service::{EchoOut, OwnParameters};
use classifier::{Classifier, Found};
use exchange::Exchange;
use outbox::Outbox;
use outcome::Outcome;
use parser::Parser;
use plogi::Plogi;

/// Exchanges login frames on an open link, and takes them out from among the user's.
///
/// A request that was rejected is sent again at each time-out. One that met silence starts the link
/// again from offline, since only that is sure to end the peer's half of it too.
/// Reset, like a broken link, ends a login.
#[derive(LogicBlock, Default)]
pub(super) struct Login {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub timeout: Signal<In, Bits<24>>,
    pub mode: Signal<In, Bits<3>>,
    pub ours: OwnParameters,
    pub link_open: Signal<In, Bit>,
    pub link_interrupted: Signal<In, Bit>,
    pub link_broken: Signal<In, Bit>,
    /// A frame is owed, or an R_RDY awaited.
    pub stalled: Signal<Out, Bit>,
    /// It has been for R_T_TOV.
    pub overdue: Signal<In, Bit>,
    pub has_credit: Signal<In, Bit>,
    /// No frame is unanswered in either direction.
    pub credit_home: Signal<In, Bit>,
    /// Our accept has yet to earn its R_RDY.
    pub accept_unanswered: Signal<In, Bit>,
    pub arrival: ArrivalIn,
    pub frame: FrameIn,
    /// With a frame's last word: it is not for the user.
    pub withheld: Signal<Out, Bit>,
    /// The frame that starts in the next cycle may prove not to be.
    pub may_withhold: Signal<Out, Bit>,
    pub sending: LoginFrame,
    pub grant: Signal<In, Bit>,
    /// Strobe: the SOF of `sending` is going out.
    pub began: Signal<In, Bit>,
    /// Strobe: that of a user's frame is, whose words the next two follow.
    pub user_began: Signal<In, Bit>,
    pub user_word: Signal<In, Bits<32>>,
    pub user_ends: Signal<In, Bit>,
    /// The port is logged in as an N port, and not to a fabric.
    pub point_to_point: Signal<Out, Bit>,
    /// Strobe: a PLOGI and its accept have agreed on `plogi_bb_sc_n`.
    pub plogi_settled: Signal<Out, Bit>,
    pub plogi_bb_sc_n: Signal<Out, Bits<4>>,
    /// Strobe: that needs a link reset.
    pub counts_restart: Signal<In, Bit>,
    /// Strobe: a false checkpoint is about to reset the link.
    pub false_checkpoint: Signal<In, Bit>,
    pub start_reset: Signal<Out, Bit>,
    pub start_again: Signal<Out, Bit>,
    pub done: Signal<Out, Bit>,
    /// It is done, and no link reset is about to follow.
    pub settled: Signal<Out, Bit>,
    /// That, and no later login is under way.
    pub user_may_send: Signal<Out, Bit>,
    /// The mode is one without login.
    pub skipped: Signal<Out, Bit>,
    pub is_e_port: Signal<Out, Bit>,
    pub adopt: Signal<Out, Bit>,
    pub agreed: Signal<Out, Bit>,
    pub reloading: Signal<Out, Bit>,
    pub lingering: Signal<Out, Bit>,
    pub bb_sc_refused: Signal<Out, Bit>,
    pub status: Signal<Out, LoginStatus>,
    pub failure: Signal<Out, LoginFailure>,
    pub reject: Signal<Out, Bits<16>>,
    pub address: Signal<Out, Bits<24>>,
    pub peer_credits: Signal<Out, Bits<16>>,
    pub peer_bb_sc_n: Signal<Out, Bits<4>>,
    pub peer_data_field_size: Signal<Out, Bits<12>>,
    e_mode: Const<3, { LoginMode::EPort as u64 }>,
    n_mode: Const<3, { LoginMode::NPort as u64 }>,
    np_mode: Const<3, { LoginMode::NpPort as u64 }>,
    f_mode: Const<3, { LoginMode::FPort as u64 }>,
    parser: Parser,
    classifier: Classifier,
    exchange: Exchange,
    outbox: Outbox,
    outcome: Outcome,
    plogi: Plogi,
    timer: Timer,
    e_port: DFF<Bit>,
    f_port: DFF<Bit>,
    asks: DFF<Bit>,
    skips: DFF<Bit>,
    no_credits: DFF<Bit>,
    blames_bb_sc: DFF<Bit>,
    sends: DFF<Bit>,
    on_fabric: DFF<Bit>,
    direct: DFF<Bit>,
    takes_address: DFF<Bit>,
    /// An accept that goes as the link closes outlives its debt, and still binds us to the terms.
    binding: DFF<Bit>,
    assigned: DFF<Bits<24>>,
    /// The link has been open since the login. An E port's last ACK may end as its link reset begins.
    admits: DFF<Bit>,
    answering: Signal<Local, Bit>,
    /// Between N ports, the accept of our own FLOGI may be on its way.
    crossing: Signal<Local, Bit>,
    offered: Signal<Local, Bit>,
}

impl Login {
    pub fn new(width: Width) -> Self {
        Self {
            arrival: width.into(),
            frame: width.into(),
            sending: width.into(),
            parser: Parser::new(width),
            classifier: Classifier::new(width),
            exchange: Exchange::new(width),
            outbox: Outbox::new(width),
            plogi: Plogi::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Login {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, e_port, f_port, asks, skips, no_credits, blames_bb_sc, sends, on_fabric);
        dff_setup!(self, clock, direct, takes_address, binding, assigned, admits);
        clock!(self, clock, parser, classifier, exchange, outbox, outcome, plogi, timer);
        self.e_port.d.next = self.mode.val() == self.e_mode.val();
        self.f_port.d.next = self.mode.val() == self.f_mode.val();
        self.asks.d.next = (self.mode.val() == self.e_mode.val())
            | (self.mode.val() == self.n_mode.val())
            | (self.mode.val() == self.np_mode.val());
        self.skips.d.next = !self.asks.q.val() & !self.f_port.q.val();
        self.answering.next = self.outbox.debts.val().get_bits::<2>(2).any();

        self.parser.is_e_port.next = self.e_port.q.val();
        self.parser.node_name.next = self.ours.node_name.val();
        self.binding.d.next = self.outbox.busy.val() & self.outbox.is_accept.val();
        self.parser.keep_terms.next =
            self.binding.q.val() | (self.outbox.debts.val().get_bit(3) & !self.exchange.refuses_mode.val());
        self.parser.keep_request.next = self.answering.val();
        self.parser.keep_reply.next = self.outbox.debts.val().get_bit(0);
        FrameIn::link(&mut self.frame, &mut self.parser.frame);
        self.no_credits.d.next = !self.parser.credits.val().any();
        // "Logical error" is how switches refuse BB_SC, and "invalid revision" how they may refuse the ELP that offers it.
        self.blames_bb_sc.d.next = self.ours.bb_sc_n.val().any()
            & ((self.parser.reason.val().get_bits::<8>(8) == 3)
                | (self.e_port.q.val() & (self.parser.reason.val().get_bits::<8>(8) == 2)));

        self.classifier.awaited.is_e_port.next = self.e_port.q.val();
        self.classifier.awaited.logs_in.next = !self.skips.q.val();
        self.admits.d.next = self.exchange.logged_in.val() & (self.link_open.val() | self.admits.q.val());
        self.classifier.awaited.logged_in.next = self.exchange.logged_in.val() & self.admits.q.val();
        self.classifier.awaited.reply.next = self.exchange.awaits_reply.val();
        self.classifier.awaited.acknowledgement.next = self.exchange.awaits_acknowledgement.val();
        self.classifier.awaited.generation.next = self.exchange.generation.val();
        self.classifier.awaited.answering.next = self.answering.val();
        for i in 0..self.parser.word.words() {
            self.classifier.word[i].next = self.parser.word[i].val();
        }
        self.classifier.at.next = self.parser.at.val();
        self.classifier.ends_well.next = self.frame.last.val() & self.frame.good.val();
        self.classifier.may_be_short.next = self.parser.other_flow_control.val();
        self.withheld.next = self.classifier.withheld.val();
        // The word after the SOF holds R_CTL and D_ID.
        self.may_withhold.next = !self.exchange.logged_in.val()
            | (!self.skips.q.val() & self.arrival.data.val().get_bits::<16>(8).all())
            | (self.exchange.awaits_reply.val() & (self.arrival.data.val().get_bits::<8>(0) == 0x23));

        self.exchange.reset.next = self.reset.val();
        self.exchange.tick.next = self.tick.val();
        self.exchange.is_e_port.next = self.e_port.q.val();
        self.exchange.asks.next = self.asks.q.val();
        self.exchange.skipped.next = self.skips.q.val();
        self.exchange.link_open.next = self.link_open.val();
        self.exchange.link_interrupted.next = self.link_interrupted.val();
        self.exchange.link_broken.next = self.link_broken.val();
        Found::join(&mut self.classifier.found, &mut self.exchange.found);
        self.exchange.no_credits.next = self.no_credits.q.val();
        self.exchange.other_flow_control.next = self.parser.other_flow_control.val();
        self.exchange.outranked.next = self.parser.outranked.val();
        self.exchange.is_class_2.next = self.parser.echo.request_is_class_2.val();
        self.exchange.blames_bb_sc.next = self.blames_bb_sc.q.val();
        self.exchange.frame_arrived.next = self.arrival.sof.val();
        self.exchange.frame_ended.next = self.frame.last.val();
        self.exchange.frame_good.next = self.frame.good.val();
        self.exchange.has_credit.next = self.has_credit.val();
        self.exchange.credit_home.next = self.credit_home.val();
        self.exchange.expired.next = self.timer.expired.val();
        self.exchange.overdue.next = self.overdue.val();
        self.exchange.counts_restart.next = self.counts_restart.val();
        self.exchange.false_checkpoint.next = self.false_checkpoint.val();
        self.exchange.debts.next = self.outbox.debts.val();
        self.exchange.busy.next = self.outbox.busy.val();
        self.exchange.began.next = self.began.val();
        self.exchange.settling.next = self.outbox.settling.val();
        self.exchange.is_accept.next = self.outbox.is_accept.val();

        self.outbox.reset.next = self.reset.val();
        OwnParameters::link(&mut self.ours, &mut self.outbox.ours);
        EchoOut::join(&mut self.parser.echo, &mut self.outbox.echo);
        self.outbox.generation.next = self.exchange.generation.val();
        self.outbox.is_e_port.next = self.e_port.q.val();
        self.outbox.is_f_port.next = self.f_port.q.val();
        self.outbox.asks_for_npiv.next = self.mode.val() == self.np_mode.val();
        self.outbox.owe.next = self.exchange.owe.val();
        self.outbox.forget.next = self.exchange.forget.val();
        self.outbox.answer_ready.next = self.exchange.answer_ready.val();
        self.outbox.refuses_mode.next = self.exchange.refuses_mode.val();
        self.outbox.refuses_crossing.next = self.exchange.refuses_crossing.val();
        self.outbox.grant.next = self.grant.val();
        self.outbox.began.next = self.began.val();
        LoginFrame::link(&mut self.sending, &mut self.outbox.sending);

        self.timer.tick.next = self.tick.val();
        self.timer.run.next = self.exchange.timer_runs.val();
        self.timer.limit.next = self.timeout.val();
        self.start_again.next = self.timer.expired.val() & !self.exchange.refused.val();
        self.done.next = self.exchange.logged_in.val() & !self.exchange.reset_due.val();
        self.crossing.next =
            self.exchange.awaits_reply.val() & (self.exchange.reloading.val() | self.accept_unanswered.val());
        self.settled.next = self.done.val() & !self.crossing.val();
        self.sends.d.next = self.settled.val() & !self.answering.val();

        // A fabric assigns the address in its accept, and a point-to-point peer in its PLOGI.
        if self.classifier.found.accept.val() {
            self.on_fabric.d.next = self.parser.from_fabric.val();
        }
        self.takes_address.d.next = self.asks.q.val()
            & !self.e_port.q.val()
            & (self.classifier.found.accept.val() | (self.classifier.found.plogi.val() & !self.on_fabric.q.val()));
        if !self.exchange.agreed.val() {
            self.assigned.d.next = 0.into();
        } else if self.takes_address.q.val() {
            self.assigned.d.next = self.parser.destination.val();
        }
        if self.link_broken.val() {
            self.on_fabric.d.next = false;
        }

        self.direct.d.next =
            self.asks.q.val() & !self.e_port.q.val() & self.exchange.agreed.val() & !self.on_fabric.q.val();
        self.plogi.point_to_point.next = self.direct.q.val();
        FrameIn::link(&mut self.frame, &mut self.plogi.arriving);
        self.plogi.leaving_word.next = self.user_word.val();
        self.plogi.leaving_first.next = self.user_began.val();
        self.plogi.leaving_last.next = self.user_ends.val();
        self.point_to_point.next = self.direct.q.val();
        self.plogi_settled.next = self.plogi.settled.val();
        self.plogi_bb_sc_n.next = self.plogi.bb_sc_n.val();

        self.offered.next = self.classifier.found.request.val() | self.classifier.found.accept.val();
        self.outcome.reset.next = self.reset.val();
        self.outcome.succeeded.next = self.done.val() & self.link_open.val();
        self.outcome.ended.next = self.link_broken.val() | !self.exchange.logged_in.val();
        self.outcome.timed_out.next = self.start_again.val();
        self.outcome.no_credits.next =
            self.offered.val() & self.no_credits.q.val() & !self.parser.other_flow_control.val();
        self.outcome.other_flow_control.next = self.exchange.mode_refused.val();
        self.outcome.rejected.next = self.exchange.rejected.val();
        self.outcome.reason.next = self.parser.reason.val();
        self.outcome.refused.next = self.exchange.refused.val();

        self.stalled.next = self.outbox.debts.val().any() | self.crossing.val();
        self.start_reset.next = self.exchange.start_reset.val();
        self.user_may_send.next = self.sends.q.val();
        self.skipped.next = self.skips.q.val();
        self.is_e_port.next = self.e_port.q.val();
        self.adopt.next = self.exchange.adopt.val();
        self.agreed.next = self.exchange.agreed.val();
        self.reloading.next = self.exchange.reloading.val();
        self.lingering.next = self.exchange.lingering.val();
        self.bb_sc_refused.next = self.exchange.bb_sc_refused.val();
        self.status.next = self.outcome.status.val();
        self.failure.next = self.outcome.failure.val();
        self.reject.next = self.outcome.reject.val();
        self.address.next = self.assigned.q.val();
        self.peer_credits.next = self.parser.credits.val();
        self.peer_bb_sc_n.next = self.parser.bb_sc_n.val();
        self.peer_data_field_size.next = self.parser.data_field_size.val();
    }
}
