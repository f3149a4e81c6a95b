//! The logs of `bbcredit watch`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use bbcredit_hdl::registers::counters;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Skipped, TextError, add_name};
use crate::diagnose::credit_loop::WAIT_SHARE;
use crate::diagnose::{Port, PortFigures};
use crate::driver::PortId;
use crate::files::TextLines;
use crate::units::TimeSpan;
use crate::watch::log::{LogError, LogFormat, LogReader};
use crate::watch::{Interval, RESTARTED, Record, Sample};

/// Whether a text that starts so is a log, perhaps under a title.
pub(super) fn starts_log(head: &[u8]) -> bool {
    let mut lines = TextLines::new(head, head.len());
    (0..100).any(|_| lines.next_line().ok().flatten().and_then(LogFormat::of_first_line).is_some())
}

/// More runs than this, of samples in order, are a shuffled log.
const MAX_RUNS: usize = 10_000;

/// Samples of one port that follow each other.
struct Run {
    first: Sample,
    last: Sample,
    /// What each counter rose by, across gaps and clears.
    rise: BTreeMap<String, u64>,
    /// The highest share of an interval spent waiting, and when that ended.
    worst: (f64, Timestamp),
    /// The samples, and those with the link down.
    samples: (u64, u64),
}

fn count(counts: &mut BTreeMap<String, u64>, name: &str, more: u64) {
    match counts.get_mut(name) {
        Some(count) => *count = count.saturating_add(more),
        None => drop(counts.insert(name.into(), more)),
    }
}

impl Run {
    fn new(first: Sample) -> Self {
        let samples = (1, u64::from(first.is_down()));
        Self { last: first.clone(), rise: BTreeMap::new(), worst: (0.0, first.time), samples, first }
    }

    fn add(&mut self, sample: Sample) {
        let interval = Interval::between(&self.last, &sample);
        interval.counts().for_each(|(name, rise)| count(&mut self.rise, name, rise));
        let ticks = interval.count(counters::ELAPSED_TICKS).max(1);
        let share = (interval.count(counters::TXWAIT_TICKS) as f64 / ticks as f64).min(1.0);
        if share > self.worst.0 {
            self.worst = (share, sample.time);
        }
        self.samples = (self.samples.0 + 1, self.samples.1 + u64::from(sample.is_down()));
        // A loop's length is not known while it is dark.
        self.last = Sample { distance: sample.distance.or(self.last.distance), ..sample };
    }

    /// Adds a run that began no sooner. What they have in common counts once.
    fn join(mut self, later: Self) -> Self {
        if later.first.time < self.last.time {
            if later.last.time > self.last.time {
                self.add(later.last);
            }
            return self;
        }
        self.add(later.first);
        later.rise.iter().for_each(|(name, &rise)| count(&mut self.rise, name, rise));
        let worst = if later.worst.0 > self.worst.0 { later.worst } else { self.worst };
        let samples = (self.samples.0 + later.samples.0 - 1, self.samples.1.saturating_add(later.samples.1));
        Self { last: later.last, worst, samples: (samples.0, samples.1.min(samples.0)), ..self }
    }
}

/// Any number of logs, in any order.
#[derive(Default)]
pub(super) struct Logs {
    /// By device and port.
    ports: BTreeMap<(String, PortId), Vec<Run>>,
    runs: usize,
    gaps: u64,
    /// Why no port of these logs can be called healthy.
    doubt: Option<String>,
}

