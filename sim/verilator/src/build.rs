//! From C++ to an archive or a shared library.

use std::fmt::Write as _;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use crate::cache::{Cache, this_program, user_folder};
use crate::inventory::Inventory;
use crate::tools::run;
use crate::variables::listing;
use crate::{BuildError, Library, Pin, Sources, Verilator, WatchedLibrary};

const QUICK_TO_BUILD: [&str; 2] = ["-O1", "-fvisibility=hidden"];
/// Vectorising packs bytes into words that the next cycle reads singly, which stalls the processor.
const FASTEST: [&str; 3] = ["-O2", "-fno-tree-vectorize", "-fvisibility=hidden"];

/// Most tests in hardware are of strobes. Laying their bodies aside makes a cycle a tenth quicker.
const RARELY_TRUE: &str = "#define if(...) if (__builtin_expect(!!(__VA_ARGS__), 0))\n";

const MODEL_SHIM: &str = include_str!("shim/model.h");
const WATCH_HEADER: &str = include_str!("shim/watch.h");
const WATCH: &str = concat!(include_str!("shim/watch.cpp"), include_str!("shim/printing.cpp"));
/// Sends these names to `printing.cpp`.
const PRINTING: &str =
    "-Wl,--wrap=stdout,--wrap=_ZSt4cout,--wrap=printf,--wrap=vprintf,--wrap=puts,--wrap=putchar,--wrap=system";
/// The counts are read where they lie, so Verilator's own database of them is not needed.
const NO_DATABASE: &str = "#include \"verilated_cov.h\"\n#undef VL_COVER_INSERT\n#define VL_COVER_INSERT(...)\n";
const RUNTIME: &str = "#include \"verilated.cpp\"\n#include \"verilated_threads.cpp\"\n";

/// Parts of Verilator's library that only some designs need.
const OPTIONAL_RUNTIME: [&str; 5] =
    ["verilated_dpi", "verilated_probdist", "verilated_random", "verilated_timing", "verilated_vpi"];

impl Verilator {
    /// Builds `libTOP.a`, which defines the [`Api`](crate::Api) `TOP_api`, and returns its folder.
    /// The Verilog and Verilator's headers are there too.
    ///
    /// # Errors
    /// If a tool fails or refuses the design.
    pub fn archive(&self, sources: &Sources, pins: &[Pin]) -> Result<PathBuf, BuildError> {
        self.cache.entry(&sources.top, ("archive", sources, pins), |folder| {
            self.compile_fastest(folder, sources, pins)?;
            pack(folder, &sources.top, &["model.o", "slow.o"])
        })
    }

    /// Builds `libverilated.a`, which every [archive](Self::archive) needs, and returns its folder.
    ///
    /// # Errors
    /// If a tool fails.
    pub fn runtime_archive(&self) -> Result<PathBuf, BuildError> {
        self.cache.entry("verilated", "archive", |folder| {
            self.compile(folder, "runtime", RUNTIME, &QUICK_TO_BUILD)?;
            pack(folder, "verilated", &["runtime.o"])
        })
    }

    /// Builds and loads a design that is trusted to keep running. The build is quick, and the model less so.
    ///
    /// # Errors
    /// If a tool fails or refuses the design.
    pub fn load(&self, sources: &Sources, pins: &[Pin]) -> Result<Library, BuildError> {
        let folder = self.cache.entry(&sources.top, ("library", sources, pins), |folder| {
            let text = including(&sources.translate(folder)?) + &listing(sources, folder)? + &shim(sources, pins)?;
            self.compile(folder, "model", &text, &QUICK_TO_BUILD)?;
            self.link(folder, &[self.runtime_archive()?.join("runtime.o")])
        })?;
        Ok(Library::open(&folder.join("model.so"), &sources.top)?)
    }

