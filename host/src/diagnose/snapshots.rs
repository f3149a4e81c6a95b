//! Joins the blocks of text about one port: different commands add figures, and the same command
//! twice gives rates.

use super::figures::{COUNTERS, PortFigures, PortKind};
use super::{PortVerdict, judge};
use crate::units::{Speed, TimeSpan};

/// More than the commands that report on one port.
const MAX_LAYOUTS: usize = 6;
/// Beyond a day, Cisco prints the counters' age too roughly to subtract.
const EXACT_AGE_LIMIT: f64 = 86_400.0;
/// `porterrshow` prints counts below this in full.
const ROUNDED_FROM: u64 = 1000;
pub(super) const TICK: f64 = 2.5e-6;

/// A port found in text.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Port {
    /// Its name, led by the switch's where two switches share it.
    pub name: String,
    /// The latest value of each figure.
    pub figures: PortFigures,
    /// The counters' rise between the last two snapshots, or through a log, over `seconds_since_clear`. When
    /// present, judge this and not the totals.
    pub interval: Option<PortFigures>,
    /// Remarks on how the text was read.
    pub notes: Vec<String>,
}

/// A moment in seconds. Only those of one epoch compare: 0 for dates, and a text's number for its times of day.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    pub epoch: usize,
    pub seconds: f64,
}

/// What one command printed about one port.
#[derive(Debug, Clone, Default)]
pub(super) struct Snapshot {
    pub figures: PortFigures,
    pub clock: Option<Clock>,
    /// The sum of the per-lane wait counters, which can tell a wrap from a clear.
    pub lane_ticks: Option<u64>,
    /// Whether large values were printed to a few digits.
    pub rounded: bool,
    /// The lines that may have mattered and were not used, each with the reason.
    pub unread: Vec<String>,
    /// A director's other number for the port.
    pub index: Option<u64>,
}

impl Snapshot {
    /// Which counters it has. Ours count as one layout, since their text leaves zeros out.
    fn layout(&self) -> u64 {
        let set = self.figures.counters().iter().fold(0, |set, value| set << 1 | u64::from(value.is_some()));
        if self.figures.kind.is_none() { set.min(1) } else { set }
    }

    pub fn has_counters(&self) -> bool {
        self.layout() != 0
    }

    /// By the clocks, or else by the counters' ages.
    fn seconds_after(&self, earlier: &Self) -> Option<f64> {
        let clocks = self.clock.zip(earlier.clock).filter(|(to, from)| to.epoch == from.epoch);
        let by_clock = clocks.map(|(to, from)| to.seconds - from.seconds).filter(|&seconds| seconds != 0.0);
        let ages = self.figures.age().zip(earlier.figures.age());
        by_clock.or(ages.filter(|&(to, from)| from < to && to < EXACT_AGE_LIMIT).map(|(to, from)| to - from))
    }

    fn is_before(&self, other: &Self) -> bool {
        self.seconds_after(other).is_some_and(|seconds| seconds < 0.0)
    }

    /// Whether one port can have printed `other` and this.
    fn fits_with(&self, other: &Self) -> bool {
        let (earlier, later) = if self.is_before(other) { (self, other) } else { (other, self) };
        let mut shared = earlier.figures.counters().into_iter().zip(later.figures.counters());
        let is_near = |(from, to): (u64, u64)| from.abs_diff(to) <= from.max(to) / 20;
        let Some(seconds) = later.seconds_after(earlier) else {
            return shared.all(|(from, to)| from.zip(to).is_none_or(is_near));
        };
        let rise = changes(&earlier.figures, &later.figures, seconds);
        let words = later.figures.speed.unwrap_or(Speed::G64).word_rate_hz() as f64 * seconds;
        let at_most = |count: Option<u64>, limit: f64| later.rounded || count.unwrap_or(0) as f64 <= 1.1 * limit;
        matches!(trend(earlier, later), Trend::Rose | Trend::Wrapped)
            && at_most(rise.txwait_ticks, seconds / TICK)
            && at_most(rise.bytes_in.max(rise.bytes_out), 4.0 * words)
    }
}

#[derive(Default)]
pub(super) struct History {
    exact: PortFigures,
    rounded: PortFigures,
    layouts: Vec<Layout>,
    /// What went unread in blocks that are in no layout.
    unread: Vec<String>,
}

