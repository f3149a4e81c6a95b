//! Events at random times. Times are in cycles, so that a run costs the same at any speed.

use bbcredit::units::Speed;
use fastrand::Rng;

use super::pick;

pub struct Timeline {
    pub speed: Speed,
    pub now: u64,
    events: Vec<(u64, String)>,
}

/// From one cycle to several time-outs, and mostly within a few handshakes.
pub fn interval(random: &mut Rng) -> u64 {
    let most: f64 = pick(random, &[50.0, 600.0, 2000.0, 2000.0, 2000.0, 30_000.0]);
    (if random.bool() { most.powf(random.f64()) } else { 1.0 + most.min(2000.0) * random.f64() }) as u64
}

impl Timeline {
    pub fn new(speed: Speed) -> Self {
        Self { speed, now: 130, events: Vec::new() }
    }

    /// `cycles` as a time in TOML.
    pub fn time(&self, cycles: u64) -> String {
        format!("\"{}ns\"", self.speed.time(cycles).picos().div_ceil(1000))
    }

    /// The fibre that light crosses in `cycles`, in TOML.
    pub fn distance(&self, cycles: u64) -> String {
        format!("\"{}m\"", self.speed.time(cycles).picos() / 5000)
    }

    pub fn add(&mut self, after: u64, port: &str, what: &str) {
        let at = self.now + after;
        self.events.push((at, format!("  {{ at = {}, port = \"{port}\", {what} }},\n", self.time(at))));
    }

    pub fn last(&self) -> u64 {
        self.events.iter().map(|event| event.0).max().unwrap_or(0)
    }

    pub fn toml(&mut self) -> String {
        self.events.sort_by_key(|event| event.0);
        format!("events = [\n{}]\n", self.events.iter().map(|event| &*event.1).collect::<String>())
    }
}
