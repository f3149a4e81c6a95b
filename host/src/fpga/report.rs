//! Area and clock rates, from nextpnr's report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The target that nextpnr gives a clock with no constraint. No real clock here is this slow.
pub(super) const UNCONSTRAINED_MHZ: f64 = 1.0;

/// What a routed design takes, and how fast it runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Its size.
    pub area: Area,
    /// Every clock with a path between two of its own registers, by name.
    pub clocks: Vec<ClockRate>,
}

/// The FPGA's main resources.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Area {
    /// Look-up tables, with those in carry chains and distributed RAM.
    pub lut4: Usage,
    /// Flip-flops.
    pub flip_flops: Usage,
    /// Block RAMs of 18 kbit.
    pub block_rams: Usage,
}

/// How much of one resource is taken.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// By the design.
    pub used: u32,
    /// In the FPGA, as nextpnr counts.
    pub available: u32,
}

/// One clock's timing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClockRate {
    /// The net's name.
    pub name: String,
    /// The highest rate at which every path meets timing.
    pub achieved_mhz: f64,
    /// The rate that it must reach, if it has a constraint.
    pub required_mhz: Option<f64>,
    /// The first net of the slowest path.
    pub slowest_from: String,
    /// The cell at its end.
    pub slowest_to: String,
}

#[derive(Deserialize)]
struct Raw {
    utilization: BTreeMap<String, Usage>,
    fmax: BTreeMap<String, RawRate>,
    #[serde(default)]
    critical_paths: Vec<RawPath>,
}

#[derive(Deserialize)]
struct RawRate {
    achieved: f64,
    constraint: f64,
}

#[derive(Deserialize)]
struct RawPath {
    from: String,
    to: String,
    path: Vec<serde_json::Value>,
}

impl Report {
    pub(super) fn parse(json: &[u8]) -> Result<Self, serde_json::Error> {
        let raw: Raw = serde_json::from_slice(json)?;
        let usage = |cell| raw.utilization.get(cell).copied().unwrap_or_default();
        let clock = |(net, rate): (&String, &RawRate)| {
            let edge = format!("posedge {net}");
            let own = raw.critical_paths.iter().find(|path| path.from == edge && path.to == edge);
            let steps = own.map_or(&[][..], |path| &path.path);
            ClockRate {
                name: net.trim_start_matches("$glbnet$").trim_end_matches("$TRELLIS_IO_IN").to_owned(),
                achieved_mhz: rate.achieved,
                required_mhz: Some(rate.constraint).filter(|&mhz| mhz > 1.01 * UNCONSTRAINED_MHZ),
                slowest_from: steps.iter().find_map(|step| step["net"].as_str()).unwrap_or_default().to_owned(),
                slowest_to: steps.last().and_then(|step| step["to"]["cell"].as_str()).unwrap_or_default().to_owned(),
            }
        };
        Ok(Self {
            area: Area { lut4: usage("TRELLIS_COMB"), flip_flops: usage("TRELLIS_FF"), block_rams: usage("DP16KD") },
            clocks: raw.fmax.iter().map(clock).collect(),
        })
    }

    /// A sentence for each clock that is too slow or has no constraint. Empty if timing is met.
    pub fn problems(&self) -> Vec<String> {
        let problem = |clock: &ClockRate| match clock.required_mhz {
            None => Some(format!("{} has no constraint", clock.name)),
            Some(required) if clock.achieved_mhz < required => Some(format!(
                "{} reaches {:.1} MHz of {required:.1} MHz, on the path from {} to {}",
                clock.name, clock.achieved_mhz, clock.slowest_from, clock.slowest_to
            )),
            Some(_) => None,
        };
        if self.clocks.is_empty() {
            return vec!["no clock was timed".to_owned()];
        }
        self.clocks.iter().filter_map(problem).collect()
    }
}
