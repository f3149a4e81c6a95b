//! One variant, with its names resolved and everything checked that needs no gateware.

use std::collections::BTreeSet;

use bbcredit_hdl::registers::end_to_end;
use bbcredit_hdl::{LaneCount, PortSpec};

use super::expect::Expect;
use super::model::{File, Flow, Link, Variant};
use super::names::unknown;
use crate::driver::{LoginMode, PortId, PortSettings};
use crate::scenario::plan::{Plan, PlannedFlow, PlannedPort, Switch};
use crate::scenario::validate::{self, require};
use crate::scenario::{self, Event};
use crate::units::{Speed, TimeSpan};

const MAX_LINKS: usize = 24;
const MAX_VARIANTS: usize = 32;
const MAX_EXTENDER_BUFFERS: u32 = 65_535;
const LONGEST_RUN: TimeSpan = TimeSpan::from_secs(10);

#[derive(Debug, Clone)]
pub(super) struct PlannedVariant {
    pub name: String,
    pub plan: Plan,
    pub expect: Expect,
}

fn check_nodes(file: &File) -> Result<(), String> {
    let (fabric, mut seen) = (&file.fabric, BTreeSet::new());
    require(file.links.len() <= MAX_LINKS, || {
        format!("it has {} links, and the limit is {MAX_LINKS}", file.links.len())
    })?;
    require(!fabric.devices.is_empty(), || "a fabric needs devices".into())?;
    for name in fabric.devices.iter().chain(&fabric.switches) {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        require(is_plain && (1..=32).contains(&name.len()) && name != "all", || {
            format!("{name:?} cannot name a node: use up to 32 letters, digits, - and _, other than `all`")
        })?;
        require(seen.insert(name), || format!("two nodes are named {name}"))?;
        let links = file.links.iter().filter(|link| link.ends.contains(name)).count();
        require(links > 0, || format!("{name} is on no link"))?;
        require(links == 1 || fabric.switches.contains(name), || {
            format!("{name} is on {links} links, and a device has one port")
        })?;
    }
    for (index, link) in file.links.iter().enumerate() {
        require(link.ends.len() == 2 && link.ends[0] != link.ends[1], || {
            format!("a link needs two different ends, and one has {:?}", link.ends)
        })?;
        link.ends
            .iter()
            .try_for_each(|end| require(seen.contains(end), || unknown("node", end, seen.iter().copied())))?;
        require(!file.links[..index].iter().any(|earlier| earlier.joins_same(link)), || {
            format!("two links join {}, and there can be one", link.ends.join(" and "))
        })?;
    }
    Ok(())
}

fn check_link(link: &Link, switches: &[String]) -> Result<(), String> {
    let (cable, lanes) = (link.cable(), link.cable().lanes);
    validate::cable(cable.distance, cable.ber, cable.ppm)?;
    LaneCount::of(lanes).map_err(|refusal| refusal.to_string())?;
    require(link.extender_buffers <= Some(MAX_EXTENDER_BUFFERS), || {
        format!("extender_buffers must be 0 to {MAX_EXTENDER_BUFFERS}")
    })?;
    require(lanes == 1 || link.ends.iter().all(|end| switches.contains(end)), || {
        "lanes run only between switches".into()
    })
}

impl PlannedVariant {
    /// Each variant, or the file alone if it has none.
    pub fn all(file: &File) -> Result<Vec<Self>, String> {
        check_nodes(file)?;
        let (base, count) = (file.base(), file.variants.len());
        require(count <= MAX_VARIANTS, || format!("it has {count} variants, and the limit is {MAX_VARIANTS}"))?;
        if count == 0 {
            return Ok(vec![Self::new(file, &base, &Variant { name: "fabric".into(), ..Variant::default() })?]);
        }
        let mut names = BTreeSet::new();
        let plan = |variant: &Variant| {
            let name = &variant.name;
            require(!name.trim().is_empty() && !name.contains(char::is_control), || {
                "each variant needs a one-line `name`".into()
            })?;
            require(names.insert(name.clone()), || format!("two variants are named {name:?}"))?;
            Self::new(file, &base, variant).map_err(|problem| format!("variant {name:?}: {problem}"))
        };
        file.variants.iter().map(plan).collect()
    }

