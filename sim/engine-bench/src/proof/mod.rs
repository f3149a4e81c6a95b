//! The credit contract round an engine, as questions for a model checker.
//!
//! The caller has Yosys make one circuit of the engine and [`contract`], and gives each [`Problem::question`] to ABC.

mod circuit;
mod guesses;
mod power_up;
mod replay;
mod walks;

use circuit::{Circuit, Lanes, Literal};

use crate::bench::PEER_WAKING;
use crate::figures::FIGURE_RULES;
use crate::strobes::SIDES;
use crate::terms::NARROW_CREDITS;
use crate::{Handshake, PowerUp, Rule, Terms};

pub use guesses::Guesses;
pub use walks::{Start, Walks};

/// The top module of [`contract`].
pub const CONTRACT_MODULE: &str = "bbcredit_contract";

/// Where things are in the contract's `wish` and `report`.
const WISH_BITS: usize = 47;
const RESET: usize = 46;
const BROKEN: [usize; 2] = [0, 1];
const FAIR: usize = 2;
const PINS: usize = 3;
const ARISES: usize = PINS + WISH_BITS;

/// The SystemVerilog that goes round [`ENGINE_MODULE`](crate::ENGINE_MODULE).
pub fn contract(terms: &Terms) -> String {
    let (open, interface) = (terms.open_rules(), &terms.interface);
    let (most, max_n) = terms.limits(open);
    let shown = (0..FIGURE_RULES.len()).filter(|&pin| interface.figures[pin] && open.has(FIGURE_RULES[pin]));
    let numbers = [
        ("int", "LATENCY", terms.latency),
        ("int", "PEER_WAKES", terms.latency + PEER_WAKING),
        ("int", "SPACING", terms.word_spacing(open)),
        ("int", "RESET_CYCLES", terms.reset_cycles(open)),
        ("int", "HOLD", interface.max_hold),
        ("int", "MAX_CREDITS", most.into()),
        ("int", "NARROW_CREDITS", NARROW_CREDITS.into()),
        ("int", "BITS", most.ilog2() + 1),
        ("int", "MAX_N", max_n.into()),
        ("bit", "FIXED", terms.fixed_credits.into()),
        ("bit", "READY", (interface.handshake == Handshake::Ready).into()),
        ("bit", "PULSE", terms.pulses().into()),
        ("bit", "GRANTS", interface.initial_grant.into()),
        ("bit [3:0]", "SHARED", interface.shared_ready.into()),
        ("bit [4:0]", "SHOWS", shown.map(|pin| 1 << pin).sum()),
    ];
    let numbers = numbers.map(|(kind, name, value)| format!("  localparam {kind} {name} = {value};\n")).concat();
    let fields: Vec<_> = Rule::ALL.iter().rev().map(|rule| rule.name().replace('-', "_")).collect();
    let flags: String = Rule::ALL.iter().rev().map(|&rule| if open.has(rule) { '1' } else { '0' }).collect();
    format!(
        "package bbcredit_terms;\n{numbers}  typedef struct packed {{ bit {}; }} rules_t;\n  \
         localparam rules_t OPEN = {}'b{flags};\nendpackage\n{}",
        fields.join(", "),
        flags.len(),
        include_str!("contract.sv"),
    )
}

/// The circuit's inputs in each step, from power-up.
#[derive(Clone, Default)]
pub struct Run(Vec<Vec<bool>>);

impl Run {
    fn lanes(&self) -> Vec<Vec<Lanes>> {
        self.0.iter().map(|inputs| inputs.iter().map(|&input| input.into()).collect()).collect()
    }
}

/// An engine under the contract.
pub struct Problem<'a> {
    terms: &'a Terms,
    circuit: Circuit,
    steps_per_cycle: usize,
    /// The input for each bit of the wish. The other inputs are unknown values.
    wish: Vec<usize>,
}

impl<'a> Problem<'a> {
    /// From the circuit as AIGER text with symbols. If a cycle takes several steps, the last has its report.
    pub fn read(aiger: &str, steps_per_cycle: usize, terms: &'a Terms) -> Option<Self> {
        let (circuit, open) = (Circuit::read(aiger)?, terms.open_rules());
        let place = |bit| circuit.inputs.iter().position(|name| *name == format!("wish[{bit}]"));
        let wish: Vec<_> = (0..WISH_BITS).map(place).collect::<Option<_>>()?;
        let unknown = match terms.interface.power_up == PowerUp::Random && open.has(Rule::UnknownValues) {
            true => {
                circuit.unknown_after(steps_per_cycle * terms.reset_cycles(open) as usize, circuit.outputs.get(..PINS)?)
            }
            false => Vec::new(),
        };
        Some(Self { terms, circuit: circuit.with_first_values(&unknown), steps_per_cycle, wish })
    }

    /// Whether the prover may choose the value of an input.
    fn is_free(&self, input: usize) -> bool {
        self.wish.contains(&input) || !self.terms.waived.has(Rule::UnknownValues)
    }

    /// The state after `run`, and the outputs of each of its steps.
    fn play(&self, run: &Run) -> (Vec<Lanes>, Vec<Vec<Lanes>>) {
        let mut state = vec![0; self.circuit.latches.len()];
        let outputs = run.lanes().iter().map(|inputs| self.circuit.step(inputs, &mut state)).collect();
        (state, outputs)
    }

    fn may_choose(&self, start: &Start, input: usize) -> bool {
        let still = start.side().map_or(0, |side| u64::from(SIDES[1 - side].strobes()));
        let barred = still | u64::from(!start.may_reset()) << RESET;
        self.is_free(input) && self.wish.iter().position(|&it| it == input).is_none_or(|bit| barred >> bit & 1 == 0)
    }

    /// A circuit in AIGER's binary form that begins at `start`, and has an output for a broken promise of each of `sides`.
    pub fn question(&self, start: &Start, sides: &[usize]) -> Vec<u8> {
        let (old, (state, _)) = (&self.circuit, self.play(&start.run));
        let state: Vec<_> = state.iter().map(|&lanes| lanes as Literal & 1).collect();
        let mut new = Circuit { inputs: old.inputs.clone(), latches: old.latches.clone(), ..Circuit::default() };
        let inputs =
            (0..old.inputs.len()).map(|input| if self.may_choose(start, input) { old.input(input) } else { 0 });
        new.copy_logic(old, inputs.chain(state.iter().enumerate().map(|(latch, first)| old.latch(latch) ^ first)));
        new.latches.iter_mut().zip(&state).for_each(|(latch, first)| latch.next ^= first);
        new.outputs = sides.iter().map(|&side| new.outputs[BROKEN[side]]).collect();
        new.to_bytes()
    }

    /// The run up to `start` and on from there, where each of `choices` is a step, an input, and its value.
    pub fn continued(&self, start: &Start, choices: impl Iterator<Item = (usize, usize, bool)>) -> Run {
        let mut steps = Vec::new();
        for (step, input, value) in choices.filter(|choice| choice.1 < self.circuit.inputs.len()) {
            steps.resize(steps.len().max(step + 1), vec![false; self.circuit.inputs.len()]);
            steps[step][input] = value && self.may_choose(start, input);
        }
        Run([start.run.0.clone(), steps].concat())
    }

    /// The whole cycles in so many steps.
    pub fn cycles(&self, steps: u64) -> u64 {
        steps / self.steps_per_cycle as u64
    }
}
