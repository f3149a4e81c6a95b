//! A design's logic, less the registers that never leave zero or are never read.

use bbcredit_hdl::verilog::Pin;
use bbcredit_hdl::verilog::netlist::{Foreign, Netlist, NodeId, Op, Operator, Signal};
use fixedbitset::FixedBitSet;

use crate::graph::{Graph, VALUE_BITS, ones};

/// A signal that changes in more than this share of cycles is busy.
pub(crate) const BUSY: f64 = 0.02;

/// A register or a memory.
#[derive(Clone, Copy)]
pub(crate) struct State {
    pub signal: usize,
    pub clock: usize,
    pub next: NodeId,
}

pub(crate) struct Logic {
    pub graph: Graph,
    pub signals: Vec<Signal>,
    pub states: Vec<State>,
    pub pins: Vec<(Pin, NodeId)>,
    pub foreign: Vec<Foreign>,
}

impl Logic {
    pub fn of(netlist: &Netlist) -> Self {
        let Netlist { nodes, signals, pins, foreign, .. } = netlist.clone();
        let (mut graph, mut new) = (Graph::new(signals.len()), Vec::new());
        for node in nodes {
            let operands: Vec<_> = node.operands.iter().map(|&operand| new[operand]).collect();
            new.push(graph.make(node.op, node.width, &operands));
        }
        let state =
            |(signal, it): (usize, &Signal)| it.update.map(|it| State { signal, clock: it.clock, next: it.next });
        let states = signals.iter().enumerate().filter_map(state).collect();
        let mut logic = Self { graph, signals, states, pins, foreign };
        logic.roots().1.into_iter().for_each(|root| *root = new[*root]);

        let zeros = logic.always_zero();
        let (graph, mut roots) = logic.roots();
        graph.substitute_zeros(&mut roots, &zeros);
        let read = logic.read();
        logic.states.retain(|state| read[state.signal]);
        logic
    }

    fn roots(&mut self) -> (&mut Graph, Vec<&mut NodeId>) {
        let pins =
            self.pins.iter_mut().chain(self.foreign.iter_mut().flat_map(|it| &mut it.pins)).map(|pin| &mut pin.1);
        let states = self.states.iter_mut().map(|state| &mut state.next);
        (&mut self.graph, pins.chain(states).collect())
    }

    /// All that is seen from outside.
    pub fn shown(&self) -> impl Iterator<Item = NodeId> {
        let outputs = self.pins.iter().filter(|pin| !pin.0.is_input);
        let given = self.foreign.iter().flat_map(|it| &it.pins).filter(|pin| pin.0.is_input);
        outputs.chain(given).map(|pin| pin.1)
    }

    pub fn is_input(&self, signal: usize) -> bool {
        self.signals[signal].update.is_none()
    }

    pub fn is_memory(&self, signal: usize) -> bool {
        self.signals[signal].depth.is_some()
    }

    /// The registers that stay zero as long as they all do.
    fn always_zero(&self) -> FixedBitSet {
        let graph = &self.graph;
        let mut zeros = graph.support_of([]);
        zeros.extend(self.states.iter().map(|state| state.signal).filter(|&signal| !self.is_memory(signal)));
        let mut candidates = graph.cone(self.states.iter().map(|state| state.next));
        let mut values: Vec<Option<u128>> = vec![None; graph.len()];
        loop {
            candidates.retain(|&id| {
                let (node, of) = (&graph[id], |operand: NodeId| values[operand]);
                let has = |value| node.operands.iter().any(|&operand| of(operand) == Some(value));
                values[id] = match node.op {
                    _ if node.width > VALUE_BITS => None,
                    Op::Signal(signal) => zeros[signal].then_some(0),
                    Op::Read | Op::Write => None,
                    Op::Binary(Operator::And) if has(0) => Some(0),
                    Op::Binary(Operator::Or) if has(ones(node.width)) => Some(ones(node.width)),
                    Op::Choice | Op::Case(_) => match of(node.operands[0]) {
                        Some(subject) => of(node.operands[node.op.arm_for(subject)]),
                        None => of(node.operands[1])
                            .filter(|&first| graph.arms(id).iter().all(|&arm| of(arm) == Some(first))),
                    },
                    _ if node.operands.iter().any(|&operand| of(operand).is_none()) => None,
                    _ => Some(graph.evaluate(&node.op, node.width, &node.operands, |operand| of(operand).unwrap_or(0))),
                };
                values[id].is_some()
            });
            let before = zeros.count_ones(..);
            self.states.iter().filter(|it| values[it.next] != Some(0)).for_each(|it| zeros.remove(it.signal));
            if zeros.count_ones(..) == before {
                return zeros;
            }
        }
    }

