//! Nodes joined by fibres, and the loop that runs them.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use crate::fabric::{Extender, Fabric, Switch};
use crate::fibre::{fibre, lead};
use crate::line::LineCoder;
use crate::{Blocked, NodeKind, Route, SimError, Station, Waveform};

/// Cycles that a station runs before it publishes its progress.
const BATCH: u64 = 512;
/// Shorter runs do not repay starting threads.
const MIN_THREADED_CYCLES: u64 = 4096;
/// On shorter fibres threads would spend their time waiting for each other.
const MIN_THREADED_LEAD: u64 = 256;
/// Cycles of waveform held in memory.
const WAVE_CHUNK: u64 = 1 << 14;
/// The register bus answers within a few cycles.
const BUS_PATIENCE: usize = 64;

/// A fibre pair between two ports, or from one port back to itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The ports' numbers. Equal numbers are a loopback.
    pub ends: [usize; 2],
    /// Cycles that light takes one way, up to [`MAX_DELAY`](Self::MAX_DELAY).
    pub delay: u64,
    /// Carries 8b/10b bits and not words.
    pub line_code: Option<LineCode>,
    /// The node at each end.
    pub kinds: [NodeKind; 2],
    /// Puts a model of a distance extender at each end, which answers up to this many frames before
    /// the far one has passed them on.
    pub extender_buffers: Option<u32>,
}

/// How a link's line code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LineCode {
    /// The chance that a bit is flipped, in either direction.
    pub bit_error_rate: f64,
    /// How much faster the second end's clock is than the first's, in parts per million. The
    /// faster one keeps the network's time.
    pub ppm: i32,
    /// Seeds the errors, the clocks' phase and the bit offset.
    pub seed: u64,
}

impl Link {
    /// The longest delay: 1000 km at 64GFC, and some to spare.
    pub const MAX_DELAY: u64 = 1 << 24;

    /// A link that carries words.
    pub fn new(first: usize, second: usize, delay: u64) -> Self {
        Self { ends: [first, second], delay, line_code: None, kinds: Default::default(), extender_buffers: None }
    }

