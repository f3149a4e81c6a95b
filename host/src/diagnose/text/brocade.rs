//! Where a port's block starts in Brocade's output, and its two tables.

use super::block::{Block, count, is_up, speed};
use super::{Line, Owner};
use crate::diagnose::snapshots::Snapshot;
use crate::diagnose::{PortFigures, PortKind};

const PORT_COMMANDS: [&str; 3] = ["portstatsshow", "portstats64show", "portshow"];
/// Far more words than `porterrshow` has in its headings or in a row.
const MAX_CELLS: usize = 64;

/// `12` or `3/14`.
pub(super) fn owner(port: &str) -> Option<Owner> {
    let is_number = |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
    port.splitn(2, '/').all(is_number).then(|| Owner::Port(port.into(), Some(PortKind::Brocade)))
}

pub(super) fn port_in_command(command: &str) -> Option<Owner> {
    let (_, arguments) = PORT_COMMANDS.iter().find_map(|name| command.split_once(name))?;
    let mut words = arguments.split([' ', ';', '|', ':', '`', '"', '\'']);
    owner(words.find(|word| !word.is_empty() && !word.starts_with('-'))?)
}

/// A row of `switchshow`: the port, by its slot if it has one, its index and its state.
pub(super) fn state_row(line: &str) -> Option<(Owner, Snapshot)> {
    let words: Vec<_> = line.split_whitespace().take(8).collect();
    let media = words.iter().position(|word| ["id", "cu", "--"].contains(word)).filter(|at| (2..=4).contains(at))?;
    let state = words.get(media + 2).filter(|state| state.starts_with(char::is_alphabetic))?;
    let link_up = is_up(state)?;
    let by_slot = (media == 4).then(|| owner(&format!("{}/{}", words[1], words[2]))).flatten();
    let figures = PortFigures { link_up: Some(link_up), speed: speed(words[media + 1]), ..PortFigures::default() };
    Some((by_slot.or(owner(words[0]))?, Snapshot { figures, index: count(words[0]), ..Snapshot::default() }))
}

/// Whether a line begins a heading or a row of `porterrshow`.
pub(super) fn starts_table_line(line: &str) -> bool {
    let mut words = line.split_whitespace();
    matches!((words.next(), words.next()), (Some("frames"), Some("enc")) | (Some("tx"), Some("rx")))
        || row(line).is_some()
}

fn row(line: &str) -> Option<(Owner, &str)> {
    let (port, cells) = line.split_once(':')?;
    Some((owner(port.trim())?, cells))
}

/// The `porterrshow` table. Its columns differ by release, so they come from its two heading rows.
/// Each row, of headings or of counts, may be broken over several lines.
#[derive(Default)]
pub(super) struct ErrorTable {
    upper: Vec<String>,
    lower: Vec<String>,
    has_rows: bool,
    open_row: Option<(Owner, Vec<String>)>,
}

impl ErrorTable {
    /// Takes a line of the table, and says whether it was one. [`take_row`](Self::take_row) comes first.
    pub fn line(&mut self, line: &str) -> bool {
        let words = |text: &str| text.split_whitespace().take(MAX_CELLS).map(String::from).collect::<Vec<_>>();
        if line.starts_with("frames") && starts_table_line(line) {
            *self = Self { upper: words(line), ..Self::default() };
        } else if self.upper.is_empty() {
            return false;
        } else if let Some((owner, cells)) = row(line) {
            (self.open_row, self.has_rows) = (Some((owner, words(cells))), true);
        } else if let Some((_, cells)) = &mut self.open_row {
            cells.extend(words(line));
        } else if self.has_rows || self.upper.len() + self.lower.len() > MAX_CELLS {
            return false;
        } else if self.lower.is_empty() && !starts_table_line(line) {
            self.upper.extend(words(line));
        } else {
            self.lower.extend(words(line));
        }
        true
    }

    /// The row that has been read, if it is whole or `next` cannot continue it.
    pub fn take_row(&mut self, next: Option<&str>) -> Option<(Owner, Block, Line)> {
        self.open_row.as_ref()?;
        let labels = self.labels();
        let continues = next.is_some_and(|line| line.split_whitespace().all(|word| count(word).is_some()));
        let (owner, cells) = self.open_row.take_if(|(_, cells)| cells.len() >= labels.len() || !continues)?;
        let mut block = Block::default();
        block.snapshot.rounded = true;
        if cells.len() != labels.len() {
            block.unread("a row of porterrshow", &format!("{} cells under {} headings", cells.len(), labels.len()));
            return Some((owner, block, Line::Unusable));
        }
        let read = labels.iter().zip(&cells).map(|(label, cell)| block.value(label, cell, None)).max();
        Some((owner, block, read.unwrap_or(Line::Used)))
    }

    fn labels(&self) -> Vec<String> {
        let mut lower = self.lower.iter();
        let columns = self.upper.iter().flat_map(|above| match above.as_str() {
            "frjt" | "fbsy" => vec![above.clone()],
            "frames" | "c3timeout" | "c3-timeout" => lower.by_ref().take(2).map(|it| format!("{above} {it}")).collect(),
            _ => vec![format!("{above} {}", lower.next().map_or("", String::as_str))],
        });
        columns.collect()
    }
}
