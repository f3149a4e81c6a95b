//! Plays a run that the prover found, in Verilator.

use verilator::{Cause, Draw, Unknown, WatchedLibrary};

use super::{ARISES, BROKEN, PINS, Problem, RESET, Run};
use crate::bench::{Bench, Failure};
use crate::ledger::Breach;
use crate::shrink::shrink;
use crate::strobes::{IDLE_SHIFT, INVENTED, RECEIVED, Reset, SENT, Settings, Step};
use crate::{Evidence, Handshake, PowerUp, Rule};

/// Verilator's unknown values cannot be set to the prover's, so this many draws of them are tried.
const DRAWS: u64 = 64;

impl Problem<'_> {
    /// The rule that the design breaks at the end of `run`.
    pub fn replay(&self, library: &WatchedLibrary, run: &Run) -> (Rule, Box<Evidence>) {
        let (terms, steps) = (self.terms, self.steps(run));
        let open = terms.open_rules().with(Rule::LongStall).with(Rule::LongRun);
        let play = |draw: Draw, unconfirmed: Option<Breach>| {
            let mut bench = Bench::new(library, terms, open, &draw);
            let run = bench.replay(&steps, false);
            bench.conclude(run.and(unconfirmed.map_or(Ok(()), |breach| Err(Box::new(Failure::Breach(breach)))))).err()
        };
        let draws = (1..=DRAWS).map(|seed| library.draw(seed, terms.interface.power_up == PowerUp::Zero));
        if let Some(failing) = [Draw::default()].into_iter().chain(draws).find_map(|draw| play(draw, None)) {
            let found = (0, failing.cycle);
            let failing = if failing.has_hung() { failing } else { shrink(library, terms, open, failing) };
            return (failing.culprit(open).unwrap_or(Rule::CreditLimit), failing.evidence(library, terms, open, found));
        }

        let unknowns = self.needed_unknowns(run);
        let (rule, problem) = match &unknowns[..] {
            [] => {
                (Rule::CreditLimit, "as synthesized the design goes wrong here, though in Verilator it does not".into())
            }
            _ => (
                Rule::UnknownValues,
                format!("the design can go wrong here; that depends on {}", unknowns.join(" and ")),
            ),
        };
        let failing = play(Draw::default(), Some(Breach { problem, rule })).expect("it ends in a breach");
        let mut evidence = failing.evidence(library, terms, open, (0, failing.cycle));
        evidence.unknowns = unknowns;
        (failing.culprit(open).map_or(rule, |culprit| culprit.max(rule)), evidence)
    }

    /// What the engine's pins do in `run`.
    fn steps(&self, run: &Run) -> Vec<Step> {
        let (_, reports) = self.play(run);
        let reports = reports.iter().skip(self.steps_per_cycle - 1).step_by(self.steps_per_cycle);
        let pins: Vec<u64> =
            reports.map(|it| it[PINS..ARISES].iter().rfold(0, |all, bit| all << 1 | bit & 1)).collect();
        let (is_reset, strobes_of) = (|pins: u64| pins >> RESET == 1, |pins: u64| pins as u16 & (INVENTED - 1));
        let least_reset = self.terms.reset_cycles(self.terms.open_rules()) as usize;
        let step = |cycles: &[u64]| {
            let (first, at) = (cycles[0], cycles.iter().rev().position(|&it| strobes_of(it) != 0).unwrap_or(0));
            let settings =
                Settings { credits: [(first >> 10) as u16, (first >> 26) as u16], bb_sc_n: (first >> 42 & 15) as u8 };
            let extra_cycles = cycles.len().saturating_sub(least_reset) as u8;
            let reset = is_reset(first).then_some(Reset { settings, extra_cycles, strobes_at: at as u8 });
            let strobes = strobes_of(cycles[cycles.len() - 1 - at]);
            let invented = if strobes & RECEIVED != 0 { INVENTED } else { 0 };
            let alone =
                if self.terms.interface.handshake == Handshake::Ready { (strobes & SENT) << IDLE_SHIFT } else { 0 };
            Step { idle: 0, strobes: strobes | invented | alone, reset }
        };
        pins.chunk_by(|&a, &b| is_reset(a) && is_reset(b)).map(step).collect()
    }

    /// The unknown values that cannot be made zero without mending `run`.
    fn needed_unknowns(&self, run: &Run) -> Vec<String> {
        let describe = |name: &String| match name.split('[').next().and_then(|path| path.split_once("engine.")) {
            Some((_, path)) => Unknown { cause: Cause::PowerUp, signal: path.into() }.to_string(),
            None => "an X or an undriven wire".into(),
        };
        let inputs = self.circuit.inputs.iter().map(describe).enumerate();
        let inputs: Vec<_> = inputs.filter(|(input, _)| !self.wish.contains(input)).collect();
        let (mut run, mut needed) = (run.clone(), Vec::new());
        for group in inputs.chunk_by(|a, b| a.1 == b.1) {
            let mut without = run.clone();
            without.0.iter_mut().for_each(|step| group.iter().for_each(|(input, _)| step[*input] = false));
            if self.play(&without).1.iter().any(|report| BROKEN.iter().any(|&side| report[side] & 1 == 1)) {
                run = without;
            } else if !needed.contains(&group[0].1) {
                needed.push(group[0].1.clone());
            }
        }
        needed
    }
}
