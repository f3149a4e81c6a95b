use bbcredit_hdl::registers::{lab, node};

use crate::driver::{BusError, DriverError, PortId, PortSettings};
use crate::transport::{Board, BoardBus};

/// The receive buffers that a board's ports share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferPool {
    /// All of them.
    pub buffers: u32,
    /// Those in a bank. A port owns whole banks.
    pub bank_buffers: u32,
}

impl BoardBus {
    /// The buffer pool, unless each port has buffers of its own.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn pool(&mut self) -> Result<Option<BufferPool>, BusError> {
        let (buffers, bank_buffers) = (self.get(lab::POOL_BUFFERS)?, self.get(lab::POOL_BANK_BUFFERS)?);
        Ok((bank_buffers > 0).then_some(BufferPool { buffers, bank_buffers }))
    }
}

impl Board {
    /// Checks that all of `ports` can take `settings` together, and changes nothing.
    ///
    /// # Errors
    /// If a setting is out of range, the pool is too small, or the bus fails.
    pub fn check_ports(&mut self, ports: &[PortId], settings: &PortSettings) -> Result<(), DriverError> {
        self.check_beside(ports, settings, None)
    }

    /// The same, with the other ports at `others` credits if that is given.
    pub(super) fn check_beside(
        &mut self,
        ports: &[PortId],
        settings: &PortSettings,
        others: Option<u32>,
    ) -> Result<(), DriverError> {
        let mut each = settings.clone();
        if let Some((credits, pool)) = settings.credits.zip(self.bus().pool()?) {
            let mut banks = pool.buffers / pool.bank_buffers;
            for other in self.port_ids().filter(|id| !ports.contains(id)) {
                let held = others.map_or_else(|| self.port(other)?.read(node::RX_CREDITS), Ok)?;
                banks = banks.saturating_sub(held.div_ceil(pool.bank_buffers));
            }
            let most = banks / ports.len().max(1) as u32 * pool.bank_buffers;
            if credits > most {
                return Err(DriverError::PoolTooSmall { credits, most, buffers: pool.buffers });
            }
            // A port alone would not count the banks that the others are about to release.
            each.credits = Some(credits.min(1));
        }
        ports.iter().try_for_each(|&id| self.port(id)?.check(&each))
    }

    /// The port at the far end of `port`'s fibre: itself, on a board with one.
    pub fn far_end(&self, port: PortId) -> PortId {
        self.port_ids().nth(port.index() ^ 1).unwrap_or(port)
    }

    /// The most credits that one port can give. A pool lends it all but one bank.
    ///
    /// # Errors
    /// If the board fails.
    pub fn most_credits(&mut self) -> Result<u32, DriverError> {
        let own = self.port(PortId::A)?.info().buffers;
        Ok(self.bus().pool()?.map_or(own, |pool| pool.buffers - pool.bank_buffers))
    }

    /// Gives `settings` to all of `ports`, releasing buffers before any are taken.
    ///
    /// # Errors
    /// As [`check_ports`](Self::check_ports), or if a port still holds frames in banks that another needs.
    pub fn configure_ports(&mut self, ports: &[PortId], settings: &PortSettings) -> Result<(), DriverError> {
        self.check_ports(ports, settings)?;
        let mut by_credits = Vec::new();
        for &id in ports {
            by_credits.push((std::cmp::Reverse(self.port(id)?.read(node::RX_CREDITS)?), id));
        }
        by_credits.sort();
        by_credits.into_iter().try_for_each(|(_, id)| self.port(id)?.configure(settings))
    }
}
