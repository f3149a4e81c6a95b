//! What the runner is to do, whether it came from a link, a fabric or flags. Ports are numbers here.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::ops::Range;

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::{Demands, Layer, PortSpec};

use super::failures::Expect;
use super::validate::require;
use super::{Event, FabricVerdict, Flow};
use crate::driver::{Fault, FlowControl, LoginMode, PortId, PortSettings, Traffic};
use crate::units::{Distance, Speed, TimeSpan};

/// The most receive buffers of a simulated port, and so the most credits that it can give.
pub const SIMULATED_BUFFERS: u32 = PortSpec::LARGE.buffers.get() as u32;

#[derive(Debug, Clone)]
pub(super) struct PlannedPort {
    pub name: String,
    /// The device or switch that it belongs to.
    pub node: String,
    pub on_switch: bool,
    /// What the simulator builds it with.
    pub spec: PortSpec,
    /// Its register window. With `seed_offset`, it also gives the port random numbers of its own.
    pub id: PortId,
    pub seed_offset: u64,
    pub peer: usize,
    pub mode: LoginMode,
    /// Its Fibre Channel address, and the low bytes of its world-wide names.
    pub address: u32,
    pub serial: u64,
    /// What the file states.
    pub settings: PortSettings,
}

impl PlannedPort {
    /// Whether `all`, a node's name or a port's name stands for it.
    pub fn is_named(&self, choice: &str) -> bool {
        ["all", &self.node, &self.name].contains(&choice)
    }
}

/// Cable `n` joins port `2n` to its peer.
#[derive(Debug, Clone)]
pub(super) struct Cable {
    pub speed: Speed,
    /// The file names that speed.
    pub states_speed: bool,
    pub distance: Distance,
    pub lanes: usize,
    pub extender_buffers: Option<u32>,
    pub ber: Option<f64>,
    pub ppm: Option<i32>,
    pub scrambling: Option<bool>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Switch {
    pub name: String,
    pub ports: Vec<usize>,
    /// For each device's port: the port and the lane to leave by.
    pub routes: BTreeMap<usize, (usize, usize)>,
}

#[derive(Debug, Clone)]
pub(super) struct PlannedFlow {
    /// The ports that send its frames, in order.
    pub path: Vec<usize>,
    pub destination: usize,
    /// With any replay's path as seen from the working folder, and `duration` only if it stops by itself.
    pub shape: Flow,
}

impl PlannedFlow {
    pub fn source(&self) -> usize {
        self.path[0]
    }
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    /// That of the fastest link, whose words the simulator's cycles are.
    pub speed: Speed,
    /// That of the file.
    pub version: u32,
    pub seed: u64,
    pub ports: Vec<PlannedPort>,
    pub cables: Vec<Cable>,
    pub switches: Vec<Switch>,
    pub flows: Vec<PlannedFlow>,
    pub events: Vec<Event<Vec<usize>>>,
    /// The counters cover this time, and all traffic stops at its end. Without it they cover the whole run.
    pub window: Option<Range<TimeSpan>>,
    pub true_timers: bool,
    /// With its paths as seen from the working folder.
    pub rtl: Option<crate::rtl::Source>,
    /// How long to run on for a timer that can free stuck frames.
    pub patience: TimeSpan,
    pub expect: Expect,
    pub expect_stall: Option<bool>,
    /// It was written as a `[link]`.
    pub is_link: bool,
    /// It gets a verdict, for which the simulator keeps all ports in step and audits their credit.
    pub is_audited: bool,
}

impl Plan {
    pub fn all_ports(&self) -> Range<usize> {
        0..self.ports.len()
    }

    pub fn is_pause(&self) -> bool {
        self.ports[0].spec.pause
    }

    pub fn flow_control(&self) -> FlowControl {
        if self.is_pause() { FlowControl::Pause } else { FlowControl::Credit }
    }

    pub fn peer(&self, port: usize) -> usize {
        self.ports[port].peer
    }

    pub fn name(&self, port: usize) -> &str {
        &self.ports[port].name
    }

    pub fn cable(&self, port: usize) -> &Cable {
        &self.cables[port / 2]
    }

