//! Joins the blocks of text about one port: different commands add figures, and the same command
//! twice gives rates.

use super::figures::{COUNTERS, PortFigures, PortKind};
use crate::units::TimeSpan;

/// More than the commands that report on one port.
const MAX_LAYOUTS: usize = 6;
/// Beyond a day, Cisco prints the counters' age too roughly to subtract.
const EXACT_AGE_LIMIT: f64 = 86_400.0;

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

/// What one command printed about one port.
#[derive(Debug, Clone, Default)]
pub(super) struct Snapshot {
    pub figures: PortFigures,
    /// The switch's clock, in seconds.
    pub clock: Option<f64>,
    /// The sum of the per-lane wait counters, which can tell a wrap from a clear.
    pub lane_ticks: Option<u64>,
    /// Whether large values were printed to a few digits.
    pub rounded: bool,
}

#[derive(Default)]
pub(super) struct History {
    exact: PortFigures,
    rounded: PortFigures,
    layouts: Vec<Layout>,
}

/// The last two snapshots with one set of counters.
struct Layout {
    counters: u64,
    earlier: Option<Snapshot>,
    later: Snapshot,
}

impl History {
    pub fn add(&mut self, snapshot: Snapshot) {
        let merged = if snapshot.rounded { &mut self.rounded } else { &mut self.exact };
        let older = std::mem::replace(merged, snapshot.figures.clone());
        merged.fill_from(&older);

        let present = snapshot.figures.counters().into_iter();
        let counters = present.fold(0, |set, value| set << 1 | u64::from(value.is_some()));
        if counters == 0 || snapshot.rounded {
            return;
        }
        if let Some(layout) = self.layouts.iter_mut().find(|known| known.counters == counters) {
            layout.earlier = Some(std::mem::replace(&mut layout.later, snapshot));
        } else if self.layouts.len() < MAX_LAYOUTS {
            self.layouts.push(Layout { counters, earlier: None, later: snapshot });
        }
    }

    pub fn into_port(self, name: String, between: Option<TimeSpan>) -> Port {
        let mut port = Port { name, figures: self.exact, interval: None, notes: Vec::new() };
        let exact = port.figures.clone();
        port.figures.fill_from(&self.rounded);
        if port.figures != exact {
            port.notes.push("porterrshow rounds large counts".into());
        }
        let pair = (self.layouts.iter())
            .filter_map(|layout| Some((layout.earlier.as_ref()?, &layout.later, layout.counters)))
            .max_by_key(|(_, later, set)| (later.figures.txwait_ticks.is_some(), set.count_ones()));
        if let Some((earlier, later, _)) = pair {
            port.compare(earlier, later, between);
        }
        port
    }
}

impl Port {
    fn compare(&mut self, earlier: &Snapshot, later: &Snapshot, between: Option<TimeSpan>) {
        let by_clock = later.clock.zip(earlier.clock).map(|(to, from)| to - from);
        if by_clock.is_some_and(|seconds| seconds < 0.0) {
            let newest = std::mem::replace(&mut self.figures, earlier.figures.clone());
            self.figures.fill_from(&newest);
            return self.compare(later, earlier, between);
        }
        let by_age = (later.figures.age().zip(earlier.figures.age()))
            .filter(|&(to, _)| to < EXACT_AGE_LIMIT)
            .map(|(to, from)| to - from);
        let seconds =
            [between.map(TimeSpan::seconds), by_clock, by_age].into_iter().flatten().find(|&seconds| seconds > 0.0);

        let note = match (trend(earlier, later), seconds) {
            (Trend::Cleared, _) => "the counters were cleared between the snapshots, so only the later one counts",
            (Trend::Unclear, _) => {
                "a counter fell, and nothing tells a wrap from a clear, so only the later snapshot counts"
            }
            (_, None) => "two snapshots with no time between them: give --interval to get rates",
            (trend, Some(seconds)) => {
                let mut interval = self.figures.clone();
                let rise = changes(&earlier.figures, &later.figures, seconds);
                for (field, value) in COUNTERS.iter().zip(rise.counters()) {
                    *field(&mut interval) = value;
                }
                interval.seconds_since_clear = Some(seconds);
                self.interval = Some(interval);
                if trend == Trend::Rose {
                    return;
                }
                "a counter fell while others rose, so it is taken to have wrapped once at 32 bits"
            }
        };
        self.notes.push(note.into());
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
        *value = value
            .zip(from)
            .and_then(|(to, from)| to.checked_sub(from).or_else(|| to.saturating_add(1 << 32).checked_sub(from)));
    }
    rise.bytes_in = rise.bytes_in.filter(|_| later.bytes_in >= earlier.bytes_in);
    rise.bytes_out = rise.bytes_out.filter(|_| later.bytes_out >= earlier.bytes_out);
    rise.seconds_since_clear = Some(seconds);
    rise
}
