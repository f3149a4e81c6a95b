//! Sources that are written by hand, with marks where the generator puts what it knows.

/// `template` with each `@MARK@` filled in, and `@prefix@` and `@PREFIX@` too.
pub(super) fn fill(template: &str, prefix: &str, marks: &[(&str, String)]) -> String {
    let filled =
        marks.iter().fold(template.to_owned(), |text, (mark, value)| text.replace(&format!("@{mark}@"), value));
    filled.replace("@prefix@", prefix).replace("@PREFIX@", &prefix.to_uppercase())
}

/// One to a line, with no line ending after the last.
pub(super) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().collect::<Vec<_>>().join("\n")
}