    pub fn speed_of(&self, port: usize) -> Speed {
        self.cable(port).speed
    }

    /// The time in which every port has had this many cycles of its own clock.
    pub fn clocks(&self, count: u64) -> TimeSpan {
        let time = |port: usize| self.speed_of(port).time(count * self.ports[port].spec.width.words() as u64);
        self.all_ports().map(time).max().unwrap_or_default()
    }

    /// What to call it in a sentence.
    pub fn subject(&self) -> &'static str {
        if self.cables.len() == 1 { "the link" } else { "the fabric" }
    }

    /// The sink knows only the generator's frames.
    pub fn receives_replay(&self, port: usize) -> bool {
        self.flows.iter().any(|flow| flow.destination == port && flow.shape.replay.is_some())
    }

    /// Whether the rate at which a flow's frames are delivered may differ from that at which they are sent.
    pub fn has_throughput(&self, flow: &PlannedFlow) -> bool {
        let is_slow = |it: &PortSettings| it.drain.is_some() || it.drain_hold.is_some();
        flow.shape.replay.is_none() && (self.is_pause() || self.stated(flow.destination).any(is_slow))
    }

    /// What a frame takes of the line beyond its own words and Fibre Channel's gap.
    pub fn extra_overhead_words(&self) -> u64 {
        self.flow_control().overhead_words() - GAP_WORDS as u64
    }

    pub fn flow_from(&self, port: usize) -> Option<&PlannedFlow> {
        self.flows.iter().find(|flow| flow.source() == port)
    }

    pub fn events_on(&self, port: usize) -> impl Iterator<Item = &Event<Vec<usize>>> {
        self.events.iter().filter(move |event| event.port.contains(&port))
    }

    /// What the file sets on a port, at the start and later.
    pub fn stated(&self, port: usize) -> impl Iterator<Item = &PortSettings> {
        [&self.ports[port].settings].into_iter().chain(self.events_on(port).map(|event| &event.set))
    }

    /// Every fault in the credit loop of a port's traffic, from the start or later.
    pub fn faults(&self, port: usize) -> Vec<Fault> {
        let first = self.flow_from(port).into_iter().flat_map(|flow| &flow.shape.faults);
        first.chain(self.events_on(port).flat_map(|event| &event.faults)).cloned().collect()
    }

    pub fn seed_of(&self, port: usize) -> u64 {
        self.seed.wrapping_add(self.ports[port].seed_offset)
    }

    /// Whether a port's link needs the line code.
    pub fn is_coded(&self, port: usize) -> bool {
        let mut events = self.events_on(port).chain(self.events_on(self.peer(port)));
        let Cable { ber, ppm, scrambling, .. } = *self.cable(port);
        ber.is_some() || ppm.is_some() || scrambling == Some(true) || events.any(|event| event.ber.is_some())
    }

    /// The longest that a word and its answer take on a port's link.
    pub fn round_trip(&self, port: usize) -> TimeSpan {
        let delays = self.stated(port).chain(self.stated(self.peer(port))).filter_map(|it| it.return_delay);
        self.cable(port).distance.round_trip() + delays.max().unwrap_or_default()
    }

    pub fn longest_round_trip(&self) -> TimeSpan {
        self.all_ports().map(|port| self.round_trip(port)).max().unwrap_or_default()
    }

    /// What a flow's generator is to do.
    pub fn traffic(&self, flow: &PlannedFlow) -> Traffic {
        let (shape, sizes) = (&flow.shape, flow.shape.frame_bytes);
        let (words, overhead) = (sizes.mean_words(), self.flow_control().overhead_words() as f64);
        let paced = |load: f64| self.speed_of(flow.source()).time(((words + overhead) / load - words).round() as u64);
        Traffic {
            frames: shape.frames,
            smallest: sizes.min,
            largest: sizes.max,
            gap: if shape.load() < 1.0 { paced(shape.load()) } else { shape.gap },
            seed: self.seed_of(flow.source()),
            source: self.ports[flow.source()].address,
            destination: self.ports[flow.destination].address,
        }
    }

    /// The share of its sender's line rate that a flow offers.
    pub fn load(&self, flow: &PlannedFlow) -> f64 {
        flow.shape.load_at(self.speed_of(flow.source()), self.flow_control())
    }

