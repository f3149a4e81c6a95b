//! Reads a dump that a simulator or a logic analyser made, as clock cycles. It knows nothing of Fibre Channel.
//!
//! ```text
//! VCD, FST, GHW or CSV ─► changes of the probed signals ─► sampler ─► cycles
//! ```

mod fst;
mod sampler;
mod sieve;
mod signal;
mod table;
#[cfg(test)]
mod tests;
mod wave;

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use sampler::Cycle;
use sampler::Sampler;
pub use signal::{Probe, Signal};
use wellen::FileFormat;

/// The library that reads GHW holds the whole dump in memory.
pub const MAX_GHW_BYTES: u64 = 256 << 20;

/// Why a dump cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum DumpError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is no VCD, FST or GHW file, nor a CSV with a row of names above rows of numbers")]
    UnknownFormat,
    #[error("it is compressed; unpack it first")]
    Compressed,
    #[error("it is a VCD in UTF-16; save it as UTF-8")]
    WideVcd,
    #[error("it is damaged or unfinished: {0}")]
    Damaged(String),
    #[error("a GHW file is read whole, so its limit is {} MiB; have GHDL write --fst or --vcd", MAX_GHW_BYTES >> 20)]
    GhwTooLarge,
    #[error("it holds only one bit of the integer `{0}`; have GHDL write --vcd or --wave")]
    LostInteger(String),
    #[error("line {line}: {problem}")]
    Row { line: u64, problem: String },
}

fn damaged(error: impl ToString) -> DumpError {
    DumpError::Damaged(error.to_string().replace('\n', " ").chars().take(200).collect())
}

/// Where a dump's bytes come from.
pub trait Source: Read + Seek + Send + Sync + 'static {}
impl<T: Read + Seek + Send + Sync + 'static> Source for T {}

/// What a dump says before its values.
#[derive(Default)]
pub struct Header {
    /// Every signal that is made of bits, in the dump's order.
    pub signals: Vec<Signal>,
    /// A unit of its time is ten to this power seconds. A table has none, and counts samples.
    pub time_exponent: Option<i32>,
    /// Each row is a sample, so that it needs no clock.
    pub is_table: bool,
    /// bbcredit's simulator wrote it.
    pub is_ours: bool,
}

/// The values of a dump, in one format.
trait Body {
    /// Gives `sampler` each change of its sources, in order of time, until it has had enough.
    fn play(self: Box<Self>, sampler: &mut Sampler) -> Result<(), DumpError>;
}

/// A dump whose header has been read.
pub struct Dump {
    /// Its signals and its time scale.
    pub header: Header,
    body: Box<dyn Body>,
}

impl Dump {
    /// Tells the format by the content.
    ///
    /// # Errors
    /// If it has none of the formats, or its header is damaged.
    pub fn open(mut source: impl Source) -> Result<Self, DumpError> {
        let length = source.seek(io::SeekFrom::End(0))?;
        source.rewind()?;
        let mut source = BufReader::new(Box::new(source) as Box<dyn Source>);
        let start = source.fill_buf()?;
        if [&b"\x1f\x8b"[..], b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh"]
            .iter()
            .any(|it| start.starts_with(it))
        {
            return Err(DumpError::Compressed);
        }
        if [b"\xff\xfe$\0", b"\xfe\xff\0$"].iter().any(|it| start.starts_with(*it)) {
            return Err(DumpError::WideVcd);
        }
        // Whatever follows, an FST file begins with its header block or its wrapper.
        let is_fst = start.starts_with(&[0; 7]) || start.starts_with(&[254, 0, 0]);
        let is_vcd = sieve::is_vcd(start);
        let (header, body) = without_panic(|| match () {
            () if is_fst => fst::open(source),
            () if is_vcd => wave::open_vcd(source.into_inner()),
            () if wellen::viewers::detect_file_format(&mut source) != FileFormat::Ghw => {
                table::open(source.into_inner())
            }
            () if length > MAX_GHW_BYTES => Err(DumpError::GhwTooLarge),
            () => wave::open_ghw(source),
        })?;
        Ok(Self { header, body })
    }

    /// Calls `take` for each rising edge of `clock`, or with no clock for each row of a table.
    ///
    /// # Errors
    /// If the dump is damaged.
    pub fn cycles(
        self,
        clock: Option<Probe>,
        probes: &[Option<Probe>],
        take: &mut dyn FnMut(&Cycle) -> ControlFlow<()>,
    ) -> Result<(), DumpError> {
        let mut sampler = Sampler::new(&self.header, clock, probes, take);
        without_panic(|| self.body.play(&mut sampler))?;
        sampler.end_step();
        Ok(())
    }
}

thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread will come back as a [`DumpError`], so that a hook need not print it.
pub fn is_reading() -> bool {
    IS_READING.get()
}

/// The libraries meet some kinds of damage with a panic.
fn without_panic<T>(read: impl FnOnce() -> Result<T, DumpError>) -> Result<T, DumpError> {
    IS_READING.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(false);
    outcome.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(damaged(text.unwrap_or_default()))
    })
}
