//! From a model to its plan, with the names resolved and everything checked that needs no gateware.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Link, Model};
use super::names::unknown;
use crate::driver::{LoginMode, PortId, PortSettings};
use crate::scenario::model::{design, resolve, speed, width};
use crate::scenario::plan::{Cable, Plan, PlannedFlow, PlannedPort, Switch};
use crate::scenario::validate::{self, require};
use crate::scenario::{Flow, Login, ScenarioError};
use crate::sizing::with_thresholds;
use crate::units::{Distance, Speed, TimeSpan};

const MAX_LINKS: usize = 256;

impl Model {
    pub(in crate::scenario) fn plan(&self) -> Result<Plan, ScenarioError> {
        self.resolved().map_err(|problem| self.invalid(problem))
    }

    pub(super) fn invalid(&self, problem: String) -> ScenarioError {
        let variant = self.name.as_ref().map_or(String::new(), |name| format!("variant {name:?}: "));
        ScenarioError::Invalid { path: self.path.clone(), line: None, message: variant + &problem }
    }

    fn resolved(&self) -> Result<Plan, String> {
        let fabric = &self.fabric;
        validate::version(self.version)?;
        validate::times(fabric)?;
        self.check_nodes()?;
        let mut plan = Plan {
            speed: Speed::G1,
            version: self.version,
            seed: self.seed.unwrap_or(1),
            ports: Vec::new(),
            cables: Vec::new(),
            switches: fabric.switches.iter().map(|name| Switch { name: name.clone(), ..Switch::default() }).collect(),
            flows: Vec::new(),
            events: Vec::new(),
            window: fabric.duration.map(|end| fabric.warm_up..end),
            true_timers: fabric.true_timers,
            rtl: design(self.rtl.as_ref(), self.path.as_deref()),
            patience: fabric.patience.or(fabric.duration.map(|it| it / 4)).unwrap_or(TimeSpan::from_millis(100)),
            expect: self.expect.clone(),
            expect_stall: self.expect_stall,
            is_link: self.is_link,
            is_audited: !self.is_link || self.name.is_some() || fabric.duration.is_some() || self.expect.needs_audit(),
        };
        for link in &self.links {
            let named = |problem| format!("the link of {}: {problem}", link.ends.join(" and "));
            self.add_link(link, &mut plan).map_err(|problem| if self.is_link { problem } else { named(problem) })?;
        }
        plan.route(&self.routes)?;
        plan.set_ports(&self.ports)?;
        for (source, flow) in &self.traffic {
            self.add_flow(source, flow, &mut plan).map_err(|problem| format!("traffic from {source}: {problem}"))?;
        }
        for event in &self.events {
            let checked = validate::event(event, &plan).and_then(|()| plan.select(&event.port));
            plan.events.push(event.on(checked.map_err(|problem| format!("the event at {}: {problem}", event.at))?));
        }
        plan.size_ports();
        validate::flow_control(self)?;
        plan.check_ports()?;
        plan.expect.check(&plan).map_err(|problem| format!("expect: {problem}"))?;
        Ok(plan)
    }

    fn check_nodes(&self) -> Result<(), String> {
        let (fabric, count, mut seen, mut joined) = (&self.fabric, self.links.len(), BTreeSet::new(), BTreeSet::new());
        require(count <= MAX_LINKS, || format!("it has {count} links, and the limit is {MAX_LINKS}"))?;
        require(!fabric.devices.is_empty(), || "a fabric needs devices".into())?;
        for name in fabric.devices.iter().chain(&fabric.switches) {
            let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
            require(is_plain && (1..=32).contains(&name.len()) && name != "all", || {
                format!("{name:?} cannot name a node: use up to 32 letters, digits, - and _, other than `all`")
            })?;
            require(seen.insert(name), || format!("two nodes are named {name}"))?;
            let links = self.links.iter().filter(|link| link.ends.contains(name)).count();
            require(links > 0, || format!("{name} is on no link"))?;
            require(links == 1 || fabric.switches.contains(name), || {
                format!("{name} is on {links} links, and a device has one port")
            })?;
        }
        let may_loop = count == 1 && fabric.switches.is_empty();
        for Link { ends, .. } in &self.links {
            require(ends.len() == 2 && (ends[0] != ends[1] || may_loop), || {
                format!("a link needs two different ends, and one has {ends:?}")
            })?;
            ends.iter().try_for_each(|end| require(seen.contains(end), || unknown("node", end, seen.iter())))?;
            require(joined.insert(BTreeSet::from_iter(ends)), || {
                format!("two links join {}, and there can be one", ends.join(" and "))
            })?;
        }
        Ok(())
    }

