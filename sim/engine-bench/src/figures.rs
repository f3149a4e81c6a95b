//! Judges the optional outputs that an engine keeps for software.
//!
//! An engine may count two strobes within its latency in either order. So an output may never run ahead of what can have
//! happened, and is held to what surely has once its side has been still for that long.

use crate::ledger::{Breach, Ledger};
use crate::strobes::*;
use crate::{Rule, Rules};

/// The optional outputs.
pub const FIGURE_PINS: [&str; 5] =
    ["tx_credit_remaining", "tx_reached_zero", "rx_reached_zero", "bb_scr_credits_restored", "bb_scs_credits_resent"];
/// The rule for each.
pub(crate) const FIGURE_RULES: [Rule; 5] =
    [Rule::CreditShown, Rule::ZeroCounts, Rule::ZeroCounts, Rule::RecoveryCounts, Rule::RecoveryCounts];

/// Events since the side was last still.
#[derive(Clone, Copy, Default)]
struct Tally {
    sure: u32,
    possible: u32,
    shown: u32,
}

#[derive(Clone, Copy, Default)]
struct Account {
    still_at: u64,
    /// Credit gained lately, and the first cycle in which the engine must have counted all of it.
    fresh: (u32, u64),
    zeros: Tally,
    recoveries: Tally,
}

#[derive(Default)]
pub(crate) struct Figures {
    judged: [bool; 5],
    latency: u64,
    accounts: [Account; 2],
}

impl Figures {
    /// For the outputs that are there and whose rules are `open`, after a reset that ends before `cycle`.
    pub fn new(are_there: [bool; 5], open: Rules, latency: u32, cycle: u64) -> Self {
        let judged = std::array::from_fn(|pin| are_there[pin] && open.has(FIGURE_RULES[pin]));
        let account = Account { still_at: cycle + u64::from(latency), ..Account::default() };
        Self { judged, latency: latency.into(), accounts: [account; 2] }
    }

    pub fn are_judged(&self) -> bool {
        self.judged != [false; 5]
    }

    /// Judges one side's outputs in a cycle whose `strobes` the ledger has taken in, and counts the `cases` of each rule.
    #[inline]
    pub fn judge(
        &mut self,
        side: usize,
        (strobes, shown): (Strobes, [u32; 5]),
        ledger: &Ledger,
        cycle: u64,
        cases: &mut [u64],
    ) -> Result<(), Breach> {
        if strobes & SIDES[side].strobes() & !(BUFFER_FREED | FRAME_DROPPED | BB_SCS_SENT | BB_SCR_SENT) != 0 {
            self.note(side, strobes, ledger, cycle);
        }
        let account = &mut self.accounts[side];
        let breach =
            |pin: usize, what| Err(Breach { problem: format!("{} {what}", FIGURE_PINS[pin]), rule: FIGURE_RULES[pin] });
        let is_still = cycle >= account.still_at;
        for (pin, tally) in [(1 + side, &mut account.zeros), (3 + side, &mut account.recoveries)] {
            tally.shown += shown[pin];
            let Tally { sure, possible, shown } = if is_still { std::mem::take(tally) } else { *tally };
            match () {
                _ if !self.judged[pin] => {}
                _ if shown > possible => {
                    return breach(pin, format!("has counted {shown}, where at most {possible} can be"));
                }
                _ if is_still && shown < sure => return breach(pin, format!("has counted {shown} of {sure}")),
                _ if is_still => cases[FIGURE_RULES[pin] as usize] += u64::from(sure),
                _ => {}
            }
        }
        if side == TX && is_still && self.judged[0] {
            let credit = &ledger.accounts[TX];
            cases[Rule::CreditShown as usize] += u64::from(cycle == account.still_at);
            if !(credit.least..=credit.most).contains(&shown[0]) {
                return breach(
                    0,
                    format!("is {}, but the credit is {}", shown[0], shown[0].clamp(credit.least, credit.most)),
                );
            }
        }
        Ok(())
    }

    fn note(&mut self, side: usize, strobes: Strobes, ledger: &Ledger, cycle: u64) {
        let (account, counts) = (&mut self.accounts[side], &ledger.accounts[side]);
        let count = |strobe: Strobes| u32::from(strobes & strobe != 0);
        let (claim, is_true) = if count(SIDES[side].checkpoint_received) == 1 { counts.claimed } else { (0, true) };
        account.recoveries.possible += claim;
        account.recoveries.sure += if is_true { claim } else { 0 };

        let (took, gain, least, most) = match side {
            TX => (count(FRAME_SENT), count(RRDY_RECEIVED) + claim, counts.least, counts.most),
            _ => (count(FRAME_RECEIVED), count(RRDY_SENT), ledger.abroad(RX), ledger.abroad(RX)),
        };
        let fresh = gain + if cycle < account.fresh.1 { account.fresh.0 } else { 0 };
        if gain > 0 {
            account.fresh = (fresh, cycle + self.latency - 1);
            account.zeros.sure = 0;
        }
        let uncounted = if cycle < account.fresh.1 { fresh } else { 0 };
        account.zeros.possible += u32::from((took == 1 || side == RX && claim > 0) && least <= uncounted);
        account.zeros.sure |= u32::from(took == 1 && gain == 0 && most == 0);
        account.still_at = cycle + self.latency;
    }
}
