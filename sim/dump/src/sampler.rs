//! Turns changes into cycles, as a flip-flop would: it takes each value from just before the clock's edge.

use std::ops::ControlFlow;

use crate::{Header, Probe};

/// What the probes held at an edge of the clock.
pub struct Cycle<'a> {
    /// In the dump's units.
    pub time: u64,
    /// `None` where any bit is X or Z, or there is no probe.
    pub values: &'a [Option<u64>],
    /// The cycles that it stands for. Our own simulator stops drawing its clock while nothing changes.
    pub count: u64,
    /// Cycles before it are missing, as after `$dumpoff` or between an analyser's windows.
    pub follows_gap: bool,
}

/// Carries bits of a source to a probe.
#[derive(Clone, Copy)]
struct Tap {
    source: usize,
    from: u32,
    probe: usize,
    to: u32,
    width: u32,
}

#[derive(Clone, Copy)]
struct Held {
    bits: u64,
    unknown: u64,
    inversion: u64,
}

impl Held {
    fn value(&self) -> Option<u64> {
        (self.unknown == 0).then_some(self.bits ^ self.inversion)
    }
}

fn ones(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width.min(64)).unwrap_or(0)
}

pub(crate) struct Sampler<'a> {
    /// In order of source.
    taps: Vec<Tap>,
    /// Each probe, and last the clock.
    now: Vec<Held>,
    before: Vec<Option<u64>>,
    has_clock: bool,
    leaves_out_cycles: bool,
    time: u64,
    /// The times of the first and the last edge, and the cycles between them.
    edges: Option<(u64, u64, u64)>,
    follows_gap: bool,
    take: &'a mut dyn FnMut(&Cycle) -> ControlFlow<()>,
    pub has_had_enough: bool,
    /// Those of the probed signals.
    pub names: Vec<&'a str>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        header: &'a Header,
        clock: Option<Probe>,
        probes: &[Option<Probe>],
        take: &'a mut dyn FnMut(&Cycle) -> ControlFlow<()>,
    ) -> Self {
        let (mut taps, mut now) = (Vec::new(), Vec::new());
        for (place, probe) in probes.iter().chain([&clock]).enumerate() {
            let mask = probe.map_or(1, |probe| ones(probe.width));
            now.push(Held { bits: 0, unknown: mask, inversion: probe.filter(|it| it.inverted).map_or(0, |_| mask) });
            let Some(Probe { signal, low, width, .. }) = *probe else { continue };
            let mut start = 0_u32;
            for piece in &header.signals[signal].pieces {
                let next = start.saturating_add(piece.width);
                let (first, end) = (low.max(start), low.saturating_add(width.min(64)).min(next));
                if first < end {
                    let (source, from, to) = (piece.source, first - start, first - low);
                    taps.push(Tap { source, from, probe: place, to, width: end - first });
                }
                start = next;
            }
        }
        taps.sort_by_key(|tap| tap.source);
        Self {
            taps,
            before: vec![None; now.len()],
            now,
            has_clock: clock.is_some(),
            leaves_out_cycles: header.is_ours,
            time: 0,
            edges: None,
            follows_gap: false,
            take,
            has_had_enough: false,
            names: probes.iter().chain([&clock]).flatten().map(|probe| &*header.signals[probe.signal].name).collect(),
        }
    }

    /// The sources whose changes it needs.
    pub fn sources(&self) -> Vec<usize> {
        let mut sources: Vec<_> = self.taps.iter().map(|tap| tap.source).collect();
        sources.dedup();
        sources
    }

    /// `bit` gives each bit of the source's new value, counted from the right.
    #[inline]
    pub fn change(&mut self, time: u64, source: usize, bit: impl Fn(u32) -> Option<bool>) {
        if time != self.time {
            self.end_step();
            self.time = time;
        }
        let first = self.taps.partition_point(|tap| tap.source < source);
        for tap in self.taps[first..].iter().take_while(|tap| tap.source == source) {
            let (mut bits, mut unknown) = (0, 0);
            for place in 0..tap.width {
                let level = bit(tap.from + place);
                bits |= u64::from(level == Some(true)) << place;
                unknown |= u64::from(level.is_none()) << place;
            }
            let (held, kept) = (&mut self.now[tap.probe], !(ones(tap.width) << tap.to));
            held.bits = held.bits & kept | bits << tap.to;
            held.unknown = held.unknown & kept | unknown << tap.to;
        }
    }

    /// What comes next does not follow on from what came so far.
    pub fn note_gap(&mut self) {
        self.follows_gap = self.edges.is_some();
    }

    /// Ends a row of a table, which with no clock is a cycle.
    pub fn end_row(&mut self) {
        self.end_step();
        if !self.has_clock {
            self.emit();
        }
    }

    /// Ends the changes of one instant.
    pub fn end_step(&mut self) {
        let clock = self.now.len() - 1;
        match (self.before[clock], self.now[clock].value()) {
            (Some(0), Some(1)) => self.emit(),
            (Some(_), None) => self.follows_gap = self.edges.is_some(),
            _ => {}
        }
        self.before.iter_mut().zip(&self.now).for_each(|(before, now)| *before = now.value());
    }

    fn emit(&mut self) {
        let (first, last, cycles) = self.edges.unwrap_or((self.time, self.time, 0));
        let mut count = 1;
        if self.leaves_out_cycles && last > first {
            let period = (last - first) as f64 / cycles as f64;
            count = ((self.time.saturating_sub(last) as f64 / period).round() as u64).clamp(1, 1 << 40);
        }
        self.edges = Some((first, self.time, self.edges.map_or(0, |_| cycles.saturating_add(count))));
        let (values, follows_gap) = (&self.before[..self.now.len() - 1], std::mem::take(&mut self.follows_gap));
        if !self.has_had_enough {
            self.has_had_enough = (self.take)(&Cycle { time: self.time, values, count, follows_gap }).is_break();
        }
    }
}
