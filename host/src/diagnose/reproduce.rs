//! A scenario that behaves as a diagnosed port does.

use std::collections::BTreeMap;

use super::credit_loop::pace_seconds;
use super::{PortFigures, PortVerdict, judge};
use crate::driver::{Fault, FaultKind, PortId, PortSettings, Trigger};
use crate::measure::{LinkFigures, SIMULATED_BUFFERS};
use crate::scenario::{Flow, PortChoice, Scenario};
use crate::units::{Distance, FrameSize, MeanFrameSize, Percent, TimeSpan};

/// The traffic lasts for this many trips of a credit, and for at least this many frames.
const RUN: (f64, f64) = (20.0, 500.0);
/// Behind a very slow peer it lasts for only two trips, if more would pass this many cycles.
const LONG_RUN_CYCLES: f64 = 2e7;
/// The most that a fault injector can be given a list of.
const MAX_LOSSES: u32 = 1024;

/// A scenario in which port `a` is the diagnosed port and `b` its peer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reproduction {
    /// It expects nothing, so that it can be changed freely.
    pub scenario: Scenario,
    /// What was assumed, and where it differs from the real link.
    pub assumptions: Vec<String>,
}

/// Why a port cannot be reproduced.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReproduceError {
    /// The link's speed or length is not known.
    #[error("its speed and its distance must both be known")]
    UnknownLink,
    /// There is no traffic to reproduce.
    #[error("it is down or idle")]
    Idle,
    /// The cause lies beyond this link.
    #[error("it is the victim of another port")]
    Victim,
    /// The link is larger than the simulator's.
    #[error("the simulator reaches {} and {SIMULATED_BUFFERS} credits", Distance::LONGEST_SIMULATED)]
    TooLarge,
}

fn frame_size(mean: Option<MeanFrameSize>) -> Option<FrameSize> {
    FrameSize::new(mean?.bytes().round() as u32).ok()
}

/// The peer's credits where the text lacks them: the likelier of the two figures that hint at them.
fn guess_credits(port: &PortFigures, verdict: PortVerdict, distance: Distance) -> Option<u64> {
    let hints = [port.tx_credit_remaining, port.rx_credits.or(port.rx_credit_remaining)];
    let hints = hints.into_iter().flatten().filter(|&credits| credits > 0 && Some(credits) >= port.tx_credit_remaining);
    match pace_seconds(port).filter(|_| verdict == PortVerdict::TooFewCredits) {
        Some(pace) => {
            let misfit = |credits: &u64| (*credits as f64 * pace - distance.round_trip().seconds()).abs();
            hints.min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
        }
        None => hints.max(),
    }
}

/// Builds a link with the port's speed, length, credits and frame size, and the cause that [`judge`] names.
///
/// # Errors
/// If the figures do not describe a link that the simulator can run.
pub fn reproduce(port: &PortFigures) -> Result<Reproduction, ReproduceError> {
    let (verdict, port) = (judge(port).verdict, &port.undelayed());
    match verdict {
        PortVerdict::Idle => return Err(ReproduceError::Idle),
        PortVerdict::Victim => return Err(ReproduceError::Victim),
        _ => {}
    }
    let (speed, distance) = port.speed.zip(port.distance).ok_or(ReproduceError::UnknownLink)?;
    let mut assumptions = vec!["Port a sends without pause, as in the real port's busiest moments.".to_owned()];
    let mut trial = LinkFigures { speed, distance, ..LinkFigures::default() };
    match frame_size(port.mean_frame_out()) {
        Some(size) => trial.frame_bytes = size,
        None => assumptions.push("The frame size is not known, so frames are full.".into()),
    }
    let known = port.tx_credits.filter(|&credits| credits > 0);
    let credits = known.or_else(|| guess_credits(port, verdict, distance)).unwrap_or(trial.credits.into());
    if credits > u64::from(SIMULATED_BUFFERS) || distance > Distance::LONGEST_SIMULATED {
        return Err(ReproduceError::TooLarge);
    }
    trial.credits = credits as u32;
    assumptions.extend(known.is_none().then(|| format!("The peer's credits are not known, so {credits} is a guess.")));

    let mut draft = Draft::new(port, trial, assumptions);
    match verdict {
        PortVerdict::SlowDrain => draft.slow_the_peer(),
        PortVerdict::LostCredits => draft.lose_credits(),
        PortVerdict::Undecided => draft.assume("The cause of the wait is not known, so only the link is reproduced."),
        PortVerdict::DamagedLink => draft.assume("The damage is left out: add `faults` to try it."),
        _ => {}
    }
    Ok(draft.finish(verdict))
}

