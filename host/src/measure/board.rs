//! Measurements on a board, which has counters and no wire monitor.

use bbcredit_hdl::registers::{counters as c, node};

use super::{LinkFigures, MeasureError, Point, Search};
use crate::driver::{Bus, DriverError, PortId, PortSettings, Traffic};
use crate::scenario::RunError;
use crate::transport::Board;
use crate::units::TimeSpan;

/// A run of a search lasts at least this many cycles, of which a tick is a small part.
pub(crate) const SEARCH_CYCLES: u64 = 300_000;
/// Looks at a run, each an eighth of its expected time, before it counts as stuck.
const LOOKS: u32 = 80;

impl From<DriverError> for MeasureError {
    fn from(error: DriverError) -> Self {
        Self::Run(error.into())
    }
}

impl LinkFigures {
    fn failed(&self, what: &str) -> MeasureError {
        MeasureError::Failed { credits: self.credits, distance: self.distance, what: what.into() }
    }

    /// Gives the far end of `sender` this trial's credits, and waits for the link.
    pub(crate) fn set_up_on(&self, board: &mut Board, sender: PortId) -> Result<(), MeasureError> {
        let (receiver, has_pool) = (board.far_end(sender), board.bus().pool().map_err(DriverError::from)?.is_some());
        let ols_time = Some(self.distance.round_trip() + TimeSpan::from_micros(10));
        for id in board.port_ids() {
            // A sender that receives nothing leaves a shared pool to the receiver.
            let credits = if id == receiver || !has_pool { self.credits } else { 1 };
            let (bb_sc_n, cut_through) = (Some(self.bb_sc_n), Some(self.cut_through));
            board.port(id)?.configure(&PortSettings { ols_time, bb_sc_n, cut_through, ..PortSettings::default() })?;
            board.port(id)?.write(node::RX_CREDITS, credits)?;
        }
        let is_ready = board.await_link()? && board.port(sender)?.read(node::AGREED_TX_CREDITS)? == self.credits;
        if is_ready { Ok(()) } else { Err(self.failed("the link did not come up")) }
    }

    /// Sends `frames` from `sender`, to the address that it has, and waits until the last one's credit should be back.
    pub(crate) fn send_on(&self, board: &mut Board, sender: PortId, frames: u32) -> Result<(), MeasureError> {
        let mut port = board.port(sender)?;
        let destination = port.read(node::TRAFFIC_DESTINATION)?;
        port.prepare_traffic(&Traffic { frames: Some(frames), destination, ..Traffic::of(self.frame_bytes) })?;
        port.start_traffic()?;
        let trips = u64::from(frames.div_ceil(self.credits));
        let expected = (trips * self.loop_cycles()).max(u64::from(frames) * self.slot());
        let wait = |board: &mut Board, cycles| board.bus().wait(self.speed.time(cycles)).map_err(DriverError::from);
        for _ in 0..LOOKS {
            if board.port(sender)?.read(node::TRAFFIC_BUSY)? == 0 {
                return Ok(wait(board, 2 * self.loop_cycles())?);
            }
            wait(board, expected / 8)?;
        }
        board.port(sender)?.stop_traffic()?;
        Err(self.failed("the link stalled"))
    }

    /// A port's transitions to zero credit, and its ticks of waiting.
    fn waits(board: &mut Board, port: PortId) -> Result<[u32; 2], DriverError> {
        board.port(port)?.counter_command(node::SNAPSHOT)?;
        let (first, mut values) = (
            c::TX_TRANSITIONS_TO_ZERO.offset,
            [0; (c::TXWAIT_TICKS.offset - c::TX_TRANSITIONS_TO_ZERO.offset + 1) as usize],
        );
        board.bus().read(port.base() + first, &mut values)?;
        Ok([values[0], values[values.len() - 1]])
    }

    /// The share of line rate over at least `cycles`, by the time that `sender` waits, once the link is set up.
    pub(crate) fn run_on(&self, board: &mut Board, sender: PortId, cycles: u64) -> Result<Point, MeasureError> {
        let mut run = |windows: u32| {
            let (timed, before) = (self.frames_in_windows(windows), Self::waits(board, sender)?);
            self.send_on(board, sender, timed.saturating_add(1))?;
            let after = Self::waits(board, sender)?;
            let [ran_dry, ticks] = [0, 1].map(|at| after[at].wrapping_sub(before[at]));
            let (sending, waited) =
                (u64::from(timed) * self.slot(), self.speed.cycles(TimeSpan::TXWAIT_TICK * ticks.into()));
            Ok::<_, MeasureError>((ran_dry > 0, sending as f64 / (sending + waited) as f64))
        };
        // Waits are summed exactly and read in ticks, so one cycle a window shows only after this many windows.
        let exact = self.speed.cycles(TimeSpan::TXWAIT_TICK) as u32 + 2;
        let windows = (cycles / self.loop_cycles()).max(2) as u32;
        let (ran_dry, share) = run(windows)?;
        Ok(self.point_at(if ran_dry && share == 1.0 && windows < exact { run(exact)?.1 } else { share }))
    }

    /// Restarts a board, and searches on it for the fewest credits that reach line rate. `starting` hears of each
    /// run first. The board keeps the last one's settings.
    ///
    /// # Errors
    /// If the board cannot run this link, or fails.
    pub fn fewest_credits_on(&self, board: &mut Board, starting: &dyn Fn(u32)) -> Result<Search, MeasureError> {
        if let Some(speed) = board.bus().info().speed.filter(|&speed| speed != self.speed) {
            return Err(RunError::Unsupported(format!("it needs {}, and the board runs at {speed}", self.speed)).into());
        }
        let (_, delay) = crate::scenario::restart_as(board, Some(self.distance))?;
        board.port(PortId::A)?.configure(&PortSettings { return_delay: Some(delay), ..PortSettings::default() })?;
        self.search(board.most_credits()?, |trial| {
            starting(trial.credits);
            trial.set_up_on(board, PortId::A)?;
            trial.run_on(board, PortId::A, SEARCH_CYCLES)
        })
    }
}
