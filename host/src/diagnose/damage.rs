//! Whether errors come often enough to matter. Every link that has run for years has a few.

use super::PortFigures;
use crate::causes::{self, DAMAGE_RATE};

/// Plugging in and restarting the peer explain this many link failures in a switch's totals.
const USUAL_FAILURES: u64 = 10;
/// They explain this many invalid words, and a link that goes down this many more.
const USUAL_WORDS: (u64, u64) = (100, 100_000);
const DAY: f64 = 86_400.0;

/// Whether the counters began on a link that was up, so that no error is put down to bringing it up.
fn began_up(port: &PortFigures) -> bool {
    port.caveats.is_rise || port.kind.is_none()
}

/// A count of frames that has wrapped stands for at least as many as it can hold.
fn unwrapped(frames: Option<u64>, port: &PortFigures) -> Option<u64> {
    frames.max(port.has_wrapped().then_some(1 << 32))
}

/// The port's frames, both ways.
pub(super) fn frames(port: &PortFigures) -> Option<u64> {
    unwrapped([port.frames_in, port.frames_out].into_iter().flatten().reduce(u64::saturating_add), port)
}

/// Whether so many events matter, among all the port's frames.
pub(super) fn matters(count: u64, port: &PortFigures) -> bool {
    count > if began_up(port) { 0 } else { USUAL_FAILURES } && causes::matters(count, frames(port), DAMAGE_RATE)
}

fn most<const N: usize>(counts: [Option<u64>; N]) -> u64 {
    counts.into_iter().flatten().max().unwrap_or(0)
}

/// The received frames that were damaged, if they are enough to matter. One frame may be in several counters.
pub(super) fn damaged_frames(port: &PortFigures) -> Option<u64> {
    let counts = [port.crc_errors, port.bad_eof, port.encoding_errors, port.too_long, port.too_short];
    let damaged = most(counts).max(most([port.unterminated, port.errors_in, port.fec_uncorrected]));
    causes::matters(damaged, unwrapped(port.frames_in, port), DAMAGE_RATE).then_some(damaged)
}

/// The damaged frames or words, if they are frequent enough to cost frames or credits.
pub(super) fn bit_errors(port: &PortFigures) -> u64 {
    let outages = most([port.link_failures, port.sync_losses, port.signal_losses]);
    let explained = match (began_up(port), port.ols_out > Some(0)) {
        (true, has_come_up) => USUAL_WORDS.0 * u64::from(has_come_up),
        _ => outages.saturating_mul(USUAL_WORDS.1).max(USUAL_WORDS.0),
    };
    let words = most([port.invalid_words, port.pcs_errors]).saturating_sub(explained);
    most([damaged_frames(port), Some(words).filter(|&words| matters(words, port))])
}

/// The errors that may each have cost a credit. Our own ports do not say whether theirs came as the link did.
pub(super) fn risky_errors(port: &PortFigures) -> u64 {
    most([Some(bit_errors(port)), port.invalid_words.filter(|&words| began_up(port) && matters(words, port))])
}

/// Whether the link keeps failing, and not because it timed out without credit.
pub(super) fn flaps(port: &PortFigures) -> bool {
    // Finding the peer's speed loses sync several times.
    let outages = match (port.caveats.is_rise, port.kind) {
        (true, _) => most([port.link_failures, port.signal_losses, port.sync_losses]),
        (false, None) => most([port.link_failures]),
        (false, Some(_)) => most([port.link_failures, port.signal_losses, port.sync_losses.map(|losses| losses / 10)]),
    };
    let failures = outages.saturating_sub(port.credit_loss.unwrap_or(0));
    match port.age() {
        _ if began_up(port) => failures > 0,
        Some(seconds) => failures > USUAL_FAILURES && failures as f64 >= seconds / DAY,
        None => failures >= 10 * USUAL_FAILURES,
    }
}
