//! Stands for the framer, the buffers and the peer: grants the wishes that the protocol allows.

use verilator::{Halt, Messages, WatchedLibrary};

use crate::coverage::Coverage;
use crate::design::Design;
use crate::ledger::{Breach, Ledger};
use crate::report::Event;
use crate::rule::NARROW_CREDITS;
use crate::strobes::*;
use crate::{Rule, Rules, Terms};

/// Words on a line are at least this many cycles apart.
const WORD_SPACING: u64 = 3;
/// Beyond the latency.
pub(crate) const PEER_WAKING: u32 = 8;
/// More idle cycles than this are the business of `long-stall`.
const SHORT_STALL: u32 = 1000;
/// More items than this, beyond a few times the credits and the period, are that of `long-run`.
const SHORT_RUN: u32 = 200;

/// What ended a run.
pub(crate) enum Failure {
    Breach(Breach),
    Halt(Halt),
}

pub(crate) type Run<T = ()> = Result<T, Box<Failure>>;

/// What a run has met.
#[derive(Default)]
pub(crate) struct Record {
    /// All that was granted since power-up. To play it again exactly gives the same run.
    pub steps: Vec<Step>,
    /// How often each rule's situation arose.
    pub cases: [u64; Rule::ALL.len()],
    pub coverage: Coverage,
    pub messages: Messages,
    pub cycles: u64,
    /// Kept only on request.
    pub events: Option<Vec<Event>>,
}

pub(crate) struct Bench<'a> {
    library: &'a WatchedLibrary,
    pub terms: &'a Terms,
    /// The rules whose situations may arise.
    open: Rules,
    pub design: Design,
    pub ledger: Ledger,
    pub record: Record,
    /// The strobes of the sides that take part until the next reset, and of those that have had any.
    in_use: Strobes,
    used: Strobes,
    /// Cycles since the last step.
    pub idle: u32,
    may_send_at: u64,
    may_receive_at: u64,
    /// An engine's own reset may end late, so the peer is silent for a while after ours.
    peer_wakes_at: u64,
}

impl<'a> Bench<'a> {
    /// The first thing to do must be a reset.
    pub fn new(library: &'a WatchedLibrary, terms: &'a Terms, open: Rules) -> Self {
        let (design, ledger, record) = (Design::power_up(library, terms), Ledger::default(), Record::default());
        Self {
            library,
            terms,
            open,
            design,
            ledger,
            record,
            in_use: 0,
            used: 0,
            idle: 0,
            may_send_at: 0,
            may_receive_at: 0,
            peer_wakes_at: 0,
        }
    }

