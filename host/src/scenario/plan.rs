//! What the runner is to do, whether it came from a link, a fabric or flags. Ports are numbers here.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::ops::Range;

use bbcredit_hdl::pause::ethernet::OVERHEAD_BYTES;
use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::Register;
use bbcredit_hdl::{Demands, LaneCount, Layer, PortSpec};

use super::validate::require;
use super::{Event, Flow};
use crate::driver::{Fault, LoginMode, PortId, PortSettings, Traffic};
use crate::units::{Distance, Speed, TimeSpan, Width};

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

/// Cable `n` joins port `2n` to its peer.
#[derive(Debug, Clone)]
pub(super) struct Cable {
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
    /// What class 2 adds.
    pub registers: Vec<(Register, u32)>,
}

impl PlannedFlow {
    pub fn source(&self) -> usize {
        self.path[0]
    }
}

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub speed: Speed,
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
}

impl Plan {
    pub fn all_ports(&self) -> Range<usize> {
        0..self.ports.len()
    }

    pub fn is_pause(&self) -> bool {
        self.ports[0].spec.pause
    }

    pub fn width(&self) -> Width {
        self.ports[0].spec.width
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

    pub fn ports_of(&self, switch: usize) -> impl Iterator<Item = usize> {
        self.all_ports().filter(move |&port| self.ports[port].node == self.switches[switch].name)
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

    /// Whether a port fills with ARBff only because its speed calls for that.
    pub fn implies_arbff(&self, port: usize) -> bool {
        self.speed.scrambles_frames() && self.ports[port].settings.fill_arbff.is_none()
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
        let words = f64::from(sizes.min.words() + sizes.max.words()) / 2.0;
        let overhead = if self.is_pause() { f64::from(OVERHEAD_BYTES / 4) } else { GAP_WORDS as f64 };
        let paced = |load: f64| self.speed.time(((words + overhead) / load - words).round() as u64);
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

    /// Gives each port its lanes, and the buffers that it states or that its credits need.
    pub fn size_ports(&mut self) {
        for port in self.all_ports() {
            let few = 1..=PortSpec::SMALL.buffers.get().into();
            let is_small = self.stated(port).all(|it| it.credits.is_none_or(|it| few.contains(&it)));
            let lanes = PortSpec::LANES.lanes.filter(|_| self.cable(port).lanes > 1);
            let PlannedPort { spec, settings, .. } = &mut self.ports[port];
            let stated = settings.buffers.and_then(|it| NonZeroU16::new(it.try_into().ok()?));
            spec.buffers = stated.unwrap_or(if is_small { PortSpec::SMALL } else { PortSpec::LARGE }.buffers);
            spec.lanes = lanes;
        }
    }

    /// Whether there can be such a port, on its cable and with its settings.
    pub fn check_port(&self, port: usize) -> Result<(), String> {
        let (PlannedPort { spec, mode, settings, .. }, cable) = (&self.ports[port], self.cable(port));
        let mut demands = Demands::default();
        demands.bb_sc = self.stated(port).any(|it| it.bb_sc_n > Some(0));
        demands.no_login = settings.mode.unwrap_or(*mode) == LoginMode::Off
            || self.events_on(port).any(|event| event.set.mode == Some(LoginMode::Off));
        (demands.extenders, demands.no_scrambling) =
            (cable.extender_buffers.is_some(), cable.scrambling == Some(false));
        LaneCount::of(cable.lanes).and(spec.check(Layer::Node, demands)).map_err(|refusal| refusal.to_string())?;
        if let Some(buffers) = settings.buffers.filter(|it| !(1..=SIMULATED_BUFFERS).contains(it)) {
            return Err(format!("buffers is {buffers}, and must be 1 to {SIMULATED_BUFFERS}"));
        }
        require(cable.extender_buffers.is_none() || !self.is_coded(port), || {
            "extenders pass words on, so they cannot carry the line code".into()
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
                _ => settings.fit(buffers, self.speed).err().map(|error| error.to_string()),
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
