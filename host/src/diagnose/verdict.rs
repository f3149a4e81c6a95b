//! The verdict on one port, with its evidence and the next step.

use super::credit_loop::{self, Cause, WAIT_SHARE};
use super::{PortFigures, PortKind, damage, rough_time};
use crate::sizing::{self, Link};
use serde::Serialize;
use std::fmt;

/// With no age to compare them with, fewer frames than this are next to no traffic.
const HANDFUL: u64 = 100;
/// More frames than this are traffic, however long they took.
const MANY: u64 = 100_000;

/// What ails a port. The order is the order of a report: problems first.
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
        f.pad(match self {
            Self::LostCredits => "lost-credits",
            Self::DamagedLink => "damaged-link",
            Self::TooFewCredits => "too-few-credits",
            Self::SlowDrain => "slow-drain",
            Self::Victim => "victim",
            Self::Undecided => "undecided",
            Self::Healthy => "healthy",
            Self::Idle => "idle",
        })
    }
}

/// A verdict and what stands behind it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The first verdict that fits.
    pub verdict: PortVerdict,
    /// The figures that led to it.
    pub evidence: Vec<String>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
    /// With too few credits, what the peer should advertise for the frames sent: Cisco's rule, or
    /// more where that leaves no room for turnaround.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_credits_needed: Option<u64>,
}

/// Judges one port. Any figure may be missing; the verdict is then `Undecided` sooner than a guess.
pub fn judge(port: &PortFigures) -> Diagnosis {
    let delay = port.return_delay.filter(|delay| delay.picos() > 0);
    let mut evidence = Vec::from_iter(delay.map(|delay| format!("its return delay of {delay} counts as distance")));
    let port = &port.undelayed();
    let verdict = decide(port, &mut evidence);
    if verdict != PortVerdict::Idle {
        evidence.extend(remarks(port));
    }
    let peer_credits_needed = needed_credits(port).filter(|_| verdict == PortVerdict::TooFewCredits);
    Diagnosis { verdict, evidence, next_step: next_step(verdict, port, peer_credits_needed), peer_credits_needed }
}

fn decide(port: &PortFigures, evidence: &mut Vec<String>) -> PortVerdict {
    let recoveries = counted(&[
        (port.bb_scs_actions, "BB_SCs actions for lost frames"),
        (port.bb_scr_actions, "BB_SCr actions for lost R_RDYs"),
    ]);
    let timeouts =
        counted(&[(port.timeout_discards, "time-out discards"), (port.credit_loss, "time-outs at zero credit")]);
    let dropped = counted(&[(port.rx_timeout_discards, "received frames timed out inside the switch")]);
    let spoiled = counted(&[
        (port.sink_content_errors, "frames with the wrong content"),
        (port.sink_order_errors, "frames out of order"),
    ]);
    let (waits, flaps, has_bit_errors) = (credit_loop::waits(port), damage::flaps(port), damage::has_bit_errors(port));

    let timed_wait = waits && (port.txwait_seconds().is_some() || port.txwait_windows().next().is_some());
    let in_distress = timed_wait || flaps || recoveries.is_some() || timeouts.is_some() || dropped.is_some();
    // A link that failed between two snapshots is not merely down.
    if let Some(reason) = idle_reason(port, in_distress).filter(|_| !(flaps && port.caveats.is_rise)) {
        evidence.push(reason.into());
        return PortVerdict::Idle;
    }

    evidence.extend(describe_wait(port));
    evidence.extend([&recoveries, &timeouts, &dropped, &spoiled].into_iter().flatten().cloned());
    evidence.extend(describe_errors(port, has_bit_errors || flaps));
    if flaps {
        evidence.extend(describe_outages(port));
    }
    if flaps || spoiled.is_some() {
        return PortVerdict::DamagedLink;
    }
    if recoveries.is_some() || (has_bit_errors && (timed_wait || timeouts.is_some())) {
        return PortVerdict::LostCredits;
    }
    match waits.then(|| credit_loop::cause(port, evidence)) {
        Some(Cause::Fibre) => return PortVerdict::TooFewCredits,
        Some(Cause::Peer) => return PortVerdict::SlowDrain,
        Some(Cause::Unknown) | None => {}
    }
    if has_bit_errors {
        return PortVerdict::DamagedLink;
    }
    if timeouts.is_some() {
        if port.timeouts_lack_direction != Some(true) || port.credit_loss > Some(0) {
            return PortVerdict::SlowDrain;
        }
        evidence.push("this release does not say which way the discarded frames were going".into());
    }

    let held_back = (port.rx_transitions_to_zero).filter(|&times| credit_loop::is_frequent(times, port.frames_in));
    evidence.extend(held_back.map(|times| format!("it held its peer back: receive credit ran out {times} times")));
    // Only a switch port's buffers wait for another port. An end device's wait for its own user.
    if dropped.is_some() || (held_back.is_some() && port.is_on_a_switch()) {
        return PortVerdict::Victim;
    }
    let doubts = doubts(port);
    let verdict =
        if waits || timeouts.is_some() || !doubts.is_empty() { PortVerdict::Undecided } else { PortVerdict::Healthy };
    evidence.extend(doubts);
    verdict
}

