//! Cuts a failing run down to a short one, and finds the rule that it breaks.

use verilator::{Draw, Halt, WatchedLibrary};

use crate::bench::{Bench, Failure, Run};
use crate::record::Record;
use crate::report::Evidence;
use crate::strobes::*;
use crate::traffic::{AUDIT, Act, NO_LIMIT};
use crate::{Rule, Rules, Terms};

/// The search ends after this many cycles. Making a model counts as a thousand.
const MOST_CYCLES: u64 = 12_000_000;
const POWER_UP_CYCLES: u64 = 1000;

const MOST_UNKNOWNS_NAMED: usize = 3;
const LAST_EVENTS: usize = 20;
const WAVE_CYCLES: u64 = 20_000;

/// A run that fails.
pub(crate) struct Failing {
    pub record: Record,
    pub failure: Box<Failure>,
    /// The cycle in which it does.
    pub cycle: u64,
}

impl Bench<'_> {
    /// The record of a run, or the failure that ended it.
    pub fn conclude(mut self, run: Run) -> Result<Box<Record>, Box<Failing>> {
        self.record.add_counts(self.design.counts());
        match run {
            Ok(()) => Ok(Box::new(self.record)),
            Err(failure) => {
                Err(Box::new(Failing { cycle: self.design.cycle.saturating_sub(1), record: self.record, failure }))
            }
        }
    }

    /// Plays `steps`. If `patient`, each waits until its strobes can come.
    pub fn replay(&mut self, steps: &[Step], patient: bool) -> Run {
        steps.iter().try_for_each(|step| {
            self.stall(step.idle)?;
            match step.reset {
                Some(reset) => self.reset(reset, step.strobes),
                None if patient => self.when_ready(step.strobes),
                None => self.cycle(step.strobes).map(drop),
            }
        })
    }
}

impl Failing {
    fn size(&self) -> (u32, u64) {
        let weight = |step: &Step| step.strobes.count_ones() + u32::from(step.reset.is_some());
        (self.record.steps.iter().map(weight).sum(), self.cycle)
    }

    pub fn has_hung(&self) -> bool {
        matches!(*self.failure, Failure::Halt(Halt::Hung(_)))
    }

    /// The most advanced rule whose situation is in the run, if any is.
    pub fn culprit(&self, open: Rules) -> Option<Rule> {
        let arisen = open.iter().rfind(|&rule| self.record.cases[rule as usize] > 0 && !rule.only_watches());
        let Failure::Breach(breach) = &*self.failure else { return arisen };
        if breach.rule.only_watches() && arisen != Some(Rule::UnknownValues) {
            return Some(breach.rule);
        }
        // A count that is wrong after a checkpoint is a wrong recovery, though nothing was lost.
        let miscounted = SIDES.iter().find(|side| side.basic_rule == breach.rule && open.has(side.loss_rule));
        let recovered = miscounted.filter(|side| {
            self.record
                .steps
                .iter()
                .any(|step| step.strobes & (side.checkpoint_received | INVENTED) == side.checkpoint_received)
        });
        arisen.max(Some(breach.rule)).max(recovered.map(|side| side.loss_rule))
    }

    /// Plays the run again, for its trace and its waveform.
    pub fn evidence(&self, library: &WatchedLibrary, terms: &Terms, open: Rules, found: (u64, u64)) -> Box<Evidence> {
        let mut bench = Bench::new(library, terms, open, &self.record.draw);
        bench.design.traced_from = self.cycle.saturating_sub(WAVE_CYCLES);
        bench.record.events = Some(Vec::new());
        // It ends as it did before, which for a hang is not worth the wait.
        let steps = &self.record.steps;
        let _ = bench.replay(&steps[..steps.len().saturating_sub(self.has_hung().into())], false);
        let mut trace = bench.record.events.take().unwrap_or_default();
        let omitted = trace.len().min(Evidence::FIRST_EVENTS)..trace.len().saturating_sub(LAST_EVENTS);
        let events_omitted = if omitted.is_empty() { 0 } else { trace.drain(omitted).count() };
        let (mut problem, halted) = match &*self.failure {
            Failure::Breach(breach) => (breach.problem.clone(), false),
            Failure::Halt(halt) => (halt.to_string(), true),
        };
        let random = library.unknowns().iter().zip(&self.record.draw.is_random).filter(|(_, is_random)| **is_random);
        let mut unknowns: Vec<_> = random.map(|(unknown, _)| unknown.to_string()).collect();
        unknowns.dedup();
        if unknowns.len() > MOST_UNKNOWNS_NAMED {
            unknowns.clear();
        } else if !unknowns.is_empty() {
            problem += &format!("; that depends on {}", unknowns.join(" and "));
        }
        let settings = steps.iter().rev().find_map(|step| step.reset).unwrap_or_default().settings;
        let Settings { credits: [credits, rx_credits], bb_sc_n } = settings;
        let (vcd, (seed, found_at_cycle)) = (bench.design.watch.take_dumped(&mut bench.design.model).to_vec(), found);
        let (cycle, wave) = (self.cycle, None);
        Box::new(Evidence {
            problem,
            unknowns,
            halted,
            cycle,
            found_at_cycle,
            seed,
            credits,
            rx_credits,
            bb_sc_n,
            trace,
            events_omitted,
            vcd,
            wave,
        })
    }
}

