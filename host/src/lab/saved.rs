//! Every setting of a board, to be put back.

use bbcredit_hdl::registers::{Access, Register, board, lab, node};

use crate::driver::{Bus, DriverError, Fault, PortId};
use crate::transport::Board;

/// The whole board's settings. The trace's own are left to it.
const SHARED: [Register; 5] = [board::SFP_TX_DISABLE, lab::FIBRE_WORDS, lab::FIBRE_CUT, lab::TX_INVERT, lab::RX_INVERT];

/// A board's settings, traffic and faults at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    /// Each register with its whole address and its value.
    registers: Vec<(Register, u16, u32)>,
    ports: Vec<SavedPort>,
}

#[derive(Clone, Debug, PartialEq)]
struct SavedPort {
    id: PortId,
    is_sending: bool,
    faults: Vec<Fault>,
}

impl Saved {
    /// The faults that were armed with a rate or a count. Listed occurrences cannot be read back.
    pub fn faults(&self) -> impl Iterator<Item = (PortId, &[Fault])> {
        self.ports.iter().map(|port| (port.id, &port.faults[..])).filter(|(_, faults)| !faults.is_empty())
    }

    /// The same board with quiet ports at their defaults. What stands for the fibre stays, as does what the speed calls for.
    pub(crate) fn plain(&self) -> Self {
        let stays = |it: &Register| {
            SHARED.contains(it) || [node::TICK_PERIOD, node::FILL_ARBFF, node::RETURN_DELAY].contains(it)
        };
        let registers = self
            .registers
            .iter()
            .map(|&(it, address, value)| (it, address, if stays(&it) { value } else { it.default }));
        let ports = self.ports.iter().map(|port| SavedPort { id: port.id, is_sending: false, faults: Vec::new() });
        Self { registers: registers.collect(), ports: ports.collect() }
    }
}

impl Board {
    /// Reads every setting.
    ///
    /// # Errors
    /// If the board fails.
    pub fn save(&mut self) -> Result<Saved, DriverError> {
        let mut saved = Saved { registers: Vec::new(), ports: Vec::new() };
        for register in SHARED {
            saved.registers.push((register, register.offset, self.bus().get(register)?));
        }
        let settings = || node::ALL.iter().filter(|it| it.access == Access::Setting && **it != node::FAULT_KIND);
        let (first, last) = (node::ONLINE.offset, settings().map(|it| it.offset).max().unwrap_or_default());
        for id in self.port_ids() {
            let mut values = vec![0; usize::from(last - first) + 1];
            self.bus().read(id.base() + first, &mut values)?;
            saved
                .registers
                .extend(settings().map(|&it| (it, id.base() + it.offset, values[usize::from(it.offset - first)])));
            let (mut port, mut faults) = (self.port(id)?, Vec::new());
            for kind in port.info().flow().faults() {
                faults.extend(port.armed(kind)?.0);
            }
            saved.ports.push(SavedPort { id, is_sending: port.read(node::TRAFFIC_BUSY)? != 0, faults });
        }
        Ok(saved)
    }

    /// Puts back what differs from `saved`, and waits for the link. Traffic that was stopped starts afresh.
    ///
    /// # Errors
    /// If the board fails.
    pub fn restore(&mut self, saved: &Saved) -> Result<(), DriverError> {
        let now = self.save()?;
        if now == *saved {
            return Ok(());
        }
        self.port_ids().try_for_each(|id| self.port(id)?.stop_traffic())?;
        let mut changes: Vec<_> = saved.registers.iter().zip(&now.registers).filter(|(old, new)| old != new).collect();
        // Buffers are released before any are taken.
        changes.sort_by_key(|((register, _, wanted), (.., held))| *register == node::RX_CREDITS && wanted > held);
        changes.iter().try_for_each(|&(&(_, address, value), _)| self.bus().write(address, value))?;
        for (port, _) in saved.ports.iter().zip(&now.ports).filter(|(old, new)| old.faults != new.faults) {
            self.port(port.id)?.clear_faults()?;
            self.port(port.id)?.inject(&port.faults, 1)?;
        }
        self.await_link()?;
        saved.ports.iter().filter(|port| port.is_sending).try_for_each(|port| self.port(port.id)?.start_traffic())
    }
}
