//! Random runs of the circuit, which find states in mid-traffic for a search to start from.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::circuit::Lanes;
use super::{ARISES, BROKEN, FAIR, Problem, RESET, Run};
use crate::strobes::SIDES;
use crate::{Handshake, Rule, Terms};

const WALKS: u64 = 4;
/// Each is of so many times the latency, or of so many gates' steps if that is less.
const LATENCIES: usize = 200;
const MOST_GATE_STEPS: usize = 100_000_000;
/// A start is this many cycles before its rule's situation.
const LEAD: usize = 2;
/// The lanes from this one on have any number of credits. With few, a miscount soon shows.
const FIRST_WIDE_LANE: usize = 52;

/// Random runs in which no promise was broken.
pub struct Walks {
    /// One for each rule whose situation came about.
    pub starts: Vec<Start>,
    /// Those of each cycle of each walk.
    pub(super) inputs: Vec<Vec<Vec<Lanes>>>,
}

/// Where a search begins.
pub struct Start {
    /// The rule whose situation is just ahead.
    pub rule: Rule,
    pub(super) run: Run,
}

impl Start {
    /// At power-up.
    pub const POWER_UP: Self = Self { rule: Rule::UnknownValues, run: Run(Vec::new()) };

    /// A reset makes the settings and all timing the prover's choice, which costs it dearly.
    pub(super) fn may_reset(&self) -> bool {
        use Rule::*;
        matches!(self.rule, UnknownValues | LinkReset | StrobeInReset | ShortReset | PulseInReset)
    }

    /// The one side that its rule is about, if that is so. The other then stands still.
    pub fn side(&self) -> Option<usize> {
        let base = std::iter::successors(Some(self.rule), |rule| rule.builds_on()).last()?;
        SIDES.iter().position(|side| side.basic_rule == base)
    }

    /// The cycles that a search must cover to have met the rule's situation, and the engine's answer to it.
    pub fn reach(&self, terms: &Terms) -> u64 {
        let reset = if self.may_reset() { terms.reset_cycles(terms.open_rules()) } else { 0 };
        LEAD as u64 + u64::from(reset + terms.latency + 1)
    }
}

/// The chance of each strobe in one lane, in 256ths.
#[derive(Clone, Copy, Default)]
struct Habit([u8; 10]);

impl Habit {
    fn draw(random: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| [0, 3, 10, 40, 40, 100, 200][random.usize(..7)]))
    }

    fn wish(self, lane: usize, terms: &Terms, random: &mut Rng) -> u64 {
        let strobes: u64 =
            self.0.iter().enumerate().map(|(bit, &chance)| u64::from(random.u8(..) < chance) << bit).sum();
        let mut one_of = |bits: u64| {
            random.choice((0..8).map(|bit| 1 << bit & bits).filter(|&it| it != 0).collect::<Vec<_>>()).unwrap_or(0)
        };
        let sent = if terms.interface.handshake == Handshake::Ready { strobes & 0x0F } else { one_of(strobes & 0x0F) };
        let strobes = sent | one_of(strobes & 0xF0) | strobes & 0x300;
        let most = if lane < FIRST_WIDE_LANE { 2 + lane as u64 / 8 } else { terms.max_credits.into() };
        let n = [0, 1, 1, 2, 2, 3, 15][random.usize(..7)];
        let reset = random.u32(..30 * terms.latency.max(4)) == 0;
        strobes | random.u64(1..=most) << 10 | random.u64(1..=most) << 26 | n << 42 | u64::from(reset) << RESET
    }
}

impl Problem<'_> {
    /// # Errors
    /// A run that broke a promise on the way.
    pub fn walks(&self, seed: u64) -> Result<Walks, Run> {
        let mut starts = BTreeMap::new();
        let walk = |number: u64| self.walk(&mut Rng::with_seed(seed ^ number << 56), &mut starts);
        let inputs = (0..WALKS).map(walk).collect::<Result<_, _>>()?;
        Ok(Walks { starts: starts.into_iter().map(|(rule, run)| Start { rule, run }).collect(), inputs })
    }

    fn walk(&self, random: &mut Rng, starts: &mut BTreeMap<Rule, Run>) -> Result<Vec<Vec<Lanes>>, Run> {
        let (circuit, latency) = (&self.circuit, self.terms.latency.max(4) as usize);
        let cycles = (LATENCIES * latency).min(MOST_GATE_STEPS / circuit.gates.len().max(1));
        let (mut state, mut habits) = (vec![0; circuit.latches.len()], [Habit::default(); Lanes::BITS as usize]);
        let mut history: Vec<Vec<Lanes>> = Vec::new();
        let unknowns: Vec<_> =
            (0..circuit.inputs.len()).filter(|it| self.is_free(*it) && !self.wish.contains(it)).collect();
        let run = |history: &[Vec<Lanes>], lanes: Lanes| {
            let of_lane = |inputs: &Vec<Lanes>| inputs.iter().map(|it| it >> lanes.trailing_zeros() & 1 == 1).collect();
            Run(history.iter().flat_map(|inputs| vec![of_lane(inputs); self.steps_per_cycle]).collect())
        };
        for cycle in 0..cycles {
            let mut inputs = vec![0; circuit.inputs.len()];
            unknowns.iter().for_each(|&input| inputs[input] = random.u64(..));
            for (lane, habit) in habits.iter_mut().enumerate() {
                if cycle % (8 * latency) == 0 {
                    *habit = Habit::draw(random);
                }
                let wish = habit.wish(lane, self.terms, random);
                self.wish.iter().enumerate().for_each(|(bit, &input)| inputs[input] |= (wish >> bit & 1) << lane);
            }
            let report = |inputs: &[Lanes], state: &mut [Lanes]| {
                (0..self.steps_per_cycle).fold(Vec::new(), |_, _| circuit.step(inputs, state))
            };
            // A cycle in which nothing is sent is always fair.
            let is_fair = report(&inputs, &mut state.clone())[FAIR];
            self.wish[..4].iter().for_each(|&input| inputs[input] &= is_fair);
            let report = report(&inputs, &mut state);
            history.push(inputs);

            let broken = report[BROKEN[0]] | report[BROKEN[1]];
            if broken != 0 {
                return Err(run(&history, broken));
            }
            for (&rule, &lanes) in
                Rule::ALL.iter().zip(&report[ARISES..]).filter(|it| *it.1 != 0 && cycle > cycles / 8 + LEAD)
            {
                starts.entry(rule).or_insert_with(|| run(&history[..cycle - LEAD], lanes));
            }
        }
        Ok(history)
    }
}
