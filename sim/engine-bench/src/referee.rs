//! The ledger's judgement of cycles that someone else has driven.

use crate::figures::Figures;
use crate::ledger::{Breach, Ledger};
use crate::strobes::*;
use crate::{Handshake, Rule, Rules, Terms};

/// Judges an engine from a record of its pins, a cycle at a time. The record need not keep to the bench's terms.
pub(crate) struct Referee {
    terms: Terms,
    open: Rules,
    pub ledger: Ledger,
    figures: Figures,
    cycle: u64,
    /// The offers that the record lacks. Only the words that go are judged there.
    unseen: Strobes,
    /// The checkpoints whose periods began before the record did.
    unplaced: Strobes,
    /// How often each rule's situation has arisen.
    pub cases: Vec<u64>,
}

impl Referee {
    /// The first thing to do must be to [reset](Self::reset) or to [join](Self::join).
    pub fn new(terms: &Terms, unseen: Strobes) -> Self {
        let (ledger, figures, cycle, unplaced) = Default::default();
        let (open, cases) = (terms.open_rules(), vec![0; Rule::ALL.len()]);
        Self { terms: terms.clone(), open, ledger, figures, cycle, unseen, unplaced, cases }
    }

    /// A reset with these settings has just ended.
    pub fn reset(&mut self, settings: Settings) {
        (self.ledger, self.unplaced) = (Ledger::new(settings, &self.terms), 0);
        self.figures = Figures::new(self.terms.interface.figures, self.open, self.terms.latency, self.cycle);
    }

    /// Takes up an engine that is running. It may hold any credit, and be anywhere in each checkpoint's period.
    pub fn join(&mut self, settings: Settings) {
        (self.ledger, self.figures) = (Ledger::new(settings, &self.terms), Figures::default());
        for (account, most) in self.ledger.accounts.iter_mut().zip(settings.credits) {
            (account.least, account.most, account.ungranted) = (0, most.into(), 0);
            account.settled_at = self.cycle + u64::from(self.terms.latency);
        }
        let checkpoints = SIDES.iter().map(|side| side.checkpoint_sent | side.checkpoint_received).sum();
        self.unplaced = if self.ledger.period == 0 { 0 } else { checkpoints };
    }

    /// The strobes that take effect when the pins have these values.
    pub fn effective(&self, strobes: Strobes, offers: Strobes) -> Strobes {
        match self.terms.interface.handshake {
            Handshake::Strobe => strobes,
            Handshake::Ready => strobes & (offers | !SENT),
            Handshake::Pulse => strobes & !RRDY_SENT | offers & RRDY_SENT,
        }
    }

    /// Takes in a cycle with these [effective](Self::effective) strobes. It fails if the engine is wrong in it.
    pub fn cycle(&mut self, strobes: Strobes, offers: Strobes, figures: [u32; 5]) -> Result<(), Breach> {
        if self.unplaced != 0 {
            self.place_checkpoints(strobes, offers);
        }
        self.note_cases(strobes);
        self.ledger.receive(strobes, self.cycle);
        let (mut verdict, mut offers) = (Ok(()), offers);
        for (side, names) in SIDES.iter().enumerate().filter(|(_, names)| self.open.has(names.basic_rule)) {
            let right = if self.ledger.checkpoint_owed(side) { names.checkpoint_sent } else { names.sent };
            let right = if right == names.sent && self.ledger.accounts[side].most == 0 { 0 } else { right };
            offers |= right & self.unseen;
            if self.unseen & names.sent == 0 {
                verdict = verdict.and(self.ledger.judge(side, offers, self.cycle, self.open));
            }
            verdict = verdict.and(self.judge_words(side, strobes));
        }
        self.ledger.send(strobes & SENT, offers, self.cycle);
        if self.figures.are_judged() {
            for (side, _) in SIDES.iter().enumerate().filter(|(_, names)| self.open.has(names.basic_rule)) {
                let pins = (strobes, figures);
                verdict = verdict.and(self.figures.judge(side, pins, &self.ledger, self.cycle, &mut self.cases));
            }
        }
        self.cases[Rule::OfferStays as usize] += u64::from(offers & !strobes != 0);
        self.cycle += 1;
        verdict
    }

    /// What a checkpoint among these strobes has surely recovered, once their cycle is taken in.
    pub fn recovered(&self, side: usize, strobes: Strobes) -> u32 {
        let (claim, is_sure) = self.ledger.accounts[side].claimed;
        if is_sure && strobes & SIDES[side].checkpoint_received != 0 { claim } else { 0 }
    }

