//! What was found. The fields are the JSON's keys, which docs/qualify.md describes.
#![allow(missing_docs, reason = "the manual describes them")]

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::Options;
use super::for_speed::ForSpeed;
use super::witness::Witness;
use crate::driver::{Code, DriverError, PortId, TrafficPattern, Trigger};
use crate::lab::{Alarms, PeerLogin, Saved, Sfp};
use crate::transport::{Board, BoardHealth, BoardInfo};
use crate::units::{Distance, FrameSize, TimeSpan};

fn as_time<S: Serializer>(time: &(impl Into<Option<Timestamp>> + Copy), to: S) -> Result<S::Ok, S::Error> {
    (*time).into().map(|time| format!("{time:.0}")).serialize(to)
}

fn in_km<S: Serializer>(distance: &Option<Distance>, to: S) -> Result<S::Ok, S::Error> {
    distance.map(Distance::km).serialize(to)
}

/// What the fibre leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FarEnd {
    /// The port's own receiver.
    Loop,
    /// A second board.
    Span,
    /// The board's other port, through its memory.
    Emulated,
    /// Someone else's device.
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    /// Nothing has failed, but the test did not reach its end.
    Incomplete,
}

/// One link, qualified. What could not be tested is `None` or empty.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub passed: bool,
    pub verdict: Verdict,
    pub complete: bool,
    pub circuit: Option<String>,
    pub far_end: FarEnd,
    pub device: String,
    #[serde(serialize_with = "as_time")]
    pub time: Timestamp,
    #[serde(serialize_with = "as_time")]
    pub ended: Timestamp,
    pub board: BoardInfo,
    pub clocks: BoardHealth,
    pub sfp: Option<Sfp>,
    pub peer: Option<Peer>,
    /// With the next two, that of the direction that needs more.
    pub round_trip_us: Option<Spread>,
    pub distance_km: Option<f64>,
    pub frames: Vec<Curve>,
    pub for_speed: Option<ForSpeed>,
    /// With the next, of both directions together.
    pub errors: Option<ErrorTest>,
    pub recovery: Vec<Recovery>,
    pub soak_seconds: f64,
    pub directions: Vec<Direction>,
    pub outages: Vec<Outage>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    pub options: Options,
    #[serde(skip)]
    pub is_board_lost: bool,
    #[serde(skip)]
    pub(super) boards: String,
    /// The errors so far, at each second of link time.
    #[serde(skip)]
    pub(super) history: Vec<(f64, u64)>,
}

/// The frames from one port, and what the port at the far end received.
#[derive(Debug, Serialize)]
pub struct Direction {
    pub from: PortId,
    pub to: PortId,
    /// The receiver's, with the lowest and highest of each of its levels.
    pub sfp: Option<Sfp>,
    pub levels: Option<Alarms>,
    pub return_delay: TimeSpan,
    pub round_trip_us: Option<Spread>,
    #[serde(rename = "distance_km", serialize_with = "in_km")]
    pub distance: Option<Distance>,
    pub frames: Vec<Curve>,
    pub recovery: Vec<Recovery>,
    pub errors: ErrorTest,
}

/// Of many measurements.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    pub samples: u32,
}

/// Throughput against credits, for one size of frame.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub bytes: FrameSize,
    pub credits_needed: u32,
    /// That many could not be tried.
    pub extrapolated: bool,
    pub buffers: u32,
    pub curve: Vec<CurvePoint>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CurvePoint {
    pub credits: u32,
    pub utilization: f64,
    pub payload_bytes_per_second: f64,
}

/// What was received outside outages, and the errors at any time.
#[derive(Debug, Default, Serialize)]
pub struct ErrorTest {
    pub bits: u64,
    pub count: u64,
    pub rate_below: f64,
    pub seconds: f64,
    pub frames: u64,
    pub pattern: &'static str,
    pub kinds: BTreeMap<&'static str, u64>,
}

/// One loss made on purpose.
#[derive(Clone, Debug, Serialize)]
pub struct Recovery {
    pub from: PortId,
    pub lost: &'static str,
    pub credits_lost: u64,
    pub credits_recovered: u64,
    pub link_resets: u64,
    pub passed: bool,
}

/// It lies between two readings. With no `to`, it had not ended.
#[derive(Debug, Serialize)]
pub struct Outage {
    #[serde(serialize_with = "as_time")]
    pub from: Timestamp,
    #[serde(serialize_with = "as_time")]
    pub to: Option<Timestamp>,
    pub phase: String,
    pub cause: String,
    /// False if only the host was away, and the board counted on.
    pub counts: bool,
    #[serde(skip)]
    pub link_seconds: (f64, f64),
}

/// Someone else's device.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Peer {
    #[serde(flatten)]
    pub login: PeerLogin,
    pub credits: u32,
    pub bb_sc_n_in_force: u32,
    pub data_field_size: u32,
    pub own_address: u32,
    pub destination: u32,
    pub credit_return_us: Option<Spread>,
    pub sends_bb_scr: Option<bool>,
    pub sends_bb_scs: Option<bool>,
}

