//! The statements of one cluster. They work out only the arms that are taken, and update registers in place.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write as _;

use bbcredit_hdl::verilog::netlist::{NodeId, Op};
use fixedbitset::FixedBitSet;

use super::expression::{Tables, literal, range, variable};
use crate::graph::Graph;
use crate::plan::{Cluster, Plan, Wakes};

/// An arm of more operations than this is worth a branch.
const SHORT_ARM: usize = 4;

/// One task's statements and local variables.
pub(super) struct Task<'a> {
    pub plan: &'a Plan,
    pub tables: &'a mut Tables,
    pub clock: usize,
    pub text: String,
    /// Each local's width.
    pub locals: BTreeMap<String, usize>,
}

impl Task<'_> {
    pub fn line(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{line}");
    }

    /// A local that starts at zero.
    pub fn local(&mut self, name: String, width: usize) -> String {
        self.locals.insert(name.clone(), width);
        name
    }

    /// Sets wake bits for the next edge.
    pub fn wake(&mut self, wakes: &Wakes) {
        for (&(word, is_soft), mask) in wakes {
            let place = if self.plan.words[word] == self.clock { "next" } else { "skip" };
            let name = format!("{place}_{}{word}", if is_soft { "soft" } else { "wake" });
            self.line(format_args!("{name} = {name} | 64'h{mask:x};"));
        }
    }

    pub fn declared(self, name: &str) -> String {
        let declare = |(name, width): (&String, &usize)| format!("reg {} {name};\n", range(*width));
        // Verilator keeps a variable out of the model's state only if it is first set outside every test.
        let clear = |(name, width): (&String, &usize)| format!("{name} = {width}'h0;\n");
        let (declarations, cleared): (String, String) = self.locals.iter().map(|it| (declare(it), clear(it))).unzip();
        format!("\ntask automatic {name};\n{declarations}begin\n{cleared}{}end\nendtask\n", self.text)
    }
}

/// What is known at one point of a cluster's statements.
#[derive(Clone, Default)]
struct Scope {
    values: HashMap<NodeId, String>,
    /// The tests that have been passed or failed on the way here.
    facts: HashMap<NodeId, bool>,
    /// The old values of registers that are updated before their last reader.
    saved: HashMap<usize, String>,
    is_armed: bool,
    is_polling: bool,
}

/// Registers, each with what is left of its next state.
type Updates = Vec<(usize, NodeId)>;

pub(super) struct Body<'a, 'b> {
    task: &'a mut Task<'b>,
    graph: &'b Graph,
    cluster: &'a Cluster,
    lazy: FixedBitSet,
    uses: HashMap<NodeId, usize>,
    temporaries: HashMap<usize, usize>,
    scope: Scope,
}

impl<'a, 'b> Body<'a, 'b> {
    fn new(task: &'a mut Task<'b>, cluster: &'a Cluster, roots: &[NodeId]) -> Self {
        let (graph, mut uses) = (&task.plan.logic.graph, HashMap::new());
        let operands = graph.cone(roots.iter().copied()).into_iter().flat_map(|id| &graph[id].operands);
        operands.chain(roots).for_each(|&id| *uses.entry(id).or_default() += 1);
        let (lazy, scope) = (&cluster.soft | &cluster.polled, Scope::default());
        Self { task, graph, cluster, lazy, uses, temporaries: HashMap::new(), scope }
    }

    /// Takes a cluster's registers to their next state.
    pub fn update(task: &'a mut Task<'b>, cluster: &'a Cluster) {
        let updates: Updates = cluster.states.iter().map(|state| (state.signal, state.next)).collect();
        let mut body = Self::new(task, cluster, &Vec::from_iter(updates.iter().map(|it| it.1)));
        let pools: Vec<_> = cluster.pools.iter().map(|pool| body.pooled_wakes(pool)).collect();
        for at in 0..pools.len() {
            let moved = body.task.local(format!("moved{at}"), 64);
            body.task.line(format_args!("{moved} = 64'h0;"));
        }
        body.store_all(&updates);
        for (at, wakes) in pools.iter().enumerate() {
            body.task.line(format_args!("if (moved{at} != 64'h0) begin"));
            body.task.wake(wakes);
            body.task.line("end");
        }
    }

