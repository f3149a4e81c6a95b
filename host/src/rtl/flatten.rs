//! From files, folders and macros to texts that need nothing else.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use verilator::{BuildError, Sources, Verilator};

use super::file_list::{Base, Files};
use super::filter::{self, Purpose};
use super::source::is_name;
use super::{RtlError, Source, tables};

/// Stands between the files in the preprocessor's output.
const DIVIDER: &str = "bbcredit_next_file";

/// Stands for a space in a file's name, at which Verilator 5.006 would cut it.
const KEPT_SPACE: &str = "\u{A0}";

/// The name and text of each file, and the path of every file that was read.
type Flattened = (Vec<(String, String)>, Vec<PathBuf>);

impl Files {
    pub fn of(source: &Source) -> Result<Self, RtlError> {
        let invalid = |problem| Err(RtlError::Invalid(problem));
        let mut files = Self::default();
        source.file_lists.iter().try_for_each(|list| files.add_list(list, false, &[]))?;
        files.add_words(&source.verilator_args, Base::Here, &[])?;
        files.sources.extend(source.files.iter().cloned());
        files.folders.extend(source.include.iter().cloned());
        files.folders.extend(files.sources.iter().filter_map(|file| Some(file.parent()?.into())));
        files.defines.extend(source.define.iter().cloned());
        files.parameters.extend(source.parameter.iter().cloned());

        if let Some(setting) = files.defines.iter().find(|it| !is_name(it.split('=').next().unwrap_or_default())) {
            return invalid(format!("{setting:?} does not set a macro: write it as NAME or NAME=VALUE"));
        }
        if files.sources.is_empty() {
            return invalid("no source file is named".into());
        }
        for file in &files.sources {
            let unreadable = |error| RtlError::Unreadable(file.clone(), error);
            if !fs::metadata(file).map_err(unreadable)?.is_file() {
                return invalid(format!("{} is not a file: name each source file", file.display()));
            }
            fs::File::open(file).map_err(unreadable)?;
            match &*ending(file).to_ascii_lowercase() {
                "vhd" | "vhdl" => {
                    let how = "convert it first, as with `ghdl synth --out=verilog`";
                    return invalid(format!("{} is VHDL: {how}", file.display()));
                }
                "f" => return invalid(format!("{} is a file list, not a source file", file.display())),
                _ => {}
            }
        }
        for paths in [&mut files.sources, &mut files.folders] {
            let mut seen = HashSet::new();
            paths.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
        }
        Ok(files)
    }

    pub fn flatten(&self, verilator: &Verilator, purpose: Purpose) -> Result<Flattened, RtlError> {
        let is_foreign = |file: &PathBuf| Sources::is_foreign(&file.to_string_lossy());
        let (foreign, mut files): (Vec<_>, Vec<_>) = self.sources.iter().cloned().partition(is_foreign);
        let texts = loop {
            let texts = self.preprocess(verilator, &files, purpose)?;
            let found = filter::missing_modules(&texts).into_iter().filter_map(|module| self.file_of(module));
            let found: Vec<_> = found.filter(|file| !files.contains(file)).collect();
            if found.is_empty() {
                break texts;
            }
            files.extend(found);
        };

        let included = texts.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("`line "));
        let included: BTreeSet<_> = included.filter_map(|line| line.split('"').nth(1)).collect();
        let inputs = [&self.lists, &files, &foreign].into_iter().flatten().cloned();
        let inputs = inputs.chain(included.into_iter().map(|name| name.replace(KEPT_SPACE, " ").into()));

        let tables = tables::find(texts.iter().map(String::as_str), &self.folders);
        let found = |table: usize| tables[table].1.to_string_lossy().into_owned();
        let inputs = inputs.chain(tables.iter().map(|table| table.1.clone())).collect();

