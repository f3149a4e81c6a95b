//! Makes a profile from traces of a design at work.
//!
//! Costs are counted in operations in a mean cycle. Their constants were found by timing, and the speed is not sensitive to them.

mod activity;
mod cluster;
mod cycles;
mod order;
mod refine;

use std::collections::HashMap;

use bbcredit_hdl::verilog::netlist::Netlist;

use crate::logic::Logic;
use crate::profile::{self, Part, Profile};
use activity::Activity;

/// A signal is worth a soft wake or a poll if it changes in more than this share of cycles.
const HOT: f64 = 0.2;
/// Rates below this decide nothing.
const LEAST_RATE: f64 = 0.002;

/// The inputs and registers of a running model, by name, after each of some consecutive edges.
pub type Trace = HashMap<String, Vec<u64>>;

/// The profile with which `netlist` would run `traces` fastest, as far as a model of the costs can tell.
pub fn tune(netlist: &Netlist, traces: &[Trace]) -> Profile {
    let mut logic = Logic::of(netlist);
    let changes = activity::changes(&logic, traces);
    // A power of two is exact enough, and keeps the text short and steady.
    let rates: Vec<_> = changes
        .iter()
        .map(|it| it.share())
        .map(|rate| if rate < LEAST_RATE { 0.0 } else { (rate.log2().round().exp2() * 1e4).round() / 1e4 })
        .collect();
    logic.make_lazy(&rates);
    let activity = Activity::of(&logic, traces, changes);

    let name = |signal: usize| logic.signals[signal].name.clone();
    let mut clocks: Vec<_> = logic.states.iter().map(|state| state.clock).collect();
    clocks.sort_unstable();
    clocks.dedup();
    let (mut clusters, mut parts) = (Vec::new(), Vec::new());
    for clock in clocks {
        let ordered = order::order(&logic, &activity, cluster::agglomerate(&logic, &activity, clock));
        let first = clusters.len();
        parts.extend(order::nest(&ordered).iter().map(|part| part.map(&mut |at| first + at)));
        clusters.extend(ordered);
    }
    let refined = refine::refine(&logic, &activity, &clusters);
    let names = |signals: &[usize]| signals.iter().copied().map(name).collect::<Vec<_>>();
    let mut described = |&at: &usize| profile::Cluster {
        awake: if clusters[at].always_runs() { 1.0 } else { clusters[at].awake.share() },
        registers: clusters[at].members.iter().map(|&member| name(logic.states[member].signal)).collect(),
        soft: names(&refined[at].soft),
        polled: names(&refined[at].polled),
        pools: refined[at].pools.iter().map(|pool| names(pool)).collect(),
    };
    Profile {
        rates: rates.iter().enumerate().filter(|it| *it.1 > 0.0).map(|(signal, &rate)| (name(signal), rate)).collect(),
        parts: parts.iter().map(|part: &Part<usize>| part.map(&mut described)).collect(),
    }
}