    fn stations(&self, extenders: &mut Vec<Extender>) -> Result<Vec<(usize, Station)>, SimError> {
        if self.delay > Self::MAX_DELAY {
            return Err(SimError::TooLong(self.delay));
        }
        let [first, second] = self.ends;
        let station = |port: usize, peer, ends, sign: i32| {
            let coder = self.line_code.map(|line| {
                let slow_ppm = if port == peer { 0 } else { line.ppm.saturating_mul(sign).clamp(0, 500_000) as u32 };
                LineCoder::new(slow_ppm, line.seed ^ (port as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
            });
            let mut station =
                Station::new(self.kinds[usize::from(port != first)], ends, coder.transpose()?, peer, lead(self.delay))?;
            station.set_bit_error_rate(self.line_code.map_or(0.0, |line| line.bit_error_rate));
            Ok::<_, SimError>((port, station))
        };
        let there = fibre(self.delay);
        if let Some(buffers) = self.extender_buffers {
            if first == second || self.line_code.is_some() || self.kinds.contains(&NodeKind::Lanes) {
                return Err(SimError::Extenders);
            }
            let mut patch = |far| {
                let (out, home) = (fibre(0), fibre(0));
                extenders.push(Extender::new((home.0, out.1), far, buffers));
                (out.0, home.1)
            };
            let back = fibre(self.delay);
            let ends = (patch((there.0, back.1)), patch((back.0, there.1)));
            return Ok(vec![station(first, second, ends.0, 0)?, station(second, first, ends.1, 0)?]);
        }
        if first == second {
            return Ok(vec![station(first, first, there, 0)?]);
        }
        let back = fibre(self.delay);
        Ok(vec![station(first, second, (there.0, back.1), 1)?, station(second, first, (back.0, there.1), -1)?])
    }
}

/// The cycle that a station has reached, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Progress(AtomicU64);

/// Ports joined in pairs, all at one word rate.
///
/// A fibre's delay is lookahead: a port can run that many cycles before it needs a word that its
/// peer has not yet sent. So results do not depend on the number of threads.
pub struct Network {
    stations: Vec<Station>,
    progress: Vec<Progress>,
    threads: usize,
    cycle: u64,
    wave: Option<(Waveform, Range<u64>)>,
    fabric: Option<Fabric>,
}

impl Network {
    /// Powers up a node at each end of `links`. It runs on one thread until told otherwise.
    ///
    /// # Errors
    /// Unless the ports are numbered from 0 without a gap, and each is on exactly one link.
    pub fn new(links: &[Link]) -> Result<Self, SimError> {
        let mut ports: Vec<_> =
            links.iter().flat_map(|link| &link.ends[..if link.ends[0] == link.ends[1] { 1 } else { 2 }]).collect();
        ports.sort();
        if let Some((expected, &&port)) = ports.iter().enumerate().find(|(expected, port)| expected != **port) {
            return Err(SimError::Cabling(expected.min(port)));
        }
        let (mut stations, mut fabric) = (Vec::new(), Fabric::default());
        let in_step = links.iter().any(|link| link.extender_buffers.is_some() || link.kinds.contains(&NodeKind::Lanes));
        for link in links {
            stations.extend(link.stations(&mut fabric.extenders)?);
        }
        stations.sort_by_key(|(port, _)| *port);
        Ok(Self {
            progress: stations.iter().map(|_| Progress::default()).collect(),
            stations: stations.into_iter().map(|(_, station)| station).collect(),
            threads: 1,
            cycle: 0,
            wave: None,
            fabric: in_step.then_some(fabric),
        })
    }

    /// Joins the user streams of `ports` by a model of a store-and-forward switch, which drops a
    /// frame that has no route. The caller sets each port's `tx_from_user` and `rx_to_user`, and
    /// leaves its [`streams`](Station::streams) alone.
    ///
    /// # Errors
    /// If a port is missing, or a route leaves by another than these.
    pub fn add_switch(&mut self, ports: &[usize], routes: &[Route]) -> Result<(), SimError> {
        let switch = Switch::new(&self.stations, ports, routes)?;
        self.fabric.get_or_insert_default().switches.push(switch);
        Ok(())
    }

    /// The frames that wait in the inputs of switches.
    pub fn blocked(&self) -> impl Iterator<Item = Blocked> {
        self.fabric.iter().flat_map(|fabric| &fabric.switches).flat_map(Switch::blocked)
    }

    /// Sets the number of threads, up to one per port. `None` picks it from the cores and the fibres' lengths.
    pub fn set_threads(&mut self, threads: Option<NonZeroUsize>) {
        let automatic = || {
            let long_fibres = self.stations.iter().all(|station| station.lead >= MIN_THREADED_LEAD);
            thread::available_parallelism().ok().filter(|_| long_fibres)
        };
        self.threads = threads.or_else(automatic).map_or(1, NonZeroUsize::get).min(self.stations.len()).max(1);
    }

    /// The number of threads in use.
    pub fn threads(&self) -> usize {
        if self.fabric.is_some() { 1 } else { self.threads }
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
        self.wave.take().map(|(waveform, _)| waveform)
    }

    /// Runs every port for `cycles`.
    pub fn run(&mut self, cycles: u64) {
        let end = self.cycle.saturating_add(cycles);
        while let Some((_, window)) = self.wave.as_ref().filter(|(_, window)| self.cycle < end.min(window.end)) {
            let chunk = self.cycle.max(window.start)..window.end.min(end);
            self.advance(chunk.start.min(end));
            if chunk.is_empty() {
                break;
            }
            self.advance_recording(chunk.end.min(chunk.start + WAVE_CHUNK));
        }
        self.advance(end);
    }

    fn advance_recording(&mut self, end: u64) {
        let chunk = self.cycle..end;
        self.stations.iter_mut().for_each(|station| station.set_window(chunk.clone()));
        self.advance(end);
        if let Some((waveform, _)) = &mut self.wave {
            for (index, cycle) in chunk.enumerate() {
                waveform.add(cycle, self.stations.iter().map(|station| station.samples()[index]));
            }
        }
        self.stations.iter_mut().for_each(Station::clear_samples);
    }

    fn advance(&mut self, end: u64) {
        let progress = &self.progress[..];
        if let Some(fabric) = &mut self.fabric {
            (self.cycle..end).for_each(|cycle| fabric.step(&mut self.stations, cycle));
        } else if self.threads == 1 || end - self.cycle < MIN_THREADED_CYCLES {
            work(&mut self.stations, 0, progress, end);
        } else {
            let share = self.stations.len().div_ceil(self.threads);
            let (own, others) = self.stations.split_at_mut(share);
            thread::scope(|scope| {
                for (index, stations) in others.chunks_mut(share).enumerate() {
                    scope.spawn(move || work(stations, (index + 1) * share, progress, end));
                }
                work(own, 0, progress, end);
            });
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
        station.node.begin_access(offset, value);
        let edges = station.edges();
        for _ in 0..BUS_PATIENCE {
            self.run(1);
            let station = &mut self.stations[port];
            if station.edges() > edges {
                station.node.end_strobe();
                if let Some(answer) = station.node.answer() {
                    return Ok(answer);
                }
            }
        }
        Err(silent)
    }
}

/// Lets the other threads finish if this one panics, so that the panic is seen and not a hang.
struct Release<'a>(&'a [Progress]);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.iter().for_each(|progress| progress.0.store(u64::MAX / 2, Ordering::Release));
        }
    }
}

/// Takes `stations`, whose numbers start at `first`, to cycle `end`.
fn work(stations: &mut [Station], first: usize, progress: &[Progress], end: u64) {
    /// After this many idle looks, the peer's thread has probably lost its core.
    const SPINS: u32 = 200;
    let own = Release(&progress[first..first + stations.len()]);
    let mut idle = 0;
    loop {
        let (mut moved, mut finished) = (false, true);
        for (station, published) in stations.iter_mut().zip(own.0) {
            let heard = progress[station.peer].0.load(Ordering::Acquire);
            let limit = end.min(heard + station.lead).min(station.cycle + BATCH);
            if limit > station.cycle {
                station.run_until(limit);
                published.0.store(limit, Ordering::Release);
                moved = true;
            }
            finished &= station.cycle == end;
        }
        if finished {
            return;
        }
        idle = if moved { 0 } else { SPINS.min(idle + 1) };
        match idle {
            0 => {}
            SPINS => thread::yield_now(),
            _ => std::hint::spin_loop(),
        }
    }
}
