//! Whether a port waits for credit, and whether its fibre explains the wait.
//!
//! While a port has frames to send, it is either sending or waiting, and each credit goes round
//! once per `credits` frames. So the return time is credits x (sending + waiting) / frames. Time
//! with nothing to send stays out of that sum, so bursts do not look like a slow peer.

use super::{PortFigures, PortKind, rough_time};
use crate::causes::Figures;
use crate::sizing::{CreditLoop, l0_rating};
use crate::units::{Distance, FrameSize, MeanFrameSize, Speed};

/// The share of time without credit that counts as waiting.
pub(super) const WAIT_SHARE: f64 = 0.01;
const GAP_BYTES: f64 = 24.0;
/// Word times by which other makers' ports may be slower than ours to turn a frame into a credit.
const ALLOWANCE_WORDS: f64 = 78.0;
/// How well the length of a fibre is known: that of a switch's, and of our own.
const DISTANCE_TOLERANCE: [f64; 2] = [1.1, 1.01];
/// A return time is far above the fibre's if it exceeds it by this factor and these seconds.
const FAR_ABOVE: (f64, f64) = (1.25, 1e-6);
/// A guessed credit count stands only if its return time is this much of the round trip or more.
const MATCH_FLOOR: f64 = 0.8;
/// From so many uses of the credits on, one more or fewer is within the error of the figures.
const MANY_WINDOWS: f64 = 10.0;
const L0_BUFFERS: u64 = 20;

/// Whether the port loses enough time to matter. With no time counter, whether it often runs dry.
pub(super) fn waits(port: &PortFigures) -> bool {
    port.txwait_windows().any(|(_, share)| share >= WAIT_SHARE) || waits_in_total(port)
}

/// Whether it does, and the time is counted.
pub(super) fn is_timed(port: &PortFigures) -> bool {
    waits(port) && (port.txwait_seconds().is_some() || port.txwait_windows().next().is_some())
}

