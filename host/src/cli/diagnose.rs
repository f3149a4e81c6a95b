//! `bbcredit diagnose`

use super::{Failure, Outcome, Output, Status};
use anyhow::Context;
use bbcredit::diagnose::{Derived, Diagnosis, Port, PortFigures, PortVerdict, Reading, Skipped, TextReader};
use bbcredit::diagnose::{ReproduceError, judge_with_peer, reproduce};
use bbcredit::files::{Destination, Kind};
use bbcredit::units::{Distance, MeanFrameSize, Speed, TimeSpan};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::num::NonZeroU32;
use std::{io, path::Path, path::PathBuf, str::FromStr};

/// In a report on more ports than this, the healthy ones are only named.
const FEW_PORTS: usize = 8;

const EXAMPLES: &str = "\
Examples:
  bbcredit diagnose counters.txt --speed 16G --distance 80km
  bbcredit diagnose before.txt after.txt --interval 60s --distance fc1/1=40km
  ssh admin@switch porterrshow | bbcredit diagnose -
  bbcredit sim --credits 8 | bbcredit diagnose -
  bbcredit diagnose counters.txt --speed 16G --distance 80km --scenario link.toml";

/// Read switch output, or our own, and say why each port is slow
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Files or folders of output from a Cisco or Brocade switch, a Linux host, or show, sim, run or watch; oldest first; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Link speed, where the text lacks it; repeat as PORT=SPEED for single ports
    #[arg(long, value_name = "[PORT=]SPEED")]
    speed: Vec<ForPort<Speed>>,
    /// One-way fibre length; repeat as PORT=DISTANCE for single ports
    #[arg(long, value_name = "[PORT=]DISTANCE")]
    distance: Vec<ForPort<Distance>>,
    /// The peer's receive credits, where the text lacks them
    #[arg(long, value_name = "[PORT=]N")]
    credits: Vec<ForPort<NonZeroU32>>,
    /// Time between two snapshots, in place of the clocks in the text
    #[arg(long, value_name = "TIME")]
    interval: Option<TimeSpan>,
    /// Write a scenario that reproduces a port in the simulator, for `bbcredit run`
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// The port to reproduce [default: the first in the report]
    #[arg(long, value_name = "PORT", requires = "scenario", value_parser = |name: &str| Ok::<_, String>(name.to_lowercase()))]
    port: Option<String>,
}

/// A flag's value, for one port or for all.
#[derive(Clone)]
struct ForPort<T> {
    port: Option<String>,
    value: T,
}

impl<T: FromStr> FromStr for ForPort<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        let (port, value) = text.split_once('=').map_or((None, text), |(port, value)| (Some(port), value));
        Ok(Self { port: port.map(str::to_lowercase), value: value.parse()? })
    }
}

/// A value for this port beats the text, which beats a value for all ports.
fn choose<T: Copy, V: From<T>>(flags: &[ForPort<T>], port: &str, in_text: Option<V>) -> Option<V> {
    let given = |name| flags.iter().rfind(|flag| flag.port.as_deref() == name).map(|flag| flag.value.into());
    given(Some(port)).or(in_text).or_else(|| given(None))
}

impl Args {
    fn supply(&self, port: &str, figures: &mut PortFigures) {
        figures.speed = choose(&self.speed, port, figures.speed);
        figures.distance = choose(&self.distance, port, figures.distance);
        let in_text = figures.tx_credits.and_then(std::num::NonZeroU64::new);
        figures.tx_credits = choose(&self.credits, port, in_text).map(u64::from);
    }

    fn named_ports(&self) -> impl Iterator<Item = &String> {
        (self.speed.iter().flat_map(|flag| &flag.port))
            .chain(self.distance.iter().flat_map(|flag| &flag.port))
            .chain(self.credits.iter().flat_map(|flag| &flag.port))
            .chain(&self.port)
    }
}

pub(crate) fn run(args: Args, out: &Output) -> Outcome {
    let Reading { ports, skipped, .. } = read(&args)?;
    if let Some(name) = args.named_ports().find(|&name| ports.iter().all(|port| port.name != *name)) {
        let help = format!("name ports as the report does, such as {}", ports[0].name);
        return Err(Failure::new(format!("the text has no port {name:?}")).help(help));
    }
    let own = ports.iter().filter(|port| port.figures.kind.is_none());
    let mut peers: HashMap<_, _> =
        own.filter_map(|port| Some((peer_name(&port.name)?, port.judged().clone()))).collect();
    let report = |port: Port| PortReport::new(&peers.remove(&port.name).unwrap_or_default(), port, &args);
    let mut ports: Vec<_> = ports.into_iter().map(report).collect();
    ports.sort_by(|a, b| a.diagnosis.by_urgency(&b.diagnosis));
    let scenario = args.scenario.as_ref().map(|path| write_scenario(path, &ports, &args)).transpose()?;
    let report = Report { ports, skipped, scenario };
    out.result(&report, &report)?;
    Ok(Status::Success)
}

