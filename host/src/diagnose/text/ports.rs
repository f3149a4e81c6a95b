//! Decides which blocks of text are about the same port.

use std::collections::HashMap;

use crate::diagnose::snapshots::{History, Port, Snapshot};
use crate::units::TimeSpan;

/// Where a block was found.
#[derive(Clone, Default)]
pub(super) struct Origin {
    /// From a prompt, or our own device or run.
    pub switch: Option<String>,
    /// The text's number, and its file's name.
    pub text: (usize, String),
}

struct Entry {
    origin: Origin,
    name: String,
    /// Its other number, if it is named by its slot.
    index: Option<u64>,
    history: History,
    /// Whether only a table of states names it.
    is_only_listed: bool,
    /// Whether texts were joined that do not both name their switch.
    is_guess: bool,
}

#[derive(Default)]
pub(super) struct Ports {
    entries: Vec<Entry>,
    by_name: HashMap<String, Vec<usize>>,
    /// The user has said that the texts are snapshots of one switch.
    pub are_snapshots: bool,
    pub blocks: u64,
}

impl Ports {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn add(&mut self, name: &str, origin: &Origin, block: Snapshot, is_only_listed: bool) {
        let namesakes = self.by_name.entry(name.into()).or_default();
        let switches = |index: usize| self.entries[index].origin.switch.as_ref().zip(origin.switch.as_ref());
        let find = |test: &dyn Fn(&Entry) -> bool| {
            namesakes.iter().copied().rfind(|&index| switches(index).is_none() && test(&self.entries[index]))
        };
        let named = namesakes.iter().copied().rfind(|&index| switches(index).is_some_and(|(known, new)| known == new));
        let known = named.or_else(|| find(&|entry| entry.origin.text.0 == origin.text.0));
        let guessed = || find(&|entry| entry.history.fits_with(&block)).or_else(|| find(&|_| self.are_snapshots));
        let index = known.or_else(guessed).unwrap_or(self.entries.len());
        if index == self.entries.len() {
            namesakes.push(index);
            let (origin, history) = (origin.clone(), History::default());
            self.entries.push(Entry {
                origin,
                name: name.into(),
                index: None,
                history,
                is_only_listed,
                is_guess: false,
            });
        }
        let entry = &mut self.entries[index];
        entry.is_guess |= known.is_none() && entry.origin.text.0 != origin.text.0 && !self.are_snapshots;
        entry.is_only_listed &= is_only_listed;
        // On a switch with no slots, REST puts every port in slot 0.
        entry.index = block.index.or(entry.index).or(name.strip_prefix("0/").and_then(|port| port.parse().ok()));
        entry.origin.switch = entry.origin.switch.take().or_else(|| origin.switch.clone());
        if block.has_counters() {
            entry.origin.text = origin.text.clone();
        }
        entry.history.add(block);
        self.blocks += 1;
    }

    /// Moves all that is known of a port by its index to the entry that names its slot.
    fn join_numberings(&mut self) {
        for by_slot in 0..self.entries.len() {
            let Entry { index, name, origin, .. } = &self.entries[by_slot];
            let Some(indexed) =
                index.filter(|_| name.contains('/')).and_then(|it| self.by_name.get_mut(&it.to_string()))
            else {
                continue;
            };
            let is_same = |&at: &usize| {
                self.entries[at].origin.switch.as_ref().zip(origin.switch.as_ref()).is_none_or(|(a, b)| a == b)
            };
            let Some(other) = indexed.iter().position(is_same).map(|at| indexed.remove(at)) else { continue };
            let [entry, other] = self.entries.get_disjoint_mut([by_slot, other]).expect("their names differ");
            entry.history.absorb(std::mem::take(&mut other.history));
            entry.is_only_listed &= std::mem::replace(&mut other.is_only_listed, true);
            other.name.clear();
        }
        self.entries.retain(|entry| !entry.name.is_empty());
    }

    pub fn finish(mut self, between: Option<TimeSpan>) -> Vec<Port> {
        self.join_numberings();
        let has_more = self.entries.iter().any(|entry| !entry.is_only_listed);
        let entries = self.entries.into_iter().filter(|entry| !(entry.is_only_listed && has_more));
        let ports = entries.map(|Entry { origin, name, history, is_guess, .. }| {
            let is_shared = self.by_name[&name].len() > 1;
            let is_named = origin.switch.is_some();
            let name = if is_shared { format!("{}:{name}", origin.switch.unwrap_or(origin.text.1)) } else { name };
            let mut port = history.into_port(name, between, is_named && !is_guess);
            if is_guess {
                port.notes.push("no prompt names the switch, so files whose counters fit are taken as one's".into());
            } else if is_shared && !is_named {
                port.notes
                    .push("no prompt names the switch; if the files are snapshots of one, give --interval".into());
            }
            port
        });
        ports.collect()
    }
}
