//! Why traffic is slow: from the figures of some ports to the causes, ranked by what each cost.
//!
//! Every command that answers that question calls [`rank`], with the figures that it has. A port's idle time is shared
//! among the causes, and a wait that leads into a switch is followed to where it ends.

mod figures;
mod wait;
mod words;

use std::collections::BTreeMap;
use std::ops::Range;

pub use figures::{Acks, Credit, Figures, Pace, Pause, Reader};
pub use words::{percent, reason, sentence};

/// Utilization from which a link counts as full.
pub const FULL: f64 = 0.999;
/// The share of its load that paced traffic reaches if nothing holds it back.
const KEPT: f64 = 0.95;
/// The share of frames from which damage matters: five times what a bit error rate of 1e-12 costs full frames.
pub const DAMAGE_RATE: f64 = 1e-7;
/// The same for time-outs and lost credits, each of which holds up many frames.
pub const STALL_RATE: f64 = 1e-9;
/// Where the frames are not counted, they are taken to be this many.
const USUAL_FRAMES: u64 = 100_000_000;

/// What can hold traffic back. The gravest come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Deadlock,
    LostCredits,
    FalseCredit,
    LinkDown,
    /// A device holds frames and reads none.
    Stopped,
    SlowDrain,
    LostXon,
    Thresholds,
    TooFewCredits,
    /// The credits cover the fibre, but not the frames that queue for a link that could carry them all.
    Bursts,
    TooFewEndToEndCredits,
    /// More is offered to a link than it can carry, as when a fast one feeds a slow one.
    Oversubscribed,
    /// The port waits, and the figures do not say why.
    Undecided,
    /// It waits for ACKs, although its end-to-end credits cover the way.
    LateAcks,
    FrameLoss,
    /// End-to-end credit held a sender to what its frames' way could take.
    Paced,
    /// R_RDYs, checkpoints or pause frames took room on the line.
    Returns,
    OfferedLoad,
}

/// A cause, and the place of the port at its root.
type Root = (Cause, usize);

/// A cause, and what it cost.
#[derive(Debug, Clone, PartialEq)]
pub struct Charge {
    pub cause: Cause,
    /// The place of the port at its root.
    pub culprit: usize,
    /// As a share of line rate. The losses of several senders add up.
    pub cost: f64,
    /// Something broke, however little that cost.
    pub is_breakdown: bool,
    /// Each runs from a port that waits to the last that does.
    pub trails: Vec<Vec<usize>>,
}

/// Whether `count` events among `frames` reach `rate`. Every link that has run for years has a few of everything.
pub fn matters(count: u64, frames: Option<u64>, rate: f64) -> bool {
    count > 0 && share(count, frames) >= rate
}

/// `count` as a share of `frames`, 0 to 1.
pub fn share(count: u64, frames: Option<u64>) -> f64 {
    count as f64 / frames.unwrap_or(USUAL_FRAMES).max(count).max(1) as f64
}

