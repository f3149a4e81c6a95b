//! Pictures of a simulated run.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use bbcredit_sim::{Event, Level, Network, Signal, Slice, Timeline};

use super::SimOptions;
use crate::driver::{PortId, PortSettings};
use crate::files::{Destination, Kind, WriteError};
use crate::plot::{Chart, Crossing, Ladder, Marks, Panel, PlotError, Series, Style};
use crate::scenario::RunError;
use crate::scenario::plan::Plan;
use crate::units::{Distance, Speed};

/// A timing diagram spans this many frames, or a credit's round if that is longer.
const DIAGRAM_FRAMES: usize = 24;
/// More frames than this cannot be told apart in it.
const MOST_DRAWN: usize = 100;

type Draw = fn(&Pictured) -> Result<String, PlotError>;

/// The pictures asked for, of the traffic from port `a`.
pub(super) struct Pictures {
    speed: Speed,
    distance: Distance,
    ports: [PortId; 2],
    /// What the receiver starts with.
    settings: PortSettings,
    files: Vec<(Destination, Draw)>,
}

impl Pictures {
    pub fn create(plan: &Plan, options: &SimOptions, inputs: &[PathBuf]) -> Result<Self, RunError> {
        let kinds: [(_, Draw); 2] = [
            (&options.plot, if plan.is_pause() { |it| it.plot_of_pause() } else { |it| it.plot() }),
            (&options.diagram, |it| it.diagram()),
        ];
        let mut files = Vec::new();
        for (path, draw) in
            kinds.into_iter().filter_map(|(path, draw)| Some((path.as_ref().filter(|_| plan.is_link)?, draw)))
        {
            files.push((Destination::open(path, Kind::Picture, inputs)?, draw));
        }
        let ports = [PortId::A, plan.ports[plan.peer(0)].id];
        let settings = plan.ports[plan.peer(0)].settings.clone();
        Ok(Self { speed: plan.speed, distance: plan.cable(0).distance, ports, settings, files })
    }

    pub fn traffic_starts(&self, network: &mut Network) {
        if !self.files.is_empty() {
            self.ports.iter().for_each(|port| network.ports_mut()[port.index()].start_timeline());
        }
    }

    /// Writes the files, unless the link never came up.
    pub fn finish(&mut self, network: &Network) -> Result<(), WriteError> {
        let [Some(sender), Some(receiver)] =
            self.ports.map(|port| Some((port, network.ports()[port.index()].timeline()?)))
        else {
            return Ok(());
        };
        let pictured =
            Pictured { speed: self.speed, distance: self.distance, settings: &self.settings, sender, receiver };
        for (file, draw) in self.files.drain(..) {
            file.write(draw(&pictured).map_err(|error| file.failed(io::Error::other(error)))?)?;
        }
        Ok(())
    }
}

