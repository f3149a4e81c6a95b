//! What an FCoE port has in place of credit.

use bbcredit_hdl::pause::BUFFER_BYTES;
use bbcredit_hdl::registers::counters::Counter;
use bbcredit_hdl::registers::pause::{self as registers, counters as c};
use bbcredit_hdl::registers::{Register, node};
use serde::{Deserialize, Serialize};

use super::settings::{span_of_ticks, within};
use super::{Code, DriverError, FaultKind, Port, PortInfo, PortSettings};

/// With fewer, a full frame could delay the next XOFF until the last had run out.
const LEAST_QUANTA: u32 = 128;
const PAUSE_SETTINGS: [&str; 5] =
    ["buffer_bytes", "pause_threshold", "resume_threshold", "pause_quanta", "pause_timeout"];
const SHARED_SETTINGS: [&str; 2] = ["drain", "drain_hold"];

/// What keeps a receive buffer from overflowing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FlowControl {
    /// Fibre Channel, with buffer-to-buffer credit
    #[default]
    Credit,
    /// FCoE, with priority pause
    Pause,
}

impl FlowControl {
    /// `credit` or `pause`.
    pub fn name(self) -> &'static str {
        if self == Self::Pause { "pause" } else { "credit" }
    }

    /// The kinds of fault that can strike under it.
    pub fn faults(self) -> impl Iterator<Item = FaultKind> {
        let is_of_pause = |kind| matches!(kind, FaultKind::XoffLost | FaultKind::XonLost);
        let strikes = move |&kind: &_| kind == FaultKind::Crc || is_of_pause(kind) == (self == Self::Pause);
        FaultKind::ALL.iter().map(|row| row.0).filter(strikes)
    }

    /// Refuses the first of `names`, as belonging to the other kind.
    pub(crate) fn refuse(self, names: impl IntoIterator<Item = &'static str>) -> Result<(), DriverError> {
        names.into_iter().next().map_or(Ok(()), |name| Err(DriverError::Meaningless { name, flow: self }))
    }

    pub(crate) fn check_settings(self, settings: &PortSettings) -> Result<(), DriverError> {
        let is_foreign =
            |name: &_| !SHARED_SETTINGS.contains(name) && PAUSE_SETTINGS.contains(name) != (self == Self::Pause);
        self.refuse(settings.given().filter(is_foreign))
    }

    pub(crate) fn check_faults(self, faults: &[super::Fault]) -> Result<(), DriverError> {
        self.refuse(faults.iter().filter(|it| self.faults().all(|kind| kind != it.kind)).map(|it| it.kind.name()))
    }
}

impl PortInfo {
    /// Which kind of port it is.
    pub fn flow(&self) -> FlowControl {
        if self.capabilities & node::IS_PAUSE == 0 { FlowControl::Credit } else { FlowControl::Pause }
    }
}

/// An FCoE port's own counters, settings and state. A frame counts for all the bytes that it took of the line.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PauseReport {
    /// XOFF and XON frames received.
    pub pause_frames_in: u64,
    /// Those sent.
    pub pause_frames_out: u64,
    /// XOFF frames received.
    pub xoff_in: u64,
    /// Those sent.
    pub xoff_out: u64,
    /// Time for which it held its peer paused, in ticks of 2.5 us.
    pub rxwait_ticks: u64,
    /// Times an unbroken pause lasted for the pause time-out.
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

impl PortSettings {
    /// The writes for a pause port's own settings, but for its time-out.
    ///
    /// The pause threshold goes first. A smaller buffer would otherwise take hold at once, under the old threshold.
    pub(super) fn pause_writes(&self) -> Result<[(Register, Option<u32>); 4], DriverError> {
        let (least, most) = BUFFER_BYTES.into_inner();
        let write =
            |register: Register, value, low, high| within(register.name, value, low, high).map(|it| (register, it));
        let buffer = write(registers::BUFFER_BYTES, self.buffer_bytes, least, most)?;
        let writes = [
            write(registers::PAUSE_THRESHOLD, self.pause_threshold, 1, most)?,
            buffer,
            write(registers::RESUME_THRESHOLD, self.resume_threshold, 0, most)?,
            write(registers::PAUSE_QUANTA, self.pause_quanta, LEAST_QUANTA, registers::PAUSE_QUANTA.max())?,
        ];
        if let Some((pause, buffer)) = self.pause_threshold.zip(self.buffer_bytes).filter(|it| it.0 > it.1) {
            return Err(DriverError::out_of_range("pause_threshold", pause, format!("at most buffer_bytes, {buffer}")));
        }
        if let Some((resume, pause)) = self.resume_threshold.zip(self.pause_threshold).filter(|it| it.0 >= it.1) {
            return Err(DriverError::out_of_range(
                "resume_threshold",
                resume,
                format!("below pause_threshold, {pause}"),
            ));
        }
        Ok(writes)
    }
}

impl Port<'_> {
    pub(super) fn pause_settings(&mut self) -> Result<PortSettings, DriverError> {
        let block = self.read_block(registers::BUFFER_BYTES.offset, registers::PAUSE_TIMEOUT.offset)?;
        Ok(PortSettings {
            buffer_bytes: Some(block.get(registers::BUFFER_BYTES)),
            pause_threshold: Some(block.get(registers::PAUSE_THRESHOLD)),
            resume_threshold: Some(block.get(registers::RESUME_THRESHOLD)),
            pause_quanta: Some(block.get(registers::PAUSE_QUANTA)),
            pause_timeout: Some(span_of_ticks(block.get(registers::PAUSE_TIMEOUT).into())),
            ..PortSettings::default()
        })
    }

    pub(super) fn pause_report(&mut self) -> Result<PauseReport, DriverError> {
        let live = self.read_block(registers::BUFFERED_BYTES.offset, registers::RESUME_THRESHOLD.offset)?;
        let frozen = self.read_block(c::PAUSE_FRAMES_IN.offset, c::PAUSE_TIMEOUTS.offset + 1)?;
        let count = |counter: Counter| frozen.count(counter);
        Ok(PauseReport {
            pause_frames_in: count(c::PAUSE_FRAMES_IN),
            pause_frames_out: count(c::PAUSE_FRAMES_OUT),
            xoff_in: count(c::XOFF_IN),
            xoff_out: count(c::XOFF_OUT),
            rxwait_ticks: count(c::RXWAIT_TICKS),
            pause_timeouts: count(c::PAUSE_TIMEOUTS),
            buffer_bytes: live.get(registers::BUFFER_BYTES),
            pause_threshold: live.get(registers::PAUSE_THRESHOLD),
            resume_threshold: live.get(registers::RESUME_THRESHOLD),
            buffered_bytes: live.get(registers::BUFFERED_BYTES),
            peak_buffered_bytes: live.get(registers::PEAK_BUFFERED_BYTES),
            paused: live.flag(registers::PAUSED),
            holding_peer: live.flag(registers::HOLDING_PEER),
        })
    }
}
