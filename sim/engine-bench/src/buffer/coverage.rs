//! The coincidences that a buffer's trials have brought about.

use super::pins::{Given, Shown};
use crate::CoverGroup;

/// One cycle, and whether the sender was out of credit in it.
type Situation = (&'static str, fn(Given, Shown, bool) -> bool);

fn is_read(given: Given, shown: Shown) -> bool {
    given.ready && shown.beat.is_some_and(|beat| beat.last)
}

const SITUATIONS: [Situation; 7] = [
    ("a frame begins as another is read to its end", |given, shown, _| given.first && is_read(given, shown)),
    ("a sound frame ends as another is read to its end", |given, shown, _| {
        given.last && given.good && is_read(given, shown)
    }),
    ("a bad frame ends as another is read to its end", |given, shown, _| {
        given.last && !given.good && is_read(given, shown)
    }),
    ("a frame of one cycle", |given, _, _| given.first && given.last),
    ("a last word waits to be taken", |given, shown, _| !given.ready && shown.beat.is_some_and(|beat| beat.last)),
    ("a frame is read to its end with no credit left", |given, shown, is_spent| is_spent && is_read(given, shown)),
    ("a frame begins as one earns its credit", |given, shown, _| given.first && (shown.freed || shown.dropped)),
];

/// A bit for each of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Met(u8);

impl Met {
    pub fn note(&mut self, given: Given, shown: Shown, is_spent: bool) {
        SITUATIONS
            .iter()
            .enumerate()
            .for_each(|(bit, (_, test))| self.0 |= u8::from(test(given, shown, is_spent)) << bit);
    }

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn group(self) -> CoverGroup {
        let bins = SITUATIONS.iter().enumerate().map(|(bit, (name, _))| (self.0 >> bit & 1 == 1, name.to_string()));
        CoverGroup::of("coincidences", bins)
    }
}
