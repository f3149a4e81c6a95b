//! A few of a design's expressions, which the simulator works out from a model's registers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::verilog::netlist::{Netlist, Node, NodeId, Op};

/// A small netlist of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Formulas {
    nodes: Vec<Node>,
    /// The paths of the registers and pins that they read.
    pub signals: Vec<String>,
}

impl Formulas {
    /// Takes out all that `roots` need, and renumbers those. Nothing, if one needs a memory or over 64 bits.
    pub(super) fn extract(netlist: &Netlist, roots: Vec<&mut NodeId>) -> Option<Self> {
        let (mut needed, mut open) = (BTreeSet::new(), roots.iter().map(|root| **root).collect::<Vec<_>>());
        while let Some(id) = open.pop() {
            open.extend(netlist.nodes[id].operands.iter().filter(|_| !needed.contains(&id)));
            needed.insert(id);
        }
        let new: BTreeMap<_, _> = needed.iter().copied().zip(0..).collect();
        let mut formulas = Self::default();
        for Node { op, width, operands } in needed.iter().map(|&id| &netlist.nodes[id]) {
            (*width <= 64 && !matches!(op, Op::Read | Op::Write)).then_some(())?;
            let op = if let Op::Signal(signal) = op {
                formulas.signals.push(netlist.signals[*signal].name.clone());
                Op::Signal(formulas.signals.len() - 1)
            } else {
                op.clone()
            };
            formulas.nodes.push(Node { op, width: *width, operands: operands.iter().map(|it| new[it]).collect() });
        }
        roots.into_iter().for_each(|root| *root = new[root]);
        Some(formulas)
    }

    /// The value of each, if that one of [`signals`](Self::signals) has the value that `signal` gives.
    pub fn values(&self, signal: impl Fn(usize) -> u64) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.nodes.len());
        for Node { op, width, operands } in &self.nodes {
            values.push(match op {
                Op::Signal(at) => signal(*at),
                _ => op.evaluate(*width, operands, |id| self.nodes[id].width, |id| values[id].into()) as u64,
            });
        }
        values
    }
}
