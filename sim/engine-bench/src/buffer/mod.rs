//! Drives a Verilated receive buffer at its pins, and holds it to a scoreboard.
//!
//! Each [`Rule`] has trials that bring its situation about, and keep out those of the rules that have not passed.

mod bench;
mod coverage;
mod pins;
mod rule;
mod scoreboard;
mod trials;

use std::ops::Range;

use rayon::prelude::*;
use verilator::{CoverPoint, Halt, Messages, Model, Watch};

use crate::{CodeCoverage, Evidence, Findings, Message, RuleReport, Verdict};
use bench::{Bench, Failure, Step, Trial};
use coverage::Met;
use pins::Design;
pub use pins::{TOP_MODULE, top_pins, top_source};
pub use rule::Rule;
use scoreboard::Breach;

/// In words, SOF through EOF.
const SHORTEST_FRAME: u16 = 9;
const LONGEST_FRAME: u16 = 537;
/// The port cuts a frame off here.
const LONGEST_BAD_FRAME: usize = 544;
const SOF: u32 = 0x3636_B5BC;
const EOF: u32 = 0xD5D5_95BC;
const EOF_INVALID: u32 = 0xD5D5_8ABC;
/// The search for a buffer's size goes no further.
const MOST_CREDITS_SOUGHT: u16 = 256;
/// A failing run is cut down until this many cycles have been spent on that.
const SHRINKING_CYCLES: u64 = 4_000_000;
const WAVE_CYCLES: u64 = 20_000;
const LAST_EVENTS: usize = 20;

/// What a buffer has, and what it is held to.
#[derive(Clone, Debug)]
pub struct Terms {
    /// It takes two words a cycle.
    pub is_wide: bool,
    /// It has the `cut_through` pin.
    pub cuts_through: bool,
    /// It has the `warm` pin.
    pub has_warm_reset: bool,
    /// The most frames that it is to hold. Without it, the trials go up to as many as it is found to.
    pub max_credits: Option<u16>,
    /// It supports only that many.
    pub fixed_credits: bool,
    /// The longest sound frame, in words: 9 to 537.
    pub longest_frame: u16,
    /// Cycles within which every output must follow its cause.
    pub latency: u32,
    /// Rules that it is not held to.
    pub waived: Vec<Rule>,
    /// Whether its own assertions are on.
    pub assertions: bool,
}

/// Gives a fresh model of [`top_source`], whose unknowns are drawn with this seed.
pub type PowerUp<'a> = &'a (dyn Fn(u64) -> (Model, Watch) + Sync);

/// Judges a buffer on every rule, with each of `seeds`. Also gives the most credits that were tried.
pub fn judge(
    power_up: PowerUp,
    points: &[CoverPoint],
    terms: &Terms,
    seeds: Range<u64>,
    fail_fast: bool,
) -> (Findings, u16) {
    let verdicts = Rule::ALL.iter().map(|rule| terms.waived.contains(rule).then_some(Verdict::Waived)).collect();
    let mut judge = Judge {
        power_up,
        terms,
        verdicts,
        ended_by: None,
        messages: Messages::default(),
        met: Met::default(),
        counts: CodeCoverage::no_counts(points),
        cycles: 0,
    };
    let credits = terms.max_credits.unwrap_or_else(|| judge.find_size());
    for &rule in Rule::ALL {
        while judge.verdicts[rule as usize].is_none() {
            judge.take_up(rule, credits, seeds.clone(), fail_fast);
        }
    }
    let Judge { mut verdicts, messages, met, counts, cycles, .. } = judge;
    if let (None, Some(found @ Verdict::Passed { .. })) = (terms.max_credits, &mut verdicts[Rule::HoldsLimit as usize])
    {
        *found = Verdict::Skipped { reason: format!("it held {credits}; nothing says how many it should") };
    }
    let report = |(rule, verdict): (&Rule, _)| RuleReport { name: rule.name(), statement: rule.statement(), verdict };
    let rules = Rule::ALL.iter().zip(verdicts.into_iter().flatten()).map(report).collect();
    let messages = messages.0.into_iter().map(|(text, count)| Message { text, count }).collect();
    (
        Findings {
            rules,
            coverage: vec![met.group()],
            code_coverage: CodeCoverage::of(points, &counts),
            cycles,
            messages,
        },
        credits,
    )
}

struct Judge<'a> {
    power_up: PowerUp<'a>,
    terms: &'a Terms,
    verdicts: Vec<Option<Verdict>>,
    /// How often each of the design's blocks and branches has run.
    counts: Vec<u64>,
    /// A failure after which nothing more can be judged.
    ended_by: Option<Rule>,
    messages: Messages,
    met: Met,
    cycles: u64,
}

/// What came of a trial.
struct Run {
    counts: Vec<u32>,
    failure: Option<Failure>,
    cycles: u64,
    frames: u64,
    steps: usize,
    met: Met,
    messages: Messages,
}

impl Failure {
    fn rule(&self) -> Option<Rule> {
        if let Self::Breach(Breach(_, rule)) = self { *rule } else { None }
    }
}

