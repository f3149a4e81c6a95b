use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// Why an output file could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The system refused.
    #[error("cannot write {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// The output would replace a file that the command reads.
    #[error("{} is an input, so it cannot also be an output", .0.display())]
    IsInput(PathBuf),
    /// Another output is on its way to the same file.
    #[error("{}: two outputs cannot share one file", .0.display())]
    IsShared(PathBuf),
}

/// The temporary file of each destination that is being written.
static UNFINISHED: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

fn unfinished() -> MutexGuard<'static, BTreeMap<PathBuf, PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes the temporary file of every [`OutputFile`], for a program that is about to end without dropping them.
pub fn discard_unfinished_outputs() {
    for temporary in unfinished().values() {
        let _ = fs::remove_file(temporary);
    }
}

/// A destination's entry in [`UNFINISHED`].
struct Claim(PathBuf);

impl Drop for Claim {
    fn drop(&mut self) {
        unfinished().remove(&self.0);
    }
}

/// One name for a file however it is spelled, whether or not it exists yet. Following links keeps a link a link.
fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    };
    fs::canonicalize(path).ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// A file that replaces its destination only on [`commit`](Self::commit). Create it before a long
/// run, so that a bad path is reported first.
pub struct OutputFile {
    file: BufWriter<File>,
    /// Absent for a device or a pipe, which is written in place.
    temporary: Option<TempPath>,
    destination: PathBuf,
    _claim: Option<Claim>,
}

impl OutputFile {
    /// Starts a file for `path`, unless that is one of `inputs` or another output. Its folder must exist.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self, WriteError> {
        let destination = resolve(path);
        if inputs.iter().any(|input| resolve(input) == destination) {
            return Err(WriteError::IsInput(path.into()));
        }
        if unfinished().contains_key(&destination) {
            return Err(WriteError::IsShared(path.into()));
        }
        let (file, temporary) = open(&destination).map_err(|e| WriteError::Io(path.into(), e))?;
        let claim = temporary.as_ref().map(|temporary| {
            unfinished().insert(destination.clone(), temporary.to_path_buf());
            Claim(destination.clone())
        });
        Ok(Self { file: BufWriter::new(file), temporary, destination, _claim: claim })
    }

    /// Where the content is until the commit, for a tool that writes by name.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.as_deref().unwrap_or(&self.destination)
    }

    /// Puts the finished file in place.
    pub fn commit(mut self) -> Result<(), WriteError> {
        let done = self.file.flush().and_then(|()| match self.temporary {
            Some(temporary) => temporary.persist(&self.destination).map_err(|e| e.error),
            None => Ok(()),
        });
        done.map_err(|error| WriteError::Io(self.destination, error))
    }
}

fn open(destination: &Path) -> io::Result<(File, Option<TempPath>)> {
    let existing = fs::metadata(destination).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return Ok((File::options().write(true).open(destination)?, None));
    }
    let folder = destination.parent().unwrap_or(Path::new("."));
    // Opened like any new file, since the default for temporary ones is private to the owner.
    let (file, path) =
        tempfile::Builder::new().prefix(".bbcredit-").make_in(folder, |path| File::create_new(path))?.into_parts();
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    Ok((file, Some(path)))
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Writes a whole file through an [`OutputFile`].
pub fn write_file(path: &Path, inputs: &[&Path], content: &[u8]) -> Result<(), WriteError> {
    let mut file = OutputFile::create(path, inputs)?;
    file.write_all(content).map_err(|error| WriteError::Io(path.into(), error))?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_survives_until_the_commit_and_an_input_always() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write_file(&path, &[], b"old").unwrap();

        let mut abandoned = OutputFile::create(&path, &[]).unwrap();
        abandoned.write_all(b"half").unwrap();
        assert!(matches!(write_file(&folder.path().join("./out"), &[], b"new"), Err(WriteError::IsShared(_))));
        drop(abandoned);
        let refused = write_file(&path, &[&folder.path().join("./out")], b"new");

        assert!(matches!(refused, Err(WriteError::IsInput(_))));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