    /// Assigns each variable its value, from the state as it is. `at_hand` has the variables that hold some nodes.
    pub fn assign(task: &mut Task, values: &[(String, NodeId)], operator: &str, at_hand: HashMap<NodeId, String>) {
        let nobody = Cluster::default();
        let mut body = Body::new(task, &nobody, &Vec::from_iter(values.iter().map(|it| it.1)));
        body.scope.values = at_hand;
        for (name, value) in values {
            let value = body.expression(*value);
            body.task.line(format_args!("{name} {operator} {value};"));
        }
    }

    fn pooled_wakes(&self, pool: &FixedBitSet) -> Wakes {
        let mut all = Wakes::new();
        let wakes = pool.ones().flat_map(|signal| &self.task.plan.wakes[signal]);
        wakes.for_each(|(&word, mask)| *all.entry(word).or_default() |= mask);
        all
    }

    fn temporary(&mut self, width: usize) -> String {
        let count = self.temporaries.entry(width).or_default();
        *count += 1;
        self.task.local(format!("t{width}_{count}"), width)
    }

    fn keep(&mut self, id: NodeId, text: &str) -> String {
        let name = self.temporary(self.graph[id].width);
        self.task.line(format_args!("{name} = {text};"));
        self.scope.values.insert(id, name.clone());
        name
    }

    /// An expression that can be sliced, or used twice at no cost.
    fn atom(&mut self, id: NodeId) -> String {
        let text = self.expression(id);
        if text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { text } else { self.keep(id, &text) }
    }

    /// `id`, past the choices whose tests are known here.
    fn settled(&self, mut id: NodeId) -> NodeId {
        while let (Op::Choice, Some(&fact)) =
            (&self.graph[id].op, self.graph[id].operands.first().and_then(|test| self.scope.facts.get(test)))
        {
            id = self.graph[id].operands[Op::Choice.arm_for(fact.into())];
        }
        id
    }

    fn read(&mut self, signal: usize) -> String {
        if let Some((word, bit)) = self.cluster.bit {
            if self.cluster.soft[signal] && !std::mem::replace(&mut self.scope.is_armed, true) {
                self.task.line(format_args!("armed{word} = armed{word} | 64'h{bit:x};"));
            }
            if self.cluster.polled[signal] && !std::mem::replace(&mut self.scope.is_polling, true) {
                self.task.wake(&[((word, false), bit)].into());
            }
        }
        let name = variable(&self.task.plan.logic, signal);
        let copy = self.cluster.stale.contains(signal).then(|| format!("old_{name}"));
        self.scope.saved.get(&signal).cloned().or(copy).unwrap_or(name)
    }

    /// The operations that `id` would take here, up to a little over [`SHORT_ARM`].
    fn work(&self, id: NodeId, so_far: usize) -> usize {
        let operands = &self.graph[id].operands;
        if so_far > SHORT_ARM || operands.is_empty() || self.scope.values.contains_key(&id) {
            return so_far;
        }
        operands.iter().fold(so_far + 1, |so_far, &operand| self.work(operand, so_far))
    }

    fn expression(&mut self, id: NodeId) -> String {
        let (graph, id) = (self.graph, self.settled(id));
        if let Some(&fact) = self.scope.facts.get(&id) {
            return literal(fact.into(), 1);
        }
        if let Some(name) = self.scope.values.get(&id) {
            return name.clone();
        }
        let is_dear = |&arm: &NodeId| !graph.support(arm).is_disjoint(&self.lazy) || self.work(arm, 0) > SHORT_ARM;
        let operands: Vec<_> = match graph[id].op {
            Op::Signal(signal) => return self.read(signal),
            Op::Slice(_) => vec![self.atom(graph[id].operands[0])],
            _ if matches!(graph[id].op, Op::Case(_)) || graph.arms(id).iter().any(is_dear) => {
                let name = self.temporary(graph[id].width);
                self.fork(id, &mut |body, arm| {
                    let value = body.expression(graph[id].operands[arm]);
                    body.task.line(format_args!("{name} = {value};"));
                });
                self.scope.values.insert(id, name.clone());
                return name;
            }
            _ => graph[id].operands.iter().map(|&operand| self.expression(operand)).collect(),
        };
        let text = self.task.tables.operation(graph, id, &operands);
        if self.uses[&id] > 1 && !operands.is_empty() { self.keep(id, &text) } else { text }
    }

