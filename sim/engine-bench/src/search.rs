//! Steers trials towards the code that has not run.
//!
//! The constants that such code is guarded by become levels, credits and waits to try. And a run that reaches a rare
//! branch is kept up to that cycle and continued in other ways, since the next branch often lies just behind it.

use std::collections::BTreeMap;

use fastrand::Rng;
use verilator::WatchedLibrary;

use crate::plans::{Planner, Trial};
use crate::strobes::Step;
use crate::traffic::Act;

const MOST_NUMBERS: usize = 8;
const TRIALS_IN_A_ROUND: usize = 64;
/// The search ends after this many cycles with nothing new, and after ten times as many in all.
const FRUITLESS_CYCLES: u64 = 1_000_000;

/// The constants most worth trying: those before code that has not run, then any that the design compares with.
pub(crate) fn numbers(library: &WatchedLibrary, counts: &[u64]) -> Vec<u32> {
    let unreached = library.cover_points().iter().filter(|point| counts[point.counter] == 0);
    let all = unreached.flat_map(|point| &point.numbers).chain(library.compared_numbers());
    let mut chosen = Vec::new();
    // Every trial meets the small ones.
    for number in all.filter(|number| (9..=u16::MAX.into()).contains(*number)).map(|number| *number as u32) {
        chosen.extend((chosen.len() < MOST_NUMBERS && !chosen.contains(&number)).then_some(number));
    }
    chosen
}

#[derive(Default)]
pub(crate) struct Search {
    /// By counter, the run that first reached it, and how often that has been continued.
    paths: BTreeMap<usize, (Vec<Step>, u64)>,
    began_at: Option<u64>,
    fruitful_at: u64,
    unreached: usize,
}

impl Search {
    /// The counters to which no path is known.
    pub fn sought(&self, library: &WatchedLibrary) -> Vec<usize> {
        library.cover_points().iter().map(|it| it.counter).filter(|it| !self.paths.contains_key(it)).collect()
    }

    pub fn keep(&mut self, counter: usize, path: &[Step]) {
        self.paths.entry(counter).or_insert_with(|| (path.to_vec(), 0));
    }

    /// The next trials, given each counter's `counts` after so many `cycles`. There are none when the search is over.
    pub fn round(
        &mut self,
        library: &WatchedLibrary,
        counts: &[u64],
        cycles: u64,
        planner: &mut Planner,
    ) -> Vec<Trial> {
        let unreached = library.cover_points().iter().filter(|point| counts[point.counter] == 0).count();
        if std::mem::replace(&mut self.unreached, unreached) != unreached {
            self.fruitful_at = cycles;
        }
        let spent = cycles - *self.began_at.get_or_insert(cycles);
        if unreached == 0 || cycles - self.fruitful_at > FRUITLESS_CYCLES || spent > 10 * FRUITLESS_CYCLES {
            return Vec::new();
        }
        let mut random = Rng::with_seed(cycles);
        let trial = |number: usize| {
            // The rarer a branch, and the less tried its path, the likelier.
            let rank =
                |(counter, (_, tries)): &(&usize, &mut (_, u64))| (counts[**counter] + 1).saturating_mul(tries + 1);
            let skipped = if number.is_multiple_of(2) { 0 } else { random.usize(..=self.paths.len()) };
            match self.paths.iter_mut().skip(skipped).min_by_key(rank) {
                Some((_, (path, tries))) => {
                    *tries += 1;
                    path.iter().copied().map(Act::Step).chain(planner.continuation()).collect()
                }
                None => planner.session(6, true),
            }
        };
        (0..TRIALS_IN_A_ROUND).map(trial).collect()
    }
}
