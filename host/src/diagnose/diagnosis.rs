//! One port's counters before the judge, and its answer as a verdict with evidence.

use std::cmp::Ordering;
use std::fmt;

use serde::Serialize;

use super::credit_loop::{self, WAIT_SHARE};
use super::evidence::{counted, describe_errors, describe_outages, describe_wait, doubts, idle_reason, remarks};
use super::{PortFigures, advice, damage};
use crate::causes::{self, Cause, Credit, Figures, STALL_RATE};

/// The share of frames from which the fabric's notices matter. Each says that some limit was passed.
const NOTICE_RATE: f64 = STALL_RATE / 100.0;

/// What ails a port, with problems first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PortVerdict {
    /// BB_SC actions, or stalls together with bit errors.
    LostCredits,
    /// Frames arrive damaged, or the link fails, and lack of credit is not the cause.
    DamagedLink,
    /// It waits for credit, and the fibre's round trip explains the wait.
    TooFewCredits,
    /// Credits take far longer than the round trip, or it times out without bit errors.
    SlowDrain,
    /// It holds its peer back, or drops received frames, because of another port.
    Victim,
    /// Something is amiss or was not understood, and the figures cannot say more.
    Undecided,
    /// Nothing in the figures shows trouble.
    Healthy,
    /// Down, or next to no traffic.
    Idle,
}

impl fmt::Display for PortVerdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A verdict and what stands behind it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The cause that cost the most.
    pub verdict: PortVerdict,
    /// The figures that led to it.
    pub evidence: Vec<String>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
    /// With too few credits, what the peer should advertise for the frames sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_credits_needed: Option<u64>,
    /// The share of its time that the port waited, plus that of its frames that came to grief.
    #[serde(skip)]
    harm: f64,
}

impl Diagnosis {
    /// The order of a report: culprits, victims, doubts and then the rest, each with the worst first.
    pub fn by_urgency(&self, other: &Self) -> Ordering {
        let group = |it: &Self| it.verdict.max(PortVerdict::SlowDrain);
        let harm = |it: &Self| if it.verdict < PortVerdict::Healthy { it.harm } else { 0.0 };
        group(self).cmp(&group(other)).then(harm(other).total_cmp(&harm(self))).then(self.verdict.cmp(&other.verdict))
    }
}

/// Judges one port. Any figure may be missing; the verdict is then `Undecided` sooner than a guess.
pub fn judge(port: &PortFigures) -> Diagnosis {
    judge_with_peer(port, &PortFigures::default())
}

/// The same, with the figures of the fibre's far end, which alone show the frames that were lost on the way.
pub fn judge_with_peer(port: &PortFigures, peer: &PortFigures) -> Diagnosis {
    let delay = port.return_delay.filter(|delay| delay.picos() > 0);
    let mut evidence = Vec::from_iter(delay.map(|delay| format!("its return delay of {delay} counts as distance")));
    let port = &port.undelayed();
    let verdict = decide(port, peer, &mut evidence);
    if verdict != PortVerdict::Idle {
        evidence.extend(remarks(port));
    }
    let peer_credits_needed = advice::needed_credits(port).filter(|_| verdict == PortVerdict::TooFewCredits);
    Diagnosis {
        verdict,
        evidence,
        next_step: advice::next_step(verdict, port, peer_credits_needed),
        peer_credits_needed,
        harm: harm(port),
    }
}

fn harm(port: &PortFigures) -> f64 {
    let timeouts = total([port.timeout_discards, port.rx_timeout_discards, port.credit_loss]);
    let lost = total([port.bb_scs_actions, port.bb_scr_actions, port.lost_credits, Some(damage::bit_errors(port))]);
    let waited = port.txwait_share().or(port.recent_txwait_share).filter(|&share| share >= WAIT_SHARE);
    waited.unwrap_or(0.0) + causes::share(timeouts.saturating_add(lost), damage::frames(port))
}

fn total<const N: usize>(counts: [Option<u64>; N]) -> u64 {
    counts.into_iter().flatten().fold(0, u64::saturating_add)
}

/// What the judge is told. A port's own counters say little of its peer, so errors either way stand for the link's.
fn figures(port: &PortFigures, peer: &PortFigures, evidence: &mut Vec<String>) -> Figures {
    let recovered = |it: &PortFigures| it.bb_scs_credits_resent.max(it.bb_scs_actions);
    let restored = port.bb_scr_credits_restored.max(port.bb_scr_actions);
    let recovered = total([restored, recovered(port), recovered(peer)]);
    let has_direction = port.timeouts_lack_direction != Some(true);
    let (dropped, timeouts) = (total([port.timeout_discards.filter(|_| has_direction)]), total([port.credit_loss]));
    let stalls = credit_loop::is_timed(port)
        || (port.kind.is_none() && (credit_loop::waits(port) || credit_loop::may_be_stuck(port)))
        || causes::matters(dropped.saturating_add(timeouts), damage::frames(port), STALL_RATE);
    let errors = damage::risky_errors(port).saturating_add(damage::risky_errors(peer));
    // Each error may have cost a credit, but no credit that is at hand is lost.
    let away = port.tx_credits.zip(port.tx_credit_remaining).map_or(u64::MAX, |(all, left)| all.saturating_sub(left));
    let missing = if stalls { errors.saturating_sub(recovered).min(away) } else { 0 }.max(total([port.lost_credits]));
    let period = port.bb_sc_n.map(|n| 1 << n.min(15));
    let mut figures = Figures {
        frames: damage::frames(port),
        dropped,
        damaged: damage::bit_errors(port),
        interruptions: total([port.link_failures, port.link_resets]),
        credit: Credit { given: port.tx_credits, recovered, missing, timeouts, period, ..Credit::default() },
        ..Figures::default()
    };
    credit_loop::add_wait(port, &mut figures, evidence);
    figures.down = f64::from(damage::flaps(port));
    figures
}

