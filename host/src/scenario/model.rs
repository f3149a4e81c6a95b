//! What a scenario file holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, str::FromStr};

use serde::de::{self, IntoDeserializer, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::Expectations;
use crate::driver::{Fault, FlowControl, PortId, PortSettings};
use crate::rtl::Source;
use crate::units::{Distance, FrameSize, LinkSpeed, Percent, Speed, TimeSpan, Width};

pub(super) const VERSION: u32 = 2;

/// The width of a file's ports. Version 1 differs from 2 only here: its default is 32 bits at any speed of Fibre Channel.
pub(super) fn width(version: u32, stated: Option<Width>, speed: Speed) -> Width {
    stated.unwrap_or(if version == 1 && !speed.is_ethernet() { Width::Bits32 } else { speed.width() })
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The speed in the simulator.
pub(super) fn speed(flow: FlowControl, stated: Option<Speed>) -> Speed {
    match flow {
        FlowControl::Credit => stated.unwrap_or(Speed::G4),
        FlowControl::Pause => stated.map_or(Speed::E10, Speed::on_ethernet),
    }
}

/// A path in the scenario in `file`, as seen from the working folder.
pub(super) fn resolve(path: &Path, file: Option<&Path>) -> PathBuf {
    file.and_then(Path::parent).map_or(path.into(), |folder| folder.join(path))
}

/// The same for its design.
pub(crate) fn design(rtl: Option<&Source>, file: Option<&Path>) -> Option<Source> {
    Some(rtl?.seen_from(file.and_then(Path::parent).unwrap_or("".as_ref())))
}

/// A run of one link, and what must come of it. Times count from the start of traffic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// The file format's version: 2, or 1, in which ports are 32 bits wide unless `link.width` says otherwise.
    pub version: u32,
    /// What it shows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// Seeds frame sizes, fault rates and bit errors. Default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Pins every word on the wire and its cycle, at the scenario's own seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The run must end in a stall. Otherwise it must not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect_stall: bool,
    /// The link.
    #[serde(default, skip_serializing_if = "is_default")]
    pub link: Link,
    /// A design of the user's own, in place of our engine or of our port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rtl: Option<Source>,
    /// Settings that differ from the defaults. A port's own win over those for all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ports: BTreeMap<PortChoice, PortSettings>,
    /// What each port sends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub traffic: BTreeMap<PortId, Flow>,
    /// What happens on the way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
    /// What each port must show at the end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: BTreeMap<PortId, Expectations>,
    /// The file that it came from. Paths in it start from that file's folder.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

impl Default for Scenario {
    /// The default link, idle.
    fn default() -> Self {
        Self {
            version: VERSION,
            description: String::new(),
            seed: None,
            digest: None,
            expect_stall: false,
            link: Link::default(),
            rtl: None,
            ports: BTreeMap::new(),
            traffic: BTreeMap::new(),
            events: Vec::new(),
            expect: BTreeMap::new(),
            path: None,
        }
    }
}

impl Scenario {
    /// The seed in force.
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(1)
    }

    /// The ports on the link.
    pub fn port_ids(&self) -> impl ExactSizeIterator<Item = PortId> + Clone + use<> {
        PortId::all().take(if self.link.loopback { 1 } else { 2 })
    }

    /// The first port that sends, or else `a`, and its peer.
    #[doc(hidden)]
    pub fn first_sender(&self) -> (PortId, PortId) {
        let sender = self.traffic.keys().next().copied().unwrap_or(PortId::A);
        (sender, if self.link.loopback || sender == PortId::B { PortId::A } else { PortId::B })
    }

    /// What the file sets for `port`.
    pub(crate) fn stated_settings(&self, port: PortId) -> PortSettings {
        let of = |choice| self.ports.get(&choice).cloned().unwrap_or_default();
        of(PortChoice::One(port)).or(&of(PortChoice::All))
    }
}

/// The fibre, and how the ports meet over it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Link {
    /// With `pause` it is an FCoE link.
    #[serde(skip_serializing_if = "is_default")]
    pub flow: FlowControl,
    /// Default 4G, or a board's own. Under pause it is 10G, 25G or 40G of Ethernet, and 10G by default.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "link_speed")]
    pub speed: Option<Speed>,
    /// One way. Default 10km.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<Distance>,
    /// Bits that each port takes in a cycle of its own clock: 32 or 64. Default: that of the speed.
    #[serde(with = "crate::units::width", skip_serializing_if = "Option::is_none")]
    pub width: Option<Width>,
    /// Lanes, each with the full credit: 1, the default, to 4. Traffic goes on the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lanes: Option<usize>,
    /// How the ports log in.
    #[serde(skip_serializing_if = "is_default")]
    pub login: Login,
    /// Port `a` is cabled to itself, and there is no `b`.
    #[serde(skip_serializing_if = "is_default")]
    pub loopback: bool,
    /// The bit error rate. Giving it runs the link through the line code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ber: Option<f64>,
    /// How much faster `b`'s clock is than `a`'s. Giving it runs the link through the line code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ppm: Option<i32>,
    /// Whether the line code scrambles frames. Default: at 8G. True runs the link through the line code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scrambling: Option<bool>,
    /// Leaves the bring-up timers at their true values.
    #[serde(skip_serializing_if = "is_default")]
    pub true_timers: bool,
    /// Puts a distance extender at each end, which answers up to this many frames itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extender_buffers: Option<u32>,
    /// All traffic stops at this time, and the counters are those of then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<TimeSpan>,
    /// With `duration`: when the counters start.
    #[serde(skip_serializing_if = "is_default")]
    pub warm_up: TimeSpan,
    /// How long to run on for a timer that can free stuck frames. Default 100ms, or a quarter of `duration`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patience: Option<TimeSpan>,
}

