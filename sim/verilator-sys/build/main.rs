//! Verilates the models that the simulator links in.

mod models;
#[path = "../src/verilate.rs"]
mod verilate;

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, thread};

use bbcredit_hdl::verilog::Design;
use verilate::{CXX_FLAGS, Verilator};

type Failure = Box<dyn Error + Send + Sync>;

/// A cycle is one long function of byte-sized steps. These GCC passes make it slower: they keep values
/// that then spill, copy branches, and pack bytes into vectors that the next cycle reads singly.
const STRAIGHT_LINE_FLAGS: &str = "-fno-tree-vectorize -fno-tree-pre -fno-tree-fre -fno-tree-dominator-opts \
    -fno-tree-sink -fno-tree-reassoc -fno-tree-ter -fno-gcse -fno-code-hoisting -fno-thread-jumps -fno-schedule-insns2";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-env-changed=VERILATOR_ROOT");
    println!("cargo::rerun-if-env-changed=CXXFLAGS");
    if let Err(error) = build() {
        eprintln!("error: cannot build the simulator's models: {error}");
        eprintln!("  help: to drive boards only, build with `--no-default-features`");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn build() -> Result<(), Failure> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let verilator = Verilator::find()?;
    let designs = models::all()?;
    let (verilator, out) = (&verilator, out.as_path());

    thread::scope(|scope| {
        let jobs: Vec<_> = designs.iter().map(|design| scope.spawn(move || model(verilator, design, out))).collect();
        library(verilator, out, "verilated", "", |_| Ok(verilator.runtime_sources().to_vec()))?;
        jobs.into_iter().try_for_each(|job| job.join().map_err(|_| "a compiler thread panicked")?)
    })?;

    for name in designs.iter().map(|design| design.name.as_str()).chain(["verilated"]) {
        println!("cargo::rustc-link-search=native={}", out.join(name).display());
        println!("cargo::rustc-link-lib=static={name}");
    }
    let apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    println!("cargo::rustc-link-lib={}", if apple { "c++" } else { "stdc++" });
    Ok(fs::write(out.join("linked.rs"), table(&designs)?)?)
}

fn model(verilator: &Verilator, design: &Design, out: &Path) -> Result<(), Failure> {
    library(verilator, out, &design.name, &design.source, |folder| {
        let sources = verilator.translate(design, folder)?;
        Ok(vec![sources.fast, sources.slow])
    })
}

/// Builds `lib{name}.a` in its own folder, unless `input` is what it was last built from.
fn library(
    verilator: &Verilator,
    out: &Path,
    name: &str,
    input: &str,
    sources: impl FnOnce(&Path) -> Result<Vec<PathBuf>, Failure>,
) -> Result<(), Failure> {
    let folder = out.join(name);
    let stamp = folder.join(verilator.fingerprint((input, include_str!("main.rs"), env::var("CXXFLAGS").ok())));
    if stamp.exists() {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    let mut compiler = cc::Build::new();
    // Optimised in every profile: an unoptimised model is too slow even for tests.
    compiler.cpp(true).opt_level(2).debug(false).cargo_metadata(false).out_dir(&folder);
    compiler.flags(CXX_FLAGS).includes(verilator.include_folders());
    for flag in STRAIGHT_LINE_FLAGS.split(' ') {
        compiler.flag_if_supported(flag);
    }
    compiler.files(sources(&folder)?).try_compile(name)?;
    Ok(fs::write(stamp, "")?)
}

fn table(designs: &[Design]) -> Result<String, Failure> {
    let (mut symbols, mut rows) = (String::new(), String::new());
    for Design { name, pins, .. } in designs {
        let pins: Vec<_> = pins.iter().map(|pin| (&pin.name, pin.width, pin.is_input)).collect();
        writeln!(symbols, "    safe static {name}_api: Api;")?;
        writeln!(rows, "    ({name:?}, &{name}_api, &{pins:?}),")?;
    }
    Ok(format!("unsafe extern \"C\" {{\n{symbols}}}\nstatic LINKED: &[Linked] = &[\n{rows}];\n"))
}
