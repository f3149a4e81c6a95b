//! One variant, with its names resolved and everything checked that needs no gateware.

use std::collections::BTreeSet;

use super::expect::Expect;
use super::model::{Event, File, Flow, Link, Variant};
use super::routing::Routes;
use crate::driver::PortSettings;
use crate::scenario::validate::require;
use crate::units::{Distance, Speed, TimeSpan};

/// A plain port's buffers take 35 MB.
const MAX_LINKS: usize = 24;
const MAX_VARIANTS: usize = 32;
const MAX_LANES: usize = 4;
const MAX_EXTENDER_BUFFERS: u32 = 65_535;
const LONGEST_RUN: TimeSpan = TimeSpan::from_secs(10);

#[derive(Debug, Clone)]
pub(super) struct Port {
    /// A device's own name, or `switch:neighbour`.
    pub name: String,
    pub node: String,
    pub on_switch: bool,
    pub settings: PortSettings,
}

#[derive(Debug, Clone)]
pub(super) struct PlannedFlow {
    pub source: usize,
    pub destination: usize,
    /// The ports that send its frames, in order.
    pub path: Vec<usize>,
    pub shape: Flow,
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub name: String,
    pub speed: Speed,
    pub duration: TimeSpan,
    pub warm_up: TimeSpan,
    pub switches: Vec<String>,
    pub links: Vec<Link>,
    /// Two for each link, in order.
    pub ports: Vec<Port>,
    pub routes: Routes,
    pub flows: Vec<PlannedFlow>,
    pub events: Vec<Event>,
    pub expect: Expect,
}

/// The port at the other end of a port's link.
pub(super) fn peer(port: usize) -> usize {
    port ^ 1
}

/// The Fibre Channel address of the device with this port.
pub(super) fn address(port: usize) -> u32 {
    0x01_0000 + ((port as u32) << 8)
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
    format!("there is no {what} {name:?}{}", crate::text::did_you_mean(name, known))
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
    let (distance, longest, lanes) = (link.distance(), Distance::LONGEST_SIMULATED, link.lanes());
    require(distance <= longest, || format!("the distance is {distance}, and the limit is {longest}"))?;
    require((1..=MAX_LANES).contains(&lanes), || format!("lanes is {lanes}, and must be 1 to {MAX_LANES}"))?;
    require(link.extender_buffers <= Some(MAX_EXTENDER_BUFFERS), || {
        format!("extender_buffers must be 0 to {MAX_EXTENDER_BUFFERS}")
    })?;
    require(lanes == 1 || link.extenders().is_none(), || {
        "extenders answer with R_RDY, so they cannot carry lanes".into()
    })?;
    require(lanes == 1 || link.ends.iter().all(|end| switches.contains(end)), || {
        "lanes run only between switches".into()
    })
}

