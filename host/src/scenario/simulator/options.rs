use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::scenario::{Progress, Window};
use crate::units::TimeSpan;

/// How to simulate, and what to record. None of it changes the result.
#[derive(Default)]
#[non_exhaustive]
pub struct SimOptions {
    /// `None` picks the number from the cores and the fibre's length.
    pub threads: Option<NonZeroUsize>,
    /// Simulates idle time too, where otherwise it is leapt over.
    pub every_cycle: bool,
    /// A waveform to write.
    pub wave: Option<Wave>,
    /// A pcap file for the frames that `a`'s peer delivers as good.
    pub pcap: Option<PathBuf>,
    /// A pcapng file for every frame on the wire, both ways, login included.
    pub wire_pcap: Option<PathBuf>,
    /// An SVG file for `a`'s credit and its peer's buffer fill against time, or for a fabric's rates.
    pub plot: Option<PathBuf>,
    /// An SVG file for a timing diagram of `a`'s first frames and their answers.
    pub diagram: Option<PathBuf>,
    /// Called a few times a second.
    pub progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
}

impl SimOptions {
    /// The recordings of a variant after the first: each file's name gains its number.
    pub(in crate::scenario) fn for_variant(&self, index: usize) -> Self {
        let numbered = |path: &PathBuf| {
            let mut name = path.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{}.{}", index + 1, path.extension().unwrap_or_default().display()));
            path.with_file_name(name)
        };
        let wave = self.wave.as_ref().map(|wave| Wave { path: numbered(&wave.path), ..*wave });
        let [pcap, wire_pcap, plot, diagram] =
            [&self.pcap, &self.wire_pcap, &self.plot, &self.diagram].map(|it| it.as_ref().map(numbered));
        Self {
            threads: self.threads,
            every_cycle: self.every_cycle,
            wave,
            pcap,
            wire_pcap,
            plot,
            diagram,
            progress: None,
        }
    }
}

/// A waveform to write.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wave {
    /// The file, ending in `.vcd` or `.fst`.
    pub path: PathBuf,
    /// Where it begins, from the start of traffic. `None` is power-up.
    pub from: Option<TimeSpan>,
    /// Where it ends, from the start of traffic. `None` is after 100,000 cycles of traffic.
    pub to: Option<TimeSpan>,
    /// It also holds the gateware's inner signals. That needs Verilator and a C++ compiler.
    pub internal: bool,
}

impl Wave {
    /// The first 100,000 cycles of traffic.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), from: Some(TimeSpan::ZERO), to: None, internal: false }
    }

    /// The part of a run that shows a failure.
    pub fn of(path: impl Into<PathBuf>, window: Window) -> Self {
        Self { path: path.into(), from: window.from, to: Some(window.to), internal: false }
    }
}
