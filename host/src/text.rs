//! Text for people: tables, and the name that a mistyped one was meant to be.

/// `rows` in columns. Each letter of `columns` aligns one: `<` to the left and `>` to the right. The last serves any more.
pub fn table<R: IntoIterator<Item: Into<String>>>(columns: &str, rows: impl IntoIterator<Item = R>) -> String {
    let rows: Vec<_> = rows.into_iter().map(tabular::Row::from_cells).collect();
    let letters = columns.chars().chain(columns.chars().last().into_iter().cycle());
    let formats: Vec<_> =
        letters.take(rows.first().map_or(0, tabular::Row::len)).map(|it| format!("{{:{it}}}")).collect();
    let mut table = tabular::Table::new(&formats.join("  "));
    rows.into_iter().for_each(|row| _ = table.add_row(row));
    table.to_string().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// `; did you mean `NAME`?` with the most alike of `known`, or nothing if none is like `name`.
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const ALIKE: f64 = 0.7;
    let plain = |name: &str| name.to_lowercase().replace('-', "_");
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&plain(name), &plain(known.as_ref())), known));
    let best = scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(String::new(), |(_, known)| format!("; did you mean `{}`?", known.as_ref()))
}

/// `count` and `noun`, which takes an s unless there is one.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `document` with U+FFFD for each character that XML has no way to write.
pub(crate) fn well_formed(document: &str) -> String {
    document.replace(|it| !matches!(it, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..), "\u{fffd}")
}
