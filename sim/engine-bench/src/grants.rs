//! Which wishes the protocol allows in a cycle, with the situations that are open.

use crate::Rule;
use crate::bench::Bench;
use crate::ledger::Ledger;
use crate::strobes::*;

/// More items than this, beyond a few times the credits and the period, are the business of `long-run`.
const SHORT_RUN: u32 = 200;

impl Bench<'_> {
    /// Whether only time stands between `wish` and its being granted whole.
    pub fn is_early_for(&self, wish: Strobes) -> bool {
        let (cycle, wish) = (self.design.cycle, if self.terms.pulses() { wish & !RRDY_SENT } else { wish });
        let side_is_early = |side: usize| {
            let (names, account) = (&SIDES[side], &self.ledger.accounts[side]);
            let word = names.sent | names.checkpoint_sent;
            let is_late = (account.least > 0 || self.ledger.checkpoint_owed(side)) && self.design.offers() & word == 0;
            let needed = if wish & names.received != 0 { 1 } else { self.ledger.claim(side) };
            let is_answer = wish & (names.received | names.checkpoint_received) != 0;
            wish & word != 0 && (cycle < account.settled_at.max(self.may_send_at) || is_late)
                || is_answer && cycle < account.answerable_at && self.ledger.awaited(side, cycle) < needed
        };
        wish & RECEIVED != 0 && cycle < self.may_receive_at.max(self.peer_wakes_at)
            || side_is_early(TX)
            || side_is_early(RX)
    }

    pub fn word_to_receive(&self, wish: Strobes) -> Strobes {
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
            let is_true = awaited > 0
                && match side {
                    TX => account.ungranted > 0 || open.has(Rule::CreditReturn),
                    // Pulses cannot be barred, so the frames are.
                    _ => !self.terms.pulses() || open.has(Rule::LongRun) || !self.run_is_long(RX),
                };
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

    pub fn buffers_to_release(&self, wish: Strobes) -> Strobes {
        match wish & (BUFFER_FREED | FRAME_DROPPED) {
            0 => 0,
            _ if self.ledger.held == 0 => 0,
            _ if self.terms.pulses() && !self.open.has(Rule::FreeAndAnswer) && self.ledger.levels()[RX] > 0 => 0,
            FRAME_DROPPED if self.open.has(Rule::DroppedFrame) => FRAME_DROPPED,
            both if self.ledger.held > 1 && self.open.has(Rule::DroppedFrame) => both,
            _ => BUFFER_FREED,
        }
    }

    /// The words whose sending in a cycle with the strobes `granted` would open a closed situation.
    pub fn barred_beside(&self, granted: Strobes) -> Strobes {
        let coincides = [
            granted & RRDY_RECEIVED != 0 && !self.open.has(Rule::TakeAndReturn),
            granted & (BUFFER_FREED | FRAME_DROPPED) != 0 && !self.open.has(Rule::FreeAndAnswer),
        ];
        let is_barred = |side: &usize| coincides[*side] || !self.open.has(Rule::LongRun) && self.run_is_long(*side);
        [TX, RX].iter().filter(|side| is_barred(side)).map(|&side| SIDES[side].sent | SIDES[side].checkpoint_sent).sum()
    }

    pub fn run_is_long(&self, side: usize) -> bool {
        self.ledger.accounts[side].sent >= SHORT_RUN + 3 * (self.ledger.credits(side) + self.ledger.period)
    }

    /// As a framer chooses: a due checkpoint first, then an R_RDY, then a frame.
    pub fn word_to_send(&self, ledger: &Ledger, wish: Strobes, offers: Strobes) -> Strobes {
        let cycle = self.design.cycle;
        let (mut ready, mut wanted) = (0, 0);
        for (names, account) in SIDES.iter().zip(&ledger.accounts) {
            let words = (names.sent | names.checkpoint_sent) & self.in_use;
            ready |= if cycle >= account.settled_at.max(self.may_send_at) { offers & words } else { 0 };
            wanted |= if wish & words != 0 { words } else { 0 };
        }
        ready &= !self.terms.interface.handshake.prompt();
        let choices = if wanted == 0 { 0 } else { ready & (wanted | BB_SCR_SENT | BB_SCS_SENT) };
        choices.checked_ilog2().map_or(0, |highest| 1 << highest)
    }

    /// Under valid/ready, the `*_sent` pins to raise: those wished for beside their offers, and those wished for alone.
    pub fn pins_to_raise(&self, wish: Strobes, barred: Strobes, offers: Strobes) -> Strobes {
        let alone = if self.open.has(Rule::IdleReady) { wish >> IDLE_SHIFT } else { 0 };
        let (pins, shared) = ((wish & offers | alone) & SENT & !barred, self.terms.interface.shared_ready);
        if pins & shared != 0 && offers & shared & barred == 0 { pins | shared } else { pins & !shared }
    }

    /// Those pins as a step records them: the words that go, and the pins that are high alone.
    pub fn outcome_of(&self, pins: Strobes, offers: Strobes) -> Strobes {
        let shared = self.terms.interface.shared_ready;
        pins & offers | (pins & !offers & !if offers & shared == 0 { 0 } else { shared }) << IDLE_SHIFT
    }
}
