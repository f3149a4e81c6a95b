//! Counter logs, as CSV or JSON Lines: one line per port and sample, and one per gap.

mod read;
mod write;

use std::io;
use std::path::{Path, PathBuf};

pub use read::LogReader;
pub use write::LogWriter;

/// The version of the format, which every line states.
pub const VERSION: u64 = 1;
/// The key that holds it, by which a log is recognised.
const VERSION_KEY: &str = "bbcredit_log";
/// The longest line that is read.
const MAX_LINE_BYTES: usize = 1 << 16;

/// How a log is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogFormat {
    /// A header, then comma-separated values.
    Csv,
    /// One JSON object a line.
    JsonLines,
}

impl LogFormat {
    /// The format that a file name asks for: `.csv`, or `.jsonl`, `.ndjson` or `.json`.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::JsonLines),
            _ => None,
        }
    }

    /// The format of the log that starts with this line, if one does.
    pub fn of_first_line(line: &str) -> Option<Self> {
        if line.trim_start().starts_with('{') {
            line.contains(&format!("\"{VERSION_KEY}\"")).then_some(Self::JsonLines)
        } else {
            let mut cells = line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
            cells.any(|cell| cell.eq_ignore_ascii_case(VERSION_KEY)).then_some(Self::Csv)
        }
    }
}

/// Why a log could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The system refused to write.
    #[error("cannot write {}", .0.display())]
    Write(PathBuf, #[source] io::Error),
    /// The file holds something that new lines would not fit.
    #[error("{} exists, and is not a log of this format and version", .0.display())]
    OtherContent(PathBuf),
    /// Lines from two watches would make false gaps and rates.
    #[error("another program is writing the log {}", .0.display())]
    InUse(PathBuf),
    /// The system refused to read.
    #[error("cannot read the log")]
    Read(#[from] io::Error),
    /// No line near the top starts a log.
    #[error("this is not a log from `bbcredit watch`: it has no {VERSION_KEY} column or key")]
    NotALog,
    /// A newer tool wrote it.
    #[error("the log is of version {0}, and this tool reads version {VERSION}")]
    Version(u64),
    /// One line is damaged, as after a power cut. Those after it can still be read.
    #[error("line {line}: {problem}")]
    Line {
        /// Counted from 1.
        line: u64,
        /// What is wrong with it.
        problem: String,
    },
}