/// Whether it may have run dry once and for good, which only a count of time would show.
pub(super) fn may_be_stuck(port: &PortFigures) -> bool {
    port.txwait_seconds().is_none()
        && port.tx_transitions_to_zero > Some(0)
        && port.tx_credit_remaining.is_none_or(|left| left == 0)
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

/// The seconds for which each frame waited, and whether time with nothing to send is among them.
fn wait_per_frame(port: &PortFigures, sending: f64, credits: Option<u64>) -> Option<(f64, bool)> {
    let rate = port.recent_frames_out_per_second.filter(|&rate| rate > 0).map(|rate| rate as f64);
    let recent =
        port.recent_txwait_share.filter(|&share| share >= WAIT_SHARE).zip(rate).map(|(share, rate)| share / rate);
    let frames = port.frames_out.filter(|&frames| frames > 0 && !port.has_wrapped());
    // The first window of a run goes out with no wait.
    let later = |frames: u64| {
        credits
            .filter(|&it| (1..frames).contains(&it) && !port.caveats.is_rise)
            .map_or(frames, |it| (frames - 1) / it * it)
    };
    let total = port.txwait_seconds().zip(frames).map(|(wait, frames)| wait / later(frames) as f64);
    recent.or(total).map(|wait| (wait, false)).or(rate.map(|rate| ((1.0 / rate - sending).max(0.0), true)))
}

/// The seconds per frame while the port had frames to send, if the figures tell.
pub(super) fn pace_seconds(port: &PortFigures) -> Option<f64> {
    let sending = frame_seconds(port.speed?, port.mean_frame_out().unwrap_or(FrameSize::MAX.into()));
    Some(sending + wait_per_frame(port, sending, None)?.0)
}

/// The shortest and the longest return time of a prompt peer. A credit may wait behind a longer frame in the buffer,
/// and its R_RDY behind a frame the other way.
fn prompt_return(port: &PortFigures, distance: Distance) -> (f64, f64) {
    let speed = port.speed.unwrap_or(Speed::G1);
    let way = |mean: Option<MeanFrameSize>| CreditLoop::new(speed, distance, mean.unwrap_or(FrameSize::MAX.into()));
    let longest = |mean: Option<MeanFrameSize>| way(mean.filter(|mean| mean.bytes() % 4.0 == 0.0)).slot();
    let (own, rate) = (way(port.mean_frame_out()), speed.word_rate_hz() as f64);
    let reverse = if port.frames_in == Some(0) { 0.0 } else { longest(port.mean_frame_in()) };
    let queued = longest(port.mean_frame_out()) - own.slot();
    (own.cycles() / rate, (own.cycles() + queued + reverse + ALLOWANCE_WORDS) / rate)
}

/// The credits that cover [`prompt_return`].
pub(super) fn credits_for_a_prompt_peer(port: &PortFigures) -> Option<u64> {
    let each = frame_seconds(port.speed?, port.mean_frame_out()?);
    Some((prompt_return(port, port.distance?).1 / each).ceil() as u64)
}

/// Tells the judge how long the port waited and what its credits allow, and adds the reasoning to `evidence`.
pub(super) fn add_wait(port: &PortFigures, figures: &mut Figures, evidence: &mut Vec<String>) {
    let sending = port.speed.zip(port.mean_frame_out()).map(|(speed, mean)| frame_seconds(speed, mean));
    let shares = port.txwait_windows().map(|(_, share)| share).chain(port.txwait_share());
    let waiting = if waits(port) { shares.fold(WAIT_SHARE, f64::max) } else { 0.0 };
    figures.waiting = Some(waiting);
    // The totals say nothing of the pace in some past hour.
    let is_past = port.recent_txwait_share < Some(WAIT_SHARE) && !waits_in_total(port);
    let has_one_loop = port.kind != Some(PortKind::PortChannel) && port.pause_threshold.is_none();
    let Some(distance) = port.distance.filter(|_| !is_past && has_one_loop) else { return };
    if let Some(warning) = beyond_l0(port) {
        return evidence.push(warning);
    }

    // With the size or the speed unknown, a frame is taken to go in no time, which can only show a slow peer.
    let each = sending.unwrap_or(frame_seconds(Speed::G64, FrameSize::MIN.into()));
    let (round_trip, (shortest, longest)) = (distance.round_trip().seconds(), prompt_return(port, distance));
    let explained = longest * DISTANCE_TOLERANCE[usize::from(port.kind.is_none())];
    let far = (longest * FAR_ABOVE.0).max(longest + FAR_ABOVE.1);
    let Some((mean_wait, includes_idle)) = wait_per_frame(port, each, None) else { return };
    let return_time = |credits| {
        let most = credits as f64 * (each + wait_per_frame(port, each, Some(credits)).map_or(0.0, |it| it.0));
        // Counters that were cleared under traffic may hold the wait of one more window.
        let frames = port.frames_out.unwrap_or(u64::MAX) as f64;
        let share = if frames >= MANY_WINDOWS * credits as f64 { frames / (frames + credits as f64) } else { 1.0 };
        if credits as f64 * (each + mean_wait * share) <= explained { most.min(explained) } else { most }
    };
    let is_far = |credits: u64| !includes_idle && return_time(credits) > far;
    let is_short = |credits: u64| sending.is_some() && credits as f64 * each < shortest;

    let lost = figures.credit.missing;
    let is_live = port.recent_frames_out_per_second > Some(0) || port.recent_txwait_share > Some(0.0);
    let at_least = port.tx_credit_remaining.unwrap_or(0).max(1);
    let matches =
        |&credits: &u64| credits >= at_least && (round_trip * MATCH_FLOOR..=explained).contains(&return_time(credits));
    let choices = [
        (port.tx_credits, ""),
        (Some(at_least).filter(|&it| is_far(it)), "the peer gives no fewer credits than remain: "),
        (port.tx_credit_remaining.filter(|_| !is_live).filter(matches), "the link is taken as drained: "),
        (
            port.rx_credits.or(port.rx_credit_remaining).filter(matches),
            "the peer is taken to give what this port gives: ",
        ),
    ];
    let Some((credits, assumption)) = choices.into_iter().find_map(|(credits, words)| Some((credits?, words))) else {
        return;
    };
    // What remains is what the peer gives, less what was lost.
    let credits = if port.tx_credits.is_none() && Some(credits) == port.tx_credit_remaining {
        credits.saturating_add(lost)
    } else {
        credits
    };
    let (takes, light) = (rough_time(return_time(credits)), rough_time(round_trip));
    evidence.push(format!(
        "{assumption}with {credits} credits each takes {takes} to return, and the round trip over {distance} is {light}"
    ));

    let sent = credits as f64 * each;
    let busy = waiting * sent / (return_time(credits) - sent).max(f64::MIN_POSITIVE);
    // With the counters' age unknown, only the time with frames to send is weighed.
    let has_share = port.txwait_share().is_some() || port.txwait_windows().next().is_some();
    let scale = (busy + waiting).max(if has_share { 1.0 } else { f64::MIN_POSITIVE });
    // What a loss cost cannot be told without the time of a frame.
    let has_lost = lost + figures.credit.recovered > 0;
    if (has_lost && sending.is_some()) || (!has_lost && (is_far(credits) || is_short(credits))) {
        (figures.busy, figures.waiting) = (Some(busy / scale), Some(waiting / scale));
        let credit = &mut figures.credit;
        credit.given = Some(credits);
        credit.window = Some(sent / if is_short(credits) { explained } else { shortest });
        credit.tolerance = if is_far(credits) { 0.0 } else { f64::INFINITY };
    }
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
