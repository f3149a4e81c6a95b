//! What the runner needs of a device beyond its registers.

use super::{LineReport, Outcome, RunError};
use crate::driver::{Bus, PortId};
use crate::units::TimeSpan;

/// A cabled link to run on. The defaults are those of a board, which has registers and little else.
pub(super) trait Rig: Bus {
    /// Link time since power-up, if it is known exactly.
    fn clock(&self) -> Option<TimeSpan> {
        None
    }

    /// Traffic is about to start.
    fn begin(&mut self) {}

    /// Called between waits, to write out what has been recorded.
    fn flush(&mut self) -> Result<(), RunError> {
        Ok(())
    }

    fn set_plugged(&mut self, port: PortId, plugged: bool) -> Result<(), RunError>;

    fn set_bit_error_rate(&mut self, _: PortId, _: f64) {}

    /// Queues frames on the port's user stream.
    fn feed(&mut self, _: PortId, _: Vec<Vec<u8>>) {}

    /// How many of those it has yet to take.
    fn unfed(&mut self, _: PortId) -> usize {
        0
    }

    /// The port's utilization from its first SOF until now, or else until its last frame.
    fn utilization(&self, _: PortId, _until_now: bool) -> Option<f64> {
        None
    }

    fn line(&self, _: PortId) -> Option<LineReport> {
        None
    }

    /// Adds what only the rig knows.
    fn conclude(&mut self, _: &mut Outcome) -> Result<(), RunError> {
        Ok(())
    }
}
