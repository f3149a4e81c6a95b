//! A link's scenario as a plan. Port `a` is port 0.

use bbcredit_hdl::PortSpec;

use crate::driver::{FlowControl, LoginMode, PortId};
use crate::scenario::model::width;
use crate::scenario::plan::{Cable, Plan, PlannedFlow, PlannedPort};
use crate::scenario::{Flow, Login, Scenario};
use crate::sizing::with_thresholds;
use crate::units::Speed;

impl Scenario {
    pub(in crate::scenario) fn plan(&self, speed: Speed) -> Plan {
        let (link, is_pause) = (&self.link, self.link.flow == FlowControl::Pause);
        let port = |id: PortId| PlannedPort {
            name: id.into(),
            node: id.into(),
            on_switch: false,
            spec: if is_pause { PortSpec::PAUSE } else { PortSpec::SMALL }.at(width(self.version, link.width, speed)),
            id,
            seed_offset: 0,
            peer: self.peer(id).index(),
            mode: match link.login {
                Login::Elp => LoginMode::EPort,
                Login::Flogi if id == PortId::A => LoginMode::NPort,
                Login::Flogi => LoginMode::FPort,
                Login::None => LoginMode::Off,
            },
            address: 0x01_0100 + 0x100 * id.index() as u32,
            serial: 0xA + id.index() as u64,
            settings: match self.stated_settings(id) {
                stated if is_pause => with_thresholds(stated, speed, link.distance()),
                stated => stated,
            },
        };
        let flow = |(&id, shape): (&PortId, &Flow)| {
            let replay = shape.replay.as_ref().map(|path| self.resolve(path));
            let shape = Flow { replay, duration: shape.span(), ..shape.clone() };
            PlannedFlow { path: vec![id.index()], destination: self.peer(id).index(), shape, registers: Vec::new() }
        };
        let chosen = |event: &crate::scenario::Event| {
            event.on(self.port_ids().filter(|&id| event.port.includes(id)).map(PortId::index).collect())
        };
        let mut plan = Plan {
            speed,
            seed: self.seed(),
            ports: self.port_ids().map(port).collect(),
            cables: vec![Cable {
                distance: link.distance(),
                lanes: link.lanes.unwrap_or(1),
                extender_buffers: None,
                ber: link.ber,
                ppm: link.ppm,
                scrambling: link.scrambling,
            }],
            switches: Vec::new(),
            flows: self.traffic.iter().map(flow).collect(),
            events: self.events.iter().map(chosen).collect(),
            window: None,
            rtl: self.design(),
            true_timers: link.true_timers,
            patience: link.patience(),
        };
        plan.size_ports();
        plan
    }
}
