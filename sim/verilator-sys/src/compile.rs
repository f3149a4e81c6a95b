//! Builds a design into a shared library at run time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, io};

use bbcredit_hdl::verilog::Design;

use crate::blueprint::{Api, Blueprint, PinShape};
use crate::verilate::{BuildError, CXX_FLAGS, Verilator, run};

impl Blueprint {
    /// Compiles and loads `design`. Needs Verilator and a C++ compiler.
    ///
    /// Results are kept in `cache`, which only its owner may be able to write to, since what is
    /// there gets loaded. The library stays loaded until the process ends.
    ///
    /// # Errors
    /// If a tool is missing or rejects the design.
    pub fn compile(design: &Design, cache: &Path) -> Result<Self, BuildError> {
        let verilator = Verilator::find()?;
        fs::create_dir_all(cache)?;
        let cache = &cache.canonicalize()?;
        let runtime = runtime(&verilator, cache)?;
        let pins: Vec<_> = design.pins.iter().map(|pin| (&pin.name, pin.width)).collect();
        let file = format!("{}-{}.so", design.name, verilator.fingerprint((&design.source, pins)));
        let library = cached(cache, &file, |folder, output| {
            let sources = verilator.translate(design, folder)?;
            let both = folder.join("model.cpp");
            fs::write(&both, [fs::read(sources.slow)?, fs::read(sources.fast)?].concat())?;
            run(compiler(&verilator).arg("-shared").arg(both).args(&runtime).arg("-o").arg(output))
        })?;

        // SAFETY: the library is the Verilated model and shim built above, whose `NAME_api` has the
        // layout of `Api`. It is leaked, so the reference lives for ever.
        let api = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(library).map_err(io::Error::other)?));
            &**library.get::<*const Api>(format!("{}_api", design.name).as_bytes()).map_err(io::Error::other)?
        };
        let pins =
            design.pins.iter().map(|pin| PinShape { name: pin.name.clone(), width: pin.width, is_input: pin.is_input });
        Ok(Self { api, pins: pins.collect() })
    }
}

fn runtime(verilator: &Verilator, cache: &Path) -> Result<Vec<PathBuf>, BuildError> {
    // Threads that start together would otherwise each compile the same files.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let object = |source: &PathBuf| {
        cached(cache, &format!("runtime-{}.o", verilator.fingerprint(source)), |_, output| {
            run(compiler(verilator).arg("-c").arg(source).arg("-o").arg(output))
        })
    };
    verilator.runtime_sources().iter().map(object).collect()
}

/// `cache/file`, made first if need be. It appears whole or not at all.
fn cached(
    cache: &Path,
    file: &str,
    make: impl FnOnce(&Path, &Path) -> Result<String, BuildError>,
) -> Result<PathBuf, BuildError> {
    let path = cache.join(file);
    if !path.exists() {
        let folder = tempfile::tempdir_in(cache)?;
        let output = folder.path().join(file);
        make(folder.path(), &output)?;
        fs::rename(output, &path)?;
    }
    Ok(path)
}

fn compiler(verilator: &Verilator) -> Command {
    let program = env::var("CXX").unwrap_or_default();
    let mut words = program.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("c++"));
    command.args(words).args(CXX_FLAGS).args(["-O1", "-fPIC", "-fvisibility=hidden", "-pthread"]);
    for folder in verilator.include_folders() {
        command.arg("-I").arg(folder);
    }
    command
}
