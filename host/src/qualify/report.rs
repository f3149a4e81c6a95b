//! What was found, and whether it passes.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Options;
use crate::lab::Sfp;
use crate::text::{counted, table};
use crate::transport::{BoardHealth, BoardInfo};
use crate::units::FrameSize;

/// One loop, qualified. What could not be tested is `None` or empty. The fields are the JSON's keys.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "docs/qualify.md describes them")]
pub struct Report {
    pub passed: bool,
    pub device: String,
    pub time: String,
    pub board: BoardInfo,
    pub clocks: BoardHealth,
    pub sfp: Option<Sfp>,
    pub round_trip_us: Option<Spread>,
    pub distance_km: Option<f64>,
    pub frames: Vec<Curve>,
    pub errors: Option<ErrorTest>,
    pub recovery: Vec<Recovery>,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    pub options: Options,
}

/// Of many measurements.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "as named")]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    pub samples: u32,
}

/// Throughput against credits, for one size of frame.
#[derive(Debug, Serialize)]
pub struct Curve {
    /// The size.
    pub bytes: FrameSize,
    /// The fewest credits for line rate.
    pub credits_needed: u32,
    /// The board has too few buffers to try that many.
    pub extrapolated: bool,
    /// The most that it could try.
    pub buffers: u32,
    /// Every run, by its credits.
    pub curve: Vec<CurvePoint>,
}

/// One run.
#[derive(Debug, Serialize)]
pub struct CurvePoint {
    pub credits: u32,
    pub utilization: f64,
    pub payload_bytes_per_second: f64,
}

/// The error test.
#[derive(Debug, Default, Serialize)]
pub struct ErrorTest {
    /// The bits checked.
    pub bits: u64,
    /// The errors among them.
    pub count: u64,
    /// The errors per bit are fewer than this, at 95% confidence.
    pub rate_below: f64,
    /// Its link time.
    pub seconds: f64,
    /// The frames sent.
    pub frames: u64,
    /// What they held.
    pub pattern: &'static str,
    /// The counters that rose.
    pub kinds: BTreeMap<&'static str, u64>,
    /// The count at each time.
    #[serde(skip)]
    pub history: Vec<(f64, u64)>,
}

/// One loss made on purpose.
#[derive(Debug, Serialize)]
pub struct Recovery {
    /// What was lost.
    pub lost: &'static str,
    /// The credits that it cost.
    pub credits_lost: u64,
    /// Those that BB_SC put back.
    pub credits_recovered: u64,
    /// None should be needed.
    pub link_resets: u64,
    /// Every credit was home at the end, with no link reset.
    pub passed: bool,
}

/// One line of the verdict.
#[derive(Debug, Serialize)]
pub struct Check {
    /// What it is about.
    pub name: &'static str,
    /// Whether that is within its limit.
    pub passed: bool,
    /// What was found.
    pub finding: String,
}

fn limit(limit: Option<impl fmt::Display>) -> String {
    limit.map_or(String::new(), |limit| format!(" (limit {limit})"))
}

pub(super) fn verdict(passed: bool) -> &'static str {
    if passed { "pass" } else { "FAIL" }
}

impl Report {
    pub(super) fn new(device: &str, board: BoardInfo, clocks: BoardHealth, options: &Options) -> Self {
        let (device, time, options) = (device.into(), format!("{:.0}", jiff::Timestamp::now()), options.clone());
        let (passed, sfp, round_trip_us, distance_km, frames, errors, recovery, checks, notes) = Default::default();
        Self {
            passed,
            device,
            time,
            board,
            clocks,
            sfp,
            round_trip_us,
            distance_km,
            frames,
            errors,
            recovery,
            checks,
            notes,
            options,
        }
    }

    pub(super) fn check(&mut self, name: &'static str, passed: bool, finding: String) {
        self.checks.push(Check { name, passed, finding });
    }