    fn arises(&mut self, rule: Rule) {
        self.record.cases[rule as usize] += 1;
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

    /// Resets the link, for long enough to flush the slowest pipeline, with a wish for `strobes` meanwhile.
    pub fn reset(&mut self, reset: Reset, strobes: Strobes) -> Run {
        if self.design.cycle > 0 && !self.open.has(Rule::LinkReset) {
            self.design = Design::power_up(self.library, self.terms);
            self.record.steps.clear();
            (self.ledger, self.idle, self.may_send_at, self.may_receive_at) = Default::default();
        }
        let settings = self.fit(reset.settings);
        for (rule, arises) in [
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

        let cycles = self.terms.latency + 1 + u32::from(reset.extra_cycles);
        let before = std::mem::replace(&mut self.ledger, Ledger::new(settings, self.terms.latency));
        self.design.begin_reset(settings);
        for left in (0..cycles).rev() {
            let is_noisy = left == u32::from(reset.strobes_at).min(cycles - 1) && self.open.has(Rule::StrobeInReset);
            let mut granted = 0;
            let wish = if is_noisy { strobes & self.in_use } else { 0 };
            if wish != 0 {
                let lacking = if self.terms.drops { 0 } else { FRAME_DROPPED };
                let checkpoints = if settings.bb_sc_n == 0 { BB_SCS_RECEIVED | BB_SCR_RECEIVED } else { 0 };
                let words = if self.design.cycle < self.may_receive_at { 0 } else { wish & RECEIVED & !checkpoints };
                granted = words & words.wrapping_neg() | wish & (BUFFER_FREED | FRAME_DROPPED) & !lacking;
            }
            let offers = self.design.receive(granted);
            // Before the first edge the outputs mean nothing.
            if wish & SENT != 0 && self.design.cycle > 0 {
                granted |= self.word_to_send(&before, wish, offers);
            }
            if granted != 0 {
                self.arises(Rule::StrobeInReset);
                self.record.coverage.note_reset(granted, left);
                self.record.steps.last_mut().expect("just pushed").strobes = granted;
            }
            if granted != 0 || left == 0 {
                let Settings { credits: [tx, rx], bb_sc_n } = settings;
                let login = format!("reset (tx_credits {tx}, rx_credits {rx}, bb_sc_n {bb_sc_n})");
                self.narrate(granted, Some(if left == 0 { login } else { "reset".into() }), None);
            }
            self.end_cycle(granted)?;
        }
        self.design.end_reset();
        self.peer_wakes_at = self.design.cycle + u64::from(self.terms.latency + PEER_WAKING);
        // Until now its state may have been anything.
        self.design.watch.set_assertions(&mut self.design.model, self.terms.assertions);
        Ok(())
    }

    /// One cycle. Returns the strobes that were granted.
    pub fn cycle(&mut self, wish: Strobes) -> Run<Strobes> {
        let cycle = self.design.cycle;
        let wish = wish & (self.in_use | INVENTED);
        let (mut granted, mut lost) = (0, None);
        if wish != 0 {
            granted = self.word_to_receive(wish) | self.buffers_to_release(wish);
            lost = self.note_arrival(granted);
            self.ledger.receive(granted, cycle);
        }
        let offers = self.design.receive(granted);

        let mut verdict = Ok(());
        for side in [TX, RX] {
            if self.in_use & SIDES[side].sent != 0 && verdict.is_ok() {
                verdict = self.ledger.judge(side, offers, cycle, self.open.has(SIDES[side].place_rule));
            }
        }
        if wish & SENT != 0 && verdict.is_ok() {
            granted |= self.word_to_send(&self.ledger, wish & !self.barred_beside(granted), offers);
        }
        self.ledger.send(granted, cycle);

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
        let most = if self.open.has(Rule::LongStall) { cycles } else { SHORT_STALL.saturating_sub(self.idle + 200) };
        (0..cycles.min(most)).try_for_each(|_| self.cycle(0).map(drop))
    }

    /// Runs the design's `final` blocks.
    pub fn finish(&mut self) -> Run {
        self.arises(Rule::EndOfRun);
        self.design.watch.finish(&mut self.design.model);
        self.design.listen(&mut self.record.messages).map_or(Ok(()), |halt| Err(Box::new(Failure::Halt(halt))))
    }

    /// Whether only time stands between `wish` and its being granted whole.
    pub fn is_early_for(&self, wish: Strobes) -> bool {
        let cycle = self.design.cycle;
        let side_is_early = |side: usize| {
            let (names, account) = (&SIDES[side], &self.ledger.accounts[side]);
            let word = names.sent | names.checkpoint_sent;
            let is_late = account.least > 0 && self.design.offers() & word == 0;
            let needed = if wish & names.received != 0 { 1 } else { self.ledger.claim(side) };
            let is_answer = wish & (names.received | names.checkpoint_received) != 0;
            wish & word != 0 && (cycle < account.settled_at.max(self.may_send_at) || is_late)
                || is_answer && cycle < account.answerable_at && self.ledger.awaited(side, cycle) < needed
        };
        wish & RECEIVED != 0 && cycle < self.may_receive_at.max(self.peer_wakes_at)
            || side_is_early(TX)
            || side_is_early(RX)
    }

    fn word_to_receive(&self, wish: Strobes) -> Strobes {
        let cycle = self.design.cycle;
        let wanted = |side: &usize| wish & (SIDES[*side].received | SIDES[*side].checkpoint_received) != 0;
        let Some(side) =
            [TX, RX].into_iter().find(wanted).filter(|_| cycle >= self.may_receive_at.max(self.peer_wakes_at))
        else {
            return 0;
        };
        let (ledger, names, open) = (&self.ledger, &SIDES[side], self.open);
        let (account, awaited) = (&ledger.accounts[side], ledger.awaited(side, cycle));
        let may_invent = |rule| wish & INVENTED != 0 && open.has(rule) && cycle >= account.answerable_at;
        let checkpoint_is_next = ledger.period != 0 && account.seen >= ledger.period && !open.has(Rule::LostCheckpoint);

        let (word, is_true, may_be_false) = if wish & names.received != 0 && !checkpoint_is_next {
            let is_true = awaited > 0 && (side == RX || open.has(Rule::CreditReturn));
            (names.received, is_true, side == TX && awaited == 0 && may_invent(Rule::SurplusRrdy))
        } else if ledger.period == 0 {
            (names.checkpoint_received, false, may_invent(Rule::StrayCheckpoint))
        } else if account.spoiled {
            return 0;
        } else {
            let lost = if account.seen == 0 { ledger.period } else { ledger.claim(side) };
            let is_false = side == TX && account.least + ledger.claim(TX) > ledger.credits(TX);
            let is_true = lost == 0 || lost <= awaited && open.has(names.loss_rule);
            (names.checkpoint_received, is_true, is_false && may_invent(Rule::FalseCheckpoint))
        };
        match (is_true, may_be_false) {
            (true, _) => word,
            (false, true) => word | INVENTED,
            (false, false) => 0,
        }
    }

    fn buffers_to_release(&self, wish: Strobes) -> Strobes {
        match wish & (BUFFER_FREED | FRAME_DROPPED) {
            0 => 0,
            _ if self.ledger.held == 0 => 0,
            FRAME_DROPPED if self.open.has(Rule::DroppedFrame) => FRAME_DROPPED,
            both if self.ledger.held > 1 && self.open.has(Rule::DroppedFrame) => both,
            _ => BUFFER_FREED,
        }
    }

    /// The words whose sending in a cycle with the strobes `granted` would open a closed situation.
    fn barred_beside(&self, granted: Strobes) -> Strobes {
        let coincides = [
            granted & RRDY_RECEIVED != 0 && !self.open.has(Rule::TakeAndReturn),
            granted & (BUFFER_FREED | FRAME_DROPPED) != 0 && !self.open.has(Rule::FreeAndAnswer),
        ];
        let is_barred = |side: &usize| coincides[*side] || !self.open.has(Rule::LongRun) && self.run_is_long(*side);
        [TX, RX].iter().filter(|side| is_barred(side)).map(|&side| SIDES[side].sent | SIDES[side].checkpoint_sent).sum()
    }

    fn run_is_long(&self, side: usize) -> bool {
        self.ledger.accounts[side].sent >= SHORT_RUN + 3 * (self.ledger.credits(side) + self.ledger.period)
    }

    /// As a framer chooses: a due checkpoint first, then an R_RDY, then a frame.
    fn word_to_send(&self, ledger: &Ledger, wish: Strobes, offers: Strobes) -> Strobes {
        let cycle = self.design.cycle;
        let (mut ready, mut wanted) = (0, 0);
        for (names, account) in SIDES.iter().zip(&ledger.accounts) {
            let words = (names.sent | names.checkpoint_sent) & self.in_use;
            ready |= if cycle >= account.settled_at.max(self.may_send_at) { offers & words } else { 0 };
            wanted |= if wish & words != 0 { words } else { 0 };
        }
        let choices = if wanted == 0 { 0 } else { ready & (wanted | BB_SCR_SENT | BB_SCS_SENT) };
        choices.checked_ilog2().map_or(0, |highest| 1 << highest)
    }

    /// Counts the situation of a word about to be received. Returns its side and the loss that it shows, if any.
    fn note_arrival(&mut self, granted: Strobes) -> Option<(usize, u32)> {
        let side = [TX, RX].into_iter().find(|&side| granted & RECEIVED & SIDES[side].strobes() != 0)?;
        let (seen, period, claim) = (self.ledger.accounts[side].seen, self.ledger.period, self.ledger.claim(side));
        let (is_checkpoint, is_invented) = (granted & SIDES[side].checkpoint_received != 0, granted & INVENTED != 0);
        if period != 0 && seen >= period + u32::from(is_checkpoint) {
            self.arises(Rule::LostCheckpoint);
        }
        let lost = if seen == 0 { period } else { claim };
        match (is_checkpoint, is_invented) {
            (false, true) => self.arises(Rule::SurplusRrdy),
            (false, false) => self.arises([Rule::CreditReturn, Rule::RrdyPerBuffer][side]),
            (true, true) => self.arises(if period == 0 { Rule::StrayCheckpoint } else { Rule::FalseCheckpoint }),
            (true, false) if lost > 0 => self.arises(SIDES[side].loss_rule),
            (true, false) => {}
        }
        (is_checkpoint && !is_invented && lost > 0).then_some((side, lost))
    }

    fn note_step(&mut self, granted: Strobes, lost: Option<(usize, u32)>) {
        let has = |strobes: Strobes| granted & strobes != 0;
        self.used |= granted;
        for (rule, arises) in [
            (Rule::CreditLimit, has(FRAME_SENT)),
            (Rule::TakeAndReturn, has(FRAME_SENT) && has(RRDY_RECEIVED) && !has(INVENTED)),
            (Rule::FreeAndAnswer, has(RRDY_SENT) && has(BUFFER_FREED | FRAME_DROPPED)),
            (Rule::DroppedFrame, has(FRAME_DROPPED)),
            (Rule::BbScsPlace, has(FRAME_SENT) && self.ledger.period != 0),
            (Rule::BbScrPlace, has(RRDY_SENT) && self.ledger.period != 0),
            (Rule::LongStall, self.idle > SHORT_STALL),
            (Rule::LongRun, has(FRAME_SENT) && self.run_is_long(TX) || has(RRDY_SENT) && self.run_is_long(RX)),
            (Rule::FaultyLink, self.used & SIDES[TX].strobes() != 0 && self.used & SIDES[RX].strobes() != 0),
        ] {
            self.record.cases[rule as usize] += u64::from(arises);
        }
        self.record.coverage.note(granted, lost, &self.ledger);
        self.record.steps.push(Step { idle: std::mem::take(&mut self.idle), strobes: granted, reset: None });
        if granted != 0 && self.record.events.is_some() {
            let plural = |count| if count == 1 { "" } else { "s" };
            self.narrate(
                granted,
                None,
                lost.map(|(side, count)| format!("({count} {}{} lost)", SIDES[side].answer, plural(count))),
            );
        }
    }

    fn narrate(&mut self, granted: Strobes, before: Option<String>, after: Option<String>) {
        if let Some(events) = &mut self.record.events {
            let what = before.into_iter().chain(names(granted).map(String::from)).chain(after).collect();
            let [credit, owed] = self.ledger.levels();
            events.push(Event { cycle: self.design.cycle, what, credit, owed });
        }
    }

    #[inline]
    fn end_cycle(&mut self, granted: Strobes) -> Run {
        if granted & RECEIVED != 0 {
            self.may_receive_at = self.design.cycle + WORD_SPACING;
        }
        if granted & SENT != 0 {
            self.may_send_at = self.design.cycle + WORD_SPACING;
            self.design.send(granted);
        }
        self.design.clock(self.ledger.levels());
        self.record.cycles += 1;
        let Some(halt) = self.design.listen(&mut self.record.messages) else { return Ok(()) };
        if self.idle > 0 {
            self.idle -= 1;
            self.note_step(0, None);
        }
        Err(Box::new(Failure::Halt(halt)))
    }
}
