//! Runs the commands that the manual shows, and follows its links.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{bbcredit, repo_root};

fn pages() -> Vec<PathBuf> {
    let docs = ["docs", "docs/reference"].map(|folder| fs::read_dir(repo_root().join(folder)).unwrap());
    let docs = docs.into_iter().flatten().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([repo_root().join("README.md")])
        .collect()
}

/// Each command of a page's `console` blocks, with the lines shown under it.
fn sessions(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.replace("./dev run ", "bbcredit "), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => *command += &format!("\n{line}"),
                (None, Some((_, shown))) => shown.push(line),
                (None, None) => panic!("a console block starts with output: {line}"),
            }
        }
    }
    commands
}

/// Whether `shown` is `printed`, where `...` stands for any lines.
fn is_shown(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.iter().all(|line| line.trim().is_empty()),
        Some((line, rest)) if line.trim() == "..." => (0..=printed.len()).any(|skip| is_shown(rest, &printed[skip..])),
        Some((line, rest)) => {
            printed.first().is_some_and(|first| first.trim_end() == line.trim_end()) && is_shown(rest, &printed[1..])
        }
    }
}

#[test]
fn a_wrong_or_missing_line_is_noticed() {
    assert!(is_shown(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(!is_shown(&["a", "...", "c"], &["a", "b", "c", "d"]));
    assert!(!is_shown(&["a", "c", "..."], &["a", "b", "c", "d"]));
}

#[test]
fn commands_print_what_the_manual_shows() {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_bbcredit")).parent().unwrap();
    let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
    let (mut run, mut wrong) = (0, String::new());
    for page in pages() {
        // A stand-in for the checkout, so that what the commands write is thrown away.
        let folder = tempfile::tempdir().unwrap();
        for name in ["tests", "examples"] {
            std::os::unix::fs::symlink(repo_root().join(name), folder.path().join(name)).unwrap();
        }
        for name in ["target", "docs/images"] {
            fs::create_dir_all(folder.path().join(name)).unwrap();
        }
        for (command, shown) in sessions(&fs::read_to_string(&page).unwrap()) {
            let output =
                Command::new("sh").args(["-c", &command]).current_dir(&folder).env("PATH", &path).output().unwrap();
            let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            let both = format!("{stderr}{stdout}");
            let agrees = |text: &str| is_shown(&shown, &text.lines().collect::<Vec<_>>());
            let right = if shown.is_empty() { output.status.success() } else { agrees(&stdout) || agrees(&both) };
            if !right {
                wrong += &format!("\n{}\n$ {command}\n{both}", page.display());
            }
            run += 1;
        }
    }
    assert!(run > 10 && wrong.is_empty(), "{run} commands run; these printed something else:\n{wrong}");
}

#[test]
fn every_link_leads_to_a_file() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.starts_with("http")) {
            broken.extend((!page.with_file_name(target).exists()).then(|| format!("{}: {target}", page.display())));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    bbcredit("completions bash").exits(0).prints("--frame-bytes");
    let folder = tempfile::tempdir().unwrap();
    bbcredit(&format!("man --out {}", folder.path().display())).exits(0);
    assert!(fs::read_to_string(folder.path().join("bbcredit-size.1")).unwrap().contains("distance"));
}