    /// As [`load`](Self::load), for the fastest model of a design that this program makes itself.
    ///
    /// Once the program has built it, `key` finds it again, and neither `design` nor any tool is called.
    /// `on_build` is called before a build.
    ///
    /// # Errors
    /// If a tool is missing, fails or refuses the design.
    pub fn load_own(
        top: &str,
        key: impl Hash,
        design: impl FnOnce() -> (Sources, Vec<Pin>),
        on_build: impl FnOnce(),
    ) -> Result<Library, BuildError> {
        let (cache, _scratch) = user_folder()?;
        let found = Cache::open(&cache, this_program()?)?.entry(&format!("{top}-found"), key, |found| {
            let verilator = Self::find(&cache)?;
            let (sources, pins) = design();
            let built = verilator.cache.entry(top, ("fastest", &sources, &pins), |folder| {
                on_build();
                let (runtime, model) =
                    both(|| verilator.runtime_archive(), || verilator.compile_fastest(folder, &sources, &pins));
                model.and(verilator.link(folder, &["slow.o".into(), runtime?.join("runtime.o")]))
            })?;
            Ok(fs::copy(built.join("model.so"), found.join("model.so")).map(drop)?)
        })?;
        Ok(Library::open(&found.join("model.so"), top)?)
    }

    /// Makes `model.o`, and `slow.o` of what runs only once.
    fn compile_fastest(&self, folder: &Path, sources: &Sources, pins: &[Pin]) -> Result<(), BuildError> {
        let (slow, fast): (Vec<_>, Vec<_>) =
            sources.translate(folder)?.into_iter().partition(|file| file.contains("__Slow"));
        let text = format!("#include \"{}__Syms.h\"\n{RARELY_TRUE}{}", sources.class(), including(&fast));
        let text = text + &listing(sources, folder)? + &shim(sources, pins)?;
        let (slow, fast) = both(
            || self.compile(folder, "slow", &including(&slow), &["-Og", "-fvisibility=hidden"]),
            || self.compile(folder, "model", &text, &FASTEST),
        );
        fast.and(slow)
    }

    /// Builds and loads a design that may do anything, with its delays and a waveform of its signals.
    /// With `is_large`, what seldom runs is compiled apart, on another core.
    ///
    /// # Errors
    /// If a tool fails or refuses the design.
    pub fn load_watched(&self, sources: &Sources, pins: &[Pin], is_large: bool) -> Result<WatchedLibrary, BuildError> {
        let mut sources = sources.clone();
        sources.arguments.splice(0..0, ["--trace", "--timing"].map(String::from));
        let unknown = ["--x-assign", "unique", "--x-initial", "unique"].map(String::from);
        sources.arguments.splice(0..0, unknown.into_iter().filter(|_| sources.guest.is_some()));
        let folder =
            self.cache.entry(&sources.top, ("watched", &sources, pins, is_large, WATCH_HEADER, WATCH, MODEL_SHIM), |folder| {
                let files = sources.translate(folder)?;
                let counted = Inventory::take(folder, &sources)?;
                let database = if counted { NO_DATABASE } else { "" };
                let needs = fs::read_to_string(folder.join(sources.class() + "_classes.mk"))?;
                let timed = needs.contains("verilated_timing");
                let coroutines = if self.is_gcc { "-fcoroutines" } else { "-std=gnu++20" };
                let mut flags = vec!["-fvisibility=hidden", "-ftls-model=local-dynamic"];
                flags.extend(timed.then_some(coroutines));

                let runtime = |name: &str, text: String| {
                    let text = format!("{WATCH_HEADER}{text}");
                    let flags = ["-O1", "-fvisibility=hidden", coroutines];
                    let built = self.cache.entry(name, &text, |folder| self.compile(folder, "runtime", &text, &flags));
                    built.map(|folder| folder.join("runtime.o"))
                };
                let mut objects =
                    vec![runtime("watch", format!("{RUNTIME}#include \"verilated_vcd_c.cpp\"\n{WATCH}"))?];
                for part in OPTIONAL_RUNTIME.iter().filter(|part| needs.contains(**part)) {
                    objects.push(runtime(part, including(&[format!("{part}.cpp")]))?);
                }
                for (name, _) in sources.files.iter().filter(|(name, _)| Sources::is_foreign(name)) {
                    let language = if name.ends_with(".c") { "c" } else { "c++" };
                    let mut compiler = self.compiler();
                    run(compiler.current_dir(folder).args([
                        "-O1",
                        "-U_FORTIFY_SOURCE",
                        "-x",
                        language,
                        "-c",
                        name,
                        "-o",
                        &format!("{name}.o"),
                    ]))
                    .map_err(BuildError::blame_design)?;
                    objects.push(format!("{name}.o").into());
                }

                let compile = |name, files: &[String], more: &str, effort: &[&str]| {
                    let text = format!(
                        "{WATCH_HEADER}{database}#include \"{}__Syms.h\"\n#define TIMED {timed}\n#define COUNTED {counted}\n\
                     {RARELY_TRUE}#define while(...) while (WATCHED(__VA_ARGS__))\n{}#undef while\n{more}",
                        sources.class(),
                        including(files),
                    );
                    self.compile(folder, name, &text, &[&flags, effort].concat()).map_err(BuildError::blame_design)
                };
                let shim = shim(&sources, pins)?;
                if is_large {
                    let is_seldom_run = |file: &String| file.contains("__Slow") || file.contains("__Trace");
                    let (slow, fast): (Vec<_>, Vec<_>) = files.into_iter().partition(is_seldom_run);
                    let (slow, fast) = both(
                        || compile("slow", &slow, "", &["-O0"]),
                        || compile("model", &fast, &shim, &QUICK_TO_BUILD),
                    );
                    fast.and(slow)?;
                    objects.push("slow.o".into());
                } else {
                    compile("model", &files, &shim, &["-O1"])?;
                }
                objects.extend(cfg!(target_os = "linux").then(|| PRINTING.into()));
                self.link(folder, &objects)
            })?;
        Ok(WatchedLibrary::open(&folder, &sources.top)?)
    }

