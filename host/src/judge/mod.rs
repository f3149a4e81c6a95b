//! Judging a dump that someone else's simulator or logic analyser made.
//!
//! ```text
//! dump ─► subject ─┬─ a port's line ──► the simulator's wire monitor ─┬─► report
//!                  └─ an engine's strobes ─► the ledger of `check` ───┘
//! ```

mod clock;
mod engine;
mod limit;
mod line;
mod names;
mod report;
mod subject;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use dump::is_reading;
use dump::{Dump, DumpError};
use engine_bench::Handshake;

use crate::files::{Destination, Kind, WriteError};
use crate::rtl::Role;
use crate::scenario::plot_of_recording;
use crate::text::did_you_mean;
use crate::units::Speed;
pub use report::Report;
use subject::Subject;

/// The rule that no pin is X or Z on a live link.
const UNKNOWN_VALUE: &str = "unknown-values";
const JOINED: &str =
    "It begins on an active link, so any credit and checkpoints that may have been under way are allowed for.";

/// What to judge, on which terms, and what to write.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "they are the flags of `bbcredit judge`")]
pub struct Options {
    pub scope: Option<String>,
    pub ports: Vec<String>,
    pub tx_credits: Option<u16>,
    pub rx_credits: Option<u16>,
    pub bb_sc_n: Option<u8>,
    pub lanes: u8,
    pub speed: Option<Speed>,
    pub max_latency: u32,
    pub handshake: Handshake,
    pub initial_grant: bool,
    pub max_hold: u32,
    pub waive: Vec<String>,
    pub plot: Option<PathBuf>,
    pub wire_pcap: Option<PathBuf>,
}

/// Why a dump cannot be judged.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum JudgeError {
    #[error("cannot read {}", .0.display())]
    Unreadable(PathBuf, #[source] DumpError),
    #[error("{0}")]
    Flag(String),
    /// Each pin, with the paths of the signals that are most like it.
    #[error("the dump lacks signals:{}", .0.iter().map(lacking).collect::<String>())]
    Missing(Vec<(String, Vec<String>)>),
    #[error("several scopes could be judged: {}", .0.join(", "))]
    SeveralScopes(Vec<String>),
    #[error("{pin} has {bits} bits; each line's data must have 32 or 64, and its control a bit for each word or byte")]
    Width { pin: &'static str, bits: u32 },
    #[error("the dump does not show the link's {0}")]
    NoTerms(&'static str),
    #[error(transparent)]
    Write(#[from] WriteError),
}

fn lacking((pin, nearest): &(String, Vec<String>)) -> String {
    if nearest.is_empty() {
        format!("\n  `{pin}`")
    } else {
        format!("\n  `{pin}`; the nearest: {}", nearest.join(", "))
    }
}

impl Options {
    /// Those of `rules` that are waived.
    fn waived<R: Copy>(&self, rules: &[R], name: fn(R) -> &'static str) -> Result<Vec<R>, JudgeError> {
        let names = || rules.iter().map(|&rule| name(rule)).chain([UNKNOWN_VALUE]);
        match self.waive.iter().find(|waived| names().all(|name| name != *waived)) {
            Some(it) => Err(JudgeError::Flag(format!("there is no rule {it:?} to waive{}", did_you_mean(it, names())))),
            None => Ok(rules.iter().copied().filter(|&rule| self.waives(name(rule))).collect()),
        }
    }

    fn waives(&self, rule: &str) -> bool {
        self.waive.iter().any(|name| name == rule)
    }
}

/// A dump, and what has been found in its header.
struct Case<'a> {
    path: &'a Path,
    dump: Dump,
    subject: Subject,
    options: &'a Options,
}

/// Judges the port or the engine in the dump at `path`.
///
/// # Errors
/// If the dump cannot be read, lacks signals or terms, or an output cannot be written.
pub fn judge(path: &Path, options: &Options) -> Result<Report, JudgeError> {
    let unreadable = |error: DumpError| JudgeError::Unreadable(path.into(), error);
    let plot = options.plot.as_ref().map(|name| Destination::open(name, Kind::Picture, &[path.into()])).transpose()?;
    let is_file = path.metadata().map_err(|error| unreadable(error.into()))?.is_file();
    let file =
        if is_file { File::open(path) } else { Err(io::Error::other("it must be a file, not a folder or a pipe")) };
    let dump = file.map_err(DumpError::from).and_then(Dump::open).map_err(unreadable)?;
    let subject = Subject::find(&dump.header, options)?;
    let hint = subject.inner.as_ref().map(|inner| format!("Inside it, --scope {inner} has more of the pins."));
    let case = Case { path, dump, subject, options };
    let (mut report, timeline) = if case.subject.role == Role::Port { line::judge(case) } else { engine::judge(case) }?;
    report.notes.extend(hint);
    if let Some(file) = plot {
        let words = report.words_per_cycle;
        let picture =
            plot_of_recording(format!("{}, at {}", report.title(), report.speed), report.speed, words, &timeline);
        file.write(picture.map_err(|error| file.failed(io::Error::other(error)))?)?;
    }
    Ok(report)
}
