//! The clusters of a design in the order in which they run, and who wakes whom.
//!
//! A cluster sleeps only if nothing that it read when it last ran has changed since. Registers are updated in place,
//! so one that a later cluster reads has a copy, which is refreshed as the edge ends.

use std::collections::{BTreeMap, HashMap};

use bbcredit_hdl::verilog::netlist::Netlist;
use fixedbitset::FixedBitSet;

use crate::logic::{Logic, State};
use crate::profile::{Part, Profile, split};

/// Clusters in a wake word.
pub(crate) const WORD_BITS: usize = 64;

#[derive(Default)]
pub(crate) struct Cluster {
    pub clock: usize,
    pub states: Vec<State>,
    /// Its word and its bit there, unless it always runs.
    pub bit: Option<(usize, u64)>,
    pub reads: FixedBitSet,
    /// Those of its reads that an earlier cluster has updated.
    pub stale: FixedBitSet,
    /// As in the profile.
    pub awake: f64,
    pub soft: FixedBitSet,
    pub polled: FixedBitSet,
    pub pools: Vec<FixedBitSet>,
}

/// Bits to set in each word, and whether that is the word of soft wakes.
pub(crate) type Wakes = BTreeMap<(usize, bool), u64>;

pub(crate) struct Plan {
    pub logic: Logic,
    pub clusters: Vec<Cluster>,
    /// Each clock, and its clusters by number.
    pub domains: BTreeMap<usize, Vec<Part<usize>>>,
    /// The clock of each wake word.
    pub words: Vec<usize>,
    /// For each signal, whom a change wakes.
    pub wakes: Vec<Wakes>,
}

impl Plan {
    pub fn new(netlist: &Netlist, profile: &Profile) -> Self {
        let mut logic = Logic::of(netlist);
        let rates: Vec<_> =
            logic.signals.iter().map(|it| profile.rates.get(&it.name).copied().unwrap_or(0.0)).collect();
        logic.make_lazy(&rates);
        let wakes = vec![Wakes::new(); logic.signals.len()];
        let mut plan = Self { logic, clusters: Vec::new(), domains: BTreeMap::new(), words: Vec::new(), wakes };
        plan.gather(profile);
        for clock in plan.domains.keys().copied().collect::<Vec<_>>() {
            let order = plan.order(clock);
            plan.write_memories_last(&order);
            plan.connect(clock, &order);
        }
        plan
    }

    /// The clusters of a clock, in turn.
    pub fn order(&self, clock: usize) -> Vec<usize> {
        self.domains[&clock].iter().flat_map(Part::leaves).copied().collect()
    }

    fn gather(&mut self, profile: &Profile) {
        let Self { logic, clusters, domains, .. } = self;
        let signals: HashMap<_, _> = logic.signals.iter().enumerate().map(|(at, it)| (&*it.name, at)).collect();
        let set = |names: &[String]| {
            let mut set = logic.graph.support_of([]);
            set.extend(names.iter().filter_map(|name| signals.get(&**name).copied()));
            set
        };
        logic.states.iter().for_each(|state| drop(domains.insert(state.clock, Vec::new())));
        for (&clock, parts) in domains {
            let own = logic.states.iter().filter(|state| state.clock == clock);
            let mut left: BTreeMap<_, _> = own.map(|state| (&*logic.signals[state.signal].name, *state)).collect();
            let mut add = |cluster| {
                clusters.push(Cluster { clock, ..cluster });
                clusters.len() - 1
            };
            let mut listed = |it: &crate::profile::Cluster| {
                let states: Vec<_> = it.registers.iter().filter_map(|name| left.remove(&**name)).collect();
                let (soft, polled, pools) =
                    (set(&it.soft), set(&it.polled), it.pools.iter().map(|pool| set(pool)).collect());
                (!states.is_empty())
                    .then(|| add(Cluster { states, awake: it.awake, soft, polled, pools, ..Cluster::default() }))
            };
            let known: Vec<_> = profile.parts.iter().filter_map(|part| present(part.map(&mut listed))).collect();
            // A register that the profile does not know goes with the others of its module.
            let mut modules = BTreeMap::<_, Vec<_>>::new();
            left.into_iter().for_each(|(name, state)| modules.entry(split(name).0).or_default().push(state));
            let unknown =
                |states| Some(add(Cluster { states, soft: set(&[]), polled: set(&[]), ..Cluster::default() }));
            let unknown = Part::Group(modules.into_values().map(unknown).map(Part::One).collect());
            *parts = present(unknown).into_iter().chain(known).collect();
        }
    }

