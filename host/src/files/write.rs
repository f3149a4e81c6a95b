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
/// Links may form a ring.
const MAX_LINKS: usize = 40;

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
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let path = std::iter::successors(std::path::absolute(path).ok(), follow).take(MAX_LINKS).last()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    };
    fs::canonicalize(path).ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// A place that has been found fit for an output. Open it before the work, so that a bad path is reported first.
pub struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    path: PathBuf,
    kind: Kind,
    /// A pipe, a device or an inherited descriptor, which is added to and never replaced.
    stream: Option<Mutex<Box<dyn Write + Send>>>,
}

impl Destination {
    /// Claims `name`, or with `-` standard output. Nothing is written yet.
    ///
    /// # Errors
    /// If it is one of `inputs`, another output, read-only, in no folder, edited, or a file of another kind.
    pub fn open(name: &Path, kind: Kind, inputs: &[PathBuf]) -> Result<Self, WriteError> {
        let failed = |error| WriteError::Io(name.into(), error);
        let real = |path: &Path, standard| resolve(if path == STANDARD { Path::new(standard) } else { path });
        let path = if name == STANDARD { name.into() } else { resolve(name) };
        let is_special = fs::metadata(&path).is_ok_and(|found| !found.is_file());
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
        let destination = Self { name: name.into(), path, kind, stream: stream.map(Mutex::new) };
        if !destination.is_stream() {
            if kind == Kind::Picture && !name.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) {
                return Err(failed(io::Error::other("a picture's name must end in .svg")));
            }
            destination.check()?;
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

    /// Refuses what is in the file's place now, unless it is ours to replace.
    fn check(&self) -> Result<(), WriteError> {
        let existing = match fs::metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            other => other.map_err(|error| self.failed(error))?,
        };
        if existing.permissions().readonly() {
            return Err(self.failed(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only")));
        }
        let is_ours = self.kind.recognises(&self.name).map_err(|error| self.failed(error))?;
        if is_ours { Ok(()) } else { Err(WriteError::IsForeign(self.name.clone(), self.kind.name())) }
    }

    /// Checks again, since the user may have put a file there during the work.
    fn replace_with(&self, temporary: TempPath) -> Result<(), WriteError> {
        self.check()?;
        temporary.persist(&self.path).map_err(|error| self.failed(error.error))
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

    /// Replaces the file with `content`, whole or not at all. Text gains its checksum.
    pub fn write(&self, content: impl AsRef<[u8]>) -> Result<(), WriteError> {
        write_together([(self, content)])
    }

    /// Writes `content` to the stream, or to a temporary file.
    fn stage(&self, content: &[u8]) -> io::Result<Option<TempPath>> {
        let content = self.kind.sealed(&self.name, content);
        let put = |out: &mut dyn Write| out.write_all(&content).and_then(|()| out.flush());
        match &self.stream {
            Some(stream) => put(&mut *stream.lock().unwrap_or_else(PoisonError::into_inner)).map(|()| None),
            None => self.temporary().and_then(|mut file| put(&mut file).map(|()| Some(file.into_temp_path()))),
        }
    }

    /// Starts an output that is written bit by bit, and must hold the mark of its kind.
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

/// Writes each of `files` at its path, or none if any is refused.
pub fn write_all_as(kind: Kind, files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<(), WriteError> {
    let opened = files.iter().map(|(path, _)| Destination::open(path, kind, &[])).collect::<Result<Vec<_>, _>>()?;
    write_together(opened.iter().zip(files.iter().map(|(_, content)| content)))
}

/// Writes files that belong together. None is replaced until all are whole.
pub fn write_together<'a>(
    files: impl IntoIterator<Item = (&'a Destination, impl AsRef<[u8]>)>,
) -> Result<(), WriteError> {
    let mut staged = Vec::new();
    for (file, content) in files {
        staged.extend(file.stage(content.as_ref()).map_err(|error| file.failed(error))?.map(|it| (file, it)));
    }
    staged.iter().skip(1).try_for_each(|(file, _)| file.check())?;
    staged.into_iter().try_for_each(|(file, temporary)| file.replace_with(temporary))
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
        self.out.flush().map_err(|error| self.destination.failed(error))?;
        self.temporary.map_or(Ok(()), |temporary| self.destination.replace_with(temporary))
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