fn decide(port: &PortFigures, peer: &PortFigures, evidence: &mut Vec<String>) -> PortVerdict {
    let stall = |count: Option<u64>| count.filter(|&count| causes::matters(count, damage::frames(port), STALL_RATE));
    let events = [
        (port.bb_scs_actions, "BB_SCs actions for lost frames"),
        (port.bb_scr_actions, "BB_SCr actions for lost R_RDYs"),
        (port.lost_credits, "times that credits were found to be lost"),
        (port.timeout_discards, "time-out discards"),
        (port.credit_loss, "time-outs at zero credit"),
        (port.rx_timeout_discards, "received frames timed out inside the switch"),
    ];
    let (flaps, has_events) = (damage::flaps(port), events.iter().any(|&(count, _)| stall(count).is_some()));
    let in_distress = credit_loop::is_timed(port) || flaps || has_events;
    // A link that failed between two snapshots is not merely down.
    if let Some(reason) = idle_reason(port, in_distress).filter(|_| !(flaps && port.caveats.is_rise)) {
        evidence.push(reason.into());
        return PortVerdict::Idle;
    }

    let spoiled = counted(&[
        (port.sink_content_errors, "frames with the wrong content"),
        (port.sink_order_errors, "frames out of order"),
    ]);
    evidence.extend(describe_wait(port));
    evidence.extend(counted(&events).map(|list| if has_events { list } else { list + "; too few to matter" }));
    evidence.extend(spoiled.iter().cloned().chain(describe_errors(port, damage::bit_errors(port) > 0 || flaps)));
    evidence.extend(describe_outages(port).filter(|_| flaps));

    let notices = [
        (port.link_notices, "notices from the fabric that this link has errors", PortVerdict::DamagedLink),
        (port.stall_notices, "notices from the fabric that this adapter sits on its credits", PortVerdict::SlowDrain),
        (port.delivery_notices, "notices from the fabric that frames from here timed out", PortVerdict::Victim),
        (port.congestion_notices, "notices from the fabric that this link is congested", PortVerdict::Undecided),
    ];
    evidence.extend(counted(&notices.map(|(count, what, _)| (count, what))));
    let noticed = notices.iter().find(|it| causes::matters(total([it.0]), damage::frames(port), NOTICE_RATE));

    let ports = figures(port, peer, evidence).alone();
    let ranked = causes::rank(&ports, 0..1, WAIT_SHARE);
    let found: Vec<_> = causes::faults(&ranked).map(|charge| charge.cause).collect();
    if found.contains(&Cause::Undecided) {
        let loss = if found.contains(&Cause::LostCredits) { "lost credits, " } else { "" };
        evidence.push(format!("these figures cannot tell {loss}too few credits and a slow peer apart"));
    }
    match found.first() {
        _ if spoiled.is_some() => return PortVerdict::DamagedLink,
        Some(Cause::LinkDown | Cause::FrameLoss) => return PortVerdict::DamagedLink,
        Some(Cause::LostCredits) => return PortVerdict::LostCredits,
        Some(Cause::TooFewCredits) => return PortVerdict::TooFewCredits,
        Some(Cause::SlowDrain) => return PortVerdict::SlowDrain,
        _ if found.contains(&Cause::LostCredits) && found.contains(&Cause::Undecided) => {}
        // With no time counted, damage is the better lead.
        _ if found.contains(&Cause::FrameLoss) && !credit_loop::is_timed(port) => return PortVerdict::DamagedLink,
        _ => {}
    }
    if let Some(&(.., verdict)) = noticed {
        return verdict;
    }

    let held_back = (port.rx_transitions_to_zero).filter(|&times| credit_loop::is_frequent(times, port.frames_in));
    evidence.extend(held_back.map(|times| format!("it held its peer back: receive credit ran out {times} times")));
    // Only a switch port's buffers wait for another port. An end device's wait for its own user.
    if stall(port.rx_timeout_discards).is_some() || (held_back.is_some() && port.is_on_a_switch()) {
        return PortVerdict::Victim;
    }
    let undirected =
        stall(port.timeout_discards).map(|_| "this release does not say which way the discarded frames were going");
    let doubts: Vec<_> =
        undirected.filter(|_| found.is_empty()).map(String::from).into_iter().chain(doubts(port)).collect();
    let verdict = if found.is_empty() && doubts.is_empty() { PortVerdict::Healthy } else { PortVerdict::Undecided };
    evidence.extend(doubts);
    verdict
}
