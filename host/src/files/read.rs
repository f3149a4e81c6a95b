use super::TextLines;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Why a text file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system refused.
    #[error("cannot read {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// The file is larger than this many bytes.
    #[error("{path} is larger than the limit of {1} bytes", path = .0.display())]
    TooLarge(PathBuf, u64),
    /// The file holds NUL characters.
    #[error("{} is not a text file in UTF-8, or in UTF-16 with a byte-order mark", .0.display())]
    NotText(PathBuf),
}

/// Reads a whole file of up to `max_bytes`, in any form that [`TextLines`] reads. Every line of
/// the result ends in LF.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String, ReadError> {
    let io_error = |error| ReadError::Io(path.into(), error);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(io_error)?;
    if bytes.len() as u64 > max_bytes {
        return Err(ReadError::TooLarge(path.into(), max_bytes));
    }
    let mut lines = TextLines::new(&bytes[..], usize::MAX);
    let mut text = String::with_capacity(bytes.len());
    while let Some(line) = lines.next_line().map_err(io_error)? {
        if line.contains('\0') {
            return Err(ReadError::NotText(path.into()));
        }
        text.push_str(line);
        text.push('\n');
    }
    Ok(text)
}
