//! The one model of a scenario. A fabric's file holds it as it is, and a link's is turned into it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::driver::{FlowControl, PortSettings};
use crate::scenario::failures::Expect;
use crate::scenario::model::link_speed;
use crate::scenario::{Event, Flow, Login};
use crate::units::{Distance, Speed, TimeSpan, Width};

/// One run: a file with no variants, or one variant laid over its file.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct Model {
    pub version: u32,
    #[serde(default)]
    pub description: String,
    pub seed: Option<u64>,
    pub digest: Option<String>,
    pub rtl: Option<crate::rtl::Source>,
    pub fabric: Layout,
    pub links: Vec<Link>,
    #[serde(default)]
    pub routes: Vec<Route>,
    #[serde(default)]
    pub ports: BTreeMap<String, PortSettings>,
    #[serde(default)]
    pub traffic: BTreeMap<String, Flow>,
    #[serde(default)]
    pub events: Vec<Event<String>>,
    #[serde(default)]
    pub expect: Expect,
    pub expect_stall: Option<bool>,
    /// The variant's.
    #[serde(skip)]
    pub name: Option<String>,
    /// The file that it came from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// It was written as a `[link]`, whose ports have a register window each, as on a board.
    #[serde(skip)]
    pub is_link: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct Layout {
    pub devices: Vec<String>,
    #[serde(default)]
    pub switches: Vec<String>,
    #[serde(default)]
    pub flow: FlowControl,
    #[serde(default, deserialize_with = "link_speed")]
    pub speed: Option<Speed>,
    #[serde(default, deserialize_with = "crate::units::width::deserialize")]
    pub width: Option<Width>,
    /// Without it, each flow ends by itself.
    #[serde(default = "usual_duration")]
    pub duration: Option<TimeSpan>,
    #[serde(default)]
    pub warm_up: TimeSpan,
    #[serde(default)]
    pub true_timers: bool,
    pub patience: Option<TimeSpan>,
}

fn usual_duration() -> Option<TimeSpan> {
    Some(TimeSpan::from_millis(2))
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct Link {
    pub ends: Vec<String>,
    #[serde(default, deserialize_with = "link_speed")]
    pub speed: Option<Speed>,
    pub distance: Option<Distance>,
    pub login: Option<Login>,
    pub lanes: Option<usize>,
    pub extender_buffers: Option<u32>,
    pub ber: Option<f64>,
    pub ppm: Option<i32>,
    pub scrambling: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct Route {
    pub at: String,
    pub to: String,
    pub via: Option<String>,
    pub lane: Option<usize>,
}
