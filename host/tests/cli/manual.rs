//! Runs the commands that the manual shows, and follows its links.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::board::Served;
use crate::support::{bbcredit, repo_root};

fn pages() -> Vec<PathBuf> {
    let docs = ["docs", "docs/reference"].map(|folder| fs::read_dir(repo_root().join(folder)).unwrap());
    let docs = docs.into_iter().flatten().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([repo_root().join("README.md")])
        .collect()
}

/// Each command of a page, with the lines shown under it. A `console` block shows output, and an `sh` block does not.
/// A `shell` block needs hardware, days or files of the reader's, so only its flags are checked.
fn commands(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for (kind, block) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let (start, mut lines) = (commands.len(), block.lines());
        while let Some(line) = lines.next().filter(|_| ["console", "sh", "shell"].contains(&kind)) {
            let Some(mut command) = line.strip_prefix(if kind == "console" { "$ " } else { "" }).map(String::from)
            else {
                commands[start..].last_mut().expect("a console block starts with a command").1.push(line);
                continue;
            };
            while command.ends_with('\\') {
                command = format!("{command}\n{}", lines.next().unwrap());
            }
            let command = command.replace("./dev run ", "bbcredit ");
            if kind != "shell" {
                commands.push((command, Vec::new()));
            } else if command.starts_with("bbcredit ") {
                commands.push((format!("{} --help", command.split(['#', '&']).next().unwrap()), Vec::new()));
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
        let text = fs::read_to_string(&page).unwrap();
        let board = text.contains("\nbbcredit inject ").then(|| Served::versa("--distance 1km"));
        for (command, shown) in commands(&text) {
            let mut shell = Command::new("sh");
            shell.envs(board.iter().map(|board| ("BBCREDIT_DEVICE", &board.device)));
            let output = shell.args(["-c", &command]).current_dir(&folder).env("PATH", &path).output().unwrap();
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
    assert!(run > 40 && wrong.is_empty(), "{run} commands run; these printed something else:\n{wrong}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let slug = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && slug(line) == anchor)
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    let examples = fs::read_dir(repo_root().join("examples")).unwrap().map(|it| it.unwrap().path().join("README.md"));
    for page in pages().into_iter().chain(examples.filter(|it| it.exists())).chain([repo_root().join("CHANGELOG.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for target in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads = file.exists() && (anchor.is_empty() || has_heading(&file, anchor));
            broken.extend((!leads && !target.starts_with("http")).then(|| format!("{}: {target}", page.display())));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_manual_is_short() {
    let written = pages().into_iter().filter(|page| !page.parent().unwrap().ends_with("reference"));
    let words: usize = written.map(|page| fs::read_to_string(page).unwrap().split_whitespace().count()).sum();
    assert!(words <= 24_000, "{words}");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    bbcredit("completions bash").exits(0).prints("--frame-bytes");
    let folder = tempfile::tempdir().unwrap();
    bbcredit(&format!("man --out {}", folder.path().display())).exits(0);
    assert!(fs::read_to_string(folder.path().join("bbcredit-size.1")).unwrap().contains("distance"));
}