impl Plan {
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
        let mut ports = Vec::new();
        for link in &links {
            check_link(link, &fabric.switches)
                .map_err(|problem| format!("the link of {}: {problem}", link.ends.join(" and ")))?;
            for (node, other) in link.ends.iter().zip(link.ends.iter().rev()) {
                let on_switch = fabric.switches.contains(node);
                let name = if on_switch { format!("{node}:{other}") } else { node.clone() };
                ports.push(Port { name, node: node.clone(), on_switch, settings: PortSettings::default() });
            }
        }
        let mut plan = Self {
            name: variant.name.clone(),
            speed: fabric.speed.unwrap_or(Speed::G4),
            duration,
            warm_up: fabric.warm_up,
            switches: fabric.switches.clone(),
            links,
            ports,
            routes: Routes::new(),
            flows: Vec::new(),
            events: [&base.events[..], &variant.events].concat(),
            expect: variant.expect.or(&base.expect),
        };
        plan.route(base.routes.iter().chain(&variant.routes))?;
        plan.set_ports(base)?;
        plan.set_ports(variant)?;
        for source in base.traffic.keys().chain(variant.traffic.keys()).collect::<BTreeSet<_>>() {
            let of = |part: &Variant| part.traffic.get(source).cloned().unwrap_or_default();
            let flow = plan.flow(source, of(variant).or(&of(base)));
            plan.flows.push(flow.map_err(|problem| format!("traffic from {source}: {problem}"))?);
        }
        for event in &plan.events {
            plan.check_event(event).map_err(|problem| format!("the event at {}: {problem}", event.at))?;
        }
        (0..plan.ports.len()).try_for_each(|port| plan.check_recovery(port, &plan.ports[port].settings))?;
        plan.expect.check(&plan).map_err(|problem| format!("expect: {problem}"))?;
        Ok(plan)
    }

    pub fn link(&self, port: usize) -> &Link {
        &self.links[port / 2]
    }

    /// The ports that `all`, a node's name or a port's name stands for.
    pub fn select(&self, choice: &str) -> Result<Vec<usize>, String> {
        let names = |port: &Port| ["all", &port.node, &port.name].contains(&choice);
        let chosen: Vec<_> = (0..self.ports.len()).filter(|&port| names(&self.ports[port])).collect();
        require(!chosen.is_empty(), || unknown("port", choice, self.ports.iter().map(|port| &port.name)))?;
        Ok(chosen)
    }

    /// A device's port.
    pub fn device(&self, name: &str) -> Result<usize, String> {
        let devices = self.ports.iter().filter(|port| !port.on_switch).map(|port| &port.name);
        self.ports
            .iter()
            .position(|port| !port.on_switch && port.name == name)
            .ok_or_else(|| unknown("device", name, devices))
    }

    pub fn switch(&self, name: &str) -> Result<usize, String> {
        self.switches.iter().position(|it| it == name).ok_or_else(|| unknown("switch", name, self.switches.iter()))
    }

    /// Whether the port sends or acknowledges class 2 frames.
    pub fn is_class_2(&self, port: usize) -> bool {
        self.flows.iter().any(|flow| flow.shape.is_class_2() && [flow.source, flow.destination].contains(&port))
    }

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

    fn check_recovery(&self, port: usize, settings: &PortSettings) -> Result<(), String> {
        require(self.link(port).lanes() == 1 || settings.bb_sc_n.unwrap_or(0) == 0, || {
            format!(
                "{} cannot have both lanes and BB_SC: a checkpoint names no lane, so credit that it found lost could \
                 not be given back to the right one. Set its bb_sc_n to 0, or leave it out",
                self.ports[port].name
            )
        })
    }

    fn check_event(&self, event: &Event) -> Result<(), String> {
        require(event.at < self.duration, || format!("the run ends at {}", self.duration))?;
        let acts = event.set != PortSettings::default() || !event.faults.is_empty() || event.action.is_some();
        require(acts, || "it does nothing".into())?;
        self.select(&event.port)?.into_iter().try_for_each(|port| self.check_recovery(port, &event.set))
    }

    fn flow(&self, source: &str, shape: Flow) -> Result<PlannedFlow, String> {
        let source = self.device(source)?;
        let destination = self.device(shape.to.as_deref().ok_or("it needs `to`, the device that it is for")?)?;
        require(source != destination, || "a device cannot send to itself".into())?;
        require(shape.load() >= 0.001, || "load must be 0.1% or more".into())?;
        require(shape.frames != Some(0), || "frames must be 1 or more".into())?;
        require(shape.start < Some(self.duration), || format!("it starts after the run ends at {}", self.duration))?;
        require(shape.frame_bytes.is_none_or(|sizes| sizes.min <= sizes.max), || {
            "frame_bytes has `min` above `max`".into()
        })?;
        require(matches!(shape.class, None | Some(2 | 3)), || "class must be 2 or 3".into())?;
        require(matches!(shape.ee_credits, None | Some(1..=255)), || "ee_credits must be 1 to 255".into())?;
        require(shape.ack_timeout <= Some(TimeSpan::from_secs(40)), || "ack_timeout must be 40s or less".into())?;
        require(shape.is_class_2() || (shape.ee_credits, shape.ack_timeout) == (None, None), || {
            "ee_credits and ack_timeout need `class = 2`".into()
        })?;
        if shape.is_class_2() {
            self.path(destination, source).map_err(|problem| format!("for its ACKs, {problem}"))?;
        }
        Ok(PlannedFlow { source, destination, path: self.path(source, destination)?, shape })
    }
}
