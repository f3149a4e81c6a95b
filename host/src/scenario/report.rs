//! What is reported of a port and of a run, on a link and in a fabric alike.

use std::collections::BTreeMap;
use std::fmt;

use bbcredit_hdl::registers::{counters, end_to_end, pause};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::driver::{FlowControl, PortId, Snapshot};
use crate::text::table;
use crate::units::{Speed, TimeSpan};

/// The registers that a class 2 device adds to its report.
pub(super) const END_TO_END: [bbcredit_hdl::registers::Register; 5] = [
    end_to_end::EE_OUTSTANDING,
    end_to_end::ACKS_IN,
    end_to_end::ACKS_OUT,
    end_to_end::ACK_TIMEOUTS,
    end_to_end::EE_WAIT_TICKS,
];

/// How far a run has got.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, in a few words.
    pub phase: &'static str,
    /// Link time since traffic started, or before that since power-up.
    pub time: TimeSpan,
    /// The share of the traffic offered so far.
    pub fraction: f64,
}

/// What held a port's traffic back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Limit {
    /// Nothing: the line was full.
    LineRate,
    /// Too few credits for the time that one takes to come back.
    Credits,
    /// In class 2: waits for an ACK.
    EndToEndCredits,
    /// Credits that went missing.
    LostCredits,
    /// The receiver emptied its buffer too slowly.
    Drain,
    /// No more was offered.
    OfferedLoad,
    /// R_RDYs and checkpoints, or pause frames, took room on the line.
    Returns,
    /// The link was reset, or down.
    Interruptions,
    /// Under pause: the receiver's buffer ran dry before frames came again.
    Thresholds,
    /// Under pause: an XON was lost, so that the sender waited out the whole time.
    LostXon,
}

/// What a port's line code met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LineReport {
    /// Bits flipped on the way in.
    pub bit_errors: u64,
    /// Words that the elastic buffer repeated.
    pub words_added: u64,
    /// Words that it dropped.
    pub words_dropped: u64,
}

/// One port at the end of a run. It serializes as one flat object, whose keys a scenario can expect.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PortReport {
    /// Its counters and status. In a run with a set end, the counters are those of then.
    #[serde(flatten, serialize_with = "own_keys")]
    pub snapshot: Snapshot,
    /// Under pause, or with a slow sink: the share of line rate at which its generated frames were delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<f64>,
    /// Faults that struck the credit loop of its traffic.
    pub faults_injected: u64,
    /// What held its traffic back, if it sent any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_by: Option<Limit>,
    /// The fewest credits that would fill the link with the frames that it sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credits_needed: Option<u64>,
    /// Only for a link that runs through the line code.
    #[serde(flatten)]
    pub line: Option<LineReport>,
    /// Its link's speed.
    pub speed: Speed,
    /// TxWait as a share of the time.
    pub txwait_share: f64,
    /// In a run that gets a verdict: transmit credit that the wire shows to have gone missing, at its most.
    #[serde(skip)]
    pub credits_lost: u32,
    #[serde(rename = "credits_lost", skip_serializing_if = "Option::is_none")]
    pub(super) audited_loss: Option<u32>,
    /// The end-to-end registers of a class 2 device.
    #[serde(flatten)]
    pub end_to_end: BTreeMap<&'static str, u32>,
    /// The share of time at zero credit, in equal steps over the whole run.
    #[serde(skip)]
    pub(super) history: Vec<f64>,
}

/// An FCoE port has none of the keys of credit and login.
fn own_keys<S: Serializer>(snapshot: &Snapshot, to: S) -> Result<S::Ok, S::Error> {
    const SHARED: [&str; 5] = ["seconds_since_clear", "utilization", "traffic_taken", "link_up", "traffic_busy"];
    let Some(own) = &snapshot.pause else {
        return to.collect_map(super::expect::values(snapshot).iter().filter(|(key, _)| snapshot.knows(key)));
    };
    let (all, own, sink) = (serde_json::json!(snapshot), serde_json::json!(own), serde_json::json!(snapshot.sink));
    let is_counter = |key: &str| pause::counters::ALL.iter().any(|counter| counter.name == key);
    let is_own = |key: &str| is_counter(key) || SHARED.contains(&key) || own.get(key).or(sink.get(key)).is_some();
    to.collect_map(all.as_object().into_iter().flatten().filter(|(key, _)| is_own(key)))
}