/// The last two snapshots with one set of counters.
struct Layout {
    counters: u64,
    earlier: Option<Snapshot>,
    later: Snapshot,
}

impl History {
    /// Whether `snapshot` can be of this port.
    pub fn fits_with(&self, snapshot: &Snapshot) -> bool {
        self.layouts.iter().all(|layout| snapshot.fits_with(&layout.later))
    }

    pub fn add(&mut self, snapshot: Snapshot) {
        let (counters, has_room) = (snapshot.layout(), self.layouts.len() < MAX_LAYOUTS);
        let layout = self.layouts.iter_mut().find(|known| known.counters == counters);
        let is_older = layout.as_ref().is_some_and(|layout| snapshot.is_before(&layout.later));
        let merged = if snapshot.rounded { &mut self.rounded } else { &mut self.exact };
        let older =
            if is_older { snapshot.figures.clone() } else { std::mem::replace(merged, snapshot.figures.clone()) };
        merged.fill_from(&older);
        if snapshot.figures.bytes_in.or(snapshot.figures.bytes_out).is_none() {
            merged.caveats.narrow = older.caveats.narrow;
        }
        match layout {
            Some(layout) if !is_older => layout.earlier = Some(std::mem::replace(&mut layout.later, snapshot)),
            Some(layout) if layout.earlier.as_ref().is_some_and(|earlier| snapshot.is_before(earlier)) => {}
            Some(layout) => layout.earlier = Some(snapshot),
            None if counters != 0 && has_room => self.layouts.push(Layout { counters, earlier: None, later: snapshot }),
            None if self.unread.is_empty() => self.unread = snapshot.unread,
            None => {}
        }
    }

    /// Takes in what was read of the same port under another name.
    pub fn absorb(&mut self, other: Self) {
        other.layouts.into_iter().flat_map(|it| it.earlier.into_iter().chain([it.later])).for_each(|it| self.add(it));
        self.exact.fill_from(&other.exact);
        self.unread.extend(other.unread);
    }

    /// `is_sure` says that every snapshot is known to be from one switch.
    pub fn into_port(self, name: String, between: Option<TimeSpan>, is_sure: bool) -> Port {
        let mut port = Port { name, figures: self.exact, interval: None, notes: Vec::new() };
        let exact = port.figures.counters();
        port.figures.fill_from(&self.rounded);
        if port.figures.counters() != exact {
            port.notes.push("porterrshow rounds large counts".into());
        }
        let pair = (self.layouts.iter())
            .filter_map(|layout| Some((layout.earlier.as_ref()?, &layout.later, layout.counters)))
            .max_by_key(|(_, later, set)| (later.figures.txwait_ticks.is_some(), !later.rounded, set.count_ones()));
        if let Some((earlier, later, _)) = pair {
            port.compare(earlier, later, between);
            let before = judge(&earlier.figures).verdict;
            if !is_sure && port.interval.is_none() && before < PortVerdict::Healthy {
                port.figures.caveats.doubts.push(format!(
                    "an earlier port of this name was {before}, and may be another switch's: keep the prompts"
                ));
            }
        }

        // A line that is the same in both snapshots counted nothing between them.
        let unchanged = pair.filter(|_| port.interval.is_some()).map_or(&[][..], |(earlier, ..)| &earlier.unread);
        let judged = port.interval.as_mut().unwrap_or(&mut port.figures);
        let unread = self.layouts.iter().flat_map(|layout| &layout.later.unread).chain(&self.unread);
        judged.caveats.doubts.extend(unread.filter(|line| !unchanged.contains(line)).cloned());
        port
    }
}

impl Port {
    /// The figures to judge: the interval if there is one, and otherwise the totals.
    pub fn judged(&self) -> &PortFigures {
        self.interval.as_ref().unwrap_or(&self.figures)
    }

    fn compare(&mut self, earlier: &Snapshot, later: &Snapshot, between: Option<TimeSpan>) {
        let seconds = between.map(TimeSpan::seconds).filter(|&seconds| seconds > 0.0).or(later.seconds_after(earlier));
        let note = match (trend(earlier, later), seconds.filter(|&seconds| seconds > 0.0)) {
            (Trend::Cleared, _) => "the counters were cleared between the snapshots, so only the later one counts",
            (Trend::Unclear, _) => {
                "a counter fell, and nothing tells a wrap from a clear, so only the later snapshot counts"
            }
            (_, None) => "two snapshots with no time between them: give --interval to get rates",
            (trend, Some(seconds)) => {
                self.interval = Some(self.rise(earlier, later, seconds));
                if trend == Trend::Rose {
                    return;
                }
                "a counter fell while others rose, so it is taken to have wrapped once at 32 bits"
            }
        };
        self.notes.push(note.into());
    }

