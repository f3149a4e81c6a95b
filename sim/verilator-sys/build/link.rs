//! Verilates each model as an archive, and writes the table of them.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, thread};

use verilator::Verilator;

use crate::models::NAMED;
use crate::sources::{Form, of_model};

pub fn link() -> Result<(), Box<dyn Error>> {
    for variable in ["VERILATOR_ROOT", "CXX", "CXXFLAGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let verilator = &Verilator::find(&out)?;
    let (names, designs) = (NAMED.map(|it| it.0), NAMED.map(|it| of_model(it.1, Form::Skipping)));
    let folders = thread::scope(|scope| {
        let mut jobs: Vec<_> =
            designs.iter().map(|(sources, pins)| scope.spawn(|| verilator.archive(sources, pins))).collect();
        jobs.push(scope.spawn(|| verilator.runtime_archive()));
        jobs.into_iter().map(|job| job.join().expect("a compiler thread panicked")).collect::<Result<Vec<_>, _>>()
    })?;
    for (name, folder) in names.iter().chain(&["verilated"]).zip(folders) {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static={name}");
    }
    let apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    println!("cargo::rustc-link-lib={}", if apple { "c++" } else { "stdc++" });

    let symbols: String = names.iter().map(|name| format!("safe static {name}_api: Api;\n")).collect();
    let rows: String = names.iter().map(|name| format!("({name:?}, &{name}_api),\n")).collect();
    let table = format!("unsafe extern \"C\" {{\n{symbols}}}\nstatic LINKED: &[(&str, &Api)] = &[\n{rows}];\n");
    Ok(fs::write(out.join("linked.rs"), table)?)
}