    /// The signals on which something seen depends, now or later.
    fn read(&self) -> FixedBitSet {
        let mut read = self.graph.support_of(self.shown());
        loop {
            let before = read.count_ones(..);
            for state in &self.states {
                if read[state.signal] {
                    read.union_with(self.graph.support(state.next));
                }
            }
            if read.count_ones(..) == before {
                return read;
            }
        }
    }

    /// Has each next state read as little as it can. `rates` are the shares of cycles in which the signals change.
    pub fn make_lazy(&mut self, rates: &[f64]) {
        let mut roots: Vec<_> = self.states.iter_mut().map(|state| &mut state.next).collect();
        self.graph.rebuild(&mut roots, |graph, id, operands| {
            let id = graph.intern(graph[id].op.clone(), graph[id].width, operands);
            match graph[id].op {
                Op::Binary(operator @ (Operator::And | Operator::Or)) if graph[id].width == 1 => {
                    guarded(graph, operator, &terms(graph, id, operator), rates).unwrap_or(id)
                }
                _ => id,
            }
        });
        for state in &mut self.states {
            state.next = with_holds(&mut self.graph, state.next, state.signal);
        }
    }
}

/// The operands of a chain of one operator, some links of which may be guards already.
fn terms(graph: &Graph, id: NodeId, operator: Operator) -> Vec<NodeId> {
    let both = |left, right| [terms(graph, left, operator), terms(graph, right, operator)].concat();
    match (&graph[id].op, &graph[id].operands[..]) {
        (&Op::Binary(own), &[left, right]) if own == operator => both(left, right),
        (Op::Choice, &[test, rest, no]) if operator == Operator::And && graph.value(no) == Some(0) => both(test, rest),
        (Op::Choice, &[test, yes, rest]) if operator == Operator::Or && graph.value(yes) == Some(1) => both(test, rest),
        _ => vec![id],
    }
}

/// `quiet & busy` as `if (quiet) busy`, so that the busy part is seldom read.
fn guarded(graph: &mut Graph, operator: Operator, terms: &[NodeId], rates: &[f64]) -> Option<NodeId> {
    let heat = |term: NodeId| graph.support(term).ones().map(|signal| rates[signal]).fold(0.0, f64::max);
    let hottest = terms.iter().map(|&term| heat(term)).fold(0.0, f64::max);
    let (quiet, busy): (Vec<_>, Vec<_>) = terms.iter().partition(|&&term| heat(term) < hottest / 4.0);
    (hottest > BUSY && !quiet.is_empty()).then_some(())?;
    let [test, rest] = [quiet, busy].map(|terms| {
        let joined =
            |graph: &mut Graph| terms.iter().copied().reduce(|left, right| graph.binary(left, operator, right));
        guarded(graph, operator, &terms, rates).or_else(|| joined(graph))
    });
    let settled = graph.constant((operator == Operator::Or).into(), 1);
    let arms = if operator == Operator::And { [rest?, settled] } else { [settled, rest?] };
    Some(graph.intern(Op::Choice, 1, &[test?, arms[0], arms[1]]))
}

/// `next`, with the paths marked on which `signal` keeps its value.
fn with_holds(graph: &mut Graph, next: NodeId, signal: usize) -> NodeId {
    if graph[next].op == Op::Signal(signal) {
        return graph.hold();
    }
    if graph.arms(next).is_empty() || !graph.support(next)[signal] {
        return next;
    }
    let mut node = graph[next].clone();
    node.operands[1..].iter_mut().for_each(|arm| *arm = with_holds(graph, *arm, signal));
    graph.intern(node.op, node.width, &node.operands)
}