/// Our own ports `a` and `b` are cabled together.
fn peer_name(name: &str) -> Option<String> {
    [('a', 'b'), ('b', 'a')].into_iter().find_map(|(own, other)| Some(format!("{}{other}", name.strip_suffix(own)?)))
}

fn write_scenario(path: &Path, ports: &[PortReport], args: &Args) -> Result<Written, Failure> {
    let port = ports.iter().find(|port| Some(&port.name) == args.port.as_ref()).unwrap_or(&ports[0]);
    let made = reproduce(&port.interval.as_ref().unwrap_or(&port.totals).figures).map_err(|error| {
        let help = match error {
            ReproduceError::UnknownLink => "give --speed and --distance",
            _ => "pick another port with --port",
        };
        Failure::new(format!("cannot reproduce port {}: {error}", port.name)).help(help)
    })?;
    let comments: String = made.assumptions.iter().map(|assumption| format!("# {assumption}\n")).collect();
    let text = format!("# Reproduces port {}.\n{comments}{}", port.name, made.scenario.to_toml()?);
    Destination::open(path, Kind::Scenario, &args.files)?.write(text)?;
    Ok(Written { file: path.display().to_string(), port: port.name.clone(), assumptions: made.assumptions })
}

#[derive(Serialize)]
struct Written {
    file: String,
    port: String,
    assumptions: Vec<String>,
}

fn read(args: &Args) -> Result<Reading, Failure> {
    let mut reader = TextReader::default();
    if args.interval.is_some() {
        reader.expect_snapshots();
    }
    for path in &args.files {
        let read = match path.to_str() {
            Some("-") => reader.read(io::stdin().lock()),
            _ => reader.read_path(path),
        };
        read.with_context(|| format!("cannot read {}", path.display()))?;
    }
    let reading = reader.finish(args.interval);
    if !reading.ports.is_empty() {
        return Ok(reading);
    }
    let Skipped { unusable_counter_lines, damaged_json, unread, .. } = reading.skipped;
    let cause = unread.first().filter(|_| unusable_counter_lines + damaged_json > 0);
    let mut failure = Failure::new(match cause {
        Some(cause) => format!("found no Fibre Channel port in the text; could not read {cause}"),
        None => "found no Fibre Channel port in the text".into(),
    });
    if unusable_counter_lines > 0 {
        failure = failure
            .help("if counters have no port's name above them, include the command that printed them")
            .help("if a spreadsheet has saved a log, give the log as it was written");
    }
    if damaged_json > 0 {
        failure = failure.help("save the JSON again, whole");
    }
    Err(failure
        .help("from Cisco, give `show interface`, alone or with `counters`, `counters detailed` or `bbcredit`")
        .help("from Brocade, give `portstatsshow`, `portstats64show`, `porterrshow` or the REST statistics")
        .help("from a host, give Linux's /sys/class/fc_host or AIX's `fcstat`")
        .help("from bbcredit, give the text or JSON of `show`, `sim` or `run`, or a log from `watch --log`"))
}

#[derive(Serialize)]
struct Report {
    #[serde(serialize_with = "by_name")]
    ports: Vec<PortReport>,
    skipped: Skipped,
    #[serde(skip_serializing_if = "Option::is_none")]
    scenario: Option<Written>,
}

fn by_name<S: serde::Serializer>(ports: &[PortReport], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(ports.iter().map(|port| (&port.name, port)))
}