/// What keeps a port that shows no known ailment from being called healthy.
fn doubts(port: &PortFigures) -> Vec<String> {
    let notable = |count: Option<u64>| count.filter(|&count| damage::matters(count, port));
    let discards = counted(&[
        (notable(port.discards_out), "frames discarded on output"),
        (notable(port.discards_in), "frames discarded on input"),
        (notable(port.discards), "frames discarded"),
    ]);
    let of_credit = [port.tx_transitions_to_zero, port.rx_transitions_to_zero, port.tx_credit_remaining];
    let of_losses = [port.timeout_discards, port.credit_loss, port.discards_out, port.discards, port.crc_errors];
    let is_blind = port.txwait_seconds().is_none()
        && port.txwait_windows().next().is_none()
        && of_credit.iter().chain(&of_losses).all(Option::is_none);
    let blind = is_blind.then(|| "none of its figures could show trouble".into());
    let down = (port.tx_credit_remaining == Some(0) && may_be_down(port))
        .then(|| "it has no transmit credit, and nothing shows that the link is up".into());
    [discards, blind, down].into_iter().flatten().chain(port.caveats.doubts.iter().cloned()).collect()
}

/// Whether a switch's totals may all be from some time ago.
fn may_be_down(port: &PortFigures) -> bool {
    let rates = [port.recent_frames_in_per_second, port.recent_frames_out_per_second];
    let is_live = rates.iter().any(|&rate| rate > Some(0)) || port.recent_txwait_share > Some(0.0);
    port.kind.is_some() && port.link_up.is_none() && !port.caveats.is_rise && !is_live
}

fn describe_errors(port: &PortFigures, they_matter: bool) -> Option<String> {
    let errors = counted(&[
        (port.crc_errors, "CRC errors"),
        (port.bad_eof, "bad EOFs"),
        (port.unterminated, "frames without an EOF"),
        (port.errors_in, "input errors"),
        (port.invalid_words, "invalid words"),
        (port.encoding_errors, "encoding errors"),
        (port.pcs_errors, "PCS errors"),
        (port.fec_uncorrected, "uncorrected FEC blocks"),
        (port.too_long, "frames too long"),
        (port.too_short, "frames too short"),
    ])?;
    Some(match damage::damaged_frames(port).zip(port.frames_in).filter(|(damaged, all)| damaged <= all) {
        Some((damaged, all)) => format!("{errors}; one received frame in {} is damaged", all / damaged),
        None if they_matter => errors,
        None => format!("{errors}; too few to matter"),
    })
}

fn describe_outages(port: &PortFigures) -> Option<String> {
    let outages = counted(&[
        (port.link_failures, "link failures"),
        (port.sync_losses, "sync losses"),
        (port.signal_losses, "signal losses"),
    ])?;
    Some(format!("{outages}, in {}", port.age().map_or("an unknown time".into(), rough_time)))
}

/// Lists the counters that are above zero, if any is.
fn counted(counters: &[(Option<u64>, &str)]) -> Option<String> {
    let listed: Vec<_> = (counters.iter())
        .filter_map(|&(count, what)| count.filter(|&n| n > 0).map(|n| format!("{what}: {n}")))
        .collect();
    (!listed.is_empty()).then(|| listed.join(", "))
}

fn idle_reason(port: &PortFigures, in_distress: bool) -> Option<&'static str> {
    if port.link_up == Some(false) {
        return Some("the link is down");
    }
    let frames = [port.frames_in, port.frames_out].into_iter().flatten().reduce(u64::saturating_add);
    // A rate, where the age is known: a few frames in a millisecond are traffic.
    let quiet = frames.map(|frames| match port.age() {
        Some(seconds) => frames < MANY && (frames as f64) < seconds,
        None => frames < HANDFUL,
    });
    let before_login = port.tx_credit_remaining == Some(0) && port.rx_credit_remaining == Some(1);
    let is_still = [port.recent_frames_in_per_second, port.recent_frames_out_per_second] == [Some(0); 2]
        && port.kind != Some(PortKind::Fcip);
    if before_login && (quiet.unwrap_or(!in_distress) || may_be_down(port)) {
        Some("its credits are those of a port that has not logged in")
    } else if is_still && may_be_down(port) && port.tx_credit_remaining.map_or(!in_distress, |left| left == 0) {
        Some("it carries nothing now, and shows no transmit credit")
    } else {
        (quiet == Some(true) && !in_distress).then_some("next to no traffic")
    }
}

