//! Changing a board that is in use.

use bbcredit_hdl::registers::{board as board_registers, lab};

use crate::driver::{Bus, BusError, DriverError, PortId, PortSettings, Traffic};
use crate::transport::{Board, BoardBus};
use crate::units::{Distance, TimeSpan};

/// Link time allowed for the link to come back: several times OLS, login and a link reset.
const LINK_TIMEOUT_MILLISECONDS: u32 = 100;
/// Link time for a PLL to lock and the SERDES to start.
const RESTART_TIME: TimeSpan = TimeSpan::from_millis(20);

/// What to change on a board. What is `None` or false stays as it is.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Change {
    /// For each chosen port.
    pub settings: PortSettings,
    /// Stops their traffic.
    pub stop: bool,
    /// Starts this traffic on them, once the link is back.
    pub start: Option<Traffic>,
    /// Resets the link.
    pub link_reset: bool,
    /// The emulated fibre's length.
    pub distance: Option<Distance>,
    /// False pulls the emulated fibre, or turns the laser off.
    pub light: Option<bool>,
}

impl Change {
    fn disturbs_link(&self) -> bool {
        let it = &self.settings;
        let numbers = it.credits.or(it.tx_credits).or(it.bb_sc_n).or(it.data_field_size).is_some();
        numbers || it.online.or(self.light).is_some() || self.link_reset || it.mode.is_some() || self.distance.is_some()
    }
}

impl BoardBus {
    /// Restarts the SERDES and the ports, with every setting at its default.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn restart(&mut self) -> Result<(), BusError> {
        self.set(board_registers::RESTART, 0)?;
        // The wall clock, since the ports' own may be what is broken. A virtual board is back by the next request.
        std::thread::sleep(RESTART_TIME.into());
        Ok(())
    }
}

impl Board {
    /// Makes `change` on the ports `ids`, and waits for a link that it or a restart has disturbed. Returns false
    /// if that should have come up and did not.
    ///
    /// # Errors
    /// If the board fails, or refuses a part. A refusal leaves the link alone.
    pub fn apply(&mut self, ids: &[PortId], change: &Change, has_restarted: bool) -> Result<bool, DriverError> {
        self.check_ports(ids, &change.settings)?;
        if let Some(traffic) = &change.start {
            ids.iter().try_for_each(|&id| self.port(id)?.check_traffic(traffic))?;
        }
        if let Some(distance) = change.distance {
            self.bus().set_fibre_length(distance)?;
        }
        if let Some(light) = change.light {
            let switch = if self.bus().fibre()?.is_some() { lab::FIBRE_CUT } else { board_registers::SFP_TX_DISABLE };
            self.bus().set(switch, u32::from(!light))?;
        }
        if change.stop || change.start.is_some() {
            ids.iter().try_for_each(|&id| self.port(id)?.stop_traffic())?;
        }
        self.configure_ports(ids, &change.settings)?;
        // Both ends of an emulated fibre are one link, which needs only one reset.
        if let Some(&id) = ids.first().filter(|_| change.link_reset) {
            self.port(id)?.reset_link()?;
        }
        let is_well = !(has_restarted || change.disturbs_link()) || await_link(self)?;
        if let Some(traffic) = &change.start {
            ids.iter().try_for_each(|&id| self.port(id)?.prepare_traffic(traffic))?;
            ids.iter().try_for_each(|&id| self.port(id)?.start_traffic())?;
        }
        Ok(is_well)
    }
}

/// Waits for every port, so that the next command finds a working link. False if that should have happened and did not.
fn await_link(board: &mut Board) -> Result<bool, DriverError> {
    let ids: Vec<_> = board.port_ids().collect();
    let mut meant_to_be_down = board.bus().fibre()?.is_some_and(|fibre| fibre.cut);
    meant_to_be_down |= board.bus().get(board_registers::SFP_TX_DISABLE)? != 0;
    for &id in &ids {
        meant_to_be_down |= board.port(id)?.settings()?.online == Some(false);
    }
    for _ in 0..LINK_TIMEOUT_MILLISECONDS {
        board.bus().wait(TimeSpan::from_millis(1))?;
        let up = ids.iter().try_fold(true, |up, &id| Ok::<_, DriverError>(up && board.port(id)?.status()?.link_up))?;
        if up || meant_to_be_down {
            return Ok(true);
        }
    }
    Ok(false)
}