/// One line of the verdict. One that is not `judged` has not failed.
#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    /// Such as `a to b`, on a span.
    pub direction: Option<String>,
    pub passed: bool,
    pub judged: bool,
    pub limit: Option<String>,
    pub finding: String,
}

impl Spread {
    pub(super) fn in_micros(times: [TimeSpan; 3], samples: u32) -> Self {
        let [min, mean, max] = times.map(|time| (time.picos() / 1000) as f64 / 1e3);
        Self { min, mean, max, samples }
    }
}

impl Report {
    pub(super) fn new(
        board: &mut Board,
        far_end: FarEnd,
        options: &Options,
        saved: &Saved,
        clocks: BoardHealth,
    ) -> Result<Self, DriverError> {
        let (mut directions, mut notes) = (Vec::new(), Vec::new());
        for from in board.bus().ends() {
            let (to, return_delay) =
                (board.far_end(from), board.port(from)?.settings()?.return_delay.unwrap_or_default());
            if return_delay > TimeSpan::ZERO {
                notes.push(format!("Port {from}'s return delay of {return_delay} counts as part of the fibre."));
            }
            let (sfp, (levels, round_trip_us, distance, frames, recovery, errors)) =
                (board.bus().end(to)?.sfp()?, Default::default());
            directions.push(Direction {
                from,
                to,
                sfp,
                levels,
                return_delay,
                round_trip_us,
                distance,
                frames,
                recovery,
                errors,
            });
        }
        for (id, faults) in saved.faults() {
            let rates = faults.iter().filter(|it| matches!(it.trigger, Trigger::Rate(_)));
            notes.extend(rates.map(|it| format!("{it} was armed on port {id}, and strikes in the error test.")));
        }
        Ok(Self {
            passed: false,
            verdict: Verdict::Incomplete,
            complete: false,
            circuit: options.circuit.clone(),
            far_end,
            device: board.bus().name(),
            time: Timestamp::now(),
            ended: Timestamp::now(),
            board: board.bus().info(),
            clocks,
            sfp: board.bus().sfp()?,
            peer: None,
            round_trip_us: None,
            distance_km: None,
            frames: Vec::new(),
            for_speed: None,
            errors: None,
            recovery: Vec::new(),
            soak_seconds: 0.0,
            directions,
            outages: Vec::new(),
            checks: Vec::new(),
            notes,
            options: options.clone(),
            is_board_lost: false,
            boards: board.bus().description(),
            history: Vec::new(),
        })
    }

    pub(super) fn direction(&mut self, sender: PortId) -> &mut Direction {
        &mut self.directions[sender.index()]
    }

    /// Adds what the witness saw, and judges. `ending` says why the tests stopped short.
    pub(super) fn concluded(mut self, witness: Witness, ending: Option<(Verdict, String)>) -> Self {
        let (pattern, is_span) =
            (self.options.pattern.unwrap_or(TrafficPattern::Counting).name(), self.far_end == FarEnd::Span);
        for way in &mut self.directions {
            way.levels = witness.levels(way.to);
            way.errors = ErrorTest { pattern, ..witness.received(|port| port == way.to || !is_span) };
        }
        let credits = |way: &&Direction| way.frames.iter().map(|it| u64::from(it.credits_needed)).sum::<u64>();
        let worse = self.directions.iter().rev().max_by_key(credits).expect("a port sends");
        (self.round_trip_us, self.frames) = (worse.round_trip_us, worse.frames.clone());
        self.distance_km = worse.distance.filter(|_| self.far_end != FarEnd::Device).map(Distance::km);
        let longest = self.directions.iter().filter_map(|way| way.distance).max();
        let wanted = self.options.for_speed.zip(longest);
        self.for_speed =
            wanted.and_then(|(speed, length)| ForSpeed::of(speed, length, self.far_end, &self.options.frame_bytes));
        self.recovery = self.directions.iter().flat_map(|way| way.recovery.clone()).collect();
        self.errors = Some(ErrorTest { pattern, ..witness.total() }).filter(|test| test.bits > 0 || test.count > 0);
        self.history = witness.history;
        self.history.push((witness.seconds, self.errors.as_ref().map_or(0, |test| test.count)));
        (self.outages, self.ended, self.complete) = (witness.outages, Timestamp::now(), ending.is_none());

        self.checks = self.judge(witness.clock_error.or(self.clocks.clock_error()));
        self.checks.extend(ending.map(|(verdict, why)| Check::of_ending(verdict, why)));
        self.verdict = match self.checks.iter().all(|check| check.passed) {
            false => Verdict::Fail,
            true if self.complete => Verdict::Pass,
            true => Verdict::Incomplete,
        };
        self.passed = self.verdict == Verdict::Pass;
        self
    }
}
