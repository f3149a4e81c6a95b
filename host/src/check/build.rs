//! Compiles a design, our engine and the bench into one program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use bbcredit_hdl::CreditEngine;
use bbcredit_hdl::verilog::export;

use super::ports::Wiring;
use super::run::Bench;
use super::{CheckError, Source};

const ENGINE_HEADER: &str = include_str!("bench/engine.h");
const BENCH: &str = include_str!("bench/bench.cpp");

/// Verilator can be sent into an endless loop too, by a constant function or a macro.
const VERILATOR_CPU_SECONDS: u32 = 120;
const MOST_ERROR_LINES: usize = 40;

/// Delays are ignored, and registers without an initial value start at zero, as on an FPGA.
const VERILATOR_FLAGS: [&str; 9] =
    ["--cc", "--no-timing", "--assert", "-Wno-fatal", "-Wno-lint", "--x-assign", "0", "--x-initial", "0"];
const CXX_FLAGS: [&str; 7] =
    ["-std=gnu++17", "-faligned-new", "-w", "-pthread", "-DVM_SC=0", "-DVM_TRACE=1", "-DVM_TRACE_VCD=1"];

pub(super) fn bench(source: &Source, cache: &Path) -> Result<(Bench, Wiring), CheckError> {
    let arguments = arguments(source)?;
    let tools = Tools::find()?;
    let folder = tempfile::Builder::new().prefix("bbcredit-check-").tempdir()?;
    let wiring = verilate("Vdesign", &arguments, &source.renames, folder.path())?;

    // What the design needs of Verilator's library varies with the features that it uses.
    let classes = fs::read_to_string(folder.path().join("Vdesign_classes.mk"))?;
    let library = classes.split_whitespace().filter(|word| word.starts_with("verilated"));
    let library = library.map(|name| tools.include.join(format!("{name}.cpp"))).filter(|file| file.exists());
    let mut objects = vec![tools.bench_object(cache)?];
    for file in library {
        objects.push(tools.cached(cache, &file, |_| Ok(("-O0", file.clone())))?);
    }

    let program = folder.path().join("bench");
    // More optimisation takes longer than it saves, and may delete an endless loop.
    run(tools.compiler().arg("-Og").arg(folder.path().join("Vdesign.cc")).args(objects).arg("-o").arg(&program))?;
    Ok((Bench { program, _folder: folder }, wiring))
}

/// Verilator's arguments for `source`, none of which can be taken for another option.
fn arguments(source: &Source) -> Result<Vec<String>, CheckError> {
    let is_name = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let invalid = |problem| Err(CheckError::Invalid(problem));
    if !is_name(&source.top) {
        return invalid(format!("{:?} is not a module name", source.top));
    }
    let mut arguments = vec!["--trace".into(), "--top-module".into(), source.top.clone()];
    for (flag, settings, kind) in [("-D", &source.defines, "macro"), ("-G", &source.parameters, "parameter")] {
        for setting in settings {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            if !is_name(name) || (flag == "-G" && value.is_empty()) {
                return invalid(format!("{setting:?} does not set a {kind}: write it as NAME=VALUE"));
            }
            arguments.push(format!("{flag}{setting}"));
        }
    }
    let plain = |path: &Path| {
        let text = path.to_str().ok_or_else(|| CheckError::Invalid(format!("{} is not UTF-8", path.display())))?;
        // Verilator 5.006 cannot find files under a folder that ends in a slash.
        Ok::<_, CheckError>(match text.trim_end_matches('/') {
            "" => if text.is_empty() { "." } else { "/" }.to_owned(),
            flag_like if flag_like.starts_with(['-', '+']) => format!("./{flag_like}"),
            trimmed => trimmed.to_owned(),
        })
    };
    for folder in
        source.include_folders.iter().map(PathBuf::as_path).chain(source.files.iter().flat_map(|f| f.parent()))
    {
        arguments.push(format!("-I{}", plain(folder)?));
    }
    for file in &source.files {
        let unreadable = |error| CheckError::Unreadable(file.clone(), error);
        if !fs::metadata(file).map_err(unreadable)?.is_file() {
            return invalid(format!("{} is not a file: name each source file", file.display()));
        }
        fs::File::open(file).map_err(unreadable)?;
        if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("vhd") || end.eq_ignore_ascii_case("vhdl")) {
            return invalid(format!(
                "{} is VHDL: convert it first, as with `ghdl synth --out=verilog`",
                file.display()
            ));
        }
        arguments.push(plain(file)?);
    }
    Ok(arguments)
}

