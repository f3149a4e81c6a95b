//! Waveforms of the nodes' pins, with their words decoded.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bbcredit_hdl::registers::{Code, LinkState};
use fst_writer::{FstBodyWriter, FstFileType, FstInfo, FstScopeType, FstSignalId, FstSignalType};
use fst_writer::{FstVarDirection, FstVarType};

use crate::inner_signals::{Declaration, Header, InnerSignals};
use crate::sample::Sample;
use crate::word::Meaning;
use crate::{Station, Word};

/// An FST file is written in blocks of about this size, so that memory stays flat.
const FST_BLOCK_BYTES: usize = 16 << 20;

/// After this many cycles with no change the clock is no longer drawn, so that a long wait takes no room.
const CLOCKED_CYCLES: u64 = 1 << 16;

/// A waveform file's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaveFormat {
    /// Value change dump, which every viewer reads.
    Vcd,
    /// GTKWave's compressed format.
    Fst,
}

/// Text as a vector, for a viewer's ASCII format.
fn ascii(text: &str, letters: usize) -> u64 {
    text.bytes().chain(std::iter::repeat(b' ')).take(letters).fold(0, |bits, letter| bits << 8 | u64::from(letter))
}

fn is(word: Word, meaning: Meaning) -> u64 {
    (word.meaning() == meaning).into()
}

