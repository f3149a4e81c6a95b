//! Runs each rule's trials, and lays each failure to a rule.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use verilator::{Cause, Draw, Halt, Messages, WatchedLibrary};

use crate::bench::{Bench, Failure};
use crate::coverage::Coverage;
use crate::plans::{Planner, Trial};
use crate::record::Record;
use crate::report::{Findings, Message, RuleReport, Verdict};
use crate::search::{self, Search};
use crate::shrink::{Failing, shrink};
use crate::{CodeCoverage, PowerUp, Rule, Rules, Terms};

/// These situations are matters of degree, so a trial of another rule can come near one that is closed.
const BY_DEGREE: [Rule; 3] = [Rule::WideCounts, Rule::LongStall, Rule::LongRun];

/// Judges a model of [`TOP_SOURCE`](crate::TOP_SOURCE) on every rule, with each of `seeds`.
///
/// A failed rule's situation is kept out of later trials, so that one bug fails one rule and the rest are judged.
/// With `fail_fast` they are not.
pub fn judge(library: &WatchedLibrary, terms: &Terms, seeds: Range<u64>, fail_fast: bool) -> Findings {
    let mut judge = Judge {
        library,
        terms,
        seeds,
        fail_fast,
        open: terms.open_rules(),
        verdicts: vec![None; Rule::ALL.len()],
        ended_by: None,
        is_power_up: false,
        coverage: Coverage::default(),
        counts: CodeCoverage::no_counts(library.cover_points()),
        messages: Messages::default(),
        cycles: 0,
    };
    let rules = || Rule::ALL.iter().copied().filter(|rule| rule.is_asked_of(terms));
    for rule in rules() {
        while judge.verdicts[rule as usize].is_none() {
            judge.take_up(rule);
        }
    }
    // A register that reset misses is unknown at power-up too.
    if judge.has_failed(Rule::LinkReset) && judge.has_failed(Rule::UnknownValues) && judge.is_power_up {
        judge.verdicts[Rule::UnknownValues as usize] = Some(waits_for(Rule::LinkReset));
    }
    let report = |rule: Rule| {
        Some(RuleReport {
            name: rule.name(),
            statement: rule.statement(),
            verdict: judge.verdicts[rule as usize].take()?,
        })
    };
    Findings {
        rules: rules().filter_map(report).collect(),
        coverage: judge.coverage.groups(terms),
        code_coverage: CodeCoverage::of(library.cover_points(), &judge.counts),
        cycles: judge.cycles,
        messages: judge.messages.0.into_iter().map(|(text, count)| Message { text, count }).collect(),
    }
}

struct Judge<'a> {
    library: &'a WatchedLibrary,
    terms: &'a Terms,
    seeds: Range<u64>,
    fail_fast: bool,
    open: Rules,
    verdicts: Vec<Option<Verdict>>,
    /// A failure after which nothing more can be judged.
    ended_by: Option<Rule>,
    /// Whether the unknown values on which a failure depends are all those of registers.
    is_power_up: bool,
    coverage: Coverage,
    /// How often each of the design's blocks and branches has run.
    counts: Vec<u64>,
    messages: Messages,
    cycles: u64,
}

fn skipped(reason: impl Into<String>) -> Verdict {
    Verdict::Skipped { reason: reason.into() }
}

fn waits_for(rule: Rule) -> Verdict {
    skipped(format!("{} must pass first", rule.name()))
}