/// Writes `folder/CLASS.cc`, which holds the whole model and the `Engine` that the bench drives.
fn verilate(class: &str, arguments: &[String], renames: &[String], folder: &Path) -> Result<Wiring, CheckError> {
    let mut verilator = Command::new("sh");
    verilator.args(["-c", &format!("ulimit -t {VERILATOR_CPU_SECONDS}; exec verilator \"$@\""), "sh"]);
    verilator.args(VERILATOR_FLAGS).args(["--prefix", class, "--Mdir"]).arg(folder).args(arguments);
    run(&mut verilator).map_err(|error| match error {
        CheckError::ToolFailed(_, output) => CheckError::Rejected(with_whole_names(output, arguments)),
        other => other,
    })?;
    let wiring = Wiring::of(&fs::read_to_string(folder.join(format!("{class}.h")))?, renames)?;

    // One translation unit, since parsing Verilator's headers costs more than most files do.
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        files.extend(entry?.file_name().into_string().ok().filter(|file| file.ends_with(".cpp")));
    }
    files.sort();
    let includes: String = files.iter().map(|file| format!("#include \"{file}\"\n")).collect();
    let evaluation = wiring.evaluation();
    let shim = format!(
        "{includes}{ENGINE_HEADER}\ntemplate <> void ModelEngine<{class}>::eval() {{\n{evaluation}}}\n\
         Engine* new_{class}() {{ return new ModelEngine<{class}>; }}\n"
    );
    fs::write(folder.join(format!("{class}.cc")), shim)?;
    Ok(wiring)
}

/// Verilator 5.006 cuts a file's name at the first space in its messages.
fn with_whole_names(mut messages: String, arguments: &[String]) -> String {
    let cut: Vec<_> = arguments
        .iter()
        .filter(|text| !text.starts_with('-'))
        .filter_map(|file| Some((file.split_once(' ')?.0, file)))
        .collect();
    for (start, file) in &cut {
        if cut.iter().filter(|(other, _)| other == start).count() == 1 {
            messages = messages.replace(&format!(" {start}:"), &format!(" {file}:"));
        }
    }
    messages
}

struct Tools {
    include: PathBuf,
    /// The program and any arguments, as in `ccache g++`.
    cxx: Vec<String>,
    versions: String,
}

impl Tools {
    fn find() -> Result<Self, CheckError> {
        let version = run(Command::new("verilator").arg("--version"))?;
        if version.starts_with("Verilator 4") || version.starts_with("Verilator 3") {
            return Err(CheckError::ToolFailed("verilator".into(), format!("{} is older than 5.006", version.trim())));
        }
        let root = run(Command::new("verilator").args(["--getenv", "VERILATOR_ROOT"]))?;
        let cxx = env::var("CXX").ok().filter(|cxx| !cxx.trim().is_empty()).unwrap_or_else(|| "c++".into());
        let cxx: Vec<_> = cxx.split_whitespace().map(String::from).collect();
        let versions = version + &run(Command::new(&cxx[0]).args(&cxx[1..]).arg("--version"))?;
        Ok(Self { include: Path::new(root.trim()).join("include"), cxx, versions })
    }

    fn compiler(&self) -> Command {
        let mut command = Command::new(&self.cxx[0]);
        command
            .args(&self.cxx[1..])
            .args(CXX_FLAGS)
            .arg("-I")
            .arg(&self.include)
            .arg("-I")
            .arg(self.include.join("vltstd"));
        command
    }

    /// Our engine and the bench's `main`.
    fn bench_object(&self, cache: &Path) -> Result<PathBuf, CheckError> {
        let reference = export(&CreditEngine::default(), "reference").map_err(io::Error::other)?.source;
        self.cached(cache, (&reference, ENGINE_HEADER, BENCH), |folder| {
            let (verilog, cpp) = (folder.join("reference.v"), folder.join("Vreference.cc"));
            fs::write(&verilog, &reference)?;
            verilate("Vreference", &["--trace".into(), "-O3".into(), verilog.display().to_string()], &[], folder)?;
            fs::write(&cpp, fs::read_to_string(&cpp)? + BENCH)?;
            Ok(("-O1", cpp))
        })
    }

    /// The object file for `key`. If there is none yet, `prepare` gives its optimisation and source.
    fn cached(
        &self,
        cache: &Path,
        key: impl Hash,
        prepare: impl FnOnce(&Path) -> Result<(&'static str, PathBuf), CheckError>,
    ) -> Result<PathBuf, CheckError> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), &self.versions, &self.cxx, CXX_FLAGS, key).hash(&mut hasher);
        let object = cache.join(format!("{:016x}.o", hasher.finish()));
        if object.exists() {
            return Ok(object);
        }
        fs::create_dir_all(cache)?;
        // The lock only saves checks that start together from doing the same work.
        let lock = fs::File::create(object.with_extension("lock"))?;
        lock.lock().ok();
        if !object.exists() {
            let (folder, unfinished) = (tempfile::tempdir()?, tempfile::NamedTempFile::new_in(cache)?);
            let (optimisation, source) = prepare(folder.path())?;
            run(self.compiler().args([optimisation, "-c"]).arg(source).arg("-o").arg(unfinished.path()))?;
            unfinished.persist(&object).map_err(|failure| failure.error)?;
        }
        Ok(object)
    }
}

/// Runs `command` and returns its standard output.
fn run(command: &mut Command) -> Result<String, CheckError> {
    let tool = command.get_program().display().to_string();
    let output = match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(CheckError::ToolMissing(tool)),
        other => other?,
    };
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr).replace(|c: char| c.is_control() && c != '\n', " ");
    let from_first_error = errors.find("%Error").map_or(&*errors, |start| &errors[start..]);
    let lines: Vec<_> = from_first_error.lines().take(MOST_ERROR_LINES).collect();
    Err(CheckError::ToolFailed(tool, if lines.is_empty() { output.status.to_string() } else { lines.join("\n") }))
}
