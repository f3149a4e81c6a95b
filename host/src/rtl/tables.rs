//! The files that a design reads with `$readmemh` or `$readmemb`.

use std::path::{Path, PathBuf};

use super::filter::tokens;

/// The file for each string in `texts` that names one, in the current folder or else in one of `folders`.
/// Any string may, since the name often comes through a parameter.
pub(super) fn find<'a>(texts: impl Iterator<Item = &'a str> + Clone, folders: &[PathBuf]) -> Vec<(String, PathBuf)> {
    if !texts.clone().any(|text| text.contains("$readmem")) {
        return Vec::new();
    }
    let table = |[_, word]: [&str; 2]| {
        let name = word.strip_prefix('"')?.strip_suffix('"')?;
        let mut places = [Path::new("")].into_iter().chain(folders.iter().map(PathBuf::as_path));
        Some((word.to_owned(), places.find_map(|folder| Some(folder.join(name)).filter(|file| file.is_file()))?))
    };
    texts.flat_map(tokens).filter_map(table).collect()
}

/// `text` with the name of each of `tables` replaced by the `place` of that one.
pub(super) fn moved(text: &str, tables: &[(String, PathBuf)], place: impl Fn(usize) -> String) -> String {
    let piece = |[space, word]: [&str; 2]| match tables.iter().position(|table| table.0 == word) {
        Some(at) => format!("{space}\"{}\"", place(at).replace('\\', r"\\").replace('"', "\\\"")),
        None => format!("{space}{word}"),
    };
    if tables.is_empty() { text.into() } else { tokens(text).into_iter().map(piece).collect() }
}
