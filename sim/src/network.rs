//! Nodes joined by fibres, switches and extenders.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::thread;
use std::time::Instant;

use crate::extender::Extender;
use crate::fibre::{fibre, lead};
use crate::line::LineCoder;
use crate::pace::Pace;
use crate::schedule::{Element, work};
use crate::survey::{AUDIT_CYCLES, Audit};
use crate::switch::Switch;
use crate::{Blocked, Gateware, Gear, Link, Node, NodeKind, Route, SimError, Station, Survey, Waveform};

/// Shorter runs do not repay starting threads.
const MIN_THREADED_CYCLES: u64 = 4096;
/// On shorter fibres threads would spend their time waiting for each other.
const MIN_THREADED_LEAD: u64 = 256;
/// Cycles of waveform held in memory.
const WAVE_CHUNK: u64 = 1 << 12;
/// Cycles that run before a leap, so that what the caller has changed takes effect, and after it, so that the
/// monitors and the survey look again.
const RUN_UP_CYCLES: u64 = 256;
const SHORTEST_LEAP: u64 = 4 * RUN_UP_CYCLES;
/// The most cycles between two looks for a leap.
const STRIDE_CYCLES: u64 = 1 << 18;
/// [`Network::run_until_stirred`] looks this often.
const STIR_CYCLES: u64 = 16;
/// The register bus answers within a few cycles.
const BUS_PATIENCE: u64 = 64;

/// Ports joined in pairs. A cycle is the time of a word on the fastest link.
///
/// A fibre's delay is lookahead: a port can run that many cycles before it needs a word that its
/// peer has not yet sent. So results do not depend on the number of threads.
pub struct Network {
    stations: Vec<Station>,
    extenders: Vec<(Extender, Gear)>,
    switches: Vec<Switch>,
    /// Those three, in that order.
    elements: Vec<Element>,
    /// All but the stations that a switch runs.
    scheduled: Vec<usize>,
    threads: usize,
    /// Unless the number of threads was given.
    pace: Option<Pace>,
    cycle: u64,
    wave: Option<(Waveform, Range<u64>)>,
    survey: Option<Survey>,
}

impl Network {
    /// Powers up our gateware at each end of `links`. It runs on one thread until told otherwise.
    ///
    /// # Errors
    /// Unless the ports are numbered from 0 without a gap, and each is on exactly one link.
    pub fn new(links: &[Link]) -> Result<Self, SimError> {
        Self::with_nodes(links, |_, kind| Ok(Box::new(Gateware::new(kind)?)))
    }

