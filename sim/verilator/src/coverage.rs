//! The lines and branches that Verilator counts under `--coverage-line`, read from its C++.

use std::collections::HashMap;

/// How many of the comparisons before a branch may belong to its condition.
const NEARBY_NUMBERS: usize = 4;

/// A block or a branch, in one instance of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverPoint {
    /// Its place among [the model's counts](crate::Watch::counts).
    pub counter: usize,
    /// The source file.
    pub file: String,
    /// Where it begins.
    pub line: u32,
    /// And in that line.
    pub column: u32,
    /// Such as `block`, `if`, `else` or `case`.
    pub kind: String,
    /// The lines that run when it does.
    pub lines: Vec<u32>,
    /// The constants with which the design compares something just before it, with parameters worked out.
    pub numbers: Vec<u64>,
}

impl CoverPoint {
    /// From `2]), first, "a.v", 5, 72, ".top", "v_branch/top", "if", "5-7,9"); 300 77`.
    pub(crate) fn from_line(line: &str) -> Option<Self> {
        let (counter, rest) = line.split_once(']')?;
        let (call, numbers) = rest.rsplit_once(");")?;
        let [_, file, place, _, _, page, _, kind, _, lines, _] = call.split('"').collect::<Vec<_>>()[..] else {
            return None;
        };
        let mut place = place.split(',').filter_map(|number| number.trim().parse().ok());
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
        };
        (page.starts_with("v_line") || page.starts_with("v_branch")).then_some(Self {
            counter: counter.parse().ok()?,
            file: file.into(),
            line: place.next()?,
            column: place.next()?,
            kind: kind.into(),
            lines: lines.split(',').filter_map(range).flatten().collect(),
            numbers: numbers.split(' ').filter_map(|number| number.parse().ok()).collect(),
        })
    }
}

/// The constants that `code` compares something with. Verilator puts them on the left, as in `(0x4dU < x)`.
pub(crate) fn compared(code: &str) -> impl Iterator<Item = u64> {
    code.split('(').filter_map(|text| {
        let mut words = text.split_whitespace();
        let digits = words.next()?.trim_end_matches('L').strip_suffix('U')?;
        words.next().filter(|sign| ["==", "!=", "<", "<=", ">", ">="].contains(sign))?;
        digits.strip_prefix("0x").map_or(digits.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok())
    })
}

/// A line for each point. The counters in `files` become plain integers, since a model has one thread.
pub(crate) fn extract(files: &mut [(String, String)]) -> String {
    const COUNTER: &str = "->__Vcoverage[";
    let (mut nearby, mut calls) = (HashMap::new(), Vec::new());
    for (_, text) in files.iter_mut().filter(|(_, text)| text.contains("__Vcoverage") || text.contains("CoverInsert")) {
        let mut numbers = Vec::new();
        for (before, after) in text.split(COUNTER).zip(text.split(COUNTER).skip(1)) {
            numbers.extend(compared(before));
            let counter = after.split(']').next().unwrap_or_default().to_owned();
            if before.rsplit('\n').next().is_some_and(|line| line.contains("__vlCoverInsert")) {
                calls.push((counter, after.lines().next().unwrap_or_default().to_owned()));
            } else {
                let last = numbers.iter().rev().take(NEARBY_NUMBERS);
                nearby.insert(counter, last.map(|number| format!(" {number}")).collect::<String>());
            }
        }
        *text =
            text.replace("std::atomic<uint32_t>", "uint32_t").replace(".fetch_add(1, std::memory_order_relaxed)", "++");
    }
    calls.iter().map(|(counter, call)| format!("{call}{}\n", nearby.get(counter).map_or("", |it| it))).collect()
}

#[test]
fn a_point_has_its_lines_and_the_constants_of_its_condition() {
    let code = "if (((0x4dU < a) & (300U == (b >> 2U)))) {\n vlSymsp->__Vcoverage[2].fetch_add(1, std::memory_order_relaxed);\n}\n\
        vlSelf->__vlCoverInsert(&(vlSymsp->__Vcoverage[2]), first, \"a.v\", 5, 72, \".u\", \"v_branch/u\", \"if\", \"5-6,9\");\n";
    let mut files = [(String::new(), code.to_owned())];
    let point = CoverPoint::from_line(extract(&mut files).trim_end()).unwrap();
    assert_eq!((point.counter, &*point.file, point.line, &*point.kind), (2, "a.v", 5, "if"));
    assert_eq!((point.lines, point.numbers), (vec![5, 6, 9], vec![300, 77]));
    assert!(files[0].1.contains("__Vcoverage[2]++;"));
}
