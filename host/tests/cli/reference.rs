//! Writes the pages of `docs/reference/` from the product, and fails if one is stale.

use std::fs;

use crate::generate::generate;
use crate::support::{bbcredit, repo_root};
use crate::usage::commands;

fn keep_current(page: &str, text: &str) {
    let path = repo_root().join("docs/reference").join(page);
    let text = format!("<!-- Written by `./dev reference`. -->\n{}\n", text.trim_end());
    if std::env::var_os("BBCREDIT_REWRITE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(fs::read_to_string(path).is_ok_and(|kept| kept == text), "{page} is stale: run `./dev reference`");
}

fn generated(flags: &str, file: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), flags).exits(0);
    fs::read_to_string(folder.path().join(file)).unwrap()
}

#[test]
fn flags() {
    let help = |name: &str| {
        let text = bbcredit(&format!("{name} --help")).exits(0).stdout;
        text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    };
    let mut page = format!("# Commands and flags\n\n```text\n{}\n```\n", help(""));
    page.extend(commands().iter().map(|name| format!("\n## {name}\n\n```text\n{}\n```\n", help(name))));
    keep_current("flags.md", &page);
}

#[test]
fn pins() {
    let mut page = "# Pins\n\nEach block's top module, as `bbcredit generate` writes it.\n".to_owned();
    for (title, flags) in [
        ("Engine", "engine"),
        ("Buffer", "buffer"),
        ("Port", "port"),
        ("Core", "core"),
        ("Node", "node"),
        ("FCoE port", "pause"),
        ("Line code", "line-code"),
        ("Line code at 64 bits", "line-code --width 64"),
        ("Transceiver adapter", "transceiver"),
        ("Transceiver adapter at 64 bits", "transceiver --width 64"),
        ("Lab port", "lab"),
    ] {
        let top = format!("bbcredit_{}", flags.split(' ').next().unwrap().replace('-', "_"));
        let source = generated(&format!("--block {flags}"), &format!("{top}.v"));
        let (before, after) = source.split_once(&format!("\nmodule {top} (")).unwrap();
        let (contract, pins) = (before.rsplit("\n\n").next().unwrap(), after.split_once("\n);").unwrap().0);
        page +=
            &format!("\n## {title}\n\n`--block {flags}`\n\n```verilog\n{contract}\nmodule {top} ({pins}\n);\n```\n");
    }
    keep_current("pins.md", &page);
}

#[test]
fn registers() {
    let map = generated("", "bbcredit_registers.md");
    let mut page = map.split("<!-- Written by").next().unwrap().trim_end().to_owned();
    page += "\n\n## FCoE counters\n\nThose of the FCoE port.\n\n| Offset | Name | Counts |\n|---|---|---|\n";
    for it in bbcredit_hdl::registers::pause::counters::ALL {
        page += &format!("| {:#05x} | `{}` | {} |\n", it.offset, it.name, it.description.trim());
    }
    keep_current("registers.md", &page);
}

#[test]
fn rules() {
    let table = |title: &str, rules: Vec<(&str, &str)>| {
        let rows: String = rules.iter().map(|(name, text)| format!("| `{name}` | {text} |\n")).collect();
        format!("## {title}\n\n| Rule | What must hold |\n|---|---|\n{rows}\n")
    };
    let tables = [
        table("The wire monitor", bbcredit_sim::Rule::ALL.iter().map(|it| (it.name(), it.text())).collect()),
        table(
            "An engine under `check`",
            engine_bench::Rule::ALL.iter().map(|it| (it.name(), it.statement())).collect(),
        ),
        table(
            "A buffer under `check`",
            engine_bench::buffer::Rule::ALL.iter().map(|it| (it.name(), it.statement())).collect(),
        ),
    ];
    let pairing = fs::read_to_string(repo_root().join("tests/rules.md")).unwrap();
    let pairing = format!("\n{pairing}").replace("\n#", "\n##").replace("](../docs/", "](../");
    keep_current("rules.md", &format!("# Rules\n\n{}{}", tables.concat(), pairing.trim_start()));
}
