//! What was found in a dump, for a person, as JSON and as JUnit XML.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bbcredit_hdl::registers::counters::Counter;
use serde::Serialize;
use serde_json::{Map, Value};

use super::clock::Clock;
use crate::driver::{Column, PortId, side_by_side};
use crate::junit::{self, Verdict};
use crate::scenario::Violation;
use crate::text::counted;
use crate::units::{Speed, TimeSpan};

/// One fault tends to break a rule over and over. After these, only the first of each rule is listed.
pub(super) const MAX_LISTED: usize = 1000;
/// The same for a person.
const MAX_PRINTED: usize = 10;

/// A violation, and where the dump has it.
#[derive(Debug, Serialize)]
pub(super) struct Dated {
    #[serde(flatten)]
    pub violation: Violation,
    /// Of the clock edge. Absent if the dump has no time scale.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<TimeSpan>,
    /// The same in the dump's own units, or a table's sample from 0.
    timestamp: u64,
    #[serde(skip)]
    place: String,
}

impl Dated {
    pub fn new(clock: &Clock, cycle: u64, rule: &'static str, detail: String) -> Self {
        let violation = Violation { port: PortId::A, cycle: Some(cycle), rule, detail, words: Vec::new() };
        Self { violation, time: clock.now(), timestamp: clock.time, place: clock.place() }
    }
}

/// With `{:#}`, the words round it follow.
impl fmt::Display for Dated {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "At {}, ", self.place)?;
        fmt::Display::fmt(&self.violation, f)
    }
}

#[derive(Debug, Serialize)]
pub(super) struct NotJudged {
    pub rule: &'static str,
    pub reason: String,
}

/// The verdict on a dump.
#[derive(Debug, Serialize)]
pub struct Report {
    /// There was something to judge, and no rule was broken.
    pub passed: bool,
    /// `port` or `engine`.
    pub(super) subject: &'static str,
    pub(super) scope: String,
    pub(super) speed: Speed,
    /// Word times, or an engine's clock cycles.
    pub(super) cycles: u64,
    /// Why there was nothing to judge.
    pub(super) nothing_to_judge: Option<String>,
    pub(super) violation_count: u64,
    pub(super) violations: Vec<Dated>,
    pub(super) judged: Vec<&'static str>,
    pub(super) not_judged: Vec<NotJudged>,
    pub(super) summary: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) ports: BTreeMap<PortId, Map<String, Value>>,
    /// Word times in each of those.
    #[serde(skip)]
    pub(super) words_per_cycle: u64,
    #[serde(skip)]
    counters: Vec<(Counter, u64)>,
}

impl Report {
    pub(super) fn new(subject: &'static str, scope: String, speed: Speed, cycles: u64) -> Self {
        let (violations, judged, not_judged, summary, notes, ports, counters) = Default::default();
        let (passed, nothing_to_judge, violation_count) = (false, None, 0);
        Self {
            passed,
            subject,
            scope,
            speed,
            cycles,
            words_per_cycle: 1,
            nothing_to_judge,
            violation_count,
            violations,
            judged,
            not_judged,
            summary,
            notes,
            ports,
            counters,
        }
    }

    /// Adds a key to `ports.a`.
    pub(super) fn put(&mut self, key: &str, value: impl Serialize) {
        self.ports.entry(PortId::A).or_default().insert(key.into(), serde_json::json!(value));
    }

    pub(super) fn count(&mut self, counter: Counter, value: u64) {
        self.put(counter.name, value);
        self.counters.push((counter, value));
    }

    /// Gives the verdict, from each rule with the reason why it could not be judged, if it could not.
    pub(super) fn conclude(&mut self, rules: impl Iterator<Item = (&'static str, Option<String>)>) {
        self.violations.sort_by_key(|it| it.violation.cycle);
        for (rule, reason) in rules {
            let is_broken = self.violations.iter().any(|it| it.violation.rule == rule);
            match self.nothing_to_judge.clone().or(reason).filter(|_| !is_broken) {
                Some(reason) => self.not_judged.push(NotJudged { rule, reason }),
                None => self.judged.push(rule),
            }
        }
        self.passed = self.violation_count == 0 && self.nothing_to_judge.is_none();
    }

    pub(super) fn title(&self) -> String {
        let place = if self.scope.is_empty() { String::new() } else { format!(" in {}", self.scope) };
        format!("The {}{place}", self.subject)
    }

    /// A test for each rule.
    pub fn junit(&self) -> String {
        let case =
            |name, verdict, details: &str| junit::case(name, ["judge", &self.scope], verdict, details, Duration::ZERO);
        let judged = self.judged.iter().map(|&rule| {
            let broken = self.violations.iter().filter(|it| it.violation.rule == rule);
            let details: String = broken.take(MAX_PRINTED).map(|it| format!("{it:#}")).collect();
            case(rule, if details.is_empty() { Verdict::Passed } else { Verdict::Failed }, &details)
        });
        let skipped = self.not_judged.iter().map(|it| case(it.rule, Verdict::Skipped, &it.reason));
        let empty = self.nothing_to_judge.iter().map(|why| case("something-to-judge", Verdict::Failed, why));
        junit::xml(judged.chain(skipped).chain(empty))
    }

    /// The report of a dump that was not judged.
    pub fn junit_of_error(error: &str) -> String {
        junit::xml([junit::case("dump", ["judge"], Verdict::Error, error, Duration::ZERO)])
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}, at {}, over {}", self.title(), self.speed, counted(self.cycles, "cycle"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        if self.nothing_to_judge.is_none() {
            let column = Column::new("Port a".into(), self.counters.iter().copied());
            writeln!(f, "\n{}", side_by_side(&[column], Some(usize::MAX)))?;
            self.summary.iter().try_for_each(|sentence| writeln!(f, "{sentence}"))?;
            let mut by_reason = BTreeMap::<&str, Vec<_>>::new();
            self.not_judged.iter().for_each(|it| by_reason.entry(&it.reason).or_default().push(it.rule));
            for (reason, rules) in by_reason {
                writeln!(f, "Not judged, since {reason}: {}.", rules.join(", "))?;
            }
        }
        let mut shown = Vec::new();
        for dated in &self.violations {
            if shown.len() < MAX_PRINTED || !shown.contains(&dated.violation.rule) {
                if shown.is_empty() { write!(f, "{dated:#}") } else { write!(f, "{dated}") }?;
                shown.push(dated.violation.rule);
            }
        }
        if self.violations.len() > shown.len() {
            writeln!(f, "--json lists more.")?;
        }
        match (&self.nothing_to_judge, self.violation_count) {
            (Some(why), 0) => writeln!(f, "FAILED: there is nothing to judge, since {why}."),
            (None, 0) => {
                writeln!(f, "Passed: no violation of the {} judged.", counted(self.judged.len() as u64, "rule"))
            }
            (_, count) => writeln!(f, "FAILED: {}.", counted(count, "violation")),
        }
    }
}
