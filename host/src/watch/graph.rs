use std::collections::BTreeMap;

use bbcredit_hdl::registers::TICKS_PER_SECOND;
use bbcredit_hdl::registers::counters::{self as c, Counter};
use jiff::Timestamp;

use super::{Interval, Record, Sample};
use crate::driver::PortId;
use crate::plot::{Chart, Marks, Panel, Series, Style};

/// Beyond this many points a port's neighbouring points are merged. It also limits the gaps drawn.
const MAX_POINTS: usize = 1000;

const TRAFFIC: [Counter; 5] =
    [c::ELAPSED_TICKS, c::BYTES_OUT, c::TXWAIT_TICKS, c::TX_TRANSITIONS_TO_ZERO, c::RX_TRANSITIONS_TO_ZERO];
/// Each with the keys that it sums.
const EVENTS: [(&str, &[&str]); 12] = [
    ("credits restored", &["bb_scr_credits_restored"]),
    ("credits resent", &["bb_scs_credits_resent"]),
    ("excess credits", &["credit_excess"]),
    ("link resets", &["link_resets"]),
    ("discards", &["timeout_discards"]),
    ("overruns", &["overruns"]),
    ("link failures", &["link_failures"]),
    ("signal losses", &["signal_losses"]),
    ("sync losses and slips", &["sync_losses", "elastic_slips"]),
    ("CRC errors", &["crc_errors"]),
    ("invalid words", &["invalid_words"]),
    ("sink errors", &["sink_content_errors", "sink_order_errors"]),
];
/// These are few and grave, so they get a panel where no large count hides them.
const OUTAGES: std::ops::Range<usize> = 5..9;

/// Each line leaves gaps that show those under it, since the two ends of a link often give equal figures.
const STYLES: [Style; 3] = [Style::Line, Style::Dashed, Style::Dots];

/// The unit for an axis that spans this many seconds, and the seconds in it.
pub(crate) fn time_unit(seconds: f64) -> (&'static str, f64) {
    match seconds {
        ..300.0 => ("seconds", 1.0),
        ..18_000.0 => ("minutes", 60.0),
        _ => ("hours", 3600.0),
    }
}

/// One or more intervals of a port.
#[derive(Clone, Debug)]
struct Point {
    /// Seconds from the first record to its start and its end.
    start: f64,
    end: f64,
    after_gap: bool,
    intervals: u64,
    traffic: [f64; TRAFFIC.len()],
    events: [f64; EVENTS.len()],
    lowest_credit: u64,
    /// The intervals that ended with the link down.
    down: u64,
    lowest_power_dbm: f64,
}

impl Point {
    fn absorb(&mut self, later: &Self) {
        self.end = later.end;
        self.intervals += later.intervals;
        self.traffic.iter_mut().zip(later.traffic).for_each(|(sum, more)| *sum += more);
        self.events.iter_mut().zip(later.events).for_each(|(sum, more)| *sum += more);
        self.lowest_credit = self.lowest_credit.min(later.lowest_credit);
        self.down += later.down;
        self.lowest_power_dbm = self.lowest_power_dbm.min(later.lowest_power_dbm);
    }

    fn per_tick(&self, counter: Counter) -> f64 {
        TRAFFIC.iter().position(|&known| known == counter).map_or(f64::NAN, |at| self.traffic[at] / self.traffic[0])
    }
}

#[derive(Debug, Default)]
struct Track {
    last: Option<Sample>,
    /// The interval after `last` spans a gap, so it has no rates. Its events go to the next point.
    interrupted: bool,
    unseen_events: [f64; EVENTS.len()],
    in_run: bool,
    points: Vec<Point>,
    halvings: u32,
}

impl Track {
    fn push(&mut self, point: Point) {
        match self.points.last_mut() {
            Some(last) if last.intervals >> self.halvings == 0 && !point.after_gap => last.absorb(&point),
            _ => self.points.push(point),
        }
        if self.points.len() > MAX_POINTS {
            self.halvings = (self.halvings + 1).min(40);
            let merge = |pair: &[Point]| {
                let mut first = pair[0].clone();
                pair[1..].iter().for_each(|later| first.absorb(later));
                first.after_gap = pair.iter().any(|point| point.after_gap);
                first
            };
            self.points = self.points.chunks(2).map(merge).collect();
        }
    }
}

/// Turns the records of a watch of any length into a chart, in bounded memory.
#[derive(Debug, Default)]
pub struct SoakGraph {
    start: Option<Timestamp>,
    tracks: BTreeMap<PortId, Track>,
    last_sample: f64,
    gaps: Vec<(f64, f64)>,
    in_gap: bool,
}

impl SoakGraph {
    /// Takes the next record.
    pub fn add(&mut self, record: &Record) {
        let (Record::Sample(Sample { time, .. }) | Record::Gap { time, .. }) = *record;
        let start = *self.start.get_or_insert(time);
        let since_start = |time: Timestamp| time.duration_since(start).as_secs_f64().max(0.0);
        let now = since_start(time);
        if let Some(gap) = self.gaps.last_mut().filter(|_| self.in_gap) {
            gap.1 = now;
        }
        let Record::Sample(sample) = record else {
            self.tracks.values_mut().for_each(|track| (track.interrupted, track.in_run) = (true, false));
            if !self.in_gap && self.gaps.len() < MAX_POINTS {
                self.gaps.push((self.last_sample, now));
                self.in_gap = true;
            }
            return;
        };
        (self.in_gap, self.last_sample) = (false, now);
        let track = self.tracks.entry(sample.port).or_default();
        let interrupted = std::mem::take(&mut track.interrupted);
        let Some(last) = track.last.replace(sample.clone()) else { return };
        let interval = Interval::between(&last, sample);
        for (unseen, (_, keys)) in track.unseen_events.iter_mut().zip(EVENTS) {
            *unseen += keys.iter().map(|key| interval.rise(key) as f64).sum::<f64>();
        }
        if !interrupted {
            let events = std::mem::take(&mut track.unseen_events);
            let after_gap = !std::mem::replace(&mut track.in_run, true);
            track.push(Point {
                start: since_start(last.time),
                end: now,
                after_gap,
                intervals: 1,
                traffic: TRAFFIC.map(|counter| interval.count(counter) as f64),
                events,
                lowest_credit: sample.get("tx_credit_remaining"),
                down: sample.is_down().into(),
                lowest_power_dbm: sample.rx_power_dbm.unwrap_or(f64::NAN),
            });
        }
    }

