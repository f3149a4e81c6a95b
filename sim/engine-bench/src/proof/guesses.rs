//! Makes a proof smaller by guessing, from random runs, which registers are always zero or equal.
//!
//! The prover must then show the guesses true along with the contract, so a wrong one costs only time.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::circuit::{Circuit, Lanes, Latch, Literal, constant};
use super::walks::Walks;
use super::{BROKEN, FAIR, Problem, Run};

/// Running totals are at least this wide, and are looked for in this many lanes.
const LEAST_TOTAL_BITS: usize = 6;
const LANES_WATCHED: usize = 16;

/// A problem, and what is guessed of it.
#[derive(Clone)]
pub struct Guesses {
    /// It behaves as the problem's does, but of each two running totals one is kept as their difference.
    circuit: Circuit,
    /// The upper bits of the other, which are taken to be anything in any cycle.
    loose: Vec<usize>,
    /// A hash of all that each latch has been seen to hold, which is zero if that is all zeros.
    signatures: Vec<u64>,
}

impl Problem<'_> {
    /// None for a design whose cycle takes several steps.
    pub fn guesses(&self, walks: &Walks) -> Option<Guesses> {
        let pairs = totals(&self.circuit, walks.inputs.first().filter(|_| self.steps_per_cycle == 1)?);
        let period_bits = usize::from(self.terms.max_bb_sc_n);
        let mut guesses = Guesses {
            circuit: with_differences(&self.circuit, &pairs),
            loose: pairs.iter().flat_map(|[_, base]| base.iter().copied().skip(period_bits)).collect(),
            // No walk is ever voided.
            signatures: self
                .circuit
                .latches
                .iter()
                .map(|it| it.names.iter().any(|name| name == "voided").into())
                .collect(),
        };
        walks.inputs.iter().for_each(|inputs| _ = guesses.watch(inputs));
        // A flag that only follows a counter's upper bits would be refuted by a run too long to find.
        let latches = || self.circuit.latches.iter().map(place_in_word).zip(guesses.signatures.clone());
        let upper: HashSet<_> =
            latches().filter(|(place, _)| place.is_some_and(|it| it.1 >= LEAST_TOTAL_BITS)).map(|it| it.1).collect();
        let flags: Vec<_> = latches()
            .map(|(place, signature)| place.is_none() && signature != 0 && upper.contains(&signature))
            .collect();
        guesses.drop_where(|latch| flags[latch]);
        Some(guesses)
    }
}

