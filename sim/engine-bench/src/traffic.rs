//! Trials, as lists of acts, and the wishes that they make of the bench.

use fastrand::Rng;

use crate::bench::{Bench, PEER_WAKING, Run};
use crate::strobes::*;
use crate::tours::Count;
use crate::{Handshake, Rule};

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
    /// Under valid/ready, that the pins wished for are high whether or not there is an offer.
    pub idle: Chance,
}

/// Sends all that the design allows, and so shows its counts.
pub(crate) const AUDIT: Traffic = Traffic {
    send: [ALWAYS; 2],
    receive: [0; 2],
    free: 0,
    drop: 0,
    lose: 0,
    lose_checkpoint: 0,
    invent: 0,
    burst: 0,
    idle: 0,
};

#[derive(Clone, Copy)]
pub(crate) enum Act {
    Reset(Reset, Strobes),
    /// A reset, and then any initial grant.
    Start(Reset),
    /// Exactly as it was in another run.
    Step(Step),
    /// These strobes, as soon as they can come together.
    Do(Strobes),
    Stall(u32),
    /// Traffic for this many cycles.
    For(u32, Traffic),
    /// Traffic until this many R_RDYs and frames have come, or it stops by itself.
    Until(u32, Traffic),
    /// Every set of strobes, as the count crosses this level.
    Visit(Count, u32),
    /// The same at every carry of a side's totals.
    CountUp(usize),
    /// The design's `final` blocks.
    Finish,
}

pub(crate) const NO_LIMIT: u32 = u32::MAX;

impl Traffic {
    pub fn wish(&self, bench: &Bench, random: &mut Rng) -> Strobes {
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
        if bench.terms.interface.handshake == Handshake::Ready {
            // Each pin is on its own, and no checkpoint goes unasked.
            let chance = self.send[TX].max(self.send[RX]);
            wish |= [BB_SCS_SENT, BB_SCR_SENT].into_iter().filter(|_| roll(chance)).sum::<Strobes>();
            wish |= if roll(self.idle) { (wish & SENT) << IDLE_SHIFT } else { 0 };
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
            Act::Start(reset) => self.reset(reset, 0).and_then(|()| self.grant(random)),
            Act::Step(step) => self.replay(&[step], false),
            Act::Visit(count, level) => self.visit(count, level, random),
            Act::CountUp(side) => self.count_up(side),
            Act::Do(wish) => self.when_ready(wish),
            Act::Stall(cycles) => self.stall(cycles),
            Act::For(cycles, traffic) => (0..cycles).try_for_each(|_| self.cycle(traffic.wish(self, random)).map(drop)),
            Act::Until(words, traffic) => self.until(words, traffic, random),
            Act::Finish => self.finish(),
        })
    }

    fn grant(&mut self, random: &mut Rng) -> Run {
        let traffic = Traffic { send: [0, ALWAYS], receive: [ALWAYS, 0], ..AUDIT };
        if self.terms.interface.initial_grant { self.until(NO_LIMIT, traffic, random) } else { Ok(()) }
    }

    /// Longer than any correct engine keeps a wish waiting, but for an R_RDY that it may hold.
    pub fn patience(&self) -> u32 {
        2 * self.terms.latency + PEER_WAKING + self.terms.word_spacing(self.open) + 1
    }

    /// Whether to wait one more cycle for an R_RDY that may be held, after `waited`.
    fn awaits_held(&mut self, waited: u32) -> bool {
        let hold = self.terms.interface.max_hold;
        // One that is not owed may be held too. To look for that takes the whole wait, so it is done less often.
        let kept = if self.ledger.levels()[RX] > 0 { 0 } else { self.hold_allowance.max(2 * hold) / 2 + hold };
        let waits = waited < hold && self.hold_allowance > kept && self.open.has(Rule::RrdyPerBuffer);
        self.hold_allowance -= u32::from(waits);
        waits
    }

    /// Lets time pass until it allows `wish`.
    pub fn wait_for(&mut self, wish: Strobes) -> Run {
        for waited in 0.. {
            if !self.is_early_for(wish) || waited >= self.patience() && !self.awaits_held(waited - self.patience()) {
                break;
            }
            self.cycle(0)?;
        }
        Ok(())
    }

    /// Makes `wish` once time allows. A word that a closed situation holds back follows on its own.
    pub fn when_ready(&mut self, wish: Strobes) -> Run {
        self.wait_for(wish)?;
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
        // Pulses return the peer's credit unasked, so its traffic never stops.
        let is_endless = words == NO_LIMIT && self.terms.pulses();
        let words = if is_endless { self.ledger.credits(TX) + 2 * self.ledger.credits(RX) } else { words };
        let takes_rrdys = traffic.send[RX] > 0 || self.terms.pulses();
        while received < words && (quiet < patience || takes_rrdys && self.awaits_held(quiet - patience)) {
            let granted = self.cycle(traffic.wish(self, random))?;
            received += u32::from(granted & (RRDY_RECEIVED | FRAME_RECEIVED) != 0);
            // A design may ask for checkpoints without end.
            quiet = if granted & !(BB_SCS_SENT | BB_SCR_SENT | IDLE) == 0 { quiet + 1 } else { 0 };
        }
        Ok(())
    }
}
