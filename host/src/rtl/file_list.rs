//! File lists, as simulators read them with `-f`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::RtlError;
use crate::files::read_text;

const MOST_LIST_BYTES: u64 = 4 << 20;
const MOST_LISTS: usize = 1000;

/// Other simulators' switches for what Verilator does unasked.
const NEEDLESS: [&str; 7] = ["-sv", "-sverilog", "+v2k", "-full64", "-64bit", "-64", "-nc"];

/// A comment, or a word, in which quotes hold spaces.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s://[^\n]*|#[^\n]*|/\*.*?\*/)|((?:"[^"\n]*"|\S)+)"#).expect("valid"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))").expect("valid"));

/// All that a [`Source`](super::Source) names, with its lists read.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Vec<PathBuf>,
    pub lists: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// Of the files that hold missing modules, besides `.v` and `.sv`.
    pub endings: Vec<String>,
    pub defines: Vec<String>,
    pub parameters: Vec<String>,
    /// Whatever else is for Verilator.
    pub arguments: Vec<String>,
}

/// Where the relative paths of some words start.
#[derive(Clone, Copy)]
pub(super) enum Base<'a> {
    Here,
    /// As with `-f`: the current folder. What is not there is looked for in the list's.
    HereOr(&'a Path),
    /// As with `-F`.
    Only(&'a Path),
}

impl Base<'_> {
    fn path(self, word: &str) -> PathBuf {
        match self {
            Self::HereOr(folder) if !Path::new(word).exists() && folder.join(word).exists() => folder.join(word),
            Self::Only(folder) => folder.join(word),
            _ => word.into(),
        }
    }
}

impl Files {
    pub(super) fn add_list(&mut self, list: &Path, is_relative: bool, outer: &[PathBuf]) -> Result<(), RtlError> {
        let invalid = |problem: String| RtlError::Invalid(format!("{}: {problem}", list.display()));
        let text = read_text(list, MOST_LIST_BYTES)?;
        let within = [outer, &[list.canonicalize().unwrap_or(list.into())]].concat();
        self.lists.push(list.into());
        if outer.contains(&within[outer.len()]) || self.lists.len() > MOST_LISTS {
            return Err(invalid(format!("the list includes itself, or is one of over {MOST_LISTS}")));
        }
        let mut words = Vec::new();
        for word in WORD.captures_iter(&text).filter_map(|found| found.get(1)).map(|word| word.as_str()) {
            let mut unset = None;
            let word = VARIABLE.replace_all(word, |found: &regex::Captures| {
                let name = found.iter().skip(1).flatten().next().expect("one form matched").as_str();
                env::var(name).inspect_err(|_| unset = Some(name.to_owned())).unwrap_or_default()
            });
            if let Some(name) = unset {
                return Err(invalid(format!("the environment variable {name} is not set")));
            }
            // A macro's or a parameter's quotes are part of its value.
            let is_value = ["+define+", "-D", "-G"].iter().any(|flag| word.starts_with(flag));
            words.extend(
                (word != "\\").then(|| if is_value { word.replace("\\\"", "\"") } else { word.replace('"', "") }),
            );
        }
        let folder = list.parent().unwrap_or(Path::new(""));
        let base = if is_relative { Base::Only(folder) } else { Base::HereOr(folder) };
        self.add_words(&words, base, &within)
    }

    /// Sorts a simulator's arguments into files, folders, macros, parameters and the rest.
    pub(super) fn add_words(&mut self, words: &[String], base: Base, within: &[PathBuf]) -> Result<(), RtlError> {
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let mut operand = || words.next().ok_or_else(|| RtlError::Invalid(format!("nothing follows {word}")));
            let items =
                |flag| word.strip_prefix(flag).map(|rest: &str| rest.split('+').filter(|item| !item.is_empty()));
            match word {
                "-f" | "-F" => self.add_list(&base.path(operand()?), word == "-F", within)?,
                "-y" | "-I" | "-incdir" => self.folders.push(base.path(operand()?)),
                "-v" => self.sources.push(base.path(operand()?)),
                "-timescale" => self.arguments.extend(["--timescale".into(), operand()?.into()]),
                _ if NEEDLESS.contains(&word) => {}
                _ if let Some(scale) = word.strip_prefix("-timescale=") => {
                    self.arguments.extend(["--timescale".into(), scale.into()]);
                }
                _ if let Some(folders) = items("+incdir+") => self.folders.extend(folders.map(|it| base.path(it))),
                _ if let Some(macros) = items("+define+") => self.defines.extend(macros.map(String::from)),
                _ if let Some(endings) = items("+libext+") => self.endings.extend(endings.map(String::from)),
                _ if let Some(folder) = word.strip_prefix("-I") => self.folders.push(base.path(folder)),
                _ if let Some(setting) = word.strip_prefix("-D") => self.defines.push(setting.into()),
                _ if let Some(setting) = word.strip_prefix("-G") => self.parameters.push(setting.into()),
                _ if word.starts_with(['-', '+']) => {
                    self.arguments.push(word.into());
                    let is_value = |next: &&str| !next.starts_with(['-', '+']) && !is_source_name(next);
                    self.arguments
                        .extend(words.next_if(|next| word.starts_with('-') && is_value(next)).map(String::from));
                }
                _ => self.sources.push(base.path(word)),
            }
        }
        Ok(())
    }
}

fn is_source_name(word: &str) -> bool {
    Path::new(word).extension().and_then(|ending| ending.to_str()).is_some_and(|it| it.starts_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn read(lists: &[(&str, &str)]) -> Result<(Files, tempfile::TempDir), RtlError> {
        let (mut files, folder) = (Files::default(), tempfile::tempdir().unwrap());
        fs::create_dir(folder.path().join("ip")).unwrap();
        lists.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        files.add_list(&folder.path().join(lists[0].0), false, &[]).map(|()| (files, folder))
    }

    #[test]
    fn a_list_is_read_as_simulators_read_it() {
        let list = "\u{feff}// ours\r\n+define+A+B=\"x\" -DC=1 \\\r\n-sverilog /* old.v\r\n */ -GN=4 # why\r\n\
                    --unroll-count 99 -F ip/ip.f \"my top.sv\" ${CARGO_PKG_NAME}/a//b.v";
        let (files, folder) =
            read(&[("top.f", list), ("ip/ip.f", "+incdir+inc+ -y lib core.v"), ("my top.sv", "")]).unwrap();
        let inside = |name| folder.path().join(name);
        assert_eq!(files.sources, [inside("ip/core.v"), inside("my top.sv"), "bbcredit/a//b.v".into()]);
        assert_eq!(files.folders, [inside("ip/inc"), inside("ip/lib")]);
        assert_eq!(
            [files.defines, files.parameters, files.arguments].concat(),
            ["A", "B=\"x\"", "C=1", "N=4", "--unroll-count", "99"]
        );
    }

    #[test]
    fn a_list_that_cannot_be_followed_says_why() {
        for (list, cause) in [
            ("-f top.f", "includes itself"),
            ("$NO_SUCH_ROOT/a.v", "NO_SUCH_ROOT is not set"),
            ("-y", "nothing follows -y"),
        ] {
            let error = read(&[("top.f", list)]).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
