//! Stands for the framer, the buffers and the peer: grants the wishes that the protocol allows.

use verilator::{Draw, Halt, Messages, WatchedLibrary};

use crate::design::Design;
use crate::figures::Figures;
use crate::ledger::{Breach, Ledger};
use crate::record::Record;
use crate::strobes::*;
use crate::terms::{NARROW_CREDITS, USUAL_SPACING};
use crate::{Handshake, Rule, Rules, Terms};

/// Beyond the latency.
pub(crate) const PEER_WAKING: u32 = 8;
/// More idle cycles than this, beyond what the design may hold an R_RDY, are the business of `long-stall`.
const SHORT_STALL: u32 = 1000;
/// The cycles that a run spends in waiting for R_RDYs that are held, if they are enough for a few such waits.
const HOLD_ALLOWANCE: u32 = 100_000;

/// What ended a run.
pub(crate) enum Failure {
    Breach(Breach),
    Halt(Halt),
}

pub(crate) type Run<T = ()> = Result<T, Box<Failure>>;

pub(crate) struct Bench<'a> {
    library: &'a WatchedLibrary,
    pub terms: &'a Terms,
    /// The rules whose situations may arise.
    pub open: Rules,
    pub design: Design,
    pub ledger: Ledger,
    figures: Figures,
    pub record: Record,
    /// The strobes of the sides that take part until the next reset, and of those that have had any.
    pub in_use: Strobes,
    pub used: Strobes,
    /// Cycles since the last step.
    pub idle: u32,
    pub hold_allowance: u32,
    spacing: u64,
    pub may_send_at: u64,
    pub may_receive_at: u64,
    /// An engine's own reset may end late, so the peer is silent for a while after ours.
    pub peer_wakes_at: u64,
}

impl<'a> Bench<'a> {
    /// The first thing to do must be a reset.
    pub fn new(library: &'a WatchedLibrary, terms: &'a Terms, open: Rules, draw: &Draw) -> Self {
        let draw = if open.has(Rule::UnknownValues) { draw.clone() } else { Draw::default() };
        Self {
            library,
            terms,
            open,
            design: Design::power_up(library, terms, &draw),
            ledger: Ledger::default(),
            figures: Figures::default(),
            record: Record { draw, ..Record::default() },
            hold_allowance: HOLD_ALLOWANCE.max(3 * terms.interface.max_hold),
            spacing: terms.word_spacing(open).into(),
            in_use: 0,
            used: 0,
            idle: 0,
            may_send_at: 0,
            may_receive_at: 0,
            peer_wakes_at: 0,
        }
    }

    pub fn short_stall(&self) -> u32 {
        SHORT_STALL + 2 * self.terms.interface.max_hold
    }

    /// The nearest settings that the design supports and that open no closed situation.
    fn fit(&self, Settings { mut credits, bb_sc_n }: Settings) -> Settings {
        let (most, max_n) = self.terms.limits(self.open);
        if !self.open.has(Rule::UnequalCredits) {
            credits = [credits[TX].max(credits[RX]); 2];
        }
        let least = if self.terms.fixed_credits { most } else { 1 };
        Settings { credits: credits.map(|credits| credits.clamp(least, most)), bb_sc_n: bb_sc_n.min(max_n) }
    }

