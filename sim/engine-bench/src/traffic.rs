//! Trials, as lists of acts, and the wishes that they make of the bench.

use fastrand::Rng;

use crate::bench::{Bench, PEER_WAKING, Run};
use crate::strobes::*;

/// In 255ths.
pub(crate) type Chance = u8;
pub(crate) const ALWAYS: Chance = 255;

/// The chance of each wish in a cycle.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    /// A frame, and an R_RDY.
    pub send: [Chance; 2],
    /// An R_RDY, and a frame.
    pub receive: [Chance; 2],
    pub free: Chance,
    pub drop: Chance,
    /// That the rest of the period is lost, so that a checkpoint comes instead of that word.
    pub lose: Chance,
    pub lose_checkpoint: Chance,
    /// That the word is one that no peer sent.
    pub invent: Chance,
    /// That all these wishes are likely in the one cycle.
    pub burst: Chance,
}

/// Sends all that the design allows, and so shows its counts.
pub(crate) const AUDIT: Traffic =
    Traffic { send: [ALWAYS; 2], receive: [0; 2], free: 0, drop: 0, lose: 0, lose_checkpoint: 0, invent: 0, burst: 0 };

#[derive(Clone, Copy)]
pub(crate) enum Act {
    Reset(Reset, Strobes),
    /// These strobes, as soon as they can come together.
    Do(Strobes),
    Stall(u32),
    /// Traffic for this many cycles.
    For(u32, Traffic),
    /// Traffic until this many R_RDYs and frames have come, or it stops by itself.
    Until(u32, Traffic),
    /// The design's `final` blocks.
    Finish,
}

pub(crate) const NO_LIMIT: u32 = u32::MAX;

impl Traffic {
    fn wish(&self, bench: &Bench, random: &mut Rng) -> Strobes {
        let mut dice = u128::from(random.u64(..)) << 64 | u128::from(random.u64(..));
        let mut roll = |chance: Chance| {
            dice >>= 8;
            (dice as u8).min(ALWAYS - 1) < chance
        };
        let floor = if roll(self.burst) { 150 } else { 0 };
        let likely = |chance: Chance| if chance == 0 { 0 } else { chance.max(floor) };
        let mut wish = 0;
        for (strobe, chance) in [
            (FRAME_SENT, self.send[TX]),
            (RRDY_SENT, self.send[RX]),
            (BUFFER_FREED, self.free),
            (FRAME_DROPPED, self.drop),
        ] {
            wish |= if roll(likely(chance)) { strobe } else { 0 };
        }
        let side = match (roll(likely(self.receive[TX])), roll(likely(self.receive[RX]))) {
            (false, false) => return wish,
            (true, true) => usize::from(roll(128)),
            (_, rx) => usize::from(rx),
        };
        let ledger = &bench.ledger;
        let is_invented = roll(self.invent);
        let is_checkpoint = if is_invented {
            roll(128)
        } else if ledger.period == 0 {
            false
        } else if ledger.accounts[side].seen > 0 && ledger.claim(side) == 0 {
            !roll(self.lose_checkpoint)
        } else {
            roll(self.lose)
        };
        wish | if is_checkpoint { SIDES[side].checkpoint_received } else { SIDES[side].received }
            | if is_invented { INVENTED } else { 0 }
    }
}

impl Bench<'_> {
    pub fn play(&mut self, acts: &[Act], seed: u64) -> Run {
        let random = &mut Rng::with_seed(seed);
        acts.iter().try_for_each(|act| match *act {
            Act::Reset(reset, strobes) => self.reset(reset, strobes),
            Act::Do(wish) => self.when_ready(wish),
            Act::Stall(cycles) => self.stall(cycles),
            Act::For(cycles, traffic) => (0..cycles).try_for_each(|_| self.cycle(traffic.wish(self, random)).map(drop)),
            Act::Until(words, traffic) => self.until(words, traffic, random),
            Act::Finish => self.finish(),
        })
    }

    /// Longer than any correct engine keeps a wish waiting.
    fn patience(&self) -> u32 {
        2 * self.terms.latency + PEER_WAKING + 4
    }

    /// Makes `wish` once time allows. A word that a closed situation holds back follows on its own.
    pub fn when_ready(&mut self, wish: Strobes) -> Run {
        for _ in 0..self.patience() {
            if !self.is_early_for(wish) {
                break;
            }
            self.cycle(0)?;
        }
        let granted = self.cycle(wish)?;
        if wish & SENT != 0 && granted & SENT == 0 && granted != 0 {
            self.cycle(wish & SENT)?;
        }
        Ok(())
    }

    fn until(&mut self, words: u32, traffic: Traffic, random: &mut Rng) -> Run {
        let rarest = [traffic.send, traffic.receive, [traffic.free; 2]].concat().into_iter().filter(|&it| it > 0).min();
        let patience = self.patience() + rarest.filter(|&it| it < ALWAYS).map_or(0, |it| 40 * 255 / u32::from(it));
        let (mut received, mut quiet) = (0, 0);
        while received < words && quiet < patience {
            let granted = self.cycle(traffic.wish(self, random))?;
            received += u32::from(granted & (RRDY_RECEIVED | FRAME_RECEIVED) != 0);
            // A design may ask for checkpoints without end.
            quiet = if granted & !(BB_SCS_SENT | BB_SCR_SENT) == 0 { quiet + 1 } else { 0 };
        }
        Ok(())
    }
}
