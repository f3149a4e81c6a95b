//! Every setting of a board, to be put back.

use bbcredit_hdl::registers::{Access, Register, board, lab, node};

use crate::driver::{Bus, DriverError, Fault, PortId};
use crate::transport::Board;

/// The whole board's settings. The trace's own are left to it.
const SHARED: [Register; 5] = [board::SFP_TX_DISABLE, lab::FIBRE_WORDS, lab::FIBRE_CUT, lab::TX_INVERT, lab::RX_INVERT];

/// A board's settings, traffic and faults at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    settings: Vec<Setting>,
    ports: Vec<SavedPort>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Setting {
    register: Register,
    /// The port whose register it is, or whose board's.
    port: PortId,
    value: u32,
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

    /// The same board with quiet ports at their defaults. What stands for the fibre stays, as do the ports' names and
    /// what the speed calls for.
    pub(crate) fn plain(&self) -> Self {
        let names = [node::PORT_NAME_HIGH, node::PORT_NAME_LOW, node::NODE_NAME_HIGH, node::NODE_NAME_LOW];
        let staying = [&SHARED[..], &names, &[node::TICK_PERIOD, node::FILL_ARBFF, node::RETURN_DELAY]].concat();
        let plain = |&it: &Setting| {
            if staying.contains(&it.register) { it } else { Setting { value: it.register.default, ..it } }
        };
        let ports = self.ports.iter().map(|port| SavedPort { id: port.id, is_sending: false, faults: Vec::new() });
        Self { settings: self.settings.iter().map(plain).collect(), ports: ports.collect() }
    }

    /// Changes a setting of every port.
    pub(crate) fn set(&mut self, register: Register, value: u32) {
        self.settings.iter_mut().filter(|it| it.register == register).for_each(|it| it.value = value);
    }

    /// Whether a port was sending, or set to damage what it sends.
    pub(crate) fn was_busy(&self) -> bool {
        self.ports.iter().any(|port| port.is_sending || !port.faults.is_empty())
    }
}

impl Board {
    /// Reads every setting.
    ///
    /// # Errors
    /// If the board fails.
    pub fn save(&mut self) -> Result<Saved, DriverError> {
        let mut saved = Saved { settings: Vec::new(), ports: Vec::new() };
        for port in self.bus().ends() {
            for register in SHARED {
                saved.settings.push(Setting { register, port, value: self.bus().end(port)?.get(register)? });
            }
        }
        let settings = || node::ALL.iter().filter(|it| it.access == Access::Setting && **it != node::FAULT_KIND);
        let (first, last) = (node::ONLINE.offset, settings().map(|it| it.offset).max().unwrap_or_default());
        for id in self.port_ids() {
            let mut values = vec![0; usize::from(last - first) + 1];
            self.bus().read(id.base() + first, &mut values)?;
            let setting = |&register: &Register| Setting {
                register,
                port: id,
                value: values[usize::from(register.offset - first)],
            };
            saved.settings.extend(settings().map(setting));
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
        let mut changes: Vec<_> = saved.settings.iter().zip(&now.settings).filter(|(old, new)| old != new).collect();
        // Buffers are released before any are taken.
        changes.sort_by_key(|(wanted, held)| wanted.register == node::RX_CREDITS && wanted.value > held.value);
        for (&Setting { register, port, value }, _) in changes {
            match SHARED.contains(&register) {
                true => self.bus().end(port)?.set(register, value)?,
                false => self.port(port)?.write(register, value)?,
            }
        }
        for (port, _) in saved.ports.iter().zip(&now.ports).filter(|(old, new)| old.faults != new.faults) {
            self.port(port.id)?.clear_faults()?;
            self.port(port.id)?.inject(&port.faults, 1)?;
        }
        self.await_link()?;
        saved.ports.iter().filter(|port| port.is_sending).try_for_each(|port| self.port(port.id)?.start_traffic())
    }
}
