//! Finding and running Verilator and the C++ compiler.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crate::BuildError;
use crate::cache::{Cache, this_program};

/// Verilator can be sent into an endless loop too, by a constant function or a macro.
const VERILATOR_CPU_SECONDS: u32 = 120;
const MOST_ERROR_LINES: usize = 40;

/// An installed Verilator, a C++ compiler, and a folder that keeps what they build.
pub struct Verilator {
    pub(crate) include: PathBuf,
    /// The program and any arguments, as in `ccache g++`.
    cxx: Vec<String>,
    pub(crate) is_gcc: bool,
    pub(crate) cache: Cache,
}

impl Verilator {
    /// Finds the tools. Only its owner may be able to write to `cache`, since what is there gets loaded.
    ///
    /// # Errors
    /// If a tool is missing or too old, or the folder cannot be made.
    pub fn find(cache: &Path) -> Result<Self, BuildError> {
        let version = run(Command::new("verilator").arg("--version"))?;
        if version.starts_with("Verilator 4") || version.starts_with("Verilator 3") {
            let output = format!("{} is older than 5.006", version.trim());
            return Err(BuildError::ToolFailed { tool: "verilator".into(), output });
        }
        let root = run(Command::new("verilator").args(["--getenv", "VERILATOR_ROOT"]))?;
        let program = env::var("CXX").ok().filter(|cxx| !cxx.trim().is_empty()).unwrap_or_else(|| "c++".into());
        let flags = env::var("CXXFLAGS").unwrap_or_default();
        let cxx: Vec<_> = program.split_whitespace().chain(flags.split_whitespace()).map(String::from).collect();
        let compiler = run(Command::new(&cxx[0]).args(&cxx[1..]).arg("--version"))?;
        Ok(Self {
            include: Path::new(root.trim()).join("include"),
            is_gcc: compiler.contains("Free Software Foundation"),
            cache: Cache::open(cache, (version, compiler, &cxx))?,
            cxx,
        })
    }

    /// The C++ compiler, with the flags and headers that Verilator's own makefile would give it.
    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.cxx[0]);
        command.args(&self.cxx[1..]).args(["-std=gnu++17", "-faligned-new", "-w", "-pthread", "-fPIC", "-DVM_SC=0"]);
        command.arg("-I").arg(&self.include).arg("-I").arg(self.include.join("vltstd"));
        command
    }

    /// The text that `make` gives, which is kept with the builds, under `name`, while this program and `inputs` stay the same.
    ///
    /// # Errors
    /// Those of `make`, or if the cache cannot be used.
    pub fn remember(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce() -> io::Result<String>,
    ) -> Result<String, BuildError> {
        let folder =
            self.cache.entry(name, (this_program()?, inputs), |folder| Ok(fs::write(folder.join("text"), make()?)?))?;
        Ok(fs::read_to_string(folder.join("text"))?)
    }

    /// What `verilator -E` makes of `arguments`: one text, with `` `line `` directives and no macros.
    ///
    /// # Errors
    /// If Verilator refuses them.
    pub fn preprocess(&self, arguments: &[String]) -> Result<String, BuildError> {
        run(verilator().arg("-E").args(arguments)).map_err(BuildError::blame_design)
    }
}

pub(crate) fn verilator() -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -t {VERILATOR_CPU_SECONDS}; exec verilator \"$@\""), "sh"]);
    command
}

/// Runs `command` and returns its standard output.
pub(crate) fn run(command: &mut Command) -> Result<String, BuildError> {
    let tool = command.get_program().display().to_string();
    let output = match command.env("LC_ALL", "C").stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(BuildError::ToolMissing(tool)),
        other => other?,
    };
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr).replace(|c: char| c.is_control() && c != '\n', " ");
    let from_first_error = errors.find("%Error").map_or(&*errors, |start| &errors[start..]);
    let lines: Vec<_> = from_first_error.lines().take(MOST_ERROR_LINES).collect();
    let output = if lines.is_empty() { output.status.to_string() } else { lines.join("\n") };
    Err(BuildError::ToolFailed { tool, output })
}
