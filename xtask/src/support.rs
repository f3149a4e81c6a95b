//! What several tasks need: folders, outside tools and all the cores.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub fn repo_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is inside the workspace")
}

/// `target/NAME`, emptied. It stays afterwards, for its logs and traces.
pub fn work_folder(name: &str) -> Result<PathBuf> {
    let folder = repo_root().join("target").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Runs `command`, and returns whether it succeeded and all that it printed.
pub fn attempt(command: &mut Command) -> Result<(bool, String)> {
    let tool = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{tool}`: try `./dev setup`"))?;
    Ok((output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()))
}

/// Runs `command`, which must succeed, and returns all that it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let (succeeded, printed) = attempt(command)?;
    ensure!(succeeded, "`{}` failed:\n{printed}", command.get_program().display());
    Ok(printed)
}

/// Maps `items` on `jobs` threads, or one per core, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZero<usize>>,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZero::get)).build()?;
    pool.install(|| items.par_iter().with_max_len(1).map(&work).collect())
}
