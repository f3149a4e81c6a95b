//! Expressions, each of which is held once.

use std::collections::HashMap;
use std::ops::Index;

use bbcredit_hdl::verilog::netlist::{Node, NodeId, Op, Operator};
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
        let operand = |at: usize| of(operands[at]);
        let places = |amount: u128| u32::try_from(amount).unwrap_or(u32::MAX);
        let value = match op {
            Op::Constant(value) => *value,
            Op::Signal(_) | Op::Read | Op::Write => 0,
            Op::Not => !operand(0),
            Op::Parity => (operand(0).count_ones() & 1).into(),
            Op::Binary(operator) => {
                let (left, right) = (operand(0), operand(1));
                match operator {
                    Operator::And => left & right,
                    Operator::Or => left | right,
                    Operator::Xor => left ^ right,
                    Operator::Add => left.wrapping_add(right),
                    Operator::Subtract => left.wrapping_sub(right),
                    Operator::Multiply => left.wrapping_mul(right),
                    Operator::ShiftLeft => left.unbounded_shl(places(right)),
                    Operator::ShiftRight => left.unbounded_shr(places(right)),
                    Operator::Equal => (left == right).into(),
                    Operator::Less => (left < right).into(),
                }
            }
            Op::Slice(low) => operand(0).unbounded_shr(*low as u32),
            Op::Concat => operands
                .iter()
                .rev()
                .fold(0, |high: u128, &part| high.unbounded_shl(self[part].width as u32) | of(part)),
            Op::Choice | Op::Case(_) => operand(arm_for(op, operand(0))),
            Op::Table(words) => words[operand(0) as usize],
        };
        value & ones(width.max(1))
    }
}

/// The operand that a choice or a case gives when its first has this value.
pub(crate) fn arm_for(op: &Op, subject: u128) -> usize {
    match op {
        Op::Case(labels) => 1 + labels.iter().position(|&label| label == subject).unwrap_or(labels.len()),
        _ => 2 - subject as usize,
    }
}