    /// Resets the link, with a wish for `strobes` meanwhile.
    pub fn reset(&mut self, reset: Reset, strobes: Strobes) -> Run {
        if self.design.cycle > 0 && !self.open.has(Rule::LinkReset) {
            self.record.add_counts(self.design.counts());
            self.design = Design::power_up(self.library, self.terms, &self.record.draw);
            self.record.steps.clear();
            (self.ledger, self.idle, self.may_send_at, self.may_receive_at) = Default::default();
        }
        let settings = self.fit(reset.settings);
        let cycles = self.terms.reset_cycles(self.open) + u32::from(reset.extra_cycles);
        let is_unknown = self.design.cycle == 0 && !self.record.draw.is_random.is_empty();
        for (rule, arises) in [
            (Rule::UnknownValues, self.design.cycle == 0 && self.record.draw.seed != 0),
            (Rule::ShortReset, cycles <= self.terms.latency),
            (Rule::PulseInReset, self.open.has(Rule::PulseInReset) && cycles > 1),
            (Rule::LinkReset, self.design.cycle > 0),
            (Rule::UnequalCredits, settings.credits[TX] != settings.credits[RX]),
            (Rule::WideCounts, !self.terms.fixed_credits && settings.credits.iter().any(|&it| it > NARROW_CREDITS)),
        ] {
            self.record.cases[rule as usize] += u64::from(arises);
        }
        let takes_part =
            |side: &&Side| self.open.has(if settings.bb_sc_n > 0 { side.place_rule } else { side.basic_rule });
        (self.in_use, self.used) = (SIDES.iter().filter(takes_part).map(Side::strobes).sum(), 0);
        let step = Step { idle: std::mem::take(&mut self.idle), strobes: 0, reset: Some(Reset { settings, ..reset }) };
        self.record.steps.push(step);

        let before = std::mem::replace(&mut self.ledger, Ledger::new(settings, self.terms));
        let messages = Messages(if is_unknown { self.record.messages.0.clone() } else { Vec::new() });
        self.design.begin_reset(settings);
        for left in (0..cycles).rev() {
            let is_noisy = left == u32::from(reset.strobes_at).min(cycles - 1) && self.open.has(Rule::StrobeInReset);
            let mut granted = 0;
            let wish = if is_noisy { strobes & self.wishes_in_use() } else { 0 };
            if wish != 0 {
                let lacking = if self.terms.drops { 0 } else { FRAME_DROPPED };
                let checkpoints = if settings.bb_sc_n == 0 { BB_SCS_RECEIVED | BB_SCR_RECEIVED } else { 0 };
                let words = if self.design.cycle < self.may_receive_at { 0 } else { wish & RECEIVED & !checkpoints };
                granted = words & words.wrapping_neg() | wish & (BUFFER_FREED | FRAME_DROPPED) & !lacking;
            }
            let offers = self.design.receive(granted);
            // Before the first edge the outputs mean nothing.
            if wish & (SENT | IDLE) != 0 && self.design.cycle > 0 {
                granted |= self.send(Some(&before), wish, granted, offers).0;
            }
            if granted != 0 {
                self.arises(Rule::StrobeInReset);
                self.record.coverage.note_reset(granted, left);
                self.record.steps.last_mut().expect("just pushed").strobes = granted;
            }
            // A synchronous reset acts from its first edge on.
            let pulses = offers & RRDY_SENT != 0 && left + 1 < cycles && self.open.has(Rule::PulseInReset);
            if granted != 0 || left == 0 || pulses {
                let Settings { credits: [tx, rx], bb_sc_n } = settings;
                let login = format!("reset (tx_credits {tx}, rx_credits {rx}, bb_sc_n {bb_sc_n})");
                self.narrate(granted, Some(if left == 0 { login } else { "reset".into() }), None);
            }
            self.end_cycle(granted)?;
            if pulses {
                let problem = "rrdy_due is high during reset".into();
                return Err(Box::new(Failure::Breach(Breach { problem, rule: Rule::PulseInReset })));
            }
        }
        self.design.end_reset();
        self.figures = Figures::new(self.terms.interface.figures, self.open, self.terms.latency, self.design.cycle);
        // What the design did from a random state is not to its credit, nor against it.
        if is_unknown {
            self.record.disregard(self.design.counts());
            self.record.messages = messages;
        }
        self.peer_wakes_at = self.design.cycle + u64::from(self.terms.latency + PEER_WAKING);
        // Until now its state may have been anything.
        self.design.watch.set_assertions(&mut self.design.model, self.terms.assertions);
        Ok(())
    }

    fn wishes_in_use(&self) -> Strobes {
        self.in_use | (self.in_use & SENT) << IDLE_SHIFT
    }

    /// Raises the `*_sent` pins that may be, beside the strobes `granted`. Returns what went, and the offers that it met.
    /// In a reset the framer goes by the ledger `before` it.
    #[inline]
    fn send(
        &mut self,
        before: Option<&Ledger>,
        wish: Strobes,
        granted: Strobes,
        offers: Strobes,
    ) -> (Strobes, Strobes) {
        let barred = if before.is_none() { self.barred_beside(granted) } else { 0 };
        let is_ready = self.terms.interface.handshake == Handshake::Ready;
        let pins = match is_ready {
            true => self.pins_to_raise(wish, barred, offers),
            false => self.word_to_send(before.unwrap_or(&self.ledger), wish & !barred, offers),
        };
        if pins == 0 {
            return (0, offers);
        }
        self.design.send(granted | pins);
        if is_ready {
            return (self.outcome_of(pins, self.design.offers()), self.design.offers());
        }
        if self.design.cycle < self.may_send_at + u64::from(USUAL_SPACING) - self.spacing.min(USUAL_SPACING.into()) {
            self.record.cases[Rule::CloseWords as usize] += u64::from(self.may_send_at > 0);
        }
        self.may_send_at = self.design.cycle + self.spacing;
        (pins, offers)
    }

