//! Expressions, each of which is held once.

use std::collections::HashMap;
use std::ops::Index;

use bbcredit_hdl::verilog::netlist::{Node, NodeId, Op};
use fixedbitset::FixedBitSet;

/// The widest value that can be worked out here.
pub(crate) const VALUE_BITS: usize = u128::BITS as usize;

pub(crate) fn ones(width: usize) -> u128 {
    u128::MAX >> VALUE_BITS.saturating_sub(width)
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Node, NodeId>,
    /// The signals that each node depends on.
    supports: Vec<FixedBitSet>,
    signals: usize,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn new(signals: usize) -> Self {
        Self { nodes: Vec::new(), ids: HashMap::new(), supports: Vec::new(), signals }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The node just as given. [`make`](Self::make) simplifies it first.
    pub fn intern(&mut self, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        let node = Node { op, width, operands: operands.into() };
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let mut support = self.support_of(operands.iter().copied());
        if let Op::Signal(signal) = node.op {
            support.insert(signal);
        }
        self.supports.push(support);
        self.ids.insert(node.clone(), self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn constant(&mut self, value: u128, width: usize) -> NodeId {
        self.intern(Op::Constant(value & ones(width)), width, &[])
    }

    /// A register's next state on a path where it is not assigned, and which therefore reads nothing.
    pub fn hold(&mut self) -> NodeId {
        self.intern(Op::Concat, 0, &[])
    }

    pub fn is_hold(&self, id: NodeId) -> bool {
        self[id].width == 0
    }

    pub fn value(&self, id: NodeId) -> Option<u128> {
        if let Op::Constant(value) = self[id].op { Some(value) } else { None }
    }

    pub fn support(&self, id: NodeId) -> &FixedBitSet {
        &self.supports[id]
    }

    pub fn support_of(&self, ids: impl IntoIterator<Item = NodeId>) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.signals);
        ids.into_iter().for_each(|id| all.union_with(&self.supports[id]));
        all
    }

    /// The operands of which only one is needed.
    pub fn arms(&self, id: NodeId) -> &[NodeId] {
        if matches!(self[id].op, Op::Choice | Op::Case(_)) { &self[id].operands[1..] } else { &[] }
    }

    /// `roots` and all below them, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let (mut seen, mut open) = (FixedBitSet::with_capacity(self.len()), Vec::from_iter(roots));
        while let Some(id) = open.pop() {
            if !seen.put(id) {
                open.extend(&self[id].operands);
            }
        }
        seen.ones().collect()
    }

    /// `roots`, with each node made again by `make` from its old self and its new operands.
    pub fn rebuild(&mut self, roots: &mut [&mut NodeId], mut make: impl FnMut(&mut Self, NodeId, &[NodeId]) -> NodeId) {
        let mut new = vec![0; self.len()];
        for id in self.cone(roots.iter().map(|root| **root)) {
            let operands: Vec<_> = self[id].operands.iter().map(|&operand| new[operand]).collect();
            new[id] = make(self, id, &operands);
        }
        roots.iter_mut().for_each(|root| **root = new[**root]);
    }

    /// `roots`, with zero for each of `signals`.
    pub fn substitute_zeros(&mut self, roots: &mut [&mut NodeId], signals: &FixedBitSet) {
        self.rebuild(roots, |graph, id, operands| match graph[id].op {
            _ if graph.support(id).is_disjoint(signals) => id,
            Op::Signal(_) => graph.constant(0, graph[id].width),
            _ => graph.make(graph[id].op.clone(), graph[id].width, operands),
        });
    }

    /// What `op` gives if each operand has the value that `of` says. Bits past the 128th are lost, and a memory reads as zero.
    pub fn evaluate(&self, op: &Op, width: usize, operands: &[NodeId], of: impl Fn(NodeId) -> u128) -> u128 {
        op.evaluate(width, operands, |id| self[id].width, of)
    }
}
