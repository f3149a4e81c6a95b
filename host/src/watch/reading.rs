//! All that is read of a board, or of two, at one moment.

use bbcredit_hdl::registers::lab;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::Sample;
use super::sample::flat;
use crate::driver::{Bus, DriverError, PortId, Snapshot};
use crate::lab::Levels;
use crate::transport::{Board, BoardBus, BoardHealth};
use crate::units::{Distance, TimeSpan};

/// The clocks are counted anew each millisecond.
const RECOUNT: TimeSpan = TimeSpan::from_millis(3);

/// A link's boards and some of its ports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// Each board's clocks and pins, and its SFP's measurements.
    boards: Vec<(BoardHealth, Option<Levels>)>,
    /// The fibre's length.
    pub distance: Option<Distance>,
    /// Each port.
    pub ports: Vec<(Sample, Snapshot)>,
}

/// A clock that seems wrong is counted again, as it may only just have started.
fn settled_health(bus: &mut BoardBus) -> Result<BoardHealth, DriverError> {
    let health = bus.health()?;
    if health.clock_error().is_none() {
        return Ok(health);
    }
    bus.wait(RECOUNT)?;
    Ok(bus.health()?)
}

impl Reading {
    /// Reads the ports `ids`.
    ///
    /// # Errors
    /// If a board fails.
    pub fn take(board: &mut Board, ids: &[PortId]) -> Result<Self, DriverError> {
        let mut reading = Self { boards: Vec::new(), distance: board.bus().distance()?, ports: Vec::new() };
        for end in board.bus().ends() {
            let bus = board.bus().end(end)?;
            reading.boards.push((settled_health(bus)?, bus.sfp_levels()?));
        }
        let (time, info) = (Timestamp::now(), board.bus().info());
        for &id in ids {
            let mut port = board.port(id)?;
            let (snapshot, return_delay) = (port.snapshot()?, port.settings()?.return_delay);
            let mut sample = Sample {
                device: board.bus().name(),
                speed: info.speed,
                distance: reading.distance,
                return_delay,
                rx_power_dbm: reading.levels(id).map(|it| it.rx_power_dbm),
                ..Sample::of(&snapshot, time)
            };
            if info.has_serdes() {
                let slips = board.bus().end(id)?.get(lab::ELASTIC_SLIPS)?;
                sample.values.insert(lab::ELASTIC_SLIPS.name.into(), slips.into());
            }
            reading.ports.push((sample, snapshot));
        }
        Ok(reading)
    }

    fn board_of(&self, port: PortId) -> (BoardHealth, Option<Levels>) {
        self.boards[port.index().min(self.boards.len() - 1)]
    }

    /// That of the board which has `port`.
    pub fn health(&self, port: PortId) -> BoardHealth {
        self.board_of(port).0
    }

    /// Those of its SFP.
    pub fn levels(&self, port: PortId) -> Option<Levels> {
        self.board_of(port).1
    }

    /// What is wrong with any board's clocks.
    pub fn clock_error(&self) -> Option<String> {
        let (port, error) = PortId::all().zip(&self.boards).find_map(|(port, it)| Some((port, it.0.clock_error()?)))?;
        Some(if self.boards.len() > 1 { format!("at port {port}, {error}") } else { error })
    }
}

/// Notices that a board has restarted, which zeroes its `run_mark`.
#[derive(Debug, Default)]
pub struct Restarts([u32; 2]);

impl Restarts {
    /// Whether any has since the last call.
    ///
    /// # Errors
    /// If a board fails.
    pub fn has_restarted(&mut self, board: &mut Board) -> Result<bool, DriverError> {
        let mut marks = self.0;
        let mut has_restarted = false;
        for (end, mark) in board.bus().ends().zip(&mut marks) {
            let bus = board.bus().end(end)?;
            let mut found = bus.get(lab::RUN_MARK)?;
            has_restarted |= *mark != 0 && *mark != found;
            if found == 0 {
                // Not the same each time, so that another watch notices the restart too.
                bus.set(lab::RUN_MARK, (std::process::id() + *mark) % lab::RUN_MARK.max() + 1)?;
                found = bus.get(lab::RUN_MARK)?;
            }
            *mark = found;
        }
        self.0 = marks;
        Ok(has_restarted)
    }
}

/// Those of a port's JSON keys that are not its snapshot's.
pub(super) const EXTRA_KEYS: [&str; 3] = ["return_delay", "elastic_slips", "rx_power_dbm"];

/// A port's JSON keys and values.
pub fn port_keys(sample: &Sample, snapshot: &Snapshot) -> Map<String, Value> {
    let extras: [Option<Value>; 3] = [
        sample.return_delay.map(|delay| delay.to_string().into()),
        sample.values.get(EXTRA_KEYS[1]).map(|&slips| slips.into()),
        sample.rx_power_dbm.map(Value::from),
    ];
    let mut keys = flat(snapshot);
    keys.extend(EXTRA_KEYS.into_iter().zip(extras).filter_map(|(key, value)| Some((key.into(), value?))));
    keys
}
