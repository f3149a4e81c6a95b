//! Scenarios in the simulator.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bbcredit_hdl::registers::{FIRST_PORT_BASE, PORT_WINDOW};
use bbcredit_sim::{Frame, LineCode, Network, Station};

use super::golden::Mark;
use super::recording::Recording;
use super::rig::Rig;
use super::runner::Runner;
use super::{LineReport, Moment, Outcome, Progress, RunError, Scenario, ScenarioFile, Violation, Wave, find_files};
use crate::driver::{Bus, BusError, Driver, PortId};
use crate::units::{Speed, TimeSpan};

/// How to simulate, and what to record. None of it changes the result.
#[derive(Default)]
#[non_exhaustive]
pub struct SimOptions {
    /// `None` picks the number from the cores and the fibre's length.
    pub threads: Option<NonZeroUsize>,
    /// A waveform to write.
    pub wave: Option<Wave>,
    /// A pcap file for the frames that `a`'s peer delivers as good.
    pub pcap: Option<PathBuf>,
    /// A pcapng file for every frame on the wire, both ways, login included.
    pub wire_pcap: Option<PathBuf>,
    /// An SVG file for `a`'s credit and its peer's buffer fill against time.
    pub plot: Option<PathBuf>,
    /// An SVG file for a timing diagram of `a`'s first frames and their answers.
    pub diagram: Option<PathBuf>,
    /// Called a few times a second.
    pub progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
}

struct Simulator {
    network: Network,
    speed: Speed,
    recording: Recording,
    traffic_start: Option<u64>,
}

fn locate(address: u16) -> Result<(usize, u16), BusError> {
    let place = address.checked_sub(FIRST_PORT_BASE).ok_or(BusError::NoAnswer { address })?;
    Ok(((place / PORT_WINDOW).into(), place % PORT_WINDOW))
}

impl Bus for Simulator {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        let (port, first) = locate(address)?;
        for (value, offset) in values.iter_mut().zip(first..) {
            *value = self.network.read(port, offset).map_err(BusError::transport)?;
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let (port, offset) = locate(address)?;
        self.network.write(port, offset, value).map_err(BusError::transport)
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.network.run(self.speed.cycles(span).max(1));
        Ok(())
    }
}

impl Simulator {
    fn station(&mut self, port: PortId) -> &mut Station {
        &mut self.network.ports_mut()[port.index()]
    }
}

impl Rig for Simulator {
    fn clock(&self) -> Option<TimeSpan> {
        Some(self.speed.time(self.network.cycle()))
    }

    fn begin(&mut self) {
        self.traffic_start = Some(self.network.cycle());
        self.network.ports_mut().iter_mut().for_each(Station::start_measuring);
        self.recording.traffic_starts(&mut self.network);
    }

    fn flush(&mut self) -> Result<(), RunError> {
        Ok(self.recording.flush(&mut self.network)?)
    }

    fn set_plugged(&mut self, port: PortId, plugged: bool) -> Result<(), RunError> {
        self.station(port).set_plugged(plugged);
        Ok(())
    }

    fn set_bit_error_rate(&mut self, port: PortId, rate: f64) {
        self.station(port).set_bit_error_rate(rate);
    }

    fn feed(&mut self, port: PortId, frames: Vec<Vec<u8>>) {
        let streams = self.station(port).streams();
        frames.into_iter().for_each(|frame| streams.send(Frame::from_bytes(&frame)));
    }

    fn unfed(&mut self, port: PortId) -> usize {
        self.station(port).streams().waiting()
    }

    fn utilization(&self, port: PortId, until_now: bool) -> Option<f64> {
        let usage = self.network.ports()[port.index()].monitor().usage();
        let end = if until_now { self.network.cycle() } else { usage.busy_until };
        let first = usage.first_sof.filter(|&first| first < end && self.traffic_start.is_some());
        Some(first.map_or(0.0, |first| (usage.busy_cycles as f64 / (end - first) as f64).min(1.0)))
    }

