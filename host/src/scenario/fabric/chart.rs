//! A fabric's run as a picture.

use super::{FabricOutcome, VariantOutcome};
use crate::plot::{Chart, Panel, Series, Style};

/// Grey, which no flow is likely to have.
const WAIT_COLOUR: usize = 6;

fn points(variant: &VariantOutcome, history: &[f64]) -> Vec<(f64, f64)> {
    let step = 1e3 * variant.duration.seconds() / history.len() as f64;
    history.iter().enumerate().map(|(index, share)| ((index as f64 + 0.5) * step, 100.0 * share)).collect()
}

impl FabricOutcome {
    /// A panel per variant: each flow's rate, and the port that was longest without credit.
    #[doc(hidden)]
    pub fn chart(&self) -> Chart {
        let mut senders: Vec<_> = self.variants.iter().flat_map(|variant| variant.traffic.keys()).collect();
        senders.sort();
        senders.dedup();
        let panel = |variant: &VariantOutcome| {
            let mut series = Vec::new();
            let total = |history: &[f64]| history.iter().sum::<f64>();
            let starved = variant.ports.iter().max_by(|a, b| total(&a.1.history).total_cmp(&total(&b.1.history)));
            if let Some((name, port)) = starved.filter(|(_, port)| port.history.iter().any(|&share| share > 0.1)) {
                let line = Series::new(format!("{name} at 0 credit"), Style::Dashed, points(variant, &port.history));
                series.push(Series { colour: Some(WAIT_COLOUR), ..line });
            }
            for (source, flow) in &variant.traffic {
                let line = Series::new(format!("{source} to {}", flow.to), Style::Line, points(variant, &flow.history));
                series.push(Series { colour: senders.iter().position(|&name| name == source), ..line });
            }
            Panel { top: 100.0, ..Panel::new(format!("{}, %", variant.name), series) }
        };
        let title = if self.description.is_empty() { "Delivered rate" } else { &self.description };
        Chart::new(title, "time, ms", self.variants.iter().map(panel).collect())
    }
}