    /// Holds the findings against the limits.
    pub(super) fn judged(mut self) -> Self {
        let (options, halted) = (self.options.clone(), std::mem::take(&mut self.checks));
        let (error, megahertz) = (self.clocks.clock_error(), f64::from(self.clocks.tx_clock_khz) / 1e3);
        self.check("clocks", error.is_none(), error.unwrap_or(format!("the word clock runs at {megahertz} MHz")));
        let levels = self.sfp.as_ref().and_then(|sfp| sfp.levels);
        if levels.is_some() || options.min_rx_power_dbm.is_some() {
            let passed = levels.map(|it| it.rx_power_dbm) >= options.min_rx_power_dbm;
            let finding = levels.map_or("the SFP gives no levels".into(), |levels| levels.to_string());
            self.check("light", passed, finding + &limit(options.min_rx_power_dbm.map(|dbm| format!("{dbm} dBm"))));
        }
        if let Some((km, Spread { min, mean, max, .. })) = self.distance_km.zip(self.round_trip_us) {
            let finding = format!("{km} km{}; round trip {mean} us, from {min} to {max}", limit(options.max_distance));
            self.check("distance", options.max_distance.is_none_or(|most| km <= most.km()), finding);
        }
        if let Some(&Curve { bytes, credits_needed, .. }) = self.frames.iter().max_by_key(|curve| curve.bytes) {
            let finding =
                format!("{credits_needed} fill the link with {bytes}-byte frames{}", limit(options.max_credits));
            self.check("credits", options.max_credits.is_none_or(|most| credits_needed <= most), finding);
        }
        if !self.recovery.is_empty() {
            let good = self.recovery.iter().filter(|test| test.passed).count();
            let finding = format!("all credit came back in {good} of {} tests", self.recovery.len());
            self.check("recovery", good == self.recovery.len(), finding);
        }
        if let Some(ErrorTest { bits, count, rate_below, kinds, .. }) = &self.errors {
            let kinds: String =
                kinds.iter().map(|(kind, count)| format!("; {}: {count}", kind.replace('_', " "))).collect();
            let found = format!(
                "{} in {:.2e} bits{}{kinds}",
                counted(*count, "error"),
                *bits as f64,
                limit(options.max_errors)
            );
            let rate = format!(
                "below {rate_below:.1e} at 95% confidence{}",
                limit(options.max_ber.map(|it| format!("{it:e}")))
            );
            let passed = (
                options.max_errors.is_none_or(|most| *count <= most),
                options.max_ber.is_none_or(|most| *rate_below <= most),
            );
            self.check("errors", passed.0, found);
            self.check("error rate", passed.1, rate);
        }
        self.checks.extend(halted);
        self.passed = self.checks.iter().all(|check| check.passed);
        self
    }

    /// The tables of the text and of the HTML, each with its title. The first row holds the headings.
    pub(super) fn tables(&self) -> [(&'static str, Vec<Vec<String>>); 3] {
        let with = |headings: &[&str], rows: Vec<Vec<String>>| {
            [vec![headings.iter().map(|&it| it.into()).collect()], rows].concat()
        };
        let checks = self.checks.iter().map(|it| vec![it.name.into(), verdict(it.passed).into(), it.finding.clone()]);
        let frames = self.frames.iter().map(|it| {
            let how = match it.curve.last().filter(|_| it.extrapolated) {
                Some(top) => format!(
                    "extrapolated: the board's {} buffers are too few, and reach {:.1}%",
                    it.buffers,
                    top.utilization * 100.0
                ),
                None => "measured".into(),
            };
            vec![it.bytes.to_string(), it.credits_needed.to_string(), how]
        });
        let recovery = self.recovery.iter().map(|it| {
            let counts = [it.credits_lost, it.credits_recovered, it.link_resets].map(|count| count.to_string());
            [&[it.lost.into()], &counts[..], &[verdict(it.passed).into()]].concat()
        });
        [
            ("Verdict", with(&["Check", "Result", "Finding"], checks.collect())),
            ("Credits for line rate", with(&["Frame bytes", "Credits", "How"], frames.collect())),
            (
                "Recovery",
                with(&["Lost on purpose", "Credits lost", "Recovered", "Link resets", "Result"], recovery.collect()),
            ),
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.device, self.board)?;
        self.sfp.iter().try_for_each(|sfp| writeln!(f, "SFP: {sfp}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        for (_, rows) in self.tables().into_iter().rev().filter(|(_, rows)| rows.len() > 1) {
            write!(f, "\n{}", table("<", rows))?;
        }
        write!(f, "\nThe loop {}.", if self.passed { "passes" } else { "FAILS" })
    }
}