    fn rise(&self, earlier: &Snapshot, later: &Snapshot, seconds: f64) -> PortFigures {
        let mut interval =
            PortFigures { hour_txwait_share: None, three_day_txwait_share: None, ..self.figures.clone() };
        let rise = changes(&earlier.figures, &later.figures, seconds).counters();
        for ((field, rise), total) in COUNTERS.iter().zip(rise).zip(later.figures.counters()) {
            let is_hidden = later.rounded && rise == Some(0) && total >= Some(ROUNDED_FROM);
            *field(&mut interval) = rise.filter(|_| !is_hidden);
        }
        let hides = |rise: Option<u64>, total: Option<u64>| rise.is_none() && total.is_some();
        if hides(interval.timeout_discards, later.figures.timeout_discards)
            || hides(interval.rx_timeout_discards, later.figures.rx_timeout_discards)
        {
            interval.caveats.doubts.push("its time-outs are rounded too much to show a rise".into());
        }
        if interval.caveats.narrow && interval.txwait_ticks.is_some() && seconds / TICK > f64::from(u32::MAX) {
            interval.caveats.doubts.push("a 32-bit count of time at zero credit can wrap unseen in 3 hours".into());
        }
        (interval.seconds_since_clear, interval.caveats.is_rise) = (Some(seconds), true);
        interval
    }
}

#[derive(PartialEq)]
enum Trend {
    Rose,
    Wrapped,
    Cleared,
    Unclear,
}

fn trend(earlier: &Snapshot, later: &Snapshot) -> Trend {
    let values = |snapshot: &Snapshot| {
        let mut figures = snapshot.figures.clone();
        if figures.kind == Some(PortKind::Brocade) {
            // The switch counts words, and that is what wraps.
            figures.bytes_in = figures.bytes_in.map(|bytes| bytes / 4);
            figures.bytes_out = figures.bytes_out.map(|bytes| bytes / 4);
        }
        figures.counters().into_iter().chain([snapshot.lane_ticks])
    };
    let pairs = values(earlier).zip(values(later)).filter_map(|(from, to)| from.zip(to));
    let (fell, kept): (Vec<_>, Vec<_>) = pairs.filter(|&(from, _)| from > 0).partition(|(from, to)| to < from);
    let ages = earlier.figures.age().zip(later.figures.age());
    // Our own ports, which have no kind, count in 48 bits.
    let cannot_wrap = |from| later.figures.kind.is_none() || from > u64::from(u32::MAX);
    if ages.is_some_and(|(from, to)| to < from) || fell.iter().any(|&(from, _)| cannot_wrap(from)) {
        return Trend::Cleared;
    }
    match (fell.len(), kept.len()) {
        (0, _) => Trend::Rose,
        (1, 0) => Trend::Unclear,
        (fell, kept) if 2 * kept >= fell => Trend::Wrapped,
        _ => Trend::Cleared,
    }
}

/// The figures of `later`, with each counter replaced by its rise over the `seconds` since
/// `earlier`. A counter that fell is taken to have wrapped once at 32 bits, except a byte count,
/// which may have wrapped many times and is left out.
pub fn changes(earlier: &PortFigures, later: &PortFigures, seconds: f64) -> PortFigures {
    let mut rise = later.clone();
    for (field, from) in COUNTERS.iter().zip(earlier.counters()) {
        let value = field(&mut rise);
        // Our own text leaves rare counters out while they are zero.
        *value = value
            .zip(from.or(later.kind.is_none().then_some(0)))
            .and_then(|(to, from)| to.checked_sub(from).or_else(|| to.saturating_add(1 << 32).checked_sub(from)));
    }
    rise.bytes_in = rise.bytes_in.filter(|_| later.bytes_in >= earlier.bytes_in);
    rise.bytes_out = rise.bytes_out.filter(|_| later.bytes_out >= earlier.bytes_out);
    rise.seconds_since_clear = Some(seconds);
    rise
}
