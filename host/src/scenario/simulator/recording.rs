//! The files that a simulation writes as it goes.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bbcredit_sim::{Frame, Network, WaveFormat, Waveform};

use super::pictures::Pictures;
use super::{SimOptions, Wave};
use crate::capture::CaptureWriter;
use crate::files::{Destination, Kind, OutputFile, WriteError};
use crate::scenario::plan::Plan;
use crate::scenario::report::roughly;
use crate::scenario::{RunError, ScenarioError};
use crate::units::Speed;

/// Cycles in a waveform whose end is not given: some 20 MB of VCD.
const DEFAULT_WAVE_CYCLES: u64 = 100_000;

impl Wave {
    fn format(&self) -> Result<WaveFormat, ScenarioError> {
        if let Some((from, to)) = self.from.zip(self.to).filter(|(from, to)| from >= to) {
            return Err(ScenarioError::invalid(format!("the waveform would end at {to}, before it begins at {from}")));
        }
        match self.path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "vcd" => Ok(WaveFormat::Vcd),
            Some(extension) if extension == "fst" => Ok(WaveFormat::Fst),
            _ => Err(ScenarioError::invalid("a waveform's name must end in .vcd or .fst").in_file(&self.path)),
        }
    }

    fn window(&self, speed: Speed, start: u64) -> Range<u64> {
        let cycle = |time| start.saturating_add(speed.cycles(time));
        let first = cycle(self.from.unwrap_or_default());
        self.from.map_or(0, |_| first)..self.to.map_or(first.saturating_add(DEFAULT_WAVE_CYCLES), cycle)
    }
}

struct CaptureFile {
    path: PathBuf,
    writer: CaptureWriter<OutputFile>,
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> WriteError {
    |error| WriteError::Io(path.into(), error)
}

impl CaptureFile {
    /// Each frame comes with its cycle and its interface.
    fn add(&mut self, speed: Speed, mut frames: Vec<(u64, usize, Frame)>) -> Result<(), WriteError> {
        frames.sort_by_key(|&(cycle, ..)| cycle);
        let add = |(cycle, interface, frame): &(u64, usize, Frame)| {
            self.writer.add(
                *interface,
                speed.time(*cycle).into(),
                &frame.ethernet().map_or_else(|| frame.bytes(), |it| it.0),
            )
        };
        frames.iter().try_for_each(add).map_err(unwritable(&self.path))
    }
}

pub(super) struct Recording {
    speed: Speed,
    wave: Option<(Wave, OutputFile, Range<u64>)>,
    /// With the port whose deliveries it holds.
    delivered: Option<(usize, CaptureFile)>,
    wire: Option<CaptureFile>,
    pictures: Pictures,
}

impl Recording {
    pub fn start(
        plan: &Plan,
        options: &SimOptions,
        inputs: &[PathBuf],
        network: &mut Network,
    ) -> Result<Self, RunError> {
        let speed = plan.speed;
        let start = |path, kind| Destination::open(path, kind, inputs)?.start();
        let pictures = Pictures::create(plan, options, inputs)?;
        let mut recording = Self { speed, wave: None, delivered: None, wire: None, pictures };
        if let Some(wave) = &options.wave {
            let (format, file) = (wave.format()?, start(&wave.path, Kind::Wave)?);
            let mut ports = plan.ports.iter().map(|port| port.name.replace(':', "__")).zip(network.ports_mut());
            let waveform =
                Waveform::create(file.temporary_path(), format, &mut ports, speed.word_rate_hz(), wave.internal);
            let window = if wave.from.is_none() { 0..u64::MAX } else { 0..0 };
            network.record(waveform.map_err(unwritable(&wave.path))?, window.clone());
            recording.wave = Some((wave.clone(), file, window));
        }
        if let Some(path) = &options.pcap {
            let writer = CaptureWriter::pcap(start(path, Kind::Pcap)?).map_err(unwritable(path))?;
            recording.delivered = Some((plan.peer(0), CaptureFile { path: path.clone(), writer }));
        }
        if let Some(path) = &options.wire_pcap {
            let names: Vec<_> =
                plan.ports.iter().map(|port| format!("{} to {}", port.name, plan.name(port.peer))).collect();
            let writer =
                CaptureWriter::pcapng(start(path, Kind::Pcapng)?, &names, plan.is_pause()).map_err(unwritable(path))?;
            recording.wire = Some(CaptureFile { path: path.clone(), writer });
        }
        recording.flush(network)?;
        Ok(recording)
    }

    pub fn traffic_starts(&mut self, network: &mut Network) {
        self.pictures.traffic_starts(network);
        if let Some((wave, _, window)) = &mut self.wave {
            *window = wave.window(self.speed, network.cycle());
            network.set_wave_window(window.clone());
        }
    }

    pub fn flush(&mut self, network: &mut Network) -> Result<(), WriteError> {
        if let Some((port, file)) = &mut self.delivered {
            let station = &mut network.ports_mut()[*port];
            let (gear, frames) = (station.gear(), station.take_sunk_frames().into_iter().filter(|frame| !frame.bad));
            file.add(self.speed, frames.map(|frame| (gear.cycles(frame.cycle), 0, frame)).collect())?;
        }
        if let Some(file) = &mut self.wire {
            let ports = network.ports_mut().iter_mut().enumerate();
            let frames = ports.flat_map(|(port, station)| {
                let gear = station.gear();
                station.take_wire_frames().into_iter().map(move |it| (gear.cycles(it.cycle), port, it))
            });
            file.add(self.speed, frames.collect())?;
        }
        Ok(())
    }

    /// Puts the files in place, and returns a note on a waveform that the window cut short.
    pub fn finish(&mut self, network: &mut Network, traffic_start: u64) -> Result<Option<String>, WriteError> {
        self.flush(network)?;
        self.pictures.finish(network)?;
        for file in self.delivered.take().map(|(_, file)| file).into_iter().chain(self.wire.take()) {
            file.writer.into_inner().commit()?;
        }
        let Some(((wave, file, window), waveform)) = self.wave.take().zip(network.take_waveform()) else {
            return Ok(None);
        };
        waveform.finish().map_err(unwritable(&wave.path))?;
        file.commit()?;
        let time = |cycle: u64| roughly(self.speed.time(cycle.saturating_sub(traffic_start)));
        Ok(if window.is_empty() || window.start >= network.cycle() {
            let end = time(network.cycle());
            Some(format!("The waveform is empty but for the last cycle: the run ended {end} after traffic started."))
        } else {
            let is_cut = wave.to.is_none() && window.end < network.cycle();
            is_cut.then(|| {
                format!("The waveform stops {} after traffic started, since it was given no end.", time(window.end))
            })
        })
    }
}