pub(super) fn link_speed<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Speed>, D::Error> {
    Ok(Option::<LinkSpeed>::deserialize(from)?.map(|it| it.0))
}

impl Link {
    /// The speed in the simulator.
    pub fn speed(&self) -> Speed {
        speed(self.flow, self.speed)
    }

    /// The distance in force.
    pub fn distance(&self) -> Distance {
        self.distance.unwrap_or(Distance::from_km(10))
    }
}

/// How the ports of a link learn each other's credits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Login {
    /// Two E ports
    #[default]
    Elp,
    /// a is an N port, and b an F port
    Flogi,
    /// No login: credits are set by register
    None,
}

/// One port, or `all`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum PortChoice {
    /// Every port.
    All,
    /// This one.
    One(PortId),
}

impl TryFrom<String> for PortChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "all" => Ok(Self::All),
            _ => text.parse().map(Self::One).map_err(|_| format!("`{text}` is not a port: write `a`, `b` or `all`")),
        }
    }
}

impl From<PortChoice> for String {
    fn from(choice: PortChoice) -> Self {
        match choice {
            PortChoice::All => "all".into(),
            PortChoice::One(port) => port.into(),
        }
    }
}

/// What one port sends. Give at most one of `frames`, `duration` and `replay`; with none it sends to the end of the
/// run, or for 10 ms if that is not set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Flow {
    /// The device that it is for. On a link that is the peer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// This many frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<u32>,
    /// For this long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<TimeSpan>,
    /// The frames of this capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<PathBuf>,
    /// The size of generated frames.
    #[serde(skip_serializing_if = "is_default")]
    pub frame_bytes: FrameSizes,
    /// Time to leave between generated frames.
    #[serde(skip_serializing_if = "is_default")]
    pub gap: TimeSpan,
    /// The share of line rate to offer, in place of a `gap`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Percent>,
    /// When to begin.
    #[serde(skip_serializing_if = "is_default")]
    pub start: TimeSpan,
    /// Faults in this traffic's credit loop.
    #[serde(skip_serializing_if = "is_default")]
    pub faults: Vec<Fault>,
    /// 3, the default, or 2, in which each frame is acknowledged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<u32>,
    /// In class 2: the frames that may be unacknowledged. Default 16.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ee_credits: Option<u32>,
    /// In class 2: how long to wait for an ACK. Default 2s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ack_timeout: Option<TimeSpan>,
}

impl Flow {
    pub(super) fn load(&self) -> f64 {
        self.load.unwrap_or(Percent::FULL).fraction()
    }

    /// The share of line rate that is offered, by its load or by its gap.
    pub(crate) fn load_at(&self, speed: Speed, control: FlowControl) -> f64 {
        let (words, overhead) = (self.frame_bytes.mean_words(), control.overhead_words() as f64);
        self.load().min((words + overhead) / (words + speed.cycles(self.gap) as f64))
    }