    /// Whether it has had no sample.
    pub fn is_empty(&self) -> bool {
        self.tracks.is_empty()
    }

    /// Whether any port has two samples in a row, and so something to draw.
    pub fn has_intervals(&self) -> bool {
        self.tracks.values().any(|track| !track.points.is_empty())
    }

    /// Throughput, TxWait, transitions to zero, credit and recovery against time, with the gaps shaded.
    pub fn chart(&self, title: &str) -> Chart {
        let (unit, seconds) = time_unit(self.last_sample);
        // A figure describes its whole interval, so it is drawn as a level across it.
        let levels = |track: &Track, value: &mut dyn FnMut(&Point) -> f64| {
            let mut line = Vec::new();
            for point in &track.points {
                line.extend(point.after_gap.then_some((f64::NAN, f64::NAN)));
                let y = value(point);
                line.extend([(point.start / seconds, y), (point.end / seconds, y)]);
            }
            line
        };
        let per_port = |label: &str, top, mut value: &dyn Fn(&Point) -> f64| {
            let series = (self.tracks.iter().zip(STYLES.into_iter().cycle()))
                .map(|((port, track), style)| Series::new(format!("port {port}"), style, levels(track, &mut value)));
            Panel { top, ..Panel::new(label, series.collect()) }
        };
        let (mut events, mut outages) = (Vec::new(), Vec::new());
        for (port, track) in &self.tracks {
            for (at, (name, _)) in EVENTS.iter().enumerate() {
                let mut total = 0.0;
                let line = levels(track, &mut |point| {
                    total += point.events[at];
                    total
                });
                if total > 0.0 {
                    let panel: &mut Vec<Series> = if OUTAGES.contains(&at) { &mut outages } else { &mut events };
                    let equals =
                        panel.iter().filter(|earlier| earlier.points.last().map(|it| it.1) == Some(total)).count();
                    let series = Series::new(format!("{port}: {name}"), STYLES[equals % STYLES.len()], line);
                    panel.push(Series { colour: Some(self.tracks.len() + panel.len()), ..series });
                }
            }
        }
        let ticks = f64::from(TICKS_PER_SECOND);
        let mut panels = vec![
            per_port("sent, MB/s", 0.0, &|point| point.per_tick(c::BYTES_OUT) * ticks / 1e6),
            per_port("TxWait, %", 100.0, &|point| point.per_tick(c::TXWAIT_TICKS) * 100.0),
            per_port("Tx to zero, per s", 0.0, &|point| point.per_tick(c::TX_TRANSITIONS_TO_ZERO) * ticks),
            per_port("Rx to zero, per s", 0.0, &|point| point.per_tick(c::RX_TRANSITIONS_TO_ZERO) * ticks),
            per_port("Tx credit left", 0.0, &|point| point.lowest_credit as f64),
            Panel { top: 5.0, ..Panel::new("events so far", events) },
        ];
        let points = || self.tracks.values().flat_map(|track| &track.points);
        if !outages.is_empty() || points().any(|point| point.down > 0) {
            panels.push(Panel { top: 5.0, ..Panel::new("outages so far", outages) });
            panels.push(per_port("link down, %", 100.0, &|point| 100.0 * point.down as f64 / point.intervals as f64));
        }
        if points().any(|point| point.lowest_power_dbm.is_finite()) {
            panels.push(per_port("light in, dBm", 0.0, &|point| point.lowest_power_dbm));
        }
        let since = self.start.unwrap_or_default();
        let mut chart = Chart::new(title, format!("{unit} since {since:.0}"), panels);
        let gaps = self.gaps.iter().map(|&(from, to)| (from / seconds, to / seconds));
        chart.marks.push(Marks::new("not watched", gaps.collect()));
        chart
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_long_soak_keeps_its_events_and_its_gap_in_few_points() {
        let mut graph = SoakGraph::default();
        for second in 0..=36_000 {
            let time = Timestamp::UNIX_EPOCH + Duration::from_secs(second);
            let counts = [("elapsed_ticks", 400_000 * second), ("txwait_ticks", 100_000 * second)];
            let restored = ("bb_scr_credits_restored", u64::from(second > 777) + 2 * u64::from(second > 5000));
            let values = counts.into_iter().chain([restored]).map(|(key, value)| (key.into(), value)).collect();
            graph.add(&match second {
                3601..7200 => Record::Gap { time, cause: String::new() },
                _ => Record::Sample(Sample { values, ..Sample::of(&crate::driver::Snapshot::blank(PortId::A), time) }),
            });
        }
        let chart = graph.chart("");
        let txwait = &chart.panels[1].series[0].points;
        assert!(txwait.len() < 2 * MAX_POINTS + 4 && txwait.iter().all(|(_, y)| *y == 25.0 || y.is_nan()));
        assert_eq!(chart.panels[5].series[0].points.last(), Some(&(10.0, 3.0)));
        assert_eq!(chart.marks[0].spans, [(1.0, 2.0)]);
    }
}