    /// A memory is too large to copy, so its write moves to the last cluster that reads it.
    fn write_memories_last(&mut self, order: &[usize]) {
        let Self { logic, clusters, .. } = self;
        let misplaced = |clusters: &[Cluster]| {
            order.iter().enumerate().find_map(|(place, &from)| {
                let mut memories =
                    clusters[from].states.iter().enumerate().filter(|(_, it)| logic.is_memory(it.signal));
                memories.find_map(|(at, memory)| {
                    let reads = |to: &&usize| {
                        clusters[**to].states.iter().any(|it| logic.graph.support(it.next)[memory.signal])
                    };
                    Some((from, at, *order[place + 1..].iter().rfind(reads)?))
                })
            })
        };
        while let Some((from, at, to)) = misplaced(clusters) {
            let memory = clusters[from].states.remove(at);
            clusters[to].states.push(memory);
        }
    }

    /// The last clusters are the busiest, and get the low bits of a word, whose masks make the shortest instructions.
    fn connect(&mut self, clock: usize, order: &[usize]) {
        let Self { logic, clusters, words, wakes, .. } = self;
        let sleepers: Vec<_> = order.iter().copied().filter(|&number| clusters[number].awake < 1.0).collect();
        for numbers in sleepers.rchunks(WORD_BITS) {
            numbers
                .iter()
                .rev()
                .enumerate()
                .for_each(|(bit, &number)| clusters[number].bit = Some((words.len(), 1 << bit)));
            words.push(clock);
        }
        let mut written = logic.graph.support_of([]);
        for &number in order {
            let cluster = &mut clusters[number];
            cluster.reads = logic.graph.support_of(cluster.states.iter().map(|state| state.next));
            cluster.stale = &cluster.reads & &written;
            written.extend(cluster.states.iter().map(|state| state.signal));
            let is_lazy =
                |lazy: &FixedBitSet, signal: usize| cluster.bit.is_some() && lazy[signal] && !logic.is_memory(signal);
            let (mut soft, mut polled) = (logic.graph.support_of([]), logic.graph.support_of([]));
            polled.extend(cluster.reads.ones().filter(|&signal| is_lazy(&cluster.polled, signal)));
            soft.extend(cluster.reads.difference(&polled).filter(|&signal| is_lazy(&cluster.soft, signal)));
            if let Some((word, bit)) = cluster.bit {
                cluster
                    .reads
                    .difference(&polled)
                    .for_each(|signal| *wakes[signal].entry((word, soft[signal])).or_default() |= bit);
            }
            (cluster.soft, cluster.polled) = (soft, polled);
        }
    }

    /// The bits of `clusters` in each word, unless one of them always runs.
    pub fn mask(&self, clusters: impl IntoIterator<Item = usize>) -> Option<BTreeMap<usize, u64>> {
        let mut mask = BTreeMap::new();
        for number in clusters {
            let (word, bit) = self.clusters[number].bit?;
            *mask.entry(word).or_default() |= bit;
        }
        Some(mask)
    }
}

/// What is left of a part without its empty clusters.
fn present(part: Part<Option<usize>>) -> Option<Part<usize>> {
    match part {
        Part::One(cluster) => cluster.map(Part::One),
        Part::Group(parts) => {
            let mut parts: Vec<_> = parts.into_iter().filter_map(present).collect();
            if parts.len() > 1 { Some(Part::Group(parts)) } else { parts.pop() }
        }
    }
}
