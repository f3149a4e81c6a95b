use crate::prelude::*;

use super::classifier::FoundIn;
use crate::Width;

/// Decides what to answer, when to ask, and when a login is complete.
///
/// An N or F port that answers is logged in as its accept goes, on the live link. It first waits for
/// all credit to come home, so that the new counts start with nothing under way. A port whose request
/// is accepted resets the link, and between E ports that reset completes the login at both ends.
/// Whatever is in doubt is settled by a link reset too. Reset, like a broken link, ends a login.
#[derive(LogicBlock, Default)]
pub(super) struct Exchange {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub is_e_port: Signal<In, Bit>,
    /// The mode is one that sends a request.
    pub asks: Signal<In, Bit>,
    /// It is one without login.
    pub skipped: Signal<In, Bit>,
    pub link_open: Signal<In, Bit>,
    pub link_interrupted: Signal<In, Bit>,
    pub link_broken: Signal<In, Bit>,
    pub found: FoundIn,
    /// With a request or an accept: it offers no credits.
    pub no_credits: Signal<In, Bit>,
    /// With either: it names another flow control mode.
    pub other_flow_control: Signal<In, Bit>,
    /// With a request: its name is below ours.
    pub outranked: Signal<In, Bit>,
    /// With a request: it is of class 2.
    pub is_class_2: Signal<In, Bit>,
    /// With a reject: our offer of BB_SC may be the cause.
    pub blames_bb_sc: Signal<In, Bit>,
    /// Strobe: an SOF arrived.
    pub frame_arrived: Signal<In, Bit>,
    /// Strobe: a frame ended.
    pub frame_ended: Signal<In, Bit>,
    /// With `frame_ended`: it is sound.
    pub frame_good: Signal<In, Bit>,
    pub has_credit: Signal<In, Bit>,
    pub credit_home: Signal<In, Bit>,
    /// The login time-out has passed.
    pub expired: Signal<In, Bit>,
    /// A frame has been owed for R_T_TOV.
    pub overdue: Signal<In, Bit>,
    /// Strobe: the checkpoint counts must start afresh.
    pub counts_restart: Signal<In, Bit>,
    /// Strobe: a false checkpoint is about to reset the link, which must cost no frame.
    pub false_checkpoint: Signal<In, Bit>,
    /// The next ten are the outbox's.
    pub debts: Signal<In, Bits<4>>,
    pub busy: Signal<In, Bit>,
    pub began: Signal<In, Bit>,
    pub settling: Signal<In, Bits<4>>,
    pub is_accept: Signal<In, Bit>,
    pub owe: Signal<Out, Bits<4>>,
    pub forget: Signal<Out, Bit>,
    pub answer_ready: Signal<Out, Bit>,
    pub refuses_mode: Signal<Out, Bit>,
    pub refuses_crossing: Signal<Out, Bit>,
    pub generation: Signal<Out, Bits<4>>,
    pub awaits_reply: Signal<Out, Bit>,
    pub awaits_acknowledgement: Signal<Out, Bit>,
    pub timer_runs: Signal<Out, Bit>,
    /// Strobe: take the peer's offer.
    pub adopt: Signal<Out, Bit>,
    pub agreed: Signal<Out, Bit>,
    /// Frames go to the user.
    pub logged_in: Signal<Out, Bit>,
    /// A link reset must come before the user's frames go.
    pub reset_due: Signal<Out, Bit>,
    pub start_reset: Signal<Out, Bit>,
    /// Credit starts afresh on the live link.
    pub reloading: Signal<Out, Bit>,
    /// Our link reset has yet to reach a peer that may already be sending.
    pub lingering: Signal<Out, Bit>,
    /// This attempt was rejected, or could not be used.
    pub refused: Signal<Out, Bit>,
    /// Strobe: a reject that matters.
    pub rejected: Signal<Out, Bit>,
    /// Strobe: an offer named another flow control mode.
    pub mode_refused: Signal<Out, Bit>,
    pub bb_sc_refused: Signal<Out, Bit>,
    /// Requests of ours that no reply has answered, up to 3.
    unanswered: DFF<Bits<2>>,
    link_number: DFF<Bits<4>>,
    was_asked: DFF<Bit>,
    /// The peer has our ELP and has not rejected it.
    stands: DFF<Bit>,
    contested: DFF<Bit>,
    wrong_mode: DFF<Bit>,
    /// Ticks for which a contested ELP has waited for the ACK of ours, or an answer for credit before a link reset.
    /// Otherwise, cycles for which credit has been home.
    patience: DFF<Bits<5>>,
    ready: DFF<Bit>,
    wins: DFF<Bit>,
    ack_due: DFF<Bit>,
    adopting: DFF<Bit>,
    has_terms: DFF<Bit>,
    is_logged_in: DFF<Bit>,
    resets: DFF<Bit>,
    finished: DFF<Bit>,
    postponed: DFF<Bit>,
    reloads: DFF<Bit>,
    /// No frame has ended since the reload.
    fresh: DFF<Bit>,
    /// Strobe: the first one was bad, and may have been the reply to our FLOGI.
    garbled: DFF<Bit>,
    lingers: DFF<Bit>,
    failed: DFF<Bit>,
    fell_back: DFF<Bit>,
    timing: DFF<Bit>,
    wide: Wide,
    /// At 64 bits, an LR straight after an accept closes the link up to 4 cycles before that frame is found.
    was_open: DFF<Bits<4>>,
    asked: Signal<Local, Bit>,
    usable: Signal<Local, Bit>,
    replied: Signal<Local, Bit>,
    accepted: Signal<Local, Bit>,
    accepts: Signal<Local, Bit>,
    /// What is owed cannot go before a link reset.
    stuck: Signal<Local, Bit>,
    falls_back: Signal<Local, Bit>,
}

