//! Folders of build products, each named for all that went into it.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use tempfile::TempDir;

use crate::BuildError;

/// How the products are made is an input too.
const RECIPES: [&str; 5] = [
    include_str!("variables.rs"),
    include_str!("build.rs"),
    include_str!("tools.rs"),
    include_str!("translate.rs"),
    include_str!("shim/model.h"),
];

/// Of each name, this many builds are kept, and any that a running program may be about to load.
const KEPT_BUILDS: usize = 8;
const IN_USE_FOR: Duration = Duration::from_secs(3600);

/// The user's cache folder or, if none can be written to, a temporary one.
///
/// # Errors
/// If there is neither.
pub fn user_folder() -> io::Result<(PathBuf, Option<TempDir>)> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let is_usable = |folder: &PathBuf| fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
    let folder = env::var_os("BBCREDIT_CACHE").map(PathBuf::from).or(folder.map(|folder| folder.join("bbcredit")));
    match folder.map(|folder| folder.join("models")).filter(is_usable) {
        Some(folder) => Ok((folder, None)),
        None => tempfile::tempdir().map(|scratch| (scratch.path().into(), Some(scratch))),
    }
}

/// Differs for each build of the running program, since no tool can set a file's change time.
pub(crate) fn this_program() -> io::Result<impl Hash> {
    // This path still leads to it after a newer build has taken its name.
    let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let identity = |file: fs::Metadata| (file.dev(), file.ino(), file.ctime(), file.ctime_nsec(), file.len());
    // This code may be in a shared library, which changes while the program does not.
    // SAFETY: `dladdr` fills in the struct, whose name is then null or a C string that lasts while we are loaded.
    let library = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(user_folder as *const _, &mut found);
        (!found.dli_fname.is_null()).then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()))
    };
    let (program, library) = (identity(path.metadata()?), library.and_then(|name| fs::metadata(name).ok()));
    Ok((program, library.filter(fs::Metadata::is_file).map_or(program, identity)))
}

pub(crate) struct Cache {
    folder: PathBuf,
    tools: DefaultHasher,
}

impl Cache {
    pub fn open(folder: &Path, tools: impl Hash) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let mut hasher = DefaultHasher::new();
        (tools, RECIPES).hash(&mut hasher);
        Ok(Self { folder: folder.canonicalize()?, tools: hasher })
    }

    /// The folder for `inputs`, which `make` fills if there is none yet. It appears whole or not at all.
    pub fn entry(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<(), BuildError>,
    ) -> Result<PathBuf, BuildError> {
        let mut hasher = self.tools.clone();
        inputs.hash(&mut hasher);
        let builds = self.folder.join(name);
        let entry = builds.join(format!("{:016x}", hasher.finish()));
        fs::create_dir_all(&builds)?;
        // Builds that start together take turns. Making the file also marks the entry as just used.
        let lock = File::create(entry.with_extension("lock"))?;
        lock.lock()?;
        if !entry.exists() {
            let unfinished = tempfile::tempdir_in(&builds)?;
            make(unfinished.path())?;
            fs::rename(unfinished.path(), &entry)?;
            // Another program may be pruning too.
            let _ = prune(&builds);
        }
        Ok(entry)
    }
}

fn prune(builds: &Path) -> io::Result<()> {
    let mut locks = Vec::new();
    for file in fs::read_dir(builds)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "lock") {
            locks.push((path.metadata()?.modified()?, path));
        }
    }
    locks.sort();
    for (used, lock) in locks.iter().rev().skip(KEPT_BUILDS) {
        if *used + IN_USE_FOR < SystemTime::now() {
            fs::remove_file(lock)?;
            let _ = fs::remove_dir_all(lock.with_extension(""));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_made_once_and_only_old_surplus_ones_go() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path(), "tools").unwrap();
        let failed = cache.entry("model", 0, |_| Err(BuildError::Rejected(String::new())));
        assert!(failed.is_err());
        let entries: Vec<_> = (0..=KEPT_BUILDS).map(|input| cache.entry("model", input, |_| Ok(())).unwrap()).collect();
        assert_eq!(cache.entry("model", 0usize, |_| panic!("made twice")).unwrap(), entries[0]);

        let lock = File::open(entries[1].with_extension("lock")).unwrap();
        lock.set_modified(SystemTime::now() - 2 * IN_USE_FOR).unwrap();
        cache.entry("model", "changed", |_| Ok(())).unwrap();
        assert_eq!(entries.iter().filter(|entry| !entry.exists()).collect::<Vec<_>>(), [&entries[1]]);
    }
}
