//! What the runner needs of a device beyond its registers.

use super::record::{Reading, Wire};
use super::{LineReport, RunError};
use crate::driver::{Bus, BusError};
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

    /// For how long no port has sent anything new.
    fn stillness(&self) -> TimeSpan {
        TimeSpan::ZERO
    }

    /// Waits until some port does something new, or for `at_most`, and says whether one may have. A device that
    /// cannot tell waits for `step`.
    fn wait_for_change(&mut self, step: TimeSpan, _at_most: TimeSpan) -> Result<bool, BusError> {
        self.wait(step).map(|()| true)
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

    /// The port's utilization from its first SOF until now, or else until its last frame.
    fn utilization(&self, _port: usize, _until_now: bool) -> Option<f64> {
        None
    }

    fn line(&self, _port: usize) -> Option<LineReport> {
        None
    }

    /// What its observers have summed so far. It takes no link time.
    fn reading(&mut self) -> Reading {
        Reading::default()
    }

    /// Ends the run, and adds its own notes.
    fn finish(&mut self, _notes: &mut Vec<String>) -> Result<Option<Wire>, RunError> {
        Ok(None)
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