/// One direction of a link, as its two ports saw it.
struct Pictured<'a> {
    speed: Speed,
    distance: Distance,
    settings: &'a PortSettings,
    sender: (PortId, &'a Timeline),
    receiver: (PortId, &'a Timeline),
}

/// The axis's label, and its units in a cycle.
fn time_axis(speed: Speed, cycles: u64) -> (String, f64) {
    let rate = speed.word_rate_hz() as f64;
    let (unit, size) = if cycles as f64 / rate < 2e-3 { ("µs", 1e-6) } else { ("ms", 1e-3) };
    (format!("time from the start of traffic, {unit}"), 1.0 / rate / size)
}

/// Visits both extremes of every slice, so that no dip or peak is lost however long the run.
fn envelope(timeline: &Timeline, per_cycle: f64, pick: fn(&Slice) -> Level) -> Vec<(f64, f64)> {
    let width = timeline.slice_cycles() as f64 * per_cycle;
    let mut points: Vec<(f64, f64)> = Vec::new();
    for (index, slice) in timeline.slices().iter().enumerate() {
        let Level { low, high, last, .. } = pick(slice);
        let order = if last == low { [high, low, last] } else { [low, high, last] };
        points.extend(order.map(|value| (index as f64 * width, f64::from(value))));
    }
    points.dedup_by_key(|point| point.1);
    points.extend(points.last().map(|&(_, value)| (timeline.slices().len() as f64 * width, value)));
    points
}

/// The stretches in which `holds` is true.
fn spans(timeline: &Timeline, per_cycle: f64, holds: fn(&Slice) -> bool) -> Vec<(f64, f64)> {
    let width = timeline.slice_cycles() as f64 * per_cycle;
    let mut start = 0.0;
    let runs = timeline.slices().chunk_by(|a, b| holds(a) == holds(b)).filter_map(|run| {
        let span = (start, start + run.len() as f64 * width);
        start = span.1;
        holds(&run[0]).then_some(span)
    });
    runs.collect()
}

/// Credit and buffer fill over the whole run.
fn plot_of_credit(
    title: String,
    (x_label, per_cycle): (String, f64),
    (from, sender): (PortId, &Timeline),
    (to, receiver): (PortId, &Timeline),
) -> Result<String, PlotError> {
    let panel = |label: &str, name, timeline: &Timeline, level: fn(&Slice) -> Level, checkpoint| {
        let (checkpoint, arrived): (String, fn(&Slice) -> bool) = checkpoint;
        let highest = timeline.slices().iter().map(|slice| level(slice).high).max().unwrap_or(0).max(4);
        let times = (0..).zip(timeline.slices()).filter(|(_, slice)| arrived(slice));
        let place = |index: u64| ((index * timeline.slice_cycles()) as f64 * per_cycle, f64::from(highest) * 1.08);
        let dots: Vec<_> = times.map(|(index, _)| place(index)).collect();
        let mut series = vec![Series::new(name, Style::Steps, envelope(timeline, per_cycle, level))];
        if !dots.is_empty() {
            series.push(Series { colour: Some(2), ..Series::new(checkpoint, Style::Dots, dots) });
        }
        Panel { top: highest.into(), ..Panel::new(label, series) }
    };
    let bb_scr = (format!("BB_SCr reaches {from}"), (|slice| slice.bb_scr) as fn(&Slice) -> bool);
    let bb_scs = (format!("BB_SCs reaches {to}"), (|slice| slice.bb_scs) as fn(&Slice) -> bool);
    let panels = vec![
        panel("credits remaining", format!("credits at {from}"), sender, |slice| slice.credits, bb_scr),
        panel("buffers in use", format!("buffers at {to}"), receiver, |slice| slice.buffers, bb_scs),
    ];
    let at_receiver = if from == to { Vec::new() } else { spans(receiver, per_cycle, |slice| slice.damage) };
    let marks = vec![
        Marks::new("link reset, or down", spans(sender, per_cycle, |slice| slice.down)),
        Marks::new(format!("word lost at {to}"), at_receiver),
        Marks::new(format!("word lost at {from}"), spans(sender, per_cycle, |slice| slice.damage)),
    ];
    Chart { marks, ..Chart::new(title, x_label, panels) }.svg()
}

/// The same of one port in a dump, of which each cycle is `words` word times.
pub(crate) fn plot_of_recording(title: String, speed: Speed, words: u64, port: &Timeline) -> Result<String, PlotError> {
    let (label, per_word) = time_axis(speed, port.slices().len() as u64 * port.slice_cycles() * words);
    let axis = (label.replace("traffic", "the dump"), per_word * words as f64);
    plot_of_credit(title, axis, (PortId::A, port), (PortId::A, port))
}

impl Pictured<'_> {
    fn title(&self) -> String {
        format!("{} to {}, {} over {}", self.sender.0, self.receiver.0, self.speed, self.distance)
    }

    fn plot(&self) -> Result<String, PlotError> {
        let axis = time_axis(self.speed, self.sender.1.slices().len() as u64 * self.sender.1.slice_cycles());
        plot_of_credit(self.title(), axis, self.sender, self.receiver)
    }

    /// The buffer's level between its thresholds, and when the sender was paused.
    fn plot_of_pause(&self) -> Result<String, PlotError> {
        let ((from, sender), (to, receiver), it) = (self.sender, self.receiver, self.settings);
        let cycles = sender.slices().len() as u64 * sender.slice_cycles();
        let (x_label, per_cycle) = time_axis(self.speed, cycles);
        let level = envelope(receiver, per_cycle, |slice| slice.buffers).into_iter().map(|(x, bytes)| (x, bytes / 1e3));
        let limits = [("buffer", it.buffer_bytes), ("pause", it.pause_threshold), ("resume", it.resume_threshold)];
        let limits = limits.map(|(name, bytes)| {
            let ends = [0.0, cycles as f64 * per_cycle].map(|x| (x, f64::from(bytes.unwrap_or(0)) / 1e3));
            Series::new(name, Style::Dashed, ends.into())
        });
        let series = [Series::new(format!("level at {to}"), Style::Steps, level.collect())].into_iter().chain(limits);
        let marks = vec![Marks::new(format!("{from} is paused"), spans(sender, per_cycle, |it| it.credits.low == 0))];
        Chart { marks, ..Chart::new(self.title(), x_label, vec![Panel::new("buffer, kB", series.collect())]) }.svg()
    }

    /// The first frames and their answers, crossing the fibre.
    fn diagram(&self) -> Result<String, PlotError> {
        let (sender, receiver) = (self.sender.1.events(), self.receiver.1.events());
        let delay = self.speed.cycles(self.distance.one_way());
        let is_sof = |event: Event| matches!(event, Event::Sent(Signal::Sof) | Event::Lost(Signal::Sof));
        let cut = sender.iter().filter(|(_, event)| is_sof(*event)).nth(DIAGRAM_FRAMES).map(|&(cycle, _)| cycle);
        let last = sender.last().map_or(0, |it| it.0).max(receiver.last().map_or(0, |it| it.0 + delay));
        let is_answer = |it: &&(u64, Event)| it.1 == Event::Sent(Signal::Rrdy);
        let round = receiver.iter().find(is_answer).map_or(2 * delay, |it| it.0 + delay);
        let end = cut.map_or(last + last / 16 + 1, |cut| cut.max(round + round / 4));
        let stride =
            sender.iter().filter(|&&(cycle, event)| is_sof(event) && cycle < end).count().div_ceil(MOST_DRAWN).max(1);
        let (x_label, per_cycle) = time_axis(self.speed, end);
        let x = |cycle: u64| cycle as f64 * per_cycle;

        let (mut crossings, mut credits, mut frame) = (Vec::new(), Vec::new(), None);
        let mut counts = BTreeMap::<_, usize>::new();
        let outward = sender.iter().map(|&(cycle, event)| (cycle, event, true));
        let back = receiver.iter().map(|&(cycle, event)| (cycle, event, false));
        for (cycle, event, is_outward) in outward.chain(back).filter(|&(cycle, ..)| cycle < end) {
            let (signal, is_lost) = match event {
                Event::Sent(signal) => (signal, false),
                Event::Lost(signal) => (signal, true),
                Event::Credits(count) if is_outward => {
                    credits.push((x(cycle), count));
                    continue;
                }
                _ => continue,
            };
            let (name, colour, (start, is_lost)) = match (signal, is_outward) {
                (Signal::Sof, true) => {
                    frame = Some((cycle, is_lost));
                    continue;
                }
                (Signal::Eof, true) => ("frame", 0, frame.take().unwrap_or((cycle, is_lost))),
                (Signal::BbScs, true) => ("BB_SCs", 3, (cycle, is_lost)),
                (Signal::Rrdy, false) => ("R_RDY", 4, (cycle, is_lost)),
                (Signal::BbScr, false) => ("BB_SCr", 2, (cycle, is_lost)),
                _ => continue,
            };
            let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(0);
            if *count % stride > 0 && !is_lost {
                continue;
            }
            let is_dashed = matches!(signal, Signal::BbScs | Signal::BbScr);
            crossings.push(Crossing { name, colour, is_dashed, leaves: (x(start), x(cycle)), is_outward, is_lost });
        }
        let ends = [self.sender.0, self.receiver.0].map(|port| format!("port {port}"));
        let x_label = if stride > 1 { format!("{x_label} (one in {stride} of each kind is drawn)") } else { x_label };
        Ladder { title: self.title(), x_label, end: x(end), delay: x(delay), ends, crossings, credits }.svg()
    }
}