    /// The same, with the node that `node` makes from each port's number and kind.
    ///
    /// # Errors
    /// As [`new`](Self::new), or those of `node`.
    pub fn with_nodes(
        links: &[Link],
        mut node: impl FnMut(usize, NodeKind) -> Result<Box<dyn Node>, SimError>,
    ) -> Result<Self, SimError> {
        let sides = |link: &Link| if link.ends[0] == link.ends[1] { 1 } else { 2 };
        let mut ports: Vec<_> = links.iter().flat_map(|link| &link.ends[..sides(link)]).collect();
        ports.sort();
        if let Some((expected, &&port)) = ports.iter().enumerate().find(|(expected, port)| expected != **port) {
            return Err(SimError::Cabling(expected.min(port)));
        }
        let (mut stations, mut extenders, mut leads) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for link in links {
            if link.delay > Link::MAX_DELAY {
                return Err(SimError::TooLong(link.delay));
            }
            let has_lanes = link.kinds.iter().any(|kind| kind.spec().lanes.is_some());
            let is_plain = sides(link) == 2 && link.line_code.is_none() && !has_lanes;
            if link.extender_buffers.is_some() && !is_plain {
                return Err(SimError::Extenders);
            }
            let (outgoing, incoming): (Vec<_>, Vec<_>) = (0..sides(link)).map(|_| fibre(link.delay)).unzip();
            let lead = |delay| link.gear.cycles(lead(delay));
            let first_extender = ports.len() + extenders.len();
            for (side, mut ends) in outgoing.into_iter().zip(incoming.into_iter().rev()).enumerate() {
                let (port, peer) = (link.ends[side], link.ends[1 - side]);
                leads.insert(port, vec![(peer, lead(link.delay))]);
                if let Some(buffers) = link.extender_buffers {
                    let (out, home) = (fibre(0), fibre(0));
                    extenders.push((Extender::new((home.0, out.1), ends, buffers), link.gear));
                    ends = (out.0, home.1);
                    leads.insert(port, vec![(first_extender + side, lead(0))]);
                    leads.insert(
                        first_extender + side,
                        vec![(port, lead(0)), (first_extender + 1 - side, lead(link.delay))],
                    );
                }
                let coder = link.line_code.map(|line| {
                    let slow_ppm =
                        if port == peer { 0 } else { line.ppm.saturating_mul([1, -1][side]).clamp(0, 500_000) };
                    let seed = line.seed ^ (port as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                    LineCoder::new(link.kinds[side].width(), line.scrambling, slow_ppm as u32, seed)
                });
                let delay = link.extender_buffers.is_none().then_some(link.delay);
                let node = node(port, link.kinds[side])?;
                let mut station = Station::new(node, ends, coder.transpose()?, peer, delay, link.gear);
                station.set_bit_error_rate(link.line_code.map_or(0.0, |line| line.bit_error_rate));
                station.set_leaping(true);
                stations.insert(port, station);
            }
        }
        Ok(Self {
            stations: stations.into_values().collect(),
            extenders,
            switches: Vec::new(),
            scheduled: leads.keys().copied().collect(),
            elements: leads.into_values().map(|leads| Element::at(0, leads)).collect(),
            threads: 1,
            pace: None,
            cycle: 0,
            wave: None,
            survey: None,
        })
    }

    /// Joins the user streams of `ports` by a model of a switch, which drops a frame that has no route.
    /// The caller sets each port's `tx_from_user` and `rx_to_user`, and leaves its
    /// [`streams`](Station::streams) alone.
    ///
    /// # Errors
    /// If a port is missing, or a route leaves by another than these.
    pub fn add_switch(&mut self, ports: &[usize], routes: &[Route]) -> Result<(), SimError> {
        self.switches.push(Switch::new(&self.stations, ports, routes)?);
        // They must keep in step, and as one element they run many cycles while they are in the processor's cache.
        let leads = ports.iter().flat_map(|&port| std::mem::take(&mut self.elements[port].leads)).collect();
        let switch = self.elements.len();
        self.elements.push(Element::at(self.cycle, leads));
        let heard = self.elements.iter_mut().flat_map(|element| &mut element.leads);
        heard.filter(|(other, _)| ports.contains(other)).for_each(|(other, _)| *other = switch);
        self.scheduled.retain(|number| !ports.contains(number));
        self.scheduled.push(switch);
        Ok(())
    }

    /// The frames that wait in the inputs of switches.
    pub fn blocked(&self) -> impl Iterator<Item = Blocked> {
        self.switches.iter().flat_map(Switch::blocked)
    }

    /// For the ports of a switch's input and output, the cycles for which frames at one have waited for the other.
    pub fn blocked_cycles(&self) -> BTreeMap<(usize, usize), u64> {
        let mut all: BTreeMap<_, _> = self.switches.iter().flat_map(|switch| switch.waited().clone()).collect();
        self.blocked().for_each(|it| *all.entry((it.input.port, it.output.port)).or_default() += self.cycle - it.since);
        all
    }

    /// What audits across the ports have found. The first call starts them.
    pub fn survey(&mut self) -> &Survey {
        self.survey.get_or_insert_default()
    }

    /// Whether every node can go on.
    ///
    /// # Errors
    /// With the first that cannot.
    pub fn check(&self) -> Result<(), SimError> {
        let failure = |(port, station): (_, &Station)| Some(SimError::NodeFailed(port, station.node.failure()?));
        self.stations.iter().enumerate().find_map(failure).map_or(Ok(()), Err)
    }

    /// Sets the number of threads, up to one per port. `None` picks it from the cores and the fibres' lengths,
    /// and goes back to one for as long as that is quicker.
    pub fn set_threads(&mut self, threads: Option<NonZeroUsize>) {
        let automatic = || {
            let long_fibres = self.elements.iter().flat_map(|it| &it.leads).all(|it| it.1 >= MIN_THREADED_LEAD);
            thread::available_parallelism().ok().filter(|_| long_fibres)
        };
        self.pace = threads.is_none().then(Pace::default);
        self.threads = threads.or_else(automatic).map_or(1, NonZeroUsize::get).min(self.stations.len()).max(1);
    }

    /// With false, idle time too is simulated cycle by cycle. That changes nothing but the time taken.
    pub fn set_leaping(&mut self, leaps: bool) {
        self.stations.iter_mut().for_each(|station| station.set_leaping(leaps));
    }

    /// The cycles for which the busiest node has had to run, as of each one's last register access.
    pub fn cycles_simulated(&self) -> u64 {
        self.cycle - self.stations.iter().map(|it| it.gear().cycles(it.node.leapt())).min().unwrap_or(0)
    }

    /// The number of threads in use.
    pub fn threads(&self) -> usize {
        if self.elements.len() > self.stations.len() { 1 } else { self.threads }
    }

    /// Cycles since power-up.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// Every port, by number.
    pub fn ports(&self) -> &[Station] {
        &self.stations
    }

    /// Every port, by number.
    pub fn ports_mut(&mut self) -> &mut [Station] {
        &mut self.stations
    }

    /// Writes the cycles of `window` that are still to come to `waveform`, which needs a scope per port.
    pub fn record(&mut self, waveform: Waveform, window: Range<u64>) {
        self.wave = Some((waveform, 0..0));
        self.set_wave_window(window);
    }

    /// Moves the window of the waveform being recorded.
    pub fn set_wave_window(&mut self, window: Range<u64>) {
        if let Some((_, current)) = &mut self.wave {
            *current = window;
        }
    }

    /// Stops recording, and hands the waveform back to be finished.
    pub fn take_waveform(&mut self) -> Option<Waveform> {
        let (mut waveform, _) = self.wave.take()?;
        // Some viewers cannot open a file with no values.
        if waveform.is_empty() {
            waveform.add(self.cycle, self.stations.iter_mut().map(Station::sample).collect::<Vec<_>>().iter());
        }
        Some(waveform)
    }

    /// Runs every port for `cycles`.
    pub fn run(&mut self, cycles: u64) {
        let end = self.cycle.saturating_add(cycles);
        let mut earliest_leap = self.cycle + RUN_UP_CYCLES;
        while self.cycle < end {
            let slack = if end - self.cycle > SHORTEST_LEAP { self.slack().min(end - self.cycle) } else { 0 };
            if slack > SHORTEST_LEAP && self.cycle >= earliest_leap {
                self.leap(slack - RUN_UP_CYCLES);
                earliest_leap = self.cycle + RUN_UP_CYCLES;
            }
            let (start, window) = (self.cycle, self.wave.as_ref().map_or(0..0, |(_, window)| window.clone()));
            let records = window.contains(&start);
            let stops = [
                Some(if slack > SHORTEST_LEAP { earliest_leap } else { start + STRIDE_CYCLES }),
                records.then(|| window.end.min(start + WAVE_CHUNK)),
                (start < window.start).then_some(window.start),
                self.survey.is_some().then(|| (start + 1).next_multiple_of(AUDIT_CYCLES)),
            ];
            self.advance(stops.into_iter().flatten().fold(end, u64::min), records);
            if let Some((waveform, _)) = self.wave.as_mut().filter(|_| records) {
                for (index, cycle) in (start..self.cycle).enumerate() {
                    waveform.add(cycle, self.stations.iter().map(|station| &station.samples[index]));
                }
                self.stations.iter_mut().for_each(|station| station.samples.clear());
            }
            if let Some(survey) = self.survey.as_mut().filter(|_| self.cycle.is_multiple_of(AUDIT_CYCLES)) {
                let blocked = self.switches.iter().flat_map(Switch::blocked).map(|it| (it.input, it)).collect();
                Audit { cycle: self.cycle, stations: &self.stations, blocked }.add_to(survey);
            }
        }
    }

    /// Runs for `cycles`, or until a moment after some port's word or status has changed. Returns whether one has.
    pub fn run_until_stirred(&mut self, cycles: u64) -> bool {
        let look = |station: &Station| (station.last_stirred(), station.status());
        let (before, end) = (self.stations.iter().map(look).collect::<Vec<_>>(), self.cycle.saturating_add(cycles));
        while self.cycle < end {
            self.run(self.slack().max(STIR_CYCLES).min(end - self.cycle));
            if !self.stations.iter().map(look).eq(before.iter().copied()) {
                return true;
            }
        }
        false
    }

    /// The cycles in which nothing can happen anywhere, nor be added to the waveform.
    pub fn slack(&self) -> u64 {
        let unrecorded = match &self.wave {
            Some((_, window)) if self.cycle < window.start => window.start - self.cycle,
            Some((waveform, window)) if self.cycle < window.end && !waveform.is_resting() => 0,
            Some((_, window)) if self.cycle < window.end => window.end - self.cycle,
            _ => u64::MAX,
        };
        let least =
            self.stations.iter().try_fold(unrecorded, |least, it| Some(least.min(it.slack())).filter(|&it| it > 0));
        least.filter(|_| self.extenders.iter().all(|it| it.0.is_steady())).unwrap_or(0) / STIR_CYCLES * STIR_CYCLES
    }

    fn leap(&mut self, cycles: u64) {
        self.stations.iter_mut().for_each(|station| station.rest(self.cycle + cycles));
        self.elements.iter_mut().for_each(|element| element.rest(cycles));
        if let Some((waveform, _)) = self.wave.as_mut().filter(|(_, window)| window.contains(&self.cycle)) {
            waveform.rest(cycles);
        }
        self.cycle += cycles;
    }

    fn advance(&mut self, end: u64, records: bool) {
        let most = if end - self.cycle < MIN_THREADED_CYCLES { 1 } else { self.threads() };
        let began = (most > 1).then(Instant::now);
        let threads = if self.pace.as_ref().is_none_or(|pace| pace.allows_threads(self.cycle)) { most } else { 1 };
        let Self { stations, extenders, switches, elements, scheduled, .. } = self;
        let (elements, ports) = (&elements[..], stations.len());
        if threads == 1 {
            work(elements, scheduled, end, |number, cycles| match number.checked_sub(ports) {
                None => stations[number].run(cycles, records),
                Some(at) if at < extenders.len() => {
                    let (extender, gear) = &mut extenders[at];
                    (gear.words(cycles.start)..gear.words(cycles.end)).for_each(|_| extender.step());
                }
                Some(at) => switches[at - extenders.len()].run(stations, cycles, records),
            });
        } else {
            let share = ports.div_ceil(threads);
            let run = |first: usize, own: &mut [Station]| {
                work(elements, &scheduled[first..first + own.len()], end, |number, cycles| {
                    own[number - first].run(cycles, records)
                });
            };
            let (own, others) = stations.split_at_mut(share);
            thread::scope(|scope| {
                for (index, stations) in others.chunks_mut(share).enumerate() {
                    scope.spawn(move || run((index + 1) * share, stations));
                }
                run(0, own);
            });
        }
        if let Some((pace, began)) = self.pace.as_mut().zip(began) {
            pace.note(self.cycle..end, began.elapsed());
        }
        self.cycle = end;
    }

    /// Reads a register of one port, while the whole network runs for the few cycles that takes.
    ///
    /// # Errors
    /// If there is no such port, or it does not answer.
    pub fn read(&mut self, port: usize, offset: u16) -> Result<u32, SimError> {
        self.access(port, offset, None)
    }

    /// Writes a register of one port, while the whole network runs for the few cycles that takes.
    ///
    /// # Errors
    /// If there is no such port, or it does not answer.
    pub fn write(&mut self, port: usize, offset: u16, value: u32) -> Result<(), SimError> {
        self.access(port, offset, Some(value))?;
        self.stations[port].note_write(offset, value);
        Ok(())
    }

    fn access(&mut self, port: usize, offset: u16, value: Option<u32>) -> Result<u32, SimError> {
        let silent = SimError::NoAnswer { port, offset };
        let Some(station) = self.stations.get_mut(port) else { return Err(silent) };
        station.node.request(offset, value);
        let answer = (0..station.gear().cycles(BUS_PATIENCE)).find_map(|_| {
            self.run(1);
            self.stations[port].node.answer()
        });
        answer.ok_or_else(|| self.check().err().unwrap_or(silent))
    }
}
