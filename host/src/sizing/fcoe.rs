//! FCoE pauses its sender instead of counting credits, so it needs room for what is on its way.

use super::{Exact, Link, SizingError, round_up};
use crate::units::TimeSpan;

/// A full Fibre Channel frame in Ethernet, with a VLAN tag, its preamble and its gap.
const FULL_FRAME_BYTES: u128 = 2200;
const PAUSE_FRAME_BYTES: u128 = 84;
/// The two interfaces' delay, up to 10 Gb/s.
const INTERFACE_BYTES: u128 = 2048;
/// Gb/s, and the bit times that a peer may go on sending at that rate after a pause has reached it.
const RESPONSE_BITS: [(u128, u128); 4] = [(10, 30_720), (25, 40_960), (40, 60_416), (100, 201_728)];

/// The buffer that an FCoE port needs above its pause threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct PauseHeadroom {
    /// The bytes that arrive in one round trip plus processing time.
    pub in_flight_bytes: u64,
    /// The bytes allowed for the interfaces, and for the peer's response unless a processing time gives it.
    /// Zero with a return time, which covers both.
    pub delay_bytes: u64,
    /// Those, a full frame that delays the pause, the pause, a frame that the sender finishes, and the margin.
    pub headroom_bytes: u64,
}

impl PauseHeadroom {
    /// The highest pause threshold in a buffer of this many bytes, unless it is too small for any.
    pub fn max_pause_threshold(&self, buffer: u64) -> Option<u64> {
        buffer.checked_sub(self.headroom_bytes).filter(|&bytes| bytes > 0)
    }
}

/// The headroom for `link`, from its rate and its distance or return time.
pub fn pause_headroom(link: &Link) -> Result<PauseHeadroom, SizingError> {
    let bits_per_second = u128::from(link.checked_rate()?.bits_per_second());
    let in_flight = Exact::new(bits_per_second, 8) * link.loop_seconds().ok_or(SizingError::NoQuestion)?;
    // Beyond a rate that has a figure, the delay is taken to last as long.
    let beyond = |gbps: u128| Exact::new(bits_per_second, gbps * 1_000_000_000).max(1.into());
    let (gbps, bits) =
        RESPONSE_BITS.into_iter().find(|&(gbps, _)| beyond(gbps) == 1.into()).unwrap_or(RESPONSE_BITS[3]);
    let response = beyond(gbps) * if link.processing == TimeSpan::ZERO { bits / 8 } else { 0 };
    let delay_bytes = if link.return_time.is_some() { 0 } else { round_up(beyond(10) * INTERFACE_BYTES + response) };
    let fixed = u128::from(delay_bytes) + 2 * FULL_FRAME_BYTES + PAUSE_FRAME_BYTES;
    let headroom_bytes = round_up((in_flight + fixed) * link.margin_factor());
    Ok(PauseHeadroom { in_flight_bytes: round_up(in_flight), delay_bytes, headroom_bytes })
}
