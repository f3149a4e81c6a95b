//! What the runner needs of a device beyond its registers.

use super::record::Record;
use super::{LineReport, RunError};
use crate::driver::{Bus, BusError, Snapshot};
use crate::units::TimeSpan;

/// Cabled ports to run on. The defaults are those of a device that has registers and nothing else.
pub(super) trait Rig: Bus {
    /// The accesses that follow are for this port, whatever window they name.
    fn select(&mut self, _port: usize) {}

    /// Link time since power-up, if it is known exactly.
    fn clock(&self) -> Option<TimeSpan> {
        None
    }

    /// How long to wait before progress is reported again. It has no effect on the result.
    fn slice(&self) -> TimeSpan {
        TimeSpan::from_secs(1)
    }

    /// Waits until some port does something new, or for `at_most`, and says whether one may have. A device that
    /// cannot tell waits for `step`.
    fn wait_for_change(&mut self, step: TimeSpan, _at_most: TimeSpan) -> Result<bool, BusError> {
        self.wait(step).map(|()| true)
    }

    /// Waits until every link is up, or for `at_most`, and says which. A device that cannot tell waits for `step`.
    fn wait_for_links(&mut self, step: TimeSpan, _at_most: TimeSpan) -> Result<Option<bool>, BusError> {
        self.wait(step).map(|()| None)
    }

    /// Has all that is done to the ports from now on happen at this link time, or with `None` at once. Says whether
    /// it can.
    fn act_at(&mut self, _time: Option<TimeSpan>) -> bool {
        false
    }

    /// Traffic is about to start.
    fn begin(&mut self) {}

    /// Whether, from `begin`, writes and waits are only noted down, for gateware to play at their times.
    fn is_cued(&self) -> bool {
        false
    }

    /// Plays what has been noted down, so that it can be read. With `goes_on`, later steps are noted down too.
    fn catch_up(&mut self, _goes_on: bool) -> Result<(), RunError> {
        Ok(())
    }

    /// Leaves out of a snapshot from the midst of a run what cannot be known of that port.
    fn amend(&self, _port: usize, _snapshot: &mut Snapshot) {}

    /// Called between waits, to write out what has been recorded.
    fn flush(&mut self) -> Result<(), RunError> {
        Ok(())
    }

    fn set_plugged(&mut self, _port: usize, _plugged: bool) -> Result<(), RunError> {
        Err(RunError::Unsupported("the device cannot pull its own cable".into()))
    }

    fn set_bit_error_rate(&mut self, _port: usize, _rate: f64) {}

    /// Queues frames on the port's user stream.
    fn feed(&mut self, _port: usize, _frames: Vec<Vec<u8>>) {}

    /// How many of those it has yet to take.
    fn unfed(&mut self, _port: usize) -> usize {
        0
    }

    /// Fixes the port's utilization, as its traffic stops. Says whether it can.
    fn end_offer(&mut self, _port: usize) -> bool {
        false
    }

    /// That, or else its utilization from its first SOF until now or until its last frame.
    fn utilization(&self, _port: usize, _until_now: bool) -> Option<f64> {
        None
    }

    fn line(&self, _port: usize) -> Option<LineReport> {
        None
    }

    /// Ends the run, and adds what its observers saw.
    fn finish(&mut self, _record: &mut Record) -> Result<(), RunError> {
        Ok(())
    }
}

/// A user's own device.
pub(super) struct Registers<'a>(pub &'a mut dyn Bus);

impl Bus for Registers<'_> {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        self.0.read(address, values)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.0.write(address, value)
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.0.wait(span)
    }
}

impl Rig for Registers<'_> {}