    fn add_link(&self, link: &Link, plan: &mut Plan) -> Result<(), String> {
        let (fabric, first, sides) = (&self.fabric, plan.ports.len(), if link.ends[0] == link.ends[1] { 1 } else { 2 });
        let cable = Cable {
            speed: speed(fabric.flow, link.speed.or(fabric.speed)),
            states_speed: link.speed.or(fabric.speed).is_some(),
            distance: link.distance.unwrap_or(Distance::from_metres(10)),
            lanes: link.lanes.unwrap_or(1),
            extender_buffers: link.extender_buffers.filter(|&buffers| buffers > 0),
            ber: link.ber,
            ppm: link.ppm,
            scrambling: link.scrambling,
        };
        validate::cable(&cable, sides == 1)?;
        let switches = [0, 1].map(|side| fabric.switches.iter().position(|it| *it == link.ends[side]));
        for side in 0..sides {
            let (port, node, other) = (first + side, &link.ends[side], &link.ends[1 - side]);
            let (on_switch, faces_switch) = (switches[side].is_some(), switches[1 - side].is_some());
            plan.ports.push(PlannedPort {
                name: if on_switch { format!("{node}:{other}") } else { node.clone() },
                node: node.clone(),
                on_switch,
                spec: fabric.flow.spec().at(width(self.version, fabric.width, cable.speed)),
                id: if self.is_link && side == 1 { PortId::B } else { PortId::A },
                seed_offset: if self.is_link { 0 } else { (port as u64) << 32 },
                peer: first + sides - 1 - side,
                mode: match (link.login, on_switch, faces_switch) {
                    (Some(Login::None), ..) => LoginMode::Off,
                    (Some(Login::Elp), ..) | (None, true, true) => LoginMode::EPort,
                    (_, true, false) => LoginMode::FPort,
                    (Some(Login::Flogi), ..) if side == 1 && on_switch == faces_switch => LoginMode::FPort,
                    _ => LoginMode::NPort,
                },
                address: 0x01_0100 + 0x100 * port as u32,
                serial: 0xA + port as u64,
                settings: PortSettings::default(),
            });
            switches[side].into_iter().for_each(|switch| plan.switches[switch].ports.push(port));
        }
        plan.speed = std::cmp::max_by_key(plan.speed, cable.speed, |speed| speed.word_rate_hz());
        plan.cables.push(cable);
        Ok(())
    }

    fn add_flow(&self, source: &str, flow: &Flow, plan: &mut Plan) -> Result<(), String> {
        let source = plan.device(source)?;
        let destination = plan.device(flow.to.as_deref().ok_or("it needs `to`, the device that it is for")?)?;
        require(source != destination || plan.peer(source) == source, || "a device cannot send to itself".into())?;
        validate::flow(flow, plan)?;
        if flow.class == Some(2) {
            plan.path(destination, source).map_err(|problem| format!("for its ACKs, {problem}"))?;
            (plan.ports[source].spec.end_to_end, plan.ports[destination].spec.end_to_end) = (true, true);
        }
        let replay = flow.replay.as_ref().map(|path| resolve(path, self.path.as_deref()));
        let duration = if plan.window.is_some() { flow.duration } else { flow.span() };
        let shape = Flow { replay, duration, ..flow.clone() };
        plan.flows.push(PlannedFlow { path: plan.path(source, destination)?, destination, shape });
        Ok(())
    }
}

impl Plan {
    /// The narrower name wins.
    fn set_ports(&mut self, stated: &BTreeMap<String, PortSettings>) -> Result<(), String> {
        let mut choices: Vec<_> = stated.iter().collect();
        choices.sort_by_key(|(choice, _)| (*choice != "all", choice.contains(':')));
        for (choice, settings) in choices {
            for port in self.select(choice)? {
                self.ports[port].settings = settings.or(&self.ports[port].settings);
            }
        }
        for (port, planned) in self.ports.iter_mut().enumerate().filter(|(_, it)| it.spec.pause) {
            let Cable { speed, distance, .. } = self.cables[port / 2];
            planned.settings = with_thresholds(planned.settings.clone(), speed, distance);
        }
        Ok(())
    }
}