impl Exchange {
    pub fn new(width: Width) -> Self {
        Self { wide: width.into(), ..Self::default() }
    }
}

impl Logic for Exchange {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unanswered, link_number, was_asked, stands, contested, wrong_mode, patience, ready);
        dff_setup!(self, clock, wins, ack_due, adopting, has_terms, is_logged_in, resets, finished, postponed);
        dff_setup!(self, clock, reloads, fresh, garbled, lingers, failed, fell_back, timing, was_open);
        self.asked.next = self.found.request.val() & self.link_open.val();
        self.usable.next = !self.no_credits.val() & !self.other_flow_control.val();
        self.replied.next = self.found.accept.val() | self.found.reject.val();
        self.accepted.next = self.found.accept.val() & self.link_open.val() & self.usable.val();
        if self.wide.val() {
            self.was_open.d.next = (self.was_open.q.val() << 1) | bit_cast::<4, 1>(self.link_open.val().into());
            self.accepted.next = self.found.accept.val() & self.was_open.q.val().get_bit(3) & self.usable.val();
        }
        // Not only while the link is open: an accept that has gone binds us.
        self.accepts.next = self.began.val() & self.is_accept.val();
        // The loser of crossing ELPs is rejected as a matter of course.
        self.rejected.next = self.found.reject.val()
            & !self.has_terms.q.val()
            & !(self.was_asked.q.val() & self.is_e_port.val() & !self.contested.q.val() & !self.wrong_mode.q.val());
        self.falls_back.next = self.rejected.val() & self.blames_bb_sc.val();

        // What is owed.
        self.owe.next = bit_cast::<4, 1>((self.replied.val() & self.is_e_port.val() & self.link_open.val()).into())
            .replace_bit(
                1,
                self.asks.val()
                    & !self.is_logged_in.q.val()
                    & (!self.link_open.val() | self.falls_back.val() | (self.expired.val() & self.failed.q.val())),
            )
            .replace_bit(2, self.asked.val() & (self.is_e_port.val() | self.is_class_2.val()))
            .replace_bit(3, self.asked.val() & (!self.no_credits.val() | self.other_flow_control.val()));
        self.forget.next = !self.link_open.val() & !self.postponed.q.val();
        // An answer outlives the link reset that frees the line for it.
        self.stuck.next = self.overdue.val()
            | (self.resets.q.val()
                & !self.is_e_port.val()
                & !self.has_credit.val()
                & self.patience.q.val().get_bit(4)
                & !self.reloads.q.val()
                & !self.busy.val());
        self.postponed.d.next = !self.is_e_port.val()
            & (self.stuck.val() | (self.postponed.q.val() & (!self.link_open.val() | self.resets.q.val())));

        // Our request.
        if self.began.val() & self.settling.val().get_bit(1) {
            self.unanswered.d.next = self.unanswered.q.val() + (!self.unanswered.q.val().all() & !self.replied.val());
            self.stands.d.next = false;
            self.failed.d.next = false;
        } else if self.replied.val() {
            self.unanswered.d.next = self.unanswered.q.val() - 1;
        }
        if self.found.request_acknowledged.val() | self.accepted.val() {
            self.stands.d.next = true;
        } else if self.replied.val() | (self.began.val() & self.settling.val().get_bit(3)) {
            self.stands.d.next = false;
        }
        self.mode_refused.next = (self.found.request.val() | self.found.accept.val()) & self.other_flow_control.val();
        if self.rejected.val() | self.mode_refused.val() {
            self.failed.d.next = true;
        } else if self.has_terms.q.val() {
            self.failed.d.next = false;
        }
        self.fell_back.d.next = self.fell_back.q.val() | self.falls_back.val();

        // The peer's request. A lower name's ELP is rejected only once ours is known to have arrived.
        if self.asked.val() {
            self.was_asked.d.next = true;
            self.wrong_mode.d.next = self.other_flow_control.val();
            self.contested.d.next =
                self.is_e_port.val() & self.outranked.val() & (self.unanswered.q.val().any() | self.stands.q.val());
        }
        if !self.debts.val().get_bit(3) | self.debts.val().get_bit(2) {
            self.patience.d.next = 0.into();
        } else if self.is_e_port.val() | self.resets.q.val() {
            self.patience.d.next = self.patience.q.val()
                + (self.tick.val()
                    & (self.has_credit.val() == self.is_e_port.val())
                    & !self.patience.q.val().get_bit(4));
        } else if self.credit_home.val() {
            self.patience.d.next = self.patience.q.val() + !self.patience.q.val().get_bit(4);
        } else {
            self.patience.d.next = 0.into();
        }
        self.wins.d.next = self.contested.q.val() & self.stands.q.val();
        self.ready.d.next = self.debts.val().get_bit(3)
            & !self.debts.val().get_bit(2)
            & (self.patience.q.val().get_bit(4)
                | self.resets.q.val()
                | (self.is_e_port.val() & (!self.contested.q.val() | self.stands.q.val() | self.wrong_mode.q.val())));
        if self.accepts.val() {
            self.ack_due.d.next = self.is_e_port.val() | self.is_class_2.val();
        } else if self.found.answer_acknowledged.val() {
            self.ack_due.d.next = false;
        }

        // The login.
        self.adopting.d.next = self.accepts.val() | self.accepted.val();
        if self.accepts.val() | self.accepted.val() {
            self.has_terms.d.next = true;
            self.is_logged_in.d.next = !self.is_e_port.val();
        } else if self.asked.val() & self.is_logged_in.q.val() & (self.is_e_port.val() | self.no_credits.val()) {
            self.has_terms.d.next = false;
            self.is_logged_in.d.next = false;
        } else if !self.link_open.val() & self.has_terms.q.val() {
            self.is_logged_in.d.next = true;
        }
        self.reloads.d.next = (self.accepts.val() & !self.is_e_port.val())
            | (self.reloads.q.val() & (self.busy.val() | self.resets.q.val()));
        self.fresh.d.next = self.reloads.q.val() | (self.fresh.q.val() & !self.frame_ended.val());
        self.garbled.d.next =
            self.fresh.q.val() & self.unanswered.q.val().any() & self.frame_ended.val() & !self.frame_good.val();
        // A frame that crosses our accept, or a reply to our own FLOGI that is not its accept, is one
        // that we count and the peer may not.
        if self.accepted.val()
            | self.overdue.val()
            | self.counts_restart.val()
            | (!self.is_e_port.val()
                & ((self.is_accept.val() & self.busy.val() & self.frame_arrived.val())
                    | (self.reloads.q.val() & self.frame_arrived.val())
                    | (self.accepts.val() & !self.credit_home.val())
                    | (self.found.reject.val() & self.is_logged_in.q.val())
                    | self.garbled.q.val()))
        {
            self.resets.d.next = true;
        }
        self.finished.d.next = self.resets.q.val()
            & !self.busy.val()
            & (!self.debts.val().any() | self.stuck.val() | self.reloads.q.val());
        self.lingers.d.next = !self.link_interrupted.val()
            & (self.lingers.q.val()
                | ((self.resets.q.val() | self.false_checkpoint.val())
                    & self.is_logged_in.q.val()
                    & self.link_open.val()));
        self.timing.d.next = self.link_open.val()
            & !self.is_logged_in.q.val()
            & (self.asks.val() | self.was_asked.q.val())
            & !(self.expired.val() & self.failed.q.val());

        if !self.link_open.val() {
            self.was_asked.d.next = false;
            self.stands.d.next = false;
            self.resets.d.next = false;
            self.finished.d.next = false;
            self.reloads.d.next = false;
            self.fresh.d.next = false;
        }
        if self.link_broken.val() {
            self.link_number.d.next = self.link_number.q.val() + self.unanswered.q.val().any();
            self.unanswered.d.next = 0.into();
            self.ack_due.d.next = false;
            self.has_terms.d.next = false;
            self.is_logged_in.d.next = self.skipped.val();
            self.postponed.d.next = false;
            self.lingers.d.next = false;
            self.failed.d.next = false;
            self.fell_back.d.next = false;
        }
        if self.reset.val() {
            self.link_number.d.next = 0.into();
        }

        self.answer_ready.next = self.ready.q.val();
        self.refuses_mode.next = self.wrong_mode.q.val();
        self.refuses_crossing.next = self.wins.q.val();
        self.generation.next = self.link_number.q.val();
        self.awaits_reply.next = self.unanswered.q.val().any();
        self.awaits_acknowledgement.next = self.ack_due.q.val();
        self.timer_runs.next = self.timing.q.val();
        self.adopt.next = self.adopting.q.val();
        self.agreed.next = self.has_terms.q.val();
        self.logged_in.next = self.is_logged_in.q.val();
        self.reset_due.next = self.resets.q.val();
        self.start_reset.next = self.finished.q.val();
        self.reloading.next = self.reloads.q.val();
        self.lingering.next = self.lingers.q.val();
        self.refused.next = self.failed.q.val();
        self.bb_sc_refused.next = self.fell_back.q.val();
    }
}
