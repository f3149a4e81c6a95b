//! Whether a port waits for credit, and whether its fibre explains the wait.
//!
//! While a port has frames to send, it is either sending or waiting, and each credit goes round
//! once per `credits` frames. So the return time is credits x (sending + waiting) / frames. Time
//! with nothing to send stays out of that sum, so bursts do not look like a slow peer.

use super::{PortFigures, PortKind, rough_time};
use crate::sizing::{CreditLoop, l0_rating};
use crate::units::{Distance, FrameSize, MeanFrameSize, Speed};

/// The share of time without credit that counts as waiting.
pub(super) const WAIT_SHARE: f64 = 0.01;
const GAP_BYTES: f64 = 24.0;
/// Word times by which other makers' ports may be slower than ours to turn a frame into a credit.
const ALLOWANCE_WORDS: f64 = 78.0;
/// Fibre lengths are rarely known better than this.
const DISTANCE_TOLERANCE: f64 = 1.1;
/// A return time is far above the fibre's if it exceeds it by this factor and these seconds.
const FAR_ABOVE: (f64, f64) = (1.25, 1e-6);
/// A guessed credit count stands only if its return time is this much of the round trip or more.
const MATCH_FLOOR: f64 = 0.8;
const L0_BUFFERS: u64 = 20;

pub(super) enum Cause {
    Fibre,
    Peer,
    Unknown,
}

/// Whether the port loses enough time to matter. With no time counter, whether it often runs dry.
pub(super) fn waits(port: &PortFigures) -> bool {
    port.txwait_windows().any(|(_, share)| share >= WAIT_SHARE) || waits_in_total(port)
}

fn waits_in_total(port: &PortFigures) -> bool {
    if let Some(share) = port.txwait_share() {
        return share >= WAIT_SHARE;
    }
    if let Some(waited) = port.txwait_seconds() {
        // The counters are at least as old as their frames took to send.
        let each =
            frame_seconds(port.speed.unwrap_or(Speed::G64), port.mean_frame_out().unwrap_or(FrameSize::MIN.into()));
        let sending = port.frames_out.unwrap_or(0) as f64 * each;
        return waited > 0.0 && waited / (waited + sending) >= WAIT_SHARE;
    }
    match port.tx_transitions_to_zero {
        Some(transitions) => is_frequent(transitions, port.frames_out),
        None => port.tx_credit_remaining == Some(0),
    }
}

/// Whether one frame in a hundred, or more, took the last credit.
pub(super) fn is_frequent(transitions: u64, frames: Option<u64>) -> bool {
    // Every link-up costs a switch port a few.
    transitions >= frames.map_or(100, |frames| (frames / 100).max(10))
}

fn frame_seconds(speed: Speed, frame: MeanFrameSize) -> f64 {
    (frame.bytes() + GAP_BYTES) / 4.0 / speed.word_rate_hz() as f64
}

/// The time per frame while the port had frames to send.
struct Pace {
    seconds_per_frame: f64,
    /// Idle time is in the figure, so a long return time proves nothing.
    includes_idle: bool,
    /// The sending time is missing from the figure, so a short return time proves nothing.
    lacks_sending: bool,
}

fn pace(port: &PortFigures, sending: Option<f64>) -> Option<Pace> {
    let rate = port.recent_frames_out_per_second.filter(|&rate| rate > 0).map(|rate| rate as f64);
    let frames = port.frames_out.filter(|&frames| frames > 0 && !port.has_wrapped());
    let recent = port.recent_txwait_share.filter(|&share| share >= WAIT_SHARE);
    let recent_wait = recent.zip(rate).map(|(share, rate)| share / rate);
    let total_wait = port.txwait_seconds().zip(frames).map(|(wait, frames)| wait / frames as f64);
    match recent_wait.or(total_wait) {
        Some(wait) => Some(Pace {
            seconds_per_frame: wait + sending.unwrap_or(0.0),
            includes_idle: false,
            lacks_sending: sending.is_none(),
        }),
        None => rate.map(|rate| Pace { seconds_per_frame: 1.0 / rate, includes_idle: true, lacks_sending: false }),
    }
}

/// The seconds per frame while the port had frames to send, if the figures tell.
pub(super) fn pace_seconds(port: &PortFigures) -> Option<f64> {
    let sending = frame_seconds(port.speed?, port.mean_frame_out().unwrap_or(FrameSize::MAX.into()));
    Some(pace(port, Some(sending))?.seconds_per_frame)
}

