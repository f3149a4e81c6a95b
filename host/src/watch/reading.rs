//! All that is read of a board at one moment.

use bbcredit_hdl::registers::lab;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::Sample;
use super::sample::flat;
use crate::driver::{Bus, DriverError, PortId, Snapshot};
use crate::lab::Levels;
use crate::transport::{Board, BoardHealth};
use crate::units::{Distance, TimeSpan};

/// The clocks are counted anew each millisecond.
const RECOUNT: TimeSpan = TimeSpan::from_millis(3);

/// A board and some of its ports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// Its clocks and pins.
    pub health: BoardHealth,
    /// Its fibre's length.
    pub distance: Option<Distance>,
    /// Its SFP's measurements.
    pub levels: Option<Levels>,
    /// Each port.
    pub ports: Vec<(Sample, Snapshot)>,
}

impl Board {
    /// The board's health. A clock that seems wrong is counted again, as it may only just have started.
    ///
    /// # Errors
    /// If the board fails.
    pub fn settled_health(&mut self) -> Result<BoardHealth, DriverError> {
        let health = self.bus().health()?;
        if health.clock_error().is_none() {
            return Ok(health);
        }
        self.bus().wait(RECOUNT)?;
        Ok(self.bus().health()?)
    }
}

impl Reading {
    /// Reads the ports `ids`.
    ///
    /// # Errors
    /// If the board fails.
    pub fn take(board: &mut Board, ids: &[PortId]) -> Result<Self, DriverError> {
        let (health, bus) = (board.settled_health()?, board.bus());
        let (distance, levels, info) = (bus.distance()?, bus.sfp_levels()?, bus.info());
        let slips = info.has_serdes().then(|| bus.get(lab::ELASTIC_SLIPS)).transpose()?;
        let (time, device, mut ports) = (Timestamp::now(), bus.address().to_owned(), Vec::new());
        for &id in ids {
            let mut port = board.port(id)?;
            let (snapshot, return_delay) = (port.snapshot()?, port.settings()?.return_delay);
            let (device, rx_power_dbm) = (device.clone(), levels.map(|it| it.rx_power_dbm));
            let mut sample = Sample {
                device,
                speed: info.speed,
                distance,
                return_delay,
                rx_power_dbm,
                ..Sample::of(&snapshot, time)
            };
            sample.values.extend(slips.map(|slips| (lab::ELASTIC_SLIPS.name.into(), slips.into())));
            ports.push((sample, snapshot));
        }
        Ok(Self { health, distance, levels, ports })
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