/// What held back the ports at the places `among`, dearest first. Causes that cost less than `notable` follow, gravest first.
pub fn rank(ports: &[Figures], among: Range<usize>, notable: f64) -> Vec<Charge> {
    let judge = wait::Judge { ports, notable };
    let mut charges = BTreeMap::<Root, (Charge, f64)>::new();
    let mut charge = |root @ (cause, culprit): Root, cost: f64, is_breakdown, trail: Option<Vec<usize>>| {
        let new = Charge { cause, culprit, cost: 0.0, is_breakdown, trails: Vec::new() };
        let (charge, at_sources) = charges.entry(root).or_insert((new, 0.0));
        // A loss further on is a source's loss seen again.
        let is_source = trail.as_ref().is_some_and(|trail| ports[trail[0]].sources == [trail[0]]);
        *at_sources += if is_source { cost } else { 0.0 };
        (charge.cost, charge.is_breakdown) =
            (charge.cost.max(cost).max(*at_sources), charge.is_breakdown | is_breakdown);
        charge.trails.extend(trail);
    };
    for (port, it) in among.clone().zip(&ports[among]) {
        let breakdowns = [
            it.ring.map(|first| (Cause::Deadlock, first)),
            it.credit.has_leaked.then_some((Cause::LostCredits, port)),
            (it.credit.false_claims > 0).then_some((Cause::FalseCredit, port)),
            it.ended_down.then_some((Cause::LinkDown, port.min(it.peer))),
            it.has_stopped().then_some((Cause::Stopped, port)),
        ];
        breakdowns.into_iter().flatten().for_each(|root| charge(root, 0.0, true, None));
        if it.loses_credit() {
            charge((Cause::LostCredits, port), 0.0, false, None);
        }
        for (root, cost, trail) in judge.waits(port) {
            charge(root, cost, false, Some(trail));
        }
        if let Some(output) = judge.swamped_behind(port) {
            charge((Cause::Oversubscribed, output), notable, false, None);
        }
        let mut idle = 1.0 - it.busy() - it.waited();
        if let Some(acks) = it.acks.as_ref().filter(|acks| acks.waiting.min(idle) > notable) {
            let unpaced = if acks.given < acks.needed { Cause::TooFewEndToEndCredits } else { Cause::LateAcks };
            let cause = if acks.is_paced { Cause::Paced } else { unpaced };
            charge((cause, port), acks.waiting.min(idle), false, None);
            idle -= acks.waiting.min(idle);
        }
        let outage = (it.down * it.wanted()).min(idle);
        if outage > 0.0 && outage >= notable {
            charge(judge.outage(port, &mut Vec::new()), outage, false, None);
        }
        if matters(it.damaged, it.frames, DAMAGE_RATE) {
            charge((Cause::FrameLoss, port), share(it.damaged, it.frames) * it.busy(), false, None);
        }
        let returns = it.returns.min(idle - outage);
        for (cause, cost) in [(Cause::Returns, returns), (Cause::OfferedLoad, idle - outage - returns)] {
            if cost > 0.0 && it.busy.is_some() {
                charge((cause, port), cost, false, None);
            }
        }
    }
    let mut ranked: Vec<_> = charges.into_values().map(|(charge, _)| charge).collect();
    let weight = |it: &Charge| if it.cost >= notable { it.cost } else { 0.0 };
    ranked.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(a.cause.cmp(&b.cause)).then(b.cost.total_cmp(&a.cost)));
    ranked
}

/// What kept one port from filling its line, if anything did.
pub fn limit(ports: &[Figures], port: usize) -> Option<Charge> {
    let it = &ports[port];
    let is_short = it.credit.window.is_some_and(|window| window < 1.0) && it.waiting > Some(0.0);
    let ranked = rank(ports, port..port + 1, 0.0);
    // Paced traffic leaves the line idle by design, which does not explain a rate well below its load.
    let is_held = it.wanted() < 1.0 && it.waited() > 0.0 && it.busy() < KEPT * it.wanted();
    let is_beside = |cause| cause == Cause::FrameLoss || (is_held && cause == Cause::OfferedLoad);
    let of_time = || ranked.iter().filter(|charge| !is_beside(charge.cause) && charge.cost > 0.0);
    // A line that carries R_RDYs is as full as it can be, so they do not hide a wait that more credits would end.
    let hidden = of_time().find(|charge| charge.cause != Cause::Returns);
    let curable = hidden.filter(|charge| charge.cause == Cause::TooFewCredits && charge.cost >= 1.0 - FULL);
    curable.or(of_time().next()).filter(|_| it.busy() < FULL || is_short).cloned()
}

/// Those of the `ranked` causes that are faults, and not merely how the line is used.
pub fn faults(ranked: &[Charge]) -> impl Iterator<Item = &Charge> {
    ranked.iter().filter(|charge| charge.cause <= Cause::FrameLoss)
}