    #[inline]
    fn judge(&self, offers: Strobes) -> Result<(), Breach> {
        let mut sides = [TX, RX].into_iter().filter(|&side| self.in_use & SIDES[side].sent != 0);
        sides.try_for_each(|side| self.ledger.judge(side, offers, self.design.cycle, self.open))
    }

    /// One cycle. Returns the strobes that were granted.
    pub fn cycle(&mut self, wish: Strobes) -> Run<Strobes> {
        let (cycle, handshake) = (self.design.cycle, self.terms.interface.handshake);
        let wish = wish & (self.wishes_in_use() | INVENTED);
        let (mut granted, mut lost) = (0, None);
        if wish & !(SENT | IDLE) != 0 {
            granted = self.word_to_receive(wish) | self.buffers_to_release(wish);
            lost = self.note_arrival(granted);
            self.ledger.receive(granted, cycle);
        }
        let mut offers = self.design.receive(granted);

        // A strobe follows only an offer that is right. A ready is there first.
        let mut verdict = if handshake == Handshake::Ready { Ok(()) } else { self.judge(offers) };
        if wish & (SENT | IDLE) != 0 && verdict.is_ok() {
            let sent;
            (sent, offers) = self.send(None, wish, granted, offers);
            granted |= sent;
        }
        match handshake {
            Handshake::Strobe => {}
            Handshake::Ready => {
                verdict = self.judge(offers);
                let is_waiting = offers & !granted != 0 && self.open.has(Rule::OfferStays);
                self.record.cases[Rule::OfferStays as usize] += u64::from(is_waiting);
            }
            Handshake::Pulse => granted |= if verdict.is_ok() { offers & self.in_use & RRDY_SENT } else { 0 },
        }
        self.ledger.send(granted, offers, cycle);
        if self.figures.are_judged() {
            let pins = (granted, self.design.figures());
            for side in [TX, RX] {
                if self.in_use & SIDES[side].sent != 0 && verdict.is_ok() {
                    verdict = self.figures.judge(side, pins, &self.ledger, cycle, &mut self.record.cases);
                }
            }
        }

        if granted != 0 || verdict.is_err() {
            self.note_step(granted, lost);
        } else {
            self.idle += 1;
        }
        // A design that has halted stands still, which the ledger may take for a breach.
        self.end_cycle(granted)?;
        verdict.map(|()| granted).map_err(|breach| Box::new(Failure::Breach(breach)))
    }

    /// Lets `cycles` pass with no strobe.
    pub fn stall(&mut self, cycles: u32) -> Run {
        let most =
            if self.open.has(Rule::LongStall) { cycles } else { self.short_stall().saturating_sub(self.idle + 200) };
        (0..cycles.min(most)).try_for_each(|_| self.cycle(0).map(drop))
    }

    /// Runs the design's `final` blocks.
    pub fn finish(&mut self) -> Run {
        self.arises(Rule::EndOfRun);
        self.design.watch.finish(&mut self.design.model);
        self.design.listen(&mut self.record.messages).map_or(Ok(()), |halt| Err(Box::new(Failure::Halt(halt))))
    }

    #[inline]
    fn end_cycle(&mut self, granted: Strobes) -> Run {
        if granted & RECEIVED != 0 {
            let is_close = self.design.cycle + self.spacing < self.may_receive_at + u64::from(USUAL_SPACING);
            self.record.cases[Rule::CloseWords as usize] += u64::from(is_close && self.may_receive_at > 0);
            self.may_receive_at = self.design.cycle + self.spacing;
        }
        self.design.clock(self.ledger.levels());
        self.record.cycles += 1;
        if !self.record.sought.is_empty() {
            self.record.look_for_sought(self.design.counts(), self.idle);
        }
        let Some(halt) = self.design.listen(&mut self.record.messages) else { return Ok(()) };
        if self.idle > 0 {
            self.idle -= 1;
            self.note_step(0, None);
        }
        Err(Box::new(Failure::Halt(halt)))
    }
}
