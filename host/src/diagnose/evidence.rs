//! The figures behind a verdict, in words.

use super::credit_loop::WAIT_SHARE;
use super::{PortFigures, PortKind, damage, rough_time};

/// With no age to compare them with, fewer frames than this are next to no traffic.
const HANDFUL: u64 = 100;
/// More frames than this are traffic, however long they took.
const MANY: u64 = 100_000;

/// What keeps a port that shows no known ailment from being called healthy.
pub(super) fn doubts(port: &PortFigures) -> Vec<String> {
    let notable = |count: Option<u64>| count.filter(|&count| damage::matters(count, port));
    // The login that follows each OLS ends with a link reset.
    let resets = port.link_resets.map(|count| count.saturating_sub(port.ols_out.max(port.ols_in).unwrap_or(0)));
    let discards = counted(&[
        (notable(port.discards_out), "frames discarded on output"),
        (notable(port.discards_in), "frames discarded on input"),
        (notable(port.discards), "frames discarded"),
        (notable(port.other_errors), "protocol, delimiter or address errors"),
        (notable(resets).filter(|_| port.kind.is_none()), "link resets"),
    ]);
    let of_credit = [port.tx_transitions_to_zero, port.rx_transitions_to_zero, port.tx_credit_remaining];
    let of_losses = [port.timeout_discards, port.credit_loss, port.discards_out, port.discards, port.crc_errors];
    let is_blind = port.txwait_seconds().is_none()
        && port.txwait_windows().next().is_none()
        && of_credit.iter().chain(of_losses.iter().filter(|_| port.kind.is_some())).all(Option::is_none);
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

pub(super) fn describe_errors(port: &PortFigures, they_matter: bool) -> Option<String> {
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

pub(super) fn describe_outages(port: &PortFigures) -> Option<String> {
    let outages = counted(&[
        (port.link_failures, "link failures"),
        (port.sync_losses, "sync losses"),
        (port.signal_losses, "signal losses"),
    ])?;
    Some(format!("{outages}, in {}", port.age().map_or("an unknown time".into(), rough_time)))
}

/// Lists the counters that are above zero, if any is.
pub(super) fn counted(counters: &[(Option<u64>, &str)]) -> Option<String> {
    let listed: Vec<_> = (counters.iter())
        .filter_map(|&(count, what)| count.filter(|&n| n > 0).map(|n| format!("{what}: {n}")))
        .collect();
    (!listed.is_empty()).then(|| listed.join(", "))
}

pub(super) fn idle_reason(port: &PortFigures, in_distress: bool) -> Option<&'static str> {
    if port.link_up == Some(false) {
        return Some("the link is down");
    }
    // A rate, where the age is known: a few frames in a millisecond are traffic.
    let quiet = damage::frames(port).map(|frames| match port.age() {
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

pub(super) fn describe_wait(port: &PortFigures) -> Vec<String> {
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

pub(super) fn remarks(port: &PortFigures) -> impl Iterator<Item = String> {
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
