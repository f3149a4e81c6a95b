//! The one place that opens outputs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempPath};

use super::Kind;

/// The name of standard output, and as an input of standard input.
const STANDARD: &str = "-";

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
    #[error("{}: two outputs cannot share {}", .0.display(), if .0 == STANDARD { "standard output" } else { "one file" })]
    IsShared(PathBuf),
    /// The file exists, and is not an earlier output of the kind named.
    #[error("{path} is no {1} from bbcredit or has been changed, so it is left alone", path = .0.display())]
    IsForeign(PathBuf, &'static str),
}

/// Each destination in use, with its temporary file while it has one.
static CLAIMS: Mutex<BTreeMap<PathBuf, Option<PathBuf>>> = Mutex::new(BTreeMap::new());

static STANDARD_TAKEN: AtomicBool = AtomicBool::new(false);

fn claims() -> MutexGuard<'static, BTreeMap<PathBuf, Option<PathBuf>>> {
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes every temporary file, for a program that is about to end without dropping its outputs.
/// No output can begin while the result is held.
pub fn discard_unfinished_outputs() -> impl Sized {
    let claims = claims();
    claims.values().flatten().for_each(|temporary| drop(fs::remove_file(temporary)));
    claims
}

/// One name for a file however it is spelled, whether or not it exists yet. Following links keeps a link a link.
fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    };
    fs::canonicalize(path).ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// A place that has been found fit for an output. Open it before the work, so that a bad path is reported first.
pub struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    path: PathBuf,
    /// A pipe, a device or an inherited descriptor, which is added to and never replaced.
    stream: Option<Mutex<Box<dyn Write + Send>>>,
}

impl Destination {
    /// Claims `name`, or with `-` standard output. Nothing is written yet.
    ///
    /// # Errors
    /// If it is one of `inputs`, another output, read-only, in no folder, or a file of another kind.
    pub fn open(name: &Path, kind: Kind, inputs: &[PathBuf]) -> Result<Self, WriteError> {
        let failed = |error| WriteError::Io(name.into(), error);
        let real = |path: &Path, standard| resolve(if path == STANDARD { Path::new(standard) } else { path });
        let path = if name == STANDARD { name.into() } else { resolve(name) };
        let existing = fs::metadata(&path).ok();
        let is_special = existing.as_ref().is_some_and(|found| !found.is_file());
        if !is_special && inputs.iter().any(|input| real(input, "/dev/stdin") == path) {
            return Err(WriteError::IsInput(name.into()));
        }
        let is = |stream: &str| real(name, "/dev/stdout") == resolve(stream.as_ref());
        let stream: Option<Box<dyn Write + Send>> = if is("/dev/stdout") {
            Some(Box::new(io::stdout()))
        } else if is("/dev/stderr") {
            Some(Box::new(io::stderr()))
        } else if is_special || name.starts_with("/dev/fd") || name.starts_with("/proc/self/fd") {
            Some(Box::new(File::options().append(true).open(name).map_err(failed)?))
        } else {
            None
        };
        if !is_special && claims().contains_key(&path) {
            return Err(WriteError::IsShared(name.into()));
        }
        claims().insert(path.clone(), None);
        STANDARD_TAKEN.fetch_or(name == STANDARD, Ordering::Relaxed);
        let destination = Self { name: name.into(), path, stream: stream.map(Mutex::new) };
        if !destination.is_stream() {
            if kind == Kind::Picture && !name.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) {
                return Err(failed(io::Error::other("a picture's name must end in .svg")));
            }
            if let Some(existing) = existing {
                if existing.permissions().readonly() {
                    return Err(failed(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only")));
                }
                if !File::open(name).and_then(|file| kind.recognises(file)).map_err(failed)? {
                    return Err(WriteError::IsForeign(name.into(), kind.describe().0));
                }
            }
            destination.temporary().map_err(failed)?;
        }
        Ok(destination)
    }

    /// Whether an output has claimed `-`.
    pub fn has_standard_output() -> bool {
        STANDARD_TAKEN.load(Ordering::Relaxed)
    }

    /// Whether each write adds to the last, and does not replace it.
    pub fn is_stream(&self) -> bool {
        self.stream.is_some()
    }

    /// An error of this output.
    pub fn failed(&self, error: io::Error) -> WriteError {
        WriteError::Io(self.name.clone(), error)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let (mut claims, folder) = (claims(), self.path.parent().unwrap_or(Path::new(".")));
        // Opened like any new file, since the default for temporary ones is private to the owner.
        let file = tempfile::Builder::new().prefix(".bbcredit-").make_in(folder, |path| File::create_new(path))?;
        claims.insert(self.path.clone(), Some(file.path().into()));
        if let Ok(existing) = fs::metadata(&self.path) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(file)
    }

    /// Replaces the file with `content`, whole or not at all.
    pub fn write(&self, content: impl AsRef<[u8]>) -> Result<(), WriteError> {
        let put = |out: &mut dyn Write| out.write_all(content.as_ref()).and_then(|()| out.flush());
        let done = match &self.stream {
            Some(stream) => put(&mut *stream.lock().unwrap_or_else(PoisonError::into_inner)),
            None => self.temporary().and_then(|mut file| {
                put(&mut file)?;
                file.persist(&self.path).map(drop).map_err(|error| error.error)
            }),
        };
        done.map_err(|error| self.failed(error))
    }

    /// Deletes the earlier output, which must not be taken for the result of this run.
    pub fn remove(&self) -> Result<(), WriteError> {
        let is_there = !self.is_stream() && self.path.exists();
        if is_there { fs::remove_file(&self.path).map_err(|error| self.failed(error)) } else { Ok(()) }
    }

    /// Starts an output that is written bit by bit.
    pub fn start(mut self) -> Result<OutputFile, WriteError> {
        let (out, temporary): (Box<dyn Write + Send>, _) = match self.stream.take() {
            Some(stream) => (stream.into_inner().unwrap_or_else(PoisonError::into_inner), None),
            None => {
                let (file, path) = self.temporary().map_err(|error| self.failed(error))?.into_parts();
                (Box::new(file), Some(path))
            }
        };
        Ok(OutputFile { out: BufWriter::new(out), temporary, destination: self })
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        claims().remove(&self.path);
    }
}

/// An output in the making, which replaces its destination only on [`commit`](Self::commit).
pub struct OutputFile {
    out: BufWriter<Box<dyn Write + Send>>,
    temporary: Option<TempPath>,
    destination: Destination,
}

impl OutputFile {
    /// Where the content is until the commit, for a tool that writes by name.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.as_deref().unwrap_or(&self.destination.name)
    }

    /// Puts the finished file in place.
    pub fn commit(mut self) -> Result<(), WriteError> {
        let done = self.out.flush().and_then(|()| match self.temporary {
            Some(temporary) => temporary.persist(&self.destination.path).map_err(|error| error.error),
            None => Ok(()),
        });
        done.map_err(|error| self.destination.failed(error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