#[derive(Serialize)]
struct PortReport {
    #[serde(skip)]
    name: String,
    #[serde(flatten)]
    diagnosis: Diagnosis,
    #[serde(flatten)]
    totals: Derived,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<Derived>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl PortReport {
    fn new(peer: &PortFigures, mut port: Port, args: &Args) -> Self {
        for figures in [&mut port.figures].into_iter().chain(&mut port.interval) {
            args.supply(&port.name, figures);
        }
        Self {
            diagnosis: judge_with_peer(port.judged(), peer),
            name: port.name,
            totals: port.figures.into(),
            interval: port.interval.map(Derived::from),
            notes: port.notes,
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_many = self.ports.len() > FEW_PORTS;
        let with = |verdict| self.ports.iter().filter(move |port| port.diagnosis.verdict == verdict);
        let folded = [(PortVerdict::Healthy, "Healthy"), (PortVerdict::Idle, "Down or idle")];
        let folded = &folded[usize::from(!is_many)..];
        let in_full = self.ports.iter().filter(|port| port.diagnosis.verdict < folded[0].0);
        let mut paragraphs: Vec<_> = in_full.map(ToString::to_string).collect();
        for &(verdict, label) in folded {
            let names = joined(with(verdict).map(|port| Some(port.name.clone())), ", ");
            paragraphs.extend(names.map(|names| format!("{label}: {names}\n")));
        }
        let mut seen = HashSet::new();
        let verdicts = self.ports.iter().map(|port| port.diagnosis.verdict).filter(|&it| is_many && seen.insert(it));
        let tally = joined(verdicts.map(|verdict| Some(format!("{} {verdict}", with(verdict).count()))), ", ");
        paragraphs.extend(tally.map(|tally| format!("{} ports: {tally}\n", self.ports.len())));
        let Skipped { lines, unusable_counter_lines: unusable, damaged_json, interfaces, unread, .. } = &self.skipped;
        let skipped = [
            (*lines > 0).then(|| format!("lines with nothing to read: {lines}")),
            (*unusable > 0).then(|| format!("counter lines that are damaged, repeated or without a port: {unusable}")),
            (*damaged_json > 0).then(|| format!("JSON that is cut short or not valid: {damaged_json}")),
            (!interfaces.is_empty()).then(|| format!("not Fibre Channel: {}", interfaces.join(", "))),
        ];
        paragraphs.extend(joined(skipped, "; ").map(|list| format!("Skipped {list}\n")));
        paragraphs.extend((!unread.is_empty()).then(|| format!("Could not read:\n  {}\n", unread.join("\n  "))));
        paragraphs.extend(self.scenario.iter().map(|Written { file, port, .. }| {
            format!("Wrote {file}, which reproduces port {port}. Try a fix in it with `bbcredit run --verbose`.\n")
        }));
        f.write_str(&paragraphs.join("\n"))
    }
}

impl Display for PortReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let judged = self.interval.as_ref().unwrap_or(&self.totals);
        let figures = &judged.figures;
        let traffic = |frames: Option<u64>, mean: Option<MeanFrameSize>, rate: Option<f64>| {
            let parts = [
                frames.map(|frames| format!("{frames} frames")),
                mean.map(|mean| format!("mean {mean} bytes")),
                rate.map(|rate| format!("{rate:.0} a second")),
            ];
            joined(parts, ", ")
        };
        let credit = |way, left: Option<u64>, all: Option<u64>| {
            let of = all.map(|all| format!(" of {all}")).unwrap_or_default();
            left.map(|left| format!("{left}{of} to {way}"))
        };
        let credits = [
            credit("transmit", figures.tx_credit_remaining, figures.tx_credits),
            credit("receive", figures.rx_credit_remaining, figures.rx_credits),
        ];
        let period = self.interval.as_ref().and(figures.seconds_since_clear);
        let rows = [
            ("Period", period.map(|seconds| format!("the {}s between two snapshots", (seconds * 1e6).round() / 1e6))),
            ("In", traffic(figures.frames_in, judged.mean_frame_bytes_in, judged.frames_in_per_second)),
            ("Out", traffic(figures.frames_out, judged.mean_frame_bytes_out, judged.frames_out_per_second)),
            ("Credits", joined(credits, ", ")),
            ("Counters", joined(other_counters(figures), ", ")),
            ("Evidence", joined(self.diagnosis.evidence.iter().cloned().map(Some), "\n")),
            ("Notes", joined(self.notes.iter().cloned().map(Some), "\n")),
            ("Next", self.diagnosis.next_step.clone()),
        ];
        writeln!(f, "{}: {}", self.name, self.diagnosis.verdict)?;
        for (mut label, text) in rows {
            for line in text.iter().flat_map(|text| text.lines()) {
                writeln!(f, "  {:<10}{line}", std::mem::take(&mut label))?;
            }
        }
        Ok(())
    }
}

/// The counters above zero that the other rows leave out.
fn other_counters(figures: &PortFigures) -> impl Iterator<Item = Option<String>> {
    let counters = [
        (figures.tx_transitions_to_zero, "transitions to zero transmit credit"),
        (figures.rx_transitions_to_zero, "transitions to zero receive credit"),
        (figures.bb_scr_credits_restored, "credits restored"),
        (figures.bb_scs_credits_resent, "credits resent"),
        (figures.discards_in, "discards in"),
        (figures.discards_out, "discards out"),
        (figures.discards, "discards"),
        (figures.link_failures, "link failures"),
        (figures.sync_losses, "sync losses"),
        (figures.signal_losses, "signal losses"),
        (figures.link_resets, "link resets"),
        (figures.lrr_in, "LRR in"),
        (figures.lrr_out, "LRR out"),
        (figures.ols_in, "OLS in"),
        (figures.ols_out, "OLS out"),
        (figures.nos_in, "NOS in"),
        (figures.nos_out, "NOS out"),
    ];
    counters.into_iter().map(|(count, what)| count.filter(|&count| count > 0).map(|count| format!("{what}: {count}")))
}

/// The parts that are present, if any is.
fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> Option<String> {
    parts.into_iter().flatten().reduce(|list, part| list + separator + &part)
}
