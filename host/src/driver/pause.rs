//! What an FCoE port has in place of credit.

use bbcredit_hdl::registers::pause::{self as registers, counters as c};
use serde::Serialize;

use super::port::Block;

/// An FCoE port's own counters, settings and state. A frame counts for all the bytes that it took of the line.
///
/// The counters are serialized with the others of its [`Snapshot`](super::Snapshot).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PauseReport {
    /// XOFF and XON frames received.
    #[serde(skip)]
    pub pause_frames_in: u64,
    /// Those sent.
    #[serde(skip)]
    pub pause_frames_out: u64,
    /// XOFF frames received.
    #[serde(skip)]
    pub xoff_in: u64,
    /// Those sent.
    #[serde(skip)]
    pub xoff_out: u64,
    /// Time for which it held its peer paused, in ticks of 2.5 us.
    #[serde(skip)]
    pub rxwait_ticks: u64,
    /// Times an unbroken pause lasted for the pause time-out.
    #[serde(skip)]
    pub pause_timeouts: u64,
    /// The buffer's size.
    pub buffer_bytes: u32,
    /// The level at which it sends XOFF.
    pub pause_threshold: u32,
    /// The level at which it sends XON.
    pub resume_threshold: u32,
    /// The level now.
    pub buffered_bytes: u32,
    /// Its highest since the counters were cleared.
    pub peak_buffered_bytes: u32,
    /// The peer has paused it.
    pub paused: bool,
    /// The last pause frame that it sent was an XOFF.
    pub holding_peer: bool,
}

impl PauseReport {
    pub(super) fn of(live: &Block, frozen: &Block) -> Self {
        Self {
            pause_frames_in: frozen.count(c::PAUSE_FRAMES_IN),
            pause_frames_out: frozen.count(c::PAUSE_FRAMES_OUT),
            xoff_in: frozen.count(c::XOFF_IN),
            xoff_out: frozen.count(c::XOFF_OUT),
            rxwait_ticks: frozen.count(c::RXWAIT_TICKS),
            pause_timeouts: frozen.count(c::PAUSE_TIMEOUTS),
            buffer_bytes: live.get(registers::BUFFER_BYTES),
            pause_threshold: live.get(registers::PAUSE_THRESHOLD),
            resume_threshold: live.get(registers::RESUME_THRESHOLD),
            buffered_bytes: live.get(registers::BUFFERED_BYTES),
            peak_buffered_bytes: live.get(registers::PEAK_BUFFERED_BYTES),
            paused: live.flag(registers::PAUSED),
            holding_peer: live.flag(registers::HOLDING_PEER),
        }
    }
}