impl Guesses {
    /// Takes in the states of some runs. Returns the first step that breaks a promise, in the lowest lane.
    fn watch(&mut self, steps: &[Vec<Lanes>]) -> Option<usize> {
        let mut state = vec![0; self.signatures.len()];
        steps.iter().position(|inputs| {
            let report = self.circuit.step(inputs, &mut state);
            for (signature, held) in self.signatures.iter_mut().zip(&state) {
                *signature = (signature.rotate_left(23) ^ held & report[FAIR]).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
            BROKEN.iter().any(|&side| report[side] & 1 == 1)
        })
    }

    /// Drops the guesses that the prover's `run` shows wrong, and says whether there were any.
    ///
    /// # Errors
    /// The run up to a broken promise, if it has one.
    pub fn learn(&mut self, run: Run) -> Result<bool, Run> {
        let before = self.signatures.clone();
        if let Some(step) = self.watch(&run.lanes()) {
            return Err(Run(run.0[..=step].into()));
        }
        let mut firsts = HashMap::from([(0, 0)]);
        let is_wrong =
            |&latch: &usize| *firsts.entry(before[latch]).or_insert(self.signatures[latch]) != self.signatures[latch];
        let wrong: Vec<_> = (0..before.len()).filter(is_wrong).collect();
        // A counter that has run further than was guessed would refute its bits one by one, in ever longer runs.
        let words: Vec<_> = self.circuit.latches.iter().map(|it| place_in_word(it).map(|it| it.0.to_owned())).collect();
        let counters: HashSet<_> = wrong.iter().filter_map(|&latch| words[latch].as_ref()).collect();
        self.drop_where(|latch| words[latch].as_ref().is_some_and(|word| counters.contains(word)));
        Ok(!wrong.is_empty())
    }

    /// Guesses nothing of these latches.
    fn drop_where(&mut self, is_dropped: impl Fn(usize) -> bool) {
        let dropped = self.signatures.iter_mut().enumerate().filter(|(latch, _)| is_dropped(*latch));
        dropped.for_each(|(latch, signature)| *signature = latch as u64 + 2);
    }

    /// As [`Problem::question`] from power-up, with one output, which a wrong guess raises too.
    pub fn question(&self, problem: &Problem, side: usize) -> Vec<u8> {
        let old = &self.circuit;
        let mut firsts = HashMap::from([(0, None)]);
        let stand_in = |(latch, &signature): (usize, &u64)| match self.loose.contains(&latch) {
            true => Some(latch),
            false => *firsts.entry(signature).or_insert(Some(latch)),
        };
        let stand_ins: Vec<_> = self.signatures.iter().enumerate().map(stand_in).collect();

        let inputs = vec![String::new(); old.inputs.len() + self.loose.len()];
        let mut new = Circuit { inputs, latches: old.latches.clone(), ..Circuit::default() };
        let inputs = (0..old.inputs.len()).map(|input| if problem.is_free(input) { new.input(input) } else { 0 });
        let source = |&latch: &usize| match self.loose.iter().position(|&loose| loose == latch) {
            Some(number) => new.input(old.inputs.len() + number),
            None => new.latch(latch),
        };
        let sources: Vec<_> = inputs.chain(stand_ins.iter().map(|it| it.as_ref().map_or(0, source))).collect();
        new.copy_logic(old, sources);

        let mut are_right = 1;
        for latch in self.bearing_on([old.outputs[BROKEN[side]], old.outputs[FAIR]], &stand_ins) {
            let differs = new.xor(new.latches[latch].next, stand_ins[latch].map_or(0, |it| new.latches[it].next));
            are_right = new.and(are_right, differs ^ 1);
        }
        let is_wrong = new.and(new.outputs[FAIR], are_right ^ 1);
        new.outputs = vec![new.and(is_wrong ^ 1, new.outputs[BROKEN[side]] ^ 1) ^ 1];
        new.to_bytes()
    }

    /// The latches on whose guesses `outputs` rest. A counter's upper bits may be guessed wrongly, and be masked.
    fn bearing_on(&self, outputs: [Literal; 2], stand_ins: &[Option<usize>]) -> Vec<usize> {
        let circuit = &self.circuit;
        let constants = circuit.constants(stand_ins.iter().map(|it| it.is_none().then_some(false)));
        let is_false = |literal: &Literal| constant(&constants, *literal) == Some(false);
        let (mut pending, mut known, mut latches) = (Vec::from(outputs), HashSet::new(), Vec::new());
        while let Some(node) = pending.pop().map(|literal| literal & !1) {
            let place = |first: Literal| node.checked_sub(first).map(|offset| offset as usize / 2);
            if !known.insert(node) {
                continue;
            } else if let Some(gate) = place(circuit.gate(0)).map(|gate| circuit.gates[gate]) {
                pending.extend(gate.into_iter().find(is_false).map_or(gate, |reason| [reason; 2]));
            } else if let Some(latch) = place(circuit.latch(0)).filter(|latch| !self.loose.contains(latch)) {
                pending.extend([circuit.latches[latch].next, stand_ins[latch].map_or(0, |it| circuit.latch(it))]);
                latches.push(latch);
            }
        }
        latches
    }
}

/// The register that a latch is a bit of, and which bit.
fn place_in_word(latch: &Latch) -> Option<(&str, usize)> {
    let (word, bit) = latch.names.last()?.strip_suffix(']')?.rsplit_once('[')?;
    Some((word, bit.parse().ok()?))
}

/// The pairs of the engine's registers that run far and stay close. A prover cannot learn such a relation bit by bit.
fn totals(circuit: &Circuit, steps: &[Vec<Lanes>]) -> Vec<[Vec<usize>; 2]> {
    let mut named = BTreeMap::<&str, BTreeMap<usize, usize>>::new();
    for (latch, name) in
        circuit.latches.iter().enumerate().flat_map(|(at, it)| it.names.iter().map(move |name| (at, name)))
    {
        let bit = name.strip_prefix("engine.").and_then(|name| name.strip_suffix(']')?.rsplit_once('['));
        bit.and_then(|(word, bit)| named.entry(word).or_default().insert(bit.parse().ok()?, latch));
    }
    let mut words: Vec<Vec<usize>> = named.into_values().map(|bits| bits.into_values().collect()).collect();
    words.retain(|word| (LEAST_TOTAL_BITS..=64).contains(&word.len()));
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    // The same latches have several names.
    let mut taken = HashSet::new();
    words.retain(|word| word.iter().all(|&latch| taken.insert(latch)));

    let (mut state, mut values) = (vec![0; circuit.latches.len()], vec![Vec::new(); words.len()]);
    for (step, inputs) in steps.iter().enumerate() {
        circuit.step(inputs, &mut state);
        for (word, values) in words.iter().zip(&mut values) {
            values.push(word.iter().rfold(0, |all, &latch| all << 1 | state[latch] >> (step % LANES_WATCHED) & 1));
        }
    }
    let size = |value: u64, bits: usize| ((value << (64 - bits)) as i64 >> (64 - bits)).unsigned_abs();
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; words.len()]);
    for (a, word) in words.iter().enumerate() {
        let furthest = values[a].iter().map(|&value| size(value, word.len())).max().unwrap_or(0);
        let is_close = |b: &usize| {
            let mut gaps = values[a].iter().zip(&values[*b]).map(|(a, b)| size(a.wrapping_sub(*b), word.len()));
            !is_paired[a] && !is_paired[*b] && words[*b].len() == word.len() && gaps.all(|gap| gap < furthest / 2)
        };
        if let Some(b) = (a + 1..words.len()).find(is_close) {
            (is_paired[a], is_paired[b]) = (true, true);
            // The one behind is the likelier to place checkpoints by its low bits, which stay as they are.
            let is_ahead = values[a].iter().zip(&values[b]).filter(|(a, b)| a < b).count() < values[a].len() / 100;
            pairs.push(if is_ahead { [a, b] } else { [b, a] }.map(|word| words[word].clone()));
        }
    }
    pairs
}

/// `old`, with the latches of each pair's first word holding what that is more than the second.
fn with_differences(old: &Circuit, pairs: &[[Vec<usize>; 2]]) -> Circuit {
    let mut new = Circuit { inputs: old.inputs.clone(), latches: old.latches.clone(), ..Circuit::default() };
    let mut held: Vec<_> = (0..old.latches.len()).map(|latch| old.latch(latch)).collect();
    for [total, base] in pairs {
        let sum = new.add(total.iter().zip(base).map(|(&a, &b)| [old.latch(a), old.latch(b)]).collect(), 0);
        total.iter().zip(sum).for_each(|(&latch, bit)| held[latch] = bit);
    }
    new.copy_logic(old, (0..old.inputs.len()).map(|input| old.input(input)).chain(held));
    for [total, base] in pairs {
        let bits = total.iter().zip(base).map(|(&a, &b)| [new.latches[a].next, new.latches[b].next ^ 1]).collect();
        total.iter().zip(new.add(bits, 1)).for_each(|(&latch, bit)| new.latches[latch].next = bit);
    }
    new
}