    /// Makes `folder/NAME.o` of `text`. Names are relative, so that a compiler cache knows the work again.
    fn compile(&self, folder: &Path, name: &str, text: &str, flags: &[&str]) -> Result<(), BuildError> {
        let (source, object) = (format!("{name}.cxx"), format!("{name}.o"));
        fs::write(folder.join(&source), text)?;
        run(self.compiler().current_dir(folder).args(flags).args(["-c", &source, "-o", &object])).map(drop)
    }

    fn link(&self, folder: &Path, objects: &[PathBuf]) -> Result<(), BuildError> {
        let mut linker = self.compiler();
        linker.current_dir(folder).args(["-shared", "-s", "-o", "model.so", "model.o"]).args(objects);
        linker.args(cfg!(target_os = "linux").then_some("-Wl,--no-undefined"));
        run(&mut linker).map(drop).map_err(|error| {
            let message = error.to_string();
            let named = |line: &str| {
                let (_, name) = line.split_once("undefined reference to ").or(line.split_once("undefined symbol: "))?;
                Some(name.trim_matches(['`', '\'']).to_owned())
            };
            let mut undefined: Vec<_> = message.lines().filter_map(named).collect();
            undefined.sort();
            undefined.dedup();
            if undefined.is_empty() { error } else { BuildError::Undefined(undefined) }
        })
    }
}

/// Does two jobs at once.
fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().expect("it does not panic"), second)
    })
}

fn pack(folder: &Path, name: &str, objects: &[&str]) -> Result<(), BuildError> {
    let mut archiver = Command::new(env::var_os("AR").unwrap_or_else(|| "ar".into()));
    run(archiver.current_dir(folder).args(["crs", &format!("lib{name}.a")]).args(objects)).map(drop)
}

/// One translation unit for many files, since parsing Verilator's headers costs more than most files do.
fn including(files: &[String]) -> String {
    files.iter().map(|file| format!("#include \"{file}\"\n")).collect()
}

fn shim(sources: &Sources, pins: &[Pin]) -> Result<String, BuildError> {
    let mut text = format!("#define MODEL {}\n#define API {}_api\n#define PINS", sources.class(), sources.top);
    for Pin { name, width, is_input } in pins {
        if *width > 64 {
            return Err(BuildError::PinTooWide(name.clone()));
        }
        let _ = write!(text, " PIN({name}, {}, {width}, {is_input})", width.div_ceil(8).next_power_of_two());
    }
    if !sources.called_clocks.is_empty() {
        let clocks: String = sources.called_clocks.iter().map(|clock| format!(" CLOCK({clock})")).collect();
        let _ = write!(text, "\n#define TOP_NAME \"{}\"\n#define CLOCKS{clocks}", sources.top);
    }
    Ok(format!("{text}\n#define MANIFEST {:?}\n{MODEL_SHIM}", sources.manifest))
}
