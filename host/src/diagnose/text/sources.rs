//! Opens streams, files and folders for a [`TextReader`].

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::json::MAX_JSON_BYTES;
use super::{Owner, TextReader, add_name, linux, log};
use crate::files::TextLines;
use crate::watch::log::LogError;

/// A log has no limit.
const MAX_INPUT_BYTES: u64 = 1 << 30;
/// A log shows itself within this many bytes.
const HEAD_BYTES: u64 = 1 << 16;
const MAX_PORTS: usize = 20_000;
const MAX_FILES: usize = 10_000;

/// Why text could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A log from `bbcredit watch` cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// The text is longer than the limit.
    #[error("it is larger than the limit of 1 GiB")]
    TooLarge,
    /// The text names more ports than the limit.
    #[error("it names more than the limit of {MAX_PORTS} ports")]
    TooManyPorts,
    /// The folder holds more files than the limit.
    #[error("it holds more than the limit of {MAX_FILES} files")]
    TooManyFiles,
    /// A log is in more pieces than can be put in order.
    #[error("its samples are out of order; sort it by time")]
    Shuffled,
    /// A file in a folder cannot be read.
    #[error("{}", .0.display())]
    InFolder(PathBuf, #[source] Box<TextError>),
}

impl TextReader {
    /// Reads one text. A later text counts as a later snapshot.
    pub fn read(&mut self, source: impl Read) -> Result<(), TextError> {
        self.read_text(source, Path::new("input"), 0)
    }

    /// Reads a file, or every file under a folder but the hidden ones.
    pub fn read_path(&mut self, path: &Path) -> Result<(), TextError> {
        if !path.is_dir() {
            return self.read_file(path);
        }
        // `day2` comes before `day10`.
        let order = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            (name.replace(char::is_numeric, ""), name.len(), name)
        };
        let is_shown = |entry: &walkdir::DirEntry| entry.depth() == 0 || !order(entry).2.starts_with('.');
        let mut entries = WalkDir::new(path).sort_by_key(order).into_iter().filter_entry(is_shown);
        let mut found = Vec::new();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(io::Error::from)?;
            let host = entry.path().is_dir().then(|| linux::as_text(entry.path())).flatten();
            if host.is_some() && (entry.file_type().is_dir() || entry.depth() == 0) {
                entries.skip_current_dir();
            }
            if host.is_some() || entry.path().is_file() {
                found.push((entry.into_path(), host));
            }
            if found.len() > MAX_FILES {
                return Err(TextError::TooManyFiles);
            }
        }
        found.into_iter().try_for_each(|(path, host)| {
            let read = match host {
                Some(text) => self.read_text(text.as_bytes(), path.parent().unwrap_or(&path), 0),
                None => self.read_file(&path),
            };
            read.map_err(|error| TextError::InFolder(path, error.into()))
        })
    }

    fn read_file(&mut self, path: &Path) -> Result<(), TextError> {
        let file = File::open(path)?;
        self.read_text(&file, path, file.metadata()?.len())
    }

    fn read_text(&mut self, mut source: impl Read, path: &Path, known_bytes: u64) -> Result<(), TextError> {
        let number = self.origin.text.0 + 1;
        let names = [path.file_stem().unwrap_or_default(), path.as_os_str()];
        let names = names.map(|name| name.to_string_lossy().to_lowercase().replace(char::is_control, " "));
        let title = names.iter().find(|&name| self.titles.insert(name.clone())).cloned();
        self.origin.text = (number, title.unwrap_or_else(|| format!("{}#{number}", names[0])));

        let mut head = Vec::new();
        source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let whole = head.chain(source);
        if log::starts_log(&head) {
            return self.logs.read(whole, &self.origin.text.1, &mut self.skipped);
        }
        if known_bytes > MAX_INPUT_BYTES {
            return Err(TextError::TooLarge);
        }
        let (mut limited, blocks) = (whole.take(MAX_INPUT_BYTES + 1), self.ports.blocks);
        self.read_lines(&mut limited)?;
        if self.ports.blocks == blocks {
            add_name(&mut self.skipped.unread, format!("{}: no port was found in it", self.origin.text.1));
        }
        if limited.limit() == 0 { Err(TextError::TooLarge) } else { Ok(()) }
    }

    fn read_lines(&mut self, source: impl Read) -> Result<(), TextError> {
        let mut lines = TextLines::new(source, MAX_JSON_BYTES);
        while let Some(line) = lines.next_line()? {
            self.feed(line);
            self.line_number += 1;
            if self.ports.len() > MAX_PORTS {
                return Err(TextError::TooManyPorts);
            }
        }
        self.end_json();
        self.flush();
        self.end_row(None);
        self.begin(Owner::Nobody);
        (self.origin.switch, self.clock, self.stamp, self.line_number, self.element) = Default::default();
        (self.table, self.source, self.unwrapper, self.host_keys, self.block) = Default::default();
        Ok(())
    }
}
