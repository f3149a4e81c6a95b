//! The ledger's judgement of cycles that someone else has driven.

use crate::ledger::{Breach, Ledger};
use crate::strobes::*;
use crate::{Handshake, Rules, Terms};

/// Judges an engine from a record of its pins, a cycle at a time. The record need not keep to the bench's terms.
pub struct Referee {
    terms: Terms,
    open: Rules,
    ledger: Ledger,
    cycle: u64,
    recovered: [u64; 2],
}

impl Referee {
    /// The first cycle must be a [reset](Self::reset).
    pub fn new(terms: &Terms) -> Self {
        let ledger = Ledger::new(Settings::default(), terms);
        Self { terms: terms.clone(), open: terms.open_rules(), ledger, cycle: 0, recovered: [0; 2] }
    }

    /// A cycle of reset, with these settings.
    pub fn reset(&mut self, tx_credits: u16, rx_credits: u16, bb_sc_n: u8) {
        self.ledger = Ledger::new(Settings { credits: [tx_credits, rx_credits], bb_sc_n: bb_sc_n & 15 }, &self.terms);
        self.cycle += 1;
    }

    /// Any other cycle. The bits are those of [`STROBE_PINS`] and [`OFFER_PINS`].
    ///
    /// # Errors
    /// If the engine is wrong in it. The cycle is taken in all the same.
    pub fn cycle(&mut self, strobes: u16, offers: u16) -> Result<(), Breach> {
        let sent = match self.terms.interface.handshake {
            Handshake::Strobe => strobes & SENT,
            Handshake::Ready => strobes & offers & SENT,
            Handshake::Pulse => strobes & SENT & !RRDY_SENT | offers & RRDY_SENT,
        };
        self.ledger.receive(strobes, self.cycle);
        let mut verdict = Ok(());
        for (side, names) in SIDES.iter().enumerate().filter(|(_, names)| self.open.has(names.basic_rule)) {
            let account = &self.ledger.accounts[side];
            if let ((claim, true), true) = (account.claimed, strobes & names.checkpoint_received != 0) {
                self.recovered[side] += u64::from(claim);
            }
            verdict = verdict.and(self.ledger.judge(side, offers & SENT, self.cycle, self.open));
            // A framer that looks again before the latency has passed sends what was not judged as an offer.
            if sent & names.sent != 0 && account.most == 0 {
                let problem = format!("{} is high, but {}", STROBE_PINS[side], names.none_left);
                verdict = verdict.and(Err(Breach { problem, rule: names.basic_rule }));
            }
        }
        self.ledger.send(sent, offers & SENT, self.cycle);
        self.cycle += 1;
        verdict
    }

    /// The most frames that a correct engine could still send.
    pub fn credit(&self) -> u32 {
        self.ledger.levels()[TX]
    }

    /// The R_RDYs that it would owe.
    pub fn owed(&self) -> u32 {
        self.ledger.levels()[RX]
    }

    /// The frames in its buffers.
    pub fn held(&self) -> u32 {
        self.ledger.held
    }

    /// The credits that BB_SCrs have restored so far, and the R_RDYs that BB_SCss have earned.
    pub fn recovered(&self) -> [u64; 2] {
        self.recovered
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    /// Each step is strobes, and the offers for the next few cycles.
    fn first_breach(steps: &[(Strobes, Strobes)]) -> Option<(usize, Rule)> {
        let mut referee = Referee::new(&Terms { latency: 2, ..Terms::default() });
        referee.reset(2, 2, 2);
        let mut before = FRAME_SENT;
        steps.iter().enumerate().find_map(|(step, &(strobes, offers))| {
            let first = referee.cycle(strobes, std::mem::replace(&mut before, offers));
            (0..6).fold(first, |verdict, _| verdict.and(referee.cycle(0, offers))).err().map(|it| (step, it.rule))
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

    #[test]
    fn any_record_at_all_is_taken_in() {
        let random = &mut fastrand::Rng::with_seed(1);
        for handshake in [Handshake::Strobe, Handshake::Ready, Handshake::Pulse].repeat(30) {
            let mut terms = Terms { latency: random.u32(1..=64), ..Terms::default() };
            (terms.interface.handshake, terms.interface.max_hold) = (handshake, random.u32(..3));
            let mut referee = Referee::new(&terms);
            referee.reset(random.u16(..9), random.u16(..9), random.u8(..4));
            assert!(
                (0..500).filter(|_| referee.cycle(random.u16(..) & random.u16(..), random.u16(..)).is_err()).count()
                    > 0
            );
        }
    }
}
