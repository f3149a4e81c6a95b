//! Devices, switches, fibres and routes, of which a link is the smallest case.
//!
//! Every port is the gateware. Forwarding inside a switch, and distance extenders, are models.

mod chart;
pub(super) mod model;
mod names;
mod outcome;
mod plan;
mod routing;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::str::FromStr;

pub use outcome::{
    FabricOutcome, FabricPortReport, FabricVerdict, FabricViolation, Finding, FlowReport, VariantOutcome,
};

use super::document::Document;
use super::failures::Expect;
use super::model::{design, resolve};
use super::plan::Plan;
use super::{Scenario, ScenarioError};
use model::Model;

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
    pub(super) variants: Vec<Model>,
}

impl FromStr for Fabric {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        Self::read(Document::parse(text)?, None)
    }
}

impl Fabric {
    /// Why no board can run it.
    pub const NEEDS_SIMULATOR: &str = "it has switches, variants or a verdict, which exist only in the simulator";

    pub(super) fn of(variants: Vec<Model>) -> Self {
        let Model { seed, path, digest, rtl, .. } = &variants[0];
        Self { seed: seed.unwrap_or(1), path: path.clone(), digest: digest.clone(), rtl: rtl.clone(), variants }
    }

    /// Reads either kind of file, with `changes` laid over each variant.
    pub(super) fn read(document: Document, changes: Option<&Document>) -> Result<Self, ScenarioError> {
        let mut variants = Vec::new();
        for (name, mut whole) in document.variants().map_err(ScenarioError::invalid)? {
            changes.into_iter().try_for_each(|it| whole.lay(it)).map_err(ScenarioError::invalid)?;
            let model = if whole.lists_links() {
                whole.read()?
            } else {
                let (expect, link) = (whole.split_expect().read()?, whole.read::<Scenario>()?.model());
                Model { expect: Expect { ports: link.expect.ports.clone(), ..expect }, ..link }
            };
            variants.push(Model { name, ..model });
        }
        let fabric = Self::of(variants);
        fabric.plans().map(|_| fabric)
    }

    /// Each variant, with what the public fields say now.
    fn models(&self) -> impl Iterator<Item = Model> {
        let Self { seed, path, rtl, .. } = self;
        self.variants.iter().map(|it| Model { seed: Some(*seed), path: path.clone(), rtl: rtl.clone(), ..it.clone() })
    }

    pub(super) fn plans(&self) -> Result<Vec<Plan>, ScenarioError> {
        self.models().map(|model| model.plan()).collect()
    }

    /// The files that a run of it reads.
    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        let (file, flows) = (self.path.as_deref(), self.variants.iter().flat_map(|it| it.traffic.values()));
        let replays = flows.filter_map(|flow| Some(resolve(flow.replay.as_ref()?, file)));
        replays
            .chain(design(self.rtl.as_ref(), file).iter().flat_map(|it| it.named_files()))
            .chain(self.path.clone())
            .collect()
    }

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
        let (inputs, plans) = (&self.inputs(), self.plans()?);
        // Each run of a link draws its own.
        let plot = options.plot.as_ref().filter(|_| !plans[0].is_link);
        let plot = plot.map(|path| Destination::open(path, Kind::Picture, inputs)).transpose()?;
        let (mut variants, mut marks, mut digest) = (Vec::new(), Vec::new(), 0_u64);
        let mut records = Vec::new();
        for (index, (model, plan)) in self.variants.iter().zip(&plans).enumerate() {
            model
                .fabric
                .flow
                .admit(options.diagram.as_ref().map(|_| ("diagram", bbcredit_hdl::registers::Under::Credit)))?;
            let later = (index > 0).then(|| options.for_variant(index));
            let mut record = super::simulator::simulate(plan, later.as_ref().unwrap_or(options), inputs)?;
            let name = model.name.as_deref().unwrap_or(if plan.is_link { "link" } else { "fabric" });
            let variant = super::judge::judge(name, plan, &mut record);
            match super::simulator::unjudged(plan, &record, &variant) {
                Some(reason)
                    if variants.iter().all(|it: &VariantOutcome| it.violations.is_empty() && it.misses.is_empty()) =>
                {
                    return Err(reason);
                }
                _ => variants.push(variant),
            }
            let wire = record.wire.take().expect("the simulator sees the wire");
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
            let (record, wire) = &records[index];
            let changed = mark.map(|it| wire.traffic_start.saturating_add(it.cycle));
            variants[index].evidence = super::evidence::window(&plans[index], record, wire, changed);
            variants[index].misses.push(miss);
        }
        let description = self.variants[0].description.clone();
        let outcome = FabricOutcome { description, seed: self.seed, variants, digest, marks };
        if let Some(file) = plot {
            file.write(outcome.chart().svg().map_err(|error| file.failed(std::io::Error::other(error)))?)?;
        }
        Ok(outcome)
    }

    /// The fabric with only the variant at this place, and no digest.
    pub(super) fn only(&self, index: usize) -> Self {
        Self { digest: None, variants: vec![self.variants[index].clone()], ..self.clone() }
    }

    pub(super) fn check_settings(&self) -> Result<(), ScenarioError> {
        self.models().try_for_each(|model| model.plan()?.check_settings().map_err(|problem| model.invalid(problem)))
    }
}
