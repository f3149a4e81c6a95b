//! What a fabric's file holds.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::expect::Expect;
use crate::driver::{Fault, PortSettings};
use crate::scenario::plan::Cable;
use crate::scenario::{Event, FrameSizes};
use crate::units::{Distance, Percent, Speed, TimeSpan, Width};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub version: u32,
    #[serde(default)]
    pub description: String,
    pub seed: Option<u64>,
    pub digest: Option<String>,
    pub fabric: Layout,
    pub rtl: Option<crate::rtl::Source>,
    pub links: Vec<Link>,
    #[serde(default)]
    routes: Vec<Route>,
    #[serde(default)]
    ports: BTreeMap<String, PortSettings>,
    #[serde(default)]
    traffic: BTreeMap<String, Flow>,
    #[serde(default)]
    events: Vec<Event<String>>,
    #[serde(default)]
    expect: Expect,
    #[serde(default)]
    pub variants: Vec<Variant>,
}

impl File {
    /// What every variant starts from.
    pub fn base(&self) -> Variant {
        Variant {
            name: String::new(),
            links: self.links.clone(),
            routes: self.routes.clone(),
            ports: self.ports.clone(),
            traffic: self.traffic.clone(),
            events: self.events.clone(),
            expect: self.expect.clone(),
        }
    }
}

/// What no variant changes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layout {
    pub devices: Vec<String>,
    #[serde(default)]
    pub switches: Vec<String>,
    pub speed: Option<Speed>,
    #[serde(default, deserialize_with = "crate::units::width::deserialize")]
    pub width: Option<Width>,
    pub duration: Option<TimeSpan>,
    #[serde(default)]
    pub warm_up: TimeSpan,
    #[serde(default)]
    pub true_timers: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Variant {
    pub name: String,
    pub links: Vec<Link>,
    pub routes: Vec<Route>,
    pub ports: BTreeMap<String, PortSettings>,
    pub traffic: BTreeMap<String, Flow>,
    pub events: Vec<Event<String>>,
    pub expect: Expect,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Link {
    pub ends: Vec<String>,
    pub distance: Option<Distance>,
    pub lanes: Option<usize>,
    pub extender_buffers: Option<u32>,
    pub ber: Option<f64>,
    pub ppm: Option<i32>,
    pub scrambling: Option<bool>,
}

impl Link {
    pub fn joins_same(&self, other: &Self) -> bool {
        self.ends == other.ends || self.ends.iter().eq(other.ends.iter().rev())
    }

    pub fn change(&mut self, to: &Self) {
        self.distance = to.distance.or(self.distance);
        self.lanes = to.lanes.or(self.lanes);
        self.extender_buffers = to.extender_buffers.or(self.extender_buffers);
        (self.ber, self.ppm) = (to.ber.or(self.ber), to.ppm.or(self.ppm));
        self.scrambling = to.scrambling.or(self.scrambling);
    }

    pub fn cable(&self) -> Cable {
        let (distance, lanes) = (self.distance.unwrap_or(Distance::from_metres(10)), self.lanes.unwrap_or(1));
        let extender_buffers = self.extender_buffers.filter(|&buffers| buffers > 0);
        Cable { distance, lanes, extender_buffers, ber: self.ber, ppm: self.ppm, scrambling: self.scrambling }
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Route {
    pub at: String,
    pub to: String,
    pub via: Option<String>,
    pub lane: Option<usize>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Flow {
    pub to: Option<String>,
    pub load: Option<Percent>,
    pub frame_bytes: Option<FrameSizes>,
    pub frames: Option<u32>,
    pub start: Option<TimeSpan>,
    pub faults: Option<Vec<Fault>>,
    pub class: Option<u32>,
    pub ee_credits: Option<u32>,
    pub ack_timeout: Option<TimeSpan>,
}

impl Flow {
    pub fn or(&self, base: &Self) -> Self {
        Self {
            to: self.to.clone().or_else(|| base.to.clone()),
            load: self.load.or(base.load),
            frame_bytes: self.frame_bytes.or(base.frame_bytes),
            frames: self.frames.or(base.frames),
            start: self.start.or(base.start),
            faults: self.faults.clone().or_else(|| base.faults.clone()),
            class: self.class.or(base.class),
            ee_credits: self.ee_credits.or(base.ee_credits),
            ack_timeout: self.ack_timeout.or(base.ack_timeout),
        }
    }
}
