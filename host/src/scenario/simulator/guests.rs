//! Which ports of a plan get the user's design, and what that changes.

use std::sync::Arc;
use std::time::Duration;

use bbcredit_hdl::guest::Guest;
use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS};
use bbcredit_hdl::{Demands, Layer};
use bbcredit_sim::{Gateware, Guard, Hosted, Monitor, Node, NodeKind, Rule};
use engine_bench::Terms;

use crate::driver::{BusError, PortSettings};
use crate::rtl::{self, Role, Rtl, RtlError};
use crate::scenario::plan::Plan;
use crate::scenario::{Action, RunError};
use crate::text::did_you_mean;

#[derive(Default)]
pub(super) struct Guests {
    design: Option<(Arc<Rtl>, Terms)>,
    ports: Vec<usize>,
    waived: Vec<Rule>,
    pub notes: Vec<String>,
}

/// The monitor's rules that a name waives: one of its own, or the one of `check` that means the same.
fn monitor_rules(name: &str) -> Option<Vec<Rule>> {
    use engine_bench::Rule as Checked;
    if let Some(&rule) = Rule::ALL.iter().find(|rule| rule.name() == name) {
        // The count is our shadow engine's, which cannot follow a frame sent with no credit.
        return Some(if rule == Rule::NoCredit { vec![rule, Rule::CreditCount] } else { vec![rule] });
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
    /// Reads the plan's design, if it has one, and cuts the plan down to what that supports.
    pub fn seat(plan: &mut Plan) -> Result<Self, RunError> {
        let Some(source) = plan.rtl.clone() else { return Ok(Self::default()) };
        let mut guests = Self::default();
        for name in &source.waive {
            let known = Rule::ALL.iter().map(|it| it.name()).chain(engine_bench::Rule::ALL.iter().map(|it| it.name()));
            let unknown = || invalid(format!("there is no rule {name:?} to waive{}", did_you_mean(name, known)));
            guests.waived.extend(monitor_rules(name).ok_or_else(unknown)?);
        }
        let rtl = Rtl::for_link(&source)?;
        for place in source.places() {
            guests.ports.extend(able_to_host(plan, ports_named(plan, place)?, rtl.guest()?)?);
        }
        guests.ports.sort();
        guests.ports.dedup();

        let terms = rtl.terms()?;
        let names: Vec<_> = guests.ports.iter().map(|&port| plan.name(port)).collect();
        let place = match names[..] {
            [name] => format!("port {name}"),
            _ if names.len() == plan.ports.len() => "every port".into(),
            _ => format!("ports {}", names.join(", ")),
        };
        guests.notes.push(match rtl.role() {
            Role::Engine => format!("{} is the credit engine of {place}. The counters there are those of our engine, as its shadow.", source.top),
            Role::Port => format!(
                "{} stands in for {place}, with its own settings. Link state, credit, frames, bytes and TxWait are read off the wire there, and the other counters read 0.",
                source.top
            ),
        });
        guests.notes.extend((!source.waive.is_empty()).then(|| format!("Waived there: {}.", source.waive.join(", "))));
        let mut has_lowered = false;
        for &port in &guests.ports {
            if rtl.role() == Role::Engine {
                check_credits(plan, port, &terms)?;
                has_lowered |= lower_bb_sc_n(plan, port, terms.max_bb_sc_n.into());
            } else if plan.events_on(port).any(|event| event.action == Some(Action::LinkReset)) {
                return Err(RunError::Unsupported(format!("{} has no pin to ask for a link reset", source.top)));
            }
        }
        guests.notes.extend(has_lowered.then(|| match terms.max_bb_sc_n {
            0 => format!("BB_SC is off, since {} has none.", source.top),
            most => format!("BB_SC_N is lowered to {most}, the most that {} supports.", source.top),
        }));
        guests.design = Some((rtl, terms));
        Ok(guests)
    }

    fn at(&self, port: usize) -> Option<&(Arc<Rtl>, Terms)> {
        self.design.as_ref().filter(|_| self.ports.contains(&port))
    }

    /// The files that were read for the design.
    pub fn inputs(&self) -> &[std::path::PathBuf] {
        self.design.as_ref().map_or(&[], |(rtl, _)| rtl.inputs())
    }

    /// The node of `port`. With `in_view`, a waveform can have all its signals.
    pub fn node(&self, port: usize, kind: NodeKind, in_view: bool) -> Result<Box<dyn Node>, RunError> {
        let recipe = kind.recipe();
        let (library, timeout, has_assertions) = match self.at(port) {
            Some((rtl, terms)) => (rtl.model_in(recipe, &[true], in_view)?, terms.timeout, terms.assertions),
            None if in_view => (rtl::in_view(&recipe.name(), || recipe.block())?, Duration::MAX, false),
            None => return Ok(Box::new(Gateware::new(kind).map_err(BusError::transport)?)),
        };
        let is_guest_port = self.at(port).is_some_and(|(rtl, _)| rtl.role() == Role::Port);
        let (model, watch) = library.instantiate(timeout);
        Ok(Box::new(
            Hosted::new(model, Guard::new(watch, has_assertions), kind, is_guest_port).map_err(BusError::transport)?,
        ))
    }

    /// Tells a port's monitor what its guest may do that ours does not.
    pub fn brief(&self, port: usize, monitor: &mut Monitor) {
        let Some((rtl, terms)) = self.at(port) else { return };
        self.waived.iter().for_each(|&rule| monitor.waive(rule));
        monitor.allow_guest(terms.latency);
        if rtl.role() == Role::Port {
            monitor.allow_guest_port();
        }
    }
}

/// A port by its name, every port of a device or a switch, or all. In a fabric, `a` and `b` are the ends of the first link.
fn ports_named(plan: &Plan, place: &str) -> Result<Vec<usize>, RunError> {
    let is_named = |&port: &usize| place == "all" || plan.name(port) == place || plan.ports[port].node == place;
    let mut ports: Vec<_> = plan.all_ports().filter(is_named).collect();
    if ports.is_empty() {
        ports.extend(["a", "b"].iter().take(plan.ports.len()).position(|name| *name == place));
    }
    if ports.is_empty() {
        let guess = did_you_mean(place, plan.all_ports().map(|port| plan.name(port)));
        return Err(invalid(format!("there is no port {place:?} for the design{guess}")));
    }
    Ok(ports)
}

/// Those of `ports` that can take `guest`, if any can.
fn able_to_host(plan: &Plan, ports: Vec<usize>, guest: Guest) -> Result<Vec<usize>, RunError> {
    let check = |port: usize| {
        let mut spec = plan.ports[port].spec;
        spec.guest = Some(guest);
        spec.check(Layer::Node, Demands::default())
    };
    if !ports.iter().any(|&port| check(port).is_ok()) {
        check(ports[0]).map_err(|refusal| RunError::Unsupported(refusal.to_string()))?;
    }
    Ok(ports.into_iter().filter(|&port| check(port).is_ok()).collect())
}

fn check_credits(plan: &Plan, port: usize, terms: &Terms) -> Result<(), RunError> {
    for (counts, owner) in [(terms.transmits, plan.peer(port)), (terms.receives, port)] {
        let first = plan.ports[owner].settings.credits.unwrap_or(RX_CREDITS.default);
        let most = plan.stated(owner).filter_map(|it| it.credits).fold(first, u32::max);
        if counts && most > terms.max_credits.into() {
            let name = plan.name(owner);
            return Err(RunError::Unsupported(format!(
                "port {name} gives {most} credits, and the engine supports {}",
                terms.max_credits
            )));
        }
    }
    Ok(())
}

/// At both ends, since the larger offer wins. Says whether either was higher.
fn lower_bb_sc_n(plan: &mut Plan, port: usize, most: u32) -> bool {
    let (ends, mut was_higher) = ([port, plan.peer(port)], false);
    let mut lower = |settings: &mut PortSettings, default: Option<u32>| {
        if settings.bb_sc_n.or(default).is_some_and(|n| n > most && n <= BB_SC_N.max()) {
            (settings.bb_sc_n, was_higher) = (Some(most), true);
        }
    };
    ends.iter().for_each(|&end| lower(&mut plan.ports[end].settings, Some(BB_SC_N.default)));
    let events = plan.events.iter_mut().filter(|event| event.port.iter().any(|port| ends.contains(port)));
    events.for_each(|event| lower(&mut event.set, None));
    was_higher
}
