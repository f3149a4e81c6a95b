//! Pinned digests, and the trace file beside a scenario that locates a change.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::record::Mark;
use super::{Miss, ScenarioError};
use crate::files::{Destination, Kind, ReadError, read_text, write_together};

const MAX_TRACE_BYTES: u64 = 1 << 24;
const HEADER: &str = "# bbcredit trace 1: port, number, cycle, ordered set, digest so far";

impl Mark {
    fn parse(line: &str) -> Option<Self> {
        let &[port, number, cycle, word, digest] = &line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (port, number, cycle) = (port.into(), number.parse().ok()?, cycle.parse().ok()?);
        Some(Self { port, number, cycle, word: word.into(), digest: u32::from_str_radix(digest, 16).ok()? })
    }
}

pub(super) fn trace_path(scenario: &Path) -> PathBuf {
    scenario.with_extension("trace")
}

fn read_marks(scenario: &Path) -> Option<Vec<Mark>> {
    let text = read_text(&trace_path(scenario), MAX_TRACE_BYTES).ok()?;
    text.strip_prefix(HEADER)?.lines().filter(|line| !line.trim().is_empty()).map(Mark::parse).collect()
}

/// The mark by which `port`'s words had changed, and the change in words.
fn first_change(port: &str, pinned: &[Mark], found: &[Mark]) -> Option<(Mark, String)> {
    let on_port = |mark: &&Mark| mark.port == port;
    let by_number: HashMap<_, _> = found.iter().filter(on_port).map(|mark| (mark.number, mark)).collect();
    let mut same: Option<&Mark> = None;
    for old in pinned.iter().filter(on_port) {
        match by_number.get(&old.number) {
            Some(&new) if new == old => same = Some(old),
            Some(&new) => {
                let change = if (new.cycle, &new.word) == (old.cycle, &old.word) {
                    format!("the words before {} at cycle {} differ", old.word, old.cycle)
                } else {
                    format!("{} at cycle {} is now {} at cycle {}", old.word, old.cycle, new.word, new.cycle)
                };
                let since =
                    same.map_or(String::new(), |mark| format!(", and all is the same up to cycle {}", mark.cycle));
                return Some((
                    if old.cycle < new.cycle { old } else { new }.clone(),
                    format!("on port {port}, {change}{since}"),
                ));
            }
            None => {}
        }
    }
    let next = |marks: &[Mark]| {
        marks.iter().filter(on_port).find(|mark| Some(mark.number) > same.map(|it| it.number)).cloned()
    };
    let (mark, change) = next(pinned).map(|mark| (mark, "is gone")).or(next(found).map(|mark| (mark, "is new")))?;
    Some((mark.clone(), format!("on port {port}, {} at cycle {} {change}", mark.word, mark.cycle)))
}

/// The miss, and the first change if the trace beside the `scenario` shows it.
pub(super) fn check(
    pinned: Option<&str>,
    scenario: Option<&Path>,
    found: &str,
    marks: &[Mark],
) -> Option<(Miss, Option<Mark>)> {
    let pinned = pinned.filter(|pinned| !pinned.eq_ignore_ascii_case(found))?;
    let change = scenario.and_then(read_marks).and_then(|old| {
        let ports: BTreeSet<_> = old.iter().chain(marks).map(|mark| &mark.port).collect();
        ports.into_iter().filter_map(|port| first_change(port, &old, marks)).min_by_key(|(mark, _)| mark.cycle)
    });
    let (mark, place) = change.unzip();
    let place = place.unwrap_or_else(|| "no trace file beside the scenario shows where".into());
    Some((Miss::new("digest", pinned, format!("{found}: {place}")), mark))
}

/// `text` with its digest set, and nothing else touched.
fn with_digest(text: &str, digest: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Places {
        version: Spanned<u32>,
        digest: Option<Spanned<String>>,
    }
    let body = text.trim_start_matches('\u{feff}');
    let (mark, places) = (&text[..text.len() - body.len()], toml::from_str::<Places>(body).ok()?);
    Some(match places.digest.map(|old| old.span()) {
        Some(old) => format!("{mark}{}\"{digest}\"{}", &body[..old.start], &body[old.end..]),
        None => {
            let after = places.version.span().end;
            let (head, tail) = body.split_at(body[after..].find(['\r', '\n']).map_or(body.len(), |end| after + end));
            format!("{mark}{head}{}digest = \"{digest}\"{tail}", if body.contains("\r\n") { "\r\n" } else { "\n" })
        }
    })
}

/// Writes `digest` into the scenario file at `path`, and `marks` beside it.
pub(super) fn pin(path: &Path, digest: &str, marks: &[Mark]) -> Result<(), ScenarioError> {
    let bytes = std::fs::read(path).map_err(|error| ReadError::Io(path.into(), error))?;
    let renewed = str::from_utf8(&bytes).ok().and_then(|text| with_digest(text, digest));
    let renewed = renewed.ok_or_else(|| ScenarioError::invalid("save it as UTF-8 to pin its digest").in_file(path))?;

    let mut marks: Vec<_> = marks.iter().collect();
    marks.sort_by_key(|mark| (mark.cycle, &mark.port));
    let mut trace = format!("{HEADER}\n");
    for Mark { port, number, cycle, word, digest } in marks {
        let _ = writeln!(trace, "{port} {number} {cycle} {word} {digest:08x}");
    }
    let scenario = Destination::open(path, Kind::Edited, &[])?;
    let beside = Destination::open(&trace_path(path), Kind::Trace, &[path.into()])?;
    Ok(write_together([(&beside, trace), (&scenario, renewed)])?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blessing_touches_only_the_digest() {
        let pinned = with_digest("\u{feff}# note\r\nversion = 1 # one\r\n[link]\r\n", "ab").unwrap();
        assert_eq!(pinned, "\u{feff}# note\r\nversion = 1 # one\r\ndigest = \"ab\"\r\n[link]\r\n");
        assert_eq!(with_digest(&pinned, "cd").unwrap(), pinned.replace("\"ab\"", "\"cd\""));
        assert_eq!(with_digest("version = 1", "ab").unwrap(), "version = 1\ndigest = \"ab\"");
    }

    #[test]
    fn a_moved_a_lost_and_a_new_word_are_each_located() {
        let marks = |lines: &[&str]| lines.iter().map(|line| Mark::parse(line).unwrap()).collect::<Vec<_>>();
        let (first, second) = ("a 0 5 SOFi3 1", "a 1 20 R_RDY 2");
        let change = |old: &[&str], new: &[&str]| first_change("a", &marks(old), &marks(new)).map(|it| it.1);
        let moved = "on port a, R_RDY at cycle 20 is now R_RDY at cycle 21, and all is the same up to cycle 5";
        assert_eq!(change(&[first, second], &[first, "a 1 21 R_RDY 3"]).unwrap(), moved);
        assert_eq!(change(&[first, second], &[first]).unwrap(), "on port a, R_RDY at cycle 20 is gone");
        assert_eq!(change(&[first], &[first, second]).unwrap(), "on port a, R_RDY at cycle 20 is new");
        assert_eq!(change(&[first], &[first]), None);
    }
}