/// The longest return time that the fibre and a prompt peer account for: a credit's loop, and a
/// frame the other way ahead of the R_RDY.
fn prompt_return(port: &PortFigures, distance: Distance) -> f64 {
    let speed = port.speed.unwrap_or(Speed::G1);
    let way = |mean: Option<MeanFrameSize>| CreditLoop::new(speed, distance, mean.unwrap_or(FrameSize::MAX.into()));
    let reverse = if port.frames_in == Some(0) { 0.0 } else { way(port.mean_frame_in()).slot() };
    (way(port.mean_frame_out()).cycles() + reverse + ALLOWANCE_WORDS) / speed.word_rate_hz() as f64
}

/// The credits that cover [`prompt_return`].
pub(super) fn credits_for_a_prompt_peer(port: &PortFigures) -> Option<u64> {
    let each = frame_seconds(port.speed?, port.mean_frame_out()?);
    Some((prompt_return(port, port.distance?) / each).ceil() as u64)
}

/// Finds the cause of a wait, and adds the reasoning to `evidence`.
pub(super) fn cause(port: &PortFigures, evidence: &mut Vec<String>) -> Cause {
    // The totals say nothing of the pace in some past hour.
    let is_past = port.recent_txwait_share < Some(WAIT_SHARE) && !waits_in_total(port);
    if is_past || port.kind == Some(PortKind::PortChannel) {
        return Cause::Unknown;
    }
    let sending = port.speed.zip(port.mean_frame_out()).map(|(speed, mean)| frame_seconds(speed, mean));
    let (Some(distance), Some(pace)) = (port.distance, pace(port, sending)) else {
        return Cause::Unknown;
    };
    if let Some(warning) = beyond_l0(port) {
        evidence.push(warning);
        return Cause::Unknown;
    }
    let round_trip = distance.round_trip().seconds();
    let prompt = prompt_return(port, distance);
    let return_time = |credits: u64| credits as f64 * pace.seconds_per_frame;
    let compare = |credits: u64| {
        format!(
            "with {credits} credits each takes {} to return, and the round trip over {distance} is {}",
            rough_time(return_time(credits)),
            rough_time(round_trip)
        )
    };

    let fibre_explains = |credits: u64| {
        let too_few = sending.is_none_or(|each| credits as f64 * each < prompt);
        too_few && !pace.lacks_sending && return_time(credits) <= prompt * DISTANCE_TOLERANCE
    };
    let matches_fibre = |credits: u64| {
        // The first window of a short run goes out with no wait.
        let unwaited = port.frames_out.map_or(0.0, |frames| credits as f64 / frames as f64).min(0.5);
        fibre_explains(credits) && return_time(credits) >= round_trip * MATCH_FLOOR * (1.0 - unwaited)
    };
    let far_above =
        |credits: u64| !pace.includes_idle && return_time(credits) > (prompt * FAR_ABOVE.0).max(prompt + FAR_ABOVE.1);

    if let Some(credits) = port.tx_credits {
        evidence.push(compare(credits));
        return match (fibre_explains(credits), far_above(credits)) {
            (true, _) => Cause::Fibre,
            (_, true) => Cause::Peer,
            _ => Cause::Unknown,
        };
    }

    // The peer gives at least what remains, so the true return time is no shorter.
    let at_least = port.tx_credit_remaining.unwrap_or(0).max(1);
    if far_above(at_least) {
        evidence.push(format!("the peer gives no fewer credits than remain: {}", compare(at_least)));
        return Cause::Peer;
    }
    let is_live = port.recent_frames_out_per_second > Some(0) || port.recent_txwait_share > Some(0.0);
    let guesses = [
        (port.tx_credit_remaining.filter(|_| !is_live), "the link is taken as drained"),
        (port.rx_credits.or(port.rx_credit_remaining), "the peer is taken to give what this port gives"),
    ];
    for (credits, assumption) in guesses {
        if let Some(credits) = credits.filter(|&credits| credits >= at_least && matches_fibre(credits)) {
            evidence.push(format!("{assumption}: {}", compare(credits)));
            return Cause::Fibre;
        }
    }
    Cause::Unknown
}

/// In L0 mode one lane may run dry long before all the buffers are in flight.
fn beyond_l0(port: &PortFigures) -> Option<String> {
    let (speed, distance) = port.speed.zip(port.distance)?;
    let rating = l0_rating(speed);
    let may_be_l0 = port.kind == Some(PortKind::Brocade) && port.tx_credits.is_none_or(|credits| credits == L0_BUFFERS);
    (may_be_l0 && distance > rating).then(|| {
        format!("warning: L0 mode, with 20 buffers, is rated to {rating} at {speed}; check that this {distance} link is in a long-distance mode")
    })
}