    fn line(&self, port: PortId) -> Option<LineReport> {
        let counts = self.network.ports()[port.index()].line_counts()?;
        Some(LineReport {
            bit_errors: counts.bit_errors,
            words_added: counts.words_added,
            words_dropped: counts.words_dropped,
        })
    }

    fn conclude(&mut self, outcome: &mut Outcome) -> Result<(), RunError> {
        outcome.cycles = self.network.cycle();
        outcome.traffic_start_cycle = self.traffic_start.unwrap_or(outcome.cycles);
        let mut digest = 0_u64;
        for (port, station) in PortId::all().zip(self.network.ports()) {
            digest = digest.rotate_left(21) ^ station.trace().digest();
            outcome.marks.extend(station.trace().marks().iter().map(|mark| {
                let (number, cycle, word) = (mark.number, mark.cycle, mark.word.to_string());
                Mark { port, number, cycle, word, digest: (mark.digest >> 32) as u32 }
            }));
            let kept = station.monitor().violations();
            outcome.violations.extend(kept.iter().map(|violation| describe(port, violation)));
            if let more @ 1.. = station.monitor().violation_count() - kept.len() as u64 {
                outcome.notes.push(format!("Port {port} broke rules {more} more times than are listed."));
            }
        }
        outcome.digest = Some(format!("{digest:016x}"));
        outcome.violations.sort_by_key(|violation| violation.cycle.unwrap_or(u64::MAX));
        outcome.notes.extend(self.recording.finish(&mut self.network, outcome.traffic_start_cycle)?);
        Ok(())
    }
}

impl Moment {
    pub(super) fn of(moment: &bbcredit_sim::Moment) -> Self {
        Self { cycle: moment.cycle, sent: moment.sent.to_string(), received: moment.received.to_string() }
    }
}

fn describe(port: PortId, violation: &bbcredit_sim::Violation) -> Violation {
    let words = violation.words.iter().map(Moment::of);
    let (cycle, rule, detail) = (Some(violation.cycle), violation.rule.name(), violation.detail.clone());
    Violation { port, cycle, rule, detail, words: words.collect() }
}

impl Scenario {
    /// Runs the scenario on the Verilated gateware.
    ///
    /// # Errors
    /// If the scenario is not valid, or a file cannot be read or written.
    pub fn simulate(&self, options: &SimOptions) -> Result<Outcome, RunError> {
        self.validate()?;
        let speed = self.link.speed();
        let mut link =
            bbcredit_sim::Link::new(0, self.peer(PortId::A).index(), speed.cycles(self.link.distance().one_way()));
        if self.is_coded() {
            let line = link.line_code.insert(LineCode::default());
            (line.bit_error_rate, line.ppm, line.seed) =
                (self.link.ber.unwrap_or(0.0), self.link.ppm.unwrap_or(0), self.seed());
        }
        let mut network = Network::new(&[link]).map_err(BusError::transport)?;
        network.set_threads(options.threads);
        let recording = Recording::start(self, options, &mut network)?;
        let mut driver =
            Driver::connect(Simulator { network, speed, recording, traffic_start: None }, self.port_ids().len())?;
        let progress = |progress| options.progress.iter().for_each(|report| report(progress));
        Runner::new(self, &mut driver, speed, &progress).run()
    }
}

/// Simulates a scenario file, or every one under a folder, for use in a test.
///
/// # Panics
/// With expected against actual, if one fails or cannot be run, or if there is none.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>) {
    let path = path.as_ref();
    let files = find_files(&[path.into()]).unwrap_or_else(|error| panic!("{error}"));
    assert!(!files.is_empty(), "{} holds no scenario", path.display());
    for file in files {
        let failures = ScenarioFile::load(&file).map_err(RunError::from).and_then(|loaded| match loaded {
            ScenarioFile::Link(scenario) => Ok(scenario.simulate(&SimOptions::default())?.failures()),
            ScenarioFile::Fabric(fabric) => Ok(fabric.simulate()?.failures()),
        });
        match failures {
            Ok(failures) => assert!(failures.is_empty(), "{} failed:\n{failures}", file.display()),
            Err(error) => panic!("{} could not be run: {error}", file.display()),
        }
    }
}
