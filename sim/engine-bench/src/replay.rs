//! Plays a run that a prover found.

use verilator::WatchedLibrary;

use crate::bench::{Bench, Failure};
use crate::ledger::Breach;
use crate::shrink::shrink;
use crate::strobes::{INVENTED, RECEIVED, Reset, Settings, Step};
use crate::{Evidence, Rule, Terms};

/// An engine's inputs in one cycle.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are the pins")]
pub struct Cycle {
    pub reset: bool,
    pub tx_credits: u16,
    pub rx_credits: u16,
    pub bb_sc_n: u8,
    /// As `strobes` in [`TOP_SOURCE`](crate::TOP_SOURCE).
    pub strobes: u16,
}

/// The rule that the design breaks in the last of `cycles`, which start with a reset.
pub fn replay(library: &WatchedLibrary, terms: &Terms, cycles: &[Cycle]) -> (Rule, Box<Evidence>) {
    let mut steps = Vec::new();
    for cycles in cycles.chunk_by(|a, b| a.reset && b.reset) {
        let Cycle { reset, tx_credits, rx_credits, bb_sc_n, .. } = cycles[0];
        let at = cycles.iter().rev().position(|cycle| cycle.strobes != 0).unwrap_or(0);
        let strobes = cycles[cycles.len() - 1 - at].strobes;
        let settings = Settings { credits: [tx_credits, rx_credits], bb_sc_n };
        let extra_cycles = cycles.len().saturating_sub(terms.latency as usize + 1) as u8;
        let reset = reset.then_some(Reset { settings, extra_cycles, strobes_at: at as u8 });
        steps.push(Step { idle: 0, strobes: strobes | if strobes & RECEIVED != 0 { INVENTED } else { 0 }, reset });
    }
    let open = terms.open_rules().with(Rule::LongStall).with(Rule::LongRun);
    let mut bench = Bench::new(library, terms, open);
    let run = bench.replay(&steps, false);
    let is_confirmed = run.is_err();
    let problem = "as synthesized the design goes wrong here, though in Verilator it does not".into();
    let unconfirmed = Box::new(Failure::Breach(Breach { problem, rule: Rule::CreditLimit }));
    let Err(mut failing) = bench.conclude(run.and(Err(unconfirmed))) else { unreachable!("the run has failed") };
    let found = (0, failing.cycle);
    if is_confirmed && !failing.has_hung() {
        failing = shrink(library, terms, open, failing);
    }
    (failing.culprit(open).unwrap_or(Rule::CreditLimit), failing.evidence(library, terms, open, found))
}
