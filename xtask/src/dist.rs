//! `./dev dist`: an archive that runs on a machine with no Rust, Verilator or libusb.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::support::{repo_root, run, work_folder};

const FEATURES: [&str; 4] = ["--package", "bbcredit", "--features", "vendored-libusb"];

/// Files and folders of the checkout, and their places in the archive.
const COPIES: [(&str, &str); 11] = [
    ("README.md", "README.md"),
    ("docs", "docs"),
    ("tests/scenarios", "examples/scenarios"),
    ("tests/pools", "examples/pools"),
    ("examples/credit-engine", "examples/credit-engine"),
    ("examples/packed-buffer", "examples/packed-buffer"),
    ("examples/driver", "examples/driver"),
    ("examples/partner", "examples/partner"),
    ("examples/testbench", "examples/testbench"),
    ("packaging/70-bbcredit.rules", "udev/70-bbcredit.rules"),
    ("packaging/licences", "licences"),
];

/// Write the release archive to target/dist
#[derive(clap::Args)]
pub struct Args {}

pub fn build(_: &Args) -> Result<()> {
    let built = cargo().args(["build", "--locked", "--release"]).args(FEATURES).status()?;
    ensure!(built.success(), "the release build failed");
    let metadata: Value = serde_json::from_slice(
        &cargo().args(["metadata", "--locked", "--format-version=1", "--all-features"]).output()?.stdout,
    )?;
    let name = format!("bbcredit-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let dist = work_folder("dist")?;
    let root = dist.join(&name);

    let binary = root.join("bin/bbcredit");
    let target = Path::new(metadata["target_directory"].as_str().context("cargo named no target folder")?);
    copy(&target.join("release/bbcredit"), &binary)?;
    for (from, to) in COPIES.into_iter().chain(["LICENSE-MIT", "LICENSE-APACHE"].map(|file| (file, file))) {
        copy(&repo_root().join(from), &root.join(to))?;
    }
    let bbcredit = |args: &str| run(Command::new(&binary).current_dir(&root).args(args.split(' ')));
    bbcredit("generate --out rtl --block engine --block port --block node --block line-code")?;
    bbcredit("man --out man/man1")?;
    fs::create_dir(root.join("completions"))?;
    for (shell, file) in [("bash", "bbcredit.bash"), ("zsh", "_bbcredit"), ("fish", "bbcredit.fish")] {
        fs::write(root.join("completions").join(file), bbcredit(&format!("completions {shell}"))?)?;
    }
    collect_licences(&metadata, &root.join("licences"))?;

    let archive = dist.join(format!("{name}.tar.gz"));
    run(Command::new("tar").current_dir(&dist).args(["--owner=0", "--group=0", "-czf"]).arg(&archive).arg(&name))?;
    fs::remove_dir_all(root)?;
    println!("{}", archive.display());
    Ok(())
}

fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(repo_root());
    command
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    run(Command::new("cp").arg("-RL").arg(from).arg(to)).map(drop)
}

/// Lists every crate in the binary with its licence, and copies the texts that each one ships.
fn collect_licences(metadata: &Value, folder: &Path) -> Result<()> {
    let tree = run(cargo().args(["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"]).args(FEATURES))?;
    let linked: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split_once(" v"))
        .map(|(name, rest)| (name, rest.split(' ').next()))
        .collect();
    let mut list = String::from("| Crate | Version | Licence |\n|---|---|---|\n");
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let [name, version, licence, manifest] =
            ["name", "version", "license", "manifest_path"].map(|key| package[key].as_str().unwrap_or_default());
        if package["source"].is_null() || !linked.contains(&(name, Some(version))) {
            continue;
        }
        ensure!(!licence.is_empty(), "{name} states no licence");
        list += &format!("| {name} | {version} | {licence} |\n");
        let source = Path::new(manifest).with_file_name("");
        for entry in fs::read_dir(&source)? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            if ["LICEN", "COPYING", "NOTICE", "UNLICENSE"].iter().any(|start| file.to_uppercase().starts_with(start)) {
                copy(&source.join(&file), &folder.join(format!("crates/{name}-{version}/{file}")))?;
            }
        }
        if name == "libusb1-sys" {
            copy(&source.join("libusb/COPYING"), &folder.join("libusb/COPYING"))?;
        }
    }
    Ok(fs::write(folder.join("crates.md"), list)?)
}
