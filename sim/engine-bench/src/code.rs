//! Which lines and branches of the design's own source have run.

use std::collections::BTreeMap;

use serde::Serialize;
use verilator::CoverPoint;

/// How often each line and branch of a design ran, in all its instances together.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CodeCoverage {
    /// The lines of procedural code.
    pub lines: usize,
    /// How many of those ran.
    pub lines_hit: usize,
    /// The arms of `if` and `case` statements.
    pub branches: usize,
    /// How many of those were taken.
    pub branches_hit: usize,
    /// The blocks and branches that never ran.
    pub missed: Vec<Place>,
    /// The same, and all that did, as LCOV text.
    #[serde(skip)]
    pub lcov: String,
}

/// A block or a branch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The source file.
    pub file: String,
    /// Where it begins.
    pub line: u32,
    /// And in that line.
    pub column: u32,
    /// Such as `block`, `if`, `else` or `case`.
    pub kind: String,
}

impl CodeCoverage {
    /// A zero for each counter.
    pub(crate) fn no_counts(points: &[CoverPoint]) -> Vec<u64> {
        vec![0; points.iter().map(|point| point.counter + 1).max().unwrap_or(0)]
    }

    pub(crate) fn of(points: &[CoverPoint], counts: &[u64]) -> Self {
        let mut files = BTreeMap::<_, (BTreeMap<u32, u64>, BTreeMap<Place, u64>)>::new();
        for CoverPoint { counter, file, line, column, kind, lines, .. } in points {
            // A space in a name reaches Verilator as one that does not break.
            let (count, file) = (counts.get(*counter).copied().unwrap_or(0), file.replace('\u{A0}', " "));
            let (of_lines, of_places) = files.entry(file.clone()).or_default();
            lines.iter().for_each(|line| *of_lines.entry(*line).or_default() += count);
            *of_places.entry(Place { file, line: *line, column: *column, kind: kind.clone() }).or_default() += count;
        }
        let mut all = Self::default();
        for (file, (mut lines, places)) in files {
            let branches: Vec<_> = places.iter().filter(|(place, _)| place.kind != "block").collect();
            all.lcov += &format!("TN:bbcredit\nSF:{file}\n");
            for (number, (place, count)) in branches.iter().enumerate() {
                all.lcov += &format!("BRDA:{},0,{number},{count}\n", place.line);
                // The test runs whichever way it goes.
                lines.entry(place.line).and_modify(|runs| *runs = **count.max(&&*runs)).or_insert(**count);
            }
            let taken = branches.iter().filter(|(_, count)| **count > 0).count();
            let ran = lines.values().filter(|count| **count > 0).count();
            all.lcov += &format!("BRF:{}\nBRH:{taken}\n", branches.len());
            all.lcov.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
            all.lcov += &format!("LF:{}\nLH:{ran}\nend_of_record\n", lines.len());
            (all.lines, all.lines_hit) = (all.lines + lines.len(), all.lines_hit + ran);
            (all.branches, all.branches_hit) = (all.branches + branches.len(), all.branches_hit + taken);
            all.missed.extend(places.into_iter().filter(|(_, count)| *count == 0).map(|(place, _)| place));
        }
        all
    }
}
