//! The logs of `bbcredit watch`.

use std::collections::BTreeMap;
use std::io::Read;

use bbcredit_hdl::registers::counters;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Skipped, TextError};
use crate::diagnose::credit_loop::WAIT_SHARE;
use crate::diagnose::{Port, PortFigures};
use crate::driver::PortId;
use crate::files::TextLines;
use crate::units::TimeSpan;
use crate::watch::log::{LogError, LogFormat, LogReader};
use crate::watch::{Interval, Record, Sample};

/// Whether a text that starts so is a log, perhaps under a title.
pub(super) fn starts_log(head: &[u8]) -> bool {
    let mut lines = TextLines::new(head, head.len());
    (0..100).any(|_| lines.next_line().ok().flatten().and_then(LogFormat::of_first_line).is_some())
}

struct Logged {
    last: Sample,
    /// What each counter rose by, across gaps and clears.
    rise: BTreeMap<String, u64>,
    /// The highest share of an interval spent waiting, and when that ended.
    worst: (f64, Timestamp),
}

/// Any number of logs of one board, as one.
#[derive(Default)]
pub(super) struct Logs {
    ports: BTreeMap<PortId, Logged>,
    gaps: u64,
}

impl Logs {
    pub fn read(&mut self, source: impl Read, skipped: &mut Skipped) -> Result<(), TextError> {
        for record in LogReader::new(source) {
            match record {
                Ok(Record::Sample(sample)) => self.add(sample),
                Ok(Record::Gap { .. }) => self.gaps += 1,
                Err(LogError::Line { .. }) => skipped.unusable_counter_lines += 1,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn add(&mut self, sample: Sample) {
        let Some(port) = self.ports.get_mut(&sample.port) else {
            let worst = (0.0, sample.time);
            self.ports.insert(sample.port, Logged { last: sample, rise: BTreeMap::new(), worst });
            return;
        };
        let interval = Interval::between(&port.last, &sample);
        for &counter in counters::ALL.iter().filter(|counter| sample.values.contains_key(counter.name)) {
            let rise = port.rise.entry(counter.name.into()).or_default();
            *rise = rise.saturating_add(interval.count(counter));
        }
        let ticks = interval.count(counters::ELAPSED_TICKS).max(1);
        let share = (interval.count(counters::TXWAIT_TICKS) as f64 / ticks as f64).min(1.0);
        if share > port.worst.0 {
            port.worst = (share, sample.time);
        }
        port.last = sample;
    }

    pub fn into_ports(self) -> impl Iterator<Item = Port> {
        let gaps = (self.gaps > 0).then(|| format!("gaps in the log: {}", self.gaps));
        self.ports.into_iter().map(move |(id, Logged { last, rise, worst: (share, time) })| {
            let interval = (!rise.is_empty()).then(|| figures(&last, &rise));
            let mean = interval.as_ref().and_then(PortFigures::txwait_share).unwrap_or(0.0);
            let peak = (share >= WAIT_SHARE && share > 1.5 * mean).then(|| {
                format!("at its worst, up to {time:.0}, it spent {:.0}% of an interval at zero credit", share * 100.0)
            });
            let notes = peak.into_iter().chain(gaps.clone()).collect();
            Port { name: id.to_string(), figures: figures(&last, &BTreeMap::new()), interval, notes }
        })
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
        ..serde_json::from_value(keys.into()).unwrap_or_default()
    }
}
