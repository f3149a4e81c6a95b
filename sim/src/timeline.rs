//! A port's credit, buffers and signals against time, in bounded memory.

use crate::sample::Sample;
use crate::word::Meaning;

/// When this many slices are full, neighbours are joined.
const MAX_SLICES: usize = 1024;
/// Enough for one round of the most credits that a port gives, both ways.
const MAX_EVENTS: usize = 1 << 16;

/// What a figure did during a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// Its lowest.
    pub low: u32,
    /// Its highest.
    pub high: u32,
    /// Its value at the end.
    pub last: u32,
}

impl Level {
    fn at(value: u32) -> Self {
        Self { low: value, high: value, last: value }
    }

    fn then(self, next: Self) -> Self {
        Self { low: self.low.min(next.low), high: self.high.max(next.high), last: next.last }
    }
}

/// A stretch of one port's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// Transmit credit remaining.
    pub credits: Level,
    /// Receive buffers in use, or under pause bytes.
    pub buffers: Level,
    /// A BB_SCs arrived.
    pub bb_scs: bool,
    /// A BB_SCr arrived.
    pub bb_scr: bool,
    /// An invalid word arrived while the link was up.
    pub damage: bool,
    /// The link was down, or being reset.
    pub down: bool,
}

impl Slice {
    fn then(self, next: Self) -> Self {
        Self {
            credits: self.credits.then(next.credits),
            buffers: self.buffers.then(next.buffers),
            bb_scs: self.bb_scs | next.bb_scs,
            bb_scr: self.bb_scr | next.bb_scr,
            damage: self.damage | next.damage,
            down: self.down | next.down,
        }
    }
}

/// A word of the credit loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// The start of a frame.
    Sof,
    /// Its end.
    Eof,
    /// R_RDY.
    Rrdy,
    /// BB_SCs.
    BbScs,
    /// BB_SCr.
    BbScr,
}

impl Signal {
    fn of(meaning: Meaning) -> Option<Self> {
        Some(match meaning {
            Meaning::Sof => Self::Sof,
            Meaning::Eof { .. } => Self::Eof,
            Meaning::Rrdy => Self::Rrdy,
            Meaning::BbScs => Self::BbScs,
            Meaning::BbScr => Self::BbScr,
            _ => return None,
        })
    }
}

/// Something that a port did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// It sent this.
    Sent(Signal),
    /// It sent this, and its fault injector spoiled it.
    Lost(Signal),
    /// Its transmit credit became this.
    Credits(u32),
}

/// The whole of a port's run in at most 1024 slices, and its first events to the cycle.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    start: u64,
    slice_shift: u32,
    slices: Vec<Slice>,
    events: Vec<(u64, Event)>,
    /// The last signal that went into the fault injector.
    meant: Option<Signal>,
}

impl Timeline {
    pub(crate) fn starting_at(start: u64) -> Self {
        Self { start, ..Self::default() }
    }

    pub(crate) fn add(&mut self, cycle: u64, sample: &Sample) {
        let (cycle, status, arrived) = (cycle - self.start, sample.status, sample.received.meaning());
        if self.events.len() < MAX_EVENTS {
            self.add_events(cycle, sample);
        }
        let now = Slice {
            credits: Level::at(status.tx_credit_remaining),
            buffers: Level::at(status.pause.map_or(status.buffers_used, |it| it.buffered_bytes)),
            bb_scs: arrived == Meaning::BbScs,
            bb_scr: arrived == Meaning::BbScr,
            damage: arrived == Meaning::Invalid && status.link_up,
            down: !status.link_up,
        };
        self.add_slice(cycle, now);
    }

    fn add_slice(&mut self, cycle: u64, now: Slice) {
        while cycle >> self.slice_shift >= MAX_SLICES as u64 {
            self.slices = self.slices.chunks(2).map(|pair| pair[0].then(pair[pair.len() - 1])).collect();
            self.slice_shift += 1;
        }
        // A leap or a slow clock skips cycles, and so perhaps whole slices.
        let index = (cycle >> self.slice_shift) as usize;
        self.slices.resize(index + 1, now);
        self.slices[index] = self.slices[index].then(now);
    }

    /// Takes one cycle of a credit engine that has no line, and which of BB_SCs and BB_SCr reach it then.
    #[doc(hidden)]
    pub fn add_engine(&mut self, cycle: u64, [credits, buffers]: [u32; 2], [bb_scs, bb_scr]: [bool; 2], down: bool) {
        let (credits, buffers) = (Level::at(credits), Level::at(buffers));
        self.add_slice(cycle, Slice { credits, buffers, bb_scs, bb_scr, damage: false, down });
    }

    fn add_events(&mut self, cycle: u64, sample: &Sample) {
        self.meant = Signal::of(sample.tapped.meaning()).or(self.meant);
        let on_the_wire = match sample.sent.meaning() {
            Meaning::Invalid => self.meant.map(Event::Lost),
            meaning => Signal::of(meaning).map(Event::Sent),
        };
        let credits = sample.status.tx_credit_remaining;
        let changed = self.slices.last().is_none_or(|slice| slice.credits.last != credits);
        let events = on_the_wire.into_iter().chain(changed.then_some(Event::Credits(credits)));
        self.events.extend(events.map(|event| (cycle, event)));
    }

    /// The cycles in each slice.
    pub fn slice_cycles(&self) -> u64 {
        1 << self.slice_shift
    }

    /// The slices, from the start.
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The first events, each with its cycle from the start.
    pub fn events(&self) -> &[(u64, Event)] {
        &self.events
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Word;

    #[test]
    fn a_long_run_stays_small_and_keeps_a_dip_of_one_cycle() {
        let mut timeline = Timeline::starting_at(7);
        for cycle in 0..100_000 {
            let mut sample = Sample { sent: Word::named("R_RDY"), ..Sample::default() };
            sample.status.tx_credit_remaining = if cycle == 777 { 0 } else { 5 };
            timeline.add(7 + cycle, &sample);
        }
        assert!(timeline.slices().len() <= MAX_SLICES && timeline.events().len() <= MAX_EVENTS + 1);
        let dips: Vec<_> = (0..).zip(timeline.slices()).filter(|(_, slice)| slice.credits.low == 0).collect();
        assert_eq!(dips.len(), 1);
        assert_eq!(dips[0].0, 777 / timeline.slice_cycles());
    }
}
