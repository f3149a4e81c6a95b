use std::collections::BTreeMap;

use bbcredit_hdl::registers::TICKS_PER_SECOND;
use bbcredit_hdl::registers::counters::{self, Counter};
use jiff::Timestamp;
use serde_json::Value;

use crate::driver::{PortId, Snapshot};
use crate::units::{Distance, Speed, TimeSpan};

/// The cause of the gap that marks a restart.
pub const RESTARTED: &str = "the board restarted, so its settings are lost and its traffic has stopped";

/// One line of a watch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// A port was read.
    Sample(Sample),
    /// Nothing is known from here until the next sample.
    Gap {
        /// When the board was missed.
        time: Timestamp,
        /// Why.
        cause: String,
    },
}

/// One port's figures at one moment, read from a board or from a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// By the watching computer's clock.
    pub time: Timestamp,
    /// The board's address.
    pub device: String,
    /// The port.
    pub port: PortId,
    /// The link's speed.
    pub speed: Option<Speed>,
    /// The fibre's length, emulated or measured.
    pub distance: Option<Distance>,
    /// The port's delay on returning credit.
    pub return_delay: Option<TimeSpan>,
    /// The light that its SFP receives.
    pub rx_power_dbm: Option<f64>,
    /// Every whole-number key of `show --json`, with 1 and 0 for true and false.
    pub values: BTreeMap<String, u64>,
}

impl Sample {
    /// A snapshot taken at `time`, with no device, speed or distance.
    pub fn of(snapshot: &Snapshot, time: Timestamp) -> Self {
        let whole = |(key, value): (String, Value)| Some((key, value.as_u64().or(value.as_bool().map(u64::from))?));
        let values = flat(snapshot).into_iter().filter_map(whole).collect();
        Self {
            time,
            device: String::new(),
            port: snapshot.port,
            speed: None,
            distance: None,
            return_delay: None,
            rx_power_dbm: None,
            values,
        }
    }

    /// Whether it says that the link is down.
    pub fn is_down(&self) -> bool {
        self.values.get("link_up") == Some(&0)
    }

    /// One value, or zero if the sample lacks it.
    pub fn get(&self, key: &str) -> u64 {
        self.values.get(key).copied().unwrap_or(0)
    }
}

/// A snapshot's JSON keys and values, in order.
pub(super) fn flat(snapshot: &Snapshot) -> serde_json::Map<String, Value> {
    match serde_json::to_value(snapshot) {
        Ok(Value::Object(map)) => map,
        _ => unreachable!("a snapshot serializes as an object"),
    }
}

/// Counts outside the counter bank. They start again on their own: with the traffic, or when they wrap.
pub const LOOSE_COUNTS: &[&str] = &["sink_content_errors", "sink_order_errors", "sink_missing_frames", "elastic_slips"];

/// What a port counted between two samples.
#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    before: &'a Sample,
    /// The counters started again in between.
    cleared: bool,
    after: &'a Sample,
}

impl<'a> Interval<'a> {
    /// If any counter fell, they were cleared, and the interval runs from the clear.
    pub fn between(before: &'a Sample, after: &'a Sample) -> Self {
        let cleared = counters::ALL.iter().any(|counter| after.get(counter.name) < before.get(counter.name));
        Self { before, cleared, after }
    }

    /// Whether the counters started again in between.
    pub fn was_cleared(&self) -> bool {
        self.cleared
    }

    /// How far a counter rose.
    pub fn count(&self, counter: Counter) -> u64 {
        self.rise(counter.name)
    }

    /// How far each count that the samples hold rose.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = counters::ALL.iter().map(|counter| counter.name).chain(LOOSE_COUNTS.iter().copied());
        all.filter(|&name| self.after.values.contains_key(name)).map(|name| (name, self.rise(name)))
    }

    /// How far the count with this key rose.
    pub fn rise(&self, key: &str) -> u64 {
        let (before, after) = (self.before.get(key), self.after.get(key));
        after.checked_sub(before).filter(|_| !self.cleared || key == "elastic_slips").unwrap_or(after)
    }

    /// Its length by the port's own clock, which on a virtual board runs slower than the computer's.
    pub fn seconds(&self) -> f64 {
        self.count(counters::ELAPSED_TICKS) as f64 / f64::from(TICKS_PER_SECOND)
    }
}
