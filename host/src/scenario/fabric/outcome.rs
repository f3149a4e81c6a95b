//! What a run found.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};

use bbcredit_hdl::registers::counters;
use serde::{Deserialize, Serialize, Serializer};

use crate::causes::percent;
use crate::scenario::record::Mark;
use crate::scenario::report::listed;
use crate::scenario::{Miss, PortReport, ScenarioError, Stall, Violation, Window, golden};
use crate::text::table;
use crate::units::{Speed, TimeSpan};

/// What held a fabric's traffic back. The gravest come first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FabricVerdict {
    /// Frames waited on each other round a ring of full buffers.
    Deadlock,
    /// Credit is neither with the sender nor held by a frame.
    CreditLoss,
    /// A port was given credit that did not exist.
    FalseCredit,
    /// A link did not come up, or was down at the end or for long.
    LinkDown,
    /// A device stopped reading.
    Starvation,
    /// A device reads more slowly than its frames come.
    SlowDrain,
    /// A link's credits do not cover its round trip.
    TooFewCredits,
    /// More is offered to a link than it can carry.
    Oversubscribed,
    /// Ports wait for credit, and the counters bear out none of the causes above.
    Undecided,
    /// Frames arrive damaged, cut short or not at all.
    FrameLoss,
    /// No port waits for credit to speak of, and no frame is lost.
    #[default]
    Healthy,
}

impl fmt::Display for FabricVerdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A verdict, and the grounds for it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The verdict.
    pub verdict: FabricVerdict,
    /// The device or port at the root of it.
    pub culprit: Option<String>,
    /// The ports of a deadlock, each waiting on the next.
    pub cycle: Vec<String>,
    /// The ports that wait, from the furthest to the one before the culprit.
    pub trail: Vec<String>,
    /// Senders that are held back although their frames do not go to the culprit.
    pub victims: Vec<String>,
    /// All of that, in sentences.
    pub summary: Vec<String>,
    /// The gravest thing that broke, whatever it cost. It fails a variant that expects no verdict.
    pub breakdown: Option<FabricVerdict>,
}

/// One device's traffic, between the warm-up and the end.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FlowReport {
    /// The device that it is for.
    pub to: String,
    /// The share of line rate offered.
    pub load: f64,
    /// The share of the sender's line rate that the destination read, gaps included.
    pub rate: f64,
    /// `rate` over `load`.
    pub kept: f64,
    /// Frames that the destination read.
    pub frames_delivered: u64,
    /// The rate in equal steps over the whole run.
    #[serde(skip)]
    pub(in crate::scenario) history: Vec<f64>,
}

/// One port of a fabric, between the warm-up and the end.
pub type FabricPortReport = PortReport;

impl PortReport {
    /// The counts of trouble that are not zero.
    fn remarks(&self) -> Vec<String> {
        use counters::*;
        let trouble = [
            TIMEOUT_DISCARDS,
            CREDIT_LOSS,
            BB_SCR_ACTIONS,
            BB_SCS_ACTIONS,
            CREDIT_EXCESS,
            OVERRUNS,
            CRC_ERRORS,
            ABORTED_IN,
            LINK_RESETS,
        ];
        let counts = trouble.into_iter().map(|counter| (counter.name, self.snapshot.get(counter)));
        let counts = counts.chain(self.end_to_end.iter().map(|(&name, &count)| (name, count.into())));
        counts.filter(|&(_, count)| count > 0).map(|(name, count)| format!("{name} {count}")).collect()
    }
}

/// A rule that a fabric's port broke.
pub type FabricViolation = Violation<String, u64>;