    /// Whether BB_SC may cross extenders, to show the harm that it does there.
    fn shows_false_checkpoints(&self) -> bool {
        self.version == 1 || self.expect.verdict == Some(FabricVerdict::FalseCredit)
    }

    /// Gives each port its lanes, and the buffers that it states or that its credits need.
    pub fn size_ports(&mut self) {
        for port in self.all_ports() {
            let few = 1..=PortSpec::SMALL.buffers.get().into();
            let is_small = self.stated(port).all(|it| it.credits.is_none_or(|it| few.contains(&it)));
            let lanes = PortSpec::LANES.lanes.filter(|_| self.cable(port).lanes > 1);
            let bars_bb_sc = self.cable(port).extender_buffers.is_some() && !self.shows_false_checkpoints();
            let PlannedPort { spec, settings, .. } = &mut self.ports[port];
            settings.bb_sc_n = settings.bb_sc_n.or((bars_bb_sc && !spec.pause).then_some(0));
            let stated = settings.buffers.and_then(|it| NonZeroU16::new(it.try_into().ok()?));
            spec.buffers = stated.unwrap_or(if is_small { PortSpec::SMALL } else { PortSpec::LARGE }.buffers);
            spec.spares = stated.is_some();
            spec.lanes = lanes;
        }
    }

    pub fn check_ports(&self) -> Result<(), String> {
        let named = |port, problem| if self.is_link { problem } else { format!("port {}: {problem}", self.name(port)) };
        self.all_ports().try_for_each(|port| self.check_port(port).map_err(|problem| named(port, problem)))
    }

    /// Whether there can be such a port, on its cable and with its settings.
    fn check_port(&self, port: usize) -> Result<(), String> {
        let (PlannedPort { spec, mode, settings, .. }, cable) = (&self.ports[port], self.cable(port));
        let mut demands = Demands::default();
        demands.bb_sc = self.stated(port).any(|it| it.bb_sc_n > Some(0));
        demands.no_login = settings.mode.unwrap_or(*mode) == LoginMode::Off
            || self.events_on(port).any(|event| event.set.mode == Some(LoginMode::Off));
        demands.extenders = cable.extender_buffers.is_some();
        demands.bb_sc &= !(demands.extenders && self.shows_false_checkpoints());
        demands.no_login &= !(demands.extenders && self.version == 1);
        (demands.line_code, demands.no_scrambling) = (self.is_coded(port), cable.scrambling == Some(false));
        // Version 1 has either line code at any speed of Fibre Channel.
        let is_any_code = self.version == 1 && !spec.pause && !cable.speed.is_ethernet();
        demands.speed = (cable.states_speed && !is_any_code).then_some(cable.speed.into());
        spec.check(Layer::Node, demands).map_err(|refusal| refusal.to_string())?;
        let buffers = settings.buffers.unwrap_or(1);
        require((1..=SIMULATED_BUFFERS).contains(&buffers), || {
            format!("buffers is {buffers}, and must be 1 to {SIMULATED_BUFFERS}")
        })
    }

    /// Finds what a simulated port would refuse, with no need to build one.
    pub fn check_settings(&self) -> Result<(), String> {
        self.ports.iter().enumerate().try_for_each(|(port, planned)| {
            let buffers = planned.spec.buffers.get().into();
            let problem = |settings: &PortSettings| match settings.credits {
                Some(credits) if credits > buffers => {
                    Some(format!("it has {buffers} receive buffers, so `credits` cannot be {credits}"))
                }
                _ => settings.fit(buffers, self.speed_of(port)).err().map(|error| error.to_string()),
            };
            // A threshold that an event changes must be in order with those that it leaves.
            let mut changes: Vec<_> = self.events_on(port).collect();
            changes.sort_by_key(|event| event.at);
            let mut state = planned.settings.clone();
            let later = changes.into_iter().find_map(|event| {
                state = event.set.or(&state);
                problem(&state)
            });
            problem(&planned.settings).or(later).map_or(Ok(()), |it| Err(format!("port {}: {it}", planned.name)))
        })
    }
}