    fn new(file: &File, base: &Variant, variant: &Variant) -> Result<Self, String> {
        let (fabric, mut links) = (&file.fabric, base.links.clone());
        let duration = fabric.duration.unwrap_or(TimeSpan::from_millis(2));
        require(duration <= LONGEST_RUN, || format!("the duration is {duration}, and the limit is {LONGEST_RUN}"))?;
        require(fabric.warm_up + TimeSpan::from_micros(100) <= duration, || {
            "duration must be at least 100us more than warm_up".into()
        })?;
        for change in &variant.links {
            let link = links.iter_mut().find(|link| link.joins_same(change));
            link.ok_or_else(|| format!("no link joins {:?}, and a variant cannot add one", change.ends))?
                .change(change);
        }
        let (mut ports, speed) = (Vec::new(), fabric.speed.unwrap_or(Speed::G4));
        for link in &links {
            check_link(link, &fabric.switches)
                .map_err(|problem| format!("the link of {}: {problem}", link.ends.join(" and ")))?;
            for (node, other) in link.ends.iter().zip(link.ends.iter().rev()) {
                let (port, on_switch) = (ports.len(), fabric.switches.contains(node));
                ports.push(PlannedPort {
                    name: if on_switch { format!("{node}:{other}") } else { node.clone() },
                    node: node.clone(),
                    on_switch,
                    spec: PortSpec::SMALL.at(scenario::model::width(file.version, fabric.width, speed)),
                    id: PortId::A,
                    seed_offset: (port as u64) << 32,
                    peer: port ^ 1,
                    mode: match (on_switch, fabric.switches.contains(other)) {
                        (true, true) => LoginMode::EPort,
                        (true, false) => LoginMode::FPort,
                        (false, _) => LoginMode::NPort,
                    },
                    address: 0x01_0000 + ((port as u32) << 8),
                    serial: port as u64 + 1,
                    settings: PortSettings::default(),
                });
            }
        }
        let mut plan = Plan {
            rtl: None,
            speed,
            seed: 0,
            ports,
            cables: links.iter().map(Link::cable).collect(),
            switches: fabric.switches.iter().map(|name| Switch { name: name.clone(), ..Switch::default() }).collect(),
            flows: Vec::new(),
            events: Vec::new(),
            window: Some(fabric.warm_up..duration),
            true_timers: fabric.true_timers,
            patience: duration / 4,
        };
        plan.route(base.routes.iter().chain(&variant.routes))?;
        plan.set_ports(base)?;
        plan.set_ports(variant)?;
        for source in base.traffic.keys().chain(variant.traffic.keys()).collect::<BTreeSet<_>>() {
            let of = |part: &Variant| part.traffic.get(source).cloned().unwrap_or_default();
            let added = plan.add_flow(source, of(variant).or(&of(base)), duration);
            added.map_err(|problem| format!("traffic from {source}: {problem}"))?;
        }
        for event in base.events.iter().chain(&variant.events) {
            plan.add_event(event, duration).map_err(|problem| format!("the event at {}: {problem}", event.at))?;
        }
        plan.size_ports();
        plan.check_ports()?;
        let expect = variant.expect.or(&base.expect);
        expect.check(&plan).map_err(|problem| format!("expect: {problem}"))?;
        Ok(Self { name: variant.name.clone(), plan, expect })
    }
}

impl Plan {
    fn set_ports(&mut self, part: &Variant) -> Result<(), String> {
        let mut choices: Vec<_> = part.ports.iter().collect();
        choices.sort_by_key(|(choice, _)| (*choice != "all", choice.contains(':')));
        for (choice, settings) in choices {
            for port in self.select(choice)? {
                self.ports[port].settings = settings.or(&self.ports[port].settings);
            }
        }
        Ok(())
    }

    pub(super) fn check_ports(&self) -> Result<(), String> {
        let check = |port| self.check_port(port).map_err(|problem| format!("port {}: {problem}", self.name(port)));
        self.all_ports().try_for_each(check)
    }

    fn add_event(&mut self, event: &Event<String>, end: TimeSpan) -> Result<(), String> {
        require(event.at < end, || format!("the run ends at {end}"))?;
        validate::event(event, |_| Err("only a link's expectation can refer to another key".into()))?;
        self.events.push(event.on(self.select(&event.port)?));
        Ok(())
    }

    fn add_flow(&mut self, source: &str, shape: Flow, end: TimeSpan) -> Result<(), String> {
        let source = self.device(source)?;
        let destination = self.device(shape.to.as_deref().ok_or("it needs `to`, the device that it is for")?)?;
        require(source != destination, || "a device cannot send to itself".into())?;
        require(shape.start < Some(end), || format!("it starts after the run ends at {end}"))?;
        require(matches!(shape.class, None | Some(2 | 3)), || "class must be 2 or 3".into())?;
        require(matches!(shape.ee_credits, None | Some(1..=255)), || "ee_credits must be 1 to 255".into())?;
        require(shape.ack_timeout <= Some(TimeSpan::from_secs(40)), || "ack_timeout must be 40s or less".into())?;
        require(shape.class == Some(2) || (shape.ee_credits, shape.ack_timeout) == (None, None), || {
            "ee_credits and ack_timeout need `class = 2`".into()
        })?;
        let mut registers = Vec::new();
        if shape.class == Some(2) {
            self.path(destination, source).map_err(|problem| format!("for its ACKs, {problem}"))?;
            (self.ports[source].spec.end_to_end, self.ports[destination].spec.end_to_end) = (true, true);
            let ticks = shape.ack_timeout.map(|span| span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()) as u32);
            registers.push((end_to_end::TRAFFIC_CLASS_2, 1));
            registers.extend(shape.ee_credits.map(|credits| (end_to_end::EE_CREDITS, credits)));
            registers.extend(ticks.map(|ticks| (end_to_end::ACK_TIMEOUT, ticks)));
        }
        let shape = scenario::Flow {
            frames: shape.frames,
            frame_bytes: shape.frame_bytes.unwrap_or_default(),
            load: shape.load,
            start: shape.start.unwrap_or_default(),
            faults: shape.faults.unwrap_or_default(),
            ..Default::default()
        };
        validate::flow(&shape)?;
        self.flows.push(PlannedFlow { path: self.path(source, destination)?, destination, shape, registers });
        Ok(())
    }
}
