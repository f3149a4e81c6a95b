//! What a run of a plan left behind, before anyone has judged it.

use std::collections::BTreeMap;

use super::{FabricViolation, Miss, PortReport, Stall};
use crate::driver::{FaultKind, PortSettings, Snapshot};
use crate::units::TimeSpan;

/// An ordered set on the wire, with the digest of its port's words up to there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Mark {
    pub port: String,
    pub number: u64,
    /// Since the start of traffic.
    pub cycle: u64,
    pub word: String,
    pub digest: u32,
}

/// How a port's credits went round.
pub(super) struct Trips {
    /// The words of the first frames that it sent.
    pub frame_words: Vec<u32>,
    /// The quickest round less the frame's own words: if the peer cuts through, and if it stores each frame.
    pub latency: [Option<u64>; 2],
}

/// What only the simulator sees of a whole run. Cycles are those of the fastest link, from power-up.
pub(super) struct Wire {
    pub cycles: u64,
    pub cycles_simulated: u64,
    pub traffic_start: u64,
    /// When a fault first struck, and when a port last sent something new.
    pub first_strike: Option<u64>,
    pub last_stirred: u64,
    /// The most that any port spent on frames.
    pub busy_cycles: u64,
    pub digest: u64,
    pub marks: Vec<Mark>,
    /// The earliest first.
    pub breaches: Vec<FabricViolation>,
    /// The first ring of ports that waited on each other, since when, and whether it still stands.
    pub deadlock: Option<(Vec<usize>, u64, bool)>,
    pub trips: Vec<Trips>,
}

/// The good frames that a sink has read from one sender.
#[derive(Clone, Copy, Default)]
pub(super) struct Delivered {
    pub frames: u64,
    /// Their words and gaps.
    pub cycles: u64,
    /// When the last one ended.
    pub last: u64,
    pub missing: u32,
    pub disordered: u32,
}

/// What only the simulator sees of one port: totals since power-up, with times in cycles.
#[derive(Clone, Default)]
pub(super) struct Seen {
    pub down: u64,
    pub no_credit: u64,
    /// Time with a frame ready and no credit.
    pub waiting: u64,
    /// For each output of its switch, the time for which a frame from this port waited for it.
    pub blocked_by: BTreeMap<usize, u64>,
    /// By the sender's address.
    pub delivered: BTreeMap<u32, Delivered>,
    /// With the user's design: frames that were read as good, and were not.
    pub garbled: u64,
    /// The most at any time, and those at the last look.
    pub credits_lost: u32,
    pub credits_still_lost: u32,
    pub holds_frames: bool,
}

/// Every port at one moment.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub cycle: u64,
    pub ports: Vec<Seen>,
}

#[derive(Default)]
pub(super) struct Record {
    /// A port whose link did not come up.
    pub never_up: Option<usize>,
    pub stall: Option<Stall>,
    pub ports: Vec<PortReport>,
    /// For each port, every state that its settings have been in, and since when.
    pub settings: Vec<Vec<(TimeSpan, PortSettings)>>,
    /// For each port, how often each kind of fault struck the credit loop of its traffic.
    pub strikes: Vec<Vec<(FaultKind, u32)>>,
    /// For each port, its counters each time that they were cleared, and once all was over.
    pub spans: Vec<Vec<Snapshot>>,
    /// The expectations of events that were not met.
    pub misses: Vec<Miss>,
    pub first_miss: Option<TimeSpan>,
    /// For how long each port offered traffic, unless it simply ran out of frames.
    pub offered: BTreeMap<usize, TimeSpan>,
    pub notes: Vec<String>,
    /// The ports at which the user's design does not treat credit as ours does.
    pub with_own_policy: Vec<usize>,
    /// Why the run was not the one that the scenario states.
    pub unsupported: Option<String>,
    /// How the names of misses begin that are no fault of the user's design, and why not.
    pub excuses: Vec<(String, String)>,
    /// In equal steps from the start of traffic to the end of the window.
    pub history: Vec<Reading>,
    /// As the counters were cleared, as they were frozen, and once all was over.
    pub opening: Reading,
    pub closing: Reading,
    pub last: Reading,
    pub wire: Option<Wire>,
}

impl Record {
    /// What a port counted over the whole run, however often its counters were cleared.
    pub fn total(&self, port: usize, count: impl Fn(&Snapshot) -> u64) -> u64 {
        self.spans[port].iter().map(count).sum()
    }

    /// The share of the counters' time that a port's `total` took.
    pub fn share(&self, port: usize, total: impl Fn(&Seen) -> u64) -> f64 {
        let at = |reading: &Reading| reading.ports.get(port).map_or(0, &total);
        (at(&self.closing) - at(&self.opening)) as f64 / (self.closing.cycle - self.opening.cycle).max(1) as f64
    }
}