pub(crate) fn shrink(library: &WatchedLibrary, terms: &Terms, open: Rules, best: Box<Failing>) -> Box<Failing> {
    let draw = best.record.draw.clone();
    let mut shrinker = Shrinker { library, terms, open, best, draw, cycles_left: MOST_CYCLES };
    // An optional output may be only the first to show a wrong count.
    for rule in open.iter().filter(|&rule| rule == Rule::UnknownValues || rule.only_watches()).rev() {
        shrinker.attempt(shrinker.open.without(rule), false, |_| {});
    }
    loop {
        let before = shrinker.best.size();
        shrinker.drop_earlier_sessions();
        shrinker.add_no_faults();
        shrinker.lower_settings();
        shrinker.close_situations();
        shrinker.add_no_faults();
        shrinker.shorten_stalls(100);
        shrinker.drop_steps();
        shrinker.drop_strobes();
        shrinker.shorten_stalls(0);
        if shrinker.best.size() >= before {
            shrinker.cycles_left += MOST_CYCLES / 4;
            shrinker.drop_unknowns();
            return shrinker.best;
        }
    }
}

struct Shrinker<'a> {
    library: &'a WatchedLibrary,
    terms: &'a Terms,
    open: Rules,
    best: Box<Failing>,
    /// For the next attempt.
    draw: Draw,
    cycles_left: u64,
}