    /// The `if` or `case` of a node, with what `fill` writes for each of its arms, given by its place among the operands.
    fn fork(&mut self, id: NodeId, fill: &mut dyn FnMut(&mut Self, usize)) {
        let (graph, subject) = (self.graph, self.graph[id].operands[0]);
        let (text, outer) = (self.expression(subject), self.scope.clone());
        let openings = match &graph[id].op {
            Op::Case(labels) => {
                self.task.line(format_args!("case ({text})"));
                let labels = labels.iter().map(|&label| literal(label, graph[subject].width));
                labels.chain(["default".into()]).map(|label| label + ":").collect()
            }
            _ => vec![format!("if ({text})"), "else".into()],
        };
        for (at, opening) in openings.iter().enumerate() {
            self.task.line(format_args!("{opening} begin"));
            self.scope.facts.extend((graph[id].op == Op::Choice).then_some((subject, at == 0)));
            fill(self, at + 1);
            self.task.line("end");
            self.scope = outer.clone();
        }
        if graph[id].op != Op::Choice {
            self.task.line("endcase");
        }
    }

    /// Registers that begin with the same test share it. Readers go before writers, as far as they can.
    fn store_all(&mut self, updates: &[(usize, NodeId)]) {
        let (graph, logic) = (self.graph, &self.task.plan.logic);
        let (mut sets, mut places) = (Vec::<Updates>::new(), HashMap::new());
        for (signal, next) in
            updates.iter().map(|&(signal, next)| (signal, self.settled(next))).filter(|it| !graph.is_hold(it.1))
        {
            let shares = !graph.arms(next).is_empty() && !logic.is_memory(signal);
            let place = if shares {
                *places.entry((&graph[next].op, graph[next].operands[0])).or_insert(sets.len())
            } else {
                sets.len()
            };
            sets.resize(sets.len().max(place + 1), Vec::new());
            sets[place].push((signal, next));
        }
        let mut sets: Vec<_> = sets.into_iter().map(|set| (graph.support_of(set.iter().map(|it| it.1)), set)).collect();
        let mut readers: HashMap<_, _> =
            updates.iter().map(|it| (it.0, sets.iter().filter(|set| set.0[it.0]).count())).collect();
        loop {
            let still_read = |(reads, set): &(FixedBitSet, Updates)| -> Vec<usize> {
                let is_read = |&signal: &usize| {
                    readers[&signal] > usize::from(reads[signal]) && !self.scope.saved.contains_key(&signal)
                };
                set.iter().map(|it| it.0).filter(is_read).collect()
            };
            let cost = |signals: &[usize]| (signals.iter().any(|&signal| logic.is_memory(signal)), signals.len());
            let Some((at, clashes)) = sets.iter().map(still_read).enumerate().min_by_key(|it| cost(&it.1)) else {
                return;
            };
            for signal in clashes {
                assert!(!logic.is_memory(signal), "two memories are written from each other");
                let name = self.temporary(logic.signals[signal].width);
                self.task.line(format_args!("{name} = {};", variable(logic, signal)));
                self.scope.saved.insert(signal, name);
            }
            let (reads, set) = sets.remove(at);
            readers.iter_mut().for_each(|(&signal, count)| *count -= usize::from(reads[signal]));
            match set[0] {
                (signal, next) if graph.arms(next).is_empty() => self.store(signal, next),
                (_, first) => self.fork(first, &mut |body, arm| {
                    body.store_all(&Vec::from_iter(
                        set.iter().map(|&(signal, next)| (signal, graph[next].operands[arm])),
                    ));
                }),
            }
        }
    }

    fn store(&mut self, signal: usize, next: NodeId) {
        let (plan, node) = (self.task.plan, &self.graph[next]);
        let (name, wakes, width) = (variable(&plan.logic, signal), &plan.wakes[signal], node.width);
        if node.op == Op::Write {
            let (address, word) = (self.expression(node.operands[0]), self.expression(node.operands[1]));
            self.task.line(format_args!("{name}[{address}] = {word};"));
            return self.task.wake(wakes);
        }
        let value = if wakes.is_empty() || node.operands.is_empty() { self.expression(next) } else { self.atom(next) };
        let pool = self.cluster.pools.iter().position(|pool| pool[signal] && width <= 64);
        match pool {
            _ if wakes.is_empty() => {}
            Some(at) => self.task.line(format_args!(
                "moved{at} = moved{at} | {{{}{value} ^ {name}}};",
                if width < 64 { format!("{}'h0, ", 64 - width) } else { String::new() }
            )),
            None => {
                self.task.line(format_args!("if ({value} != {name}) begin\n{name} = {value};"));
                self.task.wake(wakes);
                return self.task.line("end");
            }
        }
        self.task.line(format_args!("{name} = {value};"));
    }
}
