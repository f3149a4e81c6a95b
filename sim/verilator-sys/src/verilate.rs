//! Runs Verilator on a design and writes the C++ shim round the result.
//!
//! The build script includes this file too.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use bbcredit_hdl::verilog::Design;

/// Why a model could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A program is not on the path.
    #[error("`{0}` is not installed: run `./dev setup`, or `sudo apt-get install verilator g++`")]
    ToolMissing(String),
    /// A program failed.
    #[error("`{tool}` failed:\n{output}")]
    ToolFailed {
        /// The program.
        tool: String,
        /// What it printed.
        output: String,
    },
    /// The shim passes a port as one integer.
    #[error("port {0} is wider than 64 bits")]
    PinTooWide(String),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Unwritten memory reads as zero, as it does in rust-hdl and on an FPGA.
const VERILATOR_FLAGS: [&str; 6] = ["--cc", "-O3", "--x-assign", "0", "--x-initial", "0"];

/// Flags that Verilator's own makefile would give the C++ compiler.
pub const CXX_FLAGS: [&str; 5] = ["-std=gnu++17", "-faligned-new", "-w", "-DVM_SC=0", "-DVM_TRACE=0"];

/// An installed Verilator.
pub struct Verilator {
    version: String,
    include: PathBuf,
}

/// The C++ files of one model.
pub struct Sources {
    /// Code that runs every cycle, with the shim.
    pub fast: PathBuf,
    /// Code that runs once.
    pub slow: PathBuf,
}

impl Verilator {
    pub fn find() -> Result<Self, BuildError> {
        let root = run(Command::new("verilator").args(["--getenv", "VERILATOR_ROOT"]))?;
        let version = run(Command::new("verilator").arg("--version"))?;
        Ok(Self { version, include: Path::new(root.trim()).join("include") })
    }

    pub fn include_folders(&self) -> [PathBuf; 2] {
        [self.include.clone(), self.include.join("vltstd")]
    }

    pub fn runtime_sources(&self) -> [PathBuf; 2] {
        [self.include.join("verilated.cpp"), self.include.join("verilated_threads.cpp")]
    }

    /// Changes whenever `inputs`, this file or the Verilator version does.
    pub fn fingerprint(&self, inputs: impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.version, include_str!("verilate.rs"), inputs).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Translates `design` into C++ in the empty folder `folder`.
    pub fn translate(&self, design: &Design, folder: &Path) -> Result<Sources, BuildError> {
        let name = &design.name;
        fs::write(folder.join(format!("{name}.v")), &design.source)?;
        let mut verilator = Command::new("verilator");
        verilator.current_dir(folder).args(VERILATOR_FLAGS).args(["--Mdir", ".", "--top-module", name]);
        run(verilator.arg(format!("{name}.v")))?;

        let mut files = Vec::new();
        for entry in fs::read_dir(folder)? {
            files.extend(entry?.file_name().into_string().ok().filter(|file| file.ends_with(".cpp")));
        }
        files.sort();
        // One translation unit each: parsing Verilator's headers costs more than most files do.
        let including = |slow: bool| -> String {
            let chosen = files.iter().filter(|file| file.contains("__Slow") == slow);
            chosen.map(|file| format!("#include \"{file}\"\n")).collect()
        };
        let sources = Sources { fast: folder.join("fast.cpp"), slow: folder.join("slow.cpp") };
        fs::write(&sources.fast, including(false) + &shim(design)?)?;
        fs::write(&sources.slow, including(true))?;
        Ok(sources)
    }
}

/// Defines `NAME_api`, laid out as the crate's `Api`.
fn shim(design: &Design) -> Result<String, BuildError> {
    let name = &design.name;
    let mut addresses = String::new();
    for (index, pin) in design.pins.iter().enumerate() {
        if pin.width > 64 {
            return Err(BuildError::PinTooWide(pin.name.clone()));
        }
        let (pin, bytes) = (&pin.name, pin.width.div_ceil(8).next_power_of_two());
        let _ = writeln!(
            addresses,
            "  static_assert(sizeof it->model.{pin} == {bytes}); pins[{index}] = &it->model.{pin};"
        );
    }
    Ok(format!(
        r#"
namespace {{
struct OneThread : VerilatedContext {{ OneThread() {{ threads(1); }} }};
struct Instance {{ OneThread context; V{name} model{{&context}}; }};
void* create(void** pins) {{
  Instance* it = new Instance;
{addresses}  it->model.eval();
  return it;
}}
void destroy(void* it) {{
  Verilated::threadContextp(&static_cast<Instance*>(it)->context);
  delete static_cast<Instance*>(it);
}}
void settle(void* it) {{ static_cast<Instance*>(it)->model.eval(); }}
void pulse(void* it, unsigned char* clock) {{
  *clock = 1;
  settle(it);
  *clock = 0;
  settle(it);
}}
}}
struct Api {{
  void* (*create)(void**);
  void (*destroy)(void*);
  void (*settle)(void*);
  void (*pulse)(void*, unsigned char*);
}};
extern "C" __attribute__((visibility("default"))) const Api {name}_api = {{create, destroy, settle, pulse}};
"#
    ))
}

/// Runs `command` and returns its standard output.
pub fn run(command: &mut Command) -> Result<String, BuildError> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = match command.output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(BuildError::ToolMissing(tool)),
        other => other?,
    };
    if !output.status.success() {
        return Err(BuildError::ToolFailed { tool, output: String::from_utf8_lossy(&output.stderr).into_owned() });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
