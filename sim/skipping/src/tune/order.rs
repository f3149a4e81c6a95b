//! Puts clusters in the order that needs the fewest copies and tests, and nests those tests.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use super::activity::Activity;
use super::cluster::Cluster;
use super::cycles::Cycles;
use crate::logic::Logic;
use crate::profile::Part;

/// The cost of refreshing a copy, and of entering a group.
const COPY: f64 = 6.0;
const GUARD: f64 = 2.0;
const TRIALS: usize = 20_000;
/// A cluster that runs in a smaller share of cycles goes before all that run in more.
const SELDOM: f64 = 0.15;

/// Joins the two runs of clusters that are least often awake together, until there is one.
fn chained(clusters: Vec<Cluster>) -> Vec<Cluster> {
    let mut runs: Vec<_> = clusters.into_iter().map(|cluster| (cluster.awake.clone(), vec![cluster])).collect();
    loop {
        let pairs = (0..runs.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let shares = pairs.map(|(earlier, later)| ((&runs[earlier].0 | &runs[later].0).share(), earlier, later));
        let Some((_, earlier, later)) = shares.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return runs.pop().map(|run| run.1).unwrap_or_default();
        };
        let mut pair = [runs.remove(later), runs.remove(earlier)];
        pair.sort_by(|a, b| a.0.share().total_cmp(&b.0.share()));
        let [(quiet, mut first), (busy, second)] = pair;
        first.extend(second);
        runs.push((&quiet | &busy, first));
    }
}

pub(super) fn order(logic: &Logic, activity: &Activity, clusters: Vec<Cluster>) -> Vec<Cluster> {
    let (seldom, often): (Vec<_>, Vec<_>) = clusters.into_iter().partition(|cluster| cluster.awake.share() < SELDOM);
    let clusters: Vec<_> = chained(seldom).into_iter().chain(often).collect();
    let states = |cluster: &Cluster| cluster.members.iter().map(|&member| logic.states[member]).collect::<Vec<_>>();
    let reads: Vec<FixedBitSet> =
        clusters.iter().map(|it| logic.graph.support_of(states(it).iter().map(|it| it.next))).collect();
    // A copy is refreshed whenever its cluster has run. A memory can have none, and would drag its write along.
    let prices = |cluster: &Cluster| {
        let price = |signal| if logic.is_memory(signal) { 100.0 } else { COPY * cluster.awake.share() + 0.004 };
        states(cluster).iter().map(|state| (state.signal, price(state.signal))).collect::<Vec<_>>()
    };
    let prices: Vec<_> = clusters.iter().map(prices).collect();
    let stride = activity.words.div_ceil(96);
    let thinned = |cluster: &Cluster| {
        (!cluster.always_runs()).then(|| Cycles(cluster.awake.0.iter().step_by(stride).copied().collect()))
    };
    let thinned: Vec<_> = clusters.iter().map(thinned).collect();

    let cost = |order: &[usize]| {
        let (mut later, mut total) = (logic.graph.support_of([]), 0.0);
        for &at in order.iter().rev() {
            total += prices[at].iter().filter(|it| later[it.0]).map(|it| it.1).sum::<f64>();
            later.union_with(&reads[at]);
        }
        // A rough stand-in for the nest: tests of four clusters, and of eight of those.
        let mut level: Vec<_> = order.iter().rev().filter_map(|&at| thinned[at].clone()).collect();
        for (fan, weight) in [(4, 8.0), (8, 22.0)] {
            level = level.chunks(fan).filter_map(|run| run.iter().cloned().reduce(|all, one| &all | &one)).collect();
            total += weight * level.iter().map(Cycles::share).sum::<f64>();
        }
        total
    };
    let (mut random, mut order) = (fastrand::Rng::with_seed(1), Vec::from_iter(0..clusters.len()));
    let mut least = cost(&order);
    for trial in 0..TRIALS {
        let (mut other, from, to) = (order.clone(), random.usize(..order.len()), random.usize(..order.len()));
        if trial % 2 == 0 {
            other.swap(from, to);
        } else {
            let moved = other.remove(from);
            other.insert(to, moved);
        }
        let (price, warmth) = (cost(&other), 0.1 * (1.0 - trial as f64 / TRIALS as f64));
        if price < least + warmth * random.f64() {
            (order, least) = (other, price);
        }
    }
    order.into_iter().map(|at| clusters[at].clone()).collect()
}

/// The nest of tests that makes the fewest in a mean cycle.
pub(super) fn nest(clusters: &[Cluster]) -> Vec<Part<usize>> {
    let mut nester = Nester { shares: Vec::new(), best: HashMap::new() };
    for start in 0..clusters.len() {
        let union = |all: &mut Option<Cycles>, cluster: &Cluster| {
            let own = if cluster.always_runs() { &cluster.awake | &!&cluster.awake } else { cluster.awake.clone() };
            Some(all.insert(all.as_ref().map_or(own.clone(), |all| all | &own)).share())
        };
        nester.shares.push(clusters[start..].iter().scan(None, union).collect());
    }
    nester.split(0, clusters.len(), 1.0).1
}

struct Nester {
    /// For each first cluster and each length less one, the share of cycles in which one of those is awake.
    shares: Vec<Vec<f64>>,
    best: HashMap<(usize, usize), (f64, Part<usize>)>,
}

impl Nester {
    /// The best parts for a run of clusters that is entered in this share of cycles, and their cost.
    fn split(&mut self, start: usize, end: usize, entered: f64) -> (f64, Vec<Part<usize>>) {
        let mut upto = vec![(0.0, Vec::new())];
        for last in start + 1..=end {
            // A run is not its own only part.
            let firsts = (start..last).filter(|&first| last - first == 1 || last - first < end - start);
            let prices: Vec<_> = firsts
                .map(|first| (upto[first - start].0 + entered + 1e-4 + self.part(first, last).0, first))
                .collect();
            let (price, first) = prices.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            upto.push((price, [&upto[first - start].1[..], &[self.part(first, last).1.clone()]].concat()));
        }
        upto.pop().unwrap_or_default()
    }

    fn part(&mut self, start: usize, end: usize) -> &(f64, Part<usize>) {
        if !self.best.contains_key(&(start, end)) {
            let share = self.shares[start][end - start - 1];
            let part = if end - start == 1 {
                (0.0, Part::One(start))
            } else {
                let (price, parts) = self.split(start, end, share);
                (price + GUARD * share, Part::Group(parts))
            };
            self.best.insert((start, end), part);
        }
        &self.best[&(start, end)]
    }
}
