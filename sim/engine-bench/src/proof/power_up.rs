//! Lets the prover choose what a register powers up as, where that can matter.
//!
//! The other registers start at zero, as the contract's do. The prover could not find them equal otherwise.

use super::circuit::{Circuit, Latch, Literal, constant};

impl Circuit {
    /// The same circuit with every latch starting at zero, and an input for each first value that is `chosen`.
    pub fn with_first_values(&self, chosen: &[usize]) -> Self {
        // A register's own name is likeliest to be the deepest.
        let name = |latch: &Latch| latch.names.iter().max_by_key(|name| name.matches('.').count()).cloned();
        let names = chosen.iter().map(|&latch| name(&self.latches[latch]).unwrap_or_default());
        let mut new = Self {
            inputs: self.inputs.iter().cloned().chain(names).collect(),
            latches: self.latches.iter().cloned().chain([Latch { next: 1, ..Latch::default() }]).collect(),
            ..Self::default()
        };
        let (started, is_inverted) =
            (new.latch(self.latches.len()), |latch: &Latch| Literal::from(latch.first == Some(true)));
        let mut held: Vec<_> =
            self.latches.iter().enumerate().map(|(at, latch)| new.latch(at) ^ is_inverted(latch)).collect();
        for (number, &latch) in chosen.iter().enumerate() {
            held[latch] = new.choose(started, held[latch], new.input(self.inputs.len() + number));
        }
        new.copy_logic(self, (0..self.inputs.len()).map(|input| self.input(input)).chain(held));
        new.latches.iter_mut().for_each(|latch| latch.next ^= is_inverted(latch));
        new
    }

    /// The latches with no first value, whose first value may reach the state after `steps` or `outputs` until then.
    pub fn unknown_after(&self, steps: usize, outputs: &[Literal]) -> Vec<usize> {
        // Forwards, to find the nodes that are constant whatever the inputs and the unknown latches are.
        let mut state: Vec<_> = self.latches.iter().map(|latch| latch.first).collect();
        let mut history = Vec::new();
        for _ in 0..steps {
            let nodes = self.constants(state.into_iter());
            state = self.latches.iter().map(|latch| constant(&nodes, latch.next)).collect();
            history.push(nodes);
        }

        // Backwards, through the others.
        let mut latches: Vec<_> = (0..self.latches.len()).collect();
        for nodes in history.iter().rev() {
            let mut matters = vec![false; nodes.len()];
            let mut pending: Vec<_> =
                latches.iter().map(|&latch| self.latches[latch].next).chain(outputs.iter().copied()).collect();
            while let Some(node) = pending.pop().map(|literal| literal as usize / 2) {
                if nodes[node].is_none() && !std::mem::replace(&mut matters[node], true) {
                    pending.extend(
                        node.checked_sub(self.gate(0) as usize / 2).into_iter().flat_map(|gate| self.gates[gate]),
                    );
                }
            }
            latches = (0..self.latches.len()).filter(|&latch| matters[self.latch(latch) as usize / 2]).collect();
        }
        latches
    }
}
