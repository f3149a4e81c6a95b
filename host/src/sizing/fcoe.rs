//! FCoE pauses its sender instead of counting credits, so it needs room for what is on its way.

use bbcredit_hdl::pause::{BUFFER_BYTES, ethernet};

use super::{Exact, Link, SizingError, round_up};
use crate::driver::PortSettings;
use crate::units::{Distance, Speed, TimeSpan};

const FULL_FRAME_BYTES: u128 = ethernet::FULL_FRAME_BYTES as u128;
/// What the line spends on an Ethernet frame besides the frame: its preamble and the gap.
const SPACING_BYTES: u128 = 20;
const SMALLEST_FRAME_BYTES: u128 = 64;
const PAUSE_FRAME_BYTES: u128 = SMALLEST_FRAME_BYTES + SPACING_BYTES;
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
    /// The largest frame that is allowed for.
    pub largest_frame_bytes: u64,
    /// With cells: the size of frame that wastes the most of them, which all frames are taken to have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst_frame_bytes: Option<u64>,
    /// Those bytes, a largest frame that delays the pause, the pause, one that the sender finishes, and the margin.
    /// With cells, it is the room that they take.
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
    let largest = link.largest_frame_bytes.map_or(0, u128::from).max(FULL_FRAME_BYTES - SPACING_BYTES);
    let on_the_line = in_flight + u128::from(delay_bytes) + 2 * (largest + SPACING_BYTES) + PAUSE_FRAME_BYTES;
    let cell = link.cell_bytes.map_or(1, |bytes| bytes.get().into());
    let room_per_byte = |frame: &u128| Exact::new(frame.next_multiple_of(cell), frame + SPACING_BYTES);
    let worst = link.cell_bytes.and_then(|_| (SMALLEST_FRAME_BYTES..=largest).max_by_key(room_per_byte));
    let room = on_the_line * worst.as_ref().map_or(1.into(), room_per_byte) * link.margin_factor();
    Ok(PauseHeadroom {
        in_flight_bytes: round_up(in_flight),
        delay_bytes,
        largest_frame_bytes: largest as u64,
        worst_frame_bytes: worst.map(|bytes| bytes as u64),
        headroom_bytes: round_up(room / cell).saturating_mul(cell as u64),
    })
}

/// What two of our ports, on MACs with no delay, add to the round trip.
#[cfg(feature = "sim")]
pub(crate) const PORT_RESPONSE_WORDS: u64 = 24;

/// The headroom with this whole return time.
#[cfg(feature = "sim")]
pub(crate) fn headroom_with(speed: Speed, return_time: TimeSpan) -> u64 {
    let link = Link { speed: Some(speed), return_time: Some(return_time), ..Link::default() };
    pause_headroom(&link).map_or(u64::MAX, |it| it.headroom_bytes)
}

/// The headroom for any peer. A link beyond the limits gets more than any buffer.
pub(crate) fn headroom_for(speed: Speed, distance: Distance) -> u32 {
    let link = Link { speed: Some(speed), distance: Some(distance), ..Link::default() };
    pause_headroom(&link).map_or(u64::MAX, |it| it.headroom_bytes).min(1 << 30) as u32
}

/// Fills in the buffer and the thresholds that `stated` leaves out, so as to lose nothing and never to run dry if it can.
pub(crate) fn with_thresholds(stated: PortSettings, speed: Speed, distance: Distance) -> PortSettings {
    let (headroom, frame, most) = (headroom_for(speed, distance), ethernet::FULL_FRAME_BYTES, *BUFFER_BYTES.end());
    let PortSettings { buffer_bytes, pause_threshold, resume_threshold, .. } = stated;
    let above_resume = resume_threshold.unwrap_or(headroom).saturating_add(2 * frame);
    let pause = pause_threshold.unwrap_or_else(|| {
        let buffer = buffer_bytes.unwrap_or(above_resume.saturating_add(headroom)).min(most);
        let lowest = resume_threshold.map_or(frame.min(buffer / 2), |resume| resume.saturating_add(1).min(buffer));
        buffer.saturating_sub(headroom).max(lowest)
    });
    PortSettings {
        buffer_bytes: buffer_bytes.or(Some(pause.saturating_add(headroom).min(most))),
        pause_threshold: Some(pause),
        resume_threshold: resume_threshold.or(Some(pause - pause.div_ceil(2).min(2 * frame))),
        ..stated
    }
}
