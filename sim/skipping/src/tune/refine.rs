//! How each cluster learns of a change: for each signal that it reads, and for each that it writes.

use std::collections::{BTreeMap, BTreeSet};

use super::HOT;
use super::activity::Activity;
use super::cluster::{Cluster, ENTRY, is_soft};
use super::cycles::Cycles;
use crate::logic::Logic;

/// The needless work that is worth saving one comparison, by a poll and by a pool.
const POLLING: f64 = 0.1;
const POOLING: f64 = 1.5;

/// As in the profile.
#[derive(Default)]
pub(super) struct Refined {
    pub soft: Vec<usize>,
    pub polled: Vec<usize>,
    pub pools: Vec<Vec<usize>>,
}

/// A cluster, and whether the wake is soft.
type Woken = BTreeSet<(usize, bool)>;

pub(super) fn refine(logic: &Logic, activity: &Activity, clusters: &[Cluster]) -> Vec<Refined> {
    let (mut all, mut armed) = (Vec::new(), Vec::new());
    let mut woken = vec![Woken::new(); logic.signals.len()];
    for (at, cluster) in clusters.iter().enumerate() {
        let mut reads = BTreeMap::<usize, Cycles>::new();
        for (&signal, read) in cluster.members.iter().flat_map(|&member| &activity.readers[member].reads) {
            *reads.entry(signal).or_insert_with(|| read.clone()) |= read;
        }
        let (mut refined, mut looks, asleep) = (Refined::default(), Cycles::none(activity.words), !&cluster.awake);
        for (signal, read) in reads.into_iter().filter(|_| !cluster.always_runs()) {
            // Polling saves a comparison at each change, or for an input in each cycle.
            let saved = if logic.is_input(signal) { 1.0 } else { activity.rates[signal] };
            let wasted = (&read.later() & &asleep).share() * (cluster.weight() + ENTRY);
            if saved > HOT && wasted < POLLING * saved && !logic.is_memory(signal) {
                refined.polled.push(signal);
            } else if is_soft(logic, activity, signal, &read) {
                refined.soft.push(signal);
                looks |= &read.later();
                woken[signal].insert((at, true));
            } else {
                woken[signal].insert((at, false));
            }
        }
        all.push(refined);
        armed.push(looks);
    }

    // What it costs to wake these clusters in these cycles.
    let waste = |changes: &Cycles, woken: &Woken| -> f64 {
        let one = |&(at, is_soft): &(usize, bool)| {
            let needless = changes & &!&clusters[at].awake;
            (if is_soft { &needless & &armed[at] } else { needless }).share() * (clusters[at].weight() + ENTRY)
        };
        woken.iter().map(one).sum()
    };
    for (cluster, refined) in clusters.iter().zip(&mut all) {
        let signals = cluster.members.iter().map(|&member| logic.states[member].signal);
        let is_busy =
            |&signal: &usize| activity.rates[signal] > 0.01 && !woken[signal].is_empty() && !logic.is_memory(signal);
        let mut busy: Vec<_> = signals.filter(is_busy).collect();
        busy.sort_by(|&a, &b| activity.rates[b].total_cmp(&activity.rates[a]));
        let mut pools: Vec<(Vec<usize>, Cycles, Woken)> = Vec::new();
        for signal in busy {
            let grown =
                |(_, changes, whom): &(_, Cycles, Woken)| (changes | &activity.changes[signal], whom | &woken[signal]);
            let price = |pool| {
                let (changes, whom) = grown(pool);
                waste(&changes, &whom) - waste(&pool.1, &pool.2)
            };
            let best = pools.iter().map(price).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            match best.filter(|it| it.1 < POOLING * activity.rates[signal]) {
                Some((at, _)) => {
                    (pools[at].1, pools[at].2) = grown(&pools[at]);
                    pools[at].0.push(signal);
                }
                None => pools.push((vec![signal], activity.changes[signal].clone(), woken[signal].clone())),
            }
        }
        refined.pools = pools.into_iter().map(|pool| pool.0).filter(|pool| pool.len() > 1).collect();
    }
    all
}