fn describe_wait(port: &PortFigures) -> Vec<String> {
    let total = match (port.txwait_seconds(), port.txwait_share().zip(port.age())) {
        (Some(0.0), _) => "no time at zero transmit credit".into(),
        (Some(waited), Some((share, age))) => {
            format!("{} at zero transmit credit, {:.1}% of {}", rough_time(waited), share * 100.0, rough_time(age))
        }
        (Some(waited), None) => format!("{} at zero transmit credit, over an unknown time", rough_time(waited)),
        (None, _) => match (port.tx_transitions_to_zero, port.tx_credit_remaining) {
            (Some(times), _) => format!("transmit credit ran out {times} times, for an unknown time"),
            (None, Some(0)) => "no transmit credit remained at this instant".into(),
            (None, _) => "the figures do not include time at zero credit".into(),
        },
    };
    let recent = (port.txwait_windows().filter(|&(_, share)| share >= WAIT_SHARE))
        .map(|(window, share)| format!("{:.0}% of the last {window} at zero transmit credit", share * 100.0));
    [total].into_iter().chain(recent).collect()
}

fn remarks(port: &PortFigures) -> impl Iterator<Item = String> {
    let wrapped = port
        .has_wrapped()
        .then_some("a mean frame outside 36 to 2148 bytes shows that a counter wrapped, so nothing is sized from it");
    let totals = [(port.bytes_in, port.frames_in), (port.bytes_out, port.frames_out)];
    let hidden = (totals.iter().any(|&(bytes, frames)| port.could_hide_a_wrap(bytes, frames)))
        .then_some("a 32-bit word counter may have wrapped, so nothing is sized from it: use `portstats64show`");
    let lanes = (port.txwait_ticks.is_none() && port.lane_txwait_ticks.is_some())
        .then_some("the time at zero credit is that of the lane that waited longest");
    let kind = match port.kind {
        Some(PortKind::PortChannel) => Some("a port-channel repeats its members' counters"),
        Some(PortKind::Fcip) => Some("an FCIP tunnel has no buffer-to-buffer credits"),
        _ => None,
    };
    let surplus = counted(&[(port.credit_excess, "surplus credits"), (port.overruns, "overruns")]);
    [wrapped.or(hidden), lanes, kind].into_iter().flatten().map(String::from).chain(surplus)
}

fn needed_credits(port: &PortFigures) -> Option<u64> {
    let link =
        Link { speed: port.speed, distance: port.distance, frame: Some(port.mean_frame_out()?), ..Link::default() };
    // On a short fibre the rule, which ignores turnaround, asks for too few.
    let needed = sizing::size(&link).ok()?.cisco?.credits?.max(credit_loop::credits_for_a_prompt_peer(port)?);
    (Some(needed) > port.tx_credits.or(port.tx_credit_remaining)).then_some(needed)
}

fn next_step(verdict: PortVerdict, port: &PortFigures, needed: Option<u64>) -> Option<String> {
    Some(match verdict {
        PortVerdict::Idle | PortVerdict::Healthy => return None,
        PortVerdict::LostCredits => "check the optics, connectors and fibre at both ends, and keep BB_SC on; more credits would only hide the loss".into(),
        PortVerdict::DamagedLink => "check the optics, connectors and fibre at both ends: clean them, read the light levels, and swap one part at a time".into(),
        PortVerdict::TooFewCredits => match needed.zip(port.mean_frame_out()) {
            Some((credits, frame)) => format!("raise the peer's receive credits to {credits} or more (for the {frame}-byte frames that this port sends)"),
            None => "raise the peer's receive credits".into(),
        },
        PortVerdict::SlowDrain => "look at the device on this port or, if it is a switch, follow the wait to that switch's ports; more credits will not help".into(),
        PortVerdict::Victim => "find the port that these frames leave by: it will show time at zero credit or time-outs".into(),
        PortVerdict::Undecided => what_would_decide(port),
    })
}

fn what_would_decide(port: &PortFigures) -> String {
    if port.kind == Some(PortKind::PortChannel) {
        return "diagnose the member ports".into();
    }
    if port.kind == Some(PortKind::Host) {
        return "diagnose the switch port that it is plugged into".into();
    }
    let lacks_counters =
        port.txwait_seconds().is_none() || !credit_loop::waits(port) || port.mean_frame_out().is_none();
    let command = match port.kind {
        Some(PortKind::Brocade) => "`date; portstatsshow PORT`",
        Some(_) => "`show clock` and `show interface PORT counters detailed`",
        None => "the port's counters",
    };
    let paste = (lacks_counters || port.age().is_none() || port.hour_txwait_share > port.recent_txwait_share)
        .then(|| format!("paste {command} twice, a minute apart"));
    let flags = [
        (port.speed.is_none(), "--speed"),
        (port.distance.is_none(), "--distance"),
        (port.tx_credits.is_none(), "--credits (the peer's receive credits)"),
    ];
    let flags: Vec<_> =
        flags.iter().filter(|(missing, _)| *missing && credit_loop::waits(port)).map(|&(_, flag)| flag).collect();
    let give = (!flags.is_empty()).then(|| format!("give {}", flags.join(", ")));
    let steps: Vec<_> = paste.into_iter().chain(give).collect();
    if steps.is_empty() {
        return "check the fibre's length, and diagnose the peer's counters".into();
    }
    steps.join("; ")
}
