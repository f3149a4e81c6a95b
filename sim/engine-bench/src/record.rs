//! What a run has met, and how the bench notes it.

use verilator::{Draw, Messages};

use crate::Rule;
use crate::bench::Bench;
use crate::coverage::Coverage;
use crate::report::Event;
use crate::strobes::*;

/// A longer way to a branch costs too much to be played again and again.
const LONGEST_PATH_CYCLES: u64 = 20_000;

/// What a run has met.
#[derive(Default)]
pub(crate) struct Record {
    /// All that was granted since power-up. To play it again exactly, with the same draw, gives the same run.
    pub steps: Vec<Step>,
    pub draw: Draw,
    /// How often each rule's situation arose.
    pub cases: [u64; Rule::ALL.len()],
    pub coverage: Coverage,
    pub messages: Messages,
    pub cycles: u64,
    /// Kept only on request.
    pub events: Option<Vec<Event>>,
    /// How often each of the design's blocks and branches ran.
    pub counts: Vec<u32>,
    /// The counters of those to look out for, and the steps up to each that was reached.
    pub sought: Vec<usize>,
    pub paths: Vec<(usize, Vec<Step>)>,
}

impl Record {
    pub fn add_counts(&mut self, counts: &[u32]) {
        self.counts.resize(counts.len(), 0);
        self.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.wrapping_add(*count));
    }

    /// Leaves out what a model has counted so far.
    pub fn disregard(&mut self, counts: &[u32]) {
        self.add_counts(&counts.iter().map(|count| count.wrapping_neg()).collect::<Vec<_>>());
    }

    /// At the end of a cycle, the last of `idle` since the last step.
    pub fn look_for_sought(&mut self, counts: &[u32], idle: u32) {
        let wait = idle.checked_sub(1).map(|idle| Step { idle, ..Step::default() });
        for counter in self.sought.extract_if(.., |counter| counts[*counter] > 0) {
            self.paths.push((counter, self.steps.iter().copied().chain(wait).collect()));
        }
        if self.cycles > LONGEST_PATH_CYCLES {
            self.sought.clear();
        }
    }
}

impl Bench<'_> {
    pub fn arises(&mut self, rule: Rule) {
        self.record.cases[rule as usize] += 1;
    }

    /// Counts the situation of a word about to be received. Returns its side and the loss that it shows, if any.
    pub fn note_arrival(&mut self, granted: Strobes) -> Option<(usize, u32)> {
        let side = [TX, RX].into_iter().find(|&side| granted & RECEIVED & SIDES[side].strobes() != 0)?;
        let (seen, period, claim) = (self.ledger.accounts[side].seen, self.ledger.period, self.ledger.claim(side));
        let (is_checkpoint, is_invented) = (granted & SIDES[side].checkpoint_received != 0, granted & INVENTED != 0);
        if period != 0 && seen >= period + u32::from(is_checkpoint) {
            self.arises(Rule::LostCheckpoint);
        }
        let lost = if seen == 0 { period } else { claim };
        match (is_checkpoint, is_invented) {
            (false, true) => self.arises(Rule::SurplusRrdy),
            (false, false) if self.ledger.accounts[side].ungranted > 0 => self.arises(Rule::CreditLimit),
            (false, false) => self.arises([Rule::CreditReturn, Rule::RrdyPerBuffer][side]),
            (true, true) => self.arises(if period == 0 { Rule::StrayCheckpoint } else { Rule::FalseCheckpoint }),
            (true, false) if lost > 0 => self.arises(SIDES[side].loss_rule),
            (true, false) => {}
        }
        (is_checkpoint && !is_invented && lost > 0).then_some((side, lost))
    }

    pub fn note_step(&mut self, granted: Strobes, lost: Option<(usize, u32)>) {
        let has = |strobes: Strobes| granted & strobes != 0;
        self.used |= granted;
        // A pulse may be the very one that the buffer has just earned.
        let released = (granted & (BUFFER_FREED | FRAME_DROPPED)).count_ones();
        let was_owed = !self.terms.pulses() || self.ledger.levels()[RX] >= released;
        for (rule, arises) in [
            (Rule::CreditLimit, has(FRAME_SENT)),
            (Rule::TakeAndReturn, has(FRAME_SENT) && has(RRDY_RECEIVED) && !has(INVENTED)),
            (Rule::FreeAndAnswer, has(RRDY_SENT) && released > 0 && was_owed),
            (Rule::IdleReady, has(IDLE)),
            (Rule::DroppedFrame, has(FRAME_DROPPED)),
            (Rule::BbScsPlace, has(FRAME_SENT) && self.ledger.period != 0),
            (Rule::BbScrPlace, has(RRDY_SENT) && self.ledger.period != 0),
            (Rule::LongStall, self.idle > self.short_stall()),
            (Rule::LongRun, has(FRAME_SENT) && self.run_is_long(TX) || has(RRDY_SENT) && self.run_is_long(RX)),
            (Rule::FaultyLink, self.used & SIDES[TX].strobes() != 0 && self.used & SIDES[RX].strobes() != 0),
        ] {
            self.record.cases[rule as usize] += u64::from(arises);
        }
        self.record.coverage.note(granted & !IDLE, lost, &self.ledger);
        self.record.steps.push(Step { idle: std::mem::take(&mut self.idle), strobes: granted, reset: None });
        if granted != 0 && self.record.events.is_some() {
            let plural = |count| if count == 1 { "" } else { "s" };
            self.narrate(
                granted,
                None,
                lost.map(|(side, count)| format!("({count} {}{} lost)", SIDES[side].answer, plural(count))),
            );
        }
    }

    pub fn narrate(&mut self, granted: Strobes, before: Option<String>, after: Option<String>) {
        if let Some(events) = &mut self.record.events {
            let what = before.into_iter().chain(names(granted).map(String::from)).chain(after).collect();
            let [credit, owed] = self.ledger.levels();
            events.push(Event { cycle: self.design.cycle, what, credit, owed });
        }
    }
}
