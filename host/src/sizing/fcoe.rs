//! FCoE pauses its sender instead of counting credits, so it needs room for what is on its way.

use super::{Exact, Link, SizingError, round_up};

/// A full Fibre Channel frame in Ethernet, with a VLAN tag.
const FULL_FRAME_BYTES: u128 = 2180;

/// The buffer that an FCoE port needs above its pause threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct PauseHeadroom {
    /// The bytes that arrive in one round trip plus processing time.
    pub in_flight_bytes: u64,
    /// Those, a full frame that delays the pause and one that the sender finishes, and the margin.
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
    let rate = Exact::new(link.checked_rate()?.bits_per_second().into(), 8);
    let in_flight = rate * link.loop_seconds().ok_or(SizingError::NoQuestion)?;
    Ok(PauseHeadroom {
        in_flight_bytes: round_up(in_flight),
        headroom_bytes: round_up((in_flight + 2 * FULL_FRAME_BYTES) * link.margin_factor()),
    })
}