impl Logs {
    pub fn read(&mut self, source: impl Read, title: &str, skipped: &mut Skipped) -> Result<(), TextError> {
        let (mut begun, mut damaged, gaps) = (BTreeSet::new(), 0, self.gaps);
        for record in LogReader::new(source) {
            match record {
                Ok(Record::Sample(sample)) => {
                    let key = (sample.device.to_lowercase(), sample.port);
                    let goes_on = !begun.insert(key.clone());
                    self.add(key, sample, goes_on)?;
                }
                Ok(Record::Gap { time, cause }) => {
                    self.gaps += 1;
                    if cause == RESTARTED {
                        self.doubt = Some(format!(
                            "a board restarted before {time:.0}, and what it had counted since its last sample is lost"
                        ));
                    }
                }
                Err(error @ LogError::Line { .. }) => {
                    damaged += 1;
                    add_name(&mut skipped.unread, format!("{title}, {error}"));
                }
                Err(error) => return Err(error.into()),
            }
        }
        skipped.unusable_counter_lines += damaged;
        // A watch that is killed leaves one line cut short.
        if damaged > 1 + self.gaps - gaps {
            self.doubt = Some(format!("{damaged} lines of {title} could not be read"));
        }
        Ok(())
    }

    fn add(&mut self, key: (String, PortId), sample: Sample, goes_on: bool) -> Result<(), TextError> {
        let runs = self.ports.entry(key).or_default();
        let ticks = |sample: &Sample| sample.get(counters::ELAPSED_TICKS.name);
        // The computer's clock may be set back, while the port's runs on.
        match runs
            .last_mut()
            .filter(|run| goes_on && (sample.time >= run.last.time || ticks(&sample) > ticks(&run.last)))
        {
            Some(run) => run.add(sample),
            None if self.runs >= MAX_RUNS => return Err(TextError::Shuffled),
            None => {
                self.runs += 1;
                runs.push(Run::new(sample));
            }
        }
        Ok(())
    }

    pub fn into_ports(self) -> Vec<Port> {
        let devices = self.ports.keys().map(|(device, _)| device).collect::<BTreeSet<_>>().len();
        let gaps = (self.gaps > 0).then(|| format!("gaps in the log: {}", self.gaps));
        let ports = self.ports.into_iter().filter_map(|((device, id), mut runs)| {
            runs.sort_by_key(|run| run.first.time);
            let Run { last, rise, worst: (share, time), samples: (all, down), .. } =
                runs.into_iter().reduce(Run::join)?;
            let name = if devices > 1 { format!("{device}:{id}") } else { id.to_string() };
            let mut port = Port { name, figures: figures(&last, &BTreeMap::new()), interval: None, notes: Vec::new() };
            if !rise.is_empty() {
                let interval = port.interval.insert(figures(&last, &rise));
                (interval.link_up, interval.caveats.is_rise) = (interval.link_up.map(|_| down < all), true);
            }
            let judged = port.interval.as_mut().unwrap_or(&mut port.figures);
            let was_down = (0 < down && down < all).then(|| {
                let now = if last.is_down() { ", and is down at the end" } else { "" };
                format!("the link was down in {down} of {all} samples{now}")
            });
            judged.caveats.doubts.extend(self.doubt.iter().cloned().chain(was_down.clone()));
            let peak = (share >= WAIT_SHARE && share > 1.5 * judged.txwait_share().unwrap_or(0.0)).then(|| {
                format!("at its worst, up to {time:.0}, it spent {:.0}% of an interval at zero credit", share * 100.0)
            });
            port.notes = [peak, was_down, gaps.clone()].into_iter().flatten().collect();
            Some(port)
        });
        ports.collect()
    }
}

/// A sample's figures, with `counts` in place of its own.
fn figures(sample: &Sample, counts: &BTreeMap<String, u64>) -> PortFigures {
    let mut keys: Map<_, _> = sample.values.iter().chain(counts).map(|(key, &n)| (key.clone(), n.into())).collect();
    let link_up = keys.remove("link_up").map(|flag| flag != 0);
    let ticks = keys.get(counters::ELAPSED_TICKS.name).and_then(Value::as_f64);
    PortFigures {
        link_up,
        seconds_since_clear: ticks.map(|ticks| ticks * TimeSpan::TXWAIT_TICK.seconds()),
        speed: sample.speed,
        distance: sample.distance,
        return_delay: sample.return_delay,
        ..serde_json::from_value(keys.into()).unwrap_or_default()
    }
}