    /// How long it is offered, unless it is counted.
    pub(super) fn span(&self) -> Option<TimeSpan> {
        let is_counted = self.frames.is_some() || self.replay.is_some();
        self.duration.or((!is_counted).then_some(TimeSpan::from_millis(10)))
    }
}

/// One frame size, or sizes spread evenly over a range. Written `512` or `36-2148`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameSizes {
    /// The smallest.
    pub min: FrameSize,
    /// The largest.
    pub max: FrameSize,
}

impl FrameSizes {
    pub(super) fn mean_words(self) -> f64 {
        f64::from(self.min.words() + self.max.words()) / 2.0
    }
}

impl Default for FrameSizes {
    fn default() -> Self {
        FrameSize::MAX.into()
    }
}

impl From<FrameSize> for FrameSizes {
    fn from(size: FrameSize) -> Self {
        Self { min: size, max: size }
    }
}

impl FromStr for FrameSizes {
    type Err = crate::units::UnitError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, second) = text.split_once('-').filter(|(first, _)| !first.is_empty()).unwrap_or((text, text));
        let (first, second): (FrameSize, FrameSize) = (first.parse()?, second.parse()?);
        Ok(Self { min: first.min(second), max: first.max(second) })
    }
}

impl fmt::Display for FrameSizes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.min == self.max { self.min.fmt(f) } else { write!(f, "{}-{}", self.min, self.max) }
    }
}

impl Serialize for FrameSizes {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.min == self.max { self.min.serialize(to) } else { to.collect_str(self) }
    }
}

impl<'de> Deserialize<'de> for FrameSizes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Range {
            min: FrameSize,
            max: FrameSize,
        }

        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = FrameSizes;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a size like 512, or a range like \"36-2148\"")
            }
            fn visit_i64<E: de::Error>(self, bytes: i64) -> Result<FrameSizes, E> {
                FrameSize::deserialize(bytes.into_deserializer()).map(FrameSizes::from)
            }
            fn visit_u64<E: de::Error>(self, bytes: u64) -> Result<FrameSizes, E> {
                FrameSize::deserialize(bytes.into_deserializer()).map(FrameSizes::from)
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<FrameSizes, E> {
                text.parse().map_err(E::custom)
            }
            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<FrameSizes, A::Error> {
                Range::deserialize(MapAccessDeserializer::new(map)).map(|Range { min, max }| FrameSizes { min, max })
            }
        }
        from.deserialize_any(Visitor)
    }
}

/// Something done to a port, or checked on it, at a set time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Event<P = PortChoice> {
    /// When.
    pub at: TimeSpan,
    /// To which port.
    pub port: P,
    /// What the port must show, before the rest of the event happens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: Expectations,
    /// Settings to change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub set: PortSettings,
    /// Faults to add to the credit loop of the port's traffic.
    #[serde(default, skip_serializing_if = "is_default")]
    pub faults: Vec<Fault>,
    /// A new bit error rate for what the port receives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ber: Option<f64>,
    /// Something to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
}

impl<P> Event<P> {
    /// Whether it may cut a frame.
    pub(super) fn breaks_link(&self) -> bool {
        let PortSettings { credits, bb_sc_n, data_field_size, mode, online, .. } = self.set;
        let logs_in = credits.or(bb_sc_n).or(data_field_size).is_some() || mode.is_some() || online.is_some();
        logs_in || self.action.is_some_and(|it| it != Action::ClearCounters)
    }

    /// Whether it does more than check and clear counters.
    pub(super) fn acts(&self) -> bool {
        self.breaks_link() || self.ber.is_some() || !self.faults.is_empty() || self.set != PortSettings::default()
    }

    /// The same event, with its ports named another way.
    pub(super) fn on<Q>(&self, port: Q) -> Event<Q> {
        let (expect, set, faults) = (self.expect.clone(), self.set.clone(), self.faults.clone());
        Event { at: self.at, port, expect, set, faults, ber: self.ber, action: self.action }
    }
}

impl Event {
    /// An event that does nothing yet.
    pub fn new(at: TimeSpan, port: PortChoice) -> Self {
        let (expect, set, faults) = Default::default();
        Self { at, port, expect, set, faults, ber: None, action: None }
    }
}

/// What an [`Event`] can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// The port starts a link reset.
    LinkReset,
    /// The cable is pulled out of the port.
    PullCable,
    /// It is put back.
    ReplaceCable,
    /// The port's counters are zeroed.
    ClearCounters,
}
