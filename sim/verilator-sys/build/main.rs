//! Verilates the models that the simulator links in. One whose Verilog is unchanged comes from the cache.

#[path = "../src/models.rs"]
mod models;
#[path = "../src/sources.rs"]
mod sources;

use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs, thread};

use bbcredit_hdl::verilog::{Design, export};
use verilator::{BuildError, Verilator};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build");
    for variable in ["VERILATOR_ROOT", "CXX", "CXXFLAGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    if let Err(error) = build() {
        eprintln!("error: cannot build the simulator's models: {error}");
        eprintln!("  help: `./dev setup` installs the tools, as does `sudo apt-get install verilator g++`");
        eprintln!("  help: to drive boards only, build with `--no-default-features`");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn build() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let verilator = &Verilator::find(&out)?;
    let design = |name: &&str| export(&*models::block(name).expect("each name has a block"), name);
    let designs = models::NAMES.iter().map(design).collect::<Result<Vec<_>, _>>()?;
    let folders = thread::scope(|scope| {
        let mut jobs: Vec<_> = designs.iter().map(|design| scope.spawn(|| archive(verilator, design))).collect();
        jobs.push(scope.spawn(|| verilator.runtime_archive()));
        jobs.into_iter().map(|job| job.join().expect("a compiler thread panicked")).collect::<Result<Vec<_>, _>>()
    })?;

    let folders: Vec<_> = designs.iter().map(|design| &*design.name).chain(["verilated"]).zip(folders).collect();
    for (name, folder) in &folders {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static={name}");
    }
    let apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    println!("cargo::rustc-link-lib={}", if apple { "c++" } else { "stdc++" });
    Ok(fs::write(out.join("linked.rs"), table(&designs, &folders)?)?)
}

fn archive(verilator: &Verilator, design: &Design) -> Result<PathBuf, BuildError> {
    let (sources, pins) = sources::sources(design);
    verilator.archive(&sources, &pins)
}

fn table(designs: &[Design], folders: &[(&str, PathBuf)]) -> Result<String, std::fmt::Error> {
    let (mut symbols, mut rows) = (String::new(), String::new());
    for Design { name, pins, .. } in designs {
        let pins: Vec<_> = pins.iter().map(|pin| (&pin.name, pin.width, pin.is_input)).collect();
        writeln!(symbols, "    safe static {name}_api: Api;")?;
        writeln!(rows, "    ({name:?}, &{name}_api, &{pins:?}),")?;
    }
    Ok(format!(
        "unsafe extern \"C\" {{\n{symbols}}}\nstatic LINKED: &[Linked] = &[\n{rows}];\n\
         static FOLDERS: &[(&str, &str)] = &{folders:?};\n"
    ))
}