impl Judge<'_> {
    fn has_failed(&self, rule: Rule) -> bool {
        matches!(self.verdicts[rule as usize], Some(Verdict::Failed(_)))
    }

    /// Gives `rule` a verdict, or another rule that its trials show to be broken.
    fn take_up(&mut self, rule: Rule) {
        let verdict = match self.reason_to_pass_over(rule).map_or_else(|| self.try_out(rule), Ok) {
            Ok(verdict) => verdict,
            Err((seed, failing)) => return self.blame(rule, seed, failing),
        };
        self.verdicts[rule as usize] = Some(verdict);
    }

    fn reason_to_pass_over(&self, rule: Rule) -> Option<Verdict> {
        if self.terms.waived.has(rule) {
            return Some(Verdict::Waived);
        }
        let bases = || std::iter::successors(rule.builds_on(), |base| base.builds_on());
        (rule.exemption(self.terms).map(skipped))
            .or_else(|| self.ended_by.or(bases().find(|&base| self.has_failed(base))).map(waits_for))
            .or_else(|| {
                bases()
                    .find(|&base| self.terms.waived.has(base))
                    .map(|base| skipped(format!("{} is waived", base.name())))
            })
    }

    fn try_out(&mut self, rule: Rule) -> Result<Verdict, (u64, Box<Failing>)> {
        let counted: &[Rule] = match rule {
            Rule::WideCounts => &[Rule::CreditLimit, Rule::RrdyPerBuffer],
            Rule::FaultyLink if !(self.terms.transmits && self.terms.receives) => {
                &[Rule::CreditLimit, Rule::RrdyPerBuffer]
            }
            _ => &[rule],
        };
        let mut cases = 0;
        for seed in self.seeds.clone() {
            let (mut planner, mut search) =
                (Planner::new(self.terms, self.open, seed ^ (rule as u64) << 56), Search::default());
            let mut trials = planner.trials(rule, &search::numbers(self.library, &self.counts));
            let (mut sought, mut trial_seed) = (Vec::new(), seed.wrapping_mul(1000));
            while !trials.is_empty() {
                for outcome in self.run_trials(&trials, trial_seed, &sought) {
                    let record = outcome.as_ref().map_or_else(|failing| &failing.record, |record| &**record);
                    self.take_in(record);
                    record.paths.iter().for_each(|(counter, path)| search.keep(*counter, path));
                    cases += counted.iter().map(|&rule| record.cases[rule as usize]).sum::<u64>();
                    outcome.map_err(|failing| (seed, failing))?;
                }
                // The last trials with every situation in them go on for as long as they reach new code.
                if rule != Rule::FaultyLink {
                    break;
                }
                trials = search.round(self.library, &self.counts, self.cycles, &mut planner);
                (sought, trial_seed) = (search.sought(self.library), trial_seed.wrapping_add(self.cycles));
            }
        }
        Ok(if cases == 0 { skipped("the case never arose") } else { Verdict::Passed { cases } })
    }

    fn take_in(&mut self, record: &Record) {
        self.coverage.merge(&record.coverage);
        self.counts.iter_mut().zip(&record.counts).for_each(|(sum, count)| *sum += u64::from(*count));
        record.messages.0.iter().for_each(|(text, count)| self.messages.add(text.clone(), *count));
        self.cycles += record.cycles;
    }

    /// In order, up to the first that fails at least. They note the way to any of the `sought` counters.
    fn run_trials(&self, trials: &[Trial], seed: u64, sought: &[usize]) -> Vec<Result<Box<Record>, Box<Failing>>> {
        let first_failed = AtomicUsize::new(usize::MAX);
        let run = |(number, &(acts, open)): (usize, &(&Vec<_>, Rules))| {
            if number > first_failed.load(Ordering::Relaxed) {
                return None;
            }
            // Zero is a value too, and the only one from which a design can refuse its parameters.
            let (seed, is_zero) = (seed.wrapping_add(number as u64), number % 4 == 0 || !sought.is_empty());
            let start_at_zero = self.terms.interface.power_up == PowerUp::Zero;
            let draw = if is_zero { Draw::default() } else { self.library.draw(seed, start_at_zero) };
            let mut bench = Bench::new(self.library, self.terms, open, &draw);
            bench.record.sought = sought.to_vec();
            let run = bench.play(acts, seed);
            if run.is_ok() {
                bench.record.steps = Vec::new();
            } else {
                first_failed.fetch_min(number, Ordering::Relaxed);
            }
            Some(bench.conclude(run))
        };
        // If the two directions may not meet, each has the trial to itself.
        let sides = [Rule::CreditLimit, Rule::RrdyPerBuffer];
        let are_apart = sides.iter().all(|&side| self.open.has(side)) && !self.open.has(Rule::FaultyLink);
        let opens = if are_apart { sides.map(|side| self.open.without(side)).into() } else { vec![self.open] };
        let runs: Vec<_> = trials.iter().flat_map(|acts| opens.iter().map(move |&open| (acts, open))).collect();
        runs.par_iter().enumerate().with_max_len(1).filter_map(run).collect()
    }

    fn blame(&mut self, rule: Rule, seed: u64, failing: Box<Failing>) {
        let (library, terms, found) = (self.library, self.terms, (seed, failing.cycle));
        let open = BY_DEGREE.into_iter().filter(|&rule| self.has_failed(rule)).fold(self.open, Rules::with);
        let in_final_block = failing.record.cases[Rule::EndOfRun as usize] > 0;
        let (failing, culprit) = if failing.has_hung() || in_final_block {
            (failing, Some(rule))
        } else {
            let failing = shrink(library, terms, open, failing);
            let culprit = failing.culprit(open);
            (failing, culprit)
        };
        let can_go_on =
            culprit.is_some() && matches!(*failing.failure, Failure::Breach(_) | Failure::Halt(Halt::Stopped(_)));
        let culprit = culprit.unwrap_or(rule);
        if self.has_failed(culprit) {
            self.verdicts[rule as usize] = Some(waits_for(culprit));
            return;
        }
        if culprit == Rule::UnknownValues {
            let mut needed = library.unknowns().iter().zip(&failing.record.draw.is_random).filter(|it| *it.1);
            self.is_power_up = needed.all(|(unknown, _)| unknown.cause == Cause::PowerUp);
        }
        self.verdicts[culprit as usize] = Some(Verdict::Failed(failing.evidence(library, terms, open, found)));
        self.open = self.open.without(culprit);
        self.ended_by = (self.fail_fast || !can_go_on).then_some(culprit);
    }
}