impl Shrinker<'_> {
    fn steps(&self) -> &[Step] {
        &self.best.record.steps
    }

    /// Tries the best run as `edit` leaves it, with an audit at its end. Keeps it if it still fails and,
    /// where `must_shrink`, is smaller.
    fn attempt(&mut self, open: Rules, must_shrink: bool, edit: impl FnOnce(&mut Vec<Step>)) -> bool {
        if self.cycles_left == 0 {
            return false;
        }
        let mut steps = self.steps().to_vec();
        edit(&mut steps);
        let is_same =
            open == self.open && steps == self.steps() && self.draw.is_random == self.best.record.draw.is_random;
        if is_same || steps.first().is_none_or(|step| step.reset.is_none()) {
            return false;
        }
        steps[0].idle = 0;
        let mut bench = Bench::new(self.library, self.terms, open, &self.draw);
        // Exactly, if only the conditions differ.
        let run = bench
            .replay(&steps, steps != self.steps() || !open.has_same_timing(self.open))
            .and_then(|()| bench.play(&[Act::Until(NO_LIMIT, AUDIT)], 0));
        self.cycles_left = self.cycles_left.saturating_sub(bench.record.cycles + POWER_UP_CYCLES);
        let Err(failing) = bench.conclude(run) else { return false };
        if failing.has_hung() {
            self.cycles_left = 0;
        }
        let same_kind = std::mem::discriminant(&*failing.failure) == std::mem::discriminant(&*self.best.failure);
        let is_better = same_kind && !failing.has_hung() && (!must_shrink || failing.size() < self.best.size());
        if is_better {
            (self.draw, self.best, self.open) = (failing.record.draw.clone(), failing, open);
        }
        is_better
    }

    /// Makes zero of each unknown that the failure does not need.
    fn drop_unknowns(&mut self) {
        let count = self.draw.is_random.len();
        for length in (0..=count.next_power_of_two().ilog2()).rev().map(|bits| 1 << bits) {
            for start in (0..count).step_by(length) {
                self.draw.is_random[start..count.min(start + length)].fill(false);
                self.attempt(self.open, false, |_| {});
                self.draw = self.best.record.draw.clone();
            }
        }
    }

    fn drop_earlier_sessions(&mut self) {
        let resets: Vec<_> = (1..self.steps().len()).filter(|&at| self.steps()[at].reset.is_some()).collect();
        resets.iter().rev().take(3).any(|&start| self.attempt(self.open, true, |steps| drop(steps.drain(..start))));
    }

    fn lower_settings(&mut self) {
        // Counted from the end, since a change may move the failure.
        let last_reset =
            |steps: &[Step], back: usize| (0..steps.len()).rev().filter(|&at| steps[at].reset.is_some()).nth(back);
        for back in 0..2 {
            let try_lower = |this: &mut Self, lower: &dyn Fn(Settings) -> Settings| {
                let Some(at) = last_reset(this.steps(), back) else { return false };
                let old = this.steps()[at].reset.expect("it is a reset");
                let settings = lower(old.settings);
                let settled = |this: &Self| last_reset(this.steps(), back).and_then(|at| this.steps()[at].reset);
                this.attempt(this.open, false, |steps| {
                    steps[at].reset = Some(Reset { settings, extra_cycles: 0, ..old })
                }) && settled(this).is_some_and(|new| new.settings == settings)
            };
            (0..4).any(|n| try_lower(self, &|old| Settings { bb_sc_n: old.bb_sc_n.min(n), ..old }));
            try_lower(self, &|old| Settings { credits: [old.credits[TX].min(old.credits[RX]); 2], ..old });
            let cut = |old: Settings, to: &dyn Fn(u16) -> u16| {
                let most = to(old.credits[TX].max(old.credits[RX])).max(1);
                Settings { credits: old.credits.map(|credits| credits.min(most)), ..old }
            };
            if !self.terms.fixed_credits
                && ![1, 2, 3, 4, 8, 16, 64, 256, 1024].iter().any(|&most| try_lower(self, &|old| cut(old, &|_| most)))
            {
                while try_lower(self, &|old| cut(old, &|most| most / 2)) && self.cycles_left > 0 {}
            }
        }
    }

    /// What is left is needed, and so shows which rule is broken.
    fn close_situations(&mut self) {
        for rule in self.open.iter().rev() {
            if self.best.record.cases[rule as usize] == 0 {
                continue;
            } else if rule == Rule::FaultyLink {
                SIDES.iter().any(|side| {
                    self.attempt(self.open, true, |steps| {
                        silence(steps, side.strobes() | (side.strobes() & SENT) << IDLE_SHIFT)
                    })
                });
            } else {
                self.attempt(self.open.without(rule), false, |_| {});
            }
        }
    }

    /// A loss, say, is a short way to earn an R_RDY, but it would be blamed for a bug that it has no part in.
    fn add_no_faults(&mut self) {
        use Rule::*;
        let is_absent = |rule: Rule| self.best.record.cases[rule as usize] == 0;
        let faults = [SurplusRrdy, DroppedFrame, LostRrdy, LostFrame, LostCheckpoint, FalseCheckpoint, StrayCheckpoint];
        let absent: Rules =
            faults.into_iter().chain([TakeAndReturn, FreeAndAnswer]).filter(|&it| is_absent(it)).collect();
        self.open = self.open.iter().filter(|&rule| !absent.has(rule)).collect();
    }

    fn drop_steps(&mut self) {
        let mut length = self.steps().len().next_power_of_two() / 2;
        while length > 0 && self.cycles_left > 0 {
            let mut start = 0;
            while start < self.steps().len() && self.cycles_left > 0 {
                // The first step is a reset, which may go only if another takes its place.
                let range = start.max(usize::from(length > 1))..self.steps().len().min(start + length);
                let dropped = self.attempt(self.open, true, |steps| drop(steps.drain(range.clone())))
                    || self.attempt(self.open, true, |steps| silence(&mut steps[range], Strobes::MAX));
                start += if dropped { 0 } else { length };
            }
            length /= 2;
        }
        // An item and its answer, or a whole period, may be able to go only together.
        for length in 2..=10 {
            let mut start = 1;
            while start + length <= self.steps().len() && self.cycles_left > 0 {
                start += usize::from(!self.attempt(self.open, true, |steps| drop(steps.drain(start..start + length))));
            }
        }
    }

    fn drop_strobes(&mut self) {
        for at in 0..self.steps().len() {
            for strobes in [SENT, IDLE, RECEIVED | INVENTED, BUFFER_FREED, FRAME_DROPPED] {
                if self.steps().get(at).is_some_and(|step| step.strobes & strobes != 0 && step.strobes & !strobes != 0)
                {
                    self.attempt(self.open, true, |steps| steps[at].strobes &= !strobes);
                }
            }
        }
    }

    /// Shortens each wait of over `longer_than` cycles.
    fn shorten_stalls(&mut self, longer_than: u32) {
        self.attempt(self.open, true, |steps| steps.iter_mut().for_each(|step| step.idle = 0));
        for at in 0..self.steps().len() {
            let idle = |this: &Self| this.steps().get(at).map_or(0, |step| step.idle);
            let mut cut = idle(self);
            while cut > longer_than.max(idle(self) / 64) && self.cycles_left > 0 {
                let by = cut.min(idle(self));
                if by == 0 || !self.attempt(self.open, true, |steps| steps[at].idle -= by) {
                    cut /= 2;
                }
            }
        }
    }
}

/// Takes `strobes` out, and leaves the time that they took.
fn silence(steps: &mut [Step], strobes: Strobes) {
    steps.iter_mut().for_each(|step| step.strobes &= !strobes);
}