/// The result of one variant. It displays as its finding and its flows, and with `{:#}` its ports too.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VariantOutcome {
    /// The variant's name.
    pub name: String,
    /// The speed of its fastest link, whose words its cycles are.
    pub speed: Speed,
    /// How long traffic was offered.
    pub duration: TimeSpan,
    /// Cycles simulated from power-up.
    pub cycles: u64,
    /// Those of them that had to be run one by one, and were not leapt over.
    pub cycles_simulated: u64,
    /// The cycle at which traffic started.
    pub traffic_start_cycle: u64,
    /// Whether every link came up, so that traffic could start.
    pub came_up: bool,
    /// Where a waveform shows a failure.
    #[serde(skip)]
    pub evidence: Window,
    /// The digest of every port's words from the start of traffic.
    pub digest: String,
    /// What else there is to know of the run.
    pub notes: Vec<String>,
    /// Those of the notes that tell of something asked for which did not happen.
    pub warnings: Vec<String>,
    /// The parts that were models and not gateware.
    pub models: Vec<String>,
    /// What held the traffic back.
    #[serde(flatten)]
    pub finding: Finding,
    /// A sentence for each sender on what limited it.
    #[serde(skip)]
    pub(in crate::scenario) limits: Vec<String>,
    /// Set if the run ended with frames stuck or a link down. Its message names the port.
    #[serde(serialize_with = "message")]
    pub stall: Option<Stall>,
    /// Each sender's traffic.
    pub traffic: BTreeMap<String, FlowReport>,
    /// Each port.
    pub ports: BTreeMap<String, FabricPortReport>,
    /// The first rules broken, earliest first.
    pub violations: Vec<FabricViolation>,
    /// Expectations not met.
    pub misses: Vec<Miss>,
}

fn message<S: Serializer>(stall: &Option<Stall>, to: S) -> Result<S::Ok, S::Error> {
    stall.as_ref().map(|stall| &stall.message).serialize(to)
}

impl fmt::Display for VariantOutcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.name, self.finding.verdict)?;
        self.finding.summary.iter().chain(&self.notes).try_for_each(|sentence| writeln!(f, "  {sentence}"))?;
        for (source, FlowReport { to, load, rate, .. }) in &self.traffic {
            writeln!(f, "  {source} -> {to}: {} of line rate, of {} offered", percent(*rate), percent(*load))?;
        }
        if !f.alternate() {
            return Ok(());
        }
        let row = |(name, port): (&String, &FabricPortReport)| {
            let [received, sent] =
                [counters::FRAMES_IN, counters::FRAMES_OUT].map(|it| port.snapshot.get(it).to_string());
            [format!("  {name}"), received, sent, percent(port.txwait_share), port.remarks().join(", ")]
        };
        let heading = ["  port", "frames in", "frames out", "TxWait", ""].map(String::from);
        f.write_str(&table("<>>><", [heading].into_iter().chain(self.ports.iter().map(row))))?;
        self.models.iter().try_for_each(|model| writeln!(f, "  A model, not gateware: {model}."))
    }
}

/// The result of running a fabric.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FabricOutcome {
    /// What the file says that it shows.
    pub description: String,
    /// The seed used.
    pub seed: u64,
    /// Each variant, in the file's order.
    pub variants: Vec<VariantOutcome>,
    /// One digest of them all.
    pub digest: String,
    #[serde(skip)]
    pub(in crate::scenario) marks: Vec<Mark>,
}

impl FabricOutcome {
    /// Pins the digest in the fabric's file at `path`, and writes the trace file beside it.
    ///
    /// # Errors
    /// If the file is not UTF-8, or a file cannot be written.
    pub fn bless(&self, path: &std::path::Path) -> Result<(), ScenarioError> {
        golden::pin(path, &self.digest, &self.marks)
    }

    /// Whether no rule was broken and every expectation was met.
    pub fn passed(&self) -> bool {
        self.first_failure().is_none()
    }

    /// The place of the first variant that failed.
    pub fn first_failure(&self) -> Option<usize> {
        self.variants.iter().position(|variant| !variant.violations.is_empty() || !variant.misses.is_empty())
    }

    /// Expected against actual, and each variant's first violations.
    pub fn failures(&self) -> String {
        let mut text = String::new();
        for VariantOutcome { name, misses, violations, .. } in &self.variants {
            for miss in misses {
                let _ = writeln!(text, "{name}: {miss}");
            }
            if !violations.is_empty() {
                let _ = write!(text, "{name}: {}", listed(violations));
            }
        }
        text
    }
}

impl fmt::Display for FabricOutcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.variants.iter().try_for_each(|variant| variant.fmt(f))
    }
}
