//! Measurements on a board, which has counters and no wire monitor.

use bbcredit_hdl::registers::counters as c;

use super::{MeasureError, Point, Search, Trial};
use crate::driver::{PortId, PortSettings};
use crate::scenario::{Flow, PortChoice, RunError};
use crate::transport::Board;
use crate::units::TimeSpan;

impl Trial {
    fn run_on(&self, board: &mut Board) -> Result<Point, MeasureError> {
        // Waits are summed exactly and read in ticks, so one cycle a window must add up to a tick.
        let windows = self.speed.cycles(TimeSpan::TXWAIT_TICK) as u32 + 2;
        let timed = self.frames_in_windows(windows);
        let mut scenario = self.scenario(Flow { frames: Some(timed.saturating_add(1)), ..Flow::default() });
        scenario.link.loopback = board.port_ids().len() == 1;
        if !scenario.link.loopback {
            // The sender receives nothing, so it leaves a shared pool to the receiver.
            scenario.ports.insert(PortChoice::One(PortId::A), PortSettings { credits: Some(1), ..Default::default() });
        }
        let outcome = scenario.run_on(board)?;
        let waited = self.speed.cycles(outcome.ports[&PortId::A].snapshot.time(c::TXWAIT_TICKS));
        let sending = u64::from(timed) * self.slot();
        self.point(&outcome, sending as f64 / (sending + waited) as f64)
    }

    /// Searches on a board for the fewest credits that reach line rate. `starting` hears of each
    /// run first. Each restarts the board, and it keeps the last one's settings.
    ///
    /// # Errors
    /// If the board cannot run this link, or fails.
    pub fn fewest_credits_on(&self, board: &mut Board, starting: &dyn Fn(u32)) -> Result<Search, MeasureError> {
        let buffers = match board.bus().pool().map_err(RunError::from)? {
            Some(pool) => pool.buffers - pool.bank_buffers,
            None => board.port(PortId::A).map_err(RunError::from)?.info().buffers,
        };
        self.search(buffers, |trial| {
            starting(trial.credits);
            trial.run_on(board)
        })
    }
}
