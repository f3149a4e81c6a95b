//! Holds `tests/rules.md` to the tests, scenarios, assertions and monitor rules that it names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repo_root;

const TEST_FOLDERS: [&str; 3] = ["sim/tests/gateware", "sim/src/monitor", "host/tests/cli"];

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repo_root().join(path)).unwrap()
}

/// The files under `folder`, relative to the repository.
fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(repo_root().join(&folder)).unwrap();
    let paths = entries.map(|entry| folder.as_ref().join(entry.unwrap().file_name()));
    paths.flat_map(|path| if repo_root().join(&path).is_dir() { files(path) } else { vec![path] }).collect()
}

/// The attributes of the test `module::name`, from `#[test]` on.
fn test_attributes(path: &str) -> Option<String> {
    let (module, name) = path.split_once("::")?;
    let sources = TEST_FOLDERS.into_iter().flat_map(files);
    sources.filter(|file| file.with_extension("").iter().any(|part| part == module)).find_map(|file| {
        let source = read(file);
        let (before, _) = source.split_once(&format!("fn {name}()"))?;
        let (_, attributes) = before.rsplit_once("#[test]")?;
        (!attributes.contains("fn ")).then(|| attributes.to_owned())
    })
}

fn is_asserted(label: &str) -> bool {
    let mut sources = files("tests/formal").into_iter().map(read);
    sources.any(|source| ["HOLDS", "PROMISE"].iter().any(|kind| source.contains(&format!("`{kind}({label},"))))
}

fn monitor_rules() -> Vec<String> {
    let source = read("sim/src/monitor/violation.rs");
    let (_, table) = source.split_once("\nrules! {\n").unwrap();
    table.lines().map_while(|line| line.split('"').nth(1)).map(String::from).collect()
}

/// Whether `entry`, a quoted name, is one of the things that `column` lists.
fn exists(column: &str, entry: &str) -> bool {
    let name = entry.split('`').nth(1).unwrap_or_default();
    match column {
        "Tests" => test_attributes(name).is_some_and(|found| found.contains("#[ignore") == entry.ends_with("(long)")),
        "Scenarios" => repo_root().join(format!("tests/scenarios/{name}.toml")).is_file(),
        "Proofs" => is_asserted(name),
        "Monitor" => monitor_rules().iter().any(|rule| rule == name),
        _ => false,
    }
}

/// Each name in the tables of `page` that does not exist, and each rule with no test or scenario.
fn mistakes(page: &str) -> Vec<String> {
    let cells = |line: &str| line.split('|').skip(1).map(|cell| cell.trim().to_owned()).collect::<Vec<_>>();
    let mut mistakes = Vec::new();
    for section in page.split("\n## ").skip(1) {
        let mut rows = section.lines().filter(|line| line.starts_with("| ")).map(cells);
        let columns = rows.next().expect("a section has a table");
        for row in rows {
            let filled: Vec<_> = columns.iter().zip(&row).filter(|(_, cell)| !cell.is_empty()).collect();
            if !filled.iter().any(|(column, _)| ["Tests", "Scenarios"].contains(&column.as_str())) {
                mistakes.push(format!("untested: {}", row[0]));
            }
            for (column, cell) in filled.into_iter().filter(|(column, _)| *column != "Rule") {
                let missing = cell.split("<br>").filter(|entry| !exists(column, entry));
                mistakes.extend(missing.map(|entry| format!("{column}: {entry}")));
            }
        }
    }
    mistakes
}

#[test]
fn every_rule_has_a_test_and_every_name_exists() {
    assert_eq!(mistakes(&read("tests/rules.md")), [""; 0]);
}

#[test]
fn every_rule_of_the_monitor_is_listed() {
    let (page, rules) = (read("tests/rules.md"), monitor_rules());
    assert!(!rules.is_empty());
    for rule in rules {
        assert!(page.contains(&format!("`{rule}`")), "{rule}");
    }
}

#[test]
fn a_wrong_name_or_an_untested_rule_is_reported() {
    let page = "\n## Credit\n\
        | Rule | Tests | Scenarios | Proofs | Monitor |\n\
        | Wrong | `engine::gone`<br>`monitor::a_frame_needs_credit` (long) | `gone` | `gone` | `gone` |\n\
        | Bare | | | `limit_is_kept` | |";
    let expected = [
        "Tests: `engine::gone`",
        "Tests: `monitor::a_frame_needs_credit` (long)",
        "Scenarios: `gone`",
        "Proofs: `gone`",
        "Monitor: `gone`",
        "untested: Bare",
    ];
    assert_eq!(mistakes(page), expected);
}
