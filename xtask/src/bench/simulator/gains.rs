//! How many times faster the simulator is than release 0.2.0. None of this traffic is in the profiles.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Table;
use super::cost::{Binary, Cost};
use crate::support::{repo_root, run};

const RELEASE: &str = "9c5d50f";

pub const BUSY: &str = "--speed 4G --distance 15km --credits 48 --frame-bytes 2084 --duration 30ms";

/// Each run's name, flags and target.
const RUNS: [(&str, &str, f64); 8] = [
    ("A busy link", BUSY, 10.0),
    ("A link that waits for credit over 100 km", "--speed 4G --distance 100km --credits 8 --duration 30ms", 12.0),
    ("Mixed sizes both ways", "--credits 128 --duplex --frame-bytes 36-2148 --seed 11 --duration 25ms", 8.0),
    ("`--width 64`", "--width 64 --speed 16G --distance 2km --frame-bytes 2084 --duration 10ms", 8.0),
    ("64-byte frames both ways", "--distance 1km --credits 128 --duplex --frame-bytes 64 --duration 20ms", 4.0),
    ("`--ber`", "--ber 1e-8 --frame-bytes 2084 --duration 20ms", 6.0),
    ("`--flow pause`", "--flow pause --distance 300m --frame-bytes 2084 --duration 25ms", 6.0),
    (
        "`--rtl`",
        "--rtl examples/credit-engine/credit_engine.v --top credit_engine --frame-bytes 2084 --duration 40ms",
        5.0,
    ),
];

const README_COMMAND: &str =
    "sim --distance 50km --credits 64 --frames 256 --fault rrdy-lost@5,6,21 --fault sof-lost@40";

/// The files of a commit, in a new folder.
pub fn checkout(commit: &str, folder: PathBuf) -> Result<PathBuf> {
    let archive = folder.with_extension("tar");
    run(Command::new("git").current_dir(repo_root()).args(["archive", commit, "-o"]).arg(&archive))?;
    std::fs::create_dir(&folder)?;
    run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(&folder))?;
    Ok(folder)
}

/// The release, less a scenario that expects a loss which has since been mended, and one with overruns that now fail it.
pub fn released(folder: &Path) -> Result<PathBuf> {
    let released = checkout(RELEASE, folder.join("released"))?;
    for name in ["false-credit-overruns", "every-fault-at-once"] {
        std::fs::remove_file(released.join(format!("tests/scenarios/recovery/{name}.toml")))?;
    }
    Ok(released)
}

/// The README's first command in a checkout in which nothing has been built.
pub fn first_run(checkout: &Path) -> Result<Cost> {
    let mut dev = Command::new("./dev");
    dev.current_dir(checkout).env("BBCREDIT_CACHE", checkout.join("cache")).env_remove("CARGO_TARGET_DIR");
    Cost::of(dev.arg("run").args(README_COMMAND.split(' ')))
}

pub fn bench(table: &mut Table, ours: &Binary, theirs: &Binary, scenarios: &Path) -> Result<()> {
    let mut gain = |name: &str, least: f64, seconds: &dyn Fn(&Binary) -> Result<f64>| {
        table.paired(&format!("{name}, against 0.2.0"), least.., || Ok(seconds(theirs)? / seconds(ours)?))
    };
    for (name, flags, least) in RUNS {
        gain(name, least, &|binary| Ok(binary.sim(&format!("--threads 1 {flags}"))?.cpu_seconds))?;
    }
    gain("`qualify` on the virtual Versa", 5.0, &Binary::qualify)?;
    gain("The scenarios that 0.2.0 ships", 5.0, &|binary| Ok(binary.scenarios(scenarios)?.cpu_seconds))
}