/// A scenario in the making.
struct Draft<'a> {
    port: &'a PortFigures,
    trial: LinkFigures,
    own_credits: u32,
    bb_sc_n: Option<u32>,
    drain: Option<Percent>,
    /// The faults in each port's traffic. Port `b` sends only if it has some.
    faults: BTreeMap<PortId, Vec<Fault>>,
    stalls: bool,
    assumptions: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(port: &'a PortFigures, trial: LinkFigures, assumptions: Vec<String>) -> Self {
        let own = port.rx_credits.or(port.rx_credit_remaining).filter(|&credits| credits > 1);
        let own_credits = own.map_or(trial.credits, |credits| credits.min(SIMULATED_BUFFERS.into()) as u32);
        let (bb_sc_n, faults) = (port.bb_sc_n.map(|n| n.min(15) as u32), [(PortId::A, Vec::new())].into());
        Self { port, trial, own_credits, bb_sc_n, drain: None, faults, stalls: false, assumptions }
    }

    fn assume(&mut self, assumption: &str) {
        self.assumptions.push(assumption.into());
    }

    /// The share of line rate at which the real port sent while it had frames.
    fn pace(&self) -> Option<f64> {
        Some(self.trial.speed.time(self.trial.slot()).seconds() / pace_seconds(self.port)?)
    }

    fn slow_the_peer(&mut self) {
        let in_hundredths = |share: f64| Percent::from_ppm(((share * 1e4).round() as u32).saturating_mul(100));
        let drain = self.pace().and_then(in_hundredths).filter(|&share| share < Percent::FULL).unwrap_or_default();
        (self.drain, self.stalls) = (Some(drain), drain == Percent::ZERO);
        self.assume(match self.stalls {
            true => "The figures give no pace for the peer, so it stops reading altogether.",
            false => "The peer reads at an even pace, where the real one may stop and start.",
        });
    }

    fn lose(&mut self, sender: PortId, kind: FaultKind, places: impl Iterator<Item = u32>) {
        let (places, credits): (Vec<_>, _) =
            (places.collect(), if sender == PortId::A { self.trial.credits } else { self.own_credits });
        self.stalls |= places.len() >= credits as usize;
        self.faults.insert(sender, vec![Fault::new(kind, Trigger::At(places))]);
    }

    fn lose_credits(&mut self) {
        let (resent, restored) = (self.port.bb_scs_actions > Some(0), self.port.bb_scr_actions > Some(0));
        if !resent && !restored && self.bb_sc_n.is_none_or(|n| n == 0) {
            let credits = self.trial.credits;
            let in_use =
                self.pace().unwrap_or(0.0).min(0.9) * self.trial.loop_cycles() as f64 / self.trial.slot() as f64;
            let lost = credits.saturating_sub((in_use as u32).max(1)).clamp(1, MAX_LOSSES);
            self.bb_sc_n = Some(0);
            self.lose(PortId::A, FaultKind::RrdyLost, 1..=lost);
            return self
                .assume("BB_SC is taken to be off, and enough R_RDYs are lost at the start to explain the wait.");
        }
        // Too few to stall the link, and early enough for a checkpoint to follow.
        let few = |credits: u32| (1..=(credits / 4).clamp(1, 8)).map(|n| n * 16 - 8);
        if resent {
            self.lose(PortId::B, FaultKind::SofLost, few(self.own_credits));
        }
        if restored || !resent {
            self.lose(PortId::A, FaultKind::RrdyLost, few(self.trial.credits));
        }
        self.assume("A few credits are lost at set places, far closer together than on a real link.");
    }

    fn duration(&self) -> TimeSpan {
        let slot = self.trial.slot() as f64;
        let drain = self.drain.filter(|&share| share > Percent::ZERO);
        let queued = drain.map_or(0.0, |share| f64::from(self.trial.credits) * slot / share.fraction());
        let trip = queued.max(self.trial.loop_cycles() as f64);
        let cycles = (RUN.0 * trip).min(LONG_RUN_CYCLES).max(2.0 * trip).max(RUN.1 * slot);
        TimeSpan::from_micros((self.trial.speed.time(cycles as u64).seconds() * 1e6).ceil() as u64)
    }

    fn finish(mut self, verdict: PortVerdict) -> Reproduction {
        if !self.faults.contains_key(&PortId::B) && self.port.frames_in > Some(0) {
            self.assume("The traffic that the port receives is left out.");
        }
        let description = format!("Port a is a port diagnosed as {verdict}, and port b is its peer.");
        let mut scenario = Scenario { description, expect_stall: self.stalls, ..Scenario::default() };
        (scenario.link.speed, scenario.link.distance) = (Some(self.trial.speed), Some(self.trial.distance));
        let duration = Some(self.duration());
        for (port, credits, drain) in [(PortId::A, self.own_credits, None), (PortId::B, self.trial.credits, self.drain)]
        {
            let settings = PortSettings { credits: Some(credits), bb_sc_n: self.bb_sc_n, drain, ..Default::default() };
            scenario.ports.insert(PortChoice::One(port), settings);
        }
        for (port, faults) in self.faults {
            let inward = frame_size(self.port.mean_frame_in()).filter(|_| port == PortId::B);
            let frame_bytes = inward.unwrap_or(self.trial.frame_bytes).into();
            scenario.traffic.insert(port, Flow { duration, frame_bytes, faults, ..Flow::default() });
        }
        Reproduction { scenario, assumptions: self.assumptions }
    }
}
