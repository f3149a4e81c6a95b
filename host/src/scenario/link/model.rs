//! A link is a fabric of two devices, `a` and `b`.

use crate::driver::PortId;
use crate::scenario::fabric::model::{Layout, Link, Model};
use crate::scenario::failures::Expect;
use crate::scenario::plan::Plan;
use crate::scenario::{Fabric, Flow, Scenario, ScenarioError};
use crate::units::Speed;

impl Scenario {
    /// Checks what the types cannot. Reading and running both do this.
    ///
    /// # Errors
    /// With the first thing wrong.
    pub fn validate(&self) -> Result<(), ScenarioError> {
        self.plan(self.link.speed()).map(drop)
    }

    pub(in crate::scenario) fn plan(&self, speed: Speed) -> Result<Plan, ScenarioError> {
        let mut model = self.model();
        // The default stays unstated, since only a speed that is named must suit the line code.
        model.fabric.speed = if speed == self.link.speed() { self.link.speed } else { Some(speed) };
        model.plan()
    }

    pub(in crate::scenario) fn fabric(&self) -> Fabric {
        Fabric::of(vec![self.model()])
    }

    pub(in crate::scenario) fn model(&self) -> Model {
        let (link, peer) = (&self.link, |port| if self.link.loopback || port == PortId::B { "a" } else { "b" });
        let flow = |(&port, flow): (&PortId, &Flow)| {
            (port.into(), Flow { to: flow.to.clone().or(Some(peer(port).into())), ..flow.clone() })
        };
        let ports = self.expect.iter().map(|(&port, wanted)| (port.into(), wanted.clone())).collect();
        Model {
            version: self.version,
            description: self.description.clone(),
            seed: self.seed,
            digest: self.digest.clone(),
            rtl: self.rtl.clone(),
            fabric: Layout {
                devices: self.port_ids().map(String::from).collect(),
                switches: Vec::new(),
                flow: link.flow,
                speed: link.speed,
                width: link.width,
                duration: link.duration,
                warm_up: link.warm_up,
                true_timers: link.true_timers,
                patience: link.patience,
            },
            links: vec![Link {
                ends: vec!["a".into(), peer(PortId::A).into()],
                speed: None,
                distance: Some(link.distance()),
                login: Some(link.login),
                lanes: link.lanes,
                extender_buffers: link.extender_buffers,
                ber: link.ber,
                ppm: link.ppm,
                scrambling: link.scrambling,
            }],
            routes: Vec::new(),
            ports: self.ports.iter().map(|(&choice, settings)| (choice.into(), settings.clone())).collect(),
            traffic: self.traffic.iter().map(flow).collect(),
            events: self.events.iter().map(|event| event.on(event.port.into())).collect(),
            expect: Expect { ports, ..Expect::default() },
            expect_stall: self.expect_stall.then_some(true),
            name: None,
            path: self.path.clone(),
            is_link: true,
        }
    }
}