        // The ending chooses the language.
        let name = |number: usize, file: &Path| {
            format!("source{number}.{}", Some(ending(file)).filter(|it| is_name(it)).unwrap_or("sv"))
        };
        let mut flat = Vec::new();
        for (file, text) in files.iter().zip(&texts) {
            flat.push((
                name(flat.len(), file),
                if ending(file) == "vlt" {
                    text.clone()
                } else {
                    filter::prepare(&tables::moved(text, &tables, found), purpose)
                },
            ));
        }
        for file in &foreign {
            let text = fs::read(file).map_err(|error| RtlError::Unreadable(file.clone(), error))?;
            flat.push((name(flat.len(), file), String::from_utf8_lossy(&text).into_owned()));
        }
        Ok((flat, inputs))
    }

    /// Whether the arguments have a file of this name read as Verilog-2005 or earlier.
    pub fn is_plain_verilog(&self, name: &str) -> bool {
        let by_ending = format!("ext+{}", ending(Path::new(name)));
        let applies = |it: &String| it.starts_with("1364-") || it.starts_with("+1364-") && it.ends_with(&by_ending);
        name.starts_with("source") && self.arguments.iter().any(applies)
    }

    fn file_of(&self, module: &str) -> Option<PathBuf> {
        let endings = || self.endings.iter().map(String::as_str).chain([".v", ".sv"]);
        let folders = self.folders.iter();
        folders
            .flat_map(|folder| endings().map(|end| folder.join(format!("{module}{end}"))))
            .find(|file| file.is_file())
    }

    /// The text of each of `files`. They go through together, since a macro outlives its file.
    fn preprocess(&self, verilator: &Verilator, files: &[PathBuf], purpose: Purpose) -> Result<Vec<String>, RtlError> {
        let mut arguments = self.arguments.clone();
        if purpose == Purpose::Synthesis {
            arguments.extend(["-DSYNTHESIS", "--pp-comments"].map(String::from));
        }
        arguments.extend(self.defines.iter().map(|setting| format!("-D{setting}")));
        for folder in &self.folders {
            arguments.push(format!("-I{}", plain(folder)?));
        }
        let scratch = tempfile::tempdir()?;
        for (number, file) in files.iter().enumerate() {
            let divider = scratch.path().join(format!("{DIVIDER}{number}.v"));
            fs::write(&divider, format!("{DIVIDER}\n"))?;
            arguments.extend([plain(&divider)?, plain(file)?]);
        }
        let mut texts = Vec::new();
        let scratch_name = plain(scratch.path())?;
        for line in verilator.preprocess(&arguments).map_err(|error| self.with_whole_names(error))?.lines() {
            if line.trim() == DIVIDER {
                texts.push(String::new());
            } else if let Some(text) = texts.last_mut().filter(|_| !line.contains(&scratch_name)) {
                let name = line.strip_prefix("`line ").and_then(|rest| rest.split('"').nth(1)).unwrap_or_default();
                text.extend([&*line.replacen(name, &name.replace(' ', KEPT_SPACE), 1), "\n"]);
            }
        }
        Ok(texts)
    }

    /// Mends the names of files that have a space in them, and leaves out those of our own copies.
    pub fn with_whole_names(&self, error: BuildError) -> RtlError {
        let BuildError::Rejected(mut messages) = error else { return error.into() };
        let names = self.sources.iter().filter_map(|file| file.to_str());
        let cut: Vec<_> = names.filter_map(|file| Some((file.split_once(' ')?.0, file))).collect();
        for (start, file) in &cut {
            if cut.iter().filter(|(other, _)| other == start).count() == 1 {
                messages = messages.replace(&format!(" {start}:"), &format!(" {file}:"));
            }
        }
        let lines: Vec<_> = messages.lines().filter(|line| !line.contains("In file included from source")).collect();
        BuildError::Rejected(lines.join("\n").replace(KEPT_SPACE, " ")).into()
    }
}

fn ending(file: &Path) -> &str {
    file.extension().and_then(|ending| ending.to_str()).unwrap_or_default()
}

/// `path` as an argument that cannot be taken for an option.
fn plain(path: &Path) -> Result<String, RtlError> {
    let text = path.to_str().ok_or_else(|| RtlError::Invalid(format!("{} is not UTF-8", path.display())))?;
    // Verilator 5.006 cannot find files under a folder that ends in a slash.
    Ok(match text.trim_end_matches('/') {
        "" => if text.is_empty() { "." } else { "/" }.to_owned(),
        flag_like if flag_like.starts_with(['-', '+']) => format!("./{flag_like}"),
        trimmed => trimmed.to_owned(),
    })
}