type Probe = (&'static str, u32, fn(&Sample) -> u64);

const PROBES: &[Probe] = &[
    ("link_state", 24, |s| ascii(LinkState::from_code(s.status.link_state.into()).map_or("?", Code::name), 3)),
    ("link_up", 1, |s| s.status.link_up.into()),
    ("tx_credit_remaining", 16, |s| s.status.tx_credit_remaining.into()),
    ("rx_credit_remaining", 16, |s| s.status.rx_credit_remaining.into()),
    ("buffers_used", 16, |s| s.status.buffers_used.into()),
    ("tx_waiting", 1, |s| s.status.tx_waiting.into()),
    ("tap_word", 64, |s| ascii(s.tapped.name(), 8)),
    ("tap_data", 32, |s| s.tapped.data().into()),
    ("tap_control", 1, |s| s.tapped.is_control().into()),
    ("tx_word", 64, |s| ascii(s.sent.name(), 8)),
    ("tx_data", 32, |s| s.sent.data().into()),
    ("tx_control", 1, |s| s.sent.is_control().into()),
    ("tx_sof", 1, |s| is(s.sent, Meaning::Sof)),
    ("tx_r_rdy", 1, |s| is(s.sent, Meaning::Rrdy)),
    ("tx_bb_scs", 1, |s| is(s.sent, Meaning::BbScs)),
    ("tx_bb_scr", 1, |s| is(s.sent, Meaning::BbScr)),
    ("rx_word", 64, |s| ascii(s.received.name(), 8)),
    ("rx_data", 32, |s| s.received.data().into()),
    ("rx_control", 1, |s| s.received.is_control().into()),
    ("rx_error", 1, |s| s.received.has_error().into()),
    ("rx_sync", 1, |s| s.received.has_sync().into()),
    ("rx_signal", 1, |s| s.received.has_signal().into()),
    ("rx_sof", 1, |s| is(s.received, Meaning::Sof)),
    ("rx_r_rdy", 1, |s| is(s.received, Meaning::Rrdy)),
    ("rx_bb_scs", 1, |s| is(s.received, Meaning::BbScs)),
    ("rx_bb_scr", 1, |s| is(s.received, Meaning::BbScr)),
];

const PAUSE_PROBES: &[Probe] = &[
    ("buffered_bytes", 25, |s| s.status.pause.unwrap_or_default().buffered_bytes.into()),
    ("paused", 1, |s| s.status.pause.unwrap_or_default().paused.into()),
    ("holding_peer", 1, |s| s.status.pause.unwrap_or_default().holding_peer.into()),
    ("tx_waiting", 1, |s| s.status.tx_waiting.into()),
    ("tx_word", 64, |s| ascii(s.sent.name(), 8)),
    ("tx_data", 32, |s| s.sent.data().into()),
    ("tx_damaged", 1, |s| (s.sent != s.tapped).into()),
    ("rx_word", 64, |s| ascii(s.received.name(), 8)),
    ("rx_data", 32, |s| s.received.data().into()),
];

enum Sink {
    Vcd(vcd::Writer<BufWriter<File>>, Vec<vcd::IdCode>),
    Fst(Box<FstBodyWriter<BufWriter<File>>>, Vec<FstSignalId>),
}

impl Sink {
    fn vcd(file: File, header: &Header) -> io::Result<Self> {
        let mut out = vcd::Writer::new(BufWriter::new(file));
        out.version("bbcredit")?;
        out.timescale(1, vcd::TimescaleUnit::PS)?;
        let mut ids = Vec::new();
        for declaration in &header.declarations {
            match declaration {
                Declaration::Scope(name) => out.add_module(name)?,
                Declaration::Signal(name, width) => ids.push(out.add_wire(*width, name)?),
                Declaration::Up => out.upscope()?,
            }
        }
        out.enddefinitions()?;
        Ok(Self::Vcd(out, ids))
    }

    fn fst(file: File, header: &Header) -> fst_writer::Result<Self> {
        let (version, date) = ("bbcredit".into(), String::new());
        let info = FstInfo { start_time: 0, timescale_exponent: -12, version, date, file_type: FstFileType::Verilog };
        let mut out = fst_writer::FstHeaderWriter::new(BufWriter::new(file), &info)?;
        let mut ids = Vec::new();
        for declaration in &header.declarations {
            match declaration {
                Declaration::Scope(name) => out.scope(name, "", FstScopeType::Module)?,
                Declaration::Signal(name, width) => {
                    let kind = FstSignalType::bit_vec(*width);
                    ids.push(out.var(name, kind, FstVarType::Wire, FstVarDirection::Implicit, None)?);
                }
                Declaration::Up => out.up_scope()?,
            }
        }
        Ok(Self::Fst(Box::new(out.finish()?), ids))
    }

    fn time(&mut self, picos: u64) -> io::Result<()> {
        match self {
            Self::Vcd(out, _) => out.timestamp(picos),
            Self::Fst(out, _) => {
                if out.size() > FST_BLOCK_BYTES {
                    out.flush().map_err(io::Error::other)?;
                }
                out.time_change(picos).map_err(io::Error::other)
            }
        }
    }

    fn change(&mut self, signal: usize, digits: &[u8]) -> io::Result<()> {
        let value = |digit: &u8| vcd::Value::from(*digit == b'1');
        match (self, digits) {
            (Self::Vcd(out, ids), [digit]) => out.change_scalar(ids[signal], value(digit)),
            (Self::Vcd(out, ids), _) => out.change_vector(ids[signal], digits.iter().map(value)),
            (Self::Fst(out, ids), _) => out.signal_change(ids[signal], digits).map_err(io::Error::other),
        }
    }
}

/// One port's part of a waveform.
struct Scope {
    /// The number of its first probe.
    first: usize,
    probes: &'static [Probe],
    values: Vec<Option<u64>>,
    inner: InnerSignals,
}

/// A waveform file in the making. Time counts from power-up.
pub struct Waveform {
    sink: Sink,
    clock_hz: u64,
    scopes: Vec<Scope>,
    clocks: Vec<usize>,
    /// The first cycle recorded, the last in which a signal changed, and the last.
    span: Option<[u64; 3]>,
    /// The binary digits of each signal that has changed.
    changes: BTreeMap<usize, Vec<u8>>,
    /// The first failure, kept for [`finish`](Self::finish) so that the simulation need not stop.
    error: Option<io::Error>,
}

impl Waveform {
    /// Starts a file with a scope for each of `ports`, by name. A guest's signals are in its port's scope, and with
    /// `internal` so are all that a node can dump.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn create(
        path: &Path,
        format: WaveFormat,
        ports: &mut dyn Iterator<Item = (String, &mut Station)>,
        clock_hz: u64,
        internal: bool,
    ) -> io::Result<Self> {
        let (mut header, mut scopes) = (Header::default(), Vec::new());
        header.declarations.push(Declaration::Scope("link".into()));
        header.clocks = vec![header.signal("clock", 1)];
        for (name, station) in ports {
            header.declarations.push(Declaration::Scope(name));
            let first = header.signals;
            let probes = if station.status().pause.is_some() { PAUSE_PROBES } else { PROBES };
            probes.iter().for_each(|&(name, width, _)| _ = header.signal(name, width));
            let inner = InnerSignals::declare(station.node.dump(), internal, &mut header)?;
            scopes.push(Scope { first, probes, values: vec![None; probes.len()], inner });
            header.declarations.push(Declaration::Up);
        }
        header.declarations.push(Declaration::Up);

        let file =
            File::options().read(format == WaveFormat::Fst).write(true).create(true).truncate(true).open(path)?;
        let sink = match format {
            WaveFormat::Vcd => Sink::vcd(file, &header)?,
            WaveFormat::Fst => Sink::fst(file, &header).map_err(io::Error::other)?,
        };
        Ok(Self {
            sink,
            clock_hz: clock_hz.max(1),
            scopes,
            clocks: header.clocks,
            span: None,
            changes: BTreeMap::new(),
            error: None,
        })
    }

    pub(crate) fn add<'a>(&mut self, cycle: u64, ports: impl Iterator<Item = &'a (Sample, Vec<u8>)>) {
        if self.error.is_none() {
            self.error = self.try_add(cycle, ports).err();
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.span.is_none()
    }

    /// Whether more cycles with no change would add nothing to the file.
    pub(crate) fn is_resting(&self) -> bool {
        self.span.is_some_and(|[_, changed, last]| last - changed > CLOCKED_CYCLES)
    }

    pub(crate) fn rest(&mut self, cycles: u64) {
        self.span.iter_mut().for_each(|[.., last]| *last += cycles);
    }

    fn picos(&self, half_cycles: u64) -> u64 {
        (u128::from(half_cycles) * 500_000_000_000 / u128::from(self.clock_hz)) as u64
    }

    fn try_add<'a>(&mut self, cycle: u64, ports: impl Iterator<Item = &'a (Sample, Vec<u8>)>) -> io::Result<()> {
        for (scope, (sample, dump)) in self.scopes.iter_mut().zip(ports) {
            for (signal, (&(_, width, probe), last)) in (scope.first..).zip(scope.probes.iter().zip(&mut scope.values))
            {
                let value = probe(sample);
                if last.replace(value) != Some(value) {
                    self.changes.insert(signal, (0..width).rev().map(|bit| b'0' + (value >> bit & 1) as u8).collect());
                }
            }
            scope.inner.read(dump, &mut self.changes);
        }
        let [first, changed, _] = self.span.unwrap_or([cycle; 3]);
        self.span = Some([first, if self.changes.is_empty() { changed } else { cycle }, cycle]);
        if self.is_resting() { Ok(()) } else { self.draw(cycle) }
    }

    fn draw(&mut self, cycle: u64) -> io::Result<()> {
        self.sink.time(self.picos(2 * cycle))?;
        self.clocks.iter().try_for_each(|&clock| self.sink.change(clock, b"1"))?;
        std::mem::take(&mut self.changes).iter().try_for_each(|(&signal, digits)| self.sink.change(signal, digits))?;
        self.sink.time(self.picos(2 * cycle + 1))?;
        self.clocks.iter().try_for_each(|&clock| self.sink.change(clock, b"0"))
    }

    /// Completes the file, and returns how many cycles it covers.
    ///
    /// # Errors
    /// If any write failed.
    pub fn finish(mut self) -> io::Result<u64> {
        self.error.take().map_or(Ok(()), Err)?;
        let [first, _, last] = self.span.unwrap_or_default();
        if self.is_resting() {
            self.draw(last)?;
        }
        let (start, cycles) = (self.picos(2 * first), self.span.map_or(0, |_| last + 1 - first));
        match self.sink {
            Sink::Vcd(mut out, _) => out.flush()?,
            Sink::Fst(out, _) => set_fst_start(&mut out.finish().map_err(io::Error::other)?.into_inner()?, start)?,
        }
        Ok(cycles)
    }
}

/// The library starts every file at time 0. The header and the first block of values each begin with that time.
fn set_fst_start(file: &mut File, picos: u64) -> io::Result<()> {
    const HEADER: u8 = 0;
    const VALUES: u8 = 8;
    let mut block = 0;
    loop {
        let (mut kind, mut length) = ([0], [0; 8]);
        file.seek(SeekFrom::Start(block))?;
        file.read_exact(&mut kind).and_then(|()| file.read_exact(&mut length))?;
        if matches!(kind, [HEADER | VALUES]) {
            file.write_all(&picos.to_be_bytes())?;
        }
        if kind == [VALUES] {
            return Ok(());
        }
        block += 1 + u64::from_be_bytes(length);
    }
}