impl PortReport {
    pub(super) fn new(snapshot: Snapshot, speed: Speed) -> Self {
        let [waited, elapsed] = [counters::TXWAIT_TICKS, counters::ELAPSED_TICKS].map(|it| snapshot.get(it));
        Self {
            snapshot,
            throughput: None,
            faults_injected: 0,
            limited_by: None,
            credits_needed: None,
            line: None,
            speed,
            txwait_share: (waited as f64 / elapsed.max(1) as f64).min(1.0),
            credits_lost: 0,
            audited_loss: None,
            end_to_end: BTreeMap::new(),
            history: Vec::new(),
        }
    }

    /// A report with every key that it can have under `flow`.
    pub(super) fn example(flow: FlowControl) -> Self {
        let mut snapshot = Snapshot::blank_under(PortId::A, flow);
        snapshot.utilization = Some(0.0);
        let report = Self { limited_by: Some(Limit::LineRate), ..Self::new(snapshot, Speed::G4) };
        if flow == FlowControl::Pause {
            return Self { throughput: Some(0.0), ..report };
        }
        let end_to_end = END_TO_END.iter().map(|register| (register.name, 0)).collect();
        Self { line: Some(LineReport::default()), audited_loss: Some(0), credits_needed: Some(0), end_to_end, ..report }
    }

    /// Every key with its value.
    pub fn values(&self) -> Map<String, Value> {
        super::expect::values(self)
    }
}

/// What a port sent and received in one cycle, decoded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Moment {
    /// Cycles since power-up.
    pub cycle: u64,
    /// The port's own word, before any injected fault.
    pub sent: String,
    /// The word that arrived.
    pub received: String,
}

/// A rule that a port broke.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Violation<Port = PortId, Cycle = Option<u64>> {
    /// The port.
    pub port: Port,
    /// Cycles since power-up, where the wire monitor saw it happen.
    pub cycle: Cycle,
    /// The rule's name.
    pub rule: &'static str,
    /// What the port did.
    pub detail: String,
    /// The cycles round it.
    pub words: Vec<Moment>,
}

/// With `{:#}`, the words round it follow.
impl<Port: fmt::Display, Cycle: Copy + Into<Option<u64>>> fmt::Display for Violation<Port, Cycle> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let when = self.cycle.into().map_or(String::new(), |cycle| format!(" at cycle {cycle}"));
        writeln!(f, "port {} broke the rule `{}`{when}: {}", self.port, self.rule, self.detail)?;
        if f.alternate() && !self.words.is_empty() {
            let row = |Moment { cycle, sent, received }: &Moment| {
                [
                    if Some(*cycle) == self.cycle.into() { ">" } else { " " }.into(),
                    cycle.to_string(),
                    sent.clone(),
                    received.clone(),
                ]
            };
            let heading = [" ", "cycle", "sent", "received"].map(String::from);
            f.write_str(&table("<><", [heading].into_iter().chain(self.words.iter().map(row))))?;
        }
        Ok(())
    }
}

/// The first few, and the words round the very first.
pub(super) fn listed<T: fmt::Display>(violations: &[T]) -> String {
    const LISTED: usize = 3;
    let shown = |(index, violation)| if index == 0 { format!("{violation:#}") } else { format!("{violation}") };
    let more = (violations.len() > LISTED).then(|| format!("and {} more\n", violations.len() - LISTED));
    violations.iter().take(LISTED).enumerate().map(shown).chain(more).collect()
}

/// A timer that would have moved a stalled link on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Timer {
    /// The setting that holds it, such as `credit_loss_timeout`.
    pub name: &'static str,
    /// The port that it runs on.
    pub port: PortId,
    /// Its length.
    pub period: TimeSpan,
    /// What it would do, in a sentence.
    #[serde(skip)]
    pub(super) effect: String,
    /// It fires no sooner than this.
    #[serde(skip)]
    pub(super) remaining: TimeSpan,
}

/// A run that ended with frames stuck, or with the link down.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stall {
    /// Where it is stuck.
    pub port: PortId,
    /// The cause and the timers, in words.
    pub message: String,
    /// Timers that were running, the next to fire first.
    pub timers: Vec<Timer>,
}

/// To three figures.
pub(crate) fn roughly(span: TimeSpan) -> TimeSpan {
    let unit = 10_u128.pow(span.picos().checked_ilog10().unwrap_or(0).saturating_sub(2));
    TimeSpan::from_picos((span.picos() + unit / 2) / unit * unit)
}

/// The part of a run that shows a failure and its cause. Times count from the start of traffic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// `None` is power-up.
    pub from: Option<TimeSpan>,
    /// Its end.
    pub to: TimeSpan,
}
