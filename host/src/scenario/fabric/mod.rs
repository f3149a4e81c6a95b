//! Scenarios of several hops: devices, switches, fibres and routes.
//!
//! Every port is the gateware. Forwarding inside a switch, and distance extenders, are models.

mod chart;
mod expect;
mod finding;
mod judge;
mod model;
mod names;
mod outcome;
mod report;
mod routing;
#[cfg(test)]
mod tests;
mod variant;

use std::path::PathBuf;
use std::str::FromStr;

pub use outcome::{
    FabricOutcome, FabricPortReport, FabricVerdict, FabricViolation, Finding, FlowReport, VariantOutcome,
};

use super::ScenarioError;
use crate::units::Width;
use variant::PlannedVariant;

/// About as many as a trace file holds.
const MAX_MARKS: usize = 8192;

/// A fabric and its traffic, in one or more variants, with what each must show.
#[derive(Debug, Clone)]
pub struct Fabric {
    /// Seeds frame sizes and fault rates.
    pub seed: u64,
    /// The file that it came from.
    pub path: Option<PathBuf>,
    /// Pins every word on every link and its cycle, at the file's own seed.
    pub digest: Option<String>,
    /// A design of the user's own, for some of the ports.
    pub rtl: Option<crate::rtl::Source>,
    description: String,
    variants: Vec<PlannedVariant>,
}

impl FromStr for Fabric {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let file: model::File = super::parse::parse(text)?;
        let variants = PlannedVariant::all(&file).map_err(ScenarioError::invalid)?;
        Ok(Self {
            seed: file.seed.unwrap_or(1),
            path: None,
            digest: file.digest,
            rtl: file.rtl,
            description: file.description,
            variants,
        })
    }
}

impl Fabric {
    /// Why no board can run it.
    pub const NEEDS_SIMULATOR: &str = "it is a fabric, whose switches and extenders exist only in the simulator";

    /// Runs each variant from power-up, on the Verilated gateware.
    ///
    /// # Errors
    /// If a port refuses a setting.
    #[cfg(feature = "sim")]
    pub fn simulate(&self) -> Result<FabricOutcome, super::RunError> {
        self.simulate_with(&super::SimOptions::default())
    }

    /// The same, with recordings. Each variant has files of its own, numbered from the second on.
    ///
    /// # Errors
    /// If a port refuses a setting, or a file cannot be written.
    #[cfg(feature = "sim")]
    pub fn simulate_with(&self, options: &super::SimOptions) -> Result<FabricOutcome, super::RunError> {
        use crate::files::{Destination, Kind};
        self.check_settings()?;
        let inputs = self.path.as_slice();
        let plot = options.plot.as_ref().map(|path| Destination::open(path, Kind::Picture, inputs)).transpose()?;
        let (mut variants, mut marks, mut digest) = (Vec::new(), Vec::new(), 0_u64);
        let mut records = Vec::new();
        for (index, variant) in self.variants.iter().enumerate() {
            let plan = super::plan::Plan {
                seed: self.seed,
                rtl: super::model::design(self.rtl.as_ref(), self.path.as_deref()),
                ..variant.plan.clone()
            };
            let mut record = super::simulator::simulate(&plan, &options.for_variant(index), inputs)?;
            let wire = record.wire.take().expect("the simulator sees the wire");
            variants.push(variant.outcome(&record, &wire));
            digest = digest.rotate_left(13) ^ wire.digest;
            let prefix = if self.variants.len() > 1 { format!("{}/", index + 1) } else { String::new() };
            for own in wire.marks.chunk_by(|a, b| a.port == b.port) {
                // Powers of two, so that a small change keeps the same marks.
                let stride = (own.len() * plan.ports.len() * self.variants.len() / MAX_MARKS + 1).next_power_of_two();
                let named = |mark: &super::record::Mark| super::record::Mark {
                    port: format!("{prefix}{}", mark.port),
                    ..mark.clone()
                };
                marks.extend(own.iter().step_by(stride).map(named));
            }
            records.push((record, wire));
        }
        let digest = format!("{digest:016x}");
        if let Some((miss, mark)) = super::golden::check(self.digest.as_deref(), self.path.as_deref(), &digest, &marks)
        {
            let number = mark.as_ref().and_then(|mark| mark.port.split_once('/')?.0.parse::<usize>().ok());
            let index = number.unwrap_or(1).clamp(1, variants.len()) - 1;
            let ((record, wire), plan) = (&records[index], &self.variants[index].plan);
            variants[index].evidence =
                super::evidence::window(plan, record, wire, mark.map(|it| wire.traffic_start + it.cycle));
            variants[index].misses.push(miss);
        }
        let outcome = FabricOutcome { description: self.description.clone(), seed: self.seed, variants, digest, marks };
        if let Some(file) = plot {
            file.write(outcome.chart().svg().map_err(|error| file.failed(std::io::Error::other(error)))?)?;
        }
        Ok(outcome)
    }

    pub(super) fn width(&self) -> Width {
        self.variants[0].plan.width()
    }

    pub(super) fn set_width(&mut self, width: Width) -> Result<(), ScenarioError> {
        self.variants.iter_mut().try_for_each(|PlannedVariant { plan, .. }| {
            plan.ports.iter_mut().for_each(|port| port.spec.width = width);
            plan.check_ports().map_err(ScenarioError::invalid)
        })
    }

    /// The fabric with only the variant at this place, and no digest.
    pub(super) fn only(&self, index: usize) -> Self {
        Self { digest: None, variants: vec![self.variants[index].clone()], ..self.clone() }
    }

    pub(super) fn check_settings(&self) -> Result<(), ScenarioError> {
        self.variants.iter().try_for_each(|PlannedVariant { name, plan, .. }| {
            let invalid = |problem| ScenarioError::Invalid {
                path: self.path.clone(),
                line: None,
                message: format!("variant {name:?}: {problem}"),
            };
            plan.check_settings().map_err(invalid)
        })
    }
}
