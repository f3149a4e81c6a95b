//! The guard against miscompiled expressions: a block must give the same outputs in rust-hdl's
//! simulator and in Verilator.

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::prelude::*;
use bbcredit_hdl::verilog::{Design, export};
use fastrand::Rng;

use crate::bench::Bench;

/// Runs `block` in both simulators, and panics at the first output that differs.
///
/// `drive(block, random, cycle)` sets the inputs for a cycle, and `clock(block, level)` sets every
/// clock. So that the comparison is not empty, each output has to change at least once, except
/// those whose names start with one of `steady`.
pub fn assert_equivalent<B: Block>(
    name: &str,
    block: B,
    cycles: usize,
    steady: &[&str],
    clock: impl Fn(&mut B, Clock),
    drive: impl FnMut(&mut B, &mut Rng, usize),
) {
    let design = export(&block, name).unwrap();
    let changed = compare(&design, block, cycles, clock, drive).unwrap_or_else(|difference| panic!("{difference}"));
    let outputs = design.pins.iter().filter(|pin| !pin.is_input).map(|pin| &pin.name);
    let still: Vec<_> =
        outputs.filter(|pin| !changed.contains(*pin) && !steady.iter().any(|s| pin.starts_with(s))).collect();
    assert!(still.is_empty(), "the stimulus never changed {still:?} of {name}");
}

/// The outputs that changed, or the first difference between `design` and `block`.
pub fn compare<B: Block>(
    design: &Design,
    mut block: B,
    cycles: usize,
    clock: impl Fn(&mut B, Clock),
    mut drive: impl FnMut(&mut B, &mut Rng, usize),
) -> Result<BTreeSet<String>, String> {
    let mut bench = Bench::of_design(design);
    let mut random = Rng::with_seed(0xBB5C);
    let (mut last, mut changed) = (BTreeMap::new(), BTreeSet::new());
    block.connect_all();
    for cycle in 0..cycles {
        drive(&mut block, &mut random, cycle);
        for level in [false, true] {
            clock(&mut block, Clock { clk: level });
            assert!(simulate(&mut block, 100), "rust-hdl's simulator did not settle");
            let mut pins = TopPins::default();
            block.accept("top", &mut pins);
            pins.inputs.iter().for_each(|(pin, value)| bench.set(pin, *value));
            bench.model.settle();
            for (pin, rust) in pins.outputs {
                let verilog = bench.get(&pin);
                if verilog != rust {
                    return Err(format!("cycle {cycle}: {pin} is {rust:#x} in Rust and {verilog:#x} in Verilog"));
                }
                if last.insert(pin.clone(), rust).is_some_and(|before| before != rust) {
                    changed.insert(pin);
                }
            }
        }
    }
    Ok(changed)
}

/// True with the given chance.
pub fn chance(random: &mut Rng, percent: u32) -> bool {
    random.u32(..100) < percent
}

/// Any value, with those at both ends of the range far more likely than the others.
pub fn any_bits<const N: usize>(random: &mut Rng) -> Bits<N> {
    let value = match random.u8(..4) {
        0 => random.u64(..3),
        1 => !random.u64(..3),
        _ => random.u64(..),
    };
    (value & (u64::MAX >> (64 - N))).into()
}

#[derive(Default)]
struct TopPins {
    depth: usize,
    namespaces: Vec<String>,
    inputs: Vec<(String, u64)>,
    outputs: Vec<(String, u64)>,
}

impl Probe for TopPins {
    fn visit_start_scope(&mut self, _name: &str, _node: &dyn Block) {
        self.depth += 1;
    }

    fn visit_end_scope(&mut self, _name: &str, _node: &dyn Block) {
        self.depth -= 1;
    }

    fn visit_start_namespace(&mut self, name: &str, _node: &dyn Block) {
        self.namespaces.push(format!("{name}_"));
    }

    fn visit_end_namespace(&mut self, _name: &str, _node: &dyn Block) {
        self.namespaces.pop();
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        if self.depth == 1 && signal.kind().is_parameter() {
            let literal = format!("{:x}", signal.verilog());
            let value = u64::from_str_radix(literal.split("'h").last().unwrap(), 16).unwrap();
            let pins = if signal.kind() == AtomKind::InputParameter { &mut self.inputs } else { &mut self.outputs };
            if let Some((_, first_word)) = pins.last_mut().filter(|_| name.ends_with("$hi")) {
                *first_word |= value << signal.bits();
                return;
            }
            pins.push(((self.namespaces.concat() + name).replace('$', "_"), value));
        }
    }
}