impl Judge<'_> {
    fn rules_that(&self, test: fn(&Verdict) -> bool) -> Vec<Rule> {
        Rule::ALL.iter().copied().filter(|&rule| self.verdicts[rule as usize].as_ref().is_some_and(test)).collect()
    }

    fn closed(&self) -> Vec<Rule> {
        self.rules_that(|verdict| matches!(verdict, Verdict::Failed(_) | Verdict::Waived))
    }

    fn bench<'a>(&'a self, trial: &Trial, closed: &'a [Rule]) -> Bench<'a> {
        Bench::new(Design::new((self.power_up)(trial.seed), trial.limit), trial, self.terms, closed)
    }

    fn run(&self, trial: &Trial, closed: &[Rule]) -> Run {
        let mut bench = self.bench(trial, closed);
        let failure = bench.play(&trial.steps).err();
        Run {
            failure,
            counts: bench.design.watch.counts(&mut bench.design.model).into(),
            cycles: bench.design.cycle,
            frames: bench.frames,
            steps: bench.steps,
            met: bench.met,
            messages: bench.messages,
        }
    }

    /// The most frames that it gives back whole after holding them all. Any buffer is held to two.
    fn find_size(&self) -> u16 {
        let holds = |&limit: &u16| {
            let trial = Trial { limit, seed: 1, steps: trials::filling(limit, self.terms.longest_frame) };
            self.run(&trial, &[Rule::OneCredit, Rule::Occupancy]).failure.is_none()
        };
        let least = (1..=MOST_CREDITS_SOUGHT.ilog2()).map(|bits| 1 << bits).take_while(holds).last().unwrap_or(2);
        let between: Vec<_> = (least + 1..(2 * least).min(MOST_CREDITS_SOUGHT)).collect();
        least + between.partition_point(holds) as u16
    }

    /// Gives `rule` a verdict, or another rule that its trials show to be broken.
    fn take_up(&mut self, rule: Rule, credits: u16, seeds: Range<u64>, fail_fast: bool) {
        let (closed, passed) = (self.closed(), self.rules_that(|verdict| matches!(verdict, Verdict::Passed { .. })));
        let base = std::iter::successors(rule.builds_on(), |base| base.builds_on()).find(|base| closed.contains(base));
        let waits = self.ended_by.or(base).map(|base| format!("{} must pass first", base.name()));
        if let Some(reason) = rule.exemption(self.terms).map(String::from).or(waits) {
            self.verdicts[rule as usize] = Some(Verdict::Skipped { reason });
            return;
        }
        let mut cases = 0;
        for seed in seeds {
            let trials = trials::trials(rule, self.terms, credits, &passed, seed);
            let runs: Vec<_> = trials.par_iter().map(|trial| self.run(trial, &closed)).collect();
            for (trial, run) in trials.into_iter().zip(runs) {
                run.messages.0.iter().for_each(|(text, count)| self.messages.add(text.clone(), *count));
                (self.cycles, cases) = (self.cycles + run.cycles, cases + run.frames);
                self.met.merge(run.met);
                self.counts.iter_mut().zip(&run.counts).for_each(|(sum, count)| *sum += u64::from(*count));
                let Some(failure) = &run.failure else { continue };
                // What is judged in every cycle fails its own rule, until that has passed.
                let culprit = failure.rule().filter(|&it| self.verdicts[it as usize].is_none()).unwrap_or(rule);
                let is_final = matches!(failure, Failure::Halt(halt) if !matches!(halt, Halt::Stopped(_)));
                let evidence = self.evidence(trial, run, seed, is_final, &closed);
                self.verdicts[culprit as usize] = Some(Verdict::Failed(evidence.into()));
                self.ended_by = (fail_fast || is_final).then_some(culprit);
                return;
            }
        }
        self.verdicts[rule as usize] = Some(Verdict::Passed { cases });
    }

    /// Leaves out every stretch of steps without which the trial still fails in the same way. Gives its cycles.
    fn shrink(&self, trial: &mut Trial, mut run: Run, closed: &[Rule]) -> u64 {
        let kind = |run: &Run| run.failure.as_ref().map(|it| (matches!(it, Failure::Halt(_)), it.rule()));
        trial.steps.truncate(run.steps);
        let (mut stretch, mut spent) = (trial.steps.len().next_power_of_two(), 0);
        while stretch > 0 {
            let mut from = 0;
            while from < trial.steps.len() && spent < SHRINKING_CYCLES {
                let steps: Vec<Step> =
                    [&trial.steps[..from], trial.steps.get(from + stretch..).unwrap_or(&[])].concat();
                let mut shorter = Trial { steps, ..*trial };
                let again = self.run(&shorter, closed);
                spent += again.cycles;
                if kind(&again) == kind(&run) {
                    shorter.steps.truncate(again.steps);
                    (*trial, run) = (shorter, again);
                } else {
                    from += stretch;
                }
            }
            stretch /= 2;
        }
        run.cycles
    }

    fn evidence(&self, mut trial: Trial, run: Run, seed: u64, has_hung: bool, closed: &[Rule]) -> Evidence {
        let words = |failure: &Failure| match failure {
            Failure::Breach(Breach(problem, _)) => (problem.clone(), false),
            Failure::Halt(halt) => (halt.to_string(), true),
        };
        let (found, found_at) = (run.failure.as_ref().map(words), run.cycles);
        let cycles = if has_hung { run.cycles } else { self.shrink(&mut trial, run, closed) };
        let mut bench = self.bench(&trial, closed);
        (bench.design.traced_from, bench.events) = (cycles.saturating_sub(WAVE_CYCLES), Some(Vec::new()));
        let (problem, halted) = bench.play(&trial.steps).err().as_ref().map(words).or(found).unwrap_or_default();
        let mut trace = bench.events.unwrap_or_default();
        let first = Evidence::FIRST_EVENTS.min(trace.len());
        let events_omitted = trace.drain(first..trace.len().saturating_sub(LAST_EVENTS).max(first)).count();
        Evidence {
            problem,
            unknowns: Vec::new(),
            halted,
            cycle: cycles - 1,
            found_at_cycle: found_at - 1,
            seed,
            credits: trial.limit,
            rx_credits: trial.limit,
            bb_sc_n: 0,
            trace,
            events_omitted,
            vcd: bench.design.watch.take_dumped(&mut bench.design.model).into(),
            wave: None,
        }
    }
}
