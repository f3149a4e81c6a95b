//! Scenarios of several hops: devices, switches, fibres and routes.
//!
//! Every port is the gateware. Forwarding inside a switch, and distance extenders, are models.

// Without the simulator a fabric is only read, so that it can be checked and skipped.
#![cfg_attr(not(feature = "sim"), allow(dead_code))]

#[cfg(feature = "sim")]
mod bench;
mod chart;
mod expect;
#[cfg(feature = "sim")]
mod judge;
mod model;
mod outcome;
mod plan;
mod routing;
#[cfg(feature = "sim")]
mod runner;
#[cfg(test)]
mod tests;
#[cfg(feature = "sim")]
mod watch;

use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use outcome::{
    FabricOutcome, FabricPortReport, FabricVerdict, FabricViolation, Finding, FlowReport, VariantOutcome,
};

use super::ScenarioError;
use plan::Plan;

/// A fabric and its traffic, in one or more variants, with what each must show.
#[derive(Debug, Clone)]
pub struct Fabric {
    /// Seeds frame sizes and fault rates.
    pub seed: u64,
    /// The file that it came from.
    pub path: Option<PathBuf>,
    description: String,
    plans: Vec<Plan>,
}

impl FromStr for Fabric {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let file: model::File = super::file::parse(text)?;
        let plans = Plan::all(&file).map_err(ScenarioError::invalid)?;
        Ok(Self { seed: file.seed.unwrap_or(1), path: None, description: file.description, plans })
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
        let run = |plan| {
            runner::run(plan, self.seed).map_err(|error| match (error, self.path.as_deref()) {
                (super::RunError::Scenario(error), Some(path)) => error.in_file(path).into(),
                (error, _) => error,
            })
        };
        let variants = self.plans.iter().map(run).collect::<Result<_, _>>()?;
        Ok(FabricOutcome { description: self.description.clone(), seed: self.seed, variants })
    }

    pub(super) fn read_from(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}
