//! Ports' figures side by side, in as many lines as there is room for.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::counters::Counter;

use crate::text::table;

/// The lines of a whole report, so that it fits on one screen.
pub const SCREEN: usize = 30;
/// Lines before this number always have a row.
const FIRST_MINOR: u8 = 20;
const ZEROS_IN_A_LINE: usize = 4;
const INDENT: &str = "    ";

/// One port's figures, by their line's number and label.
pub struct Column {
    heading: String,
    cells: BTreeMap<(u8, &'static str), Cell>,
    pub(super) remarks: Vec<String>,
}

struct Cell {
    value: String,
    is_shown_at_zero: bool,
}

impl Column {
    pub(crate) fn new(heading: String, counters: impl Iterator<Item = (Counter, u64)>) -> Self {
        let lines = counters.filter_map(|(counter, value)| Some((counter.line?, value.to_string())));
        let cells = lines.map(|(it, value)| ((it.number, it.label), Cell { value, is_shown_at_zero: it.always }));
        Self { heading, cells: cells.collect(), remarks: Vec::new() }
    }

    pub(super) fn figure(&mut self, number: u8, label: &'static str, value: impl ToString) {
        self.cells.insert((number, label), Cell { value: value.to_string(), is_shown_at_zero: true });
    }

    /// Adds a figure that is left out while it is zero.
    pub fn rare(&mut self, number: u8, label: &'static str, value: impl ToString) {
        self.cells.insert((number, label), Cell { value: value.to_string(), is_shown_at_zero: false });
    }
}

/// With `room` for only so many lines, minor counters at zero are just named, and the last others share a line.
pub fn side_by_side(columns: &[Column], room: Option<usize>) -> String {
    let mut keys: Vec<_> = columns.iter().flat_map(|column| column.cells.keys().copied()).collect();
    keys.sort_unstable();
    keys.dedup();
    let cells = |key| columns.iter().map(move |column| column.cells.get(&key));
    let values = |key| cells(key).map(|cell| cell.map_or("-", |it| &it.value));
    let is_zero = |key| values(key).all(|value| ["0", "0s"].contains(&value));
    keys.retain(|&key| room.is_none() || !is_zero(key) || cells(key).flatten().any(|it| it.is_shown_at_zero));
    let zeros: Vec<_> = keys.extract_if(.., |key| room.is_some() && key.0 >= FIRST_MINOR && is_zero(*key)).collect();

    let named = |keys: &[(u8, &str)]| format!("At zero: {}", keys.iter().map(|it| it.1).collect::<Vec<_>>().join(", "));
    let mut below: Vec<_> = zeros.chunks(ZEROS_IN_A_LINE).map(named).collect();
    below.extend(columns.iter().flat_map(|column| column.remarks.clone()));
    let rows = room.map_or(usize::MAX, |room| room.saturating_sub(1 + below.len()));
    let kept = rows.saturating_sub(1).max(keys.partition_point(|key| key.0 < FIRST_MINOR));
    if keys.len() > rows.max(kept) {
        let more = keys.drain(kept..).map(|key| format!("{} {}", key.1, values(key).collect::<Vec<_>>().join("/")));
        below.insert(0, format!("More: {}", more.collect::<Vec<_>>().join(", ")));
    }

    let heading = [String::new()].into_iter().chain(columns.iter().map(|column| column.heading.clone())).collect();
    let row = |&key: &(u8, &'static str)| {
        [format!("{INDENT}{}:", key.1)].into_iter().chain(values(key).map(Into::into)).collect()
    };
    let mut text = table("<>", [heading].into_iter().chain(keys.iter().map(row)).collect::<Vec<Vec<_>>>());
    text.extend(below.iter().map(|line| format!("{INDENT}{line}\n")));
    text
}
