//! A plan built in the simulator, and its ports set up through the driver.

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::{Register, end_to_end, node};
use bbcredit_sim::{Channel, Link, Network, NodeKind, Route};

use super::plan::{Plan, PlannedFlow, address, peer};
use crate::driver::{
    Bus, BusError, Driver, DriverError, LoginMode, Port, PortId, PortSettings, Traffic, WorldWideName,
};
use crate::scenario::{RunError, ScenarioError};
use crate::units::{Speed, TimeSpan};

/// Shows one port of the network to the driver as port `a`, since a fabric's ports outnumber the letters.
struct Window<'a> {
    network: &'a mut Network,
    port: usize,
    speed: Speed,
}

impl Bus for Window<'_> {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        for (value, offset) in values.iter_mut().zip(address - PortId::A.base()..) {
            *value = self.network.read(self.port, offset).map_err(BusError::transport)?;
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.network.write(self.port, address - PortId::A.base(), value).map_err(BusError::transport)
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.network.run(self.speed.cycles(span).max(1));
        Ok(())
    }
}

pub(super) struct Bench<'a> {
    pub plan: &'a Plan,
    pub network: Network,
}

impl<'a> Bench<'a> {
    /// The network with every port set up and online.
    pub fn new(plan: &'a Plan, seed: u64) -> Result<Self, RunError> {
        let kind = |port| match (plan.link(port).lanes(), plan.is_class_2(port)) {
            (2.., _) => NodeKind::Lanes,
            (_, true) => NodeKind::EndToEnd,
            _ => NodeKind::Plain,
        };
        let cable = |port| {
            let mut link = Link::new(port, peer(port), plan.speed.cycles(plan.link(port).distance().one_way()));
            (link.kinds, link.extender_buffers) = ([kind(port), kind(peer(port))], plan.link(port).extenders());
            link
        };
        let links: Vec<_> = (0..plan.ports.len()).step_by(2).map(cable).collect();
        let mut network = Network::new(&links).map_err(BusError::transport)?;
        for switch in 0..plan.switches.len() {
            let own = plan.routes.iter().filter(|((at, _), _)| *at == switch);
            let routes =
                own.map(|(&(_, to), &(port, lane))| Route { destination: address(to), output: Channel { port, lane } });
            let ports: Vec<_> = plan.ports_of(switch).collect();
            network.add_switch(&ports, &routes.collect::<Vec<_>>()).map_err(BusError::transport)?;
        }

        let mut bench = Self { plan, network };
        bench.write_all(node::ONLINE, 0)?;
        (0..plan.ports.len()).try_for_each(|port| bench.configure(port))?;
        plan.flows.iter().try_for_each(|flow| bench.prepare(flow, seed))?;
        for (port, planned) in plan.ports.iter().enumerate() {
            bench.write(port, node::ONLINE, planned.settings.online.unwrap_or(true).into())?;
        }
        Ok(bench)
    }

    /// Works on one port, and gives a refusal that port's name.
    pub fn drive<T>(
        &mut self,
        port: usize,
        work: impl FnOnce(&mut Port) -> Result<T, DriverError>,
    ) -> Result<T, RunError> {
        let mut driver = Driver::connect(Window { network: &mut self.network, port, speed: self.plan.speed }, 1)?;
        work(&mut driver.port(PortId::A)?).map_err(|error| {
            let problem = match &error {
                DriverError::TooManyCredits { credits, buffers, .. } => {
                    format!("it has {buffers} receive buffers, so it cannot advertise {credits} credits")
                }
                error if error.is_bad_input() => error.to_string(),
                _ => return error.into(),
            };
            let (variant, name) = (&self.plan.name, &self.plan.ports[port].name);
            ScenarioError::invalid(format!("variant {variant:?}: port {name}: {problem}")).into()
        })
    }

    pub fn write(&mut self, port: usize, register: Register, value: u32) -> Result<(), RunError> {
        Ok(self.network.write(port, register.offset, value).map_err(BusError::transport)?)
    }

    /// Reaches every port within a few cycles of the last.
    pub fn write_all(&mut self, register: Register, value: u32) -> Result<(), RunError> {
        (0..self.plan.ports.len()).try_for_each(|port| self.write(port, register, value))
    }

    /// Stated settings, over a role that suits the link and bring-up timers that suit its length.
    pub fn settings(&self, port: usize) -> PortSettings {
        let (own, other) = (&self.plan.ports[port], &self.plan.ports[peer(port)]);
        let round_trip = self.plan.link(port).distance().round_trip();
        let delay = own.settings.return_delay.max(other.settings.return_delay).unwrap_or_default();
        let name = |prefix: u64| Some(WorldWideName(prefix << 56 | (port as u64 + 1)));
        own.settings.or(&PortSettings {
            mode: Some(match (own.on_switch, other.on_switch) {
                (true, true) => LoginMode::EPort,
                (true, false) => LoginMode::FPort,
                (false, _) => LoginMode::NPort,
            }),
            tx_credits: other.settings.credits.map(|credits| credits.clamp(1, node::TX_CREDITS.max())),
            port_name: name(0x30),
            node_name: name(0x31),
            ols_time: Some(round_trip + TimeSpan::from_micros(10)),
            login_timeout: Some((round_trip + delay) * 10 + TimeSpan::from_micros(500)),
            ..PortSettings::default()
        })
    }

    fn configure(&mut self, port: usize) -> Result<(), RunError> {
        let (plan, settings) = (self.plan, PortSettings { online: None, ..self.settings(port) });
        self.drive(port, |handle| {
            handle.set_clock(plan.speed.word_rate_hz())?;
            for event in plan.events.iter().filter(|event| plan.select(&event.port).is_ok_and(|it| it.contains(&port)))
            {
                handle.check(&event.set)?;
                handle.check_faults(&event.faults)?;
            }
            handle.configure(&settings)?;
            handle.write(node::TX_FROM_USER, plan.ports[port].on_switch.into())?;
            handle.write(node::RX_TO_USER, plan.ports[port].on_switch.into())
        })
    }

    fn prepare(&mut self, flow: &PlannedFlow, seed: u64) -> Result<(), RunError> {
        let (shape, sizes) = (&flow.shape, flow.shape.frame_bytes.unwrap_or_default());
        let words = f64::from(sizes.min.words() + sizes.max.words()) / 2.0;
        let gap = if shape.load() < 1.0 { (words + GAP_WORDS as f64) / shape.load() - words } else { 0.0 };
        let traffic = Traffic {
            frames: shape.frames,
            smallest: sizes.min,
            largest: sizes.max,
            gap: self.plan.speed.time(gap.round() as u64),
            seed: seed.wrapping_add((flow.source as u64) << 32),
            source: address(flow.source),
            destination: address(flow.destination),
        };
        let ticks = shape.ack_timeout.map(|span| span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()) as u32);
        let class_2 = [
            (end_to_end::TRAFFIC_CLASS_2, shape.is_class_2().then_some(1)),
            (end_to_end::EE_CREDITS, shape.ee_credits),
            (end_to_end::ACK_TIMEOUT, ticks),
        ];
        self.drive(flow.source, |handle| {
            handle.prepare_traffic(&traffic)?;
            class_2.into_iter().try_for_each(|(register, value)| value.map_or(Ok(()), |it| handle.write(register, it)))
        })
    }
}
