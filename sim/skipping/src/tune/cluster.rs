//! Joins registers into clusters: always the two that cost least to join.

use std::collections::BTreeMap;

use super::HOT;
use super::activity::Activity;
use super::cycles::{Cycles, measure};
use crate::logic::Logic;
use crate::plan::WORD_BITS;
use crate::profile::split;

/// A cluster that runs in more than this share of cycles may as well run in all.
const ALWAYS: f64 = 0.9;
/// The cost of running a cluster at all.
pub(super) const ENTRY: f64 = 20.0;
/// That of a spell awake, whose start and end mislead the processor.
const ROUSING: f64 = 60.0;
/// That of there being one more cluster.
const BEING: f64 = 0.02;
/// A little more than one node has, so that each port of a design gets a word of wake bits.
const REGISTERS_IN_A_WORD: usize = 1500;

#[derive(Clone)]
pub(super) struct Cluster {
    /// Places in the logic's states.
    pub members: Vec<usize>,
    pub awake: Cycles,
    /// When a signal changed that wakes it for sure.
    hard: Cycles,
    /// When one changed that wakes it if it is armed, and when it is.
    soft: Cycles,
    armed: Cycles,
    /// Each operation and its weight, in order.
    work: Vec<(usize, f64)>,
}

/// Whether a register that reads `signal` in these cycles is better woken by it only after it has.
pub(super) fn is_soft(logic: &Logic, activity: &Activity, signal: usize, read: &Cycles) -> bool {
    activity.rates[signal] > HOT && read.share() < 0.9 && !logic.is_memory(signal)
}

impl Cluster {
    fn of(logic: &Logic, activity: &Activity, member: usize) -> Self {
        let (reader, [mut hard, mut soft, mut armed]) =
            (&activity.readers[member], [(); 3].map(|()| Cycles::none(activity.words)));
        for (&signal, read) in &reader.reads {
            if is_soft(logic, activity, signal, read) {
                soft |= &activity.changes[signal];
                armed |= &read.later();
            } else {
                hard |= &activity.changes[signal];
            }
        }
        let work = reader.work.iter().map(|(&id, &weight)| (id, weight)).collect();
        Self { members: vec![member], awake: &hard | &(&soft & &armed), hard, soft, armed, work }
    }

    pub fn always_runs(&self) -> bool {
        self.awake.share() > ALWAYS
    }

    pub fn weight(&self) -> f64 {
        self.work.iter().map(|it| it.1).sum()
    }

    /// The operations in a mean cycle, if it were one with `other`.
    fn cost_with(&self, other: &Self) -> f64 {
        let [hard, soft, armed] = [(&self.hard, &other.hard), (&self.soft, &other.soft), (&self.armed, &other.armed)]
            .map(|(own, other)| own.0.iter().zip(&other.0).map(|(own, other)| own | other));
        let (awake, rousings) = measure(hard.zip(soft).zip(armed).map(|((hard, soft), armed)| hard | soft & armed));
        let (mut work, mut theirs) = (other.weight(), other.work.iter().peekable());
        for &(id, weight) in &self.work {
            while theirs.next_if(|it| it.0 < id).is_some() {}
            work += theirs.next_if(|it| it.0 == id).map_or(weight, |it| (weight - it.1).max(0.0));
        }
        // Whatever no trace woke is still woken now and then.
        (awake + 2e-4) * (work + ENTRY) + rousings * ROUSING + BEING + 1e-7 * work * work
    }

    fn join(&mut self, other: Self) {
        self.members.extend(other.members);
        self.hard |= &other.hard;
        self.soft |= &other.soft;
        self.armed |= &other.armed;
        self.awake = &self.hard | &(&self.soft & &self.armed);
        let mut work = BTreeMap::from_iter(std::mem::take(&mut self.work));
        for (id, weight) in other.work {
            work.entry(id).and_modify(|own| *own = weight.max(*own)).or_insert(weight);
        }
        self.work = work.into_iter().collect();
    }
}

/// The clusters of one clock.
pub(super) fn agglomerate(logic: &Logic, activity: &Activity, clock: usize) -> Vec<Cluster> {
    let members: Vec<_> = (0..logic.states.len()).filter(|&member| logic.states[member].clock == clock).collect();
    let most = WORD_BITS * members.len().div_ceil(REGISTERS_IN_A_WORD);
    let module = |member: usize| split(&logic.signals[logic.states[member].signal].name).0;
    let alone = |cluster: Cluster| Some((cluster.cost_with(&cluster), cluster));
    let mut all: Vec<_> = members.iter().map(|&member| alone(Cluster::of(logic, activity, member))).collect();
    let price = |all: &[Option<(f64, Cluster)>], first: usize, second: usize| match (&all[first], &all[second]) {
        (Some((own, a)), Some((other, b))) if first != second => {
            let strangers = if module(a.members[0]) == module(b.members[0]) { 0.0 } else { 2e-3 };
            a.cost_with(b) - own - other + strangers
        }
        _ => f64::INFINITY,
    };
    let mut prices: Vec<Vec<_>> =
        (0..all.len()).map(|first| (0..first).map(|second| price(&all, first, second)).collect()).collect();
    let cheapest =
        |row: &[f64]| row.iter().copied().zip(0..).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, 0));
    let mut best: Vec<_> = prices.iter().map(|row| cheapest(row)).collect();
    for count in (2..=all.len()).rev() {
        let Some((gone, (least, kept))) = best.iter().copied().enumerate().min_by(|a, b| a.1.0.total_cmp(&b.1.0))
        else {
            break;
        };
        if least > 0.0 && count <= most {
            break;
        }
        let Some(((_, mut joined), (_, other))) = all[kept].take().zip(all[gone].take()) else { break };
        joined.join(other);
        all[kept] = alone(joined);
        for row in 0..all.len() {
            let changed = if row == kept || row == gone { (0..row).collect() } else { vec![kept, gone] };
            changed
                .into_iter()
                .filter(|&column| column < row)
                .for_each(|column| prices[row][column] = price(&all, row, column));
            let is_outdated = [row, best[row].1].iter().any(|it| [kept, gone].contains(it));
            if is_outdated || prices[row].get(kept).is_some_and(|&new| new < best[row].0) {
                best[row] = cheapest(&prices[row]);
            }
        }
    }
    all.into_iter().flatten().map(|it| it.1).collect()
}
