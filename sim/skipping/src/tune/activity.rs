//! When each signal changed, and when each register's next state would have read it.

use std::collections::{BTreeMap, HashMap};

use bbcredit_hdl::verilog::netlist::{NodeId, Op};

use super::Trace;
use super::cycles::Cycles;
use crate::logic::{Logic, State};

/// The cost of assigning a register and looking for a change.
const STORE: f64 = 2.0;

/// What a register's next state does.
pub(super) struct Reader {
    /// Each signal, and when it is read.
    pub reads: BTreeMap<usize, Cycles>,
    /// Each operation, and the share of cycles in which it is needed.
    pub work: BTreeMap<NodeId, f64>,
}

pub(super) struct Activity {
    pub words: usize,
    /// For each signal, the edges that see it changed.
    pub changes: Vec<Cycles>,
    pub rates: Vec<f64>,
    /// For each state.
    pub readers: Vec<Reader>,
}

/// The edges of a trace that count: those with two before them, in whole words.
fn edges(trace: &Trace) -> std::ops::Range<usize> {
    2..2 + trace.values().map(Vec::len).min().unwrap_or(0).saturating_sub(2) / 64 * 64
}

/// What each edge saw of a signal: the input that it left in place, or the register as the edge before left that.
fn seen<'a>(logic: &Logic, trace: &'a Trace, signal: usize) -> impl Fn(usize) -> u64 + 'a {
    let (values, age) = (trace.get(&logic.signals[signal].name), usize::from(!logic.is_input(signal)));
    move |edge| values.map_or(0, |values| values[edge - age])
}

pub(super) fn changes(logic: &Logic, traces: &[Trace]) -> Vec<Cycles> {
    let words = traces.iter().map(|trace| edges(trace).len() / 64).sum();
    let of_signal = |signal| {
        let each = traces.iter().flat_map(|trace| {
            let seen = seen(logic, trace, signal);
            edges(trace).map(move |edge| seen(edge) != seen(edge - 1))
        });
        let mut changes = Cycles::none(words);
        each.enumerate().filter(|it| it.1).for_each(|(cycle, _)| changes.insert(cycle));
        changes
    };
    (0..logic.signals.len()).map(of_signal).collect()
}

impl Activity {
    pub fn of(logic: &Logic, traces: &[Trace], mut changes: Vec<Cycles>) -> Self {
        let words = changes[0].0.len();
        let taken = arms_taken(logic, traces, words);
        let mut readers = Vec::new();
        for state in &logic.states {
            let (reader, stores) = reader(logic, state, &taken, words);
            if logic.is_memory(state.signal) {
                changes[state.signal] = stores.later();
            }
            readers.push(reader);
        }
        Self { words, rates: changes.iter().map(Cycles::share).collect(), changes, readers }
    }
}

/// For each choice and case, when it takes each of its arms.
fn arms_taken(logic: &Logic, traces: &[Trace], words: usize) -> HashMap<NodeId, Vec<Cycles>> {
    let graph = &logic.graph;
    let forks =
        graph.cone(logic.states.iter().map(|state| state.next)).into_iter().filter(|&id| !graph.arms(id).is_empty());
    let mut taken: Vec<_> = forks.map(|id| (id, vec![Cycles::none(words); graph.arms(id).len()])).collect();
    let needed = graph.cone(taken.iter().map(|it| graph[it.0].operands[0]));
    let (mut values, mut moved, mut cycle) = (vec![0; graph.len()], vec![true; graph.len()], 0);
    for trace in traces {
        let signals: Vec<_> = (0..logic.signals.len()).map(|signal| seen(logic, trace, signal)).collect();
        for edge in edges(trace) {
            for &id in &needed {
                let node = &graph[id];
                let value = match node.op {
                    Op::Signal(signal) => signals[signal](edge).into(),
                    _ if cycle > 0 && !node.operands.iter().any(|&operand| moved[operand]) => values[id],
                    _ => graph.evaluate(&node.op, node.width, &node.operands, |operand| values[operand]),
                };
                moved[id] = std::mem::replace(&mut values[id], value) != value;
            }
            for (id, arms) in &mut taken {
                arms[graph[*id].op.arm_for(values[graph[*id].operands[0]]) - 1].insert(cycle);
            }
            cycle += 1;
        }
    }
    taken.into_iter().collect()
}

/// Also says when the state is assigned.
fn reader(logic: &Logic, state: &State, taken: &HashMap<NodeId, Vec<Cycles>>, words: usize) -> (Reader, Cycles) {
    let (graph, always) = (&logic.graph, !&Cycles::none(words));
    let mut reached = BTreeMap::from([(state.next, always.clone())]);
    let (mut reader, mut stores) = (Reader { reads: BTreeMap::new(), work: BTreeMap::new() }, always);
    while let Some((id, when)) = reached.pop_last() {
        for (at, &operand) in graph[id].operands.iter().enumerate() {
            let arm = at.checked_sub(1).and_then(|arm| Some(&when & &taken.get(&id)?[arm]));
            *reached.entry(operand).or_insert_with(|| Cycles::none(words)) |= arm.as_ref().unwrap_or(&when);
        }
        if graph.is_hold(id) {
            stores = !&when;
        } else if graph.value(id).is_none() {
            reader.work.insert(id, 0.02 + when.share());
        }
        if let Op::Signal(signal) = graph[id].op {
            reader.reads.insert(signal, when);
        }
    }
    // Past every node, so that no two registers share it.
    reader.work.insert(graph.len() + state.signal, 0.05 + STORE * stores.share());
    for shown in logic.shown().filter(|&shown| graph.support(shown)[state.signal]) {
        reader.work.extend(graph.cone([shown]).into_iter().map(|id| (graph.len() + logic.signals.len() + id, 1.0)));
    }
    (reader, stores)
}
