//! The user's design in a plan's ports.

mod excuses;
mod figures;
mod fit;
mod places;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bbcredit_hdl::guest::Guest;
use bbcredit_sim::{Gateware, Guard, Hosted, Monitor, Network, Node, NodeKind, Rule};
use engine_bench::{Terms, buffer};

use crate::driver::BusError;
use crate::rtl::{self, Rtl, RtlError};
use crate::scenario::RunError;
use crate::scenario::plan::Plan;
use crate::text::did_you_mean;
pub(in crate::scenario) use excuses::unjudged;
use figures::Ending;

#[derive(Default)]
pub(super) struct Guests {
    design: Option<Design>,
    ports: Vec<usize>,
    waived: Vec<Rule>,
    /// The ports whose BB_SC_N is not the usual one, for the design's sake.
    lowered: Vec<usize>,
    /// How each of `ports` stood once all was over.
    endings: BTreeMap<usize, Ending>,
    notes: Vec<String>,
    /// What the design has printed.
    pub printed: Vec<String>,
}

struct Design {
    rtl: Arc<Rtl>,
    terms: Terms,
    guest: Guest,
}

impl Design {
    fn name(&self) -> &str {
        &self.rtl.source().top
    }

    /// Whether it takes part in sending frames, and in receiving them.
    fn sides(&self) -> (bool, bool) {
        match self.guest {
            Guest::Engine(engine) => (engine.transmits, engine.receives),
            Guest::Buffer { .. } => (false, true),
            Guest::Port { .. } => (true, true),
        }
    }
}

/// The monitor's rules that a name waives: one of its own, or the one of `check` that means the same.
fn monitor_rules(name: &str) -> Option<Vec<Rule>> {
    use engine_bench::Rule as Checked;
    if let Some(&rule) = Rule::ALL.iter().find(|rule| rule.name() == name) {
        // The port's count cannot follow a frame sent with no credit.
        return Some(if rule == Rule::NoCredit { vec![rule, Rule::CreditCount] } else { vec![rule] });
    }
    if let Some(&rule) = buffer::Rule::ALL.iter().find(|rule| rule.name() == name) {
        return Some(Vec::from_iter((rule == buffer::Rule::Occupancy).then_some(Rule::BufferCount)));
    }
    Some(match Checked::ALL.iter().find(|rule| rule.name() == name)? {
        Checked::CreditLimit => vec![Rule::NoCredit, Rule::CreditCount],
        Checked::CreditReturn | Checked::TakeAndReturn | Checked::LostRrdy => vec![Rule::CreditCount],
        Checked::RrdyPerBuffer => vec![Rule::UnearnedRrdy, Rule::BufferNotFree, Rule::RrdyWithheld],
        Checked::FreeAndAnswer | Checked::DroppedFrame | Checked::LostFrame => vec![Rule::RrdyWithheld],
        Checked::BbScsPlace | Checked::BbScrPlace => vec![Rule::CheckpointMissing, Rule::CheckpointEarly],
        _ => Vec::new(),
    })
}

fn invalid(problem: String) -> RunError {
    RtlError::Invalid(problem).into()
}

impl Guests {
    /// Reads the plan's design, if it has one, and puts it in the plan's ports.
    pub fn seat(plan: &mut Plan) -> Result<Self, RunError> {
        let Some(source) = plan.rtl.clone() else { return Ok(Self::default()) };
        let mut guests = Self::default();
        for name in &source.waive {
            let known = Rule::ALL.iter().map(|it| it.name()).chain(engine_bench::Rule::ALL.iter().map(|it| it.name()));
            let known = known.chain(buffer::Rule::ALL.iter().map(|it| it.name()));
            let unknown = || invalid(format!("there is no rule {name:?} to waive{}", did_you_mean(name, known)));
            guests.waived.extend(monitor_rules(name).ok_or_else(unknown)?);
        }
        let rtl = Rtl::for_link(&source)?;
        let design = Design { terms: rtl.terms()?, guest: rtl.guest()?, rtl };
        guests.ports = design.places(plan)?;
        for &port in &guests.ports {
            guests.lowered.extend(design.fit(plan, port)?);
            plan.ports[port].spec.guest = Some(design.guest);
        }

        let (top, names) = (design.name(), guests.ports.iter().map(|&port| plan.name(port)).collect::<Vec<_>>());
        let place = match names[..] {
            [name] => format!("port {name}"),
            _ if names.len() == plan.ports.len() => "every port".into(),
            _ => format!("ports {}", names.join(", ")),
        };
        guests.notes.push(match design.guest {
            Guest::Engine(_) => format!("{top} is the credit engine of {place}."),
            Guest::Buffer { .. } => format!("{top} is the receive buffer of {place}."),
            Guest::Port { .. } => {
                format!("{top} stands in for {place}, with its own settings. Its figures are read off the wire.")
            }
        });
        guests.notes.extend((!source.waive.is_empty()).then(|| format!("Waived there: {}.", source.waive.join(", "))));
        guests.notes.extend((!guests.lowered.is_empty()).then(|| format!("{}.", design.lowering())));
        guests.design = Some(design);
        Ok(guests)
    }

    fn at(&self, port: usize) -> Option<&Design> {
        self.design.as_ref().filter(|_| self.ports.contains(&port))
    }

    /// The files that were read for the design.
    pub fn inputs(&self) -> &[std::path::PathBuf] {
        self.design.as_ref().map_or(&[], |design| design.rtl.inputs())
    }

    /// The node of `port`. With `in_view`, a waveform can have all its signals.
    pub fn node(&self, port: usize, kind: NodeKind, in_view: bool, seed: u64) -> Result<Box<dyn Node>, RunError> {
        let recipe = kind.recipe();
        let (library, timeout, has_assertions) = match self.at(port) {
            Some(Design { rtl, terms, .. }) => {
                (rtl.model_in(recipe, &[true], in_view)?, terms.timeout, terms.assertions)
            }
            None if in_view => (rtl::in_view(&recipe.name(), || recipe.block())?, Duration::MAX, false),
            None => return Ok(Box::new(Gateware::new(kind).map_err(BusError::transport)?)),
        };
        let (model, watch) =
            self.at(port).map_or_else(|| library.instantiate(timeout), |it| it.rtl.power_up(&library, seed));
        Ok(Box::new(Hosted::new(model, Guard::new(watch, has_assertions), kind).map_err(BusError::transport)?))
    }

    /// Tells a port's monitor what its guest may do that ours does not.
    pub fn brief(&self, port: usize, monitor: &mut Monitor) {
        let Some(Design { terms, guest, .. }) = self.at(port) else { return };
        self.waived.iter().for_each(|&rule| monitor.waive(rule));
        monitor.allow_guest(terms.latency);
        monitor.allow_holding(terms.interface.max_hold);
        if matches!(guest, Guest::Port { .. }) {
            monitor.allow_guest_port();
        }
    }

    /// Adds to `printed` what is new.
    pub fn listen(&mut self, plan: &Plan, network: &mut Network) {
        for (port, station) in network.ports_mut().iter_mut().enumerate() {
            let again = |count| if count > 1 { format!(" ({count} times)") } else { String::new() };
            let line = |(line, count)| format!("Port {} printed: {line}{}", plan.name(port), again(count));
            self.printed.extend(station.node().take_printed().into_iter().map(line));
        }
    }
}