    /// A framer that looks again before the latency has passed sends what was not judged as an offer.
    fn judge_words(&self, side: usize, strobes: Strobes) -> Result<(), Breach> {
        let (names, is_owed) = (&SIDES[side], self.ledger.checkpoint_owed(side));
        let breach = |strobe: Strobes, rule, why| {
            Err(Breach { problem: format!("{} is high, but {why}", STROBE_PINS[strobe.ilog2() as usize]), rule })
        };
        match (strobes & names.sent != 0, strobes & names.checkpoint_sent != 0) {
            (true, _) if self.ledger.accounts[side].most == 0 => breach(names.sent, names.basic_rule, names.none_left),
            (true, false) if is_owed => breach(names.sent, names.place_rule, "a checkpoint must go first"),
            (_, true) if !is_owed => breach(names.checkpoint_sent, names.place_rule, "no checkpoint is owed"),
            _ => Ok(()),
        }
    }

    /// The first checkpoint each way shows where its period ends.
    fn place_checkpoints(&mut self, strobes: Strobes, offers: Strobes) {
        let shown = self.unplaced & (strobes | offers);
        for (side, names) in SIDES.iter().enumerate() {
            let (period, credits) = (self.ledger.period, self.ledger.credits(side));
            let account = &mut self.ledger.accounts[side];
            if shown & names.checkpoint_sent != 0 {
                account.since_checkpoint = period;
            }
            if shown & names.checkpoint_received != 0 {
                let unheard = period.checked_sub(std::mem::take(&mut account.seen)).unwrap_or(period);
                (account.most, account.doubted_for) = ((account.most + unheard).min(credits.max(account.most)), 0);
            }
        }
        self.unplaced &= !shown;
    }

    /// Before the ledger takes the strobes in.
    fn note_cases(&mut self, strobes: Strobes) {
        if strobes == 0 {
            return;
        }
        let (ledger, has) = (&self.ledger, |all: Strobes| strobes & all == all);
        let (credit, login) = (ledger.accounts[TX].least, ledger.credits(TX));
        for (rule, arises) in [
            (Rule::CreditLimit, has(FRAME_SENT)),
            (Rule::CreditReturn, has(RRDY_RECEIVED)),
            (Rule::TakeAndReturn, has(FRAME_SENT | RRDY_RECEIVED)),
            (Rule::SurplusRrdy, has(RRDY_RECEIVED) && credit == login),
            (Rule::RrdyPerBuffer, has(BUFFER_FREED) || has(RRDY_SENT)),
            (Rule::FreeAndAnswer, has(BUFFER_FREED | RRDY_SENT)),
            (Rule::DroppedFrame, has(FRAME_DROPPED)),
            (Rule::BbScsPlace, has(BB_SCS_SENT)),
            (Rule::BbScrPlace, has(BB_SCR_SENT)),
            (Rule::LostRrdy, has(BB_SCR_RECEIVED) && ledger.claim(TX) > 0 && credit + ledger.claim(TX) <= login),
            (Rule::LostFrame, has(BB_SCS_RECEIVED) && ledger.claim(RX) > 0),
            (Rule::FalseCheckpoint, has(BB_SCR_RECEIVED) && credit + ledger.claim(TX) > login),
            (Rule::UnknownValues, true),
        ] {
            self.cases[rule as usize] += u64::from(arises);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is strobes, and the offers for the next few cycles.
    fn first_breach(steps: &[(Strobes, Strobes)]) -> Option<(usize, Rule)> {
        let mut referee = Referee::new(&Terms { latency: 2, ..Terms::default() }, 0);
        referee.reset(Settings { credits: [2, 2], bb_sc_n: 2 });
        let mut before = FRAME_SENT;
        steps.iter().enumerate().find_map(|(step, &(strobes, offers))| {
            let first = referee.cycle(strobes, std::mem::replace(&mut before, offers), [0; 5]);
            (0..6)
                .fold(first, |verdict, _| verdict.and(referee.cycle(0, offers, [0; 5])))
                .err()
                .map(|it| (step, it.rule))
        })
    }

    #[test]
    fn a_false_checkpoint_may_be_refused_or_clamped_and_what_follows_is_judged_exactly() {
        let (take, give, allowed) = (FRAME_SENT, RRDY_RECEIVED, FRAME_SENT);
        let before = [(take, allowed), (give, allowed), (take, allowed), (BB_SCR_RECEIVED, allowed)];
        let after = |steps: &[_]| first_breach(&[&before, steps].concat());
        assert_eq!(after(&[(take, 0), (give, allowed)]), None);
        assert_eq!(after(&[(take, allowed), (take, BB_SCS_SENT), (BB_SCS_SENT, 0)]), None);
        let refuses_and_then_has_more = [(take, 0), (give, allowed), (take, BB_SCS_SENT), (BB_SCS_SENT, allowed)];
        assert_eq!(after(&refuses_and_then_has_more), Some((7, Rule::CreditLimit)));
    }
}
